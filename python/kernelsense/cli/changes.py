from __future__ import annotations

import argparse
from typing import Any, Iterator

import numpy as np

from .. import kernelsense_python as native
from ..arguments import Array
from ..blocks import change_monitor_c
from ..changes import detect_changes
from ..features import Features
from ..flowgraphs import to_dict
from ..monitor import watch_recording
from ..recordings.annotations import annotation, check_destination, write_annotations
from ..recordings.recording import Recording
from .inputs import add_recording_options, is_batch, open_input, refuse_unused, run_batch
from .media import add_media_options, features_of, frequency_axis, kind_of, place_of, plot_features
from .output import Table, note, progress
from .radios import add_radio_options, limited, open_radio, run_behind, uses_radio

Event = dict[str, Any]
COLUMNS = {"time": ">14.4f", "index": ">12", "detected_at": ">12", "what": ""}
VECTOR_OPTIONS = {"run_length": None, "statistic": "mmd"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_options(parser, "*")
    parser.add_argument(
        "--false-alarms-per-hour", type=float, default=1, metavar="N", help="(default: 1)"
    )
    parser.add_argument(
        "--least-change-db",
        type=float,
        default=0.5,
        metavar="DB",
        help="for radio: smaller changes are drift (default: 0.5)",
    )
    parser.add_argument(
        "--run-length",
        type=float,
        metavar="N",
        help=(
            "for other files: vectors between false alarms (default: 10000 for a table with no"
            " --rate)"
        ),
    )
    parser.add_argument(
        "--statistic", default="mmd", help="for other files: mmd, kfda and so on (default: mmd)"
    )
    add_media_options(parser, "kernelsense-changes.png")
    add_radio_options(parser)


class Spectrogram:
    """Keeps at most 2,000 columns however long the stream, by averaging neighbours."""

    def __init__(self, iq: bool) -> None:
        self._frame = 256 if iq else 512
        self._span = self._frame  # samples in a column
        self._sums = np.zeros((4096, 257))  # the last of each row counts what is in it
        self._samples = 0

    def add(self, chunk: Array) -> None:
        while (self._samples + len(chunk)) // self._span >= 2000:
            self._sums[:2048], self._sums[2048:], self._span = (
                self._sums[::2] + self._sums[1::2],
                0,
                2 * self._span,
            )
        step = min(self._span, 1 << 16)
        spectra = native.power_spectra(chunk, 256, step // self._frame)
        usable = np.flatnonzero(np.isfinite(spectra[:, 0]))
        np.add.at(
            self._sums,
            (self._samples + usable * step) // self._span,
            np.c_[spectra[usable], np.ones(len(usable))],
        )
        self._samples += len(chunk)

    def features(self, sample_rate: float) -> Features:
        sums = self._sums[: max(1, self._samples // self._span)]
        powers = sums[:, :-1] / np.maximum(sums[:, -1:], 1)
        return Features(
            10 * np.log10(powers + 1e-9 * powers.max() + 1e-30), step=self._span, rate=sample_rate
        )


def radio_changes(
    args: argparse.Namespace, recording: Recording, picture: Spectrogram | None = None
) -> Iterator[Event]:
    refuse_unused(args, "sound, video and tables", **VECTOR_OPTIONS)
    for chunk, changes in watch_recording(
        recording,
        false_alarms_per_hour=args.false_alarms_per_hour,
        least_change_db=args.least_change_db,
    ):
        if picture:
            picture.add(chunk)
        yield from map(vars, changes)


def vector_changes(args: argparse.Namespace, features: Features) -> Iterator[Event]:
    if not args.false_alarms_per_hour > 0:
        raise ValueError("--false-alarms-per-hour must be positive")
    run_length = args.run_length or (
        3600 * features.rate / features.step / args.false_alarms_per_hour
        if features.rate
        else 10_000
    )
    for change in detect_changes(
        features.vectors,
        statistic=args.statistic,
        run_length=run_length,
        kernel=features.kernel,
        standardize=not features.kernel,
    ):
        yield place_of(features, change.index) | {
            "detected_at": features.place(change.detected_at + 1) - 1,
            "statistic": change.statistic,
            "threshold": change.threshold,
        }


def summarise(args: argparse.Namespace, path: str) -> dict[str, Any]:
    kind = kind_of(args, path)
    events = (
        radio_changes(args, open_input(args, path))
        if kind == "radio"
        else vector_changes(args, features_of(args, path, kind)[0])
    )
    return {"kind": kind, "changes": sum(1 for _ in events)}


def in_words(event: Event) -> str:
    bands = (
        f"{band['change_db']:+.1f} dB from {band['low'] / 1e6:.4f} to {band['high'] / 1e6:.4f} MHz"
        for band in event.get("bands", [])[:2]
    )
    return "; ".join(bands) or str(event.get("label", ""))


def shown(args: argparse.Namespace, events: Iterator[Event]) -> Iterator[Event]:
    table = Table(COLUMNS, args.json)
    for event in events:
        table.row(event if args.json else event | {"what": in_words(event)})
        yield event


def run(args: argparse.Namespace) -> int:
    live = uses_radio(args)
    if args.annotate and (live or is_batch(args)):
        raise ValueError("--annotate takes one recording")
    if live:
        refuse_unused(args, "sound, video and tables", **VECTOR_OPTIONS)
        monitor = change_monitor_c(
            args.rate,
            false_alarms_per_hour=args.false_alarms_per_hour,
            least_change_db=args.least_change_db,
            center_frequency=args.frequency,
        )
        messages = run_behind(
            [open_radio(args, args.rate, args.frequency).block, *limited(args, args.rate), monitor],
            "changes",
        )
        note(f"Changes: {sum(1 for _ in shown(args, map(to_dict, messages)))}")
        return 0
    if is_batch(args):
        return run_batch(args, summarise, {"kind": "<6", "changes": ">8"})
    if args.annotate:
        check_destination(args.annotate)

    kind = kind_of(args, args.recordings[0])
    recording: Recording | None
    if kind == "radio":
        recording = open_input(args, args.recordings[0])
        picture = Spectrogram(recording.iq)
        with progress(recording):
            events = list(
                shown(args, radio_changes(args, recording, picture if args.plot else None))
            )
        features, rows = (
            picture.features(recording.sample_rate) if args.plot else Features(np.empty(0))
        ), frequency_axis(recording)
    else:
        (features, recording), rows = features_of(args, args.recordings[0], kind), None
        if args.annotate and not recording:
            raise ValueError("--annotate needs a recording")
        events = list(shown(args, vector_changes(args, features)))
    note(
        f"Changes: {len(events)}. The start of the input is learned as normal; `segment` judges all"
        " of it."
    )
    if args.annotate and recording:
        write_annotations(
            args.annotate,
            recording,
            (
                annotation(e["index"], e["detected_at"] + 1 - e["index"], "change", in_words(e))
                for e in events
            ),
        )
    plot_features(
        args, features, [(e["index"] - features.first) / features.step for e in events], rows
    )
    return 0

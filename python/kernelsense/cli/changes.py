from __future__ import annotations

import argparse
from typing import Any, Iterable, Iterator

import numpy as np

from .. import kernelsense_python as native
from ..base.flowgraphs import to_dict
from ..changes.blocks import change_monitor_c
from ..changes.detector import detect_changes
from ..changes.monitor import RecordingWatch
from ..features.vectors import Features
from ..kernelsense_python import DEFAULT
from ..recordings.annotations import annotation
from ..recordings.recording import Recording
from .annotating import Findings, annotate, annotating
from .inputs import add_recording_options, is_batch, open_input, refuse_unused, run_batch
from .media import (
    add_media_options,
    claim_media_outputs,
    features_of,
    frequency_axis,
    kind_of,
    place_of,
    plot_features,
    refuse_media_outputs,
    unjudged_in,
)
from .output import Table, deliver, note, progress
from .radios import add_radio_options, limited, open_radio, run_behind, uses_radio
from .signals import uninterrupted
from .spectrogram import Spectrogram

Event = dict[str, Any]
COLUMNS = {"time": ">14.4f", "index": ">12", "detected_at": ">12", "what": ""}
PLOT_BINS = 256  # a pixel or two for each
VECTOR_OPTIONS = {"run_length": None, "statistic": DEFAULT.change.statistic}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_options(parser, "*")
    parser.add_argument(
        "--false-alarms-per-hour",
        type=float,
        default=DEFAULT.monitor.false_alarms_per_hour,
        metavar="N",
        help="(default: %(default)g)",
    )
    parser.add_argument(
        "--least-change-db",
        type=float,
        default=DEFAULT.monitor.least_change_db,
        metavar="DB",
        help="for radio: smaller changes are drift (default: %(default)g)",
    )
    parser.add_argument(
        "--run-length",
        type=float,
        metavar="N",
        help=(
            "for other files: vectors between false alarms (default:"
            f" {DEFAULT.change.run_length:g} for a table with no --rate)"
        ),
    )
    parser.add_argument(
        "--statistic",
        default=DEFAULT.change.statistic,
        help="for other files: mmd, kfda and so on (default: %(default)s)",
    )
    add_media_options(parser, "kernelsense-changes.png")
    add_radio_options(parser)


def watch_of(args: argparse.Namespace, recording: Recording) -> RecordingWatch:
    refuse_unused(args, "sound, video and tables", **VECTOR_OPTIONS)
    return RecordingWatch(
        recording,
        false_alarms_per_hour=args.false_alarms_per_hour,
        least_change_db=args.least_change_db,
    )


def vector_changes(args: argparse.Namespace, features: Features) -> Iterator[Event]:
    if not args.false_alarms_per_hour > 0:
        raise ValueError("--false-alarms-per-hour must be positive")
    run_length = args.run_length or (
        3600 * features.rate / features.step / args.false_alarms_per_hour
        if features.rate
        else DEFAULT.change.run_length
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
    if kind == "radio":
        watch = watch_of(args, open_input(args, path))
        count = sum(len(changes) for _, changes in watch)
        unjudged = watch.monitor.lost() / (watch.monitor.lost() + watch.monitor.judged())
    else:
        features = features_of(args, path, kind)[0]
        count = len(list(vector_changes(args, features)))
        unjudged = float(unjudged_in(features).mean())
    return {"kind": kind, "changes": count, "unjudged": unjudged}


def in_words(event: Event) -> str:
    bands = (
        f"{band['change_db']:+.1f} dB from {band['low'] / 1e6:.4f} to {band['high'] / 1e6:.4f} MHz"
        for band in event.get("bands", [])[:2]
    )
    return "; ".join(bands) or str(event.get("label", ""))


def show(args: argparse.Namespace, table: Table, events: Iterable[Event]) -> None:
    for event in events:
        table.row(event if args.json else event | {"what": in_words(event)})


def as_annotation(event: Event) -> dict[str, Any]:
    bands = event.get("bands")
    return annotation(
        event["index"],
        event["detected_at"] + 1 - event["index"],
        "change",
        in_words(event),
        (bands[0]["low"], bands[0]["high"]) if bands else None,
    )


def note_unjudged(lost: int, judged: int) -> None:
    if lost:
        note(
            f"{lost} of {lost + judged} spectra or vectors could not be judged: they held NaN,"
            " infinity or a break."
        )


def watch_radio(args: argparse.Namespace, table: Table) -> None:
    refuse_unused(args, "sound, video and tables", **VECTOR_OPTIONS)
    monitor = change_monitor_c(
        args.rate,
        false_alarms_per_hour=args.false_alarms_per_hour,
        least_change_db=args.least_change_db,
        center_frequency=args.frequency,
    )
    radio, count = open_radio(args, args.rate, args.frequency).block, 0
    for message in run_behind([radio, *limited(args, args.rate), monitor], "changes"):
        show(args, table, [to_dict(message)])
        count += 1
    counters = monitor.counters()
    if counters.judged <= native.LEARNING_VECTORS:
        raise ValueError("nothing could be judged: the stream ended while the monitor was learning")
    note_unjudged(counters.lost, counters.judged)
    note(f"Changes: {count}")


def watch_recording(args: argparse.Namespace, table: Table) -> None:
    recording = open_input(args, args.recordings[0])
    watch, picture = watch_of(args, recording), Spectrogram(recording.iq, PLOT_BINS)
    places: list[int] = []
    with annotating(args.annotate, recording) as findings, progress(recording):
        for chunk, changes in watch:
            with uninterrupted():
                findings.annotations += [as_annotation(dict(vars(c))) for c in changes]
                for start, end in watch.monitor.unjudged():
                    findings.pass_over(start, end)
                findings.judged_until = watch.samples if watch.monitor.watched() else 0
                show(args, table, map(vars, changes))
            places += [c.index for c in changes]
            if args.plot:
                picture.add(chunk)
    note_unjudged(watch.monitor.lost(), watch.monitor.judged())
    note_count(len(places))
    if args.plot:
        features = picture.features(recording.sample_rate)
        marks = [place / features.step for place in places]
        plot_features(args, features, marks, frequency_axis(recording, features))


def watch_vectors(args: argparse.Namespace, table: Table, kind: str) -> None:
    if args.annotate and kind != "audio":
        raise ValueError("--annotate needs a recording")
    features, recording = features_of(args, args.recordings[0], kind)
    events = list(vector_changes(args, features))
    lost = np.flatnonzero(unjudged_in(features))
    findings = Findings([as_annotation(event) for event in events])
    for i in lost.tolist():
        findings.pass_over(features.place(i), features.place(i + 1))
    deliver(
        lambda: show(args, table, events),
        lambda: note_unjudged(len(lost), len(features.vectors) - len(lost)),
        lambda: note_count(len(events)),
        lambda: annotate(args, recording, findings.as_annotations()),
        lambda: plot_features(
            args, features, [(e["index"] - features.first) / features.step for e in events]
        ),
    )


def note_count(count: int) -> None:
    note(
        f"Changes: {count}. The start of the input is learned as normal; `segment` judges all"
        " of it."
    )


def run(args: argparse.Namespace) -> int:
    live, table = uses_radio(args), Table(COLUMNS, args.json)
    if live or is_batch(args):
        refuse_media_outputs(args)
    if live:
        watch_radio(args, table)
    elif is_batch(args):
        return run_batch(args, summarise, {"kind": "<6", "changes": ">8", "unjudged": ">8.1%"})
    else:
        claim_media_outputs(args)
        kind = kind_of(args, args.recordings[0])
        watch_recording(args, table) if kind == "radio" else watch_vectors(args, table, kind)
    return 0

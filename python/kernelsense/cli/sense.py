from __future__ import annotations

import argparse
import collections
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Iterable

import numpy as np

from .. import kernelsense_python as native
from ..base.arguments import hertz, whole
from ..base.outputs import Outputs
from ..kernelsense_python import DEFAULT
from ..recordings.annotations import annotation
from ..recordings.opening import open_recording
from ..recordings.recording import Recording
from ..recordings.source import recording_source
from ..sensing.blocks import sensor_c, sensor_f
from ..sensing.decisions import Decisions
from ..sensing.runs import Run, RunMerger
from ..sensing.sensor import Sensor
from ..sensing.settings import AUTO, NAMED_NOISES, Noise
from ..templates.builtin import BUILTIN_TEMPLATES
from .annotating import Findings, add_annotate_option, annotating, claim_annotations
from .inputs import add_recording_options, explained, is_batch, open_input, run_batch
from .output import Table, emit, note, printable, progress, warn
from .parts import add_band_option, from_centre, span_of
from .radios import add_radio_options, limited, open_radio, run_behind, uses_radio
from .signals import is_ending, uninterrupted

STATES = ("present", "absent", "other", "invalid")
RUN_COLUMNS = {
    "time": ">14.4f",
    "start": ">12",
    "windows": ">8",
    "state": "<8",
    "p_value": ">9.2g",
    "snr_db": ">7.1f",
    "carrier": ">12.0f",
    "note": "",
}


def add_detector_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--window",
        help="samples, or a time such as 4ms (default: 4ms, or as long as the symbols need)",
    )
    parser.add_argument(
        "--pfa",
        type=float,
        default=DEFAULT.sensing.pfa,
        help="the chance of a false alarm in a window (default: %(default)s)",
    )
    parser.add_argument(
        "--max-offset",
        type=explained(hertz),
        metavar="HZ",
        help=(
            "carrier offsets to search each way (default: 25k or 2%% of the rate, whichever is"
            " less; or 60 ppm of the frequency if that is more)"
        ),
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_options(parser, "*")
    parser.add_argument(
        "--template",
        action="append",
        required=True,
        help=(
            f"a file from learn, or {', '.join(BUILTIN_TEMPLATES)}; give it again to look for"
            " several"
        ),
    )
    noise = parser.add_mutually_exclusive_group()
    noise.add_argument(
        "--noise",
        help=(
            f"'{AUTO}' to learn it from the samples (the default); a recording of this receiver"
            " with the transmitter off; 'stream' if the band is quiet at first; 'white' for"
            " simulations"
        ),
    )
    noise.add_argument(
        "--noise-span",
        metavar="START:END",
        help="a quiet span of the recording itself, such as 0:500ms",
    )
    parser.add_argument(
        "--site-noise",
        action="store_true",
        help="the noise was recorded without the antenna, which adds some level and colour",
    )
    add_band_option(parser, "judge only this part")
    parser.add_argument(
        "--deep",
        action="store_true",
        help="search for a known waveform everywhere, even if that cannot keep up with a radio",
    )
    parser.add_argument(
        "--explain",
        action="store_true",
        help="say what each kind of evidence found, in the first window of each row",
    )
    add_detector_options(parser)
    add_annotate_option(parser)
    parser.add_argument(
        "--publish",
        metavar="PORT",
        help=(
            "also send decisions by ZeroMQ, on loopback unless HOST:PORT is given; a file is then"
            " played in real time"
        ),
    )
    add_radio_options(parser)
    parser.add_argument(
        "--jobs",
        type=int,
        default=1,
        metavar="N",
        help="cores to use, on one file or on many (default: 1)",
    )
    parser.add_argument(
        "--cluster", metavar="ADDRESS", help="a Dask scheduler whose workers see the same files"
    )


def noise_of(args: argparse.Namespace, recording: Recording | None) -> Noise:
    if args.noise in NAMED_NOISES or not (args.noise or args.noise_span):
        return str(args.noise or AUTO)
    if args.noise:
        if recording and os.path.realpath(args.noise) == os.path.realpath(recording.path):
            warnings.warn(
                "the recording is its own noise, so a transmitter in it may go unseen: try"
                " --noise-span"
            )
        return open_recording(
            args.noise,
            usual_format=args.format,
            usual_rate=args.rate or (recording.sample_rate if recording else None),
        )
    if recording is None or recording.count is None:
        raise ValueError(
            "--noise-span needs a file; if a stream is quiet at first, give --noise stream"
        )
    return span_of(recording, args.noise_span, "--noise-span")


def detector_options(
    args: argparse.Namespace, rate: float, frequency: float | None
) -> dict[str, Any]:
    names = ("window", "pfa", "max_offset", "seed", "site_noise", "deep", "explain")
    given = {name: getattr(args, name) for name in names}
    return given | {"center_frequency": frequency, "band": from_centre(args.band, rate, frequency)}


def judge_file(args: argparse.Namespace, recording: Recording) -> Iterable[native.DecisionBatch]:
    sensor = Sensor(
        args.template,
        noise_of(args, recording),
        recording.sample_rate,
        **detector_options(args, recording.sample_rate, recording.center_frequency),
        input_size=recording.count,
        threads=1 if is_batch(args) else whole(args.jobs, "--jobs"),
    )
    return sensor.play(recording)


def judge_live(
    args: argparse.Namespace, recording: Recording | None
) -> Iterable[native.DecisionBatch]:
    """In a flowgraph, behind a radio or a recording that plays at its own rate."""
    from gnuradio import blocks

    rate, frequency, iq = (
        (recording.sample_rate, recording.center_frequency, recording.iq)
        if recording
        else (args.rate, args.frequency, True)
    )
    sensor = (sensor_c if iq else sensor_f)(
        args.template, noise_of(args, recording), rate, **detector_options(args, rate, frequency)
    )
    if recording:
        source = [recording_source(recording), blocks.throttle(8 if iq else 4, rate)]
    else:
        source = [open_radio(args, rate, args.frequency).block, *limited(args, rate)]
    for message in run_behind([*source, sensor], "decisions", args.publish, warn):
        batch = native.DecisionBatch()
        batch.append(message)
        yield batch
    if recording and source[0].error:
        raise source[0].error
    if not sensor.counters().judged:
        raise ValueError("nothing could be judged: the stream ended before its first valid window")


def summarise(args: argparse.Namespace, path: str) -> dict[str, Any]:
    counts = collections.Counter[str]()
    for batch in judge_file(args, open_input(args, path)):
        counts.update(batch.columns()["state"].tolist())
        if is_ending():
            raise KeyboardInterrupt
    return {"windows": counts.total()} | {state: counts[state] for state in STATES}


def sense_many(args: argparse.Namespace) -> int:
    columns = dict.fromkeys(("windows", *STATES), ">8")
    if not args.cluster:
        with ThreadPoolExecutor(
            whole(args.jobs, "--jobs")
        ) as threads:  # the work releases the interpreter
            return run_batch(args, summarise, columns, threads.map if args.jobs > 1 else map)
    from distributed import Client

    # Workers have working folders of their own.
    args.template = [os.path.abspath(t) if os.path.exists(t) else t for t in args.template]
    args.noise = (
        os.path.abspath(args.noise) if args.noise and os.path.exists(args.noise) else args.noise
    )
    with Client(args.cluster, timeout=10) as client:
        return run_batch(args, summarise, columns, client.get_executor(pure=False).map, os.getcwd())


def report(
    args: argparse.Namespace,
    batches: Iterable[native.DecisionBatch],
    findings: Findings,
    is_live: bool,
) -> None:
    """Prints every decision as JSON, or each run of one state as a row.

    A row comes when its run has ended, so a live stream also has one as each event starts.
    """
    table, merger, counts = Table(RUN_COLUMNS, False), RunMerger(), collections.Counter[str]()
    depths = collections.Counter[float]()  # of `absent` windows, to a tenth of a decibel

    def show(runs: list[Run]) -> None:
        for r in runs:
            counts[r.state] += r.windows
            findings.judged_until = r.start + r.length
            if args.annotate and r.state != "absent":
                findings.annotations.append(
                    annotation(r.start, r.length, r.state, r.reason or r.match, r.band())
                )
        for r in [] if args.json else runs:
            table.row(vars(r) | {"note": r.reason or r.summary()})
            emit("".join(f"{'':16}{printable(line)}\n" for line in r.evidence.split("; ") if line))

    def announce(starts: Decisions) -> None:
        for i in range(len(starts)):
            row = {
                key: getattr(starts, key)[i].item()
                for key in ("time", "start", "snr_db", "carrier")
            }
            table.row(row | {"state": "on", "note": str(starts.match[i])})

    events = native.EventTest(DEFAULT.merger.false_alarms_per_hour)
    overloaded = 0
    try:
        for batch in batches:
            with uninterrupted():  # so that what is annotated is what was printed
                if not args.json or args.annotate:
                    found = Decisions(**batch.columns())
                    show(list(merger.push(found)))
                    known = (found.state == "absent") & np.isfinite(found.sensitivity_db)
                    depths.update(found.sensitivity_db[known].round(1).tolist())
                    overloaded += int(np.sum(found.clipped > 0))
                if args.json:
                    emit(batch.json_lines())
                elif is_live:
                    announce(Decisions(**events.starts_in(batch).columns()))
    finally:
        show(list(merger.finish()))
    if not args.json:
        note(
            f"{counts.total()} windows: "
            + ", ".join(f"{counts[state]} {state}" for state in STATES)
        )
        if depths:
            usual = np.average(list(depths), weights=list(depths.values()))
            note(f"Where it is absent, it would have been found at an SNR of {usual:.0f} dB.")
        if overloaded:
            warn(f"the receiver was overloaded in {overloaded} windows: turn its gain down")


def run(args: argparse.Namespace) -> int:
    live = uses_radio(args)
    if (args.annotate and (live or is_batch(args))) or (args.publish and is_batch(args)):
        raise ValueError("--annotate takes one recording, and --publish one recording or a radio")
    if live:
        report(args, judge_live(args, None), Findings(), True)
        return 0
    if is_batch(args):
        return sense_many(args)
    claim_annotations(args, Outputs([*args.recordings, *args.template, args.noise]))
    recording = open_input(args, args.recordings[0])
    with annotating(args.annotate, recording) as findings, progress(recording):
        batches = (judge_live if args.publish else judge_file)(args, recording)
        report(args, batches, findings, recording.count is None or bool(args.publish))
    return 0

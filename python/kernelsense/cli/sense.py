from __future__ import annotations

import argparse
import collections
import dataclasses
from typing import Any, Iterable

from .. import kernelsense_python as native
from ..arguments import hertz, sample_count
from ..recordings.annotations import annotation, check_destination, write_annotations
from ..recordings.opening import open_recording
from ..recordings.recording import Recording
from ..runs import Run, RunMerger
from ..sensing import Decisions, Noise, Sensor
from .inputs import add_recording_options, explained, is_batch, open_input, run_batch
from .output import Table, emit, note, progress

STATES = ("present", "absent", "other", "invalid")
RUN_COLUMNS = {"time": ">14.4f", "start": ">12", "windows": ">8", "state": "<8", "p_value": ">9.2g", "snr_db": ">7.1f", "reason": ""}


def add_detector_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--window", help="samples, or a time such as 4ms (default: about 4ms)")
    parser.add_argument("--pfa", type=float, default=0.01, help="the chance of a false alarm in a window (default: 0.01)")
    parser.add_argument("--max-offset", type=explained(hertz), metavar="HZ", help="carrier offsets to search each way (default: 25k or 60 ppm)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_options(parser)
    parser.add_argument("--template", action="append", required=True, help="a file from learn; give it again to look for several")
    noise = parser.add_mutually_exclusive_group(required=True)
    noise.add_argument("--noise", help="a recording of this receiver with the transmitter off; 'stream' if the band is quiet at first; 'white' for simulations")
    noise.add_argument("--noise-span", metavar="START:END", help="a quiet span of the recording itself, such as 0:500ms")
    add_detector_options(parser)
    parser.add_argument("--annotate", metavar="NEW.sigmf-meta", help="also write the results as SigMF annotations")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="files to work on at once")
    parser.add_argument("--cluster", metavar="ADDRESS", help="a Dask scheduler whose workers see the same files")


def noise_of(args: argparse.Namespace, recording: Recording | None) -> Noise:
    if args.noise in ("white", "stream"):
        return str(args.noise)
    if args.noise:
        return open_recording(args.noise, usual_format=args.format, usual_rate=args.rate or (recording and recording.sample_rate))
    if recording is None or recording.count is None:
        raise ValueError("--noise-span needs a file; if a stream is quiet at first, give --noise stream")
    first, colon, last = args.noise_span.partition(":")
    start = sample_count(first or 0, recording.sample_rate, "--noise-span", 0)
    stop = sample_count(last or recording.count, recording.sample_rate, "--noise-span", 0)
    if not colon or not start < stop <= recording.count:
        raise ValueError(f"--noise-span must be START:END within the recording's {recording.count} samples ({recording.count / recording.sample_rate:.4g}s), such as 0:500ms")
    return dataclasses.replace(recording, count=stop - start, reader=lambda at, most: recording.reader(start + at, most))


def judge_file(args: argparse.Namespace, recording: Recording) -> Iterable[native.DecisionBatch]:
    sensor = Sensor(args.template, noise_of(args, recording), recording.sample_rate, window=args.window, pfa=args.pfa, max_offset=args.max_offset, center_frequency=recording.center_frequency)
    return sensor.play(recording)


def summarise(args: argparse.Namespace, path: str) -> dict[str, Any]:
    counts = collections.Counter[str]()
    for batch in judge_file(args, open_input(args, path)):
        counts.update(batch.columns()["state"].tolist())
    return {"windows": counts.total()} | {state: counts[state] for state in STATES}


def report(args: argparse.Namespace, batches: Iterable[native.DecisionBatch]) -> list[Run]:
    """Prints every decision as JSON, or each run of one state as a row. Returns the runs to annotate."""
    table, merger, counts, kept = Table(RUN_COLUMNS, False), RunMerger(), collections.Counter[str](), []

    def show(runs: Iterable[Run]) -> None:
        for r in runs:
            counts[r.state] += r.windows
            if not args.json:
                table.row(vars(r) | {"reason": r.reason or r.match})
            if args.annotate and r.state != "absent":
                kept.append(r)

    try:
        for batch in batches:
            if args.json:
                emit(batch.json_lines())
            if not args.json or args.annotate:
                show(merger.push(Decisions(**batch.columns())))
    finally:
        show(merger.finish())
    if not args.json:
        note(f"{counts.total()} windows: " + ", ".join(f"{counts[state]} {state}" for state in STATES))
    return kept


def run(args: argparse.Namespace) -> int:
    if is_batch(args):
        if args.annotate:
            raise ValueError("--annotate takes one recording")
        return run_batch(args, summarise, dict.fromkeys(("windows", *STATES), ">8"))
    if args.annotate:
        check_destination(args.annotate)
    recording = open_input(args, args.recordings[0])
    with progress(recording):
        runs = report(args, judge_file(args, recording))
    if args.annotate:
        write_annotations(args.annotate, recording, (annotation(r.start, r.length, r.state, r.reason or r.match) for r in runs))
    return 0

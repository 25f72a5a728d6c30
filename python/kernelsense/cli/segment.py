from __future__ import annotations

import argparse
import math
from typing import Any

from ..base.arguments import sample_count, seconds
from ..base.outputs import NEW_FILE, write_file
from ..changes.segmentation import segment
from ..features.vectors import Features
from ..kernelsense_python import DEFAULT
from ..recordings.annotations import annotation
from .annotating import annotate
from .inputs import add_recording_options, is_batch, refuse_unused, run_batch
from .learn import add_kernel_options, kernel_of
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
from .output import Table, deliver, note

Spans = list[tuple[int, int, str]]  # the start, end and name of each segment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_options(parser)
    how_many = parser.add_mutually_exclusive_group()
    how_many.add_argument(
        "--cuts", type=int, help="how many (default: as many as the data justifies)"
    )
    how_many.add_argument("--penalty", type=float, help="the cost of a cut")
    parser.add_argument("--min-length", help="of a segment: samples, frames or rows, or a time")
    add_kernel_options(parser, "as suits the kind of file")
    add_media_options(parser, "kernelsense-segments.png")
    parser.add_argument(
        "--audacity", metavar="NEW.txt", help="also write the segments as an Audacity label track"
    )


def cuts_in(args: argparse.Namespace, features: Features) -> list[int]:
    if args.min_length and seconds(args.min_length) is not None and not features.rate:
        raise ValueError("--min-length can be a time only if --rate gives the rows a second")
    least = (
        math.ceil(sample_count(args.min_length, features.rate or 1, "--min-length") / features.step)
        if args.min_length
        else DEFAULT.segment.min_size
    )
    return segment(
        features, kernel=kernel_of(args), cuts=args.cuts, penalty=args.penalty, min_size=least
    )


def summarise(args: argparse.Namespace, path: str) -> dict[str, Any]:
    kind = kind_of(args, path)
    features = features_of(args, path, kind)[0]
    return {
        "kind": kind,
        "segments": len(cuts_in(args, features)) + 1,
        "incomplete": float(unjudged_in(features).mean()),
    }


def show(args: argparse.Namespace, features: Features, cuts: list[int], spans: Spans) -> None:
    table = Table(
        {"index": ">12", "length": ">12"}
        | ({"time": ">12.4f", "duration": ">12.4f"} if features.rate else {})
        | ({"label": ""} if features.labels else {}),
        args.json,
    )
    for cut, (start, end, _) in zip(cuts, spans[1:]):
        duration = (end - start) / (features.rate or math.nan)
        table.row(place_of(features, cut) | {"length": end - start, "duration": duration})
    note(
        f"{len(spans)} segments; each row is the start of a new one"
        if cuts
        else "No cut: it is all one segment"
    )
    if incomplete := unjudged_in(features).sum():
        note(
            f"{incomplete} of {len(features.vectors)} rows or spectra had missing values, NaN or"
            " infinity, where a change cannot be seen."
        )


def write_labels(path: str | None, spans: Spans, rate: float | None) -> None:
    if path and rate:
        lines = (f"{start / rate:.6f}\t{end / rate:.6f}\t{name}\n" for start, end, name in spans)
        write_file(path, NEW_FILE, "".join(lines))


def run(args: argparse.Namespace) -> int:
    if is_batch(args):
        refuse_media_outputs(args)
        refuse_unused(args, "one file", audacity=None)
        return run_batch(args, summarise, {"kind": "<6", "segments": ">8", "incomplete": ">10.1%"})
    outputs = claim_media_outputs(args)
    if args.audacity:
        outputs.claim(args.audacity, "the label track", NEW_FILE.check)
    kind = kind_of(args, args.recordings[0])
    features, recording = features_of(args, args.recordings[0], kind)
    if (args.annotate and not recording) or (args.audacity and not features.rate):
        raise ValueError(
            "--annotate needs a recording, and --audacity needs times, which --rate gives a table"
        )
    cuts = cuts_in(args, features)

    starts = [0, *map(features.place, cuts)]
    ends = [*starts[1:], (recording and recording.count) or features.place(len(features.vectors))]
    spans = [(start, end, f"segment {i + 1}") for i, (start, end) in enumerate(zip(starts, ends))]
    rows = frequency_axis(recording, features) if recording and kind == "radio" else None
    deliver(
        lambda: show(args, features, cuts, spans),
        lambda: annotate(
            args, recording, (annotation(start, end - start, name) for start, end, name in spans)
        ),
        lambda: write_labels(args.audacity, spans, features.rate),
        lambda: plot_features(args, features, cuts, rows),
    )
    return 0

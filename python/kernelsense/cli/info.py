from __future__ import annotations

import argparse
from typing import Any, Iterator

from ..base.arguments import Array
from ..kernelsense_python import Template, clipped_share
from ..recordings.recording import Recording
from .inputs import add_recording_options, is_batch, open_input, run_batch
from .output import Table, emit, printable, warn

COLUMNS = {
    "format": "<9",
    "samples": ">12",
    "sample_rate": ">12.10g",
    "center_frequency": ">16.12g",
    "duration": ">10.4g",
    "channels": ">8",
    "captures": ">8",
    "clipped": ">8.2%",
}
PIECE = 1 << 16  # samples that are checked for overload at once
MOST_PIECES = 64  # so that a file of any size takes no time


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_options(parser)


def describe_template(t: Template) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "format": "template",
        "name": t.name,
        "method": t.method,
        "iq": t.iq,
        "sample_rate": t.sample_rate,
        "center_frequency": t.center_frequency,
        "samples": t.samples_learned,
        "center": round(t.center),
        "width": round(t.occupied[1]),
        "fills_band": t.fills_band,
        "lines": [round(frequency, 1) for frequency, _ in t.lines[:8]],
        "waveform": " ".join(t.description) or (
            "Only its spectrum is known." if t.method == "spectral" else ""
        ),
    }
    if t.method != "spectral":
        facts |= {
            "kernel": t.kernel and repr(t.kernel),
            "centered": t.centered,
            "frame": t.frame,
            "hop": t.hop,
        }
    return facts


def pieces_of(recording: Recording) -> Iterator[Array]:
    """All of a pipe or a short file, and otherwise pieces from all over it."""
    if recording.count is None or recording.count <= MOST_PIECES * PIECE:
        return recording.chunks(size=PIECE)
    starts = range(0, recording.count, recording.count // MOST_PIECES)
    return (recording.read(start, start + PIECE) for start in starts)


def describe(args: argparse.Namespace, path: str) -> dict[str, Any]:
    if path.endswith((".kst", ".json")):
        return describe_template(Template.load(path))
    r = open_input(args, path)
    pieces = [(len(piece), clipped_share(piece)) for piece in pieces_of(r)]
    read = sum(size for size, _ in pieces)
    count = read if r.count is None else r.count
    clipped = sum(size * share for size, share in pieces) / max(read, 1)
    if clipped:
        warn(f"{path}: the receiver was overloaded, and {100 * clipped:.2g}% of the values clipped")
    return {
        "format": r.format,
        "iq": r.iq,
        "samples": count,
        "sample_rate": r.sample_rate,
        "center_frequency": r.center_frequency,
        "duration": count / r.sample_rate,
        "channels": r.channels,
        "captures": max(1, len(r.marks)),
        "clipped": float(f"{clipped:.3g}"),
    }


def print_facts(facts: dict[str, Any], as_json: bool) -> None:
    if as_json:
        Table({}, True).row(facts)
    else:
        emit(
            "".join(
                f"{key:<17} {printable('-' if value in (None, '', []) else str(value))}\n"
                for key, value in facts.items()
            )
        )


def run(args: argparse.Namespace) -> int:
    if is_batch(args):
        return run_batch(args, describe, COLUMNS)
    print_facts({"file": args.recordings[0]} | describe(args, args.recordings[0]), args.json)
    return 0

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from typing import Any, Iterator

from gnuradio import gr

from ..bench import measure, peers, radio_cases, vector_cases
from ..bench.case import Case, Command, Flowgraph
from .inputs import add_json_option
from .output import Table, note

COLUMNS = {
    "feature": "<42",
    "interface": "<9",
    "size": ">9",
    "speed": ">7.4g",
    "unit": "<8",
    "peer": "<12",
    "peer_speed": ">10.4g",
    "ratio": ">6.1f",
    "limit": "<12",
    "of_limit": ">8.0%",
    "time_x10": ">8.1f",
    "megabytes": ">9.0f",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="WORD",
        help="time only the features that have one of these in their name",
    )
    parser.add_argument(
        "--peer-python",
        default=sys.executable,
        metavar="PATH",
        help="the Python whose NumPy, scikit-learn, hyppo and ruptures to compare with",
    )
    add_json_option(parser)


def run_peer_python(python: str, *words: str) -> str:
    return subprocess.check_output(
        [python, "-I", "-Wignore", *words], text=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )


def overhead(job: object, python: str) -> float:
    """The seconds that a peer's function would need besides, to be used as this job is."""
    if isinstance(job, Command):
        return peers.best_time(lambda: run_peer_python(python, "-c", "import scipy.fft"))
    return peers.best_time(job.idle()) if isinstance(job, Flowgraph) else 0


def rows(case: Case, python: str) -> Iterator[dict[str, Any]]:
    sizes = [case.size // 10, case.size]
    timed = {}
    for interface, prepare in case.ours.items():
        for size in sizes:
            job = prepare(size)
            megabytes = measure.megabytes(job)
            timed[interface, size] = peers.best_time(job), megabytes, overhead(job, python)
    functions = dict.fromkeys(sizes)
    if case.peer:
        words = peers.__file__, case.peer[0], json.dumps(case.peer[1:]), str(sizes)
        functions = dict(zip(sizes, json.loads(run_peer_python(python, *words))))
    stock = {size: peers.best_time(case.stock(size)) for size in sizes if case.stock}

    for (interface, size), (seconds, megabytes, besides) in timed.items():
        row = {
            "feature": case.feature,
            "interface": interface,
            "size": size,
            "speed": case.work(size) / seconds,
            "unit": case.unit,
            "megabytes": megabytes,
        }
        rivals = [(stock[size], "stock blocks")] if stock else []
        if found := functions[size]:
            rivals.append((found[0] + besides, found[1]))
        if rivals:
            theirs, name = min(rivals)
            row |= {"peer": name, "peer_speed": case.work(size) / theirs, "ratio": theirs / seconds}
        source = besides if interface == "block" else 0
        least, limit = max(measure.tightest_limit(case.needs(size), size), (source, "source"))
        if least:
            row |= {"limit": limit, "of_limit": least / seconds}
        if size == case.size:
            row["time_x10"] = seconds / timed[interface, sizes[0]][0]
        yield row


def run(args: argparse.Namespace) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # threads and peers inherit it
    gr.logging().set_default_level(gr.log_levels.err)  # odd sizes make it warn of every buffer
    note(
        f"On one core, with peers from {args.peer_python}. Debian's NumPy has a slow BLAS unless"
        " you install one."
    )
    note(
        f"Limits: {measure.multiply_adds_a_second() / 1e9:.0f} G multiply-adds of floats a second,"
        f" {measure.transformed_a_second(1024, True) / 1e6:.0f} MS/s through FFTs of 1,024, and"
        f" {measure.bytes_a_second() / 1e9:.0f} GB/s from memory."
    )
    table = Table(COLUMNS, args.json)
    with tempfile.TemporaryDirectory() as folder:
        cases = [*radio_cases.cases(folder), *vector_cases.cases()]
        chosen = [
            c for c in cases if not args.words or any(word in c.feature for word in args.words)
        ]
        if not chosen:
            raise ValueError(
                f"no feature has that in its name. They are: {'; '.join(c.feature for c in cases)}"
            )
        for case in chosen:
            for row in rows(case, args.peer_python):
                table.row(row)

from __future__ import annotations

import argparse
import dataclasses
import functools
import os
import subprocess
import sys
import tempfile
from typing import Any, Callable, Iterator

import numpy as np
from gnuradio import blocks, gr

from .. import peers, waveforms
from ..arguments import Array
from ..blocks import change_detector, change_monitor_c, sensor_c, sensor_f
from ..changes import detect_changes, monitor_changes
from ..hypothesis import independence_test, two_sample_test
from ..kernels import gram
from ..kernelsense_python import Kernel, Template
from ..peers import Job, best_time
from ..segmentation import segment
from ..learning import learn
from ..sensing import Sensor
from .inputs import add_json_option
from .output import Table, note

RATE = waveforms.ATSC_RATE
COLUMNS = {
    "feature": "<34",
    "interface": "<9",
    "speed": ">9.4g",
    "unit": "<9",
    "peer": "<13",
    "peer_speed": ">10.4g",
    "ratio": ">6.1f",
}


@dataclasses.dataclass
class Row:
    feature: str
    interface: str
    unit: str
    work: float  # in that unit, times a second
    prepare: Callable[[], Job]
    peer: tuple[str, Any, int] | None = None  # a job of peers.py
    peer_work: float | None = None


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
        help="the Python whose NumPy, hyppo and ruptures to compare with",
    )
    add_json_option(parser)


def noise(count: int, iq: bool = True) -> Array:
    return waveforms.white_noise(count, np.random.default_rng(0), iq)


def in_flowgraph(samples: Array, block: Any, port: str = "decisions") -> Job:
    """The source, the block and a reader of its messages all share the one core."""
    vlen = samples.shape[1] if samples.ndim == 2 else 1
    source = (blocks.vector_source_c if np.iscomplexobj(samples) else blocks.vector_source_f)(
        samples.ravel(), False, vlen
    )
    graph = gr.top_block()
    graph.connect(source, block)
    graph.msg_connect(block, port, blocks.message_debug(), "store")
    return lambda: (source.rewind(), graph.run(), block)


def sensing_rows(folder: str) -> Iterator[Row]:
    atsc = functools.cache(lambda: waveforms.atsc(1 << 19))

    def detector(
        feature: str,
        template: Callable[[], Template],
        window: int,
        iq: bool,
        peer: tuple[str, Any, int] | None,
    ) -> Iterator[Row]:
        count = (1 << 21) // window * window
        peer_work = peer and peer[2] * window / 1e6
        yield Row(
            feature,
            "Python",
            "MS/s",
            count / 1e6,
            lambda: functools.partial(
                Sensor(template(), "white", window=window).push, noise(count, iq)
            ),
            peer,
            peer_work,
        )
        yield Row(
            feature,
            "block",
            "MS/s",
            4 * count / 1e6,
            lambda: in_flowgraph(
                noise(4 * count, iq),
                (sensor_c if iq else sensor_f)(template(), "white", RATE, window=window),
            ),
            peer,
            peer_work,
        )

    spectral = functools.cache(lambda: learn(atsc(), RATE))
    for window in (43008, 2048, 100_003):
        yield from detector(
            f"spectral, window {window}",
            spectral,
            window,
            True,
            ("spectral", window, 2_000_000 // window),
        )
    for kind, kernel in (
        ("2", Kernel.polynomial(2)),
        ("3", Kernel.polynomial(3)),
        ("gaussian", Kernel.gaussian(8)),
    ):
        template = functools.partial(
            lambda k: learn(waveforms.real_if(atsc()), RATE, method="kftm", kernel=k), kernel
        )
        yield from detector(
            f"kftm {kind}, the paper's sizes", template, 9984, False, ("kftm", kind, 100)
        )
    yield from detector(
        "kftm 2, IQ, window 43008", lambda: learn(atsc(), RATE, method="kftm"), 43008, True, None
    )
    yield from detector(
        "ftm, the paper's sizes",
        lambda: learn(waveforms.real_if(atsc()), RATE, method="ftm"),
        9984,
        False,
        None,
    )
    yield Row(
        "spectral, calibrating on 1 s",
        "Python",
        "builds/s",
        1,
        lambda: functools.partial(
            Sensor, spectral(), np.convolve(noise(10_000_000), np.array([1, 0.3], np.float32))
        ),
    )
    yield Row(
        "learning", "Python", "MS/s", 2**19 / 1e6, lambda: functools.partial(learn, atsc(), RATE)
    )

    def command(*words: str) -> Job:
        path = os.path.join(folder, "air.cu8")
        np.tile(np.random.default_rng(0).integers(100, 156, 50_000_000, np.uint8), 8).tofile(path)
        spectral().save(os.path.join(folder, "t.kst"))
        return functools.partial(
            subprocess.run,
            [
                sys.executable,
                sys.argv[0],
                words[0],
                path,
                "--rate",
                str(RATE),
                "--json",
                *words[1:],
            ],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=True,
            cwd=folder,
        )

    yield Row(
        "spectral, an 8-bit file",
        "command",
        "MS/s",
        200,
        lambda: command("sense", "--template", "t.kst", "--noise", "white"),
    )
    yield Row(
        "monitor, an 8-bit file", "command", "MS/s", 200, lambda: command("changes", "--plot", "")
    )


def vectors(count: int, dims: int) -> Array:
    return np.random.default_rng(0).standard_normal((count, dims), np.float32)


def statistics_rows() -> Iterator[Row]:
    def row(
        feature: str,
        unit: str,
        work: float,
        function: Callable[..., Any],
        make: Callable[[], Any],
        peer: Any = None,
        **options: Any,
    ) -> Row:
        return Row(
            feature,
            "Python",
            unit,
            work,
            lambda: functools.partial(function, *make(), **options),
            peer,
        )

    for dims in (32, 2176):
        yield row(
            f"gram, 1500 by 1500, {dims} dims",
            "M/s",
            2.25,
            gram,
            functools.partial(
                lambda d: (
                    Kernel.gaussian(d**0.5),
                    *vectors(3000, d).astype(float).reshape(2, -1, d),
                ),
                dims,
            ),
            ("gram", dims, 1500),
        )
    for name in ("mmd", "hsic", "kfda"):
        function: Any = independence_test if name == "hsic" else two_sample_test
        yield row(
            f"{name}, 500 + 500, 199 permutations",
            "tests/s",
            1,
            function,
            lambda: peers.two_samples(500),
            None if name == "kfda" else ("test", name, 500),
            statistic=name,
            calibration="permutation",
            resamples=199,
        )
    for name, dims, count in (
        ("mmd", 32, 300_000),
        ("kfda", 32, 300_000),
        ("mmd", 1, 300_000),
        ("mmd", 2176, 10_000),
    ):
        yield row(
            f"changes, {name}, {dims} dims",
            "k/s",
            count / 1e3,
            detect_changes,
            functools.partial(lambda *shape: [vectors(*shape)], count, dims),
            statistic=name,
        )
    for name in ("mmd", "kfda"):
        yield Row(
            f"changes, {name}, 32 dims",
            "block",
            "k/s",
            300,
            functools.partial(
                lambda s: in_flowgraph(
                    vectors(300_000, 32), change_detector(32, statistic=s), "changes"
                ),
                name,
            ),
        )
    yield row("monitor", "MS/s", 2**24 / 1e6, monitor_changes, lambda: (noise(1 << 24), 2e7))
    yield Row(
        "monitor",
        "block",
        "MS/s",
        2**23 / 1e6,
        lambda: in_flowgraph(noise(1 << 23), change_monitor_c(2e7), "changes"),
    )
    yield row(
        "segment, 20000 by 4, 10 cuts",
        "runs/s",
        1,
        segment,
        lambda: [vectors(20_000, 4)],
        ("segment", 4, 20_000),
        kernel=Kernel.gaussian(5**0.5),
        cuts=10,
    )
    yield row("segment, 1000000 by 32", "runs/s", 1, segment, lambda: [vectors(1_000_000, 32)])


def run(args: argparse.Namespace) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # threads and peers inherit it
    note(
        f"On one core, with peers from {args.peer_python}. Debian's NumPy has a slow BLAS unless"
        " you install one."
    )

    @functools.cache
    def peer_time(job: tuple[str, Any, int]) -> list[str]:
        done = subprocess.run(
            [args.peer_python, "-P", "-Wignore", peers.__file__, *map(str, job)],
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": ""},
        )
        return done.stdout.strip().split(maxsplit=1)

    table = Table(COLUMNS, args.json)
    with tempfile.TemporaryDirectory() as folder:
        for row in (*sensing_rows(folder), *statistics_rows()):
            if not args.words or any(word in row.feature for word in args.words):
                found: dict[str, Any] = {
                    "feature": row.feature,
                    "interface": row.interface,
                    "speed": row.work / best_time(row.prepare()),
                    "unit": row.unit,
                }
                if row.peer and (timed := peer_time(row.peer)):
                    speed = (row.peer_work or row.work) / float(timed[0])
                    found |= {
                        "peer": timed[1],
                        "peer_speed": speed,
                        "ratio": found["speed"] / speed,
                    }
                table.row(found)

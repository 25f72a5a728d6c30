"""A job's memory, and the time that the machine's limits would allow it."""

from __future__ import annotations

import ctypes
import functools
import pathlib
import re
import subprocess
import sys
from typing import Any, Sequence

import numpy as np

from .. import kernelsense_python as native
from .case import Command, Needs
from .peers import Job, best_time


def peak_megabytes(words: Sequence[Any]) -> float:
    """Of a command. A fresh parent measures it, since a child starts with its parent's peak."""
    measure = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL,"
        " stderr=s.DEVNULL, check=True); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", measure, *map(str, words)])) / 1024


def megabytes(job: Job) -> float:
    """A command's peak, or how far a call raises this process's."""
    if isinstance(job, Command):
        return peak_megabytes(job.words)

    def peak() -> float:
        status = pathlib.Path("/proc/self/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024

    ctypes.CDLL(None).malloc_trim(0)  # or freed memory would be used again unseen
    pathlib.Path("/proc/self/clear_refs").write_text("5")  # restarts the peak
    before = peak()
    job()
    return peak() - before


@functools.cache
def multiply_adds_a_second() -> float:
    return native.multiply_adds(10**6) / best_time(lambda: native.multiply_adds(10**6))


@functools.cache
def bytes_a_second() -> float:
    """Read from main memory."""
    values = np.ones(1 << 25, np.uint64)
    return values.nbytes / best_time(lambda: np.bitwise_or.reduce(values))


@functools.cache
def transformed_a_second(length: int, iq: bool) -> float:
    count = 1 + 10**6 // length
    return length * count / best_time(native.transforms(length, iq, count), 0.1)


def tightest_limit(needs: Needs, size: int) -> tuple[float, str]:
    """The seconds that the job must take, and the limit that says so."""
    return max(
        (size * needs.multiply_adds / multiply_adds_a_second(), "multiply-add"),
        (size / transformed_a_second(*needs.transform) if needs.transform else 0, "FFT"),
        (size * needs.bytes / bytes_a_second(), "memory"),
    )

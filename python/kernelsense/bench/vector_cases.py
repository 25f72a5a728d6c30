"""The features that take vectors."""

from __future__ import annotations

from typing import Any, Iterator

import numpy as np

from ..changes.blocks import change_detector
from ..changes.detector import detect_changes
from ..changes.segmentation import segment
from ..kernelsense_python import Kernel
from ..stats.hypothesis import independence_test, two_sample_test
from ..stats.kernels import gram
from .case import Case, Flowgraph, Needs, calling
from .peers import PERMUTATIONS, normal, steps

INDEPENDENCE = ("hsic", "kcca", "nocco")


def gram_matrix(dims: int, dtype: str) -> Case:
    def inputs(entries: int) -> list[Any]:
        return [Kernel.gaussian(dims**0.5), *normal(2, round(entries**0.5), dims).astype(dtype)]

    width = np.dtype(dtype).itemsize
    return Case(
        f"gram, {dims} dims, {dtype}",
        "M/s",
        1500**2,
        {"Python": calling(gram, inputs, dtype=dtype)},
        ["gram", dims, dtype],
        needs=lambda size: Needs(dims * width / 4, bytes=width),
    )


def test(statistic: str, size: int) -> Case:
    def needs(count: int) -> Needs:
        permuting = PERMUTATIONS * count * (0.5 if statistic in INDEPENDENCE else 2)
        inverting = {"kfda": 8 * count**2, "nocco": 2 * count**2}.get(statistic, 0)
        return (
            Needs(permuting + inverting)
            if statistic in ("mmd", "kfda", "hsic", "nocco")
            else Needs()
        )

    function: Any = independence_test if statistic in INDEPENDENCE else two_sample_test
    return Case(
        f"test, {statistic}",
        "tests/s",
        size,
        {"Python": calling(function, lambda count: normal(2, count, 8), statistic=statistic)},
        ["test", statistic] if statistic in ("mmd", "kfda", "hsic") else (),
        needs=needs,
    )


def changes(statistic: str, dims: int, size: int) -> Case:
    return Case(
        f"changes, {statistic}, {dims} dims",
        "k/s",
        size,
        {
            "Python": calling(
                detect_changes, lambda count: [normal(count, dims)], statistic=statistic
            ),
            "block": lambda count: Flowgraph(
                normal(count, dims), change_detector(dims, statistic=statistic), port="changes"
            ),
        },
        ["changes", dims] if statistic == "mmd" else (),
        needs=lambda count: Needs(2 * 320 * dims, bytes=4 * dims),
    )


def segmenting(name: str, dims: int, size: int, **options: Any) -> Case:
    """ruptures cannot choose a penalty, so against the automatic choice it is given one."""
    options |= {"kernel": Kernel.gaussian(5**0.5)} if options else {}
    return Case(
        f"segment, {name}, {dims} dims",
        "k/s",
        size,
        {"Python": calling(segment, lambda count: [steps(count, dims)], **options)},
        ["segment", dims, options.get("cuts")] if size <= 100_000 else (),
        needs=lambda count: Needs(count * dims if "cuts" in options else 0, bytes=8 * dims),
    )


def cases() -> Iterator[Case]:
    for dims, dtype in (
        (1, "float64"),
        (32, "float64"),
        (32, "float32"),
        (2176, "float64"),
        (2176, "float32"),
    ):
        yield gram_matrix(dims, dtype)
    for statistic in ("mmd", "kfda", "kdr", "kcd", "hotelling", *INDEPENDENCE):
        yield test(statistic, 1000)
    yield test("mmd_linear_time", 1_000_000)
    yield from (
        changes("mmd", dims, size) for dims, size in ((1, 300_000), (32, 300_000), (2176, 20_000))
    )
    yield changes("kfda", 32, 300_000)
    yield segmenting("10 cuts", 4, 20_000, cuts=10)
    yield segmenting("a penalty", 4, 20_000, penalty=5)
    yield segmenting("automatic", 1, 5000)
    yield segmenting("automatic", 4, 100_000)
    yield segmenting("automatic", 32, 1_000_000)

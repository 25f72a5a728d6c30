"""Cutting a whole series into homogeneous parts."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .. import kernelsense_python as native
from ..base.arguments import Array, as_vectors, optional_number, whole
from ..base.threads import using_threads
from ..features.vectors import Features
from ..kernelsense_python import DEFAULT, Kernel
from ..stats.kernels import checked


def without_gaps(x: Array) -> tuple[Array, Array]:
    """The rows that have any value, with each gap filled from above, and their indices."""
    known = np.isfinite(x)
    x, known = x[:, known.any(axis=0)], known[:, known.any(axis=0)]
    kept = np.flatnonzero(known.any(axis=1))
    if not len(kept):
        raise ValueError("there are no values: all are missing")
    latest = np.maximum.accumulate(
        np.where(known, np.arange(len(x))[:, np.newaxis], known.argmax(axis=0)), axis=0
    )
    return np.take_along_axis(x, latest, axis=0)[kept], kept


def segment(
    x: ArrayLike | Features,
    *,
    kernel: Kernel | None = None,
    cuts: int | None = None,
    penalty: float | None = None,
    min_size: int = DEFAULT.segment.min_size,
    threads: int = 1,
) -> list[int]:
    """The first index of each new segment, for vectors in rows or a series of scalars.

    It picks the number of segments itself, unless given `cuts` or a `penalty` for each cut.
    With no kernel, columns are given equal spread and trends are allowed for. NaN marks a
    missing value.
    """
    if isinstance(x, Features):
        kernel = kernel or x.kernel
        if cuts is None and penalty is None:
            penalty = x.penalty
        x = x.vectors
    vectors, kept = as_vectors(x, "x"), None
    if len(vectors) == 1 and vectors.shape[1] > 1:
        raise ValueError(
            f"x is one vector of {vectors.shape[1]} dimensions: time runs down the rows, so"
            " transpose it"
        )
    if vectors.size and not np.isfinite(vectors.sum(dtype=float)):
        vectors, kept = without_gaps(vectors)
    settings = native.SegmentSettings(
        kernel=kernel and checked(kernel),
        cuts=None if cuts is None else whole(cuts, "cuts", 0),
        penalty=optional_number(penalty, "penalty"),
        min_size=whole(min_size, "min_size"),
    )
    with using_threads(threads):
        found = native.segment(vectors, settings)
    return found if kept is None else kept[found].tolist()

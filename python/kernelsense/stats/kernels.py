"""Gram matrices, and the similarity of the KFTM paper."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import kernelsense_python as native
from ..base.arguments import Array, as_vectors, numeric
from ..base.threads import using_threads
from ..kernelsense_python import Kernel


def checked(kernel: object) -> Kernel:
    if not isinstance(kernel, Kernel):
        raise ValueError(f"kernel must be a Kernel, such as Kernel.gaussian(), not {kernel!r}")
    return kernel


def gram(
    kernel: Kernel,
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    dtype: DTypeLike = np.float64,
    threads: int = 1,
) -> Array:
    """k(x_i, y_j) for real vectors in rows. Without y, x is compared with itself.

    With dtype=np.float32 it is twice as fast. The Gaussian's error is then about 1e-7 times the
    squared spread of the vectors in sigmas, so clusters that lie far apart need float64.
    """
    if dtype not in (np.float64, np.float32, float, "float64", "float32"):
        raise ValueError(f"dtype must be float64 or float32, not {dtype!r}")
    compute = native.gram_float32 if np.dtype(dtype) == np.float32 else native.gram
    with using_threads(threads):
        return compute(checked(kernel), as_vectors(x, "x"), as_vectors(x if y is None else y, "y"))


def kftm_similarity(
    kernel: Kernel,
    training: ArrayLike,
    received: ArrayLike,
    *,
    centered: bool = False,
    threads: int = 1,
) -> float:
    """|rho| of Algorithm 1, for real or IQ frames in rows, with nothing rescaled."""
    frames = [numeric(training, "training"), numeric(received, "received")]
    iq = any(np.iscomplexobj(f) for f in frames)
    if iq:
        frames = [np.ascontiguousarray(f, np.complex128).view(np.float64) for f in frames]
    with using_threads(threads):
        return native.kftm_similarity(checked(kernel), frames[0], frames[1], centered, iq)

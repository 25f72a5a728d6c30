"""Gram matrices, and the similarity of the KFTM paper."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from . import kernelsense_python as native
from .arguments import Array, as_vectors, numeric
from .kernelsense_python import Kernel


def checked(kernel: Kernel) -> Kernel:
    if not isinstance(kernel, Kernel):
        raise ValueError(f"kernel must be a Kernel, such as Kernel.gaussian(), not {kernel!r}")
    return kernel


def gram(kernel: Kernel, x: ArrayLike, y: ArrayLike | None = None) -> Array:
    """k(x_i, y_j) for real vectors in rows. Without y, x is compared with itself."""
    return native.gram(checked(kernel), as_vectors(x, "x"), as_vectors(x if y is None else y, "y"))


def kftm_similarity(
    kernel: Kernel, training: ArrayLike, received: ArrayLike, *, centered: bool = False
) -> float:
    """|rho| of Algorithm 1, for real or IQ frames in rows, with nothing rescaled."""
    frames = [numeric(training, "training"), numeric(received, "received")]
    iq = any(np.iscomplexobj(f) for f in frames)
    if iq:
        frames = [np.ascontiguousarray(f, np.complex128).view(np.float64) for f in frames]
    return native.kftm_similarity(checked(kernel), frames[0], frames[1], centered, iq)

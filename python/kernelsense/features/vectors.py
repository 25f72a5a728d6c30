"""Vectors for segment() and detect_changes(), with their places in the source."""

from __future__ import annotations

import dataclasses
from typing import Sequence

from ..base.arguments import Array
from ..kernelsense_python import Kernel

WORDS = 128  # in the tutorial's codebooks, of sound and of video


@dataclasses.dataclass(frozen=True)
class Features:
    """Vector i stands for `step` samples, frames or rows of the source, from `first + i * step`
    on.
    """

    vectors: Array
    kernel: Kernel | None = None
    step: float = 1
    first: float = 0
    rate: float | None = None  # of the source's samples or frames, a second
    labels: Sequence[str] = ()  # of a table's rows
    columns: Sequence[str] = ()  # those of a table that are data
    penalty: float | None = None  # for segment(), where the noise is no guide to it

    def place(self, index: float) -> int:
        return round(self.first + index * self.step)

"""The picture of a radio stream that `changes` and `scan` draw."""

from __future__ import annotations

import numpy as np

from .. import kernelsense_python as native
from ..base.arguments import Array
from ..features.vectors import Features


class Spectrogram:
    """Keeps at most 2,000 columns however long the stream, by averaging neighbours."""

    def __init__(self, iq: bool, bins: int) -> None:
        self._bins = bins
        self._frame = bins if iq else 2 * bins
        self._span = self._frame  # samples in a column
        self._sums = np.zeros((4096, bins + 1))  # the last of each row counts what is in it
        self._samples = 0

    def add(self, chunk: Array) -> None:
        while (self._samples + len(chunk)) // self._span >= 2000:
            self._sums[:2048], self._sums[2048:], self._span = (
                self._sums[::2] + self._sums[1::2],
                0,
                2 * self._span,
            )
        step = min(self._span, 1 << 16)
        spectra = native.power_spectra(chunk, self._bins, step // self._frame)
        usable = np.flatnonzero(np.isfinite(spectra[:, 0]))
        np.add.at(
            self._sums,
            (self._samples + usable * step) // self._span,
            np.c_[spectra[usable], np.ones(len(usable))],
        )
        self._samples += len(chunk)

    def features(self, sample_rate: float) -> Features:
        sums = self._sums[: max(1, self._samples // self._span)]
        powers = sums[:, :-1] / np.maximum(sums[:, -1:], 1)
        levels = 10 * np.log10(powers + 1e-9 * powers.max() + 1e-30)
        levels[sums[:, -1] == 0] = np.nan  # left blank, since it is not known to be silent
        return Features(levels, step=self._span, rate=sample_rate)

"""Random windows of a signal in a noise, through a channel."""

from __future__ import annotations

import dataclasses

import numpy as np

from .. import waveforms
from ..base.arguments import Array
from ..sensing.settings import Noise

SIGNALS = ("atsc", "atsc-if", "dvbt", "lte", "fm")


@dataclasses.dataclass(frozen=True)
class Scenario:
    """The first halves of the signal and the noise are for learning, and the second for trials."""

    signal: Array
    sample_rate: float
    noise: Array | None = None  # None is white
    real_if: bool = False  # only the real part of the signal is received
    max_offset: float = 0.0  # Hz
    multipath: bool = False
    fading: bool = False
    uncertainty_db: float = 0.0

    @property
    def iq(self) -> bool:
        return bool(np.iscomplexobj(self.signal)) and not self.real_if

    def training(self) -> Array:
        half = self.signal[: len(self.signal) // 2]
        return half if self.iq else half.real

    def calibration(self) -> Noise:
        return "white" if self.noise is None else waveforms.unit_power(self._noise_half(0))

    def _noise_half(self, which: int) -> Array:
        assert self.noise is not None
        half = np.array_split(self.noise, 2)[which]
        return np.asarray(half - half.mean())

    def noise_windows(self, count: int, window: int, rng: np.random.Generator) -> Array:
        """In rows, at a nominal power of one."""
        if self.noise is None:
            rows = waveforms.white_noise(count * window, rng, self.iq).reshape(count, window)
        else:
            rows = _windows_of(
                self._noise_half(1) / self._noise_half(0).std(), count, window, rng, "noise"
            )
        return np.asarray(
            rows
            * (10 ** (rng.uniform(-1, 1, (count, 1)) * self.uncertainty_db / 20)).astype(np.float32)
        )

    def signal_windows(self, count: int, window: int, rng: np.random.Generator) -> Array:
        """In rows, at a mean power of one, each with its own phase, offset and channel."""
        half = self.signal[len(self.signal) // 2 :]
        rows = _windows_of(waveforms.unit_power(half - half.mean()), count, window, rng, "signal")
        for row in rows:
            if self.multipath:  # two echoes within 40 samples
                echoes = [rng.uniform(0.2, 0.7) * _turn(rng, row) for _ in range(2)]
                row[:] = (
                    row + sum(e * np.roll(row, rng.integers(1, 41)) for e in echoes)
                ) / np.sqrt(1 + sum(abs(e) ** 2 for e in echoes))
            if np.iscomplexobj(row):
                row[:] = waveforms.shifted(
                    row,
                    rng.uniform(-1, 1) * self.max_offset / self.sample_rate,
                    rng.uniform(0, 2 * np.pi),
                )
            row *= np.float32(np.sqrt(rng.exponential()) if self.fading else 1)
        return np.asarray(rows.real * np.float32(np.sqrt(2))) if self.real_if else rows


def _turn(rng: np.random.Generator, like: Array) -> complex:
    return (
        complex(np.exp(2j * np.pi * rng.random()))
        if np.iscomplexobj(like)
        else float(rng.choice([-1, 1]))
    )


def _windows_of(
    samples: Array, count: int, window: int, rng: np.random.Generator, name: str
) -> Array:
    if len(samples) < 2 * window:
        raise ValueError(
            f"the {name} is too short for windows of {window} samples: it needs {4 * window}"
        )
    return np.lib.stride_tricks.sliding_window_view(samples, window)[
        rng.integers(0, len(samples) - window, count)
    ]


def builtin_scenario(name: str) -> Scenario:
    """One of SIGNALS, in white noise. "atsc-if" is the KFTM paper's real signal at 21.52 MS/s."""
    count = 1 << 21
    if name == "atsc-if":
        return Scenario(
            waveforms.shifted(waveforms.resampled(waveforms.atsc(count // 2), 1, 2), 0.25),
            2 * waveforms.ATSC_RATE,
            real_if=True,
        )
    if name == "atsc":
        return Scenario(waveforms.atsc(count), waveforms.ATSC_RATE)
    if name == "dvbt":
        return Scenario(waveforms.dvbt(count), waveforms.dvbt_rate(8))
    return (
        Scenario(waveforms.lte(count, 5), 7.68e6)
        if name == "lte"
        else Scenario(waveforms.fm_microphone(count, 1e6), 1e6)
    )

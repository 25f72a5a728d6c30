"""Noise, and what a channel and a receiver do to any signal."""

from __future__ import annotations

import math

import numpy as np

from ..base.arguments import Array


def unit_power(samples: Array) -> Array:
    return (samples / np.sqrt(np.mean(np.abs(samples) ** 2))).astype(
        np.complex64 if np.iscomplexobj(samples) else np.float32
    )


def white_noise(count: int, rng: np.random.Generator, iq: bool = True) -> Array:
    """At unit power."""
    values = rng.standard_normal(count * (1 + iq), np.float32)
    return (values * np.float32(math.sqrt(0.5))).view(np.complex64) if iq else values


def shifted(samples: Array, cycles_per_sample: float, phase: float = 0.0) -> Array:
    turn: Array = np.exp(1j * (2 * np.pi * cycles_per_sample * np.arange(len(samples)) + phase))
    return (samples * turn).astype(np.complex64)


def resampled(samples: Array, rate: float, new_rate: float) -> Array:
    """By one long transform. What falls outside the new band is lost, as in a receiver."""
    from scipy import fft, signal

    if rate == new_rate:
        return samples
    # The ratio is exact only to one sample in the whole length, so pick a length that suits it.
    lengths = np.array(
        [
            n
            for n in range(len(samples), int(0.97 * len(samples)), -1)
            if n % 256 == 0 and fft.next_fast_len(n) == n
        ]
        or [len(samples)]
    )
    ideal = lengths * new_rate / rate
    best = int(np.argmin(np.abs(ideal - np.round(ideal))))
    return np.asarray(signal.resample(samples[: lengths[best]], round(ideal[best])), np.complex64)


def real_if(samples: Array) -> Array:
    """The KFTM paper's captures: real samples at twice the rate, centred on a quarter of it."""
    return unit_power(shifted(resampled(samples, 1, 2), 0.25).real)

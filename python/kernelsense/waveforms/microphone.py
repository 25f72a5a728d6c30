"""Wireless microphones."""

from __future__ import annotations

import numpy as np

from ..base.arguments import Array


def fm_microphone(count: int, sample_rate: float, seed: int = 0, deviation: float = 15e3) -> Array:
    """FM by noise in the band of speech, with this r.m.s. deviation in Hz."""
    from scipy import signal

    lowpass = signal.butter(2, min(4e3, sample_rate / 8), fs=sample_rate, output="sos")
    voice = signal.sosfilt(lowpass, np.random.default_rng(seed).standard_normal(count))
    phase = np.cumsum((voice - voice.mean()) * (2 * np.pi * deviation / sample_rate / voice.std()))
    return np.asarray(np.exp(1j * phase), np.complex64)

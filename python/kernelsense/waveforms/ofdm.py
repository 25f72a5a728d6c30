"""OFDM standards that gr-dtv lacks: each one's timing and carriers, with random symbols."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from ..base.arguments import Array
from .samples import unit_power

ATSC3_RATE = 6.912e6
ISDBT_RATE = 512e6 / 63
DAB_RATE = 2.048e6
WIFI_RATE = 20e6
NR_RATE = 30.72e6


def qpsk(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    return np.array([1, 1j, -1, -1j], np.complex64)[rng.integers(0, 4, shape)]


def modulated(grid: Array, carriers: Array, size: int, guards: Sequence[int]) -> Array:
    """A symbol from each row of `grid`, whose prefixes have these lengths in turn."""
    from scipy import fft

    bins = np.zeros((len(grid), size), np.complex64)
    bins[:, carriers] = grid
    return np.concatenate(
        [
            part
            for n, symbol in enumerate(fft.ifft(bins))
            for part in (symbol[size - guards[n % len(guards)] :], symbol)
        ]
    )


def without_dc(count: int) -> Array:
    return np.asarray(np.r_[-count // 2 : 0, 1 : count // 2 + 1])


def _steady(count: int, seed: int, carriers: Array, size: int, guards: Sequence[int]) -> Array:
    grid = qpsk((count // size + 1, len(carriers)), np.random.default_rng(seed))
    return unit_power(modulated(grid, carriers, size, guards)[:count])


def atsc3(count: int, seed: int = 0, size: int = 16384, guard: int = 1536) -> Array:
    """The payload symbols of ATSC 3.0, at ATSC3_RATE."""
    reach = 3456 * size // 8192
    return _steady(count, seed, np.arange(-reach, reach + 1), size, [guard])


def isdbt(count: int, seed: int = 0, size: int = 8192, guard: int = 1024) -> Array:
    """The thirteen segments of ISDB-T, at ISDBT_RATE."""
    reach = 702 * size // 2048
    return _steady(count, seed, np.arange(-reach, reach + 1), size, [guard])


def nr(count: int, seed: int = 0) -> Array:
    """A busy 5G carrier of 20 MHz with a spacing of 30 kHz, at NR_RATE."""
    return _steady(count, seed, np.arange(-306, 306), 1024, [88, *[72] * 13])


def dab(count: int, seed: int = 0) -> Array:
    """Frames of 76 symbols and a null, at DAB_RATE."""
    symbols, null = 76 * (2048 + 504), 2656
    frames = count // symbols + 1
    sent = _steady(frames * symbols, seed, without_dc(1536), 2048, [504]).reshape(frames, -1)
    return unit_power(np.pad(sent, [(0, 0), (0, null)]).ravel()[:count])


def wifi(count: int, seed: int = 0) -> Array:
    """The data symbols of 802.11a packets, with the band idle for a while between, at WIFI_RATE."""
    rng, pieces, total = np.random.default_rng(seed), [], 0
    while total < count:
        packet = modulated(qpsk((int(rng.integers(10, 120)), 52), rng), without_dc(52), 64, [16])
        pieces.append(np.pad(packet, (0, int(rng.integers(320, 3000)))))
        total += len(pieces[-1])
    return unit_power(np.concatenate(pieces)[:count])

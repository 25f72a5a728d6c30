"""LTE's downlink, after 3GPP TS 36.211."""

from __future__ import annotations

import numpy as np

from ..base.arguments import Array
from .ofdm import modulated, qpsk, without_dc
from .samples import unit_power

LTE_SUBCARRIER = 15e3
LTE_BLOCKS = {1.4: 6, 3: 15, 5: 25, 10: 50, 15: 75, 20: 100}  # by width in MHz


def lte_size(width_mhz: float) -> int:
    return {1.4: 128, 3: 256, 5: 512, 10: 1024, 15: 1536, 20: 2048}[width_mhz]


def _primary_sync(cell: int) -> Array:
    n = np.r_[0:31, 32:63]
    return np.asarray(np.exp(-1j * np.pi * (25, 29, 34)[cell % 3] * n * (n + 1) / 63))


def _secondary_sync(cell: int, is_second: bool) -> Array:
    from scipy import signal

    def sequence(taps: list[int], shift: int) -> Array:
        bits = signal.max_len_seq(5, state=[0, 0, 0, 0, 1], taps=taps)[0]
        return np.roll(1 - 2 * bits, -shift)

    group, sector = divmod(cell, 3)
    q = (group + group // 30 * (group // 30 + 1) // 2) // 30
    m = group + q * (q + 1) // 2
    first, second = (m % 31, (m + m // 31 + 1) % 31)[:: -1 if is_second else 1]
    even = sequence([2], first) * sequence([3], sector)
    odd = sequence([2], second) * sequence([3], sector + 3) * sequence([4, 2, 1], first % 8)
    return np.column_stack([even, odd]).ravel()


def lte(
    count: int,
    width_mhz: float = 10,
    seed: int = 0,
    load: float = 0.1,
    ports: int = 2,
    cell: int = 0,
) -> Array:
    """An FDD downlink, at lte_size() subcarriers a second. Its sync signals are those of `cell`,
    and its other symbols are random.

    `load` is the share of resource blocks that carry data. An idle cell sends little but its
    reference signals, on every sixth subcarrier of each of its antenna ports.
    """
    rng = np.random.default_rng(seed)
    size, used = lte_size(width_mhz), 12 * LTE_BLOCKS[width_mhz]
    slots = count // (size * 15 // 2) + 1
    on = np.repeat(rng.random((slots, 1, used // 12)) < load, 12, axis=2).repeat(7, axis=1)
    for symbol, first in ((0, 0), (4, 3)):
        on[:, symbol, first % (6 // ports) :: 6 // ports] = True
    on[1::20, :4, used // 2 - 36 : used // 2 + 36] = True  # the broadcast channel
    grid, middle = on * qpsk(on.shape, rng), slice(used // 2 - 31, used // 2 + 31)
    grid[0::10, 6, middle] = _primary_sync(cell)
    for half in (0, 1):
        grid[10 * half :: 20, 5, middle] = _secondary_sync(cell, half == 1)
    guards = [samples * size // 128 for samples in (10, *[9] * 6)]
    return unit_power(modulated(grid.reshape(-1, used), without_dc(used), size, guards)[:count])

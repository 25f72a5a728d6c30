"""A generated transmitter for each built-in template."""

from __future__ import annotations

import functools
from typing import Callable

from ..base.arguments import Array
from . import cellular, ofdm, television
from .microphone import fm_microphone

# How to make each, its rate, and a count of samples after which it can start again.
_Recipe = tuple[Callable[[int], Array], float, int]


def _cell(width_mhz: float) -> _Recipe:
    size = cellular.lte_size(width_mhz)
    make = functools.partial(cellular.lte, width_mhz=width_mhz, load=0.5)
    return make, size * cellular.LTE_SUBCARRIER, size * 300


_RECIPES: dict[str, _Recipe] = {
    "atsc": (television.atsc, television.ATSC_RATE, 832 * 320),
    "atsc3": (ofdm.atsc3, ofdm.ATSC3_RATE, 17920 * 16),
    **{f"dvbt-{w}": (television.dvbt, television.dvbt_rate(w), 9216 * 32) for w in (6, 7, 8)},
    "isdbt": (ofdm.isdbt, ofdm.ISDBT_RATE, 9216 * 32),
    "dab": (ofdm.dab, ofdm.DAB_RATE, 196_608),
    "lte": _cell(10),
    **{f"lte-{w:g}": _cell(w) for w in cellular.LTE_BLOCKS},
    "nr": (ofdm.nr, ofdm.NR_RATE, 15360 * 20),
    "wifi": (ofdm.wifi, ofdm.WIFI_RATE, 1 << 18),
    "fm-mic": (functools.partial(fm_microphone, sample_rate=5e5), 5e5, 1 << 15),
}
STANDARDS = tuple(_RECIPES)


def transmission(name: str, count: int | None = None) -> tuple[Array, float]:
    """The samples and rate of one of STANDARDS. By default they are a loop with no seam."""
    make, rate, loop = _RECIPES[name]
    return make(count or loop), rate

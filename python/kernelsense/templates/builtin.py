"""Templates that need no recording, learned on demand from generated transmitters."""

from __future__ import annotations

import copy
import functools

from .. import kernelsense_python as native
from .. import waveforms
from ..base.arguments import Array
from ..kernelsense_python import Template

BUILTIN_TEMPLATES = (
    "atsc",
    "dvbt",
    "dvbt-6",
    "dvbt-7",
    "dvbt-8",
    "lte",
    *(f"lte-{width:g}" for width in waveforms.LTE_BLOCKS),
    "fm-mic",
)


def _learned(samples: Array, sample_rate: float, name: str) -> Template:
    learner = native.Learner(sample_rate, native.LearningSettings())
    learner.push(samples)
    template = learner.finish()
    template.name = name
    return template


@functools.cache
def _television(name: str) -> Template:
    if name == "atsc":
        return _learned(waveforms.atsc(1 << 20), waveforms.ATSC_RATE, name)
    return _learned(waveforms.dvbt(1 << 20), waveforms.dvbt_rate(int(name[-1])), name)


@functools.cache
def _microphone() -> Template:
    template = _learned(waveforms.fm_microphone(1 << 19, 1e6), 1e6, "fm-mic")
    template.roams = True
    return template


@functools.cache
def _lte(width_mhz: float, loaded: bool, edges: bool, name: str) -> Template:
    """Without `edges` it is cut just inside them, so that only its ripple is learned."""
    rate = waveforms.lte_size(width_mhz) * waveforms.LTE_SUBCARRIER
    samples = waveforms.lte(1 << 20, width_mhz, load=1 if loaded else 0.1)
    if edges:
        return _learned(samples, rate, name)
    inside = waveforms.LTE_BLOCKS[width_mhz] * 12 * waveforms.LTE_SUBCARRIER
    return _learned(waveforms.resampled(samples, rate, inside), inside, name)


def _lte_cells(widths: list[float], sample_rate: float | None, name: str) -> list[Template]:
    """An idle cell shows the comb of its reference signals. A loaded one shows only its edges
    and its cyclic prefix. Cells wider than the view all look alike, so the narrowest stands for
    them.
    """
    in_view = [w for w in widths if sample_rate is None or w * 1e6 <= 1.05 * sample_rate]
    wider = [w for w in widths if w not in in_view][:1]
    return [
        *(_lte(w, False, False, name or f"lte-{w:g}") for w in in_view),
        *(_lte(w, True, True, name or f"lte-{w:g}") for w in in_view),
        *(_lte(w, loaded, False, name or "lte") for w in wider for loaded in (False, True)),
    ]


def builtin_templates(name: str, sample_rate: float | None = None) -> list[Template]:
    """The templates of one of BUILTIN_TEMPLATES. LTE has several, chosen for the rate."""
    if name not in BUILTIN_TEMPLATES:
        raise ValueError(
            f"there is no built-in template '{name}': use {', '.join(BUILTIN_TEMPLATES)}"
        )
    if name.startswith("lte"):
        found = _lte_cells(
            [float(name[4:])] if name[4:] else list(waveforms.LTE_BLOCKS),
            sample_rate,
            name if name[4:] else "",
        )
    else:
        found = [
            _microphone() if name == "fm-mic" else _television("dvbt-8" if name == "dvbt" else name)
        ]
    return [copy.copy(template) for template in found]

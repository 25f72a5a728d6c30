"""Merges decisions into runs of one state."""

from __future__ import annotations

import collections
import dataclasses
import math
from typing import Iterator

import numpy as np

from ..base.arguments import Array
from .decisions import Decisions


@dataclasses.dataclass
class Run:
    state: str
    reason: str
    start: int
    time: float
    length: int = 0
    windows: int = 0
    p_value: float = math.nan  # the least
    snr_db: float = math.nan  # the highest
    match: str = ""  # the template that fits best, over the whole run
    carrier: float = math.nan  # these two are of that template's strongest window
    bandwidth: float = math.nan
    confirmed: int = 0  # windows
    detail: str = ""  # the first that any window gave
    evidence: str = ""  # of the first window

    def band(self) -> tuple[float, float] | None:
        half = self.bandwidth / 2
        return (
            (self.carrier - half, self.carrier + half)
            if math.isfinite(self.carrier + half)
            else None
        )

    def summary(self) -> str:
        seen = "" if self.confirmed == self.windows else f" in {self.confirmed}"
        told = f": {self.detail}" if self.detail else ""
        return f"{self.match}, confirmed{seen}{told}" if self.confirmed else self.match


@dataclasses.dataclass
class _Claim:
    """What the windows that were given one name said."""

    weight: float = 0
    best: tuple[float, float, float] = (-1, math.nan, math.nan)  # weight, carrier, bandwidth


def _weights(d: Decisions, part: slice) -> Array:
    """A window that the transmitter only grazes says little of what it is."""
    filled = 1 - (d.lead[part] + d.trail[part]) / d.length[part]
    return np.asarray(
        filled**2 * np.logaddexp(0, np.nan_to_num(d.snr_db[part]) * np.log(10) / 10)
    )


class RunMerger:
    def __init__(self) -> None:
        self._open: Run | None = None
        self._claims = collections.defaultdict[str, _Claim](_Claim)

    def _weigh(self, d: Decisions, part: slice) -> None:
        weights = _weights(d, part)
        for name in np.unique(d.match[part]).tolist():
            claim, own = self._claims[name], np.where(d.match[part] == name, weights, 0)
            i = int(np.argmax(own))
            claim.weight += own.sum()
            claim.best = max(claim.best, (own[i], d.carrier[part][i], d.bandwidth[part][i]))

    def push(self, d: Decisions) -> Iterator[Run]:
        """The runs that these decisions end."""
        changes = (
            np.flatnonzero((d.state[1:] != d.state[:-1]) | (d.reason[1:] != d.reason[:-1])) + 1
        )
        for first, end in zip([0, *changes], [*changes, len(d)] if len(d) else []):
            state, reason = str(d.state[first]), str(d.reason[first])
            if self._open and (self._open.state, self._open.reason) != (state, reason):
                yield from self.finish()
            run = self._open = self._open or Run(
                state,
                reason,
                int(d.start[first]),
                float(d.time[first]),
                evidence=str(d.evidence[first]),
            )
            if state == "present":
                self._weigh(d, slice(first, end))
            run.length += int(d.length[first:end].sum())
            run.confirmed += int(d.confirmed[first:end].sum())
            details = d.detail[first:end]
            run.detail = run.detail or str(details[np.argmax(details != "")])
            run.windows += int(end - first)
            run.p_value = float(np.fmin.reduce(d.p_value[first:end], initial=run.p_value))
            run.snr_db = float(np.fmax.reduce(d.snr_db[first:end], initial=run.snr_db))

    def finish(self) -> Iterator[Run]:
        run, self._open = self._open, None
        if run and self._claims:
            run.match = max(self._claims, key=lambda name: self._claims[name].weight)
            run.carrier, run.bandwidth = map(float, self._claims[run.match].best[1:])
            self._claims.clear()
        if run:
            yield run

"""Merges decisions into runs of one state."""

from __future__ import annotations

import dataclasses
import math
from typing import Iterator

import numpy as np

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
    match: str = ""
    confirmed: int = 0  # windows
    detail: str = ""  # the first that any window gave
    evidence: str = ""  # of the first window

    def summary(self) -> str:
        seen = "" if self.confirmed == self.windows else f" in {self.confirmed}"
        told = f": {self.detail}" if self.detail else ""
        return f"{self.match}, confirmed{seen}{told}" if self.confirmed else self.match


class RunMerger:
    def __init__(self) -> None:
        self._open: Run | None = None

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
                match=str(d.match[first]),
                evidence=str(d.evidence[first]),
            )
            run.length += int(d.length[first:end].sum())
            run.confirmed += int(d.confirmed[first:end].sum())
            details = d.detail[first:end]
            run.detail = run.detail or str(details[np.argmax(details != "")])
            run.windows += int(end - first)
            run.p_value = float(np.fmin.reduce(d.p_value[first:end], initial=run.p_value))
            run.snr_db = float(np.fmax.reduce(d.snr_db[first:end], initial=run.snr_db))

    def finish(self) -> Iterator[Run]:
        run, self._open = self._open, None
        if run:
            yield run

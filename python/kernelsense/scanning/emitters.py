"""The transmissions of one emitter, taken together."""

from __future__ import annotations

import collections
import dataclasses
from typing import Any, Sequence

import numpy as np

from ..base.arguments import Array
from ..recordings.recording import Recording
from .scanner import Transmission

_QUIET_TIME = 5e-3  # s on each side: more than a window, so that bursts are learned as apart
_QUIET_SAMPLES = 4096  # and at least so many, which show the floor
_SKIRT = 0.25  # of the bandwidth, on each side: the last 1% of the power is part of its shape


@dataclasses.dataclass
class EmitterTally:
    """Sums, so that its size does not grow with the number of transmissions."""

    count: int = 0
    airtime: float = 0
    frequency: float = 0
    bandwidth: float = 0
    snr_db: float = -np.inf
    matches: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)

    def add(self, t: Transmission) -> None:
        self.count += 1
        self.airtime += t.duration
        self.frequency += t.frequency
        self.bandwidth += t.bandwidth
        self.snr_db = max(self.snr_db, t.snr_db)
        self.matches.update([t.match] if t.match else [])

    def row(self) -> dict[str, Any]:
        """The band is the mean, the SNR the highest, and the match the commonest."""
        return {
            "count": self.count,
            "airtime": self.airtime,
            "frequency": self.frequency / self.count,
            "bandwidth": self.bandwidth / self.count,
            "snr_db": self.snr_db,
            "match": next((name for name, _ in self.matches.most_common(1)), ""),
        }


def band_of(recording: Recording, own: Sequence[Transmission]) -> tuple[float, float]:
    """In Hz from the centre."""
    middle = float(np.median([t.frequency - (recording.tuning_at(t.start) or 0) for t in own]))
    half = float(np.median([t.bandwidth for t in own])) * (0.5 + _SKIRT)
    half = max(half, recording.sample_rate / _QUIET_SAMPLES * 4)
    return middle - half, middle + half


def _clear_spans(
    recording: Recording, own: Sequence[Transmission], others: Sequence[Transmission]
) -> list[tuple[int, int]]:
    """Each transmission with the quiet around it, unless it collided with another."""
    quiet = max(_QUIET_SAMPLES, round(_QUIET_TIME * recording.sample_rate))
    starts = np.array([t.start for t in others], int)
    ends = starts + np.array([t.length for t in others], int)
    spans: list[tuple[int, int]] = []
    for t in own:
        end = t.start + t.length
        if not np.any((starts < end) & (ends > t.start)):
            first = max(t.start - quiet, spans[-1][1] if spans else 0)
            last = min(end + quiet, recording.count or 0)
            spans.append(
                (
                    int(ends[ends <= t.start].max(initial=first)),
                    int(starts[starts >= end].min(initial=last)),
                )
            )
    return spans


def _joined(recording: Recording, spans: Sequence[tuple[int, int]]) -> Recording:
    offsets = np.cumsum([0, *(end - first for first, end in spans)])

    def read(at: int, most: int) -> Array:
        parts = [recording.read(0, 0)]
        for i in range(int(np.searchsorted(offsets, at, "right")) - 1, len(spans)):
            if offsets[i] >= at + most:
                break
            first = spans[i][0] + at - int(offsets[i])
            parts.append(recording.read(max(first, spans[i][0]), min(first + most, spans[i][1])))
        return np.concatenate(parts)

    return dataclasses.replace(recording, count=int(offsets[-1]), reader=read, marks=[])


def emitter_part(
    recording: Recording, found: Sequence[Transmission], emitter: int
) -> tuple[Recording, tuple[float, float]]:
    """The stretches of a recording in which one emitter has its band to itself, and that band."""
    own = [t for t in found if t.emitter == emitter]
    if not own:
        most = max((t.emitter for t in found), default=0)
        raise ValueError(f"there is no emitter {emitter}: the scan finds {most} in this recording")
    low, high = band_of(recording, own)
    power = min(t.bandwidth * 10 ** (t.snr_db / 10) for t in own)

    def interferes(t: Transmission) -> bool:
        harmless = 0.03  # of its power, such as a receiver's spur has
        middle = t.frequency - (recording.tuning_at(t.start) or 0)
        shared = min(high, middle + t.bandwidth / 2) - max(low, middle - t.bandwidth / 2)
        return t.emitter != emitter and bool(shared * 10 ** (t.snr_db / 10) > harmless * power)

    spans = _clear_spans(recording, own, [t for t in found if interferes(t)])
    if not spans:
        raise ValueError(
            f"emitter {emitter} never has its band to itself: pick it out with --span and --band"
        )
    return _joined(recording, spans), (low, high)

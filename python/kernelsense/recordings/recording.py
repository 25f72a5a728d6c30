"""A recording, read in pieces so that its size does not matter."""

from __future__ import annotations

import bisect
import dataclasses
import functools
import math
from typing import Callable, Iterator, Union

import numpy as np
from numpy.typing import ArrayLike

from .. import kernelsense_python as native
from ..base.arguments import Array, as_samples, number

Reader = Callable[[int, int], Array]  # (first sample, most samples); short only at the end

CHUNK = 1 << 18


@dataclasses.dataclass(frozen=True)
class Mark:
    """What is known from one sample on, as a radio's tags would say it."""

    index: int
    time: tuple[int, float] | None = None  # whole seconds, and the fraction
    frequency: float | None = None
    gap: bool = False

    def native(self, sample_rate: float) -> native.RadioMark:
        return native.RadioMark(
            index=self.index,
            time=self.time,
            rate=sample_rate,
            frequency=self.frequency,
            gap=self.gap,
        )


@dataclasses.dataclass
class Recording:
    """Samples at full scale one, with their rate and tuning. `count` is None for a pipe."""

    reader: Reader = dataclasses.field(repr=False)
    iq: bool
    count: int | None
    sample_rate: float = math.nan
    center_frequency: float | None = None
    format: str = "array"
    channels: int = 1
    marks: list[Mark] = dataclasses.field(default_factory=list, repr=False)
    path: str = ""
    started: float | None = None  # seconds since 1970, if the file's name gives its date in UTC
    data_offset: int | None = None  # where the samples begin, if they run on from there
    metadata: dict[str, object] = dataclasses.field(default_factory=dict, repr=False)  # SigMF
    on_read: Callable[[int], object] | None = dataclasses.field(default=None, repr=False)

    @functools.cached_property
    def samples(self) -> Array:
        """All of it, as complex64 or float32."""
        return self.read()

    def tuning_at(self, sample: int) -> float | None:
        earlier = bisect.bisect_right(self.marks, sample, key=lambda mark: mark.index)
        known = (self.marks[i].frequency for i in reversed(range(earlier)))
        return next((f for f in known if f is not None), self.center_frequency)

    def chunks(self, start: int = 0, stop: int | None = None, size: int = CHUNK) -> Iterator[Array]:
        end = min(n for n in (stop, self.count, 2**63) if n is not None)
        while start < end:
            chunk = self.reader(start, min(size, end - start))
            if not len(chunk):
                return
            start += len(chunk)
            yield chunk
            if self.on_read:
                self.on_read(len(chunk))

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        empty = np.empty(0, np.complex64 if self.iq else np.float32)
        if self.count is None:
            return np.concatenate([empty, *self.chunks(start, stop)])
        end = self.count if stop is None else min(stop, self.count)
        return self.reader(start, end - start) if end > start else empty


Samples = Union[ArrayLike, Recording]


def as_recording(samples: Samples, sample_rate: float | None, name: str) -> Recording:
    if isinstance(samples, Recording):
        if sample_rate is not None and not native.same_rate(sample_rate, samples.sample_rate):
            raise ValueError(
                f"{name} was recorded at {samples.sample_rate:.10g} S/s, not {sample_rate:.10g}"
            )
        return samples
    array = as_samples(samples, name)
    if sample_rate is None:
        raise ValueError(f"{name} is a bare array, so sample_rate is needed")
    return Recording(
        lambda first, most: array[first : first + most],
        array.dtype.kind == "c",
        len(array),
        number(sample_rate, "sample_rate"),
    )

"""How samples lie in a file, and reading them from there."""

from __future__ import annotations

import bisect
import dataclasses
import io
import itertools
import re
import select
import warnings

import numpy as np

from .. import kernelsense_python as native
from ..base.arguments import Array
from .recording import Recording

_STOP_CHECK_SECONDS = 0.1  # too short a wait for anyone to notice
_ALIASES = {
    "fc32": "cf32",
    "cfile": "cf32",
    "complex": "cf32",
    "complex64": "cf32",
    "fc64": "cf64",
    "cs16": "ci16",
    "sc16": "ci16",
    "complex32s": "ci16",
    "cs8": "ci8",
    "sc8": "ci8",
    "complex16s": "ci8",
    "cs32": "ci32",
    "complex16u": "cu8",
    "s16": "ri16",
    "s8": "ri8",
}


@dataclasses.dataclass(frozen=True)
class Encoding:
    dtype: np.dtype[np.generic]
    iq: bool
    channels: int = 1
    channel: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.channels <= 64:
            raise ValueError(f"a recording has from 1 to 64 channels, not {self.channels}")
        if not 0 <= self.channel < self.channels:
            raise ValueError(f"there is no channel {self.channel}: the last is {self.channels - 1}")

    @staticmethod
    def named(name: str) -> Encoding | None:
        """From a SigMF data type, or a usual extension."""
        found = re.fullmatch(
            r"([cr]?)(f32|f64|[iu](?:8|16|32))(_le|_be)?", _ALIASES.get(name.lower(), name.lower())
        )
        if not found:
            return None
        order = ">" if found[3] == "_be" else "<"
        return Encoding(np.dtype(f"{order}{found[2][0]}{int(found[2][1:]) // 8}"), found[1] == "c")

    @property
    def name(self) -> str:
        order = "" if self.dtype.itemsize == 1 else "_be" if self.dtype.byteorder == ">" else "_le"
        return f"{'c' if self.iq else 'r'}{self.dtype.kind}{8 * self.dtype.itemsize}{order}"

    @property
    def sample_bytes(self) -> int:
        return self.dtype.itemsize * (1 + self.iq) * self.channels

    def decode(self, data: Array) -> Array:
        stored = data.view(self.dtype).reshape(-1, self.channels, 1 + self.iq)[:, self.channel]
        values = np.ascontiguousarray(stored, self.dtype.newbyteorder("=")).reshape(-1)
        if values.dtype != np.float32:
            values = native.to_float(values)
        return values.view(np.complex64) if self.iq else values


def warn_truncated(path: str) -> None:
    warnings.warn(f"{path} is truncated: it is read up to its last whole sample", stacklevel=2)


def from_extents(path: str, encoding: Encoding, extents: list[tuple[int, int]]) -> Recording:
    """A recording whose bytes lie in these (offset, size) stretches of a file."""
    ends = list(itertools.accumulate(size for _, size in extents))
    count, left_over = divmod(ends[-1], encoding.sample_bytes)
    if left_over:
        warn_truncated(path)

    def read(first: int, most: int) -> Array:
        data = np.empty(min(most, count - first) * encoding.sample_bytes, np.uint8)
        position, done = first * encoding.sample_bytes, 0
        with open(path, "rb") as file:
            while done < len(data):
                i = bisect.bisect_right(ends, position + done)
                left = ends[i] - position - done
                file.seek(sum(extents[i]) - left)
                got = file.readinto(data[done : done + left].data)
                if not got:
                    raise ValueError(f"{path} became shorter while it was read")
                done += got
        return encoding.decode(data)

    return Recording(
        read,
        encoding.iq,
        count,
        format=encoding.name,
        channels=encoding.channels,
        path=path,
        data_offset=(
            extents[0][0] if all(sum(a) == b[0] for a, b in zip(extents, extents[1:])) else None
        ),
    )


def from_pipe(pipe: io.BufferedReader, encoding: Encoding, name: str) -> Recording:
    """If a flowgraph stops while its block waits for samples, the read raises InterruptedError."""
    position, received = 0, bytearray()

    def read(first: int, most: int) -> Array:
        nonlocal position
        if first != position:
            raise ValueError(
                f"{name} can be read only once, from its start: save it to a file first"
            )
        size = most * encoding.sample_bytes
        while len(received) < size:
            while not select.select([pipe], [], [], _STOP_CHECK_SECONDS)[0]:
                if native.is_block_thread_stopping():
                    raise InterruptedError
            if not (more := pipe.read1(size - len(received))):
                break
            received.extend(more)
        data = np.frombuffer(received[:size], np.uint8)
        del received[:size]
        count, left_over = divmod(len(data), encoding.sample_bytes)
        if left_over:
            warn_truncated(name)
        position += count
        return encoding.decode(data[: len(data) - left_over])

    return Recording(read, encoding.iq, None, format=encoding.name, path=name)

"""WAV files, and the other audio that libsndfile reads. Two channels are I and Q."""

from __future__ import annotations

import dataclasses
import os
import struct

import numpy as np

from ..base.arguments import Array
from .recording import Recording
from .storage import Encoding, from_extents, warn_truncated

_PLAIN = {
    (1, 8): "u1",
    (1, 16): "<i2",
    (1, 32): "<i4",
    (3, 32): "<f4",
    (3, 64): "<f8",
}  # by (tag, bits)


@dataclasses.dataclass
class _Chunks:
    dtype: str | None = None
    channels: int = 0
    sample_rate: int = 0
    frequency: float | None = None
    extents: list[tuple[int, int]] = dataclasses.field(default_factory=list)


def open_audio(path: str, channel: int | None) -> Recording:
    """With `channel`, that channel alone, as real samples."""
    # libsndfile cannot open a KiwiSDR's files, which have a data chunk for each time stamp.
    chunks = _walk(path)
    if chunks.dtype and chunks.extents:
        recording = from_extents(
            path, _encoding(chunks.dtype, chunks.channels, channel), chunks.extents
        )
        recording.sample_rate = float(chunks.sample_rate)
    else:
        recording = _decoded(path, channel)
    recording.center_frequency = chunks.frequency
    return recording


def _encoding(dtype: str, channels: int, channel: int | None) -> Encoding:
    iq = channels == 2 and channel is None
    return Encoding(np.dtype(dtype), iq, channels // (1 + iq), channel or 0)


def _decoded(path: str, channel: int | None) -> Recording:
    import soundfile

    try:
        info = soundfile.info(os.fsencode(path))
    except RuntimeError as error:
        raise ValueError(f"not a readable audio file: {error}") from None
    encoding = _encoding("f4", info.channels, channel)

    def read(first: int, most: int) -> Array:
        try:
            frames = soundfile.read(os.fsencode(path), most, first, dtype="float32")[0]
        except RuntimeError as error:
            raise ValueError(f"{path} is damaged: {error}") from None
        return encoding.decode(frames.reshape(-1).view(np.uint8))

    return Recording(
        read,
        encoding.iq,
        info.frames,
        float(info.samplerate),
        format=info.subtype.lower(),
        channels=encoding.channels,
        path=path,
    )


def _walk(path: str) -> _Chunks:
    found = _Chunks()
    long_size = 0
    end = os.path.getsize(path)
    with open(path, "rb") as file:
        position = 12 if file.read(4) in (b"RIFF", b"RF64") else end
        while position + 8 <= end:
            file.seek(position)
            name, size, body = struct.unpack("<4sI36s", file.read(44).ljust(44, b"\0"))
            position += 8
            if not name.isascii() or not name.decode().isprintable():
                if found.extents and end > 1 << 32:  # the size of a chunk over 4 GiB has wrapped
                    found.extents[-1] = (found.extents[-1][0], end - found.extents[-1][0])
                break
            if name == b"fmt ":
                tag, found.channels, found.sample_rate, bits, extended_tag = struct.unpack_from(
                    "<HHI6xH8xH", body
                )
                found.dtype = _PLAIN.get((extended_tag if tag == 0xFFFE else tag, bits))
            elif name == b"ds64":
                long_size = struct.unpack_from("<Q", body, 8)[0]
            elif name == b"auxi" and size >= 36 and 1970 < struct.unpack_from("<H", body)[0] < 2200:
                found.frequency = (
                    float(struct.unpack_from("<I", body, 32)[0]) or None
                )  # SpectraVue's note of the tuning
            elif name == b"data":
                size = long_size or size
                if size == 0xFFFFFFFF or (size == 0 and not found.extents):  # never finalised
                    size = end - position
                if size > end - position:
                    warn_truncated(path)
                found.extents.append((position, min(size, end - position)))
            position += size + size % 2
    return found

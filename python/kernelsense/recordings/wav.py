"""WAV files, and the other audio that libsndfile reads. Two channels are I and Q."""

from __future__ import annotations

import os
import struct

import numpy as np

from ..arguments import Array
from .recording import Recording
from .storage import Encoding, from_extents, warn_truncated

_PLAIN = {"PCM_U8": "u1", "PCM_16": "<i2", "PCM_32": "<i4", "FLOAT": "<f4", "DOUBLE": "<f8"}


def open_audio(path: str, channel: int | None) -> Recording:
    """With `channel`, that channel alone, as real samples."""
    import soundfile

    try:
        info = soundfile.info(path)
    except RuntimeError as error:
        raise ValueError(f"not a readable audio file: {error}") from None
    iq = info.channels == 2 and channel is None
    encoding = Encoding(np.dtype(_PLAIN.get(info.subtype, "<f4")), iq, info.channels // (1 + iq), channel or 0)
    extents, frequency = _walk_chunks(path)

    def decode(first: int, most: int) -> Array:
        try:
            frames = soundfile.read(path, most, first, dtype="float32")[0]
        except RuntimeError as error:
            raise ValueError(f"{path} is damaged: {error}") from None
        return encoding.decode(frames.reshape(-1).view(np.uint8))

    # libsndfile stops at the first data chunk, and puts the zero of 8-bit samples elsewhere.
    if extents and info.subtype in _PLAIN:
        recording = from_extents(path, encoding, extents)
    else:
        recording = Recording(decode, iq, info.frames, format=info.subtype.lower(), channels=encoding.channels, path=path)
    recording.sample_rate = float(info.samplerate)
    recording.center_frequency = frequency
    return recording


def _walk_chunks(path: str) -> tuple[list[tuple[int, int]], float | None]:
    """The data chunks, of which a KiwiSDR writes many, and the tuning that SDR programs note."""
    extents: list[tuple[int, int]] = []
    frequency = None
    long_size = 0
    end = os.path.getsize(path)
    with open(path, "rb") as file:
        position = 12 if file.read(4) in (b"RIFF", b"RF64") else end
        while position + 8 <= end:
            file.seek(position)
            name, size, body = struct.unpack("<4sI36s", file.read(44).ljust(44, b"\0"))
            position += 8
            if not name.isascii() or not name.decode().isprintable():
                if extents and end > 1 << 32:  # the size of a chunk over 4 GiB has wrapped
                    extents[-1] = (extents[-1][0], end - extents[-1][0])
                break
            if name == b"ds64":
                long_size = struct.unpack_from("<Q", body, 8)[0]
            elif name == b"auxi" and size >= 36 and 1970 < struct.unpack_from("<H", body)[0] < 2200:
                frequency = float(struct.unpack_from("<I", body, 32)[0]) or None
            elif name == b"data":
                size = long_size or size
                if size == 0xFFFFFFFF or (size == 0 and not extents):  # never finalised
                    size = end - position
                if size > end - position:
                    warn_truncated(path)
                extents.append((position, min(size, end - position)))
            position += size + size % 2
    return extents, frequency

"""Picks the reader for a file, and settles its rate and tuning."""

from __future__ import annotations

import datetime
import io
import math
import os
import re
import stat
import sys
import tokenize
from typing import cast

import numpy as np

from .. import kernelsense_python as native
from ..base.arguments import PathLike, number, optional_number, whole
from . import sigmf, wav
from .recording import Recording
from .storage import Encoding, from_extents, from_pipe, warn_truncated

AUDIO = ("wav", "wave", "w64", "flac", "ogg", "oga", "opus", "mp3", "aiff", "aif", "au")
CONTAINERS = ("sigmf", "sigmf-meta", "sigmf-data", "npy", *AUDIO)
RAW_FORMATS = "cf32, ci16, ci8, cu8 or f32"

# Names that recorders make up themselves: (pattern, Hz in its frequency, S/s in its rate).
_NAMINGS = [
    (r"_(?P<frequency>\d+(?:\.\d+)?)M_(?P<rate>\d+(?:\.\d+)?)k\.\w+$", 1e6, 1e3),  # rtl_433
    (r"^gqrx_\d{8}_\d{6}_(?P<frequency>\d+)_(?P<rate>\d+)_fc\.raw$", 1, 1),
    (r"^\d{8}T\d{6}Z_(?P<frequency>\d+)_.*iq\.wav$", 1, 1),  # KiwiSDR
    (r"_(?P<frequency>\d+)Hz[_.]", 1, 1),  # SDR++ and SDR#
    (r"_(?P<frequency>\d+)kHz[_.]", 1e3, 1),  # HDSDR and SDRuno
]


def read_recording(
    path: PathLike,
    *,
    format: str | None = None,
    sample_rate: float | None = None,
    center_frequency: float | None = None,
    channel: int | None = None,
) -> Recording:
    """Opens SigMF, WAV and other audio, .npy, a raw file, or with "-" standard input.

    A raw file needs `format` unless its extension is one, and `sample_rate` unless its
    recorder put that in its name. Samples are read when they are asked for.
    """
    return open_recording(
        path,
        format=format,
        sample_rate=sample_rate,
        center_frequency=center_frequency,
        channel=channel,
    )


def extension_of(path: str) -> str:
    name = os.path.basename(path)
    return (
        "cf32" if re.fullmatch(r"gqrx_.*_fc\.raw", name) else os.path.splitext(name)[1][1:].lower()
    )


def open_recording(
    path: PathLike,
    *,
    format: str | None = None,
    sample_rate: float | None = None,
    center_frequency: float | None = None,
    channel: int | None = None,
    usual_format: str | None = None,
    usual_rate: float | None = None,
) -> Recording:
    """As read_recording. The `usual_` values serve only for a file that does not state its own."""
    path = os.fspath(path)
    try:
        kind = format or extension_of(path)
        if not format and kind not in CONTAINERS and not Encoding.named(kind):
            kind = usual_format or ""
        if extension_of(path) in CONTAINERS and Encoding.named(kind):
            raise ValueError(f"its header states its format, so leave out the raw format {kind}")
        recording = _open(path, kind, None if channel is None else whole(channel, "channel", 0))
        named_frequency, named_rate = _from_name(os.path.basename(path))
        if math.isnan(recording.sample_rate):
            rates = [rate for rate in (sample_rate, named_rate, usual_rate) if rate is not None]
            if not rates:
                raise ValueError(
                    "the sample rate is not known: give it with --rate, sample_rate= in Python, or"
                    " Raw sample rate in GRC"
                )
            recording.sample_rate = number(rates[0], "sample_rate")
        elif sample_rate is not None and not native.same_rate(sample_rate, recording.sample_rate):
            raise ValueError(
                f"it states a rate of {recording.sample_rate:.10g} S/s, not {sample_rate:.10g}"
            )
        if not 0 < recording.sample_rate < 1e13:
            raise ValueError(
                f"the sample rate must be above 0 and under 1e13, not {recording.sample_rate}"
            )
        frequencies = (
            recording.center_frequency,
            optional_number(center_frequency, "center_frequency"),
            named_frequency,
        )
        recording.center_frequency = next((f for f in frequencies if f is not None), None)
        if not any(mark.time for mark in recording.marks):
            recording.started = _date_in(os.path.basename(path))
        return recording
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{path}: {error}") from None


def _open(path: str, kind: str, channel: int | None) -> Recording:
    is_pipe = (
        path == "-" or stat.S_ISFIFO(os.stat(path).st_mode) or stat.S_ISCHR(os.stat(path).st_mode)
    )
    if os.path.isdir(path):
        raise ValueError("it is a folder, not a recording")
    if kind in CONTAINERS and is_pipe:
        raise ValueError(f"a pipe must carry raw samples: give --format {RAW_FORMATS}")
    if kind == "sigmf" and not re.search(r"\.sigmf-(meta|data)$", path):
        return sigmf.open_archive(path, channel or 0)
    if kind.startswith("sigmf"):
        return sigmf.open_pair(path, channel or 0)
    if kind in AUDIO:
        return wav.open_audio(path, channel)
    if channel:
        raise ValueError(f"there is no channel {channel}: the file has one")
    if kind == "npy":
        return _open_npy(path)
    encoding = Encoding.named(kind)
    if encoding is None:
        problem = f"'{kind}' is not a sample format" if kind else "the sample format is not known"
        raise ValueError(f"{problem}: give {RAW_FORMATS} with --format, or format= in Python")
    if is_pipe:
        return from_pipe(
            cast(io.BufferedReader, sys.stdin.buffer) if path == "-" else open(path, "rb"),
            encoding,
            path,
        )
    return from_extents(path, encoding, [(0, os.path.getsize(path))])


def _open_npy(path: str) -> Recording:
    from numpy.lib import format as npy

    with open(path, "rb") as file:
        read_header = (
            npy.read_array_header_1_0
            if npy.read_magic(file) == (1, 0)
            else npy.read_array_header_2_0
        )
        try:
            shape, _, dtype = read_header(file)
        except (SyntaxError, TypeError, tokenize.TokenError) as error:
            raise ValueError(f"the .npy header is damaged: {error}") from None
        offset = file.tell()
    iq = dtype.kind == "c"
    part = np.empty(0, dtype).real.dtype
    if (
        sum(size > 1 for size in shape) > 1
        or min(shape, default=-1) < 0
        or not Encoding.named(f"{part.kind}{8 * part.itemsize}")
    ):
        raise ValueError(
            f"samples are a 1-D array of complex, float or 8- to 32-bit numbers, not {dtype} of"
            f" shape {shape}"
        )
    size, present = math.prod(shape) * dtype.itemsize, os.path.getsize(path) - offset
    if present < size:
        warn_truncated(path)
    return from_extents(path, Encoding(part, iq), [(offset, min(size, present))])


def _date_in(name: str) -> float | None:
    """Only one that is in UTC, as a Z shows, and as gqrx writes it."""
    found = re.search(r"(\d{8})[T_](\d{6})Z", name) or re.match(r"gqrx_(\d{8})_(\d{6})_", name)
    try:
        started = found and datetime.datetime.strptime(f"{found[1]}{found[2]}Z", "%Y%m%d%H%M%S%z")
    except ValueError:  # the digits are something else
        return None
    return started.timestamp() if started and native.date_of(started.timestamp()) else None


def _from_name(name: str) -> tuple[float | None, float | None]:
    for pattern, hertz, rate in _NAMINGS:
        if found := re.search(pattern, name):
            return round(float(found["frequency"]) * hertz, 3), (
                float(found["rate"]) * rate if "rate" in found.groupdict() else None
            )
    return None, None

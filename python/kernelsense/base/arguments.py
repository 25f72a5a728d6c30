"""Turns what users pass into what the C++ side takes, or says why it cannot."""

from __future__ import annotations

import math
import numbers
import os
import re
import warnings
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
PathLike = Union[str, "os.PathLike[str]"]
Length = Union[int, float, str, None]  # samples, or a time such as "4ms"

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0}
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*"


def whole(value: Any, name: str, least: int = 1) -> int:
    """A count, which may be written as a float such as 1e4."""
    if (
        not isinstance(value, numbers.Real)
        or not least <= float(value) < 2**62
        or float(value) % 1
    ):
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return int(float(value))


def number(value: Any, name: str) -> float:
    if not isinstance(value, numbers.Real):
        raise ValueError(f"{name} must be a number, not {value!r}")
    return float(value)


def optional_number(value: Any, name: str) -> float | None:
    return None if value is None else number(value, name)


def as_text(value: Any) -> str:
    """A file's name may hold bytes that are not UTF-8, which no text can. They are replaced."""
    return str(value).encode(errors="replace").decode()


def seconds(text: str) -> float | None:
    """A time such as 4ms or 2h, or None if the text has no unit of time."""
    found = re.fullmatch(_NUMBER + "(" + "|".join(_SECONDS) + ")", text.strip())
    return float(found[1]) * _SECONDS[found[2]] if found else None


def hertz(text: str) -> float:
    """A frequency or rate such as 2.4e6, 2.4M or 600MHz."""
    found = re.fullmatch(_NUMBER + r"([kKMG]?)(?:Hz|S/s|sps)?", text.strip())
    if not found:
        raise ValueError(f"'{text}' is not a frequency such as 2.4e6, 2.4M or 600MHz")
    return float(found[1]) * {"": 1, "K": 1e3, "M": 1e6, "G": 1e9}[found[2].upper()]


def sample_count(value: Any, sample_rate: float, name: str, least: int = 1) -> int:
    """A count of samples, given as one or as a time such as "4ms"."""
    if isinstance(value, str):
        time = seconds(value)
        if time is None and not re.fullmatch(_NUMBER, value):
            raise ValueError(
                f"{name} must be a count of samples or a time such as 4ms, not '{value}'"
            )
        if time is None and float(value) % 1:
            raise ValueError(f"{name} counts samples, so '{value}' needs a unit, as in {value}s")
        value = float(value) if time is None else time * sample_rate
        if time is not None and math.isfinite(value):
            value = round(value)
    elif isinstance(value, float) and 0 < value < 1:
        raise ValueError(f'{name} counts samples, so {value} needs a unit, as in "{value}s"')
    return whole(value, name, least)


def window_samples(window: Length, sample_rate: float) -> int:
    """As the C++ settings take it, with 0 for their default."""
    return 0 if window is None else sample_count(window, sample_rate, "window")


def numeric(values: ArrayLike, name: str) -> Array:
    array = np.asarray(values)
    if np.ma.is_masked(values):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    if array.dtype.kind not in "biufc":
        raise ValueError(f"{name} must be an array of numbers, not of {array.dtype}")
    return array


def as_samples(values: ArrayLike, name: str) -> Array:
    if isinstance(values, (str, os.PathLike)):
        raise ValueError(f"{name} must be an array or a recording: read_recording() opens a file")
    array = numeric(values, name)
    if array.dtype == np.uint8:
        warnings.warn(
            (
                f"{name} is taken as real samples; if these are an RTL-SDR's bytes, use"
                " read_recording()"
            ),
            stacklevel=2,
        )
    if array.ndim != 1:
        raise ValueError(f"{name} must be a 1-D array of samples, not of shape {array.shape}")
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(array, np.complex64 if array.dtype.kind == "c" else np.float32)


def as_vectors(values: ArrayLike, name: str) -> Array:
    """Real vectors in rows. A 1-D array is a series of scalars."""
    array = numeric(values, name)
    if array.dtype.kind == "c" or array.ndim not in (1, 2):
        raise ValueError(
            f"{name} must be real vectors in rows, not {array.dtype} of shape {array.shape}"
        )
    return array[:, np.newaxis] if array.ndim == 1 else array

"""Options that pick a part of a recording, in time or in frequency."""

from __future__ import annotations

import argparse
import dataclasses

from ..base.arguments import hertz, sample_count
from ..recordings.recording import Recording
from .inputs import explained

Band = tuple[float, float]


def band_of(text: str) -> Band:
    low, colon, high = text.partition(":")
    if not colon or not hertz(low) < hertz(high):
        raise ValueError(f"'{text}' is not LOW:HIGH, such as -1M:2M")
    return hertz(low), hertz(high)


def add_band_option(parser: argparse.ArgumentParser, purpose: str) -> None:
    parser.add_argument(
        "--band",
        type=explained(band_of),
        metavar="LOW:HIGH",
        help=f"{purpose}, in Hz from the centre (-1M:2M) or on the air (470M:476M)",
    )


def from_centre(band: Band | None, rate: float, frequency: float | None) -> Band | None:
    if band and frequency and band[0] >= rate / 2:  # so it was given on the air
        return band[0] - frequency, band[1] - frequency
    return band


def span_of(recording: Recording, text: str, option: str) -> Recording:
    if recording.count is None:
        raise ValueError(f"{option} needs a file, not a pipe")
    first, colon, last = text.partition(":")
    start = sample_count(first or 0, recording.sample_rate, option, 0)
    stop = sample_count(last or recording.count, recording.sample_rate, option, 0)
    if not colon or not start < stop <= recording.count:
        raise ValueError(
            f"{option} must be START:END within the recording's {recording.count} samples"
            f" ({recording.count / recording.sample_rate:.4g}s), such as 0:500ms"
        )
    return dataclasses.replace(
        recording, count=stop - start, reader=lambda at, most: recording.reader(start + at, most)
    )

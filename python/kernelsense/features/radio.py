"""Spectra of a radio stream, as vectors."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from .. import kernelsense_python as native
from ..base.arguments import Array, as_samples, whole
from ..base.threads import using_threads
from ..kernelsense_python import DEFAULT, Kernel
from ..recordings.recording import Recording, as_recording
from .vectors import Features

RADIO_WIDTH_DB = 8


def spectral_features(
    samples: ArrayLike,
    *,
    bins: int = DEFAULT.features.bins,
    average: int = DEFAULT.features.average,
    threads: int = 1,
) -> Array:
    """Magnitude spectra in rows, lowest frequency first, as the block of this name makes them."""
    with using_threads(threads):
        powers = native.power_spectra(
            as_samples(samples, "samples"), whole(bins, "bins"), whole(average, "average")
        )
    return np.sqrt(powers, out=powers)


def radio_features(samples: ArrayLike | Recording, sample_rate: float | None = None) -> Features:
    """The level in dB of 16 bands, every 64 samples, or less often if that would give over 2
    million.
    """
    recording = as_recording(samples, sample_rate, "samples")
    bands, most = 16, 1 << 21
    frame, average, spectra = bands * (1 if recording.iq else 2), 4, []
    while (recording.count or 0) > most * frame * average and frame * average < 1 << 18:
        average *= 2
    for chunk in recording.chunks():
        spectra.append(native.power_spectra(chunk, bands, average))
    powers = np.concatenate([np.empty((0, bands), np.float32), *spectra])
    if len(powers) < 4:
        raise ValueError(
            f"the recording is too short to segment: it needs {4 * frame * average} samples"
        )
    powers += 1e-9 * np.max(powers, initial=1e-20, where=np.isfinite(powers))
    # A width in dB, not one from the data, so that a steady floor does not make every wobble a cut.
    return Features(
        10 * np.log10(powers),
        Kernel.gaussian(RADIO_WIDTH_DB * math.sqrt(bands)),
        frame * average,
        rate=recording.sample_rate,
    )

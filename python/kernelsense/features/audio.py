"""The tutorial's features of sound."""

from __future__ import annotations

import fractions

import numpy as np
from numpy.typing import ArrayLike

from .. import kernelsense_python as native
from ..base.arguments import as_samples, whole
from ..kernelsense_python import Kernel
from ..recordings.recording import Recording, as_recording
from .vectors import WORDS, Features


def audio_features(
    sound: ArrayLike | Recording, sample_rate: float | None = None, *, seed: int = 0
) -> Features:
    """The tutorial's: cepstra every 10 ms at 16 kHz, as histograms of 128 words over 33 frames.

    A histogram is made every 11 frames. Two channels, read as I and Q, are mixed to one.
    """
    from scipy import signal

    recording = as_recording(sound, sample_rate, "sound")
    mono = np.concatenate(
        [
            np.empty(0, np.float32),
            *((c.real + c.imag) / 2 if recording.iq else c for c in recording.chunks()),
        ]
    )
    if len(mono) < recording.sample_rate:
        raise ValueError(
            f"the sound must last at least a second, not {len(mono) / recording.sample_rate:.2g} s"
        )
    ratio = fractions.Fraction(16000 / recording.sample_rate).limit_denominator(2000)
    cepstra = native.mel_cepstra(
        as_samples(signal.resample_poly(mono, ratio.numerator, ratio.denominator), "sound")
    )
    cepstra = (cepstra - cepstra.mean(axis=0)) / np.maximum(cepstra.std(axis=0), 1e-3)
    words = native.Codebook(cepstra, WORDS, whole(seed, "seed", 0)).spell(cepstra)
    hop = 11
    thirds = len(words) // hop
    counts = np.bincount(
        np.arange(thirds * hop) // hop * WORDS + words[: thirds * hop], minlength=thirds * WORDS
    ).reshape(thirds, WORDS)
    step = hop * 160 / float(ratio)
    return Features(
        ((counts[:-2] + counts[1:-1] + counts[2:]) / (3 * hop)).astype(np.float32),
        Kernel.chi2(),
        step,
        step,
        recording.sample_rate,
    )

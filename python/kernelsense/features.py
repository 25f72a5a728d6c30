"""Vectors that describe radio, sound and video, for segment() and detect_changes()."""

from __future__ import annotations

import dataclasses
import fractions
import math
import os
from typing import Any, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import kernelsense_python as native
from .arguments import Array, as_samples, whole
from .kernelsense_python import Kernel
from .recordings.recording import PathLike, Recording, as_recording
from .threads import using_threads

WORDS = 128
RADIO_WIDTH_DB = 8


@dataclasses.dataclass(frozen=True)
class Features:
    """Vector i stands for `step` samples, frames or rows of the source, from `first + i * step`
    on.
    """

    vectors: Array
    kernel: Kernel | None = None
    step: float = 1
    first: float = 0
    rate: float | None = None  # of the source's samples or frames, a second
    labels: Sequence[str] = ()  # of a table's rows
    columns: Sequence[str] = ()  # those of a table that are data
    penalty: float | None = None  # for segment(), where the noise is no guide to it

    def place(self, index: float) -> int:
        return round(self.first + index * self.step)


def spectral_features(
    samples: ArrayLike, *, bins: int = 64, average: int = 4, threads: int = 1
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


def video_features(path: PathLike, *, seed: int = 0) -> Features:
    """The tutorial's 2,176 bins: 128 SIFT words in the whole frame and in each of 4 by 4 cells."""
    try:
        import cv2
    except ImportError:
        raise ImportError("video needs OpenCV: install python3-opencv") from None
    os.stat(path)  # OpenCV would take a missing file's name for a camera or an address
    video, sift = cv2.VideoCapture(os.path.abspath(path)), cv2.SIFT_create(300)
    count, rate = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), video.get(cv2.CAP_PROP_FPS)

    def described(step: int) -> Iterator[tuple[Array, Any]]:
        """The cell and the descriptor of each keypoint, in every so many frames."""
        video.open(os.path.abspath(path))
        while (frame := video.read()[1]) is not None:
            height = max(8, round(320 * frame.shape[0] / frame.shape[1]))
            points, descriptors = sift.detectAndCompute(
                cv2.resize(
                    cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY),
                    (320, height),
                    interpolation=cv2.INTER_AREA,
                ),
                None,
            )
            cells = np.array(
                [min(3, int(4 * p.pt[1] / height)) * 4 + min(3, int(p.pt[0] / 80)) for p in points],
                int,
            )
            yield cells, np.empty((0, 128), np.float32) if descriptors is None else descriptors
            for _ in range(step - 1):
                video.grab()

    examples = [descriptors for _, descriptors in described(max(1, count // 100))]
    if not sum(map(len, examples)):
        raise ValueError(
            f"{os.fspath(path)} is not a video that OpenCV can read, or its frames are blank"
        )
    codebook, step, histograms = (
        native.Codebook(np.concatenate(examples), WORDS, whole(seed, "seed", 0)),
        1 + count // 30_000,
        [],
    )
    for cells, descriptors in described(step):
        by_cell = np.bincount(cells * WORDS + codebook.spell(descriptors), minlength=16 * WORDS) / (
            2 * max(1, len(cells))
        )
        histograms.append(np.r_[by_cell.reshape(16, WORDS).sum(axis=0), by_cell].astype(np.float32))
    # Frames of one shot drift as slowly as the camera moves, so a cut must outweigh five unlike
    # frames.
    return Features(
        np.array(histograms), Kernel.chi2(), step, rate=rate if rate > 0 else None, penalty=5
    )

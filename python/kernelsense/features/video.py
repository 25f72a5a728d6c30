"""The tutorial's features of video."""

from __future__ import annotations

import os
from typing import Any, Iterator

import numpy as np

from .. import kernelsense_python as native
from ..base.arguments import Array, PathLike, whole
from ..kernelsense_python import Kernel
from .vectors import WORDS, Features


def video_features(path: PathLike, *, seed: int = 0) -> Features:
    """The tutorial's 2,176 bins: 128 SIFT words in the whole frame and in each of 4 by 4 cells."""
    # Opened first, since OpenCV would take a missing file's name for a camera or an address. It
    # also crashes on a name that is not UTF-8.
    with open(path, "rb") as file:
        name = os.path.abspath(path)
        return _features(name if name.isprintable() else f"/dev/fd/{file.fileno()}", path, seed)


def _features(name: str, path: PathLike, seed: int) -> Features:
    try:
        import cv2
    except ImportError:
        raise ImportError("video needs OpenCV: install python3-opencv") from None
    video, sift = cv2.VideoCapture(name), cv2.SIFT_create(300)
    count, rate = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), video.get(cv2.CAP_PROP_FPS)

    def described(step: int) -> Iterator[tuple[Array, Any]]:
        """The cell and the descriptor of each keypoint, in every so many frames."""
        video.open(name)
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

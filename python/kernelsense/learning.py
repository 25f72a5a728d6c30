"""Learning what a transmitter looks like."""

from __future__ import annotations

from . import kernelsense_python as native
from .arguments import optional_number, whole
from .kernels import checked
from .kernelsense_python import Kernel, Template
from .recordings.recording import Samples, as_recording


def learning_settings(
    method: str,
    kernel: Kernel | None,
    centered: bool,
    frame: int,
    hop: int | None,
    frames: int,
    center_frequency: float | None,
    name: str,
) -> native.LearningSettings:
    return native.LearningSettings(
        str(method),
        kernel and checked(kernel),
        bool(centered),
        whole(frame, "frame"),
        0 if hop is None else whole(hop, "hop"),
        whole(frames, "frames"),
        optional_number(center_frequency, "center_frequency"),
        name,
    )


def learn(
    primary: Samples,
    sample_rate: float | None = None,
    *,
    method: str = "spectral",
    kernel: Kernel | None = None,
    centered: bool = False,
    frame: int = 32,
    hop: int | None = None,
    frames: int = 625,
    center_frequency: float | None = None,
    name: str = "",
) -> Template:
    """Learns what a transmitter looks like from a recording of it.

    `method` is "spectral", "ftm", "kftm", or a baseline: "energy", "mme" or "agm". All but the
    first cut windows into frames of `frame` samples, `hop` apart. "kftm" keeps `frames` of
    them, and its kernel is polynomial(2, 1) unless given.
    """
    recording = as_recording(primary, sample_rate, "primary")
    settings = learning_settings(
        method,
        kernel,
        centered,
        frame,
        hop,
        frames,
        center_frequency or recording.center_frequency,
        name,
    )
    learner = native.Learner(recording.sample_rate, settings)
    for chunk in recording.chunks():
        learner.push(chunk)
    return learner.finish()

"""Learning what a transmitter looks like."""

from __future__ import annotations

from .. import kernelsense_python as native
from ..base.arguments import as_text, optional_number, whole
from ..kernelsense_python import DEFAULT, Kernel, Template
from ..recordings.recording import Samples, as_recording
from ..stats.kernels import checked


def learning_settings(
    *,
    method: str,
    kernel: Kernel | None,
    centered: bool,
    frame: int,
    hop: int | None,
    frames: int,
    center_frequency: float | None,
    name: str,
    band: tuple[float, float] | None = None,
) -> native.LearningSettings:
    return native.LearningSettings(
        method=as_text(method),
        kernel=kernel and checked(kernel),
        centered=bool(centered),
        frame=whole(frame, "frame"),
        hop=0 if hop is None else whole(hop, "hop"),
        frames=whole(frames, "frames"),
        center_frequency=optional_number(center_frequency, "center_frequency"),
        name=as_text(name),
        band=band,
    )


def learn(
    primary: Samples,
    sample_rate: float | None = None,
    *,
    method: str = DEFAULT.learning.method,
    kernel: Kernel | None = None,
    centered: bool = DEFAULT.learning.centered,
    frame: int = DEFAULT.learning.frame,
    hop: int | None = None,
    frames: int = DEFAULT.learning.frames,
    center_frequency: float | None = None,
    name: str = "",
    band: tuple[float, float] | None = None,
) -> Template:
    """Learns what a transmitter looks like from a recording of it.

    By default that is its spectrum, any cyclic prefix, and how its envelope and frequency are
    distributed. If others are in the recording, `band` picks it out, as (low, high) in Hz from
    the centre.

    `method` is "spectral", "ftm", "kftm", or a baseline: "energy", "mme" or "agm". All but the
    first cut windows into frames of `frame` samples, `hop` apart. "kftm" keeps `frames` of
    them, and its kernel is polynomial(2, 1) unless given.
    """
    recording = as_recording(primary, sample_rate, "primary")
    settings = learning_settings(
        method=method,
        kernel=kernel,
        centered=centered,
        frame=frame,
        hop=hop,
        frames=frames,
        center_frequency=center_frequency or recording.center_frequency,
        name=name,
        band=band,
    )
    learner = native.Learner(recording.sample_rate, settings)
    for chunk in recording.chunks():
        learner.push(chunk)
    return learner.finish()

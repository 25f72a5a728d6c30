"""A sensor's options and its noise, as the C++ side takes them."""

from __future__ import annotations

import os
from typing import Union

from .. import kernelsense_python as native
from ..base.arguments import (
    Length,
    PathLike,
    as_samples,
    number,
    optional_number,
    whole,
    window_samples,
)
from ..kernelsense_python import DEFAULT
from ..recordings.opening import open_recording
from ..recordings.recording import Recording, Samples

Noise = Union[Samples, PathLike]
AUTO = "auto"  # the default: no recording
NAMED_NOISES = {
    AUTO: native.NoiseSource.automatic,
    "stream": native.NoiseSource.stream,
    "white": native.NoiseSource.white,
}


def sensing_settings(
    sample_rate: float,
    *,
    window: Length = None,
    pfa: float = DEFAULT.sensing.pfa,
    max_offset: float | None = None,
    center_frequency: float | None = None,
    settle: float = DEFAULT.sensing.settle,
    channel_offset: float = DEFAULT.sensing.channel_offset,
    band: tuple[float, float] | None = None,
    site_noise: bool = DEFAULT.sensing.site_noise,
    deep: bool = DEFAULT.sensing.deep,
    explain: bool = DEFAULT.sensing.explain,
    input_size: int | None = None,
    seed: int = DEFAULT.sensing.seed,
) -> native.SensingSettings:
    rate = number(sample_rate, "sample_rate")
    return native.SensingSettings(
        sample_rate=rate,
        window=window_samples(window, rate),
        pfa=number(pfa, "pfa"),
        max_offset=optional_number(max_offset, "max_offset"),
        center_frequency=optional_number(center_frequency, "center_frequency"),
        settle=number(settle, "settle"),
        channel_offset=number(channel_offset, "channel_offset"),
        band=band,
        site_noise=bool(site_noise),
        deep=bool(deep),
        explain=bool(explain),
        input_size=input_size,
        seed=whole(seed, "seed", 0),
    )


def as_noise(noise: Noise, settings: native.SensingSettings) -> native.NoiseSource:
    if isinstance(noise, str) and noise in NAMED_NOISES:
        return NAMED_NOISES[noise]()
    if noise is None or (isinstance(noise, str) and not os.path.exists(noise)):
        raise ValueError(
            'noise must be "auto", a recording of this receiver with the transmitter off, "stream"'
            ' if the band is quiet at first, or "white" for simulations; there is no file'
            f" {noise!r}"
        )
    if isinstance(noise, (str, os.PathLike)):
        noise = open_recording(noise, usual_rate=settings.sample_rate)
    most = max(native.MOST_NOISE_SAMPLES, native.LEAST_NOISE_WINDOWS * settings.window)
    if isinstance(noise, Recording):
        return native.NoiseSource.recording(noise.read(0, most), noise.sample_rate)
    return native.NoiseSource.recording(as_samples(noise, "noise")[:most], None)

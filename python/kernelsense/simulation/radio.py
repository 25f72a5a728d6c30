"""A simulated radio, and the scene that it hears by default."""

from __future__ import annotations

import dataclasses
import functools
import math
from typing import Sequence

from .. import kernelsense_python as native
from .. import waveforms
from ..base.arguments import Array, as_samples, number, whole
from ..kernelsense_python import DEFAULT
from ..survey.band_plans import Plan, band_plan
from ..templates.lookup import Templates, as_templates


@dataclasses.dataclass(frozen=True)
class Transmitter:
    """`snr_db` is against the noise in `width`. With a `period` in seconds, it is on for each
    second half.

    A built-in template's name sends that standard's waveform. Any other template sends its
    `samples`, at its own rate and in a loop, or else noise with its spectrum.
    """

    template: Templates
    frequency: float
    snr_db: float
    width: float = DEFAULT.transmitter.width
    period: float = DEFAULT.transmitter.period
    samples: Array | None = dataclasses.field(default=None, compare=False, repr=False)

    def _native(self) -> native.Transmitter:
        template = as_templates(self.template, math.inf)[0]
        sent = native.Transmitter(
            waveform=template,
            frequency=self.frequency,
            snr_db=self.snr_db,
            width=self.width,
            period=self.period,
        )
        if self.samples is not None:
            sent.send(as_samples(self.samples, "samples"), template.sample_rate)
        elif not template.samples_learned and template.name in waveforms.STANDARDS:
            sent.send(*_transmission(template.name))
        return sent


_transmission = functools.cache(waveforms.transmission)


# By place in the plan. The strongest has an empty channel on each side.
_SCENE = {1: 30, 4: -18, 6: 10, 7: -10, 10: 0.5, 13: -15, 17: 20, 18: 25, 21: -5}
_MICROPHONE = 15


def example_scene(plan: Plan = "us-uhf") -> list[Transmitter]:
    """Television from +30 dB down to -18 dB, and a wireless microphone, in this plan's channels."""
    scene = []
    for place, channel in enumerate(band_plan(plan)):
        if place in _SCENE:
            scene.append(
                Transmitter(channel.sought()[0], channel.frequency, _SCENE[place], channel.width)
            )
        elif place == _MICROPHONE:
            scene.append(
                Transmitter("fm-mic", channel.frequency + 0.27 * channel.width, -12, channel.width)
            )
    return scene


class simulated_radio(native.simulated_radio):
    """Stands in for the UHD source: the same commands, the same tags, and a real receiver's
    flaws.
    """

    def __init__(
        self,
        sample_rate: float,
        center_frequency: float = 0.0,
        *,
        scene: Sequence[Transmitter] | None = None,
        antenna: bool = DEFAULT.scene.antenna,
        site_noise_db: float = DEFAULT.scene.site_noise_db,
        tuning_error_ppm: float = DEFAULT.scene.tuning_error_ppm,
        settle: float = DEFAULT.scene.settle,
        overflow_interval: float = DEFAULT.scene.overflow_interval,
        flaws: bool = DEFAULT.scene.flaws,
        obeys: bool = DEFAULT.scene.obeys,
        seed: int = DEFAULT.scene.seed,
    ) -> None:
        settings = native.RadioScene(
            transmitters=[t._native() for t in (example_scene() if scene is None else scene)],
            antenna=antenna,
            site_noise_db=site_noise_db,
            tuning_error_ppm=tuning_error_ppm,
            settle=settle,
            overflow_interval=overflow_interval,
            flaws=flaws,
            obeys=obeys,
            seed=whole(seed, "seed", 0),
        )
        native.simulated_radio.__init__(
            self,
            scene=settings,
            sample_rate=number(sample_rate, "sample_rate"),
            center_frequency=number(center_frequency, "center_frequency"),
        )

"""The block that sweeps a band plan."""

from __future__ import annotations

import functools
from typing import Any, Callable, Sequence

from gnuradio import gr

from .. import kernelsense_python as native
from ..base.arguments import Length, PathLike, number, whole, window_samples
from ..kernelsense_python import DEFAULT
from ..recordings.opening import read_recording
from ..sensing.settings import AUTO, NAMED_NOISES
from ..templates.lookup import Templates, as_templates
from .band_plans import Channel, Plan, band_plan


def _native_channels(
    channels: list[Channel], templates: Templates, sample_rate: float
) -> list[native.Channel]:
    load = functools.cache(lambda name: as_templates(name, sample_rate))
    given = as_templates(templates, sample_rate)
    return [
        native.Channel(
            name=c.name,
            frequency=c.frequency,
            width=c.width,
            templates=given or [t for name in c.sought() for t in load(name)],
        )
        for c in channels
    ]


def _noise_lookup(
    noise: PathLike, tunings: list[float], sample_rate: float
) -> Callable[[int], native.NoiseSource | None]:
    if noise in (AUTO, "white"):
        return lambda stop: NAMED_NOISES[str(noise)]()
    recording = read_recording(noise)
    if not native.same_rate(recording.sample_rate, sample_rate):
        raise ValueError(
            f"the noise was recorded at {recording.sample_rate:.10g} S/s, but the survey runs at"
            f" {sample_rate:.10g} S/s"
        )
    ends = [mark.index for mark in recording.marks[1:]] + [recording.count]
    captures = {
        round(mark.frequency): (mark.index, end)
        for mark, end in zip(recording.marks, ends)
        if mark.frequency
    }

    def lookup(stop: int) -> native.NoiseSource | None:
        span = captures.get(round(tunings[stop]))
        return span and native.NoiseSource.recording(recording.read(*span), sample_rate)

    return lookup


class sweeper(native.sweeper):
    """Steps a radio through a band plan by its "command" port, and judges each channel.

    `noise` is a file from record_noise(); or "auto", with which a flat signal that fills a whole
    tuning is not seen; or "white" for a simulation with no flaws. Each stop
    lasts `windows` windows. Turn `tagged` off for a radio that sends no rx_freq tags.
    """

    def __init__(
        self,
        plan: Plan,
        noise: PathLike | None,
        sample_rate: float,
        *,
        templates: Templates = None,
        window: Length = None,
        windows: int = DEFAULT.sweep.windows,
        sweeps: int = DEFAULT.sweep.sweeps,
        pfa: float = DEFAULT.sweep.pfa,
        settle: float = DEFAULT.sweep.settle,
        seed: int = DEFAULT.sweep.seed,
        tagged: bool = DEFAULT.sweep.tagged,
        patience: float = DEFAULT.sweep.patience,
    ) -> None:
        rate = number(sample_rate, "sample_rate")
        self.channels = band_plan(plan)
        channels = (
            _native_channels(self.channels, templates, rate)
            if noise
            else [
                native.Channel(name=c.name, frequency=c.frequency, width=c.width)
                for c in self.channels
            ]
        )
        settings = native.SweepSettings(
            sample_rate=rate,
            window=window_samples(window, rate),
            windows=whole(windows, "windows"),
            sweeps=whole(sweeps, "sweeps", 0),
            pfa=number(pfa, "pfa"),
            settle=number(settle, "settle"),
            seed=whole(seed, "seed", 0),
            tagged=bool(tagged),
            patience=number(patience, "patience"),
        )
        native.sweeper.__init__(
            self,
            channels=channels,
            settings=settings,
            noise=(
                _noise_lookup(noise, native.tuning_frequencies(channels, rate), rate)
                if noise
                else None
            ),
        )


def sweep_graph(
    radio: Any, block: sweeper, command_port: str = "command", between: Sequence[Any] = ()
) -> Any:
    graph = gr.top_block()
    graph.connect(radio, *between, block)
    graph.msg_connect(block, "command", radio, command_port)
    return graph

"""Sweeping a band, and recording the noise that a sweep is judged against."""

from __future__ import annotations

import functools
import json
import os
from typing import Any, Callable, Sequence

from gnuradio import gr

from . import kernelsense_python as native
from .arguments import number, sample_count, whole
from .band_plans import Channel, Plan, band_plan
from .files import refuse_to_replace, whole_file, write_text
from .flowgraphs import listen, to_dict
from .recordings.annotations import describe
from .recordings.opening import read_recording
from .recordings.recording import PathLike
from .recordings.sigmf import DATA, META
from .sensing import Length, Templates, as_templates

NOISE_WINDOWS = 24


def _native_channels(
    channels: list[Channel], templates: Templates, sample_rate: float
) -> list[native.Channel]:
    load = functools.cache(lambda name: as_templates(name, sample_rate))
    given = as_templates(templates, sample_rate)
    return [
        native.Channel(
            c.name, c.frequency, c.width, given or [t for name in c.sought() for t in load(name)]
        )
        for c in channels
    ]


def _noise_lookup(
    noise: PathLike, tunings: list[float], sample_rate: float
) -> Callable[[int], native.NoiseSource | None]:
    if noise == "white":
        return lambda stop: native.NoiseSource.white()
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

    `noise` is a file from record_noise(), or "white" for a simulation with no flaws. Each stop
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
        windows: int = 10,
        sweeps: int = 0,
        pfa: float = 0.01,
        settle: float = native.DEFAULT_SETTLE,
        tagged: bool = True,
        patience: float = 1.0,
    ) -> None:
        rate = number(sample_rate, "sample_rate")
        self.channels = band_plan(plan)
        channels = (
            _native_channels(self.channels, templates, rate)
            if noise
            else [native.Channel(c.name, c.frequency, c.width, []) for c in self.channels]
        )
        settings = native.SweepSettings(
            rate,
            0 if window is None else sample_count(window, rate, "window"),
            whole(windows, "windows"),
            whole(sweeps, "sweeps", 0),
            number(pfa, "pfa"),
            number(settle, "settle"),
            bool(tagged),
            number(patience, "patience"),
        )
        native.sweeper.__init__(
            self,
            channels,
            settings,
            (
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


def record_noise(
    radio: Any,
    plan: Plan,
    sample_rate: float,
    path: PathLike,
    *,
    command_port: str = "command",
    **options: Any,
) -> None:
    """Sweeps once, with the antenna off, into a new SigMF file with a capture for each tuning.

    `window`, `settle` and `tagged` should be the survey's.
    """
    stem = os.fspath(path).removesuffix(META)
    refuse_to_replace(stem + META)
    block = sweeper(plan, None, sample_rate, windows=NOISE_WINDOWS, sweeps=1, **options)
    captures: list[dict[str, float]] = []
    with whole_file(stem + DATA, replace=False) as draft, open(draft, "wb") as data:
        for message in listen(sweep_graph(radio, block, command_port), [(block, "noise")], [block]):
            frequency = to_dict(message)["frequency"]
            if not captures or captures[-1]["core:frequency"] != frequency:
                captures.append(
                    {"core:sample_start": data.tell() // 8, "core:frequency": frequency}
                )
            data.write(native.samples_in(message).data)
        if not captures:
            raise ValueError("the radio gave no usable samples at any tuning")
    write_text(
        stem + META,
        json.dumps(describe("cf32_le", sample_rate, None) | {"captures": captures}, indent=2),
        replace=False,
    )

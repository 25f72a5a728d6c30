"""Looking for a transmitter, window by window."""

from __future__ import annotations

import warnings
from typing import Any, Iterator

from numpy.typing import ArrayLike

from .. import kernelsense_python as native
from ..base.arguments import Array, Length, as_samples
from ..base.threads import using_threads
from ..kernelsense_python import DEFAULT
from ..recordings.recording import CHUNK, Recording, Samples, as_recording
from ..templates.lookup import Templates, as_templates
from .decisions import Decisions
from .settings import AUTO, Noise, as_noise, sensing_settings


class Sensor:
    """Calibrates once, then judges a stream that comes in pieces. Options are as for sense()."""

    def __init__(
        self,
        template: Templates,
        noise: Noise = AUTO,
        sample_rate: float | None = None,
        *,
        threads: int = 1,
        **options: Any,
    ) -> None:
        templates = as_templates(template, sample_rate)
        if not templates:
            raise ValueError("a template is needed: learn() makes one")
        self.iq = templates[0].iq
        with using_threads(threads):
            self._threads = native.threads()
        self._learns_noise = isinstance(noise, str) and noise == "stream"
        self._refusal: str | None = None
        self.settings = sensing_settings(
            templates[0].sample_rate if sample_rate is None else sample_rate, **options
        )
        self._native = native.StreamSensor(
            templates, as_noise(noise, self.settings), self.settings, self.iq
        )
        self.settings.window = self._native.window()

    def push(self, samples: ArrayLike) -> Decisions:
        """The decisions on the windows that these samples complete."""
        batch = native.DecisionBatch()
        self._judge(as_samples(samples, "samples"), batch)
        return Decisions(**batch.columns())

    def _judge(self, samples: Array, batch: native.DecisionBatch) -> None:
        with using_threads(self._threads):
            self._native.push(samples, batch)
        if refusal := self._native.take_refusal():
            if not self._refusal:
                warnings.warn(f"{refusal}; trying again on the windows that follow", stacklevel=3)
            self._refusal = refusal

    def sensitivity_db(self, *, faded: bool = False) -> float:
        """The SNR at which the first template is found nine times in ten, steady or in Rayleigh
        fading.
        """
        return self._native.sensitivity_db(faded)

    def play(
        self, recording: Recording, batch: native.DecisionBatch | None = None
    ) -> Iterator[native.DecisionBatch]:
        """Judges a recording with its marks, chunk by chunk, into `batch` or into new ones."""
        if recording.iq != self.iq:
            kinds = ("real", "IQ")
            raise ValueError(
                f"the template was learned from {kinds[self.iq]} samples, but these are"
                f" {kinds[recording.iq]}"
            )
        for mark in recording.marks:
            self._native.mark(mark.native(recording.sample_rate))
        count, window = 0, self.settings.window
        # Whole windows need no copying, and each thread needs some of its own.
        share = max(1, CHUNK // window) * window
        size = share if self._threads == 1 else min(4 * share * self._threads, max(window, 1 << 25))
        for chunk in recording.chunks(size=size):
            decisions = batch or native.DecisionBatch()
            self._judge(chunk, decisions)
            count += len(chunk)
            yield decisions
        if self._refusal and not self._native.judged():
            raise ValueError(f"no window was judged: {self._refusal}")
        if self._learns_noise and count >= window and not self._native.judged():
            raise ValueError(
                "no window was judged: the stream's first 128 windows are its noise, so give more,"
                " a shorter window, or a noise recording"
            )
        if count < window:
            raise ValueError(
                f"the input has {count} samples, but one window needs {window}: give"
                " more, or a shorter window"
            )


def sense(
    samples: Samples,
    template: Templates,
    noise: Noise = AUTO,
    *,
    window: Length = None,
    pfa: float = DEFAULT.sensing.pfa,
    max_offset: float | None = None,
    sample_rate: float | None = None,
    threads: int = 1,
    **options: Any,
) -> Decisions:
    """Judges each window of the samples: present, absent, other or invalid.

    template: from learn(), its path, a built-in name, or a list of those.
    noise: "auto" to learn it from the samples, in which the transmitter may be on from the start;
        or this receiver with the transmitter off, "stream" if the first windows are that, or
        "white" for simulations.
    window: a count of samples, or a time such as "4ms".
    pfa: the chance that a window of noise is called present.
    max_offset: Hz to search each way from the template's carrier.
    sample_rate: of bare arrays. The default is the rate that the template was learned at.

    Further options:
    center_frequency: Hz, to label decisions and widen the search to 60 ppm.
    channel_offset: Hz from the centre of the samples to that of the channel.
    band: (low, high) in Hz from the centre, to judge only that part.
    site_noise: True if the noise was recorded without the antenna.
    deep: True to search for a known waveform everywhere, however long that takes.
    explain: True to fill in each decision's `evidence`.
    settle: seconds after a retune in which windows are invalid.
    seed: of the simulation that sets the threshold.
    """
    templates = as_templates(
        template, samples.sample_rate if isinstance(samples, Recording) else sample_rate
    )
    if sample_rate is None and templates and not isinstance(samples, Recording):
        sample_rate = templates[0].sample_rate
    recording = as_recording(samples, sample_rate, "samples")
    options.setdefault("center_frequency", recording.center_frequency)
    sensor = Sensor(
        templates,
        noise,
        recording.sample_rate,
        window=window,
        pfa=pfa,
        max_offset=max_offset,
        threads=threads,
        input_size=recording.count,
        **options,
    )
    batch = native.DecisionBatch()
    for _ in sensor.play(recording, batch):
        pass
    return Decisions(**batch.columns())

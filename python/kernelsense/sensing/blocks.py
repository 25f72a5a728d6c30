"""The sensor as a block, and the framer that may stand before it."""

from __future__ import annotations

from typing import Any, ClassVar

from .. import kernelsense_python as native
from ..base.arguments import Length, whole, window_samples
from ..kernelsense_python import DEFAULT
from ..templates.lookup import Templates, as_templates
from .settings import AUTO, Noise, as_noise, sensing_settings


class _Framer(native.framer):
    iq: ClassVar[bool]

    def __init__(self, length: int = DEFAULT.learning.frame, hop: int | None = None) -> None:
        native.framer.__init__(
            self,
            iq=self.iq,
            length=whole(length, "length"),
            hop=0 if hop is None else whole(hop, "hop"),
        )


class framer_c(_Framer):
    """Cuts a stream into vectors of `length` samples, `hop` apart."""

    iq = True


class framer_f(_Framer):
    __doc__ = framer_c.__doc__
    iq = False


class _Detector(native.kftm_detector):
    iq: ClassVar[bool]

    def __init__(
        self,
        template: Templates,
        noise: Noise = AUTO,
        sample_rate: float | None = None,
        *,
        vlen: int = 1,
        **options: Any,
    ) -> None:
        if sample_rate is None:
            raise ValueError("a block needs the stream's sample_rate")
        settings = sensing_settings(sample_rate, **options)
        native.kftm_detector.__init__(
            self,
            iq=self.iq,
            templates=as_templates(template, settings.sample_rate),
            noise=as_noise(noise, settings),
            settings=settings,
            vlen=whole(vlen, "vlen"),
        )

    def set_template(self, template: Templates) -> None:
        self._set_templates(as_templates(template, self.settings().sample_rate))

    def set_noise(self, noise: Noise) -> None:
        self._set_noise(as_noise(noise, self.settings()))

    def set_window(self, window: Length) -> None:
        self._set_window(window_samples(window, self.settings().sample_rate))


class kftm_detector_c(_Detector):
    """Judges a stream, or frames of `vlen` samples. Options are as for sense().

    Messages go out on "decisions" and "status", and come in on "template" and "calibrate".
    Two optional outputs hold the statistic and its threshold.
    """

    iq = True


class kftm_detector_f(_Detector):
    __doc__ = kftm_detector_c.__doc__
    iq = False


class sensor_c(kftm_detector_c):
    """A raw stream in, and a PDU for each window out on "decisions". Options are as for sense()."""


class sensor_f(kftm_detector_f):
    __doc__ = sensor_c.__doc__

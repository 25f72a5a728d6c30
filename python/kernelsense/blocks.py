"""The C++ blocks, with constructors that take what the functions take."""

from __future__ import annotations

import os
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from . import kernelsense_python as native
from .arguments import as_vectors, number, sample_count, whole
from .changes import change_settings
from .learning import learn, learning_settings
from .monitor import monitor_settings
from .recordings.recording import PathLike
from .sensing import Length, Noise, Templates, as_noise, as_templates, sensing_settings


class _Framer(native.framer):
    iq: ClassVar[bool]

    def __init__(self, length: int = 32, hop: int | None = None) -> None:
        native.framer.__init__(
            self, self.iq, whole(length, "length"), 0 if hop is None else whole(hop, "hop")
        )


class framer_c(_Framer):
    """Cuts a stream into vectors of `length` samples, `hop` apart."""

    iq = True


class framer_f(_Framer):
    __doc__ = framer_c.__doc__
    iq = False


class _Learner(native.template_learner):
    iq: ClassVar[bool]

    def __init__(
        self,
        sample_rate: float,
        *,
        duration: Length = "1s",
        path: PathLike = "",
        at_start: bool = True,
        vlen: int = 1,
        **options: Any,
    ) -> None:
        rate = number(sample_rate, "sample_rate")
        native.template_learner.__init__(
            self,
            self.iq,
            rate,
            learning_settings(**learn.__kwdefaults__ | options),
            sample_count(duration, rate, "duration"),
            os.fspath(path),
            at_start,
            whole(vlen, "vlen"),
        )


class template_learner_c(_Learner):
    """Learns from `duration` of stream, at start and on each message to "learn".

    The template goes out on "template", and to `path`. Options are as for learn().
    """

    iq = True


class template_learner_f(_Learner):
    __doc__ = template_learner_c.__doc__
    iq = False


class _Detector(native.kftm_detector):
    iq: ClassVar[bool]

    def __init__(
        self,
        template: Templates,
        noise: Noise,
        sample_rate: float,
        *,
        vlen: int = 1,
        **options: Any,
    ) -> None:
        settings = sensing_settings(sample_rate, **options)
        native.kftm_detector.__init__(
            self,
            self.iq,
            as_templates(template, settings.sample_rate),
            as_noise(noise, settings),
            settings,
            whole(vlen, "vlen"),
        )

    def set_template(self, template: Templates) -> None:
        self._set_templates(as_templates(template, self.settings().sample_rate))

    def set_noise(self, noise: Noise) -> None:
        self._set_noise(as_noise(noise, self.settings()))

    def set_window(self, window: Length) -> None:
        self._set_window(
            0 if window is None else sample_count(window, self.settings().sample_rate, "window")
        )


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


class json_logger(native.json_logger):
    """Appends each message on "in" to a file ("-" is stdout), as a line of JSON.

    It runs until the blocks that feed it have ended. If other modules' blocks are among them,
    give their number in all as `producers`.
    """

    def __init__(self, path: PathLike, *, producers: int = 1) -> None:
        native.json_logger.__init__(self, os.fspath(path), whole(producers, "producers"))


class _Features(native.spectral_features):
    iq: ClassVar[bool]

    def __init__(self, bins: int = 64, average: int = 4) -> None:
        native.spectral_features.__init__(
            self, self.iq, whole(bins, "bins"), whole(average, "average")
        )


class spectral_features_c(_Features):
    """Magnitude spectra of `bins` bins, each from `average` frames."""

    iq = True


class spectral_features_f(_Features):
    __doc__ = spectral_features_c.__doc__
    iq = False


class change_detector(native.change_detector):
    """Watches vectors of `vlen` floats. Options are as for detect_changes().

    Events go out on "changes", and as "change" tags on the optional output.
    """

    def __init__(
        self,
        vlen: int,
        *,
        reference: ArrayLike | None = None,
        sample_rate: float = 1.0,
        settle: float = native.DEFAULT_SETTLE,
        **options: Any,
    ) -> None:
        rows = None if reference is None else as_vectors(reference, "reference")
        native.change_detector.__init__(
            self,
            whole(vlen, "vlen"),
            change_settings(**options),
            rows,
            number(sample_rate, "sample_rate"),
            number(settle, "settle"),
        )


class _Monitor(native.change_monitor):
    iq: ClassVar[bool]

    def __init__(
        self, sample_rate: float, *, false_alarms_per_hour: float = 1.0, **options: Any
    ) -> None:
        native.change_monitor.__init__(
            self, self.iq, monitor_settings(sample_rate, false_alarms_per_hour, **options)
        )


class change_monitor_c(_Monitor):
    """A raw stream in, and a PDU for each change out on "changes". Options are as for
    monitor_changes().
    """

    iq = True


class change_monitor_f(_Monitor):
    __doc__ = change_monitor_c.__doc__
    iq = False


class _Recorder(native.event_recorder):
    iq: ClassVar[bool]

    def __init__(
        self,
        folder: PathLike,
        sample_rate: float,
        *,
        before: float = 0.1,
        after: float = 0.4,
        most: int = 100,
    ) -> None:
        native.event_recorder.__init__(
            self,
            self.iq,
            folder,
            number(sample_rate, "sample_rate"),
            number(before, "before"),
            number(after, "after"),
            whole(most, "most"),
        )


class event_recorder_c(_Recorder):
    """Saves `before` and `after` seconds around each event on "in" as SigMF, at most `most`
    times.
    """

    iq = True


class event_recorder_f(_Recorder):
    __doc__ = event_recorder_c.__doc__
    iq = False

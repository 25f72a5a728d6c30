"""The block that learns a template from a stream."""

from __future__ import annotations

from typing import Any, ClassVar

from .. import kernelsense_python as native
from ..base.arguments import Length, PathLike, number, sample_count, whole
from ..kernelsense_python import DEFAULT
from .learning import learn, learning_settings


class _Learner(native.template_learner):
    iq: ClassVar[bool]

    def __init__(
        self,
        sample_rate: float,
        *,
        duration: Length = f"{DEFAULT.learner.seconds:g}s",
        path: PathLike = "",
        at_start: bool = DEFAULT.learner.at_start,
        vlen: int = 1,
        **options: Any,
    ) -> None:
        rate = number(sample_rate, "sample_rate")
        native.template_learner.__init__(
            self,
            iq=self.iq,
            sample_rate=rate,
            settings=learning_settings(**learn.__kwdefaults__ | options),
            samples=sample_count(duration, rate, "duration"),
            path=path,
            at_start=at_start,
            vlen=whole(vlen, "vlen"),
        )


class template_learner_c(_Learner):
    """Learns from `duration` of stream, at start and on each message to "learn".

    The template goes out on "template", and to `path`. Options are as for learn().
    """

    iq = True


class template_learner_f(_Learner):
    __doc__ = template_learner_c.__doc__
    iq = False

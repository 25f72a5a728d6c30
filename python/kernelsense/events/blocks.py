"""The JSON Logger, the Event Recorder and the Gate."""

from __future__ import annotations

from typing import ClassVar

from .. import kernelsense_python as native
from ..base.arguments import PathLike, as_text, number, whole
from ..kernelsense_python import DEFAULT


class json_logger(native.json_logger):
    """Appends each message on "in" to a file ("-" is stdout), as a line of JSON.

    A file that holds anything else is refused, and a write that fails is reported on "status".
    It runs until the blocks that feed it have ended. If other modules' blocks are among them,
    give their number in all as `producers`.
    """

    def __init__(self, path: PathLike, *, producers: int = DEFAULT.logger.producers) -> None:
        native.json_logger.__init__(self, path=path, producers=whole(producers, "producers"))


class _Recorder(native.event_recorder):
    iq: ClassVar[bool]

    def __init__(
        self,
        folder: PathLike,
        sample_rate: float,
        *,
        before: float = DEFAULT.recorder.before,
        after: float = DEFAULT.recorder.after,
        most: int = DEFAULT.recorder.most,
    ) -> None:
        native.event_recorder.__init__(
            self,
            iq=self.iq,
            folder=folder,
            sample_rate=number(sample_rate, "sample_rate"),
            before=number(before, "before"),
            after=number(after, "after"),
            most=whole(most, "most"),
        )


class event_recorder_c(_Recorder):
    """Saves `before` and `after` seconds around each event or transmission on "in" as SigMF, at
    most `most` times.
    """

    iq = True


class event_recorder_f(_Recorder):
    __doc__ = event_recorder_c.__doc__
    iq = False


class _Gate(native.gate):
    iq: ClassVar[bool]

    def __init__(
        self,
        sample_rate: float,
        *,
        before: float = DEFAULT.gate.before,
        after: float = DEFAULT.gate.after,
        match: str = "",
    ) -> None:
        native.gate.__init__(
            self,
            iq=self.iq,
            sample_rate=number(sample_rate, "sample_rate"),
            before=number(before, "before"),
            after=number(after, "after"),
            match=as_text(match),
        )


class gate_c(_Gate):
    """Passes only the samples of each event or transmission on "in", with `before` and `after`
    seconds around it, and a `burst` tag at each end. With `match`, only those of that name.
    """

    iq = True


class gate_f(_Gate):
    __doc__ = gate_c.__doc__
    iq = False

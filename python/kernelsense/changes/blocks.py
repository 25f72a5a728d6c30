"""The change detector and the monitor, as blocks."""

from __future__ import annotations

from typing import Any, ClassVar

from numpy.typing import ArrayLike

from .. import kernelsense_python as native
from ..base.arguments import as_vectors, number, whole
from ..kernelsense_python import DEFAULT
from .detector import change_settings
from .monitor import monitor_settings


class change_detector(native.change_detector):
    """Watches vectors of `vlen` floats. Options are as for detect_changes().

    Events go out on "changes", and as "change" tags on the optional output.
    """

    def __init__(
        self,
        vlen: int,
        *,
        reference: ArrayLike | None = None,
        sample_rate: float = DEFAULT.change_detector.sample_rate,
        settle: float = DEFAULT.monitor.settle,
        **options: Any,
    ) -> None:
        rows = None if reference is None else as_vectors(reference, "reference")
        native.change_detector.__init__(
            self,
            vlen=whole(vlen, "vlen"),
            settings=change_settings(**options),
            reference=rows,
            sample_rate=number(sample_rate, "sample_rate"),
            settle=number(settle, "settle"),
        )


class _Monitor(native.change_monitor):
    iq: ClassVar[bool]

    def __init__(
        self,
        sample_rate: float,
        *,
        false_alarms_per_hour: float = DEFAULT.monitor.false_alarms_per_hour,
        **options: Any,
    ) -> None:
        native.change_monitor.__init__(
            self,
            iq=self.iq,
            settings=monitor_settings(sample_rate, false_alarms_per_hour, **options),
        )


class change_monitor_c(_Monitor):
    """A raw stream in, and a PDU for each change out on "changes". Options are as for
    monitor_changes().
    """

    iq = True


class change_monitor_f(_Monitor):
    __doc__ = change_monitor_c.__doc__
    iq = False

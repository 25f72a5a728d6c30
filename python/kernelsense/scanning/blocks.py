"""The scanner, as a block."""

from __future__ import annotations

from typing import ClassVar

from .. import kernelsense_python as native
from ..kernelsense_python import DEFAULT
from ..templates.lookup import Templates, as_templates
from .scanner import scan_settings


class _Scanner(native.scanner):
    iq: ClassVar[bool]

    def __init__(
        self,
        sample_rate: float,
        false_alarms_per_hour: float = DEFAULT.scan.false_alarms_per_hour,
        templates: Templates = None,
        *,
        center_frequency: float | None = None,
        settle: float = DEFAULT.scan.settle,
    ) -> None:
        native.scanner.__init__(
            self,
            iq=self.iq,
            settings=scan_settings(sample_rate, false_alarms_per_hour, center_frequency, settle),
            templates=as_templates(templates, sample_rate),
        )


class scanner_c(_Scanner):
    """A raw stream in, and a PDU out on "transmissions" as each one ends. A long one is also
    reported soon after it begins, as `ongoing`. Options are as for scan().
    """

    iq = True


class scanner_f(_Scanner):
    __doc__ = scanner_c.__doc__
    iq = False

"""Listing the transmissions in a recording."""

from __future__ import annotations

import dataclasses
import warnings
from typing import Any, Iterable, Iterator

from .. import kernelsense_python as native
from ..base.arguments import Array, number, optional_number
from ..kernelsense_python import DEFAULT
from ..recordings.recording import Recording, Samples, as_recording
from ..templates.lookup import Templates, as_templates

_Fields: Any = dataclasses.make_dataclass("_Fields", native.TRANSMISSION_FIELDS, frozen=True)


@dataclasses.dataclass(frozen=True)
class Transmission(_Fields):
    """A burst, a keyed message, or a signal that stays on.

    `start` and `length` are in samples, and `time` and `duration` in seconds. `frequency` is the
    middle of the `bandwidth` that holds 99% of its power: absolute if the tuning is known, and
    otherwise from the centre. `snr_db` is in that band. Those that look alike share an `emitter`
    number, and `match` is the name of the template that fits, if any does.
    """


def scan_settings(
    sample_rate: float,
    false_alarms_per_hour: float,
    center_frequency: float | None,
    settle: float,
    input_size: int | None = None,
) -> native.ScanSettings:
    return native.ScanSettings(
        sample_rate=number(sample_rate, "sample_rate"),
        false_alarms_per_hour=number(false_alarms_per_hour, "false_alarms_per_hour"),
        center_frequency=optional_number(center_frequency, "center_frequency"),
        settle=number(settle, "settle"),
        input_size=input_size,
    )


class RecordingScan:
    """Yields each chunk of a recording, with the transmissions that it revealed.

    If nothing in it could be judged, it raises at the end: an empty list would mean an empty band.
    """

    def __init__(
        self,
        recording: Recording,
        false_alarms_per_hour: float = DEFAULT.scan.false_alarms_per_hour,
        templates: Templates = None,
        center_frequency: float | None = None,
        settle: float = DEFAULT.scan.settle,
    ) -> None:
        self._recording = recording
        rate = recording.sample_rate
        tuning = recording.center_frequency if center_frequency is None else center_frequency
        self.scanner = native.StreamScanner(
            scan_settings(rate, false_alarms_per_hour, tuning, settle, recording.count),
            as_templates(templates, rate),
            recording.iq,
        )

    def __iter__(self) -> Iterator[tuple[Array, list[Transmission]]]:
        recording, scanner = self._recording, self.scanner
        for mark in recording.marks:
            scanner.mark(mark.native(recording.sample_rate))
        for chunk in recording.chunks():
            yield chunk, [Transmission(*fields) for fields in scanner.push(chunk)]
        last = [Transmission(*fields) for fields in scanner.finish()]
        require_judged(scanner.counters())
        yield chunk[:0], last


def require_judged(counters: native.Counters) -> None:
    if not counters.judged:
        raise ValueError(
            f"none of the {counters.lost} samples could be judged: the scanner needs a few thousand"
            " at one tuning that are free of NaN, infinity, digital silence and breaks"
        )


def in_order(found: Iterable[Transmission]) -> list[Transmission]:
    """Those that have ended, by their starts."""
    return sorted((t for t in found if not t.ongoing), key=lambda t: (t.start, t.frequency))


def scan(
    samples: Samples,
    sample_rate: float | None = None,
    false_alarms_per_hour: float = DEFAULT.scan.false_alarms_per_hour,
    templates: Templates = None,
    *,
    center_frequency: float | None = None,
    settle: float = DEFAULT.scan.settle,
) -> list[Transmission]:
    """Lists everything that is on the air, in order of time, with nothing to tune.

    `samples` is an array or a Recording. Each transmission that one of the `templates` fits gets
    its name. `settle` is the seconds to pass over after a retune. It warns if some samples could
    not be judged.
    """
    recording = as_recording(samples, sample_rate, "samples")
    chunks = RecordingScan(recording, false_alarms_per_hour, templates, center_frequency, settle)
    found = in_order(t for _, some in chunks for t in some)
    warn_of_unjudged(chunks.scanner.counters())
    return found


def warn_of_unjudged(counters: native.Counters) -> None:
    if counters.lost:
        warnings.warn(
            (
                f"{counters.lost} of {counters.lost + counters.judged} samples could not be judged:"
                " they held NaN, infinity, digital silence or a break"
            ),
            stacklevel=3,
        )

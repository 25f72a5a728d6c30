"""Finding changes in a radio stream."""

from __future__ import annotations

from typing import Any, Iterator

from .. import kernelsense_python as native
from ..base.arguments import Array, number, optional_number
from ..kernelsense_python import DEFAULT
from ..recordings.recording import Recording, Samples, as_recording
from .detector import Change, as_changes


def monitor_settings(
    sample_rate: float,
    false_alarms_per_hour: float = DEFAULT.monitor.false_alarms_per_hour,
    least_change_db: float = DEFAULT.monitor.least_change_db,
    center_frequency: float | None = None,
    settle: float = DEFAULT.monitor.settle,
) -> native.MonitorSettings:
    return native.MonitorSettings(
        sample_rate=number(sample_rate, "sample_rate"),
        false_alarms_per_hour=number(false_alarms_per_hour, "false_alarms_per_hour"),
        least_change_db=number(least_change_db, "least_change_db"),
        center_frequency=optional_number(center_frequency, "center_frequency"),
        settle=number(settle, "settle"),
    )


class RecordingWatch:
    """Yields each chunk of a recording, with the changes that it revealed.

    If nothing in it could be judged, it raises at the end: no events would mean no change.
    """

    def __init__(self, recording: Recording, **options: Any) -> None:
        options.setdefault("center_frequency", recording.center_frequency)
        self._recording = recording
        self.monitor = native.SpectrumMonitor(
            monitor_settings(recording.sample_rate, **options), recording.iq
        )
        self.samples = 0  # so far

    def __iter__(self) -> Iterator[tuple[Array, list[Change]]]:
        recording, monitor = self._recording, self.monitor
        for mark in recording.marks:
            monitor.mark(mark.native(recording.sample_rate))
        for chunk in recording.chunks():
            changes = as_changes(monitor.push(chunk))
            self.samples += len(chunk)
            yield chunk, changes
        least = (native.LEARNING_VECTORS + 1) * (128 if recording.iq else 256)
        if self.samples < least:
            raise ValueError(
                f"the input has {self.samples} samples, but the monitor needs {least} to learn"
                " from: give more, or use segment"
            )
        if not monitor.watched():
            raise ValueError(
                f"nothing could be judged: the monitor needs {least} samples at one tuning that are"
                " free of NaN, infinity and breaks"
            )
        yield chunk[:0], as_changes(monitor.finish())


def monitor_changes(
    samples: Samples,
    sample_rate: float | None = None,
    *,
    false_alarms_per_hour: float = DEFAULT.monitor.false_alarms_per_hour,
    **options: Any,
) -> list[Change]:
    """What change_monitor finds in these samples. Options: least_change_db, under which a
    change is drift; center_frequency, in Hz; and settle, the seconds to pass over after a retune.
    """
    chunks = RecordingWatch(
        as_recording(samples, sample_rate, "samples"),
        false_alarms_per_hour=false_alarms_per_hour,
        **options,
    )
    return [change for _, changes in chunks for change in changes]

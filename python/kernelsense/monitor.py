"""Finding changes in a radio stream."""

from __future__ import annotations

from typing import Any, Iterator

from . import kernelsense_python as native
from .arguments import Array, number, optional_number
from .changes import Change, as_changes
from .recordings.recording import Recording, Samples, as_recording


def monitor_settings(
    sample_rate: float,
    false_alarms_per_hour: float = 1.0,
    least_change_db: float = 0.5,
    center_frequency: float | None = None,
    settle: float = native.DEFAULT_SETTLE,
) -> native.MonitorSettings:
    return native.MonitorSettings(
        number(sample_rate, "sample_rate"),
        number(false_alarms_per_hour, "false_alarms_per_hour"),
        number(least_change_db, "least_change_db"),
        optional_number(center_frequency, "center_frequency"),
        number(settle, "settle"),
    )


def watch_recording(recording: Recording, **options: Any) -> Iterator[tuple[Array, list[Change]]]:
    """Each chunk of a recording, with the changes that it revealed."""
    options.setdefault("center_frequency", recording.center_frequency)
    monitor = native.SpectrumMonitor(
        monitor_settings(recording.sample_rate, **options), recording.iq
    )
    for mark in recording.marks:
        monitor.mark(mark.native(recording.sample_rate))
    count, least = 0, (native.LEARNING_VECTORS + 1) * (128 if recording.iq else 256)
    for chunk in recording.chunks():
        count += len(chunk)
        yield chunk, as_changes(monitor.push(chunk))
    if count < least:
        raise ValueError(
            f"the input has {count} samples, but the monitor needs {least} to learn from: give"
            " more, or use segment"
        )
    yield chunk[:0], as_changes(monitor.finish())


def monitor_changes(
    samples: Samples,
    sample_rate: float | None = None,
    *,
    false_alarms_per_hour: float = 1.0,
    **options: Any,
) -> list[Change]:
    """What change_monitor finds in these samples. Options: least_change_db, under which a
    change is drift; center_frequency, in Hz; and settle, the seconds to pass over after a retune.
    """
    chunks = watch_recording(
        as_recording(samples, sample_rate, "samples"),
        false_alarms_per_hour=false_alarms_per_hour,
        **options,
    )
    return [change for _, changes in chunks for change in changes]

"""Finding changes as they happen, in vectors or in a radio stream."""

from __future__ import annotations

import dataclasses
from typing import Any, Iterator

import numpy as np
from numpy.typing import ArrayLike

from . import kernelsense_python as native
from .arguments import Array, as_samples, as_vectors, number, optional_number, whole
from .flowgraphs import to_dict
from .kernels import checked
from .kernelsense_python import Kernel
from .recordings.recording import Recording, as_recording
from .threads import using_threads


@dataclasses.dataclass(frozen=True)
class Change:
    """KEYS gives each field's meaning. `bands` have `low`, `high` and `change_db`."""

    index: int
    detected_at: int
    length: int
    statistic: float | None
    threshold: float | None
    time: float | None
    frequency: float | None
    bands: list[dict[str, float]]


def _changes(events: list[native.ChangeEvent]) -> list[Change]:
    return [Change(**to_dict(event.to_message())) for event in events]


def change_settings(
    window: int = 64,
    statistic: str = "mmd",
    run_length: float = 10_000,
    kernel: Kernel | None = None,
    standardize: bool = False,
) -> native.ChangeSettings:
    return native.ChangeSettings(
        whole(window, "window"),
        str(statistic),
        number(run_length, "run_length"),
        kernel and checked(kernel),
        bool(standardize),
    )


class ChangeDetector:
    """detect_changes() for vectors that come in pieces."""

    def __init__(
        self, dimensions: int, *, reference: ArrayLike | None = None, **options: Any
    ) -> None:
        self.native = native.SlidingDetector(
            whole(dimensions, "dimensions"), change_settings(**options)
        )
        if reference is not None:
            self.native.calibrate(as_vectors(reference, "reference"))

    def push(self, x: ArrayLike) -> list[Change]:
        return _changes(self.native.push(as_vectors(x, "x")))


def detect_changes(
    x: ArrayLike,
    *,
    window: int = 64,
    statistic: str = "mmd",
    run_length: float = 10_000,
    kernel: Kernel | None = None,
    reference: ArrayLike | None = None,
    standardize: bool = False,
    threads: int = 1,
) -> list[Change]:
    """Reads the rows of x in order, and reports each change as soon as it shows.

    `run_length` is the mean number of vectors between false alarms. Windows of 1, 2, 4 and so
    on up to `window` vectors are watched. It learns from the first 96 vectors, or from
    `reference`, which holds no change. `standardize` is for columns in different units.
    """
    vectors = as_vectors(x, "x")
    if reference is None and len(vectors) <= native.LEARNING_VECTORS:
        raise ValueError(
            f"the detector learns from {native.LEARNING_VECTORS} vectors, and there are"
            f" {len(vectors)}: use segment for so few"
        )
    detector = ChangeDetector(
        vectors.shape[1],
        reference=reference,
        window=window,
        statistic=statistic,
        run_length=run_length,
        kernel=kernel,
        standardize=standardize,
    )
    with using_threads(threads):
        return detector.push(vectors)


def spectral_features(
    samples: ArrayLike, *, bins: int = 64, average: int = 4, threads: int = 1
) -> Array:
    """Magnitude spectra in rows, lowest frequency first, as the block of this name makes them."""
    with using_threads(threads):
        powers = native.power_spectra(
            as_samples(samples, "samples"), whole(bins, "bins"), whole(average, "average")
        )
    return np.sqrt(powers, out=powers)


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
        yield chunk, _changes(monitor.push(chunk))
    if count < least:
        raise ValueError(
            f"the input has {count} samples, but the monitor needs {least} to learn from: give"
            " more, or use segment"
        )
    yield chunk[:0], _changes(monitor.finish())


def monitor_changes(
    samples: ArrayLike | Recording,
    sample_rate: float | None = None,
    *,
    false_alarms_per_hour: float = 1.0,
    **options: Any,
) -> list[Change]:
    """What change_monitor finds in these samples. Options: least_change_db, center_frequency,
    settle.
    """
    chunks = watch_recording(
        as_recording(samples, sample_rate, "samples"),
        false_alarms_per_hour=false_alarms_per_hour,
        **options,
    )
    return [change for _, changes in chunks for change in changes]

"""Finding changes as they happen in a series of vectors."""

from __future__ import annotations

import dataclasses
from typing import Any

from numpy.typing import ArrayLike

from . import kernelsense_python as native
from .arguments import as_vectors, number, whole
from .flowgraphs import to_dict
from .kernels import checked
from .kernelsense_python import Kernel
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


def as_changes(events: list[native.ChangeEvent]) -> list[Change]:
    return [Change(**to_dict(event.to_message())) for event in events]


def change_settings(
    window: int = 64,
    statistic: str = "mmd",
    run_length: float = 10_000,
    kernel: Kernel | None = None,
    standardize: bool | None = None,
) -> native.ChangeSettings:
    return native.ChangeSettings(
        whole(window, "window"),
        str(statistic),
        number(run_length, "run_length"),
        kernel and checked(kernel),
        None if standardize is None else bool(standardize),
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
        return as_changes(self.native.push(as_vectors(x, "x")))


def detect_changes(
    x: ArrayLike,
    *,
    window: int = 64,
    statistic: str = "mmd",
    run_length: float = 10_000,
    kernel: Kernel | None = None,
    reference: ArrayLike | None = None,
    standardize: bool | None = None,
    threads: int = 1,
) -> list[Change]:
    """Reads the rows of x in order, and reports each change as soon as it shows.

    `run_length` is the mean number of vectors between false alarms. Windows of 1, 2, 4 and so
    on up to `window` vectors are watched. It learns from the first 96 vectors, or from
    `reference`, which holds no change. `standardize` gives all columns one spread; by default
    that is done if no kernel is given and one spread is ten times another.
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

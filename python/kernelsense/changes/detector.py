"""Finding changes as they happen in a series of vectors."""

from __future__ import annotations

import dataclasses
from typing import Any

from numpy.typing import ArrayLike

from .. import kernelsense_python as native
from ..base.arguments import as_text, as_vectors, number, whole
from ..base.flowgraphs import to_dict
from ..base.threads import using_threads
from ..kernelsense_python import DEFAULT, Kernel
from ..stats.kernels import checked

_Fields: Any = dataclasses.make_dataclass("_Fields", native.CHANGE_FIELDS, frozen=True)


@dataclasses.dataclass(frozen=True)
class Change(_Fields):
    """Has `index`, `detected_at`, `time` and the other keys of a change, whose meanings KEYS gives.
    Its `bands` have `low`, `high` and `change_db`.
    """


def as_changes(events: list[native.ChangeEvent]) -> list[Change]:
    return [Change(**to_dict(event.to_message())) for event in events]


def change_settings(
    window: int = DEFAULT.change.window,
    statistic: str = DEFAULT.change.statistic,
    run_length: float = DEFAULT.change.run_length,
    kernel: Kernel | None = None,
    standardize: bool | None = None,
) -> native.ChangeSettings:
    return native.ChangeSettings(
        window=whole(window, "window"),
        statistic=as_text(statistic),
        run_length=number(run_length, "run_length"),
        kernel=kernel and checked(kernel),
        standardize=None if standardize is None else bool(standardize),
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
    window: int = DEFAULT.change.window,
    statistic: str = DEFAULT.change.statistic,
    run_length: float = DEFAULT.change.run_length,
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
        changes = detector.push(vectors)
    if not detector.native.watched():
        raise ValueError(
            f"nothing could be judged: {detector.native.lost()} of the {len(vectors)} vectors hold"
            f" NaN or infinity, and the detector learns from {native.LEARNING_VECTORS}"
        )
    return changes

"""Transmissions as a spreadsheet."""

from __future__ import annotations

import contextlib
import csv
import io
from typing import Any, Callable, Iterable, Iterator

from .. import kernelsense_python as native
from ..base.arguments import PathLike
from ..base.outputs import draft, marked_kind
from .scanner import Transmission

_COLUMNS = [*(name for name in native.TRANSMISSION_FIELDS if name != "ongoing"), "date"]
CSV_FILE = marked_kind("a list of transmissions", ",".join(_COLUMNS).encode())


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _line(cells: Iterable[Any]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(_cell, cells))
    return text.getvalue().encode(errors="replace")


@contextlib.contextmanager
def csv_rows(path: PathLike, started: float) -> Iterator[Callable[[Transmission], None]]:
    """Yields what adds a row. A run that is cut short keeps its rows, if it has any.

    Times count from `started`, which is in seconds since 1970.
    """
    count, finished = 0, False

    def add(t: Transmission) -> None:
        nonlocal count
        values = vars(t) | {"date": native.date_of(started + t.time)}
        file.write(_line(values[name] for name in _COLUMNS))
        count += 1

    with draft(path, CSV_FILE) as file:
        file.write(_line(_COLUMNS))
        try:
            yield add
            finished = True
        finally:
            if finished or count:
                file.commit()

"""A CSV file as vectors: which columns are data, and how their numbers are written."""

from __future__ import annotations

import re
import warnings

import numpy as np

from ..base.arguments import Array, PathLike
from ..recordings.tables import TRUTHS, Rows, is_missing, read_rows
from .vectors import Features

_TIME_HEADING = re.compile(
    r"\W*(|unnamed.*|date.*|datum|time(stamp)?|zeit"
    r"|year|jahr|month|week|day|index|idx|id|row|t|sample|seconds?)\W*(\(.*\)|\[.*\])?",
    re.IGNORECASE,
)
_DATE_PART = re.compile("year|quarter|month|week|day|hour|minute|second", re.IGNORECASE)
_DECORATION = re.compile(r"[\s'’$€£%]")
_NUMBER = re.compile(
    r"[-+]?(\d+([.,]\d+)*[.,]?|[.,]\d+)([eE][-+]?\d+)?|[-+]?inf(inity)?", re.IGNORECASE
)
_DOTTED_DATE = re.compile(r"\d{1,2}\.\d{1,2}\.\d{2,4}|\d{4}\.\d{1,2}\.\d{1,2}")
_GROUPED = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+"


def _bare(cell: str) -> str:
    cell = TRUTHS.get(cell.lower(), cell)
    return re.sub(r"^\((.*)\)$", r"-\1", _DECORATION.sub("", cell).replace("−", "-"))


def _decimal_mark(rows: Rows, columns: list[list[str]]) -> str | None:
    """As any number shows it that cannot be one with thousands marks."""
    for cell in (cell for column in columns for cell in column):
        marks = re.findall("[.,]", cell)
        if len(set(marks)) == 2 or (len(marks) == 1 and not re.fullmatch(_GROUPED % "[.,]", cell)):
            return str(marks[-1])
        if len(marks) > 1:
            return "," if marks[0] == "." else "."
    return None


def _numbers(rows: Rows, cells: list[str], mark: str | None) -> Array:
    if (
        mark is None
        and any("," in cell for cell in cells)
        and not all("," in cell for cell in cells if cell)
    ):
        row = next(i for i, cell in enumerate(cells) if "," in cell)
        if rows.separator == ",":
            raise rows.fail(
                row,
                (
                    f"'{cells[row]}' may have a decimal comma or a thousands mark: save the file"
                    " without thousands marks"
                ),
            )
    mark = mark or ("," if any("," in cell for cell in cells) else ".")
    other = "," if mark == "." else "."
    values = np.full(len(cells), np.nan)
    for row, cell in enumerate(cells):
        whole = cell.partition(mark)[0]
        if cell and (
            not _NUMBER.fullmatch(cell)
            or cell.count(mark) > 1
            or (other in cell and not re.fullmatch(_GROUPED % re.escape(other), whole))
        ):
            raise rows.fail(
                row,
                (
                    f"'{cell}' is not a number like the others in its column: correct it, or leave"
                    " it empty"
                ),
            )
        values[row] = float(cell.replace(other, "").replace(mark, ".") or "nan")
    return values


def table_features(path: PathLike) -> Features:
    """The numeric columns of a CSV file. The first column of dates, times or text labels the
    rows.
    """
    rows = read_rows(path)
    width = len(rows.header) or min(map(len, rows.cells))
    if (
        long := next((i for i, row in enumerate(rows.cells) if any(row[width:])), None)
    ) is not None:
        raise rows.fail(
            long, f"it has more than {width} cells: is a comma inside a number or a name unquoted?"
        )
    columns = [list(column) for column in zip(*rows.cells)]

    data: dict[int, Array] = {}
    written: dict[int, list[str]] = {}
    for i, column in enumerate(columns):
        try:  # plain numbers, quickly; 1.234 may yet turn out to have a thousands mark
            if rows.separator == "," or not any(
                re.fullmatch(_GROUPED % r"\.", cell) for cell in column
            ):
                data[i] = np.array([cell or "nan" for cell in column], float)
                continue
        except ValueError:
            pass
        cells = ["" if is_missing(cell) else _bare(cell) for cell in column]
        units = {re.sub(r"^[-+]?[\d.,]+", "", cell) for cell in cells if cell}
        if len(units) == 1 and (unit := units.pop()).isprintable() and not re.search(r"\d", unit):
            cells = [
                cell.removesuffix(unit) for cell in cells
            ]  # the same on every row, as in -10 dBm
        if (
            sum(
                bool(_NUMBER.fullmatch(cell)) and not _DOTTED_DATE.fullmatch(cell) for cell in cells
            )
            > sum(map(bool, cells)) / 2
        ):
            written[i] = cells
    mark = _decimal_mark(rows, list(written.values()))
    data |= {i: _numbers(rows, cells, mark) for i, cells in written.items()}
    data = {i: data[i] for i in sorted(data) if np.isfinite(data[i]).any()}

    for i in [i for i in data if i < len(rows.header) and _DATE_PART.fullmatch(rows.header[i])]:
        if len(data) > 1 and np.all(np.nan_to_num(data[i]) % 1 == 0):
            del data[i]
    # Years, seconds and row numbers look like data, but only ever go one way.
    for i, values in list(data.items()):
        steps = np.diff(values[np.isfinite(values)])
        named = (
            bool(rows.header)
            and i < len(rows.header)
            and bool(_TIME_HEADING.fullmatch(rows.header[i]))
        )
        if (
            len(data) > 1
            and len(steps)
            and (
                (named and (all(steps >= 0) or all(steps <= 0)))
                or (i == 0 and steps[0] > 0 and np.allclose(steps, steps[0]))
            )
        ):
            del data[i]
    if not data:
        raise ValueError(f"{rows.path} has no column of numbers")
    if len(columns) == 1 and rows.lines[-1] - rows.lines[0] >= len(rows.lines):
        warnings.warn(
            (
                f"{rows.path} has blank lines, which are not counted as rows: write a missing value"
                " as NA"
            ),
            stacklevel=2,
        )
    labels = next((column for i, column in enumerate(columns) if i not in data and any(column)), ())
    return Features(
        np.column_stack(list(data.values())),
        labels=labels,
        columns=[
            rows.header[i] if i < len(rows.header) and rows.header[i] else f"column {i + 1}"
            for i in data
        ],
    )

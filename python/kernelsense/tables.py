"""CSV as people save it: any separator, a title above the header, blank rows."""

from __future__ import annotations

import collections
import csv
import dataclasses
import io
import os
import pathlib
import re

from .recordings.recording import PathLike

LARGEST_TABLE = 1 << 30
_DIGITS = re.compile(r"[-+−($€£\s]*[.,]?\d.*")


@dataclasses.dataclass
class Rows:
    path: str
    separator: str
    header: list[str]  # empty if there is none
    cells: list[list[str]]
    lines: list[int]  # where each row of cells is in the file

    def fail(self, row: int, problem: str) -> ValueError:
        return ValueError(f"{self.path}, line {self.lines[row]}: {problem}")


def _split(text: str, separator: str) -> list[tuple[int, list[str]]]:
    """Rows with their line numbers. A row of separators alone is blank, but "" is an empty cell."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    lines = re.split(r"\r\n|\r|\n", text)
    return [
        (n, row)
        for n, row in rows
        if (any(row) or lines[n - 1].strip() == '""') and not row[0].startswith("# ")
    ]


def _width(rows: list[tuple[int, list[str]]]) -> tuple[int, float]:
    """The usual number of cells, and the share of rows that have it."""
    width, count = (
        collections.Counter(len(row) for _, row in rows).most_common(1)[0] if rows else (0, 0)
    )
    return width, count / max(1, len(rows))


def _separator(text: str) -> str:
    sample = text[:200_000]
    for separator in "\t;|,":
        rows = _split(sample, separator)
        width, share = _width(rows)
        # One column of decimal commas splits in two as well, but its heading does not.
        first_number = next((i for i, (_, row) in enumerate(rows) if _DIGITS.fullmatch(row[0])), 0)
        decimals = (
            separator == ","
            and width == 2
            and first_number > 0
            and len(rows[first_number - 1][1]) == 1
            and all(row[-1].isdigit() for _, row in rows[first_number:-1] if len(row) > 1)
        )
        if width > 1 and share > 0.5 and not decimals:
            return separator
    rows = _split(re.sub(r"(?m) +$", "", sample), " ")
    width, share = _width(rows)
    return (
        " "
        if width > 1
        and share > 0.5
        and all(
            re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", cell) for cell in rows[len(rows) // 2][1]
        )
        else ";"
    )


def read_rows(path: PathLike) -> Rows:
    from charset_normalizer import from_path

    path = os.fspath(path)
    if os.path.getsize(path) > LARGEST_TABLE:
        raise ValueError(f"{path} is over {LARGEST_TABLE >> 30} GiB: save it as .npy")
    decoded = from_path(
        pathlib.Path(path), cp_isolation=["ascii", "utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    text = re.sub(r"\Asep=.(?=[\r\n])", "", str(decoded or "").lstrip("\ufeff"))
    try:
        separator = _separator(text)
        rows = _split(re.sub(r"(?m) +(?=\r?$)", "", text) if separator == " " else text, separator)
    except csv.Error as error:
        raise ValueError(f"{path} is not a table: {error}") from None

    # Data begins at the first row that has numbers where the rows in the middle have theirs.
    def numbers(row: list[str]) -> set[int]:
        return {i for i, cell in enumerate(row) if _DIGITS.fullmatch(cell)}

    middle = [row for _, row in rows[len(rows) // 2 :][:50]]
    numeric = {
        i
        for i, count in collections.Counter(i for row in middle for i in numbers(row)).items()
        if count > len(middle) / 4
    }
    if not numeric:
        raise ValueError(f"{path} holds no rows of numbers")
    width = _width(rows)[0]
    first = next(
        i
        for i, (_, row) in enumerate(rows)
        if len(row) > max(numeric)
        and numbers(row) & numeric
        and all(j in numbers(row) or is_missing(row[j]) for j in numeric)
        and (width == 1 or sum(map(bool, row)) > 1 or i > 0 and all(rows[i - 1][1]))
    )
    while (
        first > 1
        and all(is_missing(cell) for j, cell in enumerate(rows[first - 1][1]) if j in numeric)
        and len(rows[first - 1][1]) >= width
        and all(rows[first - 2][1])
    ):
        first -= 1  # a first row with no values is still a row
    above = [
        row
        for _, row in rows[:first]
        if len(row) >= width and sum(map(bool, row)) >= min(width, 2) - (row[0] == "")
    ]
    return Rows(
        path,
        separator,
        above[-1] if above else [],
        [row + [""] * (width - len(row)) for _, row in rows[first:]],
        [n for n, _ in rows[first:]],
    )


def is_missing(cell: str) -> bool:
    return cell.lower() in (
        "",
        "na",
        "n/a",
        "#n/a",
        "nan",
        "null",
        "none",
        "-",
        "--",
        "–",
        "—",
        "?",
        ".",
    )

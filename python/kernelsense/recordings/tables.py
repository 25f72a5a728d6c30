"""CSV as people save it: any separator, a title above the header, blank rows."""

from __future__ import annotations

import collections
import csv
import dataclasses
import io
import math
import os
import pathlib
import re

from ..base.arguments import PathLike

LARGEST_TABLE = 1 << 30
TRUTHS = {"true": "1", "false": "0"}
_MISSING = ("", "na", "n/a", "nan", "null", "none", "-", "--", "–", "—", "?", ".")
_CLOSING = re.compile(r"(grand )?(total|sum|summe|average|mean)\W*$", re.IGNORECASE)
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

    path = "/dev/stdin" if path == "-" else os.fspath(path)
    if os.path.getsize(path) > LARGEST_TABLE:
        raise ValueError(f"{path} is over {LARGEST_TABLE >> 30} GiB: save it as .npy")
    # Any text counts, however odd it looks.
    decoded = from_path(
        pathlib.Path(path), cp_isolation=["ascii", "utf_8", "utf_16", "cp1252"], threshold=math.inf
    ).best()
    text = re.sub(r"\Asep=.(?=[\r\n])", "", str(decoded or "").lstrip("\ufeff"))
    try:
        separator = _separator(text)
        rows = _split(re.sub(r"(?m) +(?=\r?$)", "", text) if separator == " " else text, separator)
    except csv.Error as error:
        raise ValueError(f"{path} is not a table: {error}") from None

    while len(rows) > 1 and (
        _CLOSING.match(rows[-1][1][0])
        or not any(_DIGITS.search(c) or is_missing(c) or c.lower() in TRUTHS for c in rows[-1][1])
    ):
        rows.pop()
    width = _width(rows)[0]
    header, first = _header([row for _, row in rows], width, path)
    return Rows(
        path,
        separator,
        header,
        [row + [""] * (width - len(row)) for _, row in rows[first:]],
        [n for n, _ in rows[first:]],
    )


def _header(rows: list[list[str]], width: int, path: str) -> tuple[list[str], int]:
    """The header, if there is one, and the first row of data."""

    def numbers(row: list[str]) -> set[int]:
        return {
            i for i, cell in enumerate(row) if _DIGITS.fullmatch(cell) or cell.lower() in TRUTHS
        }

    middle = rows[len(rows) // 2 :][:50]
    numeric = {
        i
        for i, count in collections.Counter(i for row in middle for i in numbers(row)).items()
        if count > len(middle) / 4
    }
    if not numeric:
        raise ValueError(f"{path} holds no rows of numbers")
    if (
        width > 1
        and rows[0] in ([str(i) for i in range(width)], ["", *map(str, range(width - 1))])
        and any("." in cell for cell in middle[0])
    ):
        return [""] * width, 1  # as pandas heads columns that have no names

    def wide(row: list[str]) -> bool:
        return len(row) > max(numeric) and (width == 1 or sum(map(bool, row)) > 1)

    first = next(
        (i for i, row in enumerate(rows) if wide(row) and numeric <= numbers(row)), len(rows) // 2
    )
    # Rows with missing values can come before the first whole one, so the header is sought upward.
    for i in reversed(range(first)):
        names = [rows[i][j] for j in numeric if j < len(rows[i]) and j not in numbers(rows[i])]
        if (
            len(rows[i]) > max(numeric)
            and len(names) > len(numeric) / 2
            and not all(map(is_missing, names))
            and (wide(rows[i]) or not rows[i][0])
        ):
            units = (
                width > 1
                and not rows[i + 1][0]
                and bool(rows[first][0])
                and not numbers(rows[i + 1])
            )
            upper = (
                i > 0 and not rows[i][0] and wide(rows[i - 1]) and all(rows[i - 1])
            )  # this is the row of units
            return rows[i - upper], i + 1 + units
    return [], next((i for i, row in enumerate(rows) if wide(row) and numbers(row)), first)


def is_missing(cell: str) -> bool:
    """Spreadsheets' errors, such as #DIV/0!, are missing values too."""
    return cell.lower() in _MISSING or bool(re.fullmatch(r"#[A-Z/0]+[!?]?", cell))

"""Which channels a survey visits, and what it looks for in each."""

from __future__ import annotations

import dataclasses
import os
import re
from typing import Sequence, Union

from ..base.arguments import PathLike, hertz
from ..recordings.tables import Rows, read_rows


@dataclasses.dataclass(frozen=True)
class Channel:
    """`frequency` is its middle. `templates` are built-in names or paths; none means by width."""

    name: str
    frequency: float
    width: float
    templates: tuple[str, ...] = ()

    def sought(self) -> tuple[str, ...]:
        television = {6e6: ("atsc", "atsc3"), 7e6: ("dvbt-7",), 8e6: ("dvbt-8",)}
        return self.templates or (*television.get(self.width, ()), "fm-mic")


Plan = Union[PathLike, Sequence[Channel]]

# (first number, last number, the first one's lower edge, width)
_TELEVISION = {
    "us-tv": [(2, 4, 54e6, 6e6), (5, 6, 76e6, 6e6), (7, 13, 174e6, 6e6), (14, 36, 470e6, 6e6)],
    "us-uhf": [(14, 36, 470e6, 6e6)],
    "eu-tv": [(5, 12, 174e6, 7e6), (21, 48, 470e6, 8e6)],
    "eu-uhf": [(21, 48, 470e6, 8e6)],
}
_ISDBT = {"jp-uhf": range(13, 53), "br-uhf": range(14, 52)}  # from 470 MHz
BAND_PLANS = (*_TELEVISION, *_ISDBT, "eu-dab")


def _isdbt_channels(numbers: range) -> list[Channel]:
    """Each signal lies a seventh of a megahertz above the middle of its channel."""
    return [
        Channel(str(n), 473e6 + 1e6 / 7 + place * 6e6, 6e6, ("isdbt", "fm-mic"))
        for place, n in enumerate(numbers)
    ]


def _dab_blocks() -> list[Channel]:
    """Four in each television channel from 5 to 12, on a raster of 16 kHz."""
    return [
        Channel(
            f"{n}{letter}",
            174_928e3 + (n - 5) * 7e6 + (n + 1) % 2 * 8e3 + place * 1712e3,
            1712e3,
            ("dab",),
        )
        for n in range(5, 13)
        for place, letter in enumerate("ABCD")
    ]


def band_plan(plan: Plan) -> list[Channel]:
    """From a name in BAND_PLANS, a range such as "470M:608M:6M", or a CSV file."""
    if not isinstance(plan, (str, os.PathLike)):
        return list(plan)
    text = os.fspath(plan)
    if text in _TELEVISION:
        return [
            Channel(str(n), edge + (n - first + 0.5) * width, width)
            for first, last, edge, width in _TELEVISION[text]
            for n in range(first, last + 1)
        ]
    if text in BAND_PLANS:
        return _isdbt_channels(_ISDBT[text]) if text in _ISDBT else _dab_blocks()
    if os.path.exists(text):
        return _from_table(read_rows(text))
    if text.count(":") != 2:
        raise ValueError(
            f"a band plan is {', '.join(BAND_PLANS)}, a range such as 470M:608M:6M, or a CSV file;"
            f" there is no file {text}"
        )
    low, high, width = map(hertz, text.split(":"))
    count = int((high - low) / width + 1e-9) if width > 0 else 0
    if not 1 <= count <= 2000 or width < 1e3:
        raise ValueError(
            f"the range {text} must hold from 1 to 2000 channels of 1 kHz or more, as in"
            " 470M:608M:6M"
        )
    return [
        Channel(f"{(low + (n + 0.5) * width) / 1e6:.10g} MHz", low + (n + 0.5) * width, width)
        for n in range(count)
    ]


def _from_table(rows: Rows) -> list[Channel]:
    def column(pattern: str) -> int | None:
        return next(
            (i for i, title in enumerate(rows.header) if re.search(pattern, title, re.IGNORECASE)),
            None,
        )

    def in_hertz(row: int, place: int, least: float) -> float:
        cell, unit = rows.cells[row][place], re.search(
            r"([kMG]?)Hz", rows.header[place], re.IGNORECASE
        )
        if re.fullmatch(r"\d{1,3}([, '\u00a0\u202f.])\d{3}(\1\d{3})+", cell):
            cell = re.sub(r"\D", "", cell)
        elif re.fullmatch(r"\d{1,3}([., '\u00a0\u202f])\d{3}(?!\1)[.,]\d+", cell):
            cell = re.sub(r"\D", "", cell, count=1)
        elif re.fullmatch(r"\d+,\d{3}", cell) and rows.separator == ",":
            raise rows.fail(
                row, f"'{cell}' may have a decimal comma or a thousands mark: write it with neither"
            )
        try:
            value = hertz(
                cell.replace(",", ".") + (unit[1].upper() if unit and cell[-1:].isdigit() else "")
            )
        except ValueError as error:
            raise rows.fail(row, str(error)) from None
        if value < least:
            raise rows.fail(
                row,
                (
                    f"'{cell}' is {value:g} Hz: give its unit, as in {cell}M or a heading such as"
                    f" '{rows.header[place]} (MHz)'"
                ),
            )
        return value

    name, frequency, width, template = map(
        column,
        (r"name|^\W*ch(annel)?\b(?!.*(width|freq))|label", "freq|cent", "width|^bw", "template"),
    )
    if frequency is None or width is None:
        raise ValueError(
            f"{rows.path} needs the headings name, frequency and width, and may have template"
        )
    return [
        Channel(
            cells[name] if name is not None and cells[name] else str(i + 1),
            in_hertz(i, frequency, 1e4),
            in_hertz(i, width, 1e3),
            tuple(cells[template].split()) if template is not None else (),
        )
        for i, cells in enumerate(rows.cells)
    ]

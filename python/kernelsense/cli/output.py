"""Results on stdout in whole lines, and everything else on stderr."""

from __future__ import annotations

import contextlib
import json
import math
import os
import select
import sys
from typing import Any, Callable, Iterable, Iterator, Mapping

from .. import kernelsense_python as native
from ..recordings.recording import Recording
from .signals import is_ending, uninterrupted

STDOUT, STDERR = 1, 2
_PATIENCE = 1  # seconds to wait for a reader, once a signal has come


def _pieces(data: bytes) -> Iterator[bytes]:
    """Whole lines, few enough at a time that a pipe takes all of them or none."""
    start = 0
    while start < len(data):
        end = data.rfind(b"\n", start, start + select.PIPE_BUF) + 1 or start + select.PIPE_BUF
        yield data[start:end]
        start = end


def _write(file: int, name: str, lines: str) -> None:
    """Waits for a slow reader. After a signal, it gives up on one that has stopped reading."""
    with uninterrupted():
        for piece in _pieces(lines.encode(sys.stdout.encoding, "backslashreplace")):
            while not select.select([], [file], [], _PATIENCE)[1]:
                if is_ending():
                    with open(os.devnull, "wb") as nowhere:
                        os.dup2(nowhere.fileno(), file)
            native.append_lines(file, piece, name)


def emit(lines: str) -> None:
    if lines and os.isatty(STDOUT):
        from tqdm import tqdm

        with tqdm.external_write_mode():
            _write(STDOUT, "standard output", lines)
    elif lines:
        _write(STDOUT, "standard output", lines)


def note(text: str) -> None:
    with contextlib.suppress(OSError):  # there is nowhere left to complain
        _write(STDERR, "standard error", printable(text) + "\n")


def warn(text: object) -> None:
    note(f"warning: {text}")


def deliver(*steps: Callable[[], object]) -> None:
    """Runs each step in turn, even if an earlier one fails: one lost output costs no other."""
    with contextlib.ExitStack() as stack:
        for step in reversed(steps):
            stack.callback(step)


def printable(text: str) -> str:
    """Names from files must not steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def reason_of(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def _json_line(values: Mapping[str, Any]) -> str:
    return json.dumps({key: None if is_missing(value) else value for key, value in values.items()})


class Table:
    """Rows as JSON Lines, or aligned under a heading. Columns map a key to a format such as
    ">9.3f".
    """

    def __init__(self, columns: Mapping[str, str], as_json: bool) -> None:
        self._columns = columns
        self._as_json = as_json
        self._started = False

    def row(self, values: Mapping[str, Any]) -> None:
        self.rows([values])

    def rows(self, rows: Iterable[Mapping[str, Any]]) -> None:
        lines = list(map(_json_line if self._as_json else self.line, rows))
        if lines and not (self._as_json or self._started):
            self._started = True
            lines.insert(0, self.heading())
        emit("".join(line + "\n" for line in lines))

    def heading(self) -> str:
        return self.line({key: key for key in self._columns})

    def line(self, values: Mapping[str, Any]) -> str:
        cells = []
        for key, style in self._columns.items():
            value = values.get(key)
            if is_missing(value) or isinstance(value, (str, bool)):
                value, style = (
                    printable("-" if is_missing(value) else str(value)),
                    style.split(".")[0],
                )
            cells.append(format(value, style))
        return "  ".join(cells).rstrip()


def progress_bar(total: float | None, unit: str) -> Any:
    from tqdm import tqdm

    return tqdm(total=total, unit=unit, unit_scale=True, leave=False, disable=None, delay=0.2)


@contextlib.contextmanager
def progress(recording: Recording) -> Iterator[None]:
    with progress_bar(recording.count, "S") as bar:
        recording.on_read = bar.update
        yield

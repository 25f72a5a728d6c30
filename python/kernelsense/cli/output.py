"""Results on stdout in whole lines, and everything else on stderr."""

from __future__ import annotations

import contextlib
import json
import math
import os
import signal
import sys
from typing import Any, Iterator, Mapping

from ..recordings.recording import Recording


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C until the block ends."""
    caught: list[int] = []
    handlers = {
        s: signal.signal(s, lambda number, _: caught.append(number))
        for s in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if caught:
        raise KeyboardInterrupt


def emit(lines: str) -> None:
    if lines:
        from tqdm import tqdm

        with uninterrupted(), (
            tqdm.external_write_mode() if sys.stdout.isatty() else contextlib.nullcontext()
        ):
            left = memoryview(lines.encode(sys.stdout.encoding, "backslashreplace"))
            while left:  # a signal can cut a write to a pipe short
                left = left[os.write(sys.stdout.fileno(), left) :]


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Names from files must not steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def reason_of(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


class Table:
    """Rows as JSON Lines, or aligned under a heading. Columns map a key to a format such as
    ">9.3f".
    """

    def __init__(self, columns: Mapping[str, str], as_json: bool) -> None:
        self._columns = columns
        self._as_json = as_json
        self._started = False

    def row(self, values: Mapping[str, Any]) -> None:
        if self._as_json:
            emit(
                json.dumps(
                    {key: None if is_missing(value) else value for key, value in values.items()}
                )
                + "\n"
            )
            return
        if not self._started:
            self._started = True
            emit(self.heading() + "\n")
        emit(self.line(values) + "\n")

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

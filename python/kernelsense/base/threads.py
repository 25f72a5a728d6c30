"""The `threads=` option of the array functions."""

from __future__ import annotations

import contextlib
from typing import Iterator

from .. import kernelsense_python as native
from .arguments import whole


@contextlib.contextmanager
def using_threads(count: int) -> Iterator[None]:
    """Lets the C++ that this thread calls use so many threads, or with 0 all cores."""
    before = native.threads()
    native.set_threads(whole(count, "threads", 0))
    try:
        yield
    finally:
        native.set_threads(before)

"""Ctrl-C, termination and a hang-up all end a command the same way: as KeyboardInterrupt."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import signal
import threading
import time
from typing import Iterator

_ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_REPEAT_SECONDS = 1  # a hang-up comes twice, and the second must not cut the clearing up short


@dataclasses.dataclass
class _State:
    signalled_at: float = -math.inf
    holds: int = 0
    held_back: bool = False


_state = _State()


def _interrupt(*_: object) -> None:
    if time.monotonic() - _state.signalled_at > _REPEAT_SECONDS:
        _state.signalled_at = time.monotonic()
        if not _state.holds:
            raise KeyboardInterrupt
        _state.held_back = True


@contextlib.contextmanager
def ending_on_signals() -> Iterator[None]:
    """Those that the command was started to ignore, as by nohup, stay ignored."""
    _state.signalled_at, _state.held_back = -math.inf, False
    before = {
        s: signal.signal(s, _interrupt) for s in _ENDING if signal.getsignal(s) != signal.SIG_IGN
    }
    # A reader that has gone is then an error, which leaves time to save the results.
    before[signal.SIGPIPE] = signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def is_ending() -> bool:
    """Whether a signal has come. Other threads must ask, since it interrupts only the main one."""
    return _state.signalled_at > -math.inf


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds a signal back until the block ends."""
    is_main = threading.current_thread() is threading.main_thread()
    _state.holds += is_main
    try:
        yield
    finally:
        _state.holds -= is_main
        # If the block failed, that ends the command instead, and is the one to report.
        is_due = is_main and _state.held_back and not _state.holds
        _state.held_back &= not is_due
    if is_due:
        raise KeyboardInterrupt

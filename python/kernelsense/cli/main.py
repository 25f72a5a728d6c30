"""Runs one command, and turns failures into one line on stderr."""

from __future__ import annotations

import argparse
import importlib
import os
import signal
import sys
import warnings
from typing import Sequence

from .output import note, reason_of


def main(command: str, words: Sequence[str], description: str = "") -> int:
    module = importlib.import_module(f".{command}", __package__)
    parser = argparse.ArgumentParser(prog=f"kernelsense {command}", description=description)
    module.add_arguments(parser)
    args = parser.parse_args(words)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
    try:
        return int(module.run(args) or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would flush again
        return 141
    except (ValueError, OSError, ImportError, MemoryError) as error:
        note(f"kernelsense {command}: error: {reason_of(error)}")
        return 1
    except KeyboardInterrupt:
        note("interrupted")
        return 130

"""Runs one command, and turns failures into one line on stderr."""

from __future__ import annotations

import argparse
import importlib
import re
import signal
import warnings
from typing import Sequence

from .output import note, reason_of, warn
from .signals import ending_on_signals


def main(command: str, words: Sequence[str], description: str = "") -> int:
    module = importlib.import_module(f".{command}", __package__)
    parser = argparse.ArgumentParser(prog=f"kernelsense {command}", description=description)
    # So that -1M:1M is a value, as it is from Python 3.13 on.
    vars(parser)["_negative_number_matcher"] = re.compile(r"-\.?\d")
    module.add_arguments(parser)
    args = parser.parse_args(words)
    warnings.showwarning = lambda message, *_, **__: warn(message)
    with ending_on_signals():
        try:
            return int(module.run(args) or 0)
        except BrokenPipeError:
            return 128 + signal.SIGPIPE
        except (ValueError, OSError, ImportError, MemoryError) as error:
            note(f"kernelsense {command}: error: {reason_of(error)}")
            return 1
        except KeyboardInterrupt:
            note("interrupted")
            return 128 + signal.SIGINT

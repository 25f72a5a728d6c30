"""Parses the command line, and turns failures into one line on stderr."""

from __future__ import annotations

import argparse
import importlib
import os
import signal
import sys
import warnings
from typing import Sequence

from .output import note, reason_of

COMMANDS = {
    "demo": "sense television far below the noise, with no file or radio",
    "info": "describe recordings and templates",
    "learn": "learn a transmitter's template from a recording",
    "sense": "tell, window by window, whether a transmitter is on the air",
    "changes": "report when anything in a stream changes",
    "segment": "cut a recording, video or table into homogeneous parts",
    "survey": "sweep a band and report which channels are free",
    "fuse": "combine the decisions of several sensors",
    "evaluate": "measure the detectors on a signal, or redraw the papers' figures",
    "bench": "time each feature beside its peers",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="kernelsense",
        description="Spectrum sensing and change detection at a false-alarm rate that you choose.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if words[:1] == [name]:  # the others need not be imported
            module = importlib.import_module(f".{name}", __package__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(words)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
    try:
        return int(args.run(args) or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would flush again
        return 141
    except (ValueError, OSError, ImportError, MemoryError) as error:
        note(f"kernelsense {args.command}: error: {reason_of(error)}")
        return 1
    except KeyboardInterrupt:
        note("interrupted")
        return 130

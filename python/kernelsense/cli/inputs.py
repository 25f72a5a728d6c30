"""The options that say how to read recordings, and running a command on many of them."""

from __future__ import annotations

import argparse
import functools
import os
from typing import Any, Callable, Mapping

from ..base.arguments import hertz
from ..recordings.opening import RAW_FORMATS, open_recording
from ..recordings.recording import Recording
from ..recordings.sigmf import DATA, META
from .output import Table, progress_bar, reason_of

Summarise = Callable[[argparse.Namespace, str], dict[str, Any]]


def explained(convert: Callable[[str], Any]) -> Callable[[str], Any]:
    """Lets argparse show why a value is wrong."""

    def checked(text: str) -> Any:
        try:
            return convert(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return checked


def add_recording_options(parser: argparse.ArgumentParser, count: str = "+") -> None:
    parser.add_argument(
        "recordings",
        nargs=count,
        metavar="RECORDING",
        help="a file, - for standard input, or several files or folders for one row each",
    )
    parser.add_argument("--format", help=f"of raw files: {RAW_FORMATS}, or any SigMF data type")
    parser.add_argument("--rate", type=explained(hertz), help="samples a second, such as 2.4M")
    parser.add_argument(
        "--frequency", type=explained(hertz), help="the centre frequency, such as 600M"
    )
    parser.add_argument("--channel", type=int, help="of a file with several, counted from 0")
    add_json_option(parser)


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON Lines, not a table")


def refuse_unused(args: argparse.Namespace, use: str, **defaults: Any) -> None:
    """Refuses the options that were given, though they serve only another `use`."""
    for name, default in defaults.items():
        if getattr(args, name) != default:
            raise ValueError(f"--{name.replace('_', '-')} is only for {use}")


def is_batch(args: argparse.Namespace) -> bool:
    return len(args.recordings) > 1 or any(os.path.isdir(path) for path in args.recordings)


def open_input(args: argparse.Namespace, path: str) -> Recording:
    """Among many files, --format and --rate serve only those that do not state their own."""
    given = (
        {"usual_format": args.format, "usual_rate": args.rate}
        if is_batch(args)
        else {"format": args.format, "sample_rate": args.rate}
    )
    return open_recording(path, center_frequency=args.frequency, channel=args.channel, **given)


def files_in(paths: list[str], passed_over: tuple[str, ...] = ()) -> list[str]:
    """Of a folder's files, those with the endings `passed_over` are left out."""
    files = []
    for path in paths:
        inside = (
            [
                os.path.join(path, name)
                for name in sorted(os.listdir(path))
                if not name.startswith(".") and not name.endswith(passed_over)
            ]
            if os.path.isdir(path)
            else None
        )
        if inside == []:
            raise ValueError(f"the folder {path} is empty")
        files += [path] if inside is None else [file for file in inside if os.path.isfile(file)]
    listed = set(files)
    return [
        file for file in files if not (file.endswith(DATA) and file[: -len(DATA)] + META in listed)
    ]


def _row(summarise: Summarise, args: argparse.Namespace, folder: str, path: str) -> dict[str, Any]:
    try:
        return {"file": path} | summarise(args, os.path.join(folder, path))
    except (ValueError, OSError) as error:
        return {
            "file": path,
            "error": reason_of(error).removeprefix(f"{os.path.join(folder, path)}: "),
        }


def run_batch(
    args: argparse.Namespace,
    summarise: Summarise,
    columns: Mapping[str, str],
    mapper: Any = map,
    folder: str = "",
    passed_over: tuple[str, ...] = (),
) -> int:
    """Prints a row for each file, in order, and carries on past a bad one. Paths start from
    `folder`.
    """
    files = files_in(args.recordings, passed_over)
    table = Table(
        {"file": f"<{max(map(len, files), default=4)}", **columns, "error": ""}, args.json
    )
    failed = False
    with progress_bar(len(files), "file") as bar:
        for row in mapper(functools.partial(_row, summarise, args, folder), files):
            table.row(row)
            failed |= "error" in row
            bar.update()
    return int(failed)

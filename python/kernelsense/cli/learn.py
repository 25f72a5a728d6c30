from __future__ import annotations

import argparse
import os
import pathlib
from typing import Any

from ..kernelsense_python import Kernel
from ..learning import learn
from .info import describe_template, print_facts
from .inputs import add_recording_options, is_batch, open_input, refuse_unused, run_batch
from .output import progress, uninterrupted

METHODS = ("spectral", "ftm", "kftm", "energy", "mme", "agm")


def add_kernel_options(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--kernel",
        choices=("linear", "polynomial", "gaussian", "chi2"),
        help=f"(default: {default})",
    )
    parser.add_argument("--degree", type=int, help="of the polynomial kernel (default: 2)")
    parser.add_argument("--offset", type=float, help="of the polynomial kernel (default: 1)")
    parser.add_argument("--sigma", type=float, help="of the other two (default: from the data)")


def kernel_of(args: argparse.Namespace) -> Kernel | None:
    given = {
        key: value
        for key in ("degree", "offset", "sigma")
        if (value := getattr(args, key)) is not None
    }
    if not args.kernel and not given:
        return None
    return Kernel.named(args.kernel or ("gaussian" if "sigma" in given else "polynomial"), **given)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_options(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="TEMPLATE",
        help="the file to write, or for many recordings a folder",
    )
    parser.add_argument("--method", choices=METHODS, default="spectral", help="(default: spectral)")
    parser.add_argument("--name", help="what decisions call it (default: the template file's name)")
    add_kernel_options(parser, "polynomial; for --method kftm")
    parser.add_argument("--centered", action="store_true", help="centre the frames in kernel space")
    parser.add_argument("--frame", type=int, default=32, help="samples in a frame (default: 32)")
    parser.add_argument("--hop", type=int, help="samples between frames (default: a frame)")


def learn_file(args: argparse.Namespace, path: str) -> dict[str, Any]:
    output = (
        os.path.join(args.output, os.path.basename(path) + ".kst")
        if is_batch(args)
        else args.output
    )
    recording = open_input(args, path)
    if os.path.isfile(output) and os.path.getsize(output):
        with open(output, "rb") as existing:
            if b'"checksum"' not in existing.read(4096):
                raise ValueError(f"{output} exists and is not a template, so it is not replaced")
    with progress(recording):
        template = learn(
            recording,
            method=args.method,
            kernel=kernel_of(args),
            centered=args.centered,
            frame=args.frame,
            hop=args.hop,
            name=args.name or pathlib.Path(output).stem,
        )
    with uninterrupted():
        template.save(output)
    return {"template": output} | describe_template(template)


def run(args: argparse.Namespace) -> int:
    if args.method == "spectral":
        refuse_unused(args, "the other methods", centered=False, frame=32, hop=None)
    if is_batch(args):
        os.makedirs(args.output, exist_ok=True)
        return run_batch(args, learn_file, {"samples": ">12", "template": "<30"})
    print_facts(learn_file(args, args.recordings[0]), args.json)
    return 0

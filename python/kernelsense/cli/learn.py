from __future__ import annotations

import argparse
import os
import pathlib
from typing import Any

from ..base.outputs import Outputs
from ..kernelsense_python import DEFAULT, Kernel, Template
from ..scanning.emitters import emitter_part
from ..scanning.scanner import scan
from ..templates.learning import learn
from .info import describe_template, print_facts
from .inputs import add_recording_options, files_in, is_batch, open_input, refuse_unused, run_batch
from .output import progress
from .parts import add_band_option, from_centre, span_of

METHODS = ("spectral", "ftm", "kftm", "energy", "mme", "agm")
TEMPLATES = (".kst",)  # a folder may hold those of an earlier run, which are not recordings


def add_kernel_options(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--kernel",
        choices=("linear", "polynomial", "gaussian", "chi2"),
        help=f"(default: {default})",
    )
    parser.add_argument(
        "--degree",
        type=int,
        help=f"of the polynomial kernel (default: {Kernel.polynomial().degree})",
    )
    parser.add_argument(
        "--offset",
        type=float,
        help=f"of the polynomial kernel (default: {Kernel.polynomial().offset:g})",
    )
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
    parser.add_argument(
        "--method", choices=METHODS, default=DEFAULT.learning.method, help="(default: %(default)s)"
    )
    parser.add_argument("--name", help="what decisions call it (default: the template file's name)")
    part = parser.add_mutually_exclusive_group()
    part.add_argument(
        "--span", metavar="START:END", help="learn only from this time, such as 200ms:1.5s"
    )
    part.add_argument(
        "--emitter", type=int, metavar="N", help="learn only what `scan` lists under this number"
    )
    add_band_option(parser, "learn only from this part")
    add_kernel_options(parser, "polynomial; for --method kftm")
    parser.add_argument("--centered", action="store_true", help="centre the frames in kernel space")
    parser.add_argument(
        "--frame",
        type=int,
        default=DEFAULT.learning.frame,
        help="samples in a frame (default: %(default)s)",
    )
    parser.add_argument("--hop", type=int, help="samples between frames (default: a frame)")


def output_for(args: argparse.Namespace, path: str) -> str:
    return (
        os.path.join(args.output, os.path.basename(path) + ".kst")
        if is_batch(args)
        else args.output
    )


def claim_templates(args: argparse.Namespace) -> None:
    if not is_batch(args):
        Outputs(args.recordings).claim(args.output, "the template", Template.check_destination)
        return
    files = files_in(args.recordings, TEMPLATES)
    outputs = Outputs(files)
    for file in files:
        outputs.reserve(output_for(args, file), f"the template of {file}")
    os.makedirs(args.output, exist_ok=True)
    for file in files:
        Template.check_destination(output_for(args, file))


def learn_file(args: argparse.Namespace, path: str) -> dict[str, Any]:
    output, recording = output_for(args, path), open_input(args, path)
    recording = span_of(recording, args.span, "--span") if args.span else recording
    band = from_centre(args.band, recording.sample_rate, recording.center_frequency)
    if args.emitter is not None:
        if recording.count is None:
            raise ValueError("--emitter needs a file, not a pipe")
        with progress(recording):
            found = scan(recording)
        recording, own_band = emitter_part(recording, found, args.emitter)
        band = band or own_band
    with progress(recording):
        template = learn(
            recording,
            method=args.method,
            kernel=kernel_of(args),
            centered=args.centered,
            frame=args.frame,
            hop=args.hop,
            band=band,
            name=args.name or pathlib.Path(output).stem,
        )
    template.save(output)
    return {"template": output} | describe_template(template)


def run(args: argparse.Namespace) -> int:
    if args.method == "spectral":
        refuse_unused(
            args, "the other methods", centered=False, frame=DEFAULT.learning.frame, hop=None
        )
    if is_batch(args):
        refuse_unused(args, "one recording", emitter=None)
    claim_templates(args)
    if is_batch(args):
        return run_batch(
            args, learn_file, {"samples": ">12", "template": "<30"}, passed_over=TEMPLATES
        )
    print_facts(learn_file(args, args.recordings[0]), args.json)
    return 0

from __future__ import annotations

import argparse
import math
import os
import shutil
import tempfile
import time

from .. import kernelsense_python as native
from ..base.arguments import hertz, seconds
from ..base.flowgraphs import listen, to_dict
from ..base.outputs import NEW_FILE, Outputs
from ..kernelsense_python import DEFAULT
from ..simulation.radio import example_scene
from ..survey.band_plans import BAND_PLANS, Channel, band_plan
from ..survey.noise import noise_files, record_noise
from ..survey.report import REPORT, SurveyLog
from ..survey.sweeping import sweep_graph, sweeper
from .inputs import add_json_option, explained
from .output import STDOUT, Table, deliver, emit, note, reason_of, warn
from .radios import SOAPY_SETTLE, Radio, add_radio_options, limited, open_radio, publish
from .signals import is_ending, uninterrupted

COLUMNS = {
    "channel": "<12",
    "MHz": ">8.6g",
    "state": "<8",
    "windows": ">8",
    "occupancy": ">9.0%",
    "snr_db": ">7.1f",
    "note": "",
}


def usual_window() -> str:
    return f"{native.SweepSettings(sample_rate=1e6).window / 1e3:g}ms"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plan",
        default="us-uhf",
        help=(
            f"{', '.join(BAND_PLANS)}, a range such as 470M:608M:6M, or a CSV file (default:"
            " us-uhf)"
        ),
    )
    parser.add_argument(
        "--rate",
        type=explained(hertz),
        help="samples a second (default: 20M, or 2.4M with --soapy)",
    )
    parser.add_argument(
        "--record-noise",
        metavar="NEW.sigmf-meta",
        help="with the antenna off: record the noise at each tuning, and stop",
    )
    parser.add_argument(
        "--noise",
        metavar="FILE.sigmf-meta",
        help=(
            "that recording (a simulation makes its own), or 'auto' to do without, and miss a flat"
            " signal that fills a whole tuning"
        ),
    )
    parser.add_argument(
        "--template",
        action="append",
        help="what to look for, if not the plan's television and microphones",
    )
    parser.add_argument(
        "--window", help=f"samples, or a time (default: {usual_window()})", default=usual_window()
    )
    parser.add_argument(
        "--windows",
        type=int,
        default=DEFAULT.sweep.windows,
        help="at each tuning (default: %(default)s)",
    )
    parser.add_argument(
        "--pfa",
        type=float,
        default=DEFAULT.sweep.pfa,
        help="the chance of a false alarm in one window of a channel (default: %(default)g)",
    )
    parser.add_argument(
        "--sweeps",
        type=int,
        help="how many; 0 is until Ctrl-C (default: that, or 4 when simulating)",
    )
    parser.add_argument(
        "--settle",
        help=(
            f"the wait after a retune (default: {1e3 * DEFAULT.sweep.settle:g}ms, or"
            f" {1e3 * SOAPY_SETTLE:g}ms with --soapy)"
        ),
    )
    parser.add_argument(
        "--report",
        default="kernelsense-survey.html",
        help="the page to write, each minute and at the end",
    )
    parser.add_argument(
        "--publish",
        metavar="PORT",
        help="also send decisions by ZeroMQ, on loopback unless HOST:PORT is given",
    )
    add_json_option(parser)
    add_radio_options(parser, required=True)


class LiveTable:
    """Redraws itself on a terminal. Elsewhere it is printed once, at the end."""

    def __init__(self, log: SurveyLog) -> None:
        self._log = log
        self._drawn = 0
        self._due = 0.0

    def _lines(self) -> list[str]:
        table = Table(COLUMNS, False)
        return [table.heading(), *(table.line(tally.row()) for tally in self._log.tallies)]

    def refresh(self) -> None:
        if os.isatty(STDOUT) and time.monotonic() >= self._due:
            width, height = shutil.get_terminal_size()
            self.show(
                [line[: width - 1] for line in self._lines()[: height - 2]]
                + [f"sweep {self._log.sweeps}; Ctrl-C ends it"]
            )
            self._due = time.monotonic() + 0.2

    def show(self, lines: list[str] | None = None) -> None:
        lines = lines or self._lines()
        emit((f"\x1b[{self._drawn}F\x1b[J" if self._drawn else "") + "\n".join(lines) + "\n")
        self._drawn = len(lines)


def settling(args: argparse.Namespace, radio: Radio) -> float:
    found = seconds(args.settle) if args.settle else radio.settle
    if found is None:
        raise ValueError(f"--settle must be a time such as 20ms, not '{args.settle}'")
    return found


def record(args: argparse.Namespace, channels: list[Channel], rate: float, path: str) -> None:
    note("Recording the noise at each tuning, with the antenna off...")
    radio = open_radio(args, rate, channels[0].frequency, [], antenna=False)
    record_noise(
        radio.block,
        channels,
        rate,
        path,
        command_port=radio.command_port,
        window=args.window,
        settle=settling(args, radio),
        tagged=radio.tagged,
    )


def survey(args: argparse.Namespace, channels: list[Channel], rate: float, noise: str) -> None:
    radio = open_radio(
        args, rate, channels[0].frequency, example_scene(channels) if args.simulate else None
    )
    note(f"Calibrating {len(channels)} channels...")
    sweeps = (
        args.sweeps if args.sweeps is not None else 4 if args.simulate and not args.duration else 0
    )
    block = sweeper(
        channels,
        noise,
        rate,
        templates=args.template,
        window=args.window,
        windows=args.windows,
        sweeps=sweeps,
        pfa=args.pfa,
        settle=settling(args, radio),
        tagged=radio.tagged,
        seed=args.seed,
    )
    weakest = [
        (block.sensitivity_db(i), block.sensitivity_db(i, faded=True)) for i in range(len(channels))
    ]
    facts = {
        "radio": "simulated" if args.simulate else args.uhd or args.soapy or "USRP",
        "rate": f"{rate / 1e6:g} MS/s",
        "window": args.window,
        "false alarms": f"{100 * args.pfa:g}%",
    }

    graph = sweep_graph(radio.block, block, radio.command_port, limited(args, rate))
    merger, log = native.event_merger(), SurveyLog(channels)
    graph.msg_connect(block, "decisions", merger, "in")
    publish(graph, block, args.publish)
    table, page_due = LiveTable(log), -math.inf
    try:
        for message in listen(graph, [(block, "decisions"), (merger, "events")], [block]):
            found = to_dict(message)
            if "event" in found:
                log.events.append(found)
                continue
            log.add(found)
            emit(native.to_json_line(message) + "\n") if args.json else table.refresh()
            if time.monotonic() >= page_due:
                try:
                    log.write_page(args.report, weakest, facts)
                except (OSError, ValueError) as error:  # the survey is worth more than its page
                    warn(reason_of(error))
                page_due = time.monotonic() + 60
    except KeyboardInterrupt:
        pass  # the usual way to end a survey
    finally:
        if log.sweeps:
            with uninterrupted():
                deliver(
                    lambda: None if args.json else table.show(),
                    lambda: log.write_page(args.report, weakest, facts),
                )
            note(f"Report: {args.report}")
    if not log.sweeps and not is_ending():
        raise ValueError("nothing could be judged: the stream ended before the first channel")


def claim_outputs(args: argparse.Namespace) -> None:
    outputs = Outputs([args.plan, args.noise, *(args.template or ())])
    if args.record_noise:
        for file in noise_files(args.record_noise):
            outputs.claim(file, "the noise recording", NEW_FILE.check)
    else:
        outputs.claim(args.report, "the report", REPORT.check)


def run(args: argparse.Namespace) -> None:
    claim_outputs(args)
    channels = band_plan(args.plan)
    rate = args.rate or (2.4e6 if args.soapy is not None else 20e6)
    if args.record_noise:
        record(args, channels, rate, args.record_noise)
    elif args.noise:
        survey(args, channels, rate, args.noise)
    elif args.simulate:
        with tempfile.TemporaryDirectory() as folder:
            record(args, channels, rate, noise := os.path.join(folder, "noise.sigmf-meta"))
            survey(args, channels, rate, noise)
    else:
        raise ValueError(
            "a survey needs the receiver's noise: take the antenna off, run this with"
            " --record-noise noise.sigmf-meta, then put it back and give --noise noise.sigmf-meta"
        )

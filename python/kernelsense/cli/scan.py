from __future__ import annotations

import argparse
import collections
import contextlib
import heapq
import itertools
from typing import Any, Callable, Iterator

from .. import kernelsense_python as native
from ..base.flowgraphs import to_dict
from ..base.outputs import Outputs
from ..base.plots import check_plot
from ..kernelsense_python import DEFAULT
from ..recordings.annotations import annotation
from ..recordings.recording import Recording
from ..scanning.blocks import scanner_c
from ..scanning.csv_file import CSV_FILE, csv_rows
from ..scanning.emitters import EmitterTally
from ..scanning.scanner import RecordingScan, Transmission, require_judged, warn_of_unjudged
from .annotating import add_annotate_option, annotating, claim_annotations
from .inputs import add_recording_options, is_batch, open_input, refuse_unused, run_batch
from .output import Table, emit, note, progress
from .radios import add_radio_options, limited, open_radio, run_behind, uses_radio
from .scan_plot import ScanPlot
from .signals import uninterrupted

USUAL_PLOT = "kernelsense-scan.png"
BAND_COLUMNS = {"frequency": ">12.0f", "bandwidth": ">10.0f", "snr_db": ">7.1f"}
COLUMNS = {"time": ">17.6f", "duration": ">11.6f", **BAND_COLUMNS, "emitter": ">8", "match": ""}
EMITTER_COLUMNS = {"emitter": ">8", "count": ">7", "airtime": ">11.6f", **BAND_COLUMNS, "match": ""}
MOST_HELD = 20_000  # transmissions that wait to be put in order, which bounds the memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_options(parser, "*")
    parser.add_argument(
        "--template",
        action="append",
        default=[],
        help="a file from learn, or a built-in name, to name what it fits; give it again for more",
    )
    parser.add_argument(
        "--false-alarms-per-hour",
        type=float,
        default=DEFAULT.scan.false_alarms_per_hour,
        metavar="N",
        help="(default: %(default)g)",
    )
    parser.add_argument("--csv", metavar="FILE", help="also write the list as a spreadsheet")
    parser.add_argument(
        "--plot", help=f"the picture to save, or '' for none (default: {USUAL_PLOT})"
    )
    add_annotate_option(parser)
    add_radio_options(parser)


class Listing:
    """Prints each transmission, and passes those that have ended to the other outputs.

    From a file they are put in order of their starts. From a live stream they are not held back.
    """

    def __init__(self, as_json: bool, is_live: bool) -> None:
        self.outputs: list[Callable[[Transmission], None]] = []
        self._as_json, self._is_live = as_json, is_live
        self._table = Table(COLUMNS, as_json)
        self._emitters = collections.defaultdict[int, EmitterTally](EmitterTally)
        self._held: list[tuple[int, float, int, Transmission]] = []
        self._arrivals = itertools.count()

    def add(self, t: Transmission) -> None:
        if self._is_live:
            self._deliver([t])
        elif not t.ongoing:
            heapq.heappush(self._held, (t.start, t.frequency, next(self._arrivals), t))
            if len(self._held) > MOST_HELD:
                self.release(MOST_HELD // 2)

    def release(self, count: int = MOST_HELD) -> None:
        self._deliver([heapq.heappop(self._held)[-1] for _ in range(min(count, len(self._held)))])

    def _deliver(self, found: list[Transmission]) -> None:
        with uninterrupted():  # so that every output has the same
            for t in (t for t in found if not t.ongoing):
                self._emitters[t.emitter].add(t)
                for output in self.outputs:
                    output(t)
            self._table.rows(
                vars(t) | ({"duration": "ongoing"} if t.ongoing and not self._as_json else {})
                for t in found
            )

    def summarise(self) -> None:
        if self._emitters and not self._as_json:
            emit("\n")
            Table(EMITTER_COLUMNS, False).rows(
                {"emitter": number} | tally.row()
                for number, tally in sorted(self._emitters.items())
            )
        count = sum(tally.count for tally in self._emitters.values())
        note(f"Transmissions: {count}. Emitters: {len(self._emitters)}.")


@contextlib.contextmanager
def listing(args: argparse.Namespace, is_live: bool, started: float = 0) -> Iterator[Listing]:
    """However the run ends, what was found until then is delivered."""
    with contextlib.ExitStack() as stack:
        found = Listing(args.json, is_live)
        if args.csv:
            found.outputs.append(stack.enter_context(csv_rows(args.csv, started)))
        try:
            yield found
        except KeyboardInterrupt:
            stack.callback(found.summarise)
            raise
        finally:
            found.release()
    found.summarise()


def scan_of(args: argparse.Namespace, recording: Recording) -> RecordingScan:
    return RecordingScan(recording, args.false_alarms_per_hour, args.template)


def as_annotation(t: Transmission) -> dict[str, Any]:
    label = t.match or f"emitter {t.emitter}"
    comment = f"emitter {t.emitter}, SNR {t.snr_db:.1f} dB"
    band = t.frequency - t.bandwidth / 2, t.frequency + t.bandwidth / 2
    return annotation(t.start, t.length, label, comment, band)


def scan_recording(args: argparse.Namespace) -> None:
    recording = open_input(args, args.recordings[0])
    chunks = scan_of(args, recording)
    plot = ScanPlot(recording) if args.plot else None
    with (
        annotating(args.annotate, recording) as findings,
        listing(args, recording.count is None, recording.started or 0) as found,
        progress(recording),
    ):
        if args.annotate:
            found.outputs.append(lambda t: findings.annotations.append(as_annotation(t)))
        if plot:
            found.outputs.append(plot.add)
        for chunk, transmissions in chunks:
            with uninterrupted():
                for t in transmissions:
                    found.add(t)
                for start, end in chunks.scanner.unjudged() if args.annotate else ():
                    findings.pass_over(start, end)
                findings.judged_until = chunks.scanner.settled()
            if plot:
                plot.add_samples(chunk)
    warn_of_unjudged(chunks.scanner.counters())
    if plot:
        plot.save(args.plot)
        note(f"Plot: {args.plot}")


def scan_radio(args: argparse.Namespace) -> None:
    scanner = scanner_c(
        args.rate, args.false_alarms_per_hour, args.template, center_frequency=args.frequency
    )
    chain = [open_radio(args, args.rate, args.frequency).block, *limited(args, args.rate), scanner]
    with listing(args, True) as found:
        for message in run_behind(chain, "transmissions"):
            fields = to_dict(message)
            found.add(Transmission(*(fields[name] for name in native.TRANSMISSION_FIELDS)))
        require_judged(scanner.counters())
    warn_of_unjudged(scanner.counters())


def summarise(args: argparse.Namespace, path: str) -> dict[str, Any]:
    chunks = scan_of(args, open_input(args, path))
    emitters = collections.Counter(t.emitter for _, found in chunks for t in found if not t.ongoing)
    counters = chunks.scanner.counters()
    return {
        "transmissions": emitters.total(),
        "emitters": len(emitters),
        "unjudged": counters.lost / (counters.lost + counters.judged),
    }


def run(args: argparse.Namespace) -> int:
    live = uses_radio(args)
    if live or is_batch(args):
        args.plot = args.plot or None
        refuse_unused(args, "one recording", annotate=None, plot=None)
    if is_batch(args):
        refuse_unused(args, "one recording or a radio", csv=None)
        columns = {"transmissions": ">13", "emitters": ">8", "unjudged": ">8.1%"}
        return run_batch(args, summarise, columns)
    args.plot = USUAL_PLOT if args.plot is None and not live else args.plot
    outputs = Outputs([*args.recordings, *args.template])
    claim_annotations(args, outputs)
    if args.plot:
        outputs.claim(args.plot, "the plot", check_plot)
    if args.csv:
        outputs.claim(args.csv, "the spreadsheet", CSV_FILE.check)
    scan_radio(args) if live else scan_recording(args)
    return 0

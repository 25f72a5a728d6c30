from __future__ import annotations

import argparse
import contextlib

from gnuradio import gr

from .. import kernelsense_python as native
from ..base.flowgraphs import listen, to_dict
from ..kernelsense_python import DEFAULT
from .inputs import add_json_option
from .output import Table, emit, note, warn
from .radios import endpoint

COLUMNS = {
    "time": ">16.4f",
    "frequency": ">12.10g",
    "state": "<8",
    "sensors": ">7",
    "p_value": ">9.2g",
    "match": "",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sensors",
        nargs="+",
        metavar="SENSOR",
        help="HOST:PORT of a sense or survey with --publish; a bare port is on this machine",
    )
    parser.add_argument(
        "--pfa",
        type=float,
        default=DEFAULT.fusion.pfa,
        help="the chance of a false alarm in a fused decision (default: %(default)g)",
    )
    parser.add_argument(
        "--patience",
        type=float,
        default=DEFAULT.fusion.patience,
        metavar="SECONDS",
        help="the longest wait for a late sensor (default: %(default)g)",
    )
    parser.add_argument(
        "--slot",
        type=float,
        default=DEFAULT.fusion.slot,
        metavar="SECONDS",
        help="decisions this close in time are combined (default: one window)",
    )
    parser.add_argument(
        "--until-silent",
        type=float,
        metavar="SECONDS",
        help="end when there has been no result for this long",
    )
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    from gnuradio import zeromq

    addresses = [endpoint(address) for address in args.sensors]
    if len(set(addresses)) < len(addresses):
        raise ValueError("a sensor is named twice, which would count its evidence twice")
    graph, block = gr.top_block(), native.fusion(
        len(addresses), pfa=args.pfa, patience=args.patience, slot=args.slot
    )
    for i, address in enumerate(addresses):
        try:
            graph.msg_connect(zeromq.sub_msg_source(address), "out", block, f"in{i}")
        except RuntimeError as error:
            raise ValueError(f"cannot subscribe to {address}: {error}") from None
    note(
        f"Listening to {len(addresses)} sensors. The table shows each change of state."
        if not args.json
        else f"Listening to {len(addresses)} sensors."
    )
    table = Table(COLUMNS, False)
    last: dict[float, tuple[str, int]] = {}
    with contextlib.suppress(TimeoutError):
        for message in listen(graph, [(block, "decisions")], stall=args.until_silent):
            found = to_dict(message)
            if args.json:
                emit(native.to_json_line(message) + "\n")
            elif last.get(found["frequency"]) != (found["state"], found["sensors"]):
                table.row(found)
            last[found["frequency"]] = found["state"], found["sensors"]
    if not last:
        warn("no decision was heard, so nothing is known of the channel")

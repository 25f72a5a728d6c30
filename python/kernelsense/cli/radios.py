"""The options that choose a radio, and running a block behind it."""

from __future__ import annotations

import argparse
import dataclasses
import re
import time
from typing import Any, Callable, Iterator, Sequence

from gnuradio import gr

from ..base.arguments import sample_count
from ..base.flowgraphs import listen
from ..kernelsense_python import DEFAULT, same_rate
from ..simulation.radio import Transmitter, simulated_radio
from .inputs import refuse_unused

USUAL_GAIN = 30  # dB: within the range of every common radio
SOAPY_SETTLE = 0.3  # s: it sends no tags, and its drivers hold so long of old samples
SIMULATED_SETTLE = DEFAULT.scene.settle + 1e-3  # s: just over what it takes


@dataclasses.dataclass
class Radio:
    block: Any
    sample_rate: float
    command_port: str = "command"
    tagged: bool = DEFAULT.sweep.tagged
    settle: float = DEFAULT.sweep.settle


def add_radio_options(parser: argparse.ArgumentParser, required: bool = False) -> None:
    group = parser.add_argument_group("radio")
    choice = group.add_mutually_exclusive_group(required=required)
    choice.add_argument("--uhd", metavar="ARGS", help="a USRP, such as type=b200")
    choice.add_argument("--soapy", metavar="ARGS", help="a Soapy device, such as driver=rtlsdr")
    choice.add_argument(
        "--simulate",
        action="store_true",
        help="a simulated radio, with television in the US UHF band",
    )
    group.add_argument(
        "--gain",
        type=float,
        default=USUAL_GAIN,
        help=f"dB (default: {USUAL_GAIN}); record the noise at the same gain",
    )
    group.add_argument("--antenna", help="the radio's port, such as RX2")
    group.add_argument("--duration", help="how long to run, such as 90s or 24h")
    group.add_argument(
        "--seed",
        type=int,
        default=DEFAULT.sensing.seed,
        help="of the simulated radio, and of the simulation that sets a threshold",
    )


def uses_radio(args: argparse.Namespace) -> bool:
    """Also checks that there is exactly one source of samples."""
    chosen = args.uhd is not None or args.soapy is not None or bool(args.simulate)
    if chosen == bool(args.recordings):
        raise ValueError("give either a recording, or a radio with --uhd, --soapy or --simulate")
    if chosen and not (args.rate and args.frequency):
        raise ValueError("a radio needs --rate and --frequency")
    if not chosen:
        refuse_unused(args, "a radio", gain=USUAL_GAIN, antenna=None, duration=None)
    return chosen


def open_radio(
    args: argparse.Namespace,
    rate: float,
    frequency: float,
    scene: Sequence[Transmitter] | None = None,
    antenna: bool = True,
) -> Radio:
    if args.simulate:
        return Radio(
            simulated_radio(rate, frequency, scene=scene, antenna=antenna, seed=args.seed),
            rate,
            settle=SIMULATED_SETTLE,
        )
    try:
        radio = (
            _usrp(args, rate, frequency) if args.uhd is not None else _soapy(args, rate, frequency)
        )
    except (RuntimeError, LookupError) as error:
        raise ValueError(f"cannot open the radio: {error}") from None
    if not same_rate(radio.sample_rate, rate):
        raise ValueError(
            f"the radio cannot sample at {rate:.10g} S/s: its nearest rate is"
            f" {radio.sample_rate:.10g}"
        )
    return radio


def _usrp(args: argparse.Namespace, rate: float, frequency: float) -> Radio:
    from gnuradio import uhd

    source = uhd.usrp_source(args.uhd, uhd.stream_args(cpu_format="fc32", channels=[0]))
    source.set_samp_rate(rate)
    source.set_time_now(uhd.time_spec(time.time()), uhd.ALL_MBOARDS)
    source.set_center_freq(frequency, 0)
    source.set_gain(args.gain, 0)
    if args.antenna:
        source.set_antenna(args.antenna, 0)
    return Radio(source, source.get_samp_rate())


def _soapy(args: argparse.Namespace, rate: float, frequency: float) -> Radio:
    from gnuradio import soapy

    source = soapy.source(args.soapy, "fc32", 1, "", "", [""], [""])
    source.set_sample_rate(0, rate)
    source.set_frequency(0, frequency)
    if source.has_gain_mode(0):
        source.set_gain_mode(0, False)  # automatic gain would hide a change of level
    source.set_gain(0, args.gain)
    if args.antenna:
        source.set_antenna(0, args.antenna)
    return Radio(source, source.get_sample_rate(0), "cmd", tagged=False, settle=SOAPY_SETTLE)


def limited(args: argparse.Namespace, sample_rate: float) -> list[Any]:
    """The blocks that end a stream after --duration."""
    from gnuradio import blocks

    return (
        [blocks.head(gr.sizeof_gr_complex, sample_count(args.duration, sample_rate, "--duration"))]
        if args.duration
        else []
    )


def endpoint(address: str) -> str:
    """A bare port is on loopback, so nothing is exposed by accident."""
    if not address.isprintable() or not re.fullmatch(r"\d+|[^:/]+:\d+|(tcp|ipc)://.+", address):
        raise ValueError(f"'{address}' is not a port, HOST:PORT or tcp://HOST:PORT")
    return (
        address
        if "://" in address
        else f"tcp://{address}" if ":" in address else f"tcp://127.0.0.1:{address}"
    )


def publish(graph: Any, block: Any, address: str | None) -> None:
    """Sends a block's decisions to whoever subscribes to the address."""
    if address:
        from gnuradio import zeromq

        try:
            graph.msg_connect(block, "decisions", zeromq.pub_msg_sink(endpoint(address)), "in")
        except RuntimeError as error:
            raise ValueError(f"cannot publish on {address}: {error}") from None
        time.sleep(0.5)  # subscribers that are waiting need a moment to connect


def run_behind(
    chain: Sequence[Any],
    port: str,
    address: str | None = None,
    on_error: Callable[[str], None] | None = None,
) -> Iterator[Any]:
    """The messages of the last block of a chain. Its errors go to `on_error`, or are raised."""
    graph = gr.top_block()
    graph.connect(*chain)
    publish(graph, chain[-1], address)
    return listen(graph, [(chain[-1], port)], chain[-1:], on_error=on_error)

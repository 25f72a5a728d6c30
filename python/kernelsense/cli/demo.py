from __future__ import annotations

import argparse

import numpy as np

from .. import waveforms
from ..base.arguments import Array
from ..base.flowgraphs import play
from ..base.outputs import Outputs
from ..base.plots import STATE_COLOURS, check_plot, figure
from ..kernelsense_python import DEFAULT
from ..sensing.blocks import sensor_c
from ..templates.learning import learn
from .output import Table, deliver, emit, note

WINDOW = 43008
SNR_DB = -18.0
PFA = DEFAULT.sensing.pfa
SCHEDULE = [
    (False, 30),
    (True, 40),
    (False, 35),
    (True, 15),
    (False, 20),
    (True, 30),
    (False, 30),
]  # (on, windows)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plot", default="kernelsense-demo.png", help="where to save the plot")
    parser.add_argument("--seed", type=int, default=0, help="of the noise")


def receiver_noise(count: int, rng: np.random.Generator) -> Array:
    """Unit power, tilted across the band by 6 dB, with a DC spur as strong as the noise."""
    white = waveforms.white_noise(count + 1, rng)
    return waveforms.unit_power(white[1:] + np.complex64(0.2 + 0.26j) * white[:-1]) + np.complex64(
        0.8 - 0.6j
    )


def draw(path: str, received: Array, truth: Array, found: dict[str, Array]) -> None:
    from scipy import signal

    rate = waveforms.ATSC_RATE
    milliseconds = (np.arange(len(truth)) + 0.5) * WINDOW / rate * 1e3
    with figure(
        path,
        f"ATSC television {-SNR_DB:g} dB below the noise, judged every 4 ms",
        2,
        size=(10, 6.5),
    ) as (above, below):
        for on, label, colour in (
            (False, "transmitter off", "absent"),
            (True, "transmitter on", "present"),
        ):
            window = received.reshape(-1, WINDOW)[np.argmax(truth == on)]
            hertz, power = signal.welch(
                window, rate, nperseg=256, return_onesided=False, detrend=False
            )
            above.plot(
                np.fft.fftshift(hertz) / 1e6,
                10 * np.log10(np.fft.fftshift(power) * rate),
                lw=1,
                label=label,
                color=STATE_COLOURS[colour],
            )
        above.set(
            title="What a spectrum display shows of one window",
            xlabel="MHz from the centre",
            ylabel="dB",
            ylim=(-6, 8),
        )
        above.legend()
        below.fill_between(
            milliseconds,
            0,
            1,
            where=truth,
            step="mid",
            alpha=0.12,
            color=STATE_COLOURS["present"],
            transform=below.get_xaxis_transform(),
            label="truly on",
        )
        for state in np.unique(found["state"]):
            chosen = found["state"] == state
            below.plot(
                milliseconds[chosen],
                found["statistic"][chosen],
                ".",
                color=STATE_COLOURS[state],
                label=state,
            )
        below.plot(
            milliseconds,
            found["threshold"],
            "k--",
            lw=1,
            label=f"threshold for {PFA:.0%} false alarms",
        )
        below.set(
            title="What the sensor finds",
            xlabel="ms",
            ylabel="log-likelihood ratio",
            ylim=(None, found["statistic"].max() * 1.25),
        )
        below.legend(ncols=4, loc="upper center")


def show(truth: Array, found: dict[str, Array], samples_per_second: float) -> None:
    table = Table(
        {"from_ms": ">8.0f", "truth": "<6", "windows": ">8", "present": ">8", "absent": ">8"}, False
    )
    first = 0
    for on, count in SCHEDULE:
        states = found["state"][first : first + count].tolist()
        table.row(
            {
                "from_ms": first * WINDOW / waveforms.ATSC_RATE * 1e3,
                "truth": "on" if on else "off",
                "windows": count,
                "present": states.count("present"),
                "absent": states.count("absent"),
            }
        )
        first += count
    present = found["state"] == "present"
    emit(
        f"\nFound in {present[truth].sum()} of {truth.sum()} windows when on, with"
        f" {present[~truth].sum()} false alarms in {(~truth).sum()} when off (asked for"
        f" {PFA:.0%}).\n"
    )
    emit(
        f"The flowgraph ran at {samples_per_second / 1e6:.0f} MS/s,"
        f" {samples_per_second / waveforms.ATSC_RATE:.0f} times real time.\n"
    )


def run(args: argparse.Namespace) -> None:
    Outputs().claim(args.plot, "the plot", check_plot)
    rng = np.random.default_rng(args.seed)
    truth = np.concatenate([np.full(count, on) for on, count in SCHEDULE])
    note("Making ATSC television with gr-dtv, and learning it from another 0.1 s...")
    television = waveforms.atsc((len(truth) + 25) * WINDOW)
    template = learn(television[-25 * WINDOW :], waveforms.ATSC_RATE, name="atsc")
    on_air = waveforms.shifted(
        television[: len(truth) * WINDOW], 7e3 / waveforms.ATSC_RATE
    ) * truth.repeat(WINDOW)
    received = on_air * np.float32(10 ** (SNR_DB / 20)) + receiver_noise(len(on_air), rng)

    note(
        f"Sensing it {-SNR_DB:g} dB under coloured noise with a DC spur, 7 kHz off tune, in a"
        " flowgraph..."
    )
    sensor = sensor_c(
        template, receiver_noise(100 * WINDOW, rng), waveforms.ATSC_RATE, window=WINDOW, pfa=PFA
    )
    messages, elapsed = play(received, sensor, "decisions")
    found = {
        key: np.array([m[key] for m in messages]) for key in ("state", "statistic", "threshold")
    }

    deliver(
        lambda: show(truth, found, len(received) / elapsed),
        lambda: draw(args.plot, received, truth, found),
    )
    emit(f"Plot: {args.plot}\n")

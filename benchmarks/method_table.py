"""Prints the table of docs/choosing.md: ./run python benchmarks/method_table.py LTE NOISE

LTE is a recording of a cell at 1.92 MS/s, and NOISE one of a receiver's noise.
"""

import dataclasses
import math
import sys

from gnuradio import kernelsense as ks
from gnuradio.kernelsense.evaluation.measures import METHODS, Experiment, on_all_cores
from gnuradio.kernelsense.evaluation.trials import Scenario, builtin_scenario

WINDOW, PFA, TRIALS = 8192, 0.01, 300


def main() -> None:
    lte, noise = (ks.read_recording(path, sample_rate=1.92e6).samples for path in sys.argv[1:3])
    signals = {
        "ATSC": builtin_scenario("atsc"),
        "DVB-T": builtin_scenario("dvbt"),
        "real LTE": Scenario(lte, 1.92e6),
        "FM": builtin_scenario("fm"),
    }
    print("| signal | noise |", " | ".join(METHODS), "|\n" + "| --- " * (len(METHODS) + 2) + "|")
    for name, signal in signals.items():
        for kind, changes in {
            "white": {},
            "real": {"noise": noise},
            "white, ±1 dB": {"uncertainty_db": 1},
        }.items():
            scenario = dataclasses.replace(signal, max_offset=10e3, **changes)
            needed = on_all_cores(
                lambda method: Experiment(scenario, method, WINDOW, PFA, TRIALS)
                .curve()
                .needed_snr_db,
                METHODS,
            )
            print(
                f"| {name} | {kind} |",
                " | ".join("never" if math.isnan(snr) else f"{snr:.1f}" for snr in needed),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()

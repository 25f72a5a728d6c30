from __future__ import annotations

import argparse
import dataclasses
import json
import math
import os
from typing import Any, Iterable

import numpy as np

from ..base.arguments import hertz, sample_count, whole
from ..base.outputs import Outputs, marked_kind, write_file
from ..base.plots import check_plot, figure
from ..evaluation.kftm_paper import KftmPaper
from ..evaluation.measures import METHODS, Experiment, confidence_band, on_all_cores, window_needed
from ..evaluation.trials import SIGNALS, Scenario, builtin_scenario
from ..evaluation.tutorial import Tutorial
from ..kernelsense_python import DEFAULT
from ..recordings.opening import open_recording
from .inputs import add_json_option, explained
from .output import Table, deliver, note, progress_bar
from .signals import is_ending

MOST_SAMPLES = 1 << 24
NUMBERS = marked_kind("an evaluation's numbers", b'{\n "signal": ', b'{\n "kftm-figure-')
REQUESTED = np.geomspace(1e-3, 0.5, 14)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "signal",
        nargs="?",
        default="atsc",
        help=f"a strong recording, or {', '.join(SIGNALS)} (default: atsc)",
    )
    parser.add_argument(
        "--papers", action="store_true", help="redraw the figures of both papers instead"
    )
    parser.add_argument(
        "--noise", default="white", help="a recording of your receiver's noise (default: white)"
    )
    parser.add_argument("--format", help="of raw files")
    parser.add_argument("--rate", type=explained(hertz), help="of raw files")
    parser.add_argument(
        "--method",
        action="append",
        choices=METHODS,
        help="give it again for several (default: all)",
    )
    parser.add_argument("--window", default="8192", help="samples, or a time (default: 8192)")
    parser.add_argument(
        "--pfa", type=float, default=DEFAULT.sensing.pfa, help="(default: %(default)g)"
    )
    parser.add_argument(
        "--snr",
        type=float,
        metavar="DB",
        help="also find the window that the best method needs at this SNR",
    )
    parser.add_argument(
        "--offset",
        type=explained(hertz),
        default=0,
        metavar="HZ",
        help="give each trial a carrier offset up to this",
    )
    parser.add_argument("--multipath", action="store_true", help="give each trial two echoes")
    parser.add_argument("--fading", action="store_true", help="give each trial a Rayleigh fade")
    parser.add_argument(
        "--uncertainty",
        type=float,
        default=0,
        metavar="DB",
        help="vary the noise power by up to this",
    )
    parser.add_argument(
        "--trials", type=int, help="at each point (default: 400, or 1000 for the papers)"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "-o",
        "--output",
        default="kernelsense-evaluation",
        metavar="FOLDER",
        help="for the plots and numbers",
    )
    add_json_option(parser)


def scenario_of(args: argparse.Namespace) -> Scenario:
    if args.signal in SIGNALS and not os.path.exists(args.signal):
        scenario = builtin_scenario(args.signal)
    else:
        recording = open_recording(args.signal, format=args.format, sample_rate=args.rate)
        scenario = Scenario(recording.read(0, MOST_SAMPLES), recording.sample_rate)
    noise = (
        None
        if args.noise == "white"
        else open_recording(
            args.noise, usual_format=args.format, usual_rate=args.rate or scenario.sample_rate
        )
    )
    if noise and not math.isclose(noise.sample_rate, scenario.sample_rate, rel_tol=2e-4):
        note(
            f"warning: the noise, recorded at {noise.sample_rate:.10g} S/s, is treated as if at the"
            f" signal's {scenario.sample_rate:.10g}"
        )
    return dataclasses.replace(
        scenario,
        noise=noise.read(0, MOST_SAMPLES) if noise else None,
        max_offset=args.offset,
        multipath=args.multipath,
        fading=args.fading,
        uncertainty_db=args.uncertainty,
    )


def draw(path: str, title: str, results: list[dict[str, Any]], trials: int, roc_snr: float) -> None:
    def banded(axes: Any, x: Any, y: Any, count: int, **style: Any) -> None:
        (line,) = axes.plot(x, y, **style)
        axes.fill_between(x, *confidence_band(y, count), alpha=0.15, color=line.get_color())

    with figure(path, title, 1, 3, size=(15, 5)) as (by_snr, roc, promise):
        for r in results:
            banded(by_snr, r["snr_db"], r["detection"], trials, marker=".", label=r["method"])
            banded(roc, r["roc"][0], r["roc"][1], trials)
            banded(promise, REQUESTED, r["false_alarms"], 4 * trials)
        by_snr.set(
            xlabel="SNR in the whole band, dB",
            ylabel="detection probability",
            title="Detection, with 95% bands",
        )
        by_snr.legend()
        roc.set(
            xscale="log",
            xlabel="measured false-alarm probability",
            ylabel="detection probability",
            title=f"ROC at {roc_snr:.0f} dB",
        )
        promise.plot(REQUESTED, REQUESTED, "k--", lw=1)
        promise.set(
            xscale="log",
            yscale="log",
            ylim=(3e-4, 1),
            xlabel="requested",
            ylabel="measured",
            title="False alarms",
        )


def claim_outputs(args: argparse.Namespace, plots: Iterable[str]) -> None:
    os.makedirs(args.output, exist_ok=True)
    outputs = Outputs([args.signal, args.noise])
    outputs.claim(os.path.join(args.output, "numbers.json"), "the numbers", NUMBERS.check)
    for name in plots:
        outputs.claim(os.path.join(args.output, f"{name}.png"), "a plot", check_plot)


def save_numbers(args: argparse.Namespace, numbers: Any) -> None:
    plain = json.loads(json.dumps(numbers), parse_constant=lambda _: None)  # NaN is not JSON
    write_file(
        os.path.join(args.output, "numbers.json"), NUMBERS, json.dumps(plain, indent=1) + "\n"
    )
    note(f"Plots and numbers: {args.output}/")


def evaluate(args: argparse.Namespace, trials: int) -> None:
    scenario, methods = scenario_of(args), args.method or list(METHODS)
    window = sample_count(args.window, scenario.sample_rate, "--window")
    claim_outputs(args, ["evaluation"])

    def measure(method: str) -> dict[str, Any]:
        experiment = Experiment(scenario, method, window, args.pfa, trials, args.seed)
        curve = experiment.curve()
        rates = {
            "measured_pfa": float(np.mean(experiment.null_p_values < args.pfa)),
            "false_alarms": [float(np.mean(experiment.null_p_values < p)) for p in REQUESTED],
        }
        return {"method": method, **vars(curve), **rates, "roc": experiment.roc(roc_snr)}

    first = (
        Experiment(scenario, methods[0], window, args.pfa, min(trials, 100), args.seed)
        .curve()
        .needed_snr_db
    )
    roc_snr = args.snr if args.snr is not None else 0 if math.isnan(first) else round(first) - 1
    results = []
    with progress_bar(len(methods), "method") as bar:
        for result in on_all_cores(measure, methods):
            results.append(result)
            bar.update()
    results.sort(key=lambda r: np.nan_to_num(r["needed_snr_db"], nan=np.inf))
    numbers = {
        "signal": args.signal,
        "noise": args.noise,
        "window": window,
        "pfa": args.pfa,
        "trials": trials,
        "seed": args.seed,
        "roc_snr_db": roc_snr,
        "requested": REQUESTED.tolist(),
        "methods": results,
    }
    title = (
        f"{os.path.basename(args.signal)} in {os.path.basename(args.noise)} noise, windows of"
        f" {window} samples"
    )
    deliver(
        lambda: show(args, results),
        lambda: find_window(args, scenario, numbers),
        lambda: save_numbers(args, numbers),
        lambda: draw(os.path.join(args.output, "evaluation.png"), title, results, trials, roc_snr),
    )


def show(args: argparse.Namespace, results: list[dict[str, Any]]) -> None:
    table = Table({"method": "<16", "needed_snr_db": ">13.1f", "measured_pfa": ">12.4f"}, args.json)
    for r in results:
        table.row({key: r[key] for key in ("method", "needed_snr_db", "measured_pfa")})
    note(
        "The SNR is for nine detections in ten."
        + (
            ""
            if args.uncertainty
            else " Energy is told the exact noise power here: see --uncertainty."
        )
    )


def find_window(args: argparse.Namespace, scenario: Scenario, numbers: dict[str, Any]) -> None:
    """Adds the window that the best method needs at --snr to the numbers."""
    if args.snr is None or is_ending():
        return
    ranked = (r["method"] for r in numbers["methods"])
    best = next((name for name in ranked if name != "energy" or args.uncertainty), "energy")
    needed = numbers["window_needed"] = window_needed(
        scenario, best, args.snr, args.pfa, numbers["trials"], args.seed
    )
    length = (
        f"{needed} samples ({1e3 * needed / scenario.sample_rate:.3g} ms)"
        if needed
        else "more samples than these recordings can test"
    )
    note(f"At {args.snr:g} dB, {best} needs a window of {length}.")


def redraw_papers(args: argparse.Namespace, trials: int) -> None:
    papers = {"kftm": KftmPaper(trials, args.seed), "tutorial": Tutorial(trials, args.seed)}
    figures = {
        f"{name}-{key.replace('_', '-')}": getattr(paper, key)
        for name, paper in papers.items()
        for key in dir(paper)
        if key.startswith("figure_")
    }
    claim_outputs(args, figures)
    numbers = {}
    try:
        with progress_bar(len(figures), "figure") as bar:
            for name, plot in figures.items():
                with figure(
                    os.path.join(args.output, f"{name}.png"), plot.__doc__, size=(7, 4.8)
                ) as axes:
                    numbers[name] = plot(axes)
                    axes.legend()
                bar.update()
    finally:
        if numbers:
            save_numbers(args, numbers)


def run(args: argparse.Namespace) -> None:
    trials = whole(
        args.trials if args.trials is not None else 1000 if args.papers else 400, "--trials", 24
    )
    (redraw_papers if args.papers else evaluate)(args, trials)

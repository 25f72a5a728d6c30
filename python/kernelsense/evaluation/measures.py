"""How often a method detects, and how often it is wrong."""

from __future__ import annotations

import dataclasses
import math
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, Iterable, Iterator, Sequence, TypeVar

import numpy as np

from ..base.arguments import Array
from ..kernelsense_python import Kernel
from ..sensing.decisions import Decisions
from ..sensing.sensor import Sensor
from ..templates.learning import learn
from .trials import Scenario

T = TypeVar("T")
U = TypeVar("U")

METHODS: dict[str, dict[str, Any]] = {
    "spectral": {},
    "spectral-deep": {"deep": True},
    "kftm-2": {"method": "kftm", "kernel": Kernel.polynomial(2, 1)},
    "kftm-3-centered": {"method": "kftm", "kernel": Kernel.polynomial(3, 1), "centered": True},
    "kftm-gaussian": {"method": "kftm", "kernel": Kernel.gaussian()},
    "ftm": {"method": "ftm"},
    "energy": {"method": "energy"},
    "mme": {"method": "mme"},
    "agm": {"method": "agm"},
}


def on_all_cores(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    threads = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        yield from threads.map(work, items)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def confidence_band(shares: Sequence[float], trials: int) -> tuple[Array, Array]:
    """Clopper and Pearson's, at 95%."""
    from scipy import stats

    counts = np.round(np.asarray(shares) * trials)
    return np.nan_to_num(stats.beta.ppf(0.025, counts, trials - counts + 1)), np.nan_to_num(
        stats.beta.ppf(0.975, counts + 1, trials - counts), nan=1
    )


class Experiment:
    """One method on one scenario. Every method sees the same trials, given the same seed."""

    def __init__(
        self, scenario: Scenario, method: str, window: int, pfa: float, trials: int, seed: int = 0
    ) -> None:
        if trials * window > 1 << 27:
            raise ValueError(
                f"{trials} trials of {window} samples are too many to hold: their product must be"
                " under 2^27"
            )
        learning = dict(METHODS[method])
        deep = learning.pop("deep", False)
        template = learn(scenario.training(), scenario.sample_rate, **learning)
        self._sensor = Sensor(
            template,
            scenario.calibration(),
            window=window,
            pfa=pfa,
            deep=deep,
            max_offset=2 * scenario.max_offset or None,
        )
        rng = np.random.default_rng(seed)
        self._signal, self._noise = scenario.signal_windows(
            trials, window, rng
        ), scenario.noise_windows(trials, window, rng)
        null = [
            self._sensor.push(scenario.noise_windows(trials, window, rng).ravel()) for _ in range(4)
        ]
        self._combines = template.method == "spectral"
        self.null_statistics = np.concatenate([self._statistics(d) for d in null])
        self.null_p_values = np.concatenate([d.p_value for d in null])
        # A method that breaks its promise is held to the threshold that would have kept it.
        kept = np.mean(self.null_p_values < pfa) <= pfa + 3 * math.sqrt(pfa / (4 * trials))
        self._least = -math.inf if kept else np.nanquantile(self.null_statistics, 1 - pfa)

    def _statistics(self, found: Decisions) -> Array:
        """Each kind of evidence has a scale of its own, so only the p-value ranks them together."""
        return -found.p_value if self._combines else found.statistic

    def decisions(self, snr_db: float, trials: int | None = None) -> Decisions:
        return self._sensor.push(
            (self._signal[:trials] * np.float32(10 ** (snr_db / 20)) + self._noise[:trials]).ravel()
        )

    def detection(self, snr_db: float, trials: int | None = None) -> float:
        found = self.decisions(snr_db, trials)
        return float(np.mean((found.state == "present") & (self._statistics(found) > self._least)))

    def roc(self, snr_db: float) -> tuple[list[float], list[float]]:
        rates = np.geomspace(2 / len(self.null_statistics), 1, 40)
        statistics = self._statistics(self.decisions(snr_db))
        return rates.tolist(), [
            float(np.mean(statistics >= limit))
            for limit in np.nanquantile(self.null_statistics, 1 - rates)
        ]

    def curve(self, target: float = 0.9) -> Curve:
        """Detection against SNR, a decibel apart, from under 30% to over the target."""
        snr = next((s for s in range(-36, 31, 3) if self.detection(s, 24) >= 0.6), 30)
        points = {snr: self.detection(snr)}
        while points[min(points)] > 0.3 and min(points) > -45:
            points[min(points) - 1] = self.detection(min(points) - 1)
        while points[max(points)] < (1 + target) / 2 and max(points) < min(30, snr + 16):
            points[max(points) + 1] = self.detection(max(points) + 1)
        snrs = sorted(points)
        rising = np.maximum.accumulate([points[s] for s in snrs])
        above = int(np.argmax(rising >= target))
        needed = (
            float(
                np.interp(
                    target,
                    rising[max(0, above - 1) : above + 1],
                    snrs[max(0, above - 1) : above + 1],
                )
            )
            if rising[-1] >= target
            else math.nan
        )
        return Curve(snrs, [points[s] for s in snrs], needed)


@dataclasses.dataclass
class Curve:
    snr_db: list[int]
    detection: list[float]
    needed_snr_db: float  # NaN if the target was not reached


def window_needed(
    scenario: Scenario,
    method: str,
    snr_db: float,
    pfa: float,
    trials: int,
    seed: int,
    target: float = 0.9,
) -> int | None:
    """The shortest window that reaches the target, to a fifth, or None if the data cannot show
    one.
    """

    def enough(window: float) -> bool:
        return (
            Experiment(
                scenario,
                method,
                round(window / 64) * 64,
                pfa,
                min(trials, int((1 << 26) / window)),
                seed,
            ).detection(snr_db)
            >= target
        )

    longest = min(
        1 << 19,
        len(scenario.signal) // 4,
        math.inf if scenario.noise is None else len(scenario.noise) // 16,
    )
    window = 4096.0 if method in ("mme", "agm") else 256.0
    shortest = window
    while window <= longest and not enough(window):
        window *= 2
    if window > longest:
        return None
    for step in (2**0.5, 2**0.25):
        if window > shortest and enough(window / step):
            window /= step
    return round(window / 64) * 64

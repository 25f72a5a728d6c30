"""The nine figures of "Kernel Feature Template Matching for Spectrum Sensing".

Each function draws on its axes and returns its numbers. The signal is ATSC from gr-dtv as
real samples at 21.52 MS/s, with its own phase in each trial and a carrier within 10 kHz.
"""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

import numpy as np

from .. import waveforms
from ..base.arguments import Array
from ..kernelsense_python import Kernel, theory
from ..stats.kernels import gram, kftm_similarity
from .measures import Experiment, on_all_cores
from .trials import builtin_scenario

FRAME, RECEIVED, TRAINING = 32, 312, 625  # n, N and M
WINDOW = FRAME * RECEIVED
SNRS = (-4, -8, -12, -16)
RATES = np.geomspace(0.01, 0.5, 12)
KERNELS = {
    "ftm": Kernel.linear(),
    "gaussian": Kernel.gaussian(50 / np.sqrt(2)),
    "polynomial": Kernel.polynomial(2, 1),
}
Numbers = dict[str, Any]


class KftmPaper:
    def __init__(self, trials: int, seed: int) -> None:
        self._trials, self._seed = trials, seed
        self._white = dataclasses.replace(builtin_scenario("atsc-if"), max_offset=10e3)
        self._null = functools.cache(self._similarities_in_noise)

    def _experiments(
        self, scenario: Any, methods: list[str], pfa: float, window: int = WINDOW
    ) -> dict[str, Any]:
        def run(method: str) -> tuple[Experiment, Any]:
            experiment = Experiment(
                scenario,
                method,
                window,
                pfa,
                self._trials * WINDOW // max(WINDOW, window // 2),
                self._seed,
            )
            return experiment, experiment.curve()

        return dict(zip(methods, on_all_cores(run, methods)))

    def _similarities_in_noise(self, name: str, snr_db: int) -> Array:
        """Of Algorithm 1 with nothing rescaled, so that the noise power is free to matter."""
        training = waveforms.unit_power(self._white.training())[: FRAME * TRAINING].reshape(
            -1, FRAME
        )
        noise = np.random.default_rng([self._seed, -snr_db]).standard_normal(
            (self._trials, RECEIVED, FRAME)
        ) * 10 ** (-snr_db / 20)
        return np.array(
            list(
                on_all_cores(
                    lambda y: kftm_similarity(KERNELS[name], training, y, centered=name != "ftm"),
                    noise,
                )
            )
        )

    def figure_1(self, axes: Any) -> Numbers:
        """ROC curves in white noise at -16 dB"""
        results = self._experiments(self._white, ["spectral", "kftm-2", "ftm", "mme", "agm"], 0.1)
        for method, (experiment, _) in results.items():
            axes.plot(*experiment.roc(-16), label=method, ls="--" if method == "spectral" else "-")
        axes.set(xlabel="false-alarm probability", ylabel="detection probability")
        halfway = {
            method: experiment.curve(0.5).needed_snr_db
            for method, (experiment, _) in results.items()
        }
        longer = self._experiments(self._white, ["spectral", "kftm-2"], 0.1, 86016)
        return {"needed_snr_db_for_half": halfway} | {
            name: {method: curve.needed_snr_db for method, (_, curve) in found.items()}
            for name, found in (("needed_snr_db", results), ("needed_snr_db_in_4_ms", longer))
        }

    def figure_2(self, axes: Any) -> Numbers:
        """Detection at 1% false alarms in coloured noise: AR(1) with memory 0.5"""
        from scipy import signal

        coloured = signal.lfilter(
            [1], [1, -0.5], np.random.default_rng(self._seed).standard_normal(1 << 23)
        ).astype(np.float32)
        results = self._experiments(
            dataclasses.replace(self._white, noise=coloured),
            ["spectral", "kftm-3-centered", "kftm-2", "ftm", "mme", "agm"],
            0.01,
        )
        for method, (_, curve) in results.items():
            axes.plot(
                curve.snr_db, curve.detection, ".--" if method == "spectral" else ".-", label=method
            )
        axes.set(xlabel="SNR, dB", ylabel="detection probability")
        return {
            "needed_snr_db": {method: curve.needed_snr_db for method, (_, curve) in results.items()}
        }

    def figure_3(self, axes: Any) -> Numbers:
        """|rho| of the centred linear kernel, with n = 256, N = 78 and M = 156"""
        rng = np.random.default_rng(self._seed)
        training = self._white.training()[: 256 * 156].reshape(-1, 256)
        noise = self._white.noise_windows(self._trials, 256 * 78, rng)
        numbers: Numbers = {}
        on_air = noise + 10 * self._white.signal_windows(self._trials, 256 * 78, rng)
        for name, received, centered in (
            ("H0", noise, True),
            ("H1 at 20 dB", on_air, True),
            ("the same, not centred", on_air, False),
        ):
            values = [
                kftm_similarity(Kernel.linear(), training, y.reshape(-1, 256), centered=centered)
                for y in received
            ]
            axes.plot(values, ".", ms=3, label=name)
            numbers[name] = {"mean": np.mean(values), "deviation": np.std(values)}
        axes.set(xlabel="trial", ylabel="|rho|")
        frames = received[0].reshape(-1, 256)
        spectrum = np.linalg.eigvalsh(gram(Kernel.linear(), frames - frames.mean(axis=0))) / len(
            frames
        )
        radius, gap = np.linalg.norm(frames, axis=1).max(), spectrum[-1] - spectrum[-2]
        return numbers | {
            "bound_at_epsilon_0.5": theory.concentration_bound(
                Kernel.linear(), 0.5, len(frames), radius, gap, centered=True
            )
        }

    def figure_4(self, axes: Any) -> Numbers:
        """The exact density f and its Gaussian approximation h"""
        rho = np.linspace(-0.999, 0.999, 400)
        for n in (16, 32, 64):
            (line,) = axes.plot(rho, theory.ftm_density(rho, n), label=f"f, n = {n}")
            axes.plot(
                rho,
                theory.gaussian_density(rho, n),
                "--",
                color=line.get_color(),
                label=f"h, n = {n}",
            )
        axes.set(xlabel="rho", ylabel="density")
        return {
            "true_pfa_of_gaussian_threshold": {
                str(p): theory.ftm_p_value(theory.gaussian_threshold(p, FRAME), FRAME)
                for p in (0.1, 0.01, 1e-6)
            }
        }

    def _dimension(self, name: str) -> float:
        if name == "gaussian":
            return float(
                theory.effective_dimension(np.concatenate([self._null(name, snr) for snr in SNRS]))
            )
        return float(theory.quadratic_dimension(FRAME)) if name == "polynomial" else FRAME

    def _density(self, axes: Any, name: str) -> Numbers:
        from scipy import stats

        values, dimension = self._null(name, -8), self._dimension(name)
        signed = values * np.random.default_rng(self._seed).choice(
            [-1, 1], len(values)
        )  # an eigenvector's sign is arbitrary
        rho = np.linspace(-0.8, 0.8, 300)
        axes.hist(signed, 40, density=True, alpha=0.3, label="simulated")
        axes.plot(rho, stats.gaussian_kde(signed)(rho), label="its smoothed density")
        axes.plot(
            rho, theory.gaussian_density(rho, dimension), "k--", label=f"N(0, 1/{dimension:.0f})"
        )
        axes.set(xlabel="rho", ylabel="density")
        return {
            "dimension": dimension,
            "kolmogorov_distance": stats.kstest(
                values, stats.halfnorm(scale=dimension**-0.5).cdf
            ).statistic,
        }

    def _thresholds(self, axes: Any, name: str) -> Numbers:
        for snr in SNRS:
            axes.semilogx(
                RATES,
                np.quantile(self._null(name, snr), 1 - RATES),
                ".-",
                label=f"simulated, {snr} dB",
            )
        axes.semilogx(
            RATES, theory.gaussian_threshold(RATES, self._dimension(name)), "k--", label="theory"
        )
        axes.set(xlabel="false-alarm probability", ylabel="threshold")
        threshold = theory.gaussian_threshold(0.1, self._dimension(name))
        return {
            "true_pfa_at_0.1_by_snr": {
                str(snr): np.mean(self._null(name, snr) > threshold) for snr in SNRS
            }
        }

    def figure_5(self, axes: Any) -> Numbers:
        """The null density of FTM"""
        return self._density(axes, "ftm")

    def figure_6(self, axes: Any) -> Numbers:
        """The null density of centred Gaussian KFTM"""
        return self._density(axes, "gaussian")

    def figure_7(self, axes: Any) -> Numbers:
        """Thresholds of FTM, and equation (41)"""
        return self._thresholds(axes, "ftm")

    def figure_8(self, axes: Any) -> Numbers:
        """Thresholds of centred Gaussian KFTM, and equation (43)"""
        return self._thresholds(axes, "gaussian")

    def figure_9(self, axes: Any) -> Numbers:
        """Thresholds of centred polynomial KFTM, and equation (44)"""
        return self._thresholds(axes, "polynomial")

"""Figures 3 to 6 of "Kernel-Based Methods for Hypothesis Testing"."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..base.arguments import Array
from ..kernelsense_python import Kernel
from ..stats.hypothesis import two_sample_test
from ..stats.kernels import gram

KERNEL = Kernel.gaussian(0.5)  # exp(-2 (x - y)^2)
GRID = np.linspace(-6, 6, 601)


class Tutorial:
    def __init__(self, trials: int, seed: int) -> None:
        self._trials, self._seed = trials, seed

    @staticmethod
    def _spectrum() -> tuple[Array, Array]:
        """Of the uncentred operator under N(0, 1), by quadrature: eigenvalues, and eigenfunctions
        in columns.
        """
        weights = np.exp(-(GRID**2) / 2)
        roots, k = np.sqrt(weights / weights.sum()), gram(KERNEL, GRID)
        values, vectors = np.linalg.eigh(k * roots * roots[:, np.newaxis])
        return values[:-21:-1], (k * roots) @ vectors[:, :-21:-1] / values[:-21:-1]

    def figure_3(self, axes: Any) -> dict[str, Any]:
        """Five points' embeddings, and their mean element"""
        points = np.random.default_rng(self._seed).uniform(-5, 5, 5)
        bumps = gram(KERNEL, GRID, points)
        axes.plot(GRID, bumps, lw=1)
        axes.plot(GRID, bumps.mean(axis=1), "k", lw=2, label="mean element")
        axes.set(xlabel="x")
        return {"points": points.tolist()}

    def figure_4(self, axes: Any) -> dict[str, Any]:
        """The first three eigenfunctions"""
        for p, function in enumerate(self._spectrum()[1].T[:3]):
            axes.plot(GRID, function * np.sign(function[350]), label=f"e{p + 1}")
        axes.set(xlabel="x", xlim=(-4, 4))
        return {}

    def figure_5(self, axes: Any) -> dict[str, Any]:
        """The spectrum of the covariance operator"""
        values, order = self._spectrum()[0], np.arange(1, 21)
        total = 0.25 + 2 + np.sqrt(0.25**2 + 2 * 0.25 * 2)  # a + b + c of the Hermite expansion
        axes.semilogy(order, values, "o", label="measured")
        axes.semilogy(
            order,
            np.sqrt(0.5 / total) * (2 / total) ** (order - 1),
            "k--",
            label="geometric, in closed form",
        )
        axes.set(xlabel="p", ylabel="eigenvalue", xticks=order[1::2])
        return {"ratio": values[5] / values[4], "closed_form_ratio": 2 / total}

    def figure_6(self, axes: Any) -> dict[str, Any]:
        """MMD's null law and its bootstrap, for 100 + 100 normal points"""
        from scipy import stats

        def statistic(pooled: Array) -> float:
            return two_sample_test(
                pooled[:100], pooled[100:], kernel=KERNEL, calibration="moments"
            ).statistic

        rng = np.random.default_rng(self._seed)
        sample = rng.standard_normal(200)
        true = np.array([statistic(rng.standard_normal(200)) for _ in range(4 * self._trials)])
        bootstrap = np.array([statistic(rng.choice(sample, 200)) for _ in range(4 * self._trials)])
        bins = np.linspace(-2.5, 8, 43)
        axes.hist(bootstrap, bins, density=True, alpha=0.4, label="bootstrap of one sample")
        axes.hist(true, bins, density=True, histtype="step", color="k", label="true")
        axes.set(xlabel="unbiased statistic", ylabel="density")
        return {
            "kolmogorov_distance": stats.ks_2samp(true, bootstrap).statistic,
            "true_level_of_bootstrap_5%": np.mean(true > np.quantile(bootstrap, 0.95)),
        }

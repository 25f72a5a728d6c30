"""Ranks the restarts of an ICA by how independent their outputs are. Needs scikit-learn."""

import itertools
import warnings

import numpy as np
from gnuradio import kernelsense as ks
from sklearn.decomposition import FastICA


def main() -> None:
    rng = np.random.default_rng(0)
    sources = np.c_[rng.uniform(-1, 1, 600), rng.laplace(size=600), rng.choice([-1.0, 1.0], 600)]
    mixed = sources @ rng.standard_normal((3, 3))
    warnings.simplefilter("ignore")  # the restarts are cut short, so that they differ
    restarts = []
    for seed in range(8):
        outputs = FastICA(
            3, whiten="unit-variance", max_iter=1 + seed % 4, random_state=seed
        ).fit_transform(mixed)
        tests = [
            ks.independence_test(a, b, resamples=199)
            for a, b in itertools.combinations(outputs.T, 2)
        ]
        likeness = np.abs(np.corrcoef(outputs.T, sources.T)[:3, 3:]).max(axis=0).min()
        restarts.append(
            (sum(t.statistic for t in tests), min(t.p_value for t in tests), likeness, seed)
        )
    print("restart      HSIC  least p  worst match to a true source")
    for hsic, p_value, likeness, seed in sorted(restarts):
        print(f"{seed:7}  {hsic:8.5f}  {p_value:7.3f}  {likeness:.3f}")


if __name__ == "__main__":
    main()

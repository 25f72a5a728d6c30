"""Checks results against hyppo and ruptures: ./run python benchmarks/against_peers.py PYTHON

PYTHON is an interpreter that has them.
"""

import json
import subprocess
import sys

import numpy as np
from gnuradio import kernelsense as ks

THEIRS = """
import json, sys, numpy as np, ruptures
from hyppo.independence import Hsic
from hyppo.ksample import Hotelling
x, y, series = map(np.array, json.load(sys.stdin))
cost = ruptures.costs.CostRbf(gamma=0.125).fit(np.r_[x, y])
cuts = ruptures.KernelCPD("rbf", params={"gamma": 0.125}).fit_predict(series, n_bkps=12)
print(json.dumps({
    "hsic": Hsic(bias=True, gamma=0.125).statistic(x, y),
    "hotelling": Hotelling().statistic(x, y),
    "mmd_biased": cost.error(0, 200) - cost.error(0, 100) - cost.error(100, 200),
    "cuts": [int(c) for c in cuts[:-1]],
}))
"""


def main() -> None:
    rng, kernel = np.random.default_rng(0), ks.Kernel.gaussian(2)
    x = rng.standard_normal((100, 8))
    y, series = x**2 + rng.standard_normal((100, 8)), rng.standard_normal(
        (2000, 2)
    ) + 0.4 * rng.standard_normal((10, 2)).repeat(200, axis=0)
    theirs = json.loads(
        subprocess.check_output(
            [sys.argv[1], "-c", THEIRS],
            input=json.dumps([a.tolist() for a in (x, y, series)]),
            text=True,
        )
    )
    hsic = [
        ks.independence_test(a, b, kernel=kernel).statistic for a, b in ((x, y), (x, x), (y, y))
    ]
    ours = {  # each in the peer's own scaling
        "hsic": np.sqrt(hsic[0] / np.sqrt(hsic[1] * hsic[2])),
        "hotelling": (
            ks.two_sample_test(x, y, statistic="hotelling").statistic * (200 - 8 - 1) / (200 * 8)
        ),
        "mmd_biased": ks.two_sample_test(x, y, statistic="mmd_biased", kernel=kernel).statistic / 4,
    }
    for name, value in ours.items():
        print(f"{name}: {value:.8g} here, {theirs[name]:.8g} there")
    k = ks.gram(kernel, series)
    costs = [
        sum(b - a - k[a:b, a:b].sum() / (b - a) for a, b in zip([0, *cuts], [*cuts, len(k)]))
        for cuts in (ks.segment(series, kernel=kernel, cuts=12), theirs["cuts"])
    ]
    print(f"cost of 12 cuts: {costs[0]:.8g} here, {costs[1]:.8g} there")
    assert (
        np.allclose(list(ours.values()), [theirs[name] for name in ours])
        and costs[0] <= costs[1] + 1e-9
    )


if __name__ == "__main__":
    main()

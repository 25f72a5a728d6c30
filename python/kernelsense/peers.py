"""The same jobs done with other libraries, for `kernelsense bench` to time.

It needs no GNU Radio, so any Python can run it: `python -P peers.py JOB VARIANT SIZE` prints the
seconds
taken and the peer's name, or nothing if its library is missing.
"""

from __future__ import annotations

import sys
import time
from typing import Any, Callable

Job = Callable[[], Any]


def best_time(job: Job, budget: float = 1.0) -> float:
    """The quickest of as many runs as fit the budget, and of two at least unless they are slow."""
    times: list[float] = []
    while sum(times) < budget or (len(times) < 2 and sum(times) < 20):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def kftm(kind: str, windows: int) -> tuple[str, Job]:
    import numpy as np

    rng = np.random.default_rng(0)
    x, weights = rng.standard_normal((625, 32), np.float32), rng.standard_normal(625, np.float32)

    def kernel(a: Any, b: Any) -> Any:
        k = a @ b.T
        if kind == "gaussian":
            k -= (a * a).sum(axis=1)[:, None] / 2
            k -= (b * b).sum(axis=1) / 2
            k *= np.float32(1 / 64)
            return np.exp(k, out=k)
        k += 1
        return np.multiply(k, k, out=k) if kind == "2" else np.multiply(k * k, k, out=k)

    def similarity(window: Any) -> Any:
        y = ((window - window.mean()) / window.std()).reshape(-1, 32)
        k, v, value = kernel(y, y), np.full(len(y), len(y) ** -0.5, np.float32), 1.0
        for _ in range(100):  # power iteration
            product = k @ v
            value, before = float(np.sqrt(product @ product)), v
            v = product / np.float32(value)
            if v @ before > 1 - 1e-5:
                break
        return abs(weights @ kernel(x, y) @ v) / np.sqrt(value)

    samples = rng.standard_normal((windows, 9984), np.float32)
    return "NumPy", lambda: [similarity(window) for window in samples]


def spectral(window: str, windows: int) -> tuple[str, Job]:
    import numpy as np
    from scipy import fft, special

    size = int(window) // 256 * 256
    rng = np.random.default_rng(0)
    samples = rng.standard_normal((windows, 2 * int(window)), np.float32).view(np.complex64)
    whitening, shape = np.ones(size, np.float32), rng.standard_normal((256, 3), np.float32)
    taps, reach = (1 / (np.arange(16) - 7.5)).astype(np.float32), size // 430

    def score(x: Any) -> Any:
        x = x - x.mean()
        level = np.vdot(x, x).real
        bins = fft.fft(x[:size], overwrite_x=True)
        white = (bins.real**2 + bins.imag**2) * whitening
        cells = white.reshape(256, -1).mean(axis=1)
        near = bins[size // 4 - reach : size // 4 + reach]
        pilots = (
            np.abs(np.concatenate([near, np.convolve(near, taps, "valid")])) ** 2 / cells.mean()
        )
        match = (np.minimum(cells / cells.mean(), 1.5) - 1) @ shape
        return (
            level,
            white.max(),
            cells.reshape(8, -1).mean(axis=1).max(),
            special.logsumexp(2 * np.sqrt(14 * pilots) + match.max()),
        )

    return "NumPy, SciPy", lambda: [score(x) for x in samples]


def two_samples(count: int) -> Any:
    import numpy as np

    return np.random.default_rng(0).standard_normal((2, count, 8))


def gram(dims: str, count: int) -> tuple[str, Job]:
    import numpy as np
    from sklearn.metrics.pairwise import rbf_kernel

    x, y = np.random.default_rng(0).standard_normal((2, count, int(dims)))
    return "scikit-learn", lambda: rbf_kernel(x, y)


def test(statistic: str, count: int) -> tuple[str, Job]:
    from hyppo.independence import Hsic
    from hyppo.ksample import MMD

    x, y = two_samples(count)
    return "hyppo", lambda: (MMD if statistic == "mmd" else Hsic)().test(x, y, reps=199, auto=False)


def segment(dims: str, count: int) -> tuple[str, Job]:
    import numpy as np
    import ruptures

    x = np.random.default_rng(0).standard_normal((count, int(dims)))
    return "ruptures", lambda: ruptures.KernelCPD("rbf", params={"gamma": 0.1}).fit_predict(
        x, n_bkps=10
    )


JOBS = {job.__name__: job for job in (kftm, spectral, gram, test, segment)}

if __name__ == "__main__":
    try:
        name, job = JOBS[sys.argv[1]](sys.argv[2], int(sys.argv[3]))
    except ImportError:
        sys.exit(0)
    print(best_time(job), name)

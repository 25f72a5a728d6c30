"""The same jobs done with other libraries, in single precision where they can be.

It needs no GNU Radio, so any Python can run it. `python -I peers.py JOB VARIANT SIZES` prints, for
each size, the seconds that the fastest peer took and its name. The peers leave out calibration
and the checks for `other` and `invalid`, so they do less than we do.
"""

from __future__ import annotations

import contextlib
import json
import sys
import time
from typing import Any, Callable, Iterator

import numpy as np

Job = Callable[[], Any]
Peers = Iterator[tuple[str, Job]]
PERMUTATIONS = 999


def best_time(job: Job, budget: float = 0.4) -> float:
    """The quickest of as many runs as fit the budget, and of three unless they are slow."""
    times: list[float] = []
    while sum(times) < budget or (len(times) < 3 and sum(times) < 3):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def normal(*shape: int) -> Any:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def noise(count: int, iq: bool = True) -> Any:
    return normal(2 * count).view(np.complex64) if iq else normal(count)


def steps(count: int, dims: int) -> Any:
    """Eleven segments."""
    return normal(count, dims) + np.arange(count)[:, None] * 11 // count % 2


def batches(samples: Any, window: int) -> list[Any]:
    """Windows in rows, as many at a time as stay in cache."""
    rows = samples[: len(samples) // window * window].reshape(-1, window)
    each = max(1, 65536 // window)
    return [rows[i : i + each] for i in range(0, len(rows), each)]


def gaussian(a: Any, b: Any, gamma: float) -> Any:
    k = (a * (2 * gamma)) @ b.T
    k -= gamma * np.einsum("ij,ij->i", a, a)[:, None]
    k -= gamma * np.einsum("ij,ij->i", b, b)
    return np.exp(k, out=k)


def spectral_score(window: int, iq: bool) -> Callable[[Any], Any]:
    from scipy import fft

    size = next(n for n in range(window // 512 * 512, 0, -512) if fft.next_fast_len(n) == n)
    count, reach = size if iq else size // 2, size // 430 + 8
    whitening, shape = np.ones(count, np.float32), normal(256, 3)

    def score(x: Any) -> Any:
        x = x - x.mean(axis=1, keepdims=True)
        level = np.einsum("ij,ij->i", x.view(np.float32), x.view(np.float32))
        bins = (fft.fft if iq else fft.rfft)(x[:, :size], overwrite_x=True)[:, :count]
        cells = (
            ((bins.real**2 + bins.imag**2) * whitening).reshape(len(x), 256, -1).mean(axis=2)
        )
        floor = cells.mean(axis=1, keepdims=True)
        near = bins[:, count // 4 - reach : count // 4 + reach]
        pilots = np.abs(np.hstack([near, near[:, 1:] - near[:, :-1]])) ** 2 / floor
        match = (np.minimum(cells / floor, 1.5) - 1) @ shape
        return level, np.log(np.exp(np.sqrt(14 * pilots)).mean(axis=1)) + match.max(axis=1)

    return score


def spectral(count: int, window: int, iq: bool) -> Peers:
    score, parts = spectral_score(window, iq), batches(noise(count, iq), window)
    yield "NumPy", lambda: [score(x) for x in parts]


def prefixes(count: int, window: int, modes: list[list[int]]) -> Peers:
    """Each mode is a lag and its guards. There is no search over the clock."""
    from scipy import fft

    def score(x: Any) -> float:
        bins = fft.fft(x - x.mean())
        levels = (bins.real**2 + bins.imag**2).reshape(-1, 64).mean(axis=1, keepdims=True)
        x, best = fft.ifft((bins.reshape(-1, 64) / np.sqrt(levels)).ravel()), 0.0
        for lag, *guards in modes:
            products = x[lag:] * x[:-lag].conj()
            for guard in guards:
                period = lag + guard
                folded = products[: len(products) // period * period].reshape(-1, period).sum(0)
                sums = np.cumsum(np.r_[folded, folded[:guard]])
                best = max(best, np.abs(sums[guard:] - sums[:-guard]).max() ** 2 / guard)
        return best

    parts = batches(noise(count), window)
    yield "NumPy", lambda: [score(x) for part in parts for x in part]


def lte_sync(count: int, window: int) -> Peers:
    """The three primary signals at 1.92 MS/s, within 100 kHz. There is no search over the clock."""
    from scipy import fft

    period, step, reach = 9600, 45, 11  # samples; bins between offsets; offsets each way
    patterns = fft.fft(noise(3 * 128).reshape(3, 1, 128), period).conj()

    def score(x: Any) -> float:
        bins, best = fft.fft(x.reshape(-1, period)), 0.0
        for shift in range(-reach * step, reach * step + 1, step):
            matches = fft.ifft(np.roll(bins, shift, axis=1) * patterns, overwrite_x=True)
            best = max(best, (matches.real**2 + matches.imag**2).sum(axis=1).max())
        return best

    parts = batches(noise(count), window)
    yield "NumPy", lambda: [score(x) for part in parts for x in part]


def kftm(count: int, window: int, iq: bool, kind: str, frame: int) -> Peers:
    x, weights = normal(625, frame * (1 + iq)), normal(625)

    def kernel(a: Any, b: Any) -> Any:
        if kind == "gaussian":
            return gaussian(a, b, 1 / 128)
        if iq and kind == "2":
            k = a.view(np.complex64) @ b.view(np.complex64).conj().T
            return k.real**2 + k.imag**2 + 1
        k = a @ b.T
        k += 1
        return np.multiply(k, k, out=k) if kind == "2" else np.multiply(k * k, k, out=k)

    def similarity(samples: Any) -> Any:
        samples = (samples - samples.mean()) / samples.std()
        y = samples[: window // frame * frame].view(np.float32).reshape(-1, x.shape[1])
        k, v, value = kernel(y, y), np.full(len(y), len(y) ** -0.5, np.float32), 1.0
        for _ in range(100):  # power iteration
            product = k @ v
            value, before = float(np.sqrt(product @ product)), v
            v = product / np.float32(value)
            if v @ before > 1 - 1e-5:
                break
        return abs(weights @ kernel(x, y) @ v) / np.sqrt(value)

    parts = batches(noise(count, iq), window)
    yield "NumPy", lambda: [similarity(samples) for part in parts for samples in part]


def covariance(count: int, window: int, with_vectors: bool) -> Peers:
    """FTM needs the leading eigenvector, and MME the eigenvalues."""
    solve: Any = np.linalg.eigh if with_vectors else np.linalg.eigvalsh

    def score(x: Any) -> Any:
        frames = (x - x.mean(axis=1, keepdims=True)).reshape(len(x), -1, 32)
        return solve(frames.swapaxes(1, 2) @ frames)

    parts = batches(noise(count, False), window)
    yield "NumPy", lambda: [score(x) for x in parts]


def learn(count: int) -> Peers:
    from scipy import signal

    samples = noise(count)
    yield "SciPy", lambda: signal.welch(samples, nperseg=16384, return_onesided=False)


def magnitudes(samples: Any, bins: int, average: int) -> Any:
    from scipy import fft

    hann = np.hanning(bins).astype(np.float32)
    found = []
    for x in batches(samples, bins * average):
        spectra = fft.fft(x.reshape(len(x), average, bins) * hann, overwrite_x=True)
        found.append(np.sqrt((spectra.real**2 + spectra.imag**2).mean(axis=1)))
    return np.concatenate(found)


def features(count: int, bins: int) -> Peers:
    samples = noise(count)
    yield "NumPy", lambda: magnitudes(samples, bins, 4)


def gram(entries: int, dims: int, dtype: str) -> Peers:
    x, y = normal(2, round(entries**0.5), dims).astype(dtype)
    yield "NumPy", lambda: gaussian(x, y, 0.5 / dims)
    from sklearn.metrics.pairwise import rbf_kernel

    yield "scikit-learn", lambda: rbf_kernel(x, y)


def centered_gram(x: Any) -> Any:
    k = gaussian(x, x, 1 / 32)
    k -= k.mean(axis=0)
    k -= k.mean(axis=1, keepdims=True)
    return k


def test(count: int, statistic: str) -> Peers:
    x, y = normal(2, count, 8)
    pooled, rng = np.r_[x, y], np.random.default_rng(0)

    def mean_difference() -> Any:
        k = centered_gram(pooled)
        if statistic == "kfda":
            k = np.linalg.inv(k + np.eye(2 * count, dtype=np.float32) * 0.01 * np.trace(k))
        signs = np.tile(np.array([1, -1], np.float32), (PERMUTATIONS + 1, count))
        rng.permuted(signs, axis=1, out=signs)
        return np.einsum("ij,ij->i", signs @ k, signs)

    def hsic() -> Any:
        k, other = centered_gram(x), centered_gram(y)
        orders = (rng.permutation(count) for _ in range(PERMUTATIONS))
        return [np.vdot(k, other.take(order, 0).take(order, 1)) for order in orders]

    yield "NumPy", hsic if statistic == "hsic" else mean_difference
    if statistic != "kfda":
        from hyppo.independence import Hsic
        from hyppo.ksample import MMD

        yield "hyppo", lambda: (MMD if statistic == "mmd" else Hsic)().test(
            x, y, reps=PERMUTATIONS, auto=False
        )


def sliding_mmd(x: Any, longest: int) -> Any:
    """The distance for each window of 1, 2, 4 and so on, with no thresholds learned."""
    view, batch = longest + max(80, 4 * longest), 64
    windows = 2 ** np.arange(longest.bit_length())
    rest, rows = view - windows, np.arange(batch)[:, None]
    lower = np.tri(batch, view + batch, view, np.float32)
    lower += np.tri(batch, view + batch, view - 1, np.float32)  # pairs count both ways
    sums = np.zeros((longest + batch, view + batch), np.float32)  # over pairs from j to t
    found = []
    for first in range(view, len(x) - batch, batch):
        k = gaussian(x[first : first + batch], x[first - view : first + batch], 0.25 / x.shape[1])
        k *= lower
        sums[:longest, :view], sums[:longest, view:] = sums[batch:, batch:], 0
        added = np.cumsum(k[:, ::-1], axis=1)[:, ::-1]
        sums[longest:] = sums[longest - 1] + np.cumsum(added, axis=0)
        recent, whole = (
            sums[longest + rows, view + rows + 1 - windows],
            sums[longest + rows, rows + 1],
        )
        earlier = sums[longest + rows - windows, rows + 1]
        found.append(
            recent / windows**2
            + earlier / rest**2
            - (whole - recent - earlier) / (windows * rest)
        )
    return found


def changes(count: int, dims: int) -> Peers:
    x = normal(count, dims)
    yield "NumPy", lambda: sliding_mmd(x, 64)


def watch(samples: Any) -> Any:
    """The monitor's finest time scale, which is most of its work."""
    return sliding_mmd(magnitudes(samples, 128, 1).reshape(-1, 16, 8).mean(axis=2), 16)


def monitor(count: int) -> Peers:
    samples = noise(count)
    yield "NumPy", lambda: watch(samples)


def bursts(count: int) -> Any:
    """Noise with a burst of 20 dB, a fiftieth of the band wide, for a tenth of the time."""
    samples, length = noise(count), 20_000
    wave = np.fft.ifft(noise(length // 50), length) * (10 * np.sqrt(length))
    for i, start in enumerate(range(0, count - length, 10 * length)):
        samples[start : start + length] += wave * np.exp(2j * (i % 3) * np.arange(length))
    return samples


def tag_bursts(samples: Any) -> Any:
    """One size of cell and one threshold, as the usual burst taggers have."""
    from scipy import ndimage

    spectra = magnitudes(samples, 1024, 1)
    return ndimage.find_objects(ndimage.label(spectra > 5 * np.median(spectra[:256], axis=0))[0])


def scan(count: int, has_bursts: bool) -> Peers:
    samples = bursts(count) if has_bursts else noise(count)
    yield "SciPy", lambda: tag_bursts(samples)


def segment(count: int, dims: int, cuts: int | None) -> Peers:
    import ruptures

    x = steps(count, dims)
    rule = {"n_bkps": cuts} if cuts else {"pen": 5}
    yield "ruptures", lambda: ruptures.KernelCPD("rbf", params={"gamma": 0.1}).fit_predict(
        x, **rule
    )


def decoded(path: str, count: int, each: int) -> Iterator[Any]:
    with open(path, "rb") as file:
        for _ in range(count // each):
            values = np.fromfile(file, np.uint8, 2 * each).astype(np.float32)
            values -= 127.5
            yield values.view(np.complex64)


def on_file(count: int, path: str, work: str, window: int = 1 << 18) -> Peers:
    """On a file of 8-bit samples."""
    score = spectral_score(window, True)
    jobs: dict[str, Any] = {
        "read": lambda x: x,
        "sense": lambda x: score(x[None]),
        "changes": watch,
        "scan": tag_bursts,
    }
    yield "NumPy", lambda: sum(len(jobs[work](x)) for x in decoded(path, count, window))


def fastest(job: Callable[..., Peers], variant: list[Any], sizes: list[int]) -> Iterator[Any]:
    """A peer that is missing is left out, as is one that lost badly at the size before."""
    beaten: set[str] = set()
    for size in sizes:
        times = {}
        with contextlib.suppress(ImportError):
            for name, run in job(size, *variant):
                if name not in beaten:
                    times[name] = best_time(run)
        beaten |= {name for name in times if times[name] > 5 * min(times.values())}
        yield min(((seconds, name) for name, seconds in times.items()), default=None)


if __name__ == "__main__":
    print(json.dumps(list(fastest(globals()[sys.argv[1]], *map(json.loads, sys.argv[2:])))))

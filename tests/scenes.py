"""Bursts at known places in a receiver's noise. Frequencies are shares of the sample rate."""

import dataclasses

import numpy as np
from gnuradio.kernelsense import waveforms
from receiver import coloured
from scipy import fft, signal
from support import db


def usual_colour(axis):
    """In dB, from -1 to 1 across the band: a tilt, a ripple, and a filter's roll-off."""
    return 1.5 * axis + 0.8 * np.cos(7 * axis) - 9 * axis**8


@dataclasses.dataclass
class Truth:
    start: int
    length: int
    frequency: float
    width: float
    snr_db: float
    device: int = 0

    def overlap(self, found, rate):
        """The area that the two boxes share, over the area that they cover."""
        frequency, width = found.frequency / rate, found.bandwidth / rate
        time = min(self.start + self.length, found.start + found.length)
        time -= max(self.start, found.start)
        band = min(self.frequency + self.width / 2, frequency + width / 2)
        band -= max(self.frequency - self.width / 2, frequency - width / 2)
        shared = max(time, 0) * max(band, 0)
        return shared / (self.length * self.width + found.length * width - shared)

    def is_near(self, other):
        """Within a guard of 2,000 samples, and of 1% of the band."""
        return (
            self.start < other.start + other.length + 2000
            and other.start < self.start + self.length + 2000
            and abs(self.frequency - other.frequency) < (self.width + other.width) / 2 + 0.01
        )


def flat_burst(length, width, rng):
    """Gaussian, flat over its band, and switched on and off with no ramp."""
    size = fft.next_fast_len(max(2 * length, int(64 / width)))
    inside = np.flatnonzero(np.abs(fft.fftfreq(size)) <= width / 2)
    bins = np.zeros(size, np.complex64)
    bins[inside] = waveforms.white_noise(len(inside), rng)
    return waveforms.unit_power(fft.ifft(bins)[:length])


def symbols(length, each, rng, levels=(-1, 1)):
    return np.repeat(rng.choice(levels, length // each + 1), each)[:length]


def fsk(length, each, index, rng):
    return np.exp(1j * np.pi * index / each * np.cumsum(symbols(length, each, rng)))


def ook(length, each, rng):
    """Manchester-coded, from a pulse to a pulse."""
    bits = np.r_[1, rng.integers(0, 2, length // each // 2 - 2), 0]
    chips = np.repeat(np.c_[bits, 1 - bits].ravel(), each)
    return waveforms.unit_power(np.pad(chips, (0, length - len(chips))).astype(complex))


def psk(length, each, rng, order=4):
    points = np.exp(2j * np.pi * rng.integers(0, order, length // each + 1) / order)
    return waveforms.unit_power(signal.resample_poly(points, each, 1)[:length])


def received(count, truths, rng, waves=None, colour=usual_colour, image=0):
    """Each is at its SNR in its own band. The receiver has colour and a DC offset."""
    x = waveforms.white_noise(count, rng)
    for i, t in enumerate(truths):
        wave = flat_burst(t.length, t.width, rng) if waves is None else waves[i]
        moved = waveforms.shifted(wave, t.frequency, rng.uniform(0, 2 * np.pi))
        x[t.start : t.start + t.length] += db(t.snr_db) * np.float32(np.sqrt(t.width)) * moved
    x = coloured(x, colour)
    return (x + np.complex64(image) * x.conj() + np.complex64(1.2 - 0.7j)).astype(np.complex64)


def scattered(count, shapes, rng, tries=3000):
    """Places each (length, width, snr_db) that `shapes` yields clear of the others."""
    truths = []
    for length, width, snr_db in shapes:
        for _ in range(tries):
            frequency = rng.uniform(-1, 1) * max(0, 0.45 - width / 2)
            t = Truth(int(rng.integers(count - length)), length, frequency, width, snr_db)
            if not any(t.is_near(other) for other in truths):
                truths.append(t)
                break
    return truths


def crowded(count, share, rng, snrs=(8, 60)):
    """Products of time and bandwidth from 100 to 100,000, until `share` of the plane is taken."""
    shapes, area = [], 0
    while area < share * count:
        product = 10 ** rng.uniform(2, 5)
        width = 10 ** rng.uniform(np.log10(max(1e-3, 3 * product / count)), np.log10(0.5))
        shapes.append((round(product / width), width, rng.uniform(*snrs)))
        area += product
    return scattered(count, sorted(shapes, key=lambda s: -s[0] * s[1]), rng)


def has_one_box(truth, found, rate):
    return sum(truth.overlap(t, rate) >= 0.5 for t in found) == 1


def strays(truths, found, rate):
    """What was listed, but is not the best match of any truth."""
    best = {max(found, key=lambda t: truth.overlap(t, rate)) for truth in truths} if found else ()
    return [t for t in found if t not in best]


# The frequency, the width and the maker of each device.
ON_ONE_FREQUENCY = {
    "fsk and ook": [
        (0.2, 0.04, lambda n, rng: fsk(n, 50, 1, rng)),
        (0.2, 0.04, lambda n, rng: ook(n, 50, rng)),
    ],
    "two kinds of fsk": [
        (0.2, 0.05, lambda n, rng: fsk(n, 100, 4, rng)),
        (0.2, 0.05, lambda n, rng: fsk(n, 40, 1, rng)),
    ],
    "psk and noise": [
        (0.2, 0.05, lambda n, rng: psk(n, 20, rng)),
        (0.2, 0.05, lambda n, rng: flat_burst(n, 0.05, rng)),
    ],
}
ELSEWHERE = [
    (-0.1, 0.02, lambda n, rng: psk(n, 50, rng, 2)),
    (-0.3, 0.1, lambda n, rng: flat_burst(n, 0.1, rng)),
    (0.35, 0.03, lambda n, rng: fsk(n, 50, 0.5, rng)),
]


def five_devices(count, pair, rng):
    """They take turns at random, each time at another length, level and tuning error."""
    devices, truths, waves, start = ON_ONE_FREQUENCY[pair] + ELSEWHERE, [], [], 50_000
    for device in rng.permutation(np.arange(count) % 5):
        frequency, width, make = devices[device]
        length, error = int(rng.integers(12_000, 30_000)), rng.uniform(-5e-4, 5e-4)
        truths.append(Truth(start, length, frequency + error, width, rng.uniform(12, 35), device))
        waves.append(make(length, rng))
        start += length + int(rng.integers(15_000, 30_000))
    return truths, received(start, truths, rng, waves)

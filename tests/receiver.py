"""A simulated receiver that drifts as real ones do, for any length of time."""

import functools

import numpy as np
from gnuradio.kernelsense import waveforms
from scipy import fft
from support import db

DAY = 86_400
TUNING = 500e6


@functools.lru_cache(maxsize=1)  # it takes longer than the filtering, and trials repeat it
def response(count, gain_db):
    """gain_db is a function of frequency, from -1 to 1 across the band."""
    return (10 ** (gain_db(2 * fft.fftfreq(count)) / 20)).astype(np.float32)


def coloured(samples, gain_db):
    return fft.ifft(fft.fft(samples) * response(len(samples), gain_db))


def tone(count, frequency):
    return waveforms.shifted(np.ones(count), frequency)


def microphone(count, rate, frequency, seed=0, deviation=15e3):
    return waveforms.shifted(waveforms.fm_microphone(count, rate, seed, deviation), frequency)


def with_clicks(samples, spacing, length, level_db, rng):
    starts = rng.integers(0, len(samples) - length, len(samples) // spacing)
    places = (starts[:, np.newaxis] + np.arange(length)).ravel()
    samples = samples.copy()
    samples[places] += db(level_db) * waveforms.white_noise(len(places), rng)
    return samples


class DriftingReceiver:
    """Over its `seconds`, the level moves by 3 dB, the tilt and the roll-off by 1 dB, and the
    spurs by 2 ppm. It has DC, gain steps, clicks, and a strong neighbour with its image.
    """

    def __init__(self, rate, seconds, rng, spurs, neighbour):
        self.rate, self.seconds, self.rng, self.spurs = rate, seconds, rng, spurs
        self.neighbour = db(20) * microphone(8 * rate, rate, neighbour, 77, rate / 200)
        self.axis = 2 * fft.fftfreq(rate).astype(np.float32)
        self.edges = self.axis**4

    def second(self, time, signal=0):
        rate, rng, day = self.rate, self.rng, 2 * np.pi * time / self.seconds
        gain_db = 0.5 * np.sin(2 * day) * self.axis - (2.5 + 0.5 * np.sin(3 * day)) * self.edges
        bins = waveforms.white_noise(rate, rng) * np.exp(gain_db * np.float32(np.log(10) / 20))
        # Whole hertz keep a spur's phase from one second to the next.
        walk = round(1e-6 * TUNING * (1 - np.cos(day)))
        for frequency, level_db in self.spurs:
            bins[round(frequency * rate) + walk] += db(level_db) * np.sqrt(rate)
        x = fft.ifft(bins, norm="ortho") + signal
        if time // 10 % 2:  # it is on for ten seconds in twenty
            x += self.neighbour[time % 8 * rate :][:rate]
        x = with_clicks(x, rate // 8, 24, 22, rng)
        x += np.complex64(0.03 + 0.025j) * x.conj() + np.complex64(1.5 - 1j)
        step = 0.5 * (-1) ** (time // 7)  # dB, every seven seconds
        if time % 7 == 0:
            x[: rng.integers(rate)] *= db(-2 * step)
        return (x * db(np.sin(day) + step)).astype(np.complex64)  # NumPy 2 would widen it

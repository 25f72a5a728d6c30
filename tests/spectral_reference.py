"""The spectral method of docs/methods.md, written plainly in double precision.

It covers the first window that a sensor judges, with a weak signal. It leaves out what only
spurs, impulses and strong signals call for, and `band` and `site_noise`. A window must be a size
that FFTW likes, so that all of it is transformed.
"""

import numpy as np
from scipy import ndimage, stats


def nearest(x):
    return int(np.sign(x) * np.floor(abs(x) + 0.5))


def median(values):
    return np.sort(values)[len(values) // 2]


def divisor_from(size, least):
    return next(d for d in range(min(least, size), size + 1) if size % d == 0)


def running_mean(values, reach):
    return ndimage.uniform_filter1d(values, 2 * reach + 1, mode="wrap")


def running_median(values, reach):
    """Found at the middle of every reach / 4 values, and held between."""
    step, exact = max(1, reach // 4), ndimage.median_filter(values, 2 * reach + 1, mode="wrap")
    starts = np.arange(len(values)) // step * step
    return exact[starts + np.minimum(step, len(values) - starts) // 2]


class Spectrum:
    """A window's complex bins for each segment, and their summed powers, lowest first."""

    def __init__(self, window):
        iq, segments = np.iscomplexobj(window), -(-len(window) // 2**18)
        x = (window.astype(complex) - window.astype(complex).mean()).reshape(segments, -1)
        length = x.shape[1]
        ramp = np.sin(np.pi * np.arange(1, length // 256 + 1) / (2 * (length // 256) + 2)) ** 2
        taper = np.r_[ramp, np.ones(length - 2 * len(ramp)), ramp[::-1]]
        bins = np.fft.fft(x * taper) / np.sqrt(x.size)
        self.bins = np.fft.fftshift(bins, axes=1) if iq else bins[:, : length // 2]
        self.dc = dc = length // 2 if iq else 0
        self.psd = np.sum(np.abs(self.bins) ** 2, axis=0)
        self.psd[dc] = (self.psd[dc + 1] + self.psd[dc - 1 if iq else 2]) / 2

    def power_at(self, half_bin):
        """Between two bins it is interpolated from the sixteen around."""
        if half_bin % 2 == 0:
            return np.sum(np.abs(self.bins[:, half_bin // 2]) ** 2)
        near = half_bin // 2 + np.arange(-7, 9)
        taps = 1 / (half_bin / 2 - near)
        return np.sum(np.abs(self.bins[:, near] @ taps) ** 2) / (taps @ taps)


def noise_floor(spectra):
    """The smoothed PSD of the noise."""
    psd = np.mean([s.psd / s.psd.mean() for s in spectra], axis=0)
    averages = len(spectra) * len(spectra[0].bins)
    widest = min(nearest(2000 / averages), len(psd) // 128)
    floor, reach = running_mean(psd, widest), widest // 4
    while reach:
        finer = running_mean(psd, reach)
        is_detail = abs(np.log(finer / floor)) > 4.5 / np.sqrt(averages * (2 * reach + 1))
        floor, reach = np.where(is_detail, finer, floor), reach // 4
    return floor


def smooth_basis(weights, order):
    """Orthonormal columns that span the weights times each polynomial up to this order."""
    powers = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(weights)), order)
    return np.linalg.qr(weights[:, np.newaxis] * powers)[0]


def projected(basis, values):
    return values @ basis @ basis.T


def power_between(template, edges):
    """Of the template's continuous part. One that fills the band gives only its ripple."""
    width = template.frequencies[1] - template.frequencies[0]
    own_edges = np.r_[template.frequencies - width / 2, template.frequencies[-1] + width / 2]
    powers = template.spectrum.astype(float) - template.fills_band / len(template.spectrum)
    return np.diff(np.interp(edges, own_edges, np.r_[0, np.cumsum(powers)]))


class Detector:
    """For a template that is centred, or roams. `noise` is coloured, or None for white."""

    def __init__(self, template, sample_rate, window, max_offset, noise=None):
        recorded = [] if noise is None else [Spectrum(w) for w in noise.reshape(-1, window)]
        example = Spectrum(np.ones(window, complex if template.iq else float))
        self.segments, bins = example.bins.shape
        self.fills_band, bin_width = template.fills_band, sample_rate * self.segments / window
        self.floor, self.drifts = noise_floor(recorded) if recorded else np.ones(bins), bool(
            recorded
        )
        spread = template.spectrum.astype(float)
        hertz = (
            np.diff(template.frequencies[:2])[0] * spread.sum() ** 2 / (spread @ spread + 1e-300)
        )
        usual = 6 if 0 < hertz < 0.1 * bins * bin_width else 10
        self.window_order = nearest(usual * (bins * self.segments / 2048) ** (1 / 8))
        self.parts = divisor_from(
            bins, max(6 * self.window_order, min(max(64, self.window_order**2), bins // 32))
        )
        low, width = (-example.dc - 0.5) * bin_width, bins * bin_width
        low = template.center - width / 2 if template.roams else low

        def stands_alone(frequency, power):
            beneath = power_between(template, frequency + np.array([-0.5, 0.5]) * bin_width)[0]
            return power >= max(0.2 * template.lines[0][1], 10 * beneath)

        pilots = [line for line in template.lines if stands_alone(*line)]
        pilots = pilots if len(pilots) <= 3 else []
        self.pilots = []  # (half bin, power over a bin's noise at an SNR of one)
        for frequency, power in pilots:
            place = (frequency - low) / bin_width - 0.5
            near = self.floor[nearest(place) - 16 : nearest(place) + 17]
            self.pilots.append((nearest(2 * place), power * bins / median(near)))

        def shape_in(cells):
            edges, others = np.linspace(low, low + width, cells + 1), template.lines[len(pilots) :]
            lines = np.histogram([f for f, _ in others], edges, weights=[p for _, p in others])[0]
            return cells * (power_between(template, edges) + lines)

        cells, finest = divisor_from(bins, 128), divisor_from(bins, 8192)
        while cells < finest and shape_in(cells).var() < 0.97 * shape_in(finest).var():
            cells = divisor_from(bins, cells + cells // 4)
        self.shape, self.cell_bins = shape_in(cells), bins // cells
        self.count = self.cell_bins * self.segments  # of independent bins in a cell
        whitening = (1 / self.floor).reshape(cells, -1).mean(axis=1)
        if self.drifts:
            whitening = np.exp(
                projected(smooth_basis(np.ones(cells), self.window_order), np.log(whitening))
            )
        self.gain = np.average(whitening, weights=self.shape**2) if self.shape.any() else 1
        self.order = self.window_order if self.drifts else 0
        self.detail = self.shape - projected(smooth_basis(np.ones(cells), self.order), self.shape)
        if not self.pilots and self.detail.var() > 0.985 * self.shape.var():
            self.order = 0
        self.snr = self._design_snr()

        reach = nearest(min(max_offset, (width - bin_width) / 2) / (bin_width / 2))
        self.offsets = np.arange(-reach, reach + 1)
        shifts = np.array([nearest(o / (2 * self.cell_bins)) for o in self.offsets])
        self.shifts, self.shift_of = np.unique(shifts, return_inverse=True)
        self.variance = self._variance(recorded) if recorded else np.ones(cells)

        # Fisher's direction at each shift, less its part along a change of level or colour.
        signal = self.snr * self.gain * self.shape
        self.pattern, self.weights = signal / (1 + abs(signal)), whitening / np.sqrt(self.variance)
        self.nuisances = smooth_basis(self.variance**-0.5, self.order)
        leans = np.array([np.roll(self.pattern, s) * self.weights for s in range(cells)])
        self.details = leans - projected(self.nuisances, leans)
        lean = self.details[self.shifts]
        lengths = np.linalg.norm(lean, axis=1)
        self.lengths, self.scale = np.where(lengths > 0, lengths, np.inf), 1
        self.deflection = np.sqrt(self.count) * lengths[self.shifts == 0][0] / self.gain
        if recorded:
            spread = np.mean([self._discriminant(s)[0] ** 2 for s in recorded])
            self.scale = (max(1, spread) * (len(recorded) + 1) / (len(recorded) - 1)) ** -0.5
            self.deflection *= self.scale

    def _design_snr(self):
        """Where the expected evidence is 11 nats, by ten bisections in decibels."""

        def evidence(snr):
            cells = snr * self.gain * abs(self.detail)
            lines = snr * np.array([gain for _, gain in self.pilots])
            return self.count * np.sum(cells**2 / (2 + cells)) + self.segments * np.sum(
                lines**2 / (2 + lines)
            )

        decibels = -30
        for step in 15 / 2 ** np.arange(10):
            decibels += step if evidence(10 ** (decibels / 10)) < 11 else -step
        return 10 ** (decibels / 10)

    def _log_colour(self, spectrum):
        """Of each part of the band."""
        if not self.drifts:
            return np.zeros(self.parts)
        seen, floor = (x.reshape(self.parts, -1).mean(axis=1) for x in (spectrum.psd, self.floor))
        count = len(spectrum.psd) * self.segments / self.parts
        basis = smooth_basis(np.ones(self.parts), self.window_order)
        logs, limit = np.log(seen / floor) + 0.5 / count, 4.2 / np.sqrt(count)
        fit, kept = projected(basis, logs), np.ones(self.parts, bool)
        stiffness = np.diag(2e-3 * np.linspace(0, 1, basis.shape[1]) ** 2)
        while (highest := (logs - fit)[kept].max()) > limit:  # so some parts hold a signal
            kept &= logs - fit <= max(limit, 0.4 * highest)
            quiet = basis[kept]
            fit = basis @ np.linalg.solve(quiet.T @ quiet + stiffness, quiet.T @ logs[kept])
        return np.where(kept, fit, np.minimum(fit.clip(fit[kept].min()), logs + limit))

    def _whitened(self, spectrum):
        logs, bins = self._log_colour(spectrum), len(spectrum.psd)
        padded = np.r_[2 * logs[0] - logs[1], logs, 2 * logs[-1] - logs[-2]]
        gains = np.exp(-(padded[1:] + padded[:-1]) / 2)
        bounds = np.linspace(0, bins, self.parts + 1)
        return spectrum.psd / self.floor * np.interp(np.arange(bins) + 0.5, bounds, gains)

    def has_stray_line(self, window):
        """By chance, in about one window of a hundred. The sensor would leave it out."""
        whitened = self._whitened(Spectrum(window))
        limit = stats.gamma.isf(0.01 / len(whitened), self.segments) / self.segments
        return self.drifts and not self.pilots and whitened.max() > limit

    def _cells(self, spectrum):
        whitened = self._whitened(spectrum)
        whitened[spectrum.dc] = whitened[(spectrum.dc + 5 * len(whitened) // 11) % len(whitened)]
        return whitened.reshape(-1, self.cell_bins).mean(axis=1)

    def _variance(self, recorded):
        cells = np.array([self._cells(s) for s in recorded])
        own = self.count * np.mean((cells / cells.mean(axis=1, keepdims=True) - 1) ** 2, axis=0)
        usual = running_median(own, max(8, len(own) // 32)).clip(1)
        error = np.sqrt((2 + 6 / self.count) / len(recorded))
        return np.where(own > usual * (1 + 4 * error * (1 + error)), own, usual)

    def _level(self, cells):
        """The noise's level in the cells, and how far above it each may count."""
        by_chance = stats.gamma.isf(1e-6, self.count) / self.count - 1
        signal = 1 + self.snr * self.gain * self.shape.max()
        caps = np.maximum((1 + by_chance * np.sqrt(self.variance)) * signal, 1.5)
        weights = 1 / self.variance
        level = np.average(cells, weights=weights)
        while (lower := np.average(cells.clip(0, caps * level), weights=weights)) <= 0.999 * level:
            level = lower
        return level, caps

    def _discriminant(self, spectrum):
        """A standard score at each shift, and the noise in each cell."""
        cells, to_score = self._cells(spectrum), np.sqrt(self.count / self.variance)
        (level, caps), colour = self._level(cells), np.ones(len(cells))
        scores = (np.minimum(cells / level, caps) - 1) * to_score
        if self.order:
            smooth = projected(self.nuisances, scores)
            colour = 1 + smooth / to_score
            scores = (scores - smooth) / colour
        if self.fills_band:
            scores /= np.sqrt(max(1, np.mean(scores**2) / (1.1 + 12 / np.sqrt(len(scores)))))
        middles = (np.arange(len(cells)) + 0.5) * self.parts / len(cells) - 0.5
        logs = np.interp(middles, np.arange(self.parts), self._log_colour(spectrum))
        return self.details[self.shifts] @ scores / self.lengths, level * colour * np.exp(logs)

    def _bias(self, spectrum):
        """What the receiver's ripple could add, going by the rest of this one window."""
        cells = self._whitened(spectrum).reshape(-1, self.cell_bins).mean(axis=1)
        scores = (cells / self._level(cells)[0] - 1) * np.sqrt(self.count / self.variance)
        steady = self.details[self.shifts] @ scores / self.lengths
        best = steady.argmax()
        scores -= steady[best] * self.details[self.shifts[best]] / self.lengths[best]
        free = np.roll(self.shape, self.shifts[best]) <= 0.02 * self.shape.max()
        limit = 4 + 0.15 * np.sqrt(self.count)
        elsewhere = self.details @ (scores * free).clip(-limit, limit)
        ripple = max(0, np.sum(elsewhere**2) / np.sum(self.details**2) / free.mean() - 2)
        share = ((1.3 - abs(steady) / (4 * np.sqrt(ripple + 1))) / 0.3).clip(0, 1)
        return steady.clip(0) * share * ripple / (ripple + 1)

    def statistic(self, window):
        spectrum, d = Spectrum(window), self.deflection
        z, noise = self._discriminant(spectrum)
        z = self.scale * (
            z - (self._bias(spectrum) if self.drifts and d and not self.fills_band else 0)
        )
        if not self.pilots:
            return log_mean_exp(d * (z - d / 2))
        by_offset = d * (z[self.shift_of] - d / 2)
        bursts = np.sqrt((self.variance / median(self.variance)).clip(1))
        for position, gain in self.pilots:
            steps = position + self.offsets
            floor = (self.floor[steps // 2] + self.floor[(steps + 1) // 2]) / 2
            powers = np.array([spectrum.power_at(step) for step in steps])
            powers /= floor * (noise * bursts)[steps // 2 // self.cell_bins]
            # The saddle-point form of the noncentral chi-squared density over the central one.
            root = np.sqrt(1 + 4 * self.snr * gain * powers)
            by_offset += self.segments * (root - 1 - np.log((1 + root) / 2) - self.snr * gain)
        faded = np.log(0.03) + log_mean_exp(4 * (z - 2)) if d else -np.inf
        return np.logaddexp(log_mean_exp(by_offset), faded)


def log_mean_exp(values):
    return np.logaddexp.reduce(values) - np.log(len(values))

"""The default method against its plain NumPy reference."""

import numpy as np
import pytest
import spectral_reference
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from support import RATE, band_noise


def scrambled(samples, rng):
    """With the same spectrum, but no waveform that could lead."""
    phases = np.exp(2j * np.pi * rng.random(len(samples)))
    return np.fft.ifft(np.fft.fft(samples) * phases).astype(np.complex64)


def transmitter(name, atsc, rng):
    """Its samples, its template, and the offsets to search."""
    if name == "real pilot":
        signal = waveforms.real_if(atsc[: 1 << 19])
        return signal, ks.learn(signal, RATE), 0
    if name == "agile":
        signal = waveforms.shifted(waveforms.fm_microphone(1 << 20, RATE, deviation=1e5), 0.2)
        template = ks.learn(signal, RATE)
        template.roams = True
        return waveforms.shifted(signal, -0.37), template, RATE / 2
    signal = {
        "pilot": lambda: atsc,
        "edges": lambda: band_noise(1 << 20, 0.4, rng),
        "ripple": lambda: scrambled(
            waveforms.resampled(waveforms.lte(1 << 21, 3), 3.84e6, 2.7e6), rng
        ),
        "tone": lambda: waveforms.shifted(np.ones(1 << 20), 0.1234),
    }[name]()
    template = ks.learn(signal + 0.03 * waveforms.white_noise(len(signal), rng), RATE)
    assert template.fills_band == (name == "ripple") and bool(template.lines) == (
        name in "pilot tone"
    )
    return waveforms.shifted(signal, 9e3 / RATE), template, 4e4


CASES = [(name, 4096) for name in ("pilot", "edges", "ripple", "tone", "agile", "real pilot")]


@pytest.mark.parametrize("coloured", [False, True])
@pytest.mark.parametrize(
    "name, window",
    [*CASES, ("pilot", 43008), pytest.param("pilot", 1 << 19, marks=pytest.mark.long)],
)
def test_the_statistic_is_the_reference_s(name, window, coloured, atsc, rng):
    signal, template, max_offset = transmitter(name, atsc, rng)
    recorded = max(8, min(60, 2_000_000 // window))
    noise = waveforms.white_noise((recorded + 4) * window, rng, template.iq)
    if coloured:
        noise = np.convolve(noise, np.float32([1, 0.4]), "same") + 0.01
    quiet, air = noise[: recorded * window], noise[recorded * window :].reshape(4, window)
    reference = spectral_reference.Detector(
        template, RATE, window, max_offset, quiet if coloured else None
    )
    air += np.sqrt(reference.snr * np.float32([0, 0.25, 0.5, 1]))[:, np.newaxis] * signal[:window]
    air = [w for w in air if not reference.has_stray_line(w)]
    assert len(air) >= 3

    found = [
        ks.sense(w, template, quiet if coloured else "white", window=window, max_offset=max_offset)
        for w in air
    ]
    expected = [reference.statistic(w) for w in air]
    np.testing.assert_allclose([d.statistic[0] for d in found], expected, rtol=1e-3, atol=1e-2)
    assert np.ptp(expected) > 0.5

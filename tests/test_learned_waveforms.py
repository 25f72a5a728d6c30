"""`learn` finds what a transmitter repeats, and keeps nothing of its message."""

import json

import numpy as np
import pytest
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from scipy import signal, stats
from support import db, needs_data, recorded, share, trials

RATE, BAUD, FRAME, WORD = 48e3, 4800, 120, 30  # the last two in symbols


def word_of(seed):
    return np.random.default_rng(seed).choice([-3, 3], WORD)


def modulated(symbols, rng, snr_db=10, offset=0.1):
    hertz = signal.resample_poly(650.0 * symbols.ravel(), int(RATE / BAUD), 1)
    sent = np.exp(2j * np.pi * np.cumsum(offset + hertz / RATE)).astype(np.complex64)
    return db(snr_db) * sent + waveforms.white_noise(len(sent), rng)


def framed(word, frames, rng):
    """4FSK symbols, of which each frame starts with the word."""
    symbols = rng.choice([-3, -1, 1, 3], (frames, FRAME))
    symbols[:, :WORD] = word
    return symbols


def period_of(template):
    return float(template.description[0].split()[1])


@pytest.fixture(scope="module")
def template():
    rng = np.random.default_rng(0)
    return ks.learn(modulated(framed(word_of(1), 40, rng), rng), RATE)


@pytest.mark.parametrize("snr_db", [0, 30])
def test_a_sync_word_tells_one_system_from_another_with_its_modulation(template, snr_db, rng):
    assert (
        period_of(template) == pytest.approx(25, abs=0.01)
        and "sync word" in template.description[0]
    )
    own, other = (
        ks.sense(modulated(framed(word_of(seed), 160, rng), rng, snr_db, 0.107), template)
        for seed in (1, 2)
    )
    assert own.confirmed.mean() >= 0.9 and np.median(own.offset) == pytest.approx(336, abs=60)
    assert share(other, "other") >= 0.9


def test_a_frame_header_is_found_under_the_symbol_clock_of_qpsk(rng):
    def qpsk(frames):
        symbols = 1j ** rng.integers(0, 4, (frames, 750))
        symbols[:, :64] = 1j ** np.random.default_rng(1).integers(0, 4, 64)
        sent = signal.upfirdn(signal.firwin(41, 0.33), symbols.ravel(), 4)
        return db(10) * waveforms.unit_power(sent) + waveforms.white_noise(len(sent), rng)

    template = ks.learn(qpsk(100), 1e6)
    assert period_of(template) == pytest.approx(3, abs=1e-3)
    assert ks.sense(qpsk(50), template).confirmed.mean() >= 0.9


def test_a_learned_word_is_no_likelier_in_noise_than_pfa(template, rng):
    d = ks.sense(waveforms.white_noise(1 << 21, rng), template, pfa=0.05)
    assert np.sum(d.state == "present") <= stats.binom.isf(1e-3, len(d), 0.05)


def test_a_window_that_may_miss_the_word_does_not_ask_for_it(template, rng):
    d = ks.sense(modulated(framed(word_of(1), 40, rng), rng), template, window="20ms")
    assert share(d, "present") >= 0.9


@pytest.mark.parametrize("repeats, pause", [(1, 0), (40, 0), (20, 700)])
def test_a_message_is_not_kept_even_if_it_is_sent_again(repeats, pause, tmp_path, rng):
    message = modulated(rng.choice([-3, -1, 1, 3], 40 * FRAME // repeats), rng, 40)
    sent = db(-30) * np.tile(np.pad(message, (0, pause)), repeats)
    ks.learn(sent + waveforms.white_noise(len(sent), rng), RATE).save(tmp_path / "t.kst")
    assert "known_waveform" not in json.loads((tmp_path / "t.kst").read_text())


def test_pilots_under_the_data_are_learned_and_found_deep_in_noise(tmp_path, rng):
    rate, (first, second) = waveforms.dvbt_rate(8), np.split(waveforms.dvbt(1 << 20, 0, 2048), 2)
    ks.learn(first, rate).save(path := tmp_path / "t.kst")
    assert "Every 1.008 ms it repeats pilots" in ks.Template.load(path).description[0]
    air = db(-13) * trials(second, 30, 9216, rng, 5e3 / rate)
    d = ks.sense(air + waveforms.white_noise(len(air), rng), path, window=9216, deep=True)
    assert d.confirmed.mean() >= 0.9


@needs_data
@pytest.mark.parametrize(
    "path, period", [("signals/dmr_control_460mhz_rtlsdr.cf32", 30), ("formats/nxdn48_iq.wav", 80)]
)
def test_real_sync_words_are_found_at_their_standards_periods(path, period):
    recording = recorded(path)
    first, second = np.array_split(recording.samples, 2)
    template = ks.learn(first, recording.sample_rate)
    assert period_of(template) == pytest.approx(period, abs=0.01)
    assert ks.sense(second, template).confirmed.mean() >= 0.9

"""`present` means this transmitter, and not another with a like outline."""

import json

import numpy as np
import pytest
import strangers
from gnuradio import blocks
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from receiver import microphone
from scipy import signal, stats
from support import (
    ROOT,
    added,
    band_noise,
    command,
    db,
    json_lines,
    messages,
    needs_data,
    recorded,
    share,
)

RATE, COUNT = 250e3, 200_000


def bits(baud, rng):
    return rng.integers(0, 2, COUNT)[(np.arange(COUNT) * baud / RATE).astype(int)]


NARROW = {
    "on-off keying": lambda rng: np.convolve(bits(2000, rng), np.hanning(30), "same"),
    "FSK": lambda rng: np.exp(2j * np.pi * np.cumsum(2 * bits(2000, rng) - 1) * 1000 / RATE),
    "voice": lambda rng: microphone(COUNT, RATE, 0, rng.integers(99), 2500),
    "carrier": lambda rng: np.ones(COUNT),
    "noise": lambda rng: band_noise(COUNT, 0.025, rng),
}


def on_air(samples, snr_db, rng, place=0.1):
    x = waveforms.shifted(waveforms.unit_power(samples), place)
    return db(snr_db) * x + waveforms.white_noise(len(x), rng)


@pytest.mark.parametrize("name", ["on-off keying", "FSK", "voice"])
def test_narrow_signals_of_one_width_are_told_apart(name, rng):
    template = ks.learn(on_air(NARROW[name](rng), 10, rng), RATE)
    assert ("keyed" if name == "on-off keying" else "steady") in template.description[0]
    for snr_db in (0, 30):
        for other, make in NARROW.items():
            found = share(
                ks.sense(on_air(make(rng), snr_db, rng, 0.104), template, window="20ms"), "present"
            )
            assert found >= 0.9 if other == name else found <= 0.1, (other, snr_db)


def test_the_margin_allows_for_noise_down_to_where_the_spectrum_fails(rng):
    template = ks.learn(on_air(NARROW["FSK"](rng), 10, rng), RATE)
    for snr_db in (-17, -14, -11, -8, -5):
        d = ks.sense(on_air(NARROW["FSK"](rng), snr_db, rng), template)
        assert share(d, "other") <= 0.1, snr_db


@pytest.mark.parametrize("pitch, deviation", [(3.9e3, 15e3), (13.4e3, 32.6e3)])
def test_the_two_speakers_of_ieee_802_22_are_microphones(pitch, deviation, rng):
    sent = np.exp(1j * deviation / pitch * np.sin(2 * np.pi * pitch * np.arange(COUNT) / 1e6))
    for snr_db in (-5, 20):
        assert (
            share(ks.sense(on_air(sent, snr_db, rng), "fm-mic", sample_rate=1e6), "present") >= 0.9
        )


@pytest.mark.parametrize("name", ["on-off keying", "carrier", "noise"])
def test_no_bump_is_a_microphone(name, rng):
    air = on_air(NARROW[name](rng), 0, rng)
    assert share(ks.sense(air, "fm-mic", sample_rate=1e6), "present") <= 0.1


def neighbours(place, distance, rng):
    """Each is 10 dB stronger than a signal at 10 dB."""
    return db(20) * sum(band_noise(COUNT, 0.1, rng, place + side * distance) for side in (-1, 1))


@pytest.mark.parametrize("name", ["on-off keying", "FSK", "voice"])
def test_a_narrow_signal_is_found_between_stronger_neighbours(name, rng):
    template = ks.learn(on_air(NARROW[name](rng), 10, rng), RATE)
    beside = neighbours(0.1, 0.06 + 0.65 * template.occupied[1] / RATE, rng)
    for sent, least, most in ((NARROW[name], 0.9, 1), (NARROW["noise"], 0, 0.1)):
        d = ks.sense(on_air(sent(rng), 10, rng) + beside, template, window="20ms")
        assert least <= share(d, "present") <= most


def test_a_microphone_between_stronger_neighbours_is_placed_and_measured(rng):
    air = on_air(waveforms.fm_microphone(COUNT, 1e6), 10, rng, 0.2) + neighbours(0.2, 0.12, rng)
    d = ks.sense(air, "fm-mic", sample_rate=1e6)
    assert share(d, "present") >= 0.9
    assert np.nanmedian(d.offset) == pytest.approx(200e3, abs=3e3)
    assert np.nanmedian(d.snr_db) == pytest.approx(10, abs=2)


def test_one_tooth_of_a_comb_is_no_pilot(rng):
    count, rate = 1 << 20, waveforms.ATSC_RATE
    period = np.fft.ifft(np.exp(2j * np.pi * rng.random(512)))
    comb = db(-3) * waveforms.unit_power(np.resize(period, count))
    lone = db(-30) * waveforms.shifted(np.ones(count, np.complex64), -0.25)
    noise = waveforms.white_noise(count, rng)
    assert share(ks.sense(comb + noise, "atsc", sample_rate=rate), "present") <= 0.1
    assert share(ks.sense(lone + noise, "atsc", sample_rate=rate), "present") >= 0.9


@needs_data
def test_the_preambles_of_real_packets_are_no_broadcasters_prefix(rng):
    packets = signal.resample_poly(recorded("signals/wifi_80211n_usrp.ci16").samples, 216, 625)
    air = np.concatenate([np.roll(packets, rng.integers(len(packets))) for _ in range(150)])
    d = ks.sense(air.astype("c8"), "atsc3", sample_rate=waveforms.ATSC3_RATE)
    assert d.confirmed.sum() <= stats.binom.isf(1e-3, len(d), 0.01)


@needs_data
@pytest.mark.long
def test_the_matrix_of_strangers(rng):
    """Prints the table of docs/figures.md."""
    everything, confirmed = [], []
    for name in strangers.template_names():
        target = strangers.sought(name)
        windows = int(np.clip(2e6 // target.window, 10, 40))
        own = {
            way: np.mean([share(target.sensed(air, snr, rng), "present") for snr in (0, 10, 30)])
            for way, air in target.harmed(windows, rng).items()
        }
        found = strangers.strangers_of(name, windows, rng)
        present = {k: np.mean([share(d, "present") for d in v]) for k, v in found.items()}
        everything += present.values()
        confirmed += [d.confirmed.mean() for v in found.values() for d in v]
        ways = [f"{own[way]:.0%}" if way in own else "" for way in strangers.WAYS]
        worst = ", ".join(f"{k} {v:.0%}" for k, v in present.items() if v > 0.1)
        print("|", " | ".join([name, *ways, f"{np.mean(list(present.values())):.1%}", worst]), "|")
    print(
        np.mean(everything), np.sum(np.array(everything) > 0.1), len(everything), np.mean(confirmed)
    )
    assert np.mean(everything) <= 0.02 and np.mean(confirmed) <= 0.01


@needs_data
def test_a_weak_signal_that_fills_the_band_is_not_ruled_out(rng):
    first, second = np.array_split(recorded("signals/lte_fdd_796mhz_rtlsdr.cu8").samples, 2)
    air = added(second, -9, waveforms.white_noise(50 * 8192, rng))
    assert share(ks.sense(air, ks.learn(first, 1.92e6), window=8192), "other") <= 0.1


@needs_data
def test_a_broad_pulsed_signal_is_learned_at_its_whole_width():
    assert ks.learn(recorded("bursts/adsb_1090mhz.ci16")).occupied[1] > 1.2e6


def test_learn_picks_one_signal_out_and_says_what_it_found(tmp_path, rng):
    keyed = waveforms.shifted(waveforms.unit_power(NARROW["on-off keying"](rng)), 0.2)
    first = 3 * keyed + 10 * microphone(COUNT, RATE, -0.3, 0, 3000)
    air = np.concatenate([first, 10 * band_noise(COUNT, 0.05, rng, 0.2)])
    (air + waveforms.white_noise(len(air), rng)).astype("c8").tofile(path := tmp_path / "a.cf32")
    words = ["learn", path, "--rate", RATE, "--frequency", "433M", "-o", tmp_path / "t.kst"]
    for band in ("30k:70k", "433.03M:433.07M"):
        (facts,) = json_lines(*words, "--span", "0:800ms", "--band", band)
        assert facts["center"] == pytest.approx(50e3, abs=1e3) and facts["width"] < 20e3
        assert "keyed" in facts["waveform"]
    assert facts["waveform"] in command("info", tmp_path / "t.kst").stdout
    assert "START:END" in command(*words, "--span", "2s:3s", ok=False).stderr
    assert "band must" in command(*words, "--band", "1M:2M", ok=False).stderr


def test_sense_says_what_confirmed_a_signal_and_why_another_is_none(tmp_path, rng):
    sent = np.concatenate([waveforms.dab(40_960), band_noise(40_960, 0.75, rng)])
    added(sent, 3, waveforms.white_noise(len(sent), rng)).tofile(path := tmp_path / "a.cf32")
    words = ["sense", path, "--rate", "2.048M", "--template", "dab", "--deep"]
    assert "dab, confirmed: 2k, guard 63/256" in command(*words).stdout
    explained = command(*words, "--explain").stdout
    assert "which confirms it" in explained and "which rules it out" in explained


@pytest.mark.parametrize("name", ["prefix", "modulation", "word", "burst"])
def test_templates_of_version_2_open_whole(name, tmp_path):
    path = ROOT / "tests" / "format_2" / f"{name}.kst"
    ks.Template.load(path).save(tmp_path / "again.kst")
    assert json.loads((tmp_path / "again.kst").read_text()) == json.loads(path.read_text())
    assert ks.Template.load(path).description


@pytest.mark.parametrize("name", ["atsc3", "isdbt", "dab", "lte-5", "fm-mic"])
def test_the_simulated_radio_sends_what_each_template_seeks(name):
    scene = [ks.Transmitter(name, 500e6, 3)]
    radio = ks.simulated_radio(8e6, 500e6, scene=scene, overflow_interval=0, tuning_error_ppm=5)
    found = messages(radio, blocks.head(8, 700_000), ks.sensor_c(name, sample_rate=8e6))[1:]
    assert np.mean([m["state"] == "present" for m in found if m["state"] != "invalid"]) >= 0.9


def test_the_band_plans_seek_what_their_region_sends():
    assert "atsc3" in ks.band_plan("us-uhf")[0].sought()
    assert ks.band_plan("jp-uhf")[-1].frequency == pytest.approx(707.143e6, abs=1e3)
    blocks = {c.name: c.frequency for c in ks.band_plan("eu-dab")}
    assert (blocks["5A"], blocks["11D"], blocks["12B"]) == (174_928e3, 222_064e3, 225_648e3)

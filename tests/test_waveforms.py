"""Cyclic prefixes and sync signals find a transmitter deep in noise, and nothing else."""

import functools
import re
import subprocess
import sys

import numpy as np
import pytest
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from receiver import coloured, microphone, tone, with_clicks
from scipy import signal, stats
from support import (
    RATE,
    added,
    band_noise,
    db,
    files_under,
    index,
    messages,
    needs_data,
    real,
    recorded,
    share,
    source_of,
    trials,
)

DVBT = waveforms.dvbt_rate(8)
DEEP = {"deep": True, "max_offset": 10e3}
# The template, its transmitter and rate, the window, the SNR, further options, and the detail.
DEPTHS = {
    "8k": ("dvbt", waveforms.dvbt, DVBT, "50ms", -17, {}, "8k, guard 1/8"),
    "2k": (
        "dvbt",
        functools.partial(waveforms.dvbt, carriers=2048, guard=4),
        DVBT,
        "50ms",
        -17,
        {},
        "2k, guard 1/4",
    ),
    "deep": ("dvbt", waveforms.dvbt, DVBT, "4ms", -21, DEEP, "8k, guard 1/8"),
    "t2": ("dvbt", lambda n: waveforms.dvbt2(2 * n), DVBT, "100ms", -12, {}, "32k, guard 1/128"),
    "atsc": ("atsc", waveforms.atsc, RATE, "50ms", -19.54, {}, "segment sync"),  # -17 in 6 MHz
    "atsc3": ("atsc3", waveforms.atsc3, waveforms.ATSC3_RATE, "100ms", -12, {}, "16k, guard 3/32"),
    "isdbt": ("isdbt", waveforms.isdbt, waveforms.ISDBT_RATE, "100ms", -12, {}, "8k, guard 1/8"),
    "dab": ("dab", waveforms.dab, waveforms.DAB_RATE, "100ms", -15, {}, "2k, guard 63/256"),
}


def assert_nine_in_ten(found):
    assert np.sum(found) >= stats.binom.ppf(1e-3, len(found), 0.9)


@pytest.mark.parametrize("count", [4, pytest.param(200, marks=pytest.mark.long)])
@pytest.mark.parametrize("case", DEPTHS)
def test_depth_with_no_recording_no_mode_and_a_clock_20_ppm_off(case, count, rng):
    name, make, rate, window, snr_db, options, detail = DEPTHS[case]
    length = 2_000_000 if count > 4 else 1_000_000
    sent = make(length)
    sent = signal.resample(sent, len(sent) + len(sent) // 50_000).astype(np.complex64)
    sensor, found = ks.Sensor(name, sample_rate=rate, window=window, **options), []
    size = sensor.settings.window
    for _ in range(count):
        air = db(snr_db) * trials(sent, 1, size, rng, 10e3 / rate)
        d = sensor.push(air + waveforms.white_noise(size, rng))
        found.append(d.confirmed[0])
        assert not d.confirmed[0] or d.detail[0] in (detail, "") or count > 4
    print("detected", case, np.mean(found))
    assert_nine_in_ten(found)


@pytest.mark.parametrize("name", [n for n in waveforms.STANDARDS if n != "fm-mic"])
def test_each_standard_is_confirmed_at_a_rate_that_is_not_its_own(name, rng):
    sent, rate = waveforms.transmission(name)
    air = added(
        signal.resample_poly(np.tile(sent, 2), 13, 11), -2, waveforms.white_noise(1 << 19, rng)
    )
    d = ks.sense(air, name, sample_rate=rate * 13 / 11)
    assert d.confirmed.all() and set(d.match) == {name}
    assert name in ("wifi", "nr", "lte") or np.median(d.snr_db) == pytest.approx(-2, abs=2.5)


@pytest.mark.repetitive
@pytest.mark.parametrize("is_real", [False, pytest.param(True, marks=needs_data)])
@pytest.mark.parametrize(
    "name, rate, options",
    [
        ("dab", 2.048e6, {"window": 8192}),
        ("dvbt", 1e6, {"window": 8192}),
        ("wifi", 20e6, {"window": 8192}),
        ("lte", 1.92e6, {"window": "5ms", "max_offset": 10e3}),
    ],
)
def test_false_alarms_are_within_a_factor_of_two_in_any_noise(name, rate, options, is_real, rng):
    made = with_clicks(
        coloured(waveforms.white_noise(1 << 23, rng), lambda f: 5 * f), 3000, 8, 20, rng
    )
    noises = map(real, files_under("noise/")) if is_real else [made + tone(len(made), 0.123)]
    p = np.concatenate([ks.sense(x, name, sample_rate=rate, **options).p_value for x in noises])
    for pfa in (0.2, 0.02):
        count = np.sum(p < pfa)
        assert stats.binom.ppf(1e-3, len(p), pfa / 2) <= count or is_real
        assert count <= stats.binom.ppf(1 - 1e-3, len(p), pfa * 1.5)


@pytest.mark.parametrize("cell", [0, 151, 302, 503])
def test_a_cell_s_identity_and_offset_are_read(cell, rng):
    sent = waveforms.shifted(waveforms.lte(80_000, 1.4, cell=cell), 71e3 / 1.92e6)
    d = ks.sense(added(sent, -8, waveforms.white_noise(80_000, rng)), "lte", sample_rate=1.92e6)
    assert set(d.detail) == {f"PCI {cell}, FDD"}
    np.testing.assert_allclose(d.offset, 71e3, atol=7e3)


@needs_data
def test_real_recordings_are_named():
    for path, name, detail in (
        ("air/lte_fdd_pci150.cf32", "lte", "PCI 150, FDD"),
        ("air/nr_n78_x300.cf32", "nr", "30 kHz spacing, guard 2.4 us"),
        ("signals/wifi_80211n_usrp.ci16", "wifi", "312.5 kHz spacing, guard 0.8 us"),
    ):
        d = ks.sense(recorded(path), ["lte", "nr", "wifi"])
        assert d.confirmed.all() and set(d.match) == {name} and set(d.detail) == {detail}


@needs_data
def test_real_cells_are_confirmed_as_they_are_and_at_minus_14_db_in_real_noise():
    noise = real("noise/hackrf_1890mhz.ci8")[: 6 * 76_800]
    for path in files_under("signals/lte"):
        cell, options = recorded(path), {"center_frequency": index()[path]["center_frequency"]}
        d = ks.sense(cell, "lte", window="40ms", **options)
        assert d.confirmed.all() and len(set(d.detail)) == 1, path
        assert d.detail[0].endswith("TDD" if "tdd" in path else "FDD")
        if "weak" not in path:
            middle = signal.resample_poly(cell.samples, 1, round(cell.sample_rate / 1.92e6))
            air = added(middle[-76_800:], -14, noise)
            weak = ks.sense(air, "lte", sample_rate=1.92e6, window="40ms", **options)
            assert_nine_in_ten(weak.confirmed)


def test_a_clock_that_is_60_ppm_off_in_a_long_window(rng):
    sent = signal.resample(waveforms.lte(1_000_000, 1.4, load=1), 1_000_060).astype(np.complex64)
    air = added(sent, -15, waveforms.white_noise(960_000, rng))
    assert ks.sense(air, "lte", sample_rate=1.92e6, window="0.5s", deep=True).confirmed.all()


@pytest.mark.parametrize("iq", [True, False])
@pytest.mark.parametrize("rate", [2.048e6, 2.5e6, 3.1234e6])
def test_a_prefix_is_learned_at_any_rate_and_finds_the_signal_under_its_edges(rate, iq, rng):
    def sent(seed):
        x = waveforms.resampled(waveforms.dab(1 << 19, seed), waveforms.DAB_RATE, rate)
        return x if iq else waveforms.real_if(x)

    training, sample_rate = sent(0), rate * (2 - iq)
    template = ks.learn(
        added(training, 6, waveforms.white_noise(len(training), rng, iq)), sample_rate
    )
    lag = re.search(r"like itself ([\d.]+) us", template.description[0])[1]
    assert float(lag) == pytest.approx(1000, rel=2e-3)  # the resampling is not exact
    air = added(sent(1), -12.5, waveforms.white_noise(len(training), rng, iq))
    assert_nine_in_ten(ks.sense(air, template, window="40ms").confirmed)


def test_the_pilots_of_gr_dtv_are_those_of_the_table(rng):
    for carriers, guard in ((8192, 32), (2048, 16)):
        air = added(
            waveforms.dvbt(1 << 16, 0, carriers, guard), -17, waveforms.white_noise(36_608, rng)
        )
        d = ks.sense(air, "dvbt", window=len(air), deep=True, max_offset=100)
        assert d.detail.tolist() == [f"{carriers // 1024}k, guard 1/{guard}"]


def test_5g_at_15_khz_is_known_by_its_sync_signal_and_is_not_lte(rng):
    size, grid = 256, waveforms.ofdm.qpsk((14 * 41, 240), rng)
    bits = signal.max_len_seq(7, state=[0, 1, 1, 0, 1, 1, 1], taps=[4])[0]
    grid[2::280, 56:183] = np.roll(1 - 2 * bits, -43)
    sent = waveforms.ofdm.modulated(grid, np.arange(-120, 120), size, [20, *[18] * 6])
    air = added(sent, 3, waveforms.white_noise(len(sent), rng))
    assert set(ks.sense(air, "nr", sample_rate=size * 15e3, deep=True).detail) == {"15 kHz spacing"}
    as_lte = ks.sense(air, "lte", sample_rate=size * 15e3, explain=True)
    assert share(as_lte, "other") == 1, as_lte.evidence


@pytest.mark.parametrize("name", ["atsc", "dvbt-8", "isdbt", "dab", "lte-5"])
def test_noise_with_the_same_spectrum_is_other(name, rng):
    sent, rate = waveforms.transmission(name, 1 << 20)
    phases = np.exp(2j * np.pi * rng.random(len(sent)))
    outline = np.sqrt(signal.fftconvolve(abs(np.fft.fft(sent)) ** 2, np.ones(16), "same").clip(0))
    air = added(np.fft.ifft(outline * phases), 3, waveforms.white_noise(len(sent), rng))
    d = ks.sense(air, name, sample_rate=rate)
    assert np.sum(d.state != "other") <= stats.binom.ppf(0.999, len(d), 0.01)


def test_a_tone_on_the_pilot_is_other_once_the_sync_should_show(rng):
    air = waveforms.white_noise(5 * 538_000, rng) + db(-26) * tone(5 * 538_000, -0.25)
    assert share(ks.sense(air, "atsc", window=538_000), "other") == 1
    brief = ks.sense(air, "atsc")
    assert share(brief, "present") >= 0.95 and np.mean(brief.confirmed) <= 0.05


def test_a_preamble_that_comes_twice_is_no_prefix(rng):
    air = waveforms.white_noise(40 * 40_000, rng).reshape(40, -1)
    for window in air:
        start = rng.integers(30_000)
        window[start : start + 300] = window[start + 8192 :][:300] = waveforms.white_noise(300, rng)
    d = ks.sense(air.ravel(), "dvbt", window=40_000)
    assert d.confirmed.sum() <= stats.binom.ppf(0.999, len(d), 0.01)


def test_a_confirmed_signal_survives_echoes_and_neighbours(rng):
    sent = waveforms.resampled(waveforms.dab(1 << 18), waveforms.DAB_RATE, 6e6)
    count, sent = len(sent), sent + 0.9 * np.roll(sent, 3) + 0.5j * np.roll(sent, 700)
    beside = sum(band_noise(count, 0.256, rng, side * 0.285) for side in (-1, 1))
    air = (
        sent
        + db(13) * beside
        + db(10) * microphone(count, 6e6, 0.05)
        + waveforms.white_noise(count, rng)
    )
    assert ks.sense(air, "dab", sample_rate=6e6).confirmed.all()


@pytest.mark.parametrize("name", ["atsc", "dab", "lte-1.4", "fm-mic"])
def test_no_cut_scale_thread_or_file_changes_a_result(name, tmp_path, rng):
    sent, rate = waveforms.transmission(name)
    air = added(waveforms.shifted(sent, 1e-3), 0, waveforms.white_noise(1 << 18, rng))
    whole = ks.sense(air, name, sample_rate=rate, explain=True)
    assert share(whole, "present") > 0.5 and all(name in text for text in whole.evidence)
    ks.builtin_templates(name)[0].save(path := tmp_path / "t.kst")
    sensor = ks.Sensor(path, sample_rate=rate, threads=2, explain=True)
    pieces = [sensor.push(piece) for piece in np.split(air, np.sort(rng.integers(0, len(air), 5)))]
    assert np.array_equal(np.concatenate([d.evidence for d in pieces]), whole.evidence)
    found = messages(source_of(air), ks.sensor_c(name, sample_rate=rate), most_items=3001)
    assert [(m["confirmed"], m["detail"]) for m in found] == list(
        zip(whole.confirmed, whole.detail)
    )
    for scale in (1e-12, 1e12):
        scaled = ks.sense(air * scale, name, sample_rate=rate)
        assert np.array_equal(scaled.state, whole.state)
        np.testing.assert_allclose(scaled.statistic, whole.statistic, 1e-2, 1e-2)


@pytest.mark.parametrize(
    "name, rate, options",
    [
        ("lte-10", 15.36e6, {"band": (1e6, 1.02e6)}),
        ("wifi", 250e3, {}),
        ("atsc", 1e6, {}),
        ("atsc", 60e3, {"window": 1 << 20}),
        ("nr", 1e6, {"window": 256}),
    ],
)
def test_a_view_in_which_nothing_could_show_is_refused(name, rate, options):
    with pytest.raises(ValueError, match="sample faster"):
        ks.Sensor(name, sample_rate=rate, **options)


def test_the_caller_s_arithmetic_keeps_its_subnormals():
    program = """
from gnuradio import kernelsense as ks
for name in ("atsc", "lte-1.4", "fm-mic"):
    sent, rate = ks.waveforms.transmission(name)
    ks.sense(sent, name, sample_rate=rate)
    ks.scan(sent, rate)
assert float.fromhex("0x1p-1070") * 2 > 0
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_default_window_grows_only_as_far_as_the_input_and_the_noise_allow(rng):
    noise = waveforms.white_noise(800_000, rng)
    assert ks.Sensor("dvbt").settings.window / DVBT == pytest.approx(0.02, rel=0.03)
    assert 97_000 < ks.Sensor("dvbt", noise).settings.window <= 100_000
    assert 58_000 < ks.sense(noise[:60_000], "dvbt").length[0] <= 60_000
    with pytest.raises(ValueError, match="longer window"):
        ks.Sensor("wifi", window=128)

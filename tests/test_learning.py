"""Templates: what goes into them, and their file."""

import json
import pickle

import numpy as np
import pytest
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from support import RATE, ROOT, added, band_noise, db, files_under, needs_data, real, share, trials


def ordinary_recording(signal, rng, off_center=0.0, duty=1.0):
    """At 0 dB, in tilted noise with its receiver's DC and two spurs."""
    count = len(signal)
    noise = waveforms.unit_power(np.convolve(waveforms.white_noise(count, rng), [1, 0.1j], "same"))
    spurs = (
        2
        + 0.3 * waveforms.shifted(np.ones(count), 0.13)
        + 0.2 * waveforms.shifted(np.ones(count), -0.41)
    )
    return (
        waveforms.shifted(signal, off_center) * (np.arange(count) % 300_000 < duty * 300_000)
        + noise
        + spurs
    )


@pytest.mark.parametrize(
    "off_center, duty",
    [
        pytest.param(0, 1, marks=pytest.mark.long),
        pytest.param(0.05, 1, marks=pytest.mark.long),
        (0.004, 0.2),
    ],
)
@pytest.mark.parametrize("name, snr_db", [("atsc", -14), ("ofdm", -14), ("fm", -18.5)])
def test_an_ordinary_recording_loses_under_1_db(name, snr_db, off_center, duty, atsc, rng):
    signal = {
        "atsc": atsc,
        "ofdm": band_noise(1 << 21, 0.4, rng),
        "fm": waveforms.fm_microphone(1 << 21, 1e6),
    }[name]
    clean, learned = ks.learn(signal, RATE), ks.learn(
        ordinary_recording(signal, rng, off_center, duty), RATE
    )
    assert len(learned.lines) == len(clean.lines) == (name == "atsc")
    sent, noise = trials(signal, 600, 4096, rng), waveforms.white_noise(600 * 4096, rng)
    best = share(ks.sense(sent * db(snr_db) + noise, clean, "white", window=4096), "present")
    assert 0.2 < best < 0.97
    for place in {0, off_center}:
        assert (
            share(
                ks.sense(
                    waveforms.shifted(sent, place) * db(snr_db + 1) + noise,
                    learned,
                    "white",
                    window=4096,
                ),
                "present",
            )
            >= best
        )


@pytest.mark.parametrize("ratio", [0.75, 2])
def test_a_spectral_template_works_at_another_rate(ratio, atsc, atsc_template, rng):
    signal = waveforms.resampled(atsc, 1, ratio)
    received = added(signal, -18, waveforms.white_noise(len(signal), rng))
    assert (
        share(ks.sense(received, atsc_template, "white", sample_rate=ratio * RATE), "present") > 0.9
    )


@pytest.mark.parametrize("method, rate", [("kftm", 2e7), ("spectral", 1e6)])
def test_a_template_that_cannot_move_names_both_rates(method, rate, atsc):
    with pytest.raises(ValueError, match=f"10762237.*{rate:.0f}"):
        ks.sense(atsc, ks.learn(atsc, RATE, method=method), "white", sample_rate=rate)


@pytest.mark.parametrize("tone_hz", [400, 1000, 7000])
def test_fm_by_a_tone_is_learned_and_found(tone_hz, rng):
    signal = np.exp(
        1j * 30e3 / tone_hz * np.sin(2 * np.pi * tone_hz / 1e6 * np.arange(1 << 20))
        + 0.6j * np.arange(1 << 20)
    )
    sensor = ks.Sensor(ks.learn(signal, 1e6), "white", window=4096)
    for snr_db in (-12, 30):
        assert (
            share(
                sensor.push(added(signal, snr_db, waveforms.white_noise(1 << 20, rng))), "present"
            )
            > 0.9
        )


@pytest.mark.parametrize("count", [4096, 50_000, 1 << 20])
def test_a_recording_with_no_signal_is_refused(count, rng):
    white = waveforms.white_noise(count, rng)
    for nothing in (
        white,
        white.real,
        np.convolve(white, [1, 0.5]) + 3,
        np.zeros(count),
        np.ones(count),
        np.full(count, np.nan),
    ):
        with pytest.raises(ValueError, match="no signal"):
            ks.learn(nothing, 1e6)


@needs_data
def test_real_noise_is_refused_and_real_signals_are_found_again():
    for path in files_under("noise/"):
        with pytest.raises(ValueError, match="no signal"):
            ks.learn(real(path), 1e6)
    for path in (p for p in files_under("signals/") if "weak" not in p):
        signal = real(path)
        noise = waveforms.white_noise(len(signal), np.random.default_rng(0))
        window = len(signal) // 16
        assert (
            share(
                ks.sense(added(signal, 3, noise), ks.learn(signal, 1e6), "white", window=window),
                "present",
            )
            >= 0.9
        ), path


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "ftm"},
        {
            "method": "kftm",
            "kernel": ks.Kernel.gaussian(),
            "centered": True,
            "hop": 16,
            "frames": 50,
        },
    ],
)
def test_a_saved_template_decides_the_same(options, atsc, tmp_path, rng):
    template = ks.learn(atsc, RATE, name='a "name" é', **options)
    template.save(tmp_path / "t.kst")
    assert [p.name for p in tmp_path.iterdir()] == ["t.kst"]
    received = waveforms.white_noise(8 * 256, rng)
    expected = ks.sense(received, template, "white", window=256).p_value
    for copy in (ks.Template.load(tmp_path / "t.kst"), pickle.loads(pickle.dumps(template))):
        assert (copy.name, copy.kernel, copy.hop) == (template.name, template.kernel, template.hop)
        assert np.array_equal(ks.sense(received, copy, "white", window=256).p_value, expected)


@pytest.mark.parametrize("name", ["spectral", "kftm"])
def test_templates_of_format_1_still_open(name, atsc, rng):
    template = ks.Template.load(ROOT / "tests" / "format_1" / f"{name}.kst")
    assert template.method == name
    assert (
        share(
            ks.sense(
                added(atsc, 0, waveforms.white_noise(40_960, rng)), template, "white", window=1024
            ),
            "present",
        )
        > 0.9
    )


def test_a_damaged_or_newer_file_is_refused_with_the_reason(atsc_template, tmp_path):
    path = tmp_path / "t.kst"
    atsc_template.save(path)
    text = path.read_text()
    for changed, words in [
        (text[:999], "damaged"),
        (json.dumps(json.loads(text) | {"version": 3}), "version 3.*newer"),
        (json.dumps(json.loads(text) | {"sample_rate": 1e6}), "checksum"),
        ("[1]", "not a gr-kernelsense"),
        ("[" * 100_000, "nests"),
    ]:
        path.write_text(changed)
        with pytest.raises(ValueError, match=words):
            ks.Template.load(path)
    path.write_text("\ufeff" + json.dumps(json.loads(text), indent=1).replace("\n", "\r\n"))
    assert ks.Template.load(path).name == "atsc"


def test_a_failed_save_leaves_nothing(atsc_template, tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError):
        atsc_template.save(tmp_path / "folder")
    assert [p.name for p in tmp_path.iterdir()] == ["folder"]

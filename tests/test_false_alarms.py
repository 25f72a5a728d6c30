"""The false-alarm rate is the one that was asked for."""

import numpy as np
import pytest
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from scipy import stats
from support import (
    RATE,
    added,
    assert_rate,
    band_noise,
    db,
    files_under,
    index,
    needs_data,
    real,
    share,
)

K = ks.Kernel
METHODS = {
    "spectral": {},
    "ftm": {"method": "ftm"},
    "ftm overlapping": {"method": "ftm", "hop": 8},
    "quadratic": {"method": "kftm"},
    "quadratic overlapping": {"method": "kftm", "hop": 16, "centered": True},
    "cubic": {"method": "kftm", "kernel": K.polynomial(3), "centered": True, "frames": 100},
    "gaussian": {"method": "kftm", "kernel": K.gaussian(), "frames": 100},
    "chi2": {"method": "kftm", "kernel": K.chi2(), "frames": 40},
    "energy": {"method": "energy"},
    "mme": {"method": "mme", "frame": 4},
    "agm": {"method": "agm", "frame": 4},
}


@pytest.mark.parametrize("iq", [True, False])
@pytest.mark.parametrize("method", METHODS)
def test_white_noise_gives_the_requested_rate(method, iq, atsc, rng):
    template = ks.learn(
        atsc[: 1 << 18] if iq else waveforms.real_if(atsc[: 1 << 17]), RATE, **METHODS[method]
    )
    decisions = ks.sense(
        waveforms.white_noise(20_000 * 512, rng, iq), template, "white", window=512, pfa=0.001
    )
    assert np.array_equal(decisions.state == "present", decisions.p_value < 0.001)
    assert np.array_equal(decisions.state == "present", decisions.statistic > decisions.threshold)
    for pfa in (0.1, 0.01, 0.001):
        assert_rate(np.sum(decisions.p_value < pfa), len(decisions), pfa)


@pytest.mark.parametrize(
    "window, count",
    [
        (2048, 200_000),
        pytest.param(43008, 200_000, marks=pytest.mark.long),
        pytest.param(600_011, 4_000, marks=pytest.mark.long),
    ],
)
@pytest.mark.repetitive
def test_the_default_holds_down_to_one_in_ten_thousand(window, count, atsc_template, rng):
    sensor = ks.Sensor(atsc_template, "white", window=window, pfa=1e-4)
    p = np.concatenate(
        [sensor.push(waveforms.white_noise(window * 100, rng)).p_value for _ in range(count // 100)]
    )
    for pfa in (0.1, 0.01, 1e-3, 1e-4):
        assert_rate(np.sum(p < pfa), count, pfa)


@pytest.mark.parametrize("method", ["spectral", "ftm", "quadratic"])
def test_a_recording_of_white_noise_calibrates_as_well(method, atsc, rng):
    noise = waveforms.white_noise(20_200 * 512, rng) * db(-30)
    decisions = ks.sense(
        noise[200 * 512 :], ks.learn(atsc, RATE, **METHODS[method]), noise[: 200 * 512], window=512
    )
    assert_rate(np.sum(decisions.state == "present"), len(decisions), 0.01)


@pytest.mark.parametrize("method", ["spectral", "ftm", "quadratic", "gaussian"])
def test_scale_changes_no_decision(method, atsc, rng):
    template = ks.learn(atsc, RATE, **METHODS[method])
    noise = np.convolve(waveforms.white_noise(400 * 512, rng), [1, 0.3j], "same")
    received = added(atsc, -12, noise[200 * 512 :])
    plain, *scaled = (
        ks.sense(received * s, template, noise[: 200 * 512] * s, window=512, pfa=0.1)
        for s in (1, 1e-3, 1e3)
    )
    assert 0 < share(plain, "present") < 1
    for decisions in scaled:
        assert np.array_equal(decisions.state, plain.state)


def test_the_simd_target_changes_no_decision(atsc, atsc_template, rng):
    received = added(atsc, -12, waveforms.white_noise(100 * 2048, rng))
    results = []
    for target in [*ks.kernelsense_python.simd_targets(), ""]:
        ks.kernelsense_python.use_simd_target(target)
        results.append(ks.sense(received, atsc_template, "white", window=2048))
    for decisions in results:
        assert np.array_equal(decisions.state, results[0].state)
        np.testing.assert_allclose(decisions.statistic, results[0].statistic, atol=1e-3)


def halves(path, window=2048):
    """The first half, and the whole windows inside the unbroken pieces of the second."""
    samples = real(path)
    half = len(samples) // 2
    pieces = [
        samples[max(start, half) : end] for start, end in index()[path]["pieces"] if end > half
    ]
    return samples[:half], np.concatenate(
        [piece[: len(piece) // window * window] for piece in pieces]
    )


@needs_data
@pytest.mark.parametrize(
    "method",
    [
        "spectral",
        pytest.param("ftm", marks=pytest.mark.long),
        pytest.param("quadratic", marks=pytest.mark.long),
    ],
)
@pytest.mark.parametrize("name, snr_db", [("atsc", -6), ("ofdm", -1), ("fm", -13)])
@pytest.mark.repetitive
def test_real_noise(name, snr_db, method, atsc, rng):
    signal = {
        "atsc": atsc,
        "ofdm": band_noise(1 << 20, 0.6, rng),
        "fm": waveforms.fm_microphone(1 << 20, 1e6),
    }[name]
    template = ks.learn(signal, RATE if name == "atsc" else 1e6, **METHODS[method])
    quiet, found, strong = [], [], []
    for path in files_under("noise/"):
        first, second = halves(path)
        sensor = ks.Sensor(template, first, window=2048)
        for changed in (second, second * db(20), second + db(30) * second.std(), second * db(-20)):
            assert np.sum(sensor.push(changed).state == "present") <= stats.binom.ppf(
                0.999, len(second) // 2048, 0.03
            ), path
        quiet.append(sensor.push(second).state)
        found.append(sensor.push(added(signal, snr_db, second)).state)
        strong.append(
            sensor.push(added(signal, {"atsc": 5, "ofdm": 8, "fm": 0}[name], second)).state
        )
    quiet, found, strong = map(np.concatenate, (quiet, found, strong))
    print(
        f"{name} {method}: present {np.mean(quiet == 'present'):.4f}, absent"
        f" {np.mean(quiet == 'absent'):.4f}, found {np.mean(found == 'present'):.3f},"
        f" and when strong {np.mean(strong == 'present'):.3f}"
    )
    assert np.mean(quiet == "present") <= 0.02
    assert np.mean(quiet == "absent") >= 0.95
    # A detector that never fired would pass those. FTM and KFTM cannot see a flat signal.
    assert np.mean(quiet == "present") >= (0.003 if method == "spectral" else 0.001)
    if method == "spectral":
        assert np.mean(found == "present") >= 0.9
    elif name != "ofdm":
        assert np.mean(strong == "present") >= 0.9

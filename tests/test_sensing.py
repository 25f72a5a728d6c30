"""What is found, and what each state means."""

import numpy as np
import pytest
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from support import RATE, added, band_noise, db, needs_data, real, share, trials

WINDOW = 43008
IN_6_MHZ = -10 * np.log10(RATE / 6e6)  # from SNR in the channel to SNR in the whole band


@pytest.fixture(scope="module")
def noise():
    return waveforms.white_noise(60 * WINDOW, np.random.default_rng(0))


@pytest.fixture
def sensor(atsc_template, noise):
    return ks.Sensor(atsc_template, noise[: 20 * WINDOW], window=WINDOW)


def test_ieee_802_22_level_in_4_ms(atsc, atsc_template, rng):
    sensor = ks.Sensor(atsc_template, "white", window=WINDOW, pfa=0.1, max_offset=20e3)
    found = [
        share(
            sensor.push(
                trials(atsc, 100, WINDOW, rng) * db(-20.8 + IN_6_MHZ)
                + waveforms.white_noise(100 * WINDOW, rng)
            ),
            "present",
        )
        for _ in range(20)
    ]
    print("detected", np.mean(found))
    assert np.mean(found) >= 0.9


@needs_data
def test_one_lte_cell_finds_others_in_real_noise_and_nothing_else():
    template = ks.learn(real("signals/lte_fdd_796mhz_rtlsdr.cu8"), 1.92e6)
    noise = real("noise/hackrf_1890mhz.ci8")
    sensor, second = (
        ks.Sensor(template, noise[:950_000], window="10ms"),
        noise[950_000:][: 49 * 19200],
    )
    assert np.sum(sensor.push(second).state == "present") <= 3
    for cell in ("lte_fdd_1815mhz_rtlsdr", "lte_tdd_1890mhz_rtlsdr"):
        assert share(sensor.push(added(real(f"signals/{cell}.cu8"), -6, second)), "present") >= 0.9
    for frequency in (0.004, 0.1, -0.3127):
        assert (
            share(
                sensor.push(added(waveforms.shifted(np.ones(len(second)), frequency), -20, second)),
                "present",
            )
            <= 0.1
        )
    assert share(sensor.push(added(real("noise/rtlsdr_433mhz.cu8"), -6, second)), "present") <= 0.1


STRANGERS = {
    "tone on the pilot": lambda n, rng: waveforms.shifted(np.ones(n), -0.25),
    "fm": lambda n, rng: waveforms.shifted(waveforms.fm_microphone(n, RATE), 0.07),
    "fm on the pilot": lambda n, rng: waveforms.shifted(waveforms.fm_microphone(n, RATE), -0.25),
    "narrow ofdm": lambda n, rng: band_noise(n, 0.1, rng),
    "half as wide": lambda n, rng: band_noise(n, 0.25, rng),
    "ofdm on the pilot": lambda n, rng: band_noise(n, 0.13, rng, -0.22),
    "tilted wider ofdm": lambda n, rng: np.convolve(band_noise(n, 0.9, rng), [1, 0.6j], "same"),
    "steeply tilted ofdm": lambda n, rng: np.convolve(band_noise(n, 0.95, rng), [1, 0.9j], "same"),
    "wider ofdm on one edge": lambda n, rng: band_noise(n, 0.7, rng, 0.08),
    "wider ofdm": lambda n, rng: band_noise(n, 0.75, rng),
}


@pytest.mark.parametrize("stranger", STRANGERS)
def test_a_strong_stranger_is_other(stranger, sensor, noise, rng):
    decisions = sensor.push(added(STRANGERS[stranger](40 * WINDOW, rng), 10, noise[20 * WINDOW :]))
    assert share(decisions, "other") >= 0.9 and share(decisions, "absent") == 0


@needs_data
def test_a_real_lte_cell_is_not_television():
    cell, noise = real("signals/lte_tdd_2360mhz_strong_hackrf.ci8"), real(
        "noise/hackrf_1890mhz.ci8"
    )
    assert share(ks.sense(cell, "atsc", noise, sample_rate=19.2e6), "other") == 1


@pytest.mark.parametrize("neighbours_db", [0, 10])
def test_television_is_present_between_two_neighbours(neighbours_db, atsc, atsc_template, noise):
    own = waveforms.resampled(atsc[: 1 << 19], RATE, 20e6)
    air = own + db(neighbours_db) * sum(
        waveforms.shifted(np.roll(own, 9999), c) for c in (-0.3, 0.3)
    )
    found = ks.sense(
        10 * air + noise[: len(air)], atsc_template, noise[len(air) :], sample_rate=20e6
    )
    assert share(found, "present") == 1


@pytest.mark.parametrize(
    "gain_db, never", [(3, {"absent"}), (20, {"absent"}), (-10, {"absent", "present", "other"})]
)
def test_a_change_of_level_is_never_absent(gain_db, never, sensor, noise):
    assert not never & set(sensor.push(noise * db(gain_db)).state)


@pytest.mark.parametrize("clipped", [False, True])
@pytest.mark.parametrize("delay", [0, 1, 2, 7, 40, 301])
def test_atsc_is_present_through_an_echo_that_cancels_its_pilot(
    delay, clipped, atsc, sensor, noise
):
    echo = -0.9 * np.exp(-0.5j * np.pi * delay) * np.roll(atsc, delay) if delay else 0
    # Without its pilot, a weak signal has only its soft outline, which is no evidence.
    for snr_db in (0, 15, 40) if delay else (-10 + IN_6_MHZ, 0, 15, 40):
        received = added(atsc + echo, snr_db, noise[20 * WINDOW :])
        if clipped:
            received = np.clip(received.view(np.float32), -received.std(), received.std()).view(
                np.complex64
            )
        decisions = sensor.push(received)
        assert share(decisions, "present") >= 0.9 and share(decisions, "absent") == 0, snr_db


@pytest.mark.parametrize("snr_db", [-12, 0, 30])
def test_decisions_carry_snr_and_offset(snr_db, atsc, sensor, noise):
    decisions = sensor.push(
        added(waveforms.shifted(atsc, 12e3 / RATE), snr_db, noise[20 * WINDOW :])
    )
    assert np.median(decisions.snr_db) == pytest.approx(snr_db, abs=1)
    assert np.median(decisions.offset) == pytest.approx(12e3, abs=RATE / WINDOW)
    assert np.mean(decisions.pilot_only) < 0.1


def test_a_faint_tone_on_the_pilot_is_flagged(sensor, noise):
    decisions = sensor.push(
        added(waveforms.shifted(np.ones(40 * WINDOW), -0.25), -27, noise[20 * WINDOW :])
    )
    assert np.mean(decisions.pilot_only[decisions.state == "present"]) > 0.9


@pytest.mark.parametrize("method", ["spectral", "kftm"])
def test_a_broken_window_is_invalid_and_spoils_no_other(method, atsc, rng):
    clean = waveforms.white_noise(9 * 1024, rng)
    broken = clean.copy().reshape(9, -1)
    broken[1, 5], broken[3, -1], broken[5], broken[7] = np.nan, np.inf, 0, 0.3 + 0.1j
    sensor = ks.Sensor(ks.learn(atsc, RATE, method=method), "white", window=1024)
    decisions = sensor.push(broken.ravel())
    assert list(decisions.state[1::2]) == ["invalid"] * 4
    assert list(decisions.reason[1::2]) == ["not finite", "not finite", "silence", "silence"]
    assert np.array_equal(decisions.statistic[::2], sensor.push(clean).statistic[::2])


def test_noise_can_come_from_the_start_of_the_stream(atsc, atsc_template, rng):
    received = np.convolve(waveforms.white_noise(228 * 2048, rng), [1, 0.4], "same")
    received[178 * 2048 :] = added(atsc, -5, received[178 * 2048 :])
    decisions = ks.sense(received, atsc_template, "stream", window=2048)
    assert set(decisions.reason[:128]) == {"calibrating"}
    recorded = ks.sense(received[128 * 2048 :], atsc_template, received[: 128 * 2048], window=2048)
    assert np.array_equal(decisions.p_value[128:], recorded.p_value) and set(
        recorded.state[50:]
    ) == {"present"}


@pytest.mark.parametrize("method", ["spectral", "kftm"])
@pytest.mark.parametrize("snr_db, duty", [(20, 1), (-8, 1), (-15, 1), (10, 0.3)])
def test_noise_that_holds_the_transmitter_is_refused(snr_db, duty, method, atsc, noise):
    spoiled = noise + np.resize(atsc, len(noise)) * db(snr_db) * (
        np.arange(len(noise)) < duty * len(noise)
    )
    with pytest.raises(ValueError, match="holds the transmitter"):
        ks.Sensor(ks.learn(atsc, RATE, method=method), spoiled, window=4096)


@needs_data
def test_noise_that_holds_an_lte_cell_is_refused():
    template = ks.learn(real("signals/lte_fdd_796mhz_rtlsdr.cu8"), 1.92e6)
    for cell in ("lte_fdd_796mhz_rtlsdr", "lte_fdd_1815mhz_rtlsdr"):
        with pytest.raises(ValueError, match="holds the transmitter"):
            ks.Sensor(
                template, added(real(f"signals/{cell}.cu8"), 5, real("noise/hackrf_1890mhz.ci8"))
            )


@needs_data
@pytest.mark.parametrize("width", [0.02, 0.3, 0.45, 0.55, 0.7, 0.85, 0.93])
def test_a_receivers_own_colour_is_not_taken_for_the_transmitter(width, rng):
    template = ks.learn(band_noise(1 << 19, width, rng), 1e6)
    for name in ("max2771_1575mhz_2bit.ci8", "urh_xavax_fine.cf32", "rtlsdr_433mhz.cu8"):
        noise = real(f"noise/{name}")
        assert (
            share(ks.sense(noise[250_000:], template, noise[:250_000], window=2048), "absent") > 0.9
        )


@pytest.mark.parametrize(
    "options, words",
    [
        ({"pfa": 0}, "pfa"),
        ({"pfa": 1}, "pfa"),
        ({"window": 0}, "window"),
        ({"window": 10}, "window"),
        ({"window": 2.5}, "window"),
        ({"window": "soon"}, "4ms"),
        ({"window": 1 << 40}, "16777216"),
        ({"max_offset": -1}, "max_offset"),
        ({"sample_rate": -1}, "sample_rate"),
        ({"window": 30_000}, "one window needs 30000"),
        ({"noise": np.ones(5000, complex)}, "too short.*16384"),
        ({"noise": np.zeros(20_000, complex)}, "silent"),
        ({"noise": np.ones(20_000)}, "real"),
        ({"noise": None}, "transmitter off"),
        ({"noise": "pink"}, "white"),
        ({"samples": np.ones(9000)}, "IQ"),
        ({"samples": np.ones((2, 9000), complex)}, "1-D"),
    ],
)
def test_bad_arguments_say_what_is_needed(options, words, atsc_template, noise):
    with pytest.raises(ValueError, match=words):
        ks.sense(
            **{
                "samples": noise[:20_000],
                "template": atsc_template,
                "noise": "white",
                "window": 2048,
            }
            | options
        )


def test_a_built_in_template_assumes_no_rate(noise):
    with pytest.raises(ValueError, match="sample_rate is needed"):
        ks.sense(noise, "fm-mic", "white")

"""What a receiver adds to the air is no transmitter, and hides none."""

import numpy as np
import pytest
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from receiver import microphone, tone, with_clicks
from scipy import stats
from support import assert_rate, band_noise, command, db, json_lines, share

RATE, WINDOW, WINDOWS = 1e6, 4000, 500
COUNT = WINDOW * WINDOWS


@pytest.fixture
def noise(rng):
    return waveforms.white_noise(COUNT, rng)


def template_at(frequency, deviation=6e3):
    return ks.learn(microphone(1 << 19, RATE, frequency, 1, deviation), RATE)


def assert_false_alarms_are_nominal(decisions):
    for pfa in (0.1, 0.01):
        assert_rate(np.sum(decisions.p_value < pfa), len(decisions), pfa)


@pytest.mark.parametrize("iq", [True, False])
@pytest.mark.parametrize("neighbour_db", [-100, 25])
@pytest.mark.parametrize("length, level_db", [(1, 40), (12, 25), (48, 18)])
def test_clicks_are_no_transmitter(length, level_db, neighbour_db, iq, noise, rng):
    air = with_clicks(noise, WINDOW, length, level_db, rng)
    air += db(neighbour_db) * microphone(COUNT, RATE, 0.37, 3, 3e3)
    own = microphone(1 << 19, RATE, 0.18, 1, 6e3)
    template = ks.learn(own if iq else own.real, RATE)
    assert_false_alarms_are_nominal(ks.sense(air if iq else air.real, template))


def test_clicks_hide_no_transmitter(noise, rng):
    air = with_clicks(noise, WINDOW // 4, 8, 25, rng) + db(-16) * microphone(
        COUNT, RATE, 0.2, 2, 6e3
    )
    assert share(ks.sense(air, template_at(0.2)), "present") >= 0.95


@pytest.mark.parametrize("width, length, level_db", [(0.03, 40, 17), (0.03, 90, 12), (0.3, 80, 22)])
def test_the_transmitter_s_own_short_bursts_are_kept(width, length, level_db, noise, rng):
    signal = band_noise(COUNT, width, rng, -0.2)
    bursts = signal * ((np.arange(COUNT) + 1500) % WINDOW < length)
    decisions = ks.sense(noise + db(level_db) * bursts, ks.learn(signal[: 1 << 19], RATE))
    assert share(decisions, "absent") <= 0.1


@pytest.mark.parametrize("spacing", [9100, 1700])
def test_the_steps_of_a_dc_offset_are_no_transmitter(spacing, noise, rng):
    gains = np.repeat(db(rng.uniform(-1, 1, COUNT // spacing + 1)), spacing)[:COUNT]
    assert_false_alarms_are_nominal(ks.sense((noise + (4 - 3j)) * gains, template_at(0)))


def test_keying_exactly_on_dc_is_not_removed_as_steps(noise):
    keyed = tone(COUNT, 0) * (np.arange(COUNT) // 700 % 2)
    template = ks.learn(10 * keyed + noise[::-1], RATE)
    assert share(ks.sense(noise + 0.3 * keyed + 0.02, template), "present") >= 0.9


@pytest.mark.parametrize("delay", [0, 1])  # which makes the imbalance vary with frequency
@pytest.mark.parametrize("level_db, image_db", [(35, -40), (10, -22)])
def test_an_image_is_no_transmitter_and_hides_none(level_db, image_db, delay, noise):
    def sensed(air):
        return ks.sense(air + db(image_db) * 1j * np.roll(air.conj(), delay), template_at(-0.3))

    air = noise + db(level_db) * microphone(COUNT, RATE, 0.3, 3, 6e3)
    assert share(sensed(air), "present") <= 0.025
    assert share(sensed(air + db(-14) * microphone(COUNT, RATE, -0.3, 4, 6e3)), "present") >= 0.95


@pytest.mark.parametrize("steady", [True, False])
def test_a_click_under_a_strong_signal_leaves_nothing_at_its_image_or_at_dc(steady, rng):
    strong = microphone(COUNT, RATE, 0, 3, 5e3) if steady else band_noise(COUNT, 0.02, rng)
    strong = db(20) * waveforms.shifted(strong, 0.3)
    sensor, p_values = ks.Sensor(template_at(-0.3)), []  # which is sought at DC too
    for _ in range(4):
        air = with_clicks(waveforms.white_noise(COUNT, rng) + strong, WINDOW, 24, 22, rng)
        p_values.extend(sensor.push(air + 0.04j * air.conj() + 2).p_value)
    assert np.sum(np.array(p_values) < 1e-4) <= stats.binom.ppf(0.999, len(p_values), 2e-4)


def test_a_signal_that_mirrors_itself_is_left_alone(noise, rng):
    bpsk = np.repeat(rng.choice([-1, 1], COUNT // 20), 20).astype(np.complex64)
    decisions = ks.sense(noise + bpsk, ks.learn(bpsk[: 1 << 19], RATE))
    assert share(decisions, "present") >= 0.99
    assert np.nanmedian(decisions.snr_db) == pytest.approx(0, abs=1.5)


def converted(samples, rail):
    codes = np.round(samples.astype(np.complex64).view(np.float32) * 5)
    return np.clip(codes, -rail - 1, rail).view(np.complex64)


def test_a_product_of_overload_is_invalid_and_its_cause_is_present(noise):
    air = converted(noise + 130 * microphone(COUNT, RATE, -0.09, 3, 2e3), 511)
    product = ks.sense(air, template_at(0.27))
    cause = ks.sense(air, template_at(-0.09, 2e3), window=WINDOW)
    assert share(product, "present") == share(product, "absent") == 0
    assert np.mean(product.reason == "overload") >= 0.9 and share(cause, "present") == 1
    truth = np.isin(air.view(np.float32), (-512, 511)).reshape(WINDOWS, -1).mean(axis=1)
    np.testing.assert_allclose(cause.clipped, truth)


def test_coarse_samples_are_not_overloaded(noise):
    floats = noise.view(np.float32)
    two_bits = np.sign(floats) * np.where(abs(floats) > 0.7, 3, 1).astype(np.float32)
    for air in (two_bits, np.sign(floats), np.round(floats)):
        decisions = ks.sense(air.view(np.complex64), template_at(0.2))
        assert not decisions.clipped.any() and share(decisions, "absent") >= 0.97


def test_the_commands_report_an_overload(noise, tmp_path):
    for name, rail in (("clipped", 5), ("clean", 500)):
        converted(noise, rail).tofile(tmp_path / f"{name}.cf32")
    clean, clipped = json_lines("info", tmp_path, "--rate", "1M")
    truth = np.isin(converted(noise, 5).view(np.float32), (-6, 5)).mean()
    assert clean["clipped"] == 0 and clipped["clipped"] == pytest.approx(truth, rel=0.01)
    done = command("sense", tmp_path / "clipped.cf32", "--rate", "1M", "--template", "fm-mic")
    assert f"overloaded in {WINDOWS} windows" in done.stderr

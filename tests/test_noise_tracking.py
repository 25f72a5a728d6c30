"""The noise is followed, with or without a recording, and no transmitter is taken for it."""

import ctypes
import pathlib

import numpy as np
import pytest
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from numpy.polynomial import chebyshev
from receiver import DAY, TUNING, DriftingReceiver, coloured, microphone, tone, with_clicks
from scipy import stats
from support import (
    RATE,
    added,
    assert_rate,
    band_noise,
    command,
    db,
    files_under,
    json_lines,
    messages,
    needs_data,
    real,
    share,
    source_of,
    trials,
    uhd_tags,
)


def random_colour(rng, order=6):
    """Smooth, and a decibel at its furthest."""
    terms = rng.standard_normal(order + 1)
    peak = abs(chebyshev.chebval(np.linspace(-1, 1, 999), terms)).max()
    return lambda f: chebyshev.chebval(f, terms) / peak


def transmitter(name, atsc, rng):
    signal = {
        "atsc": lambda: atsc,
        "ofdm": lambda: band_noise(1 << 20, 0.7, rng),
        "fm": lambda: microphone(1 << 20, 1e6, 0.13),
        "fm on dc": lambda: microphone(1 << 20, 1e6, 0),
    }[name]()
    return signal, ks.learn(signal, RATE if name == "atsc" else 1e6)


@pytest.mark.parametrize(
    "window, count", [(2048, 6000), pytest.param(200_000, 60, marks=pytest.mark.long)]
)
@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("name", ["atsc", "ofdm", "fm"])
def test_smooth_colour_is_no_evidence(name, recorded, window, count, atsc, rng):
    quiet = waveforms.white_noise(20 * window, rng) if recorded else "auto"
    air = coloured(waveforms.white_noise(count * window, rng), random_colour(rng))
    if not recorded:
        air = coloured(air, lambda f: 2 * f - 7 * f**4)
    decisions = ks.sense(air, transmitter(name, atsc, rng)[1], quiet, window=window)
    assert_rate(np.sum(decisions.state == "present"), count, 0.01)
    assert share(decisions, "other") <= 0.01


@needs_data
@pytest.mark.repetitive
@pytest.mark.parametrize("window", [pytest.param(2048, marks=pytest.mark.long), None])
@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("name", ["atsc", "ofdm", "fm", "fm on dc"])
def test_real_noise_is_absent(name, recorded, window, atsc, rng):
    template, states = transmitter(name, atsc, rng)[1], []
    window = window or (16_384 if name == "atsc" else 4000)  # the files are short
    for path in files_under("noise/"):
        quiet, air = np.split(real(path), 2) if recorded else ("auto", real(path))
        air = coloured(air, random_colour(rng)) if recorded else air
        states.append(found := ks.sense(air, template, quiet, window=window).state)
        assert np.sum(found == "present") <= stats.binom.ppf(0.999, len(found), 0.02), path
        assert np.sum(found != "absent") <= stats.binom.ppf(0.999, len(found), 0.05), path
    states = np.concatenate(states)
    print(name, recorded, window, np.mean(states == "present"), np.mean(states == "absent"))
    assert np.sum(states == "present") <= stats.binom.ppf(0.99, len(states), 0.015)


@pytest.mark.repetitive
@pytest.mark.long
@pytest.mark.parametrize("recorded", [False, True])
def test_atsc_at_the_level_of_ieee_802_22(recorded, atsc, atsc_template, rng):
    window, level = 43008, db(-20.8 - 10 * np.log10(RATE / 6e6))
    quiet = waveforms.white_noise(50 * window, rng) if recorded else "auto"
    sensor = ks.Sensor(atsc_template, quiet, window=window, pfa=0.1, max_offset=20e3)
    colour, found = random_colour(rng), []
    for _ in range(20):
        air = trials(atsc, 100, window, rng) * level + waveforms.white_noise(100 * window, rng)
        found.append(share(sensor.push(coloured(air, colour)), "present"))
    print("detected", np.mean(found))
    assert np.mean(found) >= 0.9


@pytest.mark.parametrize("name", ["atsc", "ofdm", "fm", "fm on dc"])
def test_a_decision_says_how_weak_a_signal_it_would_find(name, atsc, rng):
    signal, template = transmitter(name, atsc, rng)
    noise = coloured(waveforms.white_noise(400 * 8192, rng), lambda f: 4 * f)
    depth = np.median(ks.sense(noise, template, window=8192).sensitivity_db)
    if name == "ofdm":  # whose two edges stand in unlike noise, unless it is coloured alike
        signal = coloured(signal, lambda f: 4 * f)
    above, below = (
        share(ks.sense(added(signal, depth + step, noise), template, window=8192), "present")
        for step in (1, -1)
    )
    assert above >= 0.9 >= below


@pytest.mark.parametrize(
    "name, snr_db", [("atsc", -6), ("ofdm", 0), ("fm", -12), ("fm on dc", -12)]
)
@pytest.mark.parametrize("recorded", [False, pytest.param(True, marks=pytest.mark.long)])
def test_a_transmitter_that_fades_in_is_not_absorbed(name, snr_db, recorded, atsc, rng):
    signal, template = transmitter(name, atsc, rng)
    quiet = waveforms.white_noise(100 * 2048, rng) if recorded else "auto"
    sensor = ks.Sensor(template, quiet, window=2048)
    for level_db in [*np.linspace(snr_db - 30, snr_db, 30), *[snr_db] * 6]:
        decisions = sensor.push(added(signal, level_db, waveforms.white_noise(1 << 20, rng)))
    assert share(decisions, "present") >= 0.9
    after = sensor.push(waveforms.white_noise(1 << 21, rng))
    assert share(after, "absent") >= 0.97


@pytest.mark.parametrize("name", ["atsc", "ofdm", "fm", "fm on dc"])
@pytest.mark.parametrize("snr_db", [0, pytest.param(15, marks=pytest.mark.long), 40])
def test_a_strong_transmitter_from_the_first_sample_leaves_no_trace(name, snr_db, atsc, rng):
    signal, template = transmitter(name, atsc, rng)
    noise = coloured(waveforms.white_noise(600 * 8192, rng), lambda f: f - 4 * f**4)
    sensor, (first, second, third) = ks.Sensor(template, window=8192), np.split(noise, 3)
    assert share(sensor.push(added(signal, snr_db, first)), "present") >= 0.97
    quiet = sensor.push(second)
    assert share(quiet, "absent") >= 0.95
    weak = added(signal, quiet.sensitivity_db[-1] + 3, third)
    assert share(sensor.push(weak), "present") >= 0.9
    fresh = ks.sense(second, template, window=8192)
    assert quiet.sensitivity_db[-1] == pytest.approx(fresh.sensitivity_db[-1], abs=0.5)


def test_the_level_is_followed_slowly_and_only_so_far(atsc_template, rng):
    def states_after(levels_db):
        sensor = ks.Sensor(atsc_template, waveforms.white_noise(1 << 18, rng), window=2048)
        for level_db in levels_db:
            decisions = sensor.push(db(level_db) * waveforms.white_noise(1 << 19, rng))
        return share(decisions, "absent")

    assert states_after(np.linspace(0, 5, 30)) >= 0.95
    assert states_after([0, *[5] * 30]) == 0
    assert states_after(np.linspace(0, 10, 60)) == 0


def test_a_recorded_spur_is_followed_and_a_pilot_beside_it_is_found(atsc, atsc_template, rng):
    window, count = 43008, 100 * 43008

    def receiver(moved):
        return waveforms.white_noise(count, rng) + db(-28) * tone(count, -0.25 + moved / RATE)

    sensor = ks.Sensor(atsc_template, receiver(0))
    quiet = np.concatenate([sensor.push(receiver(moved)).state for moved in (700, 900, 1100)])
    assert np.sum(quiet != "absent") <= stats.binom.ppf(0.999, len(quiet), 0.015)
    air = receiver(1100) + db(-18) * waveforms.shifted(np.resize(atsc, count), -1000 / RATE)
    assert share(sensor.push(air), "present") >= 0.9
    # Only a recording can say that a line in the pilot's place is a spur.
    unrecorded = ks.sense(receiver(0), atsc_template, window=window)
    assert share(unrecorded, "absent") == 0 and unrecorded.pilot_only.mean() >= 0.9


def test_a_steady_line_is_background_but_a_new_one_under_the_template_is_not(rng):
    template, count = ks.learn(microphone(1 << 19, 1e6, 0.2), 1e6), 400 * 4000
    sensor = ks.Sensor(template)
    lines = db(10) * tone(count, -0.3123) + db(-15) * tone(count, 0.2071)
    assert share(sensor.push(waveforms.white_noise(count, rng) + lines), "absent") >= 0.97
    air = waveforms.white_noise(count, rng) + lines + db(-10) * tone(count, 0.19)
    assert share(sensor.push(air), "other") >= 0.97


@pytest.mark.parametrize("snr_db", [-15, -12, -9])
def test_a_microphone_on_dc_from_the_first_sample_is_not_flicker_noise(snr_db, rng):
    sent = microphone(1 << 20, 2.4e6, 0, rng.integers(99))
    air = added(sent, snr_db, waveforms.white_noise(len(sent), rng))
    assert share(ks.sense(air, "fm-mic", sample_rate=2.4e6), "present") >= 0.9


def test_the_skirts_of_a_strong_neighbour_are_no_edge(atsc, rng):
    rate = 256_000
    sensor = ks.Sensor(ks.learn(atsc, rate), window="1s", max_offset=5000)
    neighbour = db(20) * microphone(rate, rate, 0.31, 77, rate / 200)
    p = [sensor.push(waveforms.white_noise(rate, rng) + neighbour).p_value[0] for _ in range(120)]
    assert np.sum(np.array(p) < 0.1) <= stats.binom.ppf(0.99, len(p), 0.13)


def test_the_sidebands_of_a_tone_are_not_spurs(rng):
    turns = np.arange(100 * 9600) / 2.4e6
    carrier = np.exp(2j * np.pi * 3e5 * turns + 3j * np.sin(2 * np.pi * 5e3 * turns))
    air = waveforms.white_noise(len(turns), rng) + db(-17) * carrier
    assert share(ks.sense(air, "fm-mic", sample_rate=2.4e6), "present") >= 0.9


@pytest.mark.parametrize("corner", [0.001, 0.004])
def test_flicker_noise_is_no_transmitter(corner, rng):
    air = coloured(
        waveforms.white_noise(1000 * 4000, rng),
        lambda f: 10 * np.log10(1 + 0.005 / (abs(f) / 2 + corner)),
    )
    decisions = ks.sense(air, "fm-mic", sample_rate=1e6)
    assert np.sum(decisions.state != "absent") <= stats.binom.ppf(0.999, 1000, 0.015)


@pytest.mark.parametrize("name, snr_db, duty", [("fm", -15, 1), ("fm", -12, 0.4), ("ofdm", -5, 1)])
def test_a_recording_is_refused_if_the_sensor_would_see_it_there(name, snr_db, duty, atsc, rng):
    signal, template = transmitter(name, atsc, rng)
    noise = waveforms.white_noise(100 * 8192, rng)
    on = np.arange(len(noise)) < duty * len(noise)
    with pytest.raises(ValueError, match="holds the transmitter"):
        ks.Sensor(template, np.where(on, added(signal, snr_db, noise), noise), window=8192)


def test_the_papers_methods_ask_for_noise(atsc):
    with pytest.raises(ValueError, match="kftm method.*needs noise"):
        ks.sense(atsc, ks.learn(atsc, RATE, method="kftm"))


def test_a_retune_starts_the_noise_again(rng):
    air = waveforms.white_noise(200 * 4000, rng)
    air[400_000:] += db(-13) * tone(400_000, 0.21)  # a spur of the second tuning
    tags = uhd_tags(0, 0, 1e6, 100e6) + uhd_tags(400_000, 0.4, 1e6, 200e6)
    found = messages(source_of(air, tags), ks.sensor_c("fm-mic", sample_rate=1e6))
    assert np.mean([m["state"] == "absent" for m in found[103:]]) >= 0.95


@pytest.mark.parametrize("recorded", [False, True])
def test_no_cut_thread_or_interface_changes_what_is_learned(recorded, tmp_path, rng):
    rate = 500_000
    receiver = DriftingReceiver(rate, 3, rng, [(0.11, -14), (-0.2, -20), (0.3, -21)], 0.4)
    signal = db(-14) * microphone(rate, rate, -0.3, 0, 4e3)
    air = np.concatenate([receiver.second(9), receiver.second(10), receiver.second(9, signal)])
    air[5000:15000] = 0
    air.tofile(tmp_path / "air.cf32")
    receiver.second(9).tofile(quiet := tmp_path / "quiet.cf32")
    noise = quiet if recorded else "auto"
    ks.learn(microphone(1 << 19, rate, -0.3, 1, 4e3), rate).save(template := tmp_path / "t.kst")

    whole = ks.sense(air, template, noise)
    assert set(whole.state) == {"present", "absent", "other", "invalid"}
    sensor = ks.Sensor(template, noise, threads=3)
    pieces = [sensor.push(piece) for piece in np.split(air, np.sort(rng.integers(0, len(air), 40)))]
    assert np.array_equal(np.concatenate([d.p_value for d in pieces]), whole.p_value, True)
    given = ["--noise", quiet] if recorded else []
    for found in (
        messages(source_of(air), ks.sensor_c(template, noise, rate), most_items=3001),
        json_lines("sense", tmp_path / "air.cf32", "--rate", rate, "--template", template, *given),
    ):
        assert [m["state"] for m in found] == whole.state.tolist()
        np.testing.assert_allclose(np.float64([m["p_value"] for m in found]), whole.p_value, 1e-6)
    scaled = ks.sense(air * 1e-4, template, np.fromfile(quiet, "c8") * 1e-4 if recorded else noise)
    assert np.mean(scaled.state == whole.state) >= 0.995


def test_the_command_takes_a_band_and_site_noise(tmp_path, rng):
    air = with_clicks(waveforms.white_noise(400_000, rng), 10_000, 4, 20, rng)
    (air / 1.5).tofile(quiet := tmp_path / "quiet.cf32")
    (air + microphone(400_000, 1e6, 0.3)).tofile(path := tmp_path / "air.cf32")
    words = ["sense", path, "--rate", "1M", "--frequency", "100M", "--template", "fm-mic"]

    def usual(*more):
        return max(states := [m["state"] for m in json_lines(*words, *more)], key=states.count)

    assert usual() == usual("--band", "100.1M:100.45M") == "present"
    assert usual("--band", "-400k:0") == "absent"
    assert usual("--band", "-400k:0", "--noise", quiet) == "other"
    assert usual("--band", "-400k:0", "--noise", quiet, "--site-noise") == "absent"
    assert "would have been found at an SNR of" in command(*words, "--band", "-400k:0").stderr
    assert "LOW:HIGH" in command(*words, "--band", "2M:1M", ok=False).stderr


def resident_megabytes():
    ctypes.CDLL(None).malloc_trim(0)  # or a leak could hide in what was freed before
    return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) / 256


@pytest.mark.unsanitized
@pytest.mark.parametrize("seconds", [480, pytest.param(DAY, marks=pytest.mark.long)])
@pytest.mark.parametrize(
    "name, snr_db", [pytest.param("atsc", -6, marks=pytest.mark.long), ("fm", -12.5)]
)
def test_a_day_of_one_receiver(name, snr_db, seconds, atsc, rng):
    """The transmitter is on for the second half. The quick test has a day's drift in minutes."""
    rate, half, hour = 256_000, seconds // 2, seconds // 48 * 2
    spurs = [(-0.312, -17), (0.11, -12), (-0.235, -20), (0.42, -22)]  # under both templates
    receiver = DriftingReceiver(rate, seconds, rng, spurs, 0.31)
    signal = atsc if name == "atsc" else microphone(len(atsc), rate, -0.31, 1, 3000)
    quiet = np.concatenate([receiver.second(t) for t in range(1, 10)]) if name == "atsc" else "auto"
    template = ks.learn(signal, rate)
    sensors = [
        ks.Sensor(template, quiet, window=window, center_frequency=TUNING, max_offset=5000)
        for window in ("4ms", "1s")
    ]
    counts = np.zeros((len(sensors), seconds, 3), int)
    counts[:] = 0  # so that its memory is in use before the first reading
    for time in range(seconds):
        own = db(snr_db) * signal[time % 8 * rate :][:rate] if time >= half else 0
        air = receiver.second(time, own)
        for sensor, row in zip(sensors, counts[:, time]):
            d = sensor.push(air)
            row[:] = len(d), np.sum(d.state == "present"), np.sum(d.p_value < 1e-4)
        if time == hour:
            memory = resident_megabytes()
    assert resident_megabytes() < memory + 10

    for window, found in zip(("4ms", "1s"), counts):
        windows, *alarms = found[:half].sum(axis=0)
        first, last = (
            part[:, 1].sum() / part[:, 0].sum() for part in (found[half:][:hour], found[-hour:])
        )
        print(name, window, windows, alarms, first, last)
        for count, pfa in zip(alarms, (1e-2, 1e-4)):
            assert stats.binom.ppf(1e-3, windows, pfa / 2) <= count
            assert count <= stats.binom.ppf(1 - 1e-3, windows, 2 * pfa)
        assert first > 0.5 and last == pytest.approx(first, abs=0.05)


@pytest.mark.parametrize("load", [0.1, 1])
@pytest.mark.parametrize("recorded", [False, True])
def test_a_cell_that_fills_the_band_is_not_taken_for_the_receiver_s_ripple(recorded, load, rng):
    cell = waveforms.resampled(waveforms.lte(1 << 23, 10, load=load), 15.36e6, 1.92e6)
    cell = np.convolve(cell, [1, 0, 0, 0.5j], "same")
    quiet, noise = np.split(waveforms.white_noise(2 * len(cell), rng), 2)
    decisions = ks.sense(
        added(cell, 3, noise),
        "lte",
        quiet if recorded else "auto",
        sample_rate=1.92e6,
        window="20ms",
    )
    assert share(decisions, "present") >= 0.9

import numpy as np
import pytest
import scenes
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from gnuradio.kernelsense.scanning.scanner import RecordingScan
from receiver import coloured, tone
from scenes import Truth, flat_burst, fsk, has_one_box, ook, psk, received, strays
from scipy import optimize, signal, stats
from support import files_under, index, messages, needs_data, recorded, source_of, uhd_tags

RATE = 2e6


def test_bursts_two_decibels_under_the_noise_are_found(rng):
    """10 ms by 100 kHz, at 10 MS/s."""
    truths = scenes.scattered(4_000_000, [(100_000, 0.01, -2)] * 50, rng)
    found = ks.scan(received(4_000_000, truths, rng), 1e7)
    assert np.mean([has_one_box(t, found, 1e7) for t in truths]) >= 0.9
    assert len(strays(truths, found, 1e7)) <= 1


@pytest.mark.parametrize("snrs", [(8, 8), (8, 60)])
def test_each_burst_has_one_box_with_a_fifth_of_the_plane_taken(snrs, rng):
    truths = scenes.crowded(3_000_000, 0.2, rng, snrs)
    found = ks.scan(received(3_000_000, truths, rng), 1e7)
    assert np.mean([has_one_box(t, found, 1e7) for t in truths]) >= 0.95
    assert len(strays(truths, found, 1e7)) <= 0.1 * len(truths)


def chirps(length, each, width):
    return np.exp(2j * np.pi * np.cumsum((np.arange(length) % each / each - 0.5) * width))


# The start, the length, the width and the maker of each.
SIGNALS = {
    "always on": (0, 600_000, 0.01, lambda n, rng: flat_burst(n, 0.01, rng)),
    "always on and wide": (0, 600_000, 0.5, lambda n, rng: flat_burst(n, 0.5, rng)),
    "from the first sample": (0, 100_000, 0.1, lambda n, rng: flat_burst(n, 0.1, rng)),
    "fm": (50_000, 500_000, 0.04, lambda n, rng: waveforms.fm_microphone(n, RATE)),
    "psk": (300_000, 50_000, 0.125, lambda n, rng: psk(n, 8, rng)),
    "quick fsk": (300_000, 20_000, 0.05, lambda n, rng: fsk(n, 100, 4, rng)),
    "slow fsk": (100_000, 400_000, 0.023, lambda n, rng: fsk(n, 2000, 40, rng)),
    "quick chirps": (300_000, 81_920, 1 / 16, lambda n, rng: chirps(n, 8192, 1 / 16)),
    "slow chirps": (100_000, 393_216, 1 / 16, lambda n, rng: chirps(n, 65_536, 1 / 16)),
}


@pytest.mark.parametrize("snr_db", [10, 30])
@pytest.mark.parametrize("name", SIGNALS)
def test_one_signal_is_one_transmission(name, snr_db, rng):
    start, length, width, make = SIGNALS[name]
    truth = Truth(start, length, 0.12, width, snr_db)
    (found,) = ks.scan(received(600_000, [truth], rng, [make(length, rng)]), RATE)
    assert truth.overlap(found, RATE) > 0.8
    assert found.snr_db == pytest.approx(snr_db, abs=1.5)


@pytest.mark.parametrize(
    "start, length", [(300_000, 40), (300_000, 50_000), (0, 50_000), (0, 400_000)]
)
def test_a_burst_may_fill_the_band(start, length, rng):
    truth = Truth(start, length, 0, 1, 20)
    (found,) = ks.scan(received(700_000, [truth], rng), RATE)
    assert truth.overlap(found, RATE) > 0.6


def test_a_bare_carrier_is_placed_to_a_hundredth_of_a_bin(rng):
    carrier = Truth(0, 400_000, 0.1234, 0.001, 10)
    x = received(400_000, [carrier], rng, [np.ones(400_000)])
    (found,) = ks.scan(x, RATE, center_frequency=433e6)
    assert (found.start, found.length, found.time, found.duration) == (0, 400_000, 0, 0.2)
    assert found.frequency == pytest.approx(433e6 + 0.1234 * RATE, abs=20)


@pytest.mark.parametrize("each", [100, 1000, 10_000])
def test_keyed_pulses_are_one_message(each, rng):
    truth = Truth(100_000, 40 * each, 0.1, 2 / each, 25)
    (found,) = ks.scan(received(600_000, [truth], rng, [ook(truth.length, each, rng)]), RATE)
    assert (found.start, found.length) == pytest.approx((100_000, 40 * each), abs=each)
    assert found.frequency == pytest.approx(0.1 * RATE, abs=RATE / each)


def test_splatter_and_an_image_are_not_listed_but_a_weak_neighbour_is(rng):
    truths = [Truth(300_000, 60_000, 0.2, 0.05, 60), Truth(280_000, 120_000, 0.3, 0.02, 8)]
    found = ks.scan(received(500_000, truths, rng, image=0.03), RATE)
    assert len(found) == 2 and all(has_one_box(t, found, RATE) for t in truths)


def test_real_samples(rng):
    truth = Truth(100_000, 100_000, 0.2, 0.06, 20)
    (found,) = ks.scan(received(400_000, [truth], rng).real, RATE)
    assert truth.overlap(found, RATE) > 0.9


def filtered(b, a=1):
    return lambda axis: 20 * np.log10(np.abs(signal.freqz(b, a, np.pi * axis)[1]) + 1e-4)


COLOURS = {
    "usual": scenes.usual_colour,
    "tilt": lambda axis: 10 * axis,
    "ripple": lambda axis: 3 * np.cos(3 * np.pi * axis),
    "hump": lambda axis: 8 * np.exp(-(((axis - 0.3) / 0.25) ** 2)),
    "resonance": filtered(1, [1, -0.7]),
    "butterworth": filtered(*signal.butter(4, 0.7)),
    "stop band": filtered(signal.firwin(101, 0.85)),
}


def false_alarms(colour, count, expected, rng):
    x = coloured(waveforms.white_noise(count, rng), COLOURS[colour]) + np.complex64(0.5)
    return len(ks.scan(x, RATE, expected * 3600 * RATE / count))


@pytest.mark.parametrize("colour", COLOURS)
def test_smooth_colour_is_not_a_transmission(colour, rng):
    assert false_alarms(colour, 1 << 19, 1e-4, rng) == 0
    assert false_alarms(colour, 1 << 19, 10, rng) <= stats.poisson.ppf(1 - 1e-4, 10)


@pytest.mark.long
@pytest.mark.parametrize("colour", COLOURS)
def test_false_alarms_are_no_more_than_were_asked_for(colour, rng):
    count = sum(false_alarms(colour, 1 << 24, 0.5, rng) for _ in range(60))
    assert count <= stats.poisson.ppf(1 - 1e-4, 30)


@needs_data
def test_labelled_bursts_are_one_transmission_each():
    def is_one(first, end, found):
        own = [t for t in found if t.start < end and t.start + t.length > first]
        own = [t for t in own if t.length < 2 * (end - first) + 500]  # not a steady spur
        return len(own) == 1 and own[0].length > (end - first) / 2

    shares = []
    for path in files_under("bursts"):
        found = ks.scan(recorded(path))
        shares.append(np.mean([is_one(*label, found) for label in index()[path]["ranges"]]))
    assert np.mean(shares) >= 0.9 and min(shares) >= 0.8


@needs_data
def test_the_boxes_of_a_decoder_are_covered():
    recording = recorded("air/nbiot_uplink.sigmf-meta")
    found, steps = ks.scan(recording), np.linspace(0, 1, 40)
    for box in recording.metadata["annotations"]:
        samples = box["core:sample_start"] + box["core:sample_count"] * steps[:, None]
        hertz = np.linspace(box["core:freq_lower_edge"], box["core:freq_upper_edge"], 40)
        covered = [
            (abs(samples - t.start - t.length / 2) <= t.length / 2)
            & (abs(hertz - t.frequency) <= t.bandwidth / 2)
            for t in found
        ]
        assert np.any(covered, axis=0).mean() > 0.8


def grouped_rightly(truths, found):
    """The share, when each device is paired with a different emitter."""
    counts = np.zeros((5, len(found) + 1))
    for truth in truths:
        counts[truth.device, max(found, key=lambda t: truth.overlap(t, RATE)).emitter] += 1
    return counts[optimize.linear_sum_assignment(-counts)].sum() / len(truths)


@pytest.mark.parametrize("pair", scenes.ON_ONE_FREQUENCY)
def test_five_devices_are_five_emitters(pair, rng):
    truths, x = scenes.five_devices(40, pair, rng)
    assert grouped_rightly(truths, ks.scan(x, RATE)) >= 0.95


@pytest.fixture(scope="module")
def scene():
    rng = np.random.default_rng(0)
    truths = scenes.crowded(700_000, 0.1, rng, (8, 40))
    x = received(700_000, truths, rng)
    return x, ks.scan(x, RATE)


def boxes(found):
    return np.array([(t.start, t.length, t.frequency, t.bandwidth, t.emitter) for t in found])


@pytest.mark.parametrize("most_items", [997, 100_000_000])
def test_the_block_gives_the_same_however_the_stream_is_cut(most_items, scene):
    x, found = scene
    sent = messages(source_of(x), ks.scanner_c(RATE), port="transmissions", most_items=most_items)
    ended = sorted(
        (m for m in sent if not m["ongoing"]), key=lambda m: (m["start"], m["frequency"])
    )
    assert ended == [vars(t) for t in found]


@pytest.mark.parametrize("scale", [2.0**-30, 2.0**30])
def test_scale_changes_nothing(scale, scene):
    x, found = scene
    assert boxes(ks.scan(x * np.float32(scale), RATE)) == pytest.approx(boxes(found), rel=1e-3)


def test_the_simd_target_changes_nothing(simd_target, scene):
    x, found = scene
    assert boxes(ks.scan(x, RATE)) == pytest.approx(boxes(found), rel=1e-3)


def test_a_long_transmission_is_reported_when_it_starts(rng):
    x = received(2_000_000, [Truth(300_000, 1_500_000, 0.2, 0.02, 15)], rng)
    recording = ks.Recording(lambda at, most: x[at : at + most], True, len(x), RATE)
    (begun, seen), (ended, _) = [
        (t, i) for i, (_, found) in enumerate(RecordingScan(recording)) for t in found
    ]
    assert begun.ongoing and not ended.ongoing and seen <= 4
    assert (begun.start, begun.emitter) == (ended.start, ended.emitter)


def test_the_start_of_a_long_transmission_is_reported_alike_however_the_stream_is_cut(rng):
    x = received(1_500_000, [], rng)
    x += 0.1 * x.std() * tone(len(x), 1 / np.pi)
    cut, whole = (
        messages(source_of(x), ks.scanner_c(RATE), port="transmissions", most_items=most)
        for most in (97, 100_000_000)
    )
    assert [m["ongoing"] for m in whole] == [True, False] and cut == whole


@pytest.mark.parametrize("length", [100_000, 1_500_000])
def test_a_duration_counts_what_an_overflow_lost(length, rng):
    x = received(2_000_000, [Truth(300_000, length, 0.1, 0.05, 20)], rng)
    lost = 0.01
    tags = uhd_tags(0, 1000, RATE, 433e6)
    tags += uhd_tags(350_000, 1000 + 350_000 / RATE + lost, RATE, 433e6)
    found = messages(source_of(x, tags), ks.scanner_c(RATE), port="transmissions")
    (ended,) = (m for m in found if not m["ongoing"])
    assert ended["length"] == pytest.approx(length, abs=200)
    assert ended["duration"] == pytest.approx(length / RATE + lost, abs=1e-4)


def test_a_retune_moves_the_frequency_and_is_no_transmission(rng):
    parts = [received(400_000, [Truth(200_000, 50_000, 0.1, 0.05, 20)], rng) for _ in "ab"]
    tags = uhd_tags(0, 1000, RATE, 433e6) + uhd_tags(400_000, 1000.2, RATE, 868e6)
    x = np.r_[parts[0], 5 * parts[1]]
    found = messages(source_of(x, tags), ks.scanner_c(RATE), port="transmissions")
    assert [m["time"] for m in found] == pytest.approx([1000.1, 1000.3], abs=1e-4)
    assert [m["frequency"] for m in found] == pytest.approx([433.2e6, 868.2e6], abs=2e3)


def test_nan_is_owned_up_to_and_silence_is_no_transmission(rng):
    truth = Truth(500_000, 50_000, 0.1, 0.05, 20)
    x = received(700_000, [truth], rng)
    x[:100_000] = x[600_000:650_000] = 0
    x[[300_000, 520_000]] = np.nan, np.inf
    with pytest.warns(UserWarning, match="could not be judged"):
        (found,) = ks.scan(x, RATE)
    assert truth.overlap(found, RATE) > 0.9


@pytest.mark.parametrize(
    "samples, options, message",
    [
        (np.ones(100, complex), {}, "could be judged"),
        (np.full(50_000, np.nan), {}, "could be judged"),
        (np.zeros(50_000, complex), {}, "could be judged"),
        (np.ones(5000), {"false_alarms_per_hour": 0}, "false.alarms"),
        (np.ones(5000), {"sample_rate": None}, "sample_rate"),
        (np.ones(5000), {"templates": "nothing"}, "nothing"),
    ],
)
def test_refusals(samples, options, message):
    with pytest.raises(ValueError, match=message):
        ks.scan(samples, **{"sample_rate": RATE} | options)

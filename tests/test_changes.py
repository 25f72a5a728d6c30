import numpy as np
import pmt
import pytest
import reference
from gnuradio import blocks, gr
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from support import (
    added,
    ar1,
    band_noise,
    db,
    files_under,
    index,
    messages,
    needs_data,
    real,
    source_of,
    uhd_tags,
)

BOTH = ["mmd", "kfda"]
STREAMS = {
    "independent": lambda n, rng: rng.standard_normal((n, 8)),
    "memory 0.6": lambda n, rng: ar1(n, 8, 0.6, rng),
    "memory 0.9": lambda n, rng: ar1(n, 8, 0.9, rng),
    "heavy tails": lambda n, rng: rng.standard_t(2, (n, 8)),
}


def places(changes):
    return [change.index for change in changes]


@pytest.mark.parametrize("run_length", [1000, pytest.param(10_000, marks=pytest.mark.long)])
@pytest.mark.parametrize("stream", STREAMS)
@pytest.mark.parametrize("statistic", BOTH)
@pytest.mark.repetitive
def test_the_run_length_is_kept(statistic, stream, run_length, rng):
    alarms = sum(
        len(
            ks.detect_changes(
                STREAMS[stream](10 * run_length, rng), statistic=statistic, run_length=run_length
            )
        )
        for _ in range(10)
    )
    print(f"{statistic}, {stream}: {100 / alarms:.2f} of {run_length}")
    assert alarms <= 200 and (alarms >= 50 or stream != "independent")


@pytest.mark.parametrize("statistic", BOTH)
def test_the_promise_holds_while_it_is_still_learning(statistic, rng):
    assert (
        sum(
            len(
                ks.detect_changes(
                    rng.standard_normal((300, 8)), statistic=statistic, run_length=1000
                )
            )
            for _ in range(300)
        )
        <= 90
    )


@pytest.mark.long
@pytest.mark.parametrize("statistic", BOTH)
def test_a_run_length_of_a_million_over_a_hundred_million_vectors(statistic, rng):
    import resource

    detector, alarms, peaks = ks.ChangeDetector(8, statistic=statistic, run_length=1e6), 0, []
    for _ in range(1000):
        alarms += len(detector.push(rng.standard_normal((100_000, 8), np.float32)))
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    print(f"{statistic}: {100 / alarms:.2f} of 1e6, memory grew {peaks[-1] - peaks[9]} kB")
    assert alarms <= 200 and peaks[-1] - peaks[9] < 10_000


@needs_data
@pytest.mark.parametrize("statistic", BOTH)
def test_the_run_length_is_kept_on_real_noise(statistic):
    pieces = [
        ks.spectral_features(real(path)[start:end])
        for path in files_under("noise/")
        for start, end in index()[path]["pieces"]
    ]
    measured = sum(map(len, pieces)) / sum(
        len(ks.detect_changes(piece, statistic=statistic, run_length=200)) for piece in pieces
    )
    print(f"{statistic}: {measured:.0f} of 200")
    assert measured >= 100


def delay(x):
    return min(
        [
            c.detected_at - 1999
            for c in ks.detect_changes(x, run_length=1000)
            if c.detected_at >= 2000
        ]
        + [np.inf]
    )


def test_a_change_in_a_column_of_small_units_is_found_by_default(rng):
    x = rng.standard_normal((3000, 3)) * [1000, 1, 0.01]
    x[2000:, 2] += 0.04
    found = [c.index for c in ks.detect_changes(x, run_length=1e6)]
    assert found == [pytest.approx(2000, abs=5)]
    assert not ks.detect_changes(x, run_length=1e6, standardize=False)


@pytest.mark.repetitive
def test_a_large_change_is_seen_at_once_and_a_faint_one_soon(rng):
    mixture, shift = [], []
    for _ in range(1000):
        x = rng.standard_normal((2064, 20))
        shift.append(delay(np.r_[x[:2000], x[2000:] + 0.3]))
        mixture.append(
            min(64, delay(np.r_[x[:2000], x[2000:] * np.where(rng.random((64, 1)) < 0.7, 2, 1)]))
        )
    print(f"mean delay {np.mean(mixture):.2f}, shift found {np.mean(np.isfinite(shift)):.3f}")
    assert np.mean(mixture) <= 3.5 and np.mean(np.isfinite(shift)) >= 0.9


@pytest.mark.parametrize(
    "statistic", ["mmd", "mmd_biased", "mmd_linear_time", "kfda", "hotelling", "kdr", "kcd"]
)
def test_each_change_gives_one_event_in_its_place(statistic, rng):
    x = rng.standard_normal((2400, 6))
    x[1000:1700] += 2.5
    found = ks.detect_changes(x, statistic=statistic, run_length=1e6)
    assert places(found) == pytest.approx([1000, 1700], abs=2)
    assert all(0 <= c.detected_at - c.index < 64 and c.statistic > c.threshold for c in found)


def test_it_keeps_watching_while_it_learns_again(rng):
    x = rng.standard_normal((1300, 10))
    x[1000:1040] += 3
    assert places(ks.detect_changes(x, run_length=1e5)) == [1000, 1040]


def test_a_reference_lets_it_fire_from_the_start(rng):
    x = rng.standard_normal((1020, 10))
    assert places(ks.detect_changes(x[1000:] + 2, reference=x[:1000])) == [0]


ODDITIES = {
    "constant": lambda x, rng: np.full_like(x, 0.1),
    "mostly identical": lambda x, rng: x * (rng.random((len(x), 1)) < 0.05),
    "a lone NaN": lambda x, rng: np.where(np.arange(len(x))[:, None] == 700, np.nan, x),
    "zeros": lambda x, rng: x * (abs(np.arange(len(x)) - 1499.5) > 500)[:, None],
    "20 dB step": lambda x, rng: np.r_[x[:1000], 10 * x[1000:]],
}


@pytest.mark.parametrize("statistic", BOTH)
@pytest.mark.parametrize(
    "oddity, expected",
    [
        ("constant", []),
        ("mostly identical", []),
        ("a lone NaN", []),
        ("zeros", [1000, 2000]),
        ("20 dB step", [1000]),
    ],
)
def test_odd_input_is_survived_and_a_later_change_is_found(oddity, expected, statistic, rng):
    x = ODDITIES[oddity](rng.standard_normal((3300, 8)), rng)
    x[3000:] += 3 * np.nanstd(x[2000:]) + 0.5
    found = ks.detect_changes(x, statistic=statistic, run_length=1e6)
    assert places(found) == pytest.approx([*expected, 3000], abs=3)
    assert all(np.isfinite([c.statistic, c.threshold]).all() for c in found)


@pytest.mark.parametrize("count", [200_000, pytest.param(10**8, marks=pytest.mark.long)])
def test_the_statistic_does_not_drift_from_a_fresh_computation(count, rng):
    kernel = ks.Kernel.gaussian(2)
    detector = ks.ChangeDetector(4, kernel=kernel, run_length=1e15)
    for _ in range(count // 100_000):
        detector.push(x := 1000 + rng.standard_normal((100_000, 4)))
    k = reference.gram(kernel, x[-320:], x[-320:])
    for window in (1, 17, 64):
        assert detector.native.distance(window) == pytest.approx(
            reference.mmd(k, 320 - window, False) / 320, rel=1e-9
        )


@pytest.mark.parametrize("statistic", BOTH)
def test_scale_chunking_and_interface_change_no_event(statistic, simd_target, rng):
    x = rng.standard_normal((6000, 5), np.float32)
    x[4000:] *= 3
    options = {"statistic": statistic, "run_length": 200}
    expected = [(c.index, c.detected_at) for c in ks.detect_changes(x, **options)]
    assert len(expected) > 3
    for scale in (1e-3, 1e3):
        assert [
            (c.index, c.detected_at) for c in ks.detect_changes(x.astype(float) * scale, **options)
        ] == expected
    assert [
        (m["index"], m["detected_at"])
        for m in messages(
            source_of(x), ks.change_detector(5, **options), port="changes", most_items=7
        )
    ] == expected
    sink, graph = blocks.vector_sink_f(5), gr.top_block()
    graph.connect(source_of(x), ks.change_detector(5, **options), sink)
    graph.run()
    assert [
        (pmt.to_python(t.value)["index"], t.offset) for t in sink.tags()
    ] == expected and np.array_equal(sink.data(), x.ravel())


@pytest.mark.parametrize("iq", [True, False])
def test_spectral_features_are_rms_hann_spectra(iq, rng):
    samples, frame = waveforms.white_noise(10_000, rng, iq), 24 if iq else 48
    window = np.hanning(frame + 1)[:-1]
    spectra = np.fft.fft(
        samples[: 10_000 // (3 * frame) * 3 * frame].reshape(-1, 3, frame)
        * window
        / np.linalg.norm(window)
    )
    expected = np.sqrt(
        np.mean(abs(np.fft.fftshift(spectra, 2) if iq else spectra[..., :24]) ** 2, axis=1)
    )
    sink, graph = blocks.vector_sink_f(24), gr.top_block()
    graph.connect(
        source_of(samples), (ks.spectral_features_c if iq else ks.spectral_features_f)(24, 3), sink
    )
    graph.run(5)
    for found in (
        np.reshape(sink.data(), (-1, 24)),
        ks.spectral_features(samples, bins=24, average=3),
    ):
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("iq", [True, False])
def test_the_monitor_says_which_band_moved_and_by_how_much(iq, rng):
    signal = band_noise(900_000, 0.125, rng, 0.25) * np.float32(np.sqrt(0.125 * 9))
    samples = waveforms.white_noise(900_000, rng, iq) + (signal if iq else signal.real * 2) * (
        abs(np.arange(900_000) - 450_000) < 150_000
    )
    rise, fall = found = ks.monitor_changes(samples, 1e6, center_frequency=1e8)
    assert (
        places(found) == pytest.approx([300_000, 600_000], abs=512)
        and rise.time == rise.index / 1e6
    )
    for change, sign in ((rise, 1), (fall, -1)):
        band = change.bands[0]
        assert (band["low"], band["high"]) == pytest.approx(
            (1e8 + 187.5e3, 1e8 + 312.5e3), abs=16e3
        )
        assert band["change_db"] == pytest.approx(10 * sign, abs=1.2)
    block = (ks.change_monitor_c if iq else ks.change_monitor_f)(1e6, center_frequency=1e8)
    sent = messages(source_of(samples), block, port="changes", most_items=1000)
    assert [(m["index"], m["detected_at"], m["bands"]) for m in sent] == [
        (c.index, c.detected_at, c.bands) for c in found
    ]


def test_a_change_in_the_last_samples_is_delivered(rng):
    samples = waveforms.white_noise(100_000, rng)
    samples[-1000:] *= 30
    assert [
        m["index"] for m in messages(source_of(samples), ks.change_monitor_c(1e6), port="changes")
    ] == pytest.approx([99_000], abs=128)


@pytest.mark.parametrize(
    "chain",
    [
        lambda: [ks.change_monitor_c(1e6)],
        lambda: [ks.spectral_features_c(), ks.change_detector(64, run_length=1e7, sample_rate=1e6)],
    ],
)
def test_overflows_and_retunes_are_no_change(chain, rng):
    samples = waveforms.white_noise(1_000_000, rng)
    samples[200_100] = 1000  # where the overflow cut in
    samples[403_000:] *= db(15)  # 3 ms after its tag
    samples[800_000:] *= db(10)
    tags = (
        uhd_tags(0, 50, 1e6, 1e8)
        + uhd_tags(200_100, 52, 1e6, 1e8)
        + uhd_tags(400_000, 52.1999, 1e6, 2e8)
    )
    built = chain()
    (found,) = messages(source_of(samples, tags), *built, port="changes")
    assert (found["index"], found["time"], found["frequency"]) == (
        800_000,
        pytest.approx(52.5999),
        2e8,
    )
    assert built[-1].counters().lost > 30 and built[-1].counters().samples_lost == 1_799_900


def test_the_monitor_survives_nan_and_a_second_of_zeros(rng):
    samples = waveforms.white_noise(2_000_000, rng)
    samples[100_000], samples[300_000:1_300_000] = np.nan, 0
    samples[1_700_000:] *= db(20)
    found = ks.monitor_changes(samples, 1e6)
    assert places(found) == pytest.approx([300_000, 1_300_000, 1_700_000], abs=256)
    assert all(np.isfinite(band["change_db"]) for change in found for band in change.bands)


@pytest.mark.parametrize("rate", [4e3, 20e3])
def test_a_slow_rise_is_reported_and_a_slower_drift_is_not(rate, rng):
    seconds = np.arange(900 * rate, dtype=np.float32) / rate
    extra = np.sqrt(0.1 * (10 ** (0.6 * np.clip((seconds - 120) / 600, 0, 1)) - 1))
    found = ks.monitor_changes(
        waveforms.white_noise(len(seconds), rng) + band_noise(len(seconds), 0.1, rng, 0.2) * extra,
        rate,
    )
    assert any(
        120 < c.time < 720
        and c.bands[0]["low"] < 0.2 * rate < c.bands[0]["high"]
        and c.bands[0]["change_db"] > 0
        for c in found
    )
    gain = 10 ** (np.arange(3600 * 4e3, dtype=np.float32) / 4e3 / 3600 / 20)
    assert not ks.monitor_changes(
        waveforms.white_noise(len(gain), rng) * gain, 4e3, false_alarms_per_hour=0.01
    )


@needs_data
@pytest.mark.parametrize("start", [100_000, 950_000])
def test_a_faint_fm_carrier_in_real_noise(start):
    samples = real("noise/hackrf_1890mhz.ci8").copy()
    samples[start:] = added(
        waveforms.shifted(waveforms.fm_microphone(len(samples), 1.92e6), 0.1), -12, samples[start:]
    )
    (found,) = ks.monitor_changes(samples, 1.92e6)
    print("seen after", found.detected_at - start)
    assert (
        start <= found.detected_at < start + 100_000
        and found.bands[0]["low"] < 192e3 < found.bands[0]["high"]
    )


@needs_data
def test_real_bursts_are_placed():
    placed = []
    for path in files_under("bursts/"):
        entry = index()[path]
        found = np.array(
            [-9999, *places(ks.monitor_changes(real(path), entry["sample_rate"] or 1e6))]
        )
        ends = [0] + [end for _, end in entry["ranges"]]
        placed += [
            abs(found - start).min() <= 2048
            for (start, _), quiet_from in zip(entry["ranges"], ends)
            if start - quiet_from >= 16384
        ]
    print("placed", sum(placed))
    assert len(placed) == 7 and sum(placed) >= 6


@pytest.mark.parametrize(
    "options, words",
    [
        ({"window": 1}, "window"),
        ({"window": 10**6}, "1024"),
        ({"run_length": 1}, "run_length"),
        ({"statistic": "t"}, "kfda"),
        ({"x": np.ones(50)}, "96"),
        ({"reference": np.ones((200, 3))}, "dimensions"),
        ({"x": np.ones(200, complex)}, "real"),
    ],
)
def test_bad_arguments_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        ks.detect_changes(**{"x": np.ones((200, 2))} | options)


def test_a_strong_signal_that_ends_is_not_reported_again_as_drift(rng):
    air = waveforms.white_noise(800_000, rng)
    air[:43_000] *= 1000
    (change,) = ks.monitor_changes(air, 8000, false_alarms_per_hour=0.01)
    assert abs(change.index - 43_000) <= 128

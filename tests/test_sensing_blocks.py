import json
import threading

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from support import RATE, added, messages, source_of, stored, tag, uhd_tags, wait_until


def column(found, key):
    return [m[key] for m in found]


@pytest.mark.parametrize(
    "length, hop", [(32, 32), (32, 5), (7, 50), (1, 1), (20_000, 9_000), (3, 30_000)]
)
@pytest.mark.parametrize("most_items", [3, 100_000])
def test_frame_k_starts_at_k_times_hop(length, hop, most_items):
    samples = np.arange(length + hop * (40 if max(length, hop) < 100 else 3), dtype=np.float32)
    sink, graph = blocks.vector_sink_f(length), gr.top_block()
    graph.connect(
        source_of(samples, [tag(length + hop - 1, "note", pmt.PMT_T)]),
        ks.framer_f(length, hop),
        sink,
    )
    graph.run(most_items)
    assert np.array_equal(
        np.reshape(sink.data(), (-1, length)),
        np.lib.stride_tricks.sliding_window_view(samples, length)[::hop],
    )
    assert {(t.offset, str(t.key), str(t.value)) for t in sink.tags()} == {
        (0, "frame_hop", str(hop)),
        (1, "note", "#t"),
    }


@pytest.mark.parametrize("iq", [True, False])
@pytest.mark.parametrize(
    "method, hop", [("spectral", 32), ("spectral", 8), ("kftm", 16), ("ftm", 64)]
)
def test_blocks_decide_as_the_function_does_however_the_stream_is_cut(method, hop, iq, atsc, rng):
    signal = atsc[: 1 << 17] if iq else waveforms.real_if(atsc[: 1 << 16])
    template = ks.learn(signal, RATE, method=method, hop=hop)
    noise = np.convolve(waveforms.white_noise(100 * 512, rng, iq), np.float32([1, 0.2]), "same")
    received = added(signal, -8, noise[60 * 512 :])
    noise = noise[: 60 * 512]
    expected = ks.sense(received, template, noise, window=512)
    sensor, framer, detector = (
        getattr(ks, name + ("_c" if iq else "_f")) for name in ("sensor", "framer", "kftm_detector")
    )
    for chain, most_items in [
        ([sensor(template, noise, RATE, window=512)], 77),
        ([framer(32, hop), detector(template, noise, RATE, window=512, vlen=32)], 5),
    ]:
        found = messages(source_of(received), *chain, most_items=most_items)
        for key in ("state", "start", "p_value"):
            assert column(found, key) == list(getattr(expected, key))


def test_frames_that_skip_samples_are_not_judged_by_the_spectral_method(atsc, atsc_template):
    found = messages(
        source_of(atsc[:8192]),
        ks.framer_c(32, 64),
        ks.kftm_detector_c(atsc_template, "white", RATE, window=2048, vlen=32),
    )
    assert column(found, "state") == ["invalid"] * 4 and "skip" in found[0]["reason"]


def test_every_decision_is_delivered(atsc_template, rng):
    sensor = ks.sensor_c(atsc_template, "white", RATE, window=64)
    assert (
        len(messages(source_of(waveforms.white_noise(30_000 * 64, rng)), sensor))
        == sensor.counters().judged
        == 30_000
    )


def test_streams_hold_the_latest_statistic_and_threshold(atsc, atsc_template):
    expected = ks.sense(atsc[:5000], atsc_template, "white", window=1000)
    detector, sinks, graph = (
        ks.kftm_detector_c(atsc_template, "white", RATE, window=1000),
        [blocks.vector_sink_f(), blocks.vector_sink_f()],
        gr.top_block(),
    )
    graph.connect(source_of(atsc[:5000]), detector)
    for port, sink in enumerate(sinks):
        graph.connect((detector, port), sink)
    graph.run(333)
    for sink, values in zip(sinks, (expected.statistic, expected.threshold)):
        np.testing.assert_allclose(
            sink.data(), np.r_[np.zeros(999), values.repeat(1000)][:5000], rtol=1e-6
        )


def test_the_learner_learns_on_request_and_hands_over(atsc, tmp_path):
    learner = ks.template_learner_c(
        RATE, duration=1 << 17, path=tmp_path / "t.kst", at_start=False, name="live"
    )
    detector, store, graph = (
        ks.kftm_detector_c(None, "white", RATE, window=1 << 16),
        blocks.message_debug(),
        gr.top_block(),
    )
    source = source_of(atsc, repeat=True)
    graph.connect(source, learner)
    graph.connect(source, detector)
    graph.msg_connect(learner, "template", detector, "template")
    graph.msg_connect(detector, "decisions", store, "store")
    graph.start()
    wait_until(lambda: detector.counters().lost > 2)
    assert learner.learned() is None
    learner.to_basic_block()._post(pmt.intern("learn"), pmt.PMT_T)
    wait_until(lambda: detector.counters().judged > 5)
    graph.stop()
    graph.wait()
    found = stored(store)
    assert (found[0]["reason"], found[-1]["state"], found[-1]["match"]) == (
        "no template",
        "present",
        "live",
    )
    assert ks.Template.load(tmp_path / "t.kst").samples_learned == 1 << 17


def test_the_learner_on_frames_learns_as_the_function_does(atsc):
    learner = ks.template_learner_c(RATE, duration=50_000, method="kftm", vlen=16)
    messages(source_of(atsc[:60_000]), ks.framer_c(16, 4), learner, port="template", most_items=100)
    assert (
        learner.learned().__getstate__()
        == ks.learn(atsc[:50_000], RATE, method="kftm", frame=16, hop=4).__getstate__()
    )


def test_a_refusal_is_a_status_message_and_the_flowgraph_goes_on(atsc_template, rng):
    noise = waveforms.white_noise(20_000, rng)
    assert (
        "no signal"
        in messages(source_of(noise), ks.template_learner_c(RATE, duration=10_000), port="status")[
            0
        ]["error"]
    )
    sensor = ks.sensor_c(atsc_template, "white", RATE, window=1000)
    sensor.to_basic_block()._post(pmt.intern("template"), pmt.from_long(3))
    status = messages(source_of(noise), sensor, port="status")
    assert "PDU" in status[0]["error"] and "judged" in status[1] and sensor.counters().judged == 20


START = 1_700_000_000.25
TAG_SEQUENCES = {  # more tags, the windows that they spoil, and the seconds that they add
    "repeat": (uhd_tags(4500, START + 4500 / 2**20, 2**20, 600e6), [], 0),
    "overflow": (uhd_tags(4500, START + 4500 / 2**20 + 0.5, 2**20, 600e6), [4], 0.5),
    "overflow between windows": (
        uhd_tags(4000, START + 4000 / 2**20 + 0.5, 2**20, 600e6),
        [],
        0.5,
    ),
    "one sample lost": (uhd_tags(4999, START + 5000 / 2**20, 2**20, 600e6), [4], 2**-20),
    "clock set back": (uhd_tags(4500, START + 4500 / 2**20 - 1000, 2**20, 600e6), [4], -1000),
    "retune": (
        uhd_tags(4500, START + 4500 / 2**20, 2**20, 606e6),
        range(4, 15),
        0,
    ),  # 10 ms covers a late switch
    "malformed": (
        [tag(4500, "rx_time", pmt.intern("noon")), tag(4500, "rx_rate", pmt.PMT_NIL)],
        [],
        0,
    ),
}


@pytest.mark.parametrize("framed", [False, True])
@pytest.mark.parametrize("event", TAG_SEQUENCES)
def test_no_window_across_a_break_is_judged_and_times_stay_right(event, framed, atsc, rng):
    tags, spoiled, jump = TAG_SEQUENCES[event]
    detector = ks.kftm_detector_c(
        ks.learn(atsc, 2**20), "white", 2**20, window=1000, vlen=40 if framed else 1
    )
    source = source_of(
        waveforms.white_noise(20_000, rng), uhd_tags(0, START, 2**20, 600e6) + tags
    )
    found = messages(source, *([ks.framer_c(40, 20)] if framed else []), detector, most_items=700)
    assert [i for i, m in enumerate(found) if m["state"] == "invalid"] == list(spoiled)
    assert found[0]["time"] == START and found[0]["frequency"] == 600e6
    assert found[-1]["time"] == pytest.approx(START + 19_000 / 2**20 + jump, abs=4e-7)
    assert found[-1]["frequency"] == (606e6 if event == "retune" else 600e6)
    counters = detector.counters()
    assert (counters.judged, counters.lost, counters.samples_lost) == (
        20 - len(spoiled),
        len(spoiled),
        max(0, jump * 2**20),
    )


def test_windows_at_another_rate_are_invalid(atsc_template, rng):
    tags = uhd_tags(0, 5, RATE, 600e6) + uhd_tags(2500, 5 + 2500 / RATE, 2e6, 600e6)
    found = messages(
        source_of(waveforms.white_noise(9000, rng), tags),
        ks.sensor_c(atsc_template, "white", RATE, window=1000, settle=0),
    )
    assert [m["reason"].startswith("rate change") for m in found] == [False] * 2 + [True] * 7
    assert found[-1]["time"] == pytest.approx(5 + 2500 / RATE + 5500 / 2e6)


def test_setters_equal_the_constructor_and_a_refused_one_changes_nothing(atsc, atsc_template, rng):
    noise = np.convolve(waveforms.white_noise(60_000, rng), [1, 0.3], "same")
    changed = ks.sensor_c(ks.learn(atsc, 1e6), "white", 1e6, window=512)
    changed.set_sample_rate(RATE)
    changed.set_template(atsc_template)
    changed.set_window(3000)
    changed.set_noise(noise)
    changed.set_pfa(0.2)
    changed.set_max_offset(5e3)
    for refused in (lambda: changed.set_pfa(2), lambda: changed.set_window(30_000)):
        with pytest.raises(ValueError):
            refused()
    built = ks.sensor_c(atsc_template, noise, RATE, window=3000, pfa=0.2, max_offset=5e3)
    assert messages(source_of(noise), changed) == messages(source_of(noise), built)


def test_setters_and_calibration_while_running(atsc_template, rng):
    sensor, store, graph = (
        ks.sensor_c(atsc_template, "white", RATE, window=4096),
        blocks.message_debug(),
        gr.top_block(),
    )
    graph.connect(
        source_of(waveforms.white_noise(1 << 21, rng), repeat=True), blocks.throttle(8, 1e7), sensor
    )
    graph.msg_connect(sensor, "decisions", store, "store")
    graph.start()
    threads = [
        threading.Thread(target=sensor.set_window, args=(1500,)),
        threading.Thread(target=sensor.set_pfa, args=(0.1,)),
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    sensor.to_basic_block()._post(pmt.intern("calibrate"), pmt.PMT_T)
    wait_until(lambda: sensor.counters().lost == 128)
    judged = sensor.counters().judged
    wait_until(lambda: sensor.counters().judged > judged + 1000)
    graph.stop()
    graph.wait()
    found = stored(store)
    assert all(a["start"] + a["length"] == b["start"] for a, b in zip(found, found[1:]))
    assert (found[-1]["length"], sensor.settings().pfa) == (1500, 0.1) and abs(
        found[-1]["level_db"]
    ) < 1


def test_the_logger_appends_and_outlasts_its_first_producer(atsc, atsc_template, tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text('{"earlier": 1}\n')
    logger, graph = ks.json_logger(path, producers=2), gr.top_block()
    sensors = [ks.sensor_c(atsc_template, "white", RATE, window=1000) for _ in range(2)]
    for count, sensor in zip((2000, 900_000), sensors):
        graph.connect(source_of(atsc[:count]), sensor)
        graph.msg_connect(sensor, "decisions", logger, "in")
    graph.run()
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert len(lines) == 903 and set(lines[-1]) == set(ks.Decisions.__dataclass_fields__) <= set(
        ks.KEYS
    )


@pytest.mark.parametrize("cap", [64, 8192])
def test_blocks_run_with_their_output_buffers_capped(cap, atsc_template, rng):
    samples = waveforms.white_noise(64 * 2048, rng)
    for block, source, vlen, count in (
        (ks.spectral_features_c(64, 4), samples, 64, 512),
        (ks.framer_f(32), samples.real, 32, 4096),
        (ks.change_detector(1), samples.real[:5000], 1, 5000),
        (ks.kftm_detector_c(atsc_template, "white", RATE, window=2048), samples, 1, len(samples)),
    ):
        block.set_max_output_buffer(cap)
        graph, sink = gr.top_block(), blocks.vector_sink_f(vlen)
        graph.connect(source_of(source), block, sink)
        graph.run()
        assert len(sink.data()) == count * vlen


def test_a_template_survives_being_a_message(atsc_template):
    back = ks.Template.from_message(atsc_template.to_message())
    assert back.name == "atsc" and np.array_equal(back.spectrum, atsc_template.spectrum)


def test_the_logger_waits_for_the_slower_of_two_sensors(atsc_template, rng, tmp_path):
    graph, logger = gr.top_block(), ks.json_logger(tmp_path / "log")
    for windows in (1, 1500):
        sensor = ks.sensor_c(atsc_template, "white", RATE, window=2048)
        graph.connect(source_of(waveforms.white_noise(windows * 2048, rng)), sensor)
        graph.msg_connect(sensor, "decisions", logger, "in")
    graph.run()
    assert len((tmp_path / "log").read_text().splitlines()) == 1501

"""Blocks keep their state through setters, calibrations, lock() and a second run()."""

import contextlib
import gc
import json
import subprocess
import sys
import weakref

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from support import RATE, added, messages, source_of, stored, tag, uhd_tags, wait_until


def post(block, port, message=pmt.PMT_T):
    block.to_basic_block()._post(pmt.intern(port), message)


def event_at(index):
    return pmt.cons(pmt.to_pmt({"index": index}), pmt.init_u8vector(0, []))


@contextlib.contextmanager
def running(samples, *chain, rate=1e6, ports=("decisions",)):
    """Repeats the samples at this rate. Yields the flowgraph, and a store for each port."""
    graph, stores = gr.top_block(), [blocks.message_debug() for _ in ports]
    graph.connect(source_of(samples, repeat=True), blocks.throttle(8, rate), *chain)
    for port, store in zip(ports, stores):
        graph.msg_connect(chain[-1], port, store, "store")
    graph.start()
    try:
        yield graph, *stores
        if "decisions" in ports[:1]:  # stop() would drop those that are still on their way
            made = chain[-1].counters()
            wait_until(lambda: stores[0].num_messages() >= made.judged + made.lost)
    finally:
        graph.stop()
        graph.wait()


def judge_more(sensor, count=20):
    judged = sensor.counters().judged
    wait_until(lambda: sensor.counters().judged > judged + count)


@pytest.mark.parametrize("framing", [None, (40, 20), (40, 40)])
def test_a_second_run_reads_tags_at_their_places(framing, atsc_template, rng):
    tags = uhd_tags(0, 50, RATE, 6e8) + uhd_tags(7300, 51, RATE, 6e8)
    source, store = source_of(waveforms.white_noise(12_000, rng), tags), blocks.message_debug()
    sensor = ks.kftm_detector_c(
        atsc_template, "white", RATE, window=1000, vlen=40 if framing else 1
    )
    graph = gr.top_block()
    graph.connect(source, *([ks.framer_c(*framing)] if framing else []), sensor)
    graph.msg_connect(sensor, "decisions", store, "store")
    for _ in range(3):
        source.rewind()
        graph.run()
    found = stored(store)
    assert [m["start"] for m in found] == list(range(0, 36_000, 1000))
    assert [i for i, m in enumerate(found) if m["reason"] == "overflow"] == [7, 19, 31]
    assert [m["time"] for m in found[::12]] == [50] * 3


def test_a_detector_that_joins_a_framer_late_counts_from_its_own_start(atsc_template, rng):
    source = source_of(waveforms.white_noise(8000, rng), [tag(2500, "rx_gap", pmt.PMT_T)])
    framer, graph = ks.framer_c(40), gr.top_block()
    graph.connect(source, framer, blocks.null_sink(8 * 40))
    graph.run()
    graph.disconnect_all()
    source.rewind()
    sensor = ks.kftm_detector_c(atsc_template, "white", RATE, window=1000, vlen=40)
    found = messages(source, framer, sensor)
    assert [i for i, m in enumerate(found) if m["state"] == "invalid"] == [2]


@pytest.mark.parametrize(
    "chain",
    [
        lambda: [ks.change_monitor_c(1e6)],
        lambda: [ks.spectral_features_c(), ks.change_detector(64, run_length=1e7, sample_rate=1e6)],
    ],
)
def test_a_retune_in_a_second_run_is_no_change(chain, rng):
    samples = waveforms.white_noise(256 * 800, rng)
    samples[100_000:] *= 10
    tags = uhd_tags(0, 5, 1e6, 1e8) + uhd_tags(100_000, 5.1, 1e6, 2e8)
    source, built, graph = source_of(samples, tags), chain(), gr.top_block()
    graph.connect(source, *built)
    graph.msg_connect(built[-1], "changes", store := blocks.message_debug(), "store")
    for _ in range(2):
        source.rewind()
        graph.run()
    assert not stored(store) and built[-1].counters().judged > 1400


def test_a_change_is_tagged_on_its_own_vector_in_a_second_run(rng):
    source, detector = source_of(rng.standard_normal(900).astype("f4")), ks.change_detector(
        1, run_length=1e7
    )
    graph, sink = gr.top_block(), blocks.vector_sink_f()
    graph.connect(source, detector, sink)
    graph.run()
    source.set_data(rng.standard_normal(900) + 50 * (np.arange(900) >= 400))
    graph.run()
    (change,) = sink.tags()
    assert (change.offset, ks.to_dict(change.value)["detected_at"]) == (400, 1300)


def test_the_logger_waits_for_both_sensors_in_every_run(atsc_template, rng, tmp_path):
    graph, logger = gr.top_block(), ks.json_logger(tmp_path / "log")
    sources = [source_of(waveforms.white_noise(n * 256, rng)) for n in (1, 2000)]
    for source in sources:
        graph.connect(source, sensor := ks.sensor_c(atsc_template, "white", RATE, window=256))
        graph.msg_connect(sensor, "decisions", logger, "in")
    for _ in range(2):
        for source in sources:
            source.rewind()
        graph.run()
    assert len((tmp_path / "log").read_text().splitlines()) == 2 * 2001


@pytest.mark.parametrize("framed", [False, True])
def test_readers_of_one_stream_agree_on_its_indices_after_locks(framed, tmp_path, rng):
    """Each lock() empties a buffer, of which the two had read different amounts."""
    samples = waveforms.white_noise(1 << 18, rng)
    template = ks.learn(waveforms.fm_microphone(1 << 17, 1e6), 1e6, method="energy")
    sensor = ks.kftm_detector_c(template, "white", 1e6, window=1024, vlen=32 if framed else 1)
    recorder = ks.event_recorder_c(tmp_path, 1e6, before=0, after=1024e-6)
    graph, store, radio = gr.top_block(), blocks.message_debug(), blocks.throttle(8, 2e6)
    graph.connect(source_of(samples, repeat=True), radio, recorder)
    graph.connect(radio, *([ks.framer_c(32)] if framed else []), sensor)
    graph.msg_connect(sensor, "decisions", store, "store")
    graph.start()
    for _ in range(8):
        judge_more(sensor, 1)
        graph.lock()
        graph.unlock()
    judge_more(sensor, 300)
    last = ks.to_dict(message := store.get_message(store.num_messages() - 1))
    post(recorder, "in", message)
    graph.stop()
    graph.wait()
    saved = ks.read_recording(tmp_path / f"event-{last['start']}.sigmf-meta").samples
    assert saved.var() == pytest.approx(last["statistic"], rel=1e-5)
    assert "gap" in {m["reason"] for m in stored(store)}


@pytest.mark.parametrize("framed", [False, True])
def test_a_block_can_leave_a_running_flowgraph_and_come_back(framed, atsc_template, rng):
    sensor = ks.kftm_detector_c(atsc_template, "white", RATE, window=512, vlen=32 if framed else 1)
    graph, radio = gr.top_block(), blocks.throttle(8, 1e6)
    chain = [radio, *([ks.framer_c(32)] if framed else []), sensor]
    graph.connect(source_of(waveforms.white_noise(50_000, rng), repeat=True), *chain)
    graph.connect(radio, blocks.null_sink(8))
    graph.start()
    for _ in range(2):
        judge_more(sensor)
        for rewire in (graph.disconnect, graph.connect):
            graph.lock()
            rewire(*chain)
            graph.unlock()
    judge_more(sensor)
    graph.stop()
    graph.wait()
    assert sensor.counters().lost <= 4


def test_an_event_outlasts_a_lock(tmp_path, rng):
    recorder = ks.event_recorder_c(tmp_path, 1e5, before=0.01, after=2)
    post(recorder, "in", event_at(3000))
    with running(waveforms.white_noise(50_000, rng), recorder, rate=1e5, ports=()) as (graph,):
        wait_until(lambda: recorder.nitems_read(0) > 10_000)
        graph.lock()
        graph.unlock()
        so_far = ks.read_recording(path := tmp_path / "event-3000.sigmf-meta").samples
        wait_until(lambda: len(json.loads(path.read_text())["captures"]) == 2)
    whole = ks.read_recording(path)
    assert len(so_far) < whole.count == 201_000 and len(list(tmp_path.iterdir())) == 2
    assert np.array_equal(whole.samples[: len(so_far)], so_far) and whole.marks[1].gap


def test_the_learner_goes_on_after_a_lock(atsc):
    learner = ks.template_learner_c(RATE, duration=1 << 19)
    with running(atsc, learner, rate=3e5, ports=["template"]) as (graph, store):
        wait_until(lambda: learner.nitems_read(0) > 50_000)
        graph.lock()
        graph.unlock()
        wait_until(store.num_messages)
    assert ks.Template.from_message(store.get_message(0)).samples_learned == 1 << 19


def test_a_whole_template_is_not_replaced_by_part_of_the_next(atsc, tmp_path):
    learner = ks.template_learner_c(RATE, duration=1 << 19, path=tmp_path / "t.kst")
    with running(atsc, learner, rate=3e5, ports=["template"]) as (_, store):
        wait_until(store.num_messages)
        learner.learn()
        asked_at = learner.nitems_read(0)
        wait_until(lambda: learner.nitems_read(0) > asked_at + 50_000)
    assert ks.Template.load(tmp_path / "t.kst").samples_learned == 1 << 19


def test_the_learner_hands_over_what_it_has_when_its_stream_ends(atsc):
    learner = ks.template_learner_c(RATE, name="short")
    assert messages(source_of(atsc[:70_000]), learner, port="template") == [{"match": "short"}]


@pytest.mark.parametrize("index, end", [(450_000, 550_000), (5, None)])
def test_an_event_from_before_the_buffer_keeps_what_there_is(index, end, tmp_path):
    samples = np.arange(1_600_000, dtype=np.float32)
    recorder = ks.event_recorder_f(tmp_path, 1e5, before=0.2, after=1)  # it holds 1,120,000
    source, graph = source_of(samples), gr.top_block()
    graph.connect(source, recorder)
    graph.msg_connect(recorder, "status", store := blocks.message_debug(), "store")
    graph.run()
    post(recorder, "in", event_at(index))
    source.set_data([0.0])
    graph.run()
    saved = ks.read_recording(tmp_path / f"event-{index}.sigmf-meta")
    oldest = 1_600_001 - 1_120_000
    assert np.array_equal(saved.samples, samples[oldest : end or oldest + 120_000])
    assert saved.metadata["captures"][0]["core:global_index"] == oldest
    assert "began before" in stored(store)[-1]["error"]


def test_events_far_into_a_fast_file_keep_their_samples(atsc, atsc_template, tmp_path, rng):
    samples = np.tile(waveforms.white_noise(1 << 20, rng), 8)
    for start in (3_000_000, 6_000_000):
        samples[start : start + 100_000] += atsc[:100_000]
    source, merger, graph = source_of(samples), ks.event_merger(), gr.top_block()
    sensor = ks.sensor_c(atsc_template, "white", 1e7, window=20_000, pfa=1e-4, max_offset=3e5)
    graph.connect(source, sensor)
    graph.connect(source, recorder := ks.event_recorder_c(tmp_path, 1e5, before=0.1, after=0.1))
    graph.msg_connect(sensor, "decisions", merger, "in")
    graph.msg_connect(merger, "events", recorder, "in")
    graph.run()
    for start in (3_000_000, 3_100_000, 6_000_000, 6_100_000):
        saved = ks.read_recording(tmp_path / f"event-{start}.sigmf-meta").samples
        assert np.array_equal(saved, samples[start - 10_000 : start + 10_000])


@pytest.mark.parametrize(
    "setter",
    [("set_pfa", 1e-3), ("set_max_offset", 9e3), ("set_window", 640), ("set_template", "fm-mic")],
)
def test_a_setter_does_not_undo_a_running_calibration(setter, atsc_template, rng):
    sensor = ks.sensor_c(atsc_template, waveforms.white_noise(30_000, rng), RATE, window=512)
    with running(7 * waveforms.white_noise(1 << 18, rng), sensor) as (_, store):
        sensor.calibrate()
        wait_until(lambda: sensor.counters().lost > 60)
        getattr(sensor, setter[0])(setter[1])
        judge_more(sensor, 200)
    assert abs(np.mean([m["level_db"] for m in stored(store)[-20:]])) < 0.5


@pytest.mark.parametrize("setter", [("set_sample_rate", 8e6), ("set_window", 20_000)])
def test_noise_from_the_stream_that_no_longer_suits_is_taken_again(setter, atsc_template, rng):
    sensor = ks.sensor_c(atsc_template, "stream", RATE, window=512)
    with running(waveforms.white_noise(1 << 22, rng), sensor, rate=4e6) as (_, store):
        judge_more(sensor)
        getattr(sensor, setter[0])(setter[1])
        wait_until(lambda: sensor.counters().lost == 256)
        judge_more(sensor, 5)
    found = stored(store)
    assert {m["reason"] for m in found if m["state"] == "invalid"} == {"calibrating"}
    assert np.all(np.diff([m["time"] for m in found]) > 0) and abs(found[-1]["level_db"]) < 1


def test_set_pfa_moves_the_threshold_as_a_new_sensor_would(atsc_template, rng):
    noise = waveforms.white_noise(50 * 512, rng)
    changed = ks.sensor_c(atsc_template, "white", RATE, window=512)
    changed.set_pfa(0.3)
    built = ks.sensor_c(atsc_template, "white", RATE, window=512, pfa=0.3)
    assert messages(source_of(noise), changed) == messages(source_of(noise), built)


def test_a_refused_calibration_says_why_and_is_tried_again(atsc, atsc_template, rng):
    samples = np.convolve(waveforms.white_noise(300 * 2048, rng), np.float32([1, 0.3]), "same")
    samples[: 128 * 2048] = added(atsc, 10, samples[: 128 * 2048])
    sensor = ks.sensor_c(atsc_template, "stream", RATE, window=2048)
    errors = [
        m["error"] for m in messages(source_of(samples), sensor, port="status") if "error" in m
    ]
    assert len(errors) == 1 and "holds the transmitter" in errors[0]
    assert (sensor.counters().lost, sensor.counters().judged) == (256, 44)
    with pytest.warns(UserWarning, match="holds the transmitter"):
        found = ks.sense(samples, atsc_template, "stream", window=2048)
        assert found.reason[127].startswith("calibration refused") and found.state[-1] == "absent"
        with pytest.raises(ValueError, match="no window was judged.*holds the transmitter"):
            ks.sense(samples[: 200 * 2048], atsc_template, "stream", window=2048)


def test_a_new_template_that_is_in_the_stream_s_noise_is_reported(atsc, atsc_template, rng):
    sensor = ks.sensor_c("fm-mic", "stream", RATE, window=2048)
    air = added(atsc, 10, waveforms.white_noise(130 * 2048, rng))
    graph, source, store = gr.top_block(), source_of(air), blocks.message_debug()
    graph.connect(source, sensor)
    graph.msg_connect(sensor, "status", store, "store")
    graph.run()
    sensor.set_template(atsc_template)
    source.set_data(air[:4096])  # too few for new noise, which would be refused in its turn
    graph.run()
    assert sum("holds the" in m.get("error", "") for m in stored(store)) == 1


def test_a_sensor_whose_new_noise_is_refused_goes_on_with_the_old(atsc, atsc_template, rng):
    sensor = ks.sensor_c(atsc_template, "white", RATE, window=2048)
    sensor.calibrate()
    found = messages(source_of(added(atsc, 10, waveforms.white_noise(300 * 2048, rng))), sensor)
    assert [m["state"] for m in found] == ["invalid"] * 128 + ["present"] * 172


def test_the_stream_goes_on_while_a_new_template_is_calibrated(atsc, atsc_template, rng):
    slow = ks.learn(atsc, RATE, method="kftm", name="new")
    sensor = ks.sensor_c(atsc_template, "white", RATE, window=512)
    with running(atsc, sensor, rate=1e5) as (_, store):
        judge_more(sensor)
        post(sensor, "template", slow.to_message())
        wait_until(lambda: sensor.empty_p(pmt.intern("template")))
        taken_at = sensor.counters().judged
        wait_until(
            lambda: ks.to_dict(store.get_message(store.num_messages() - 1))["match"] == "new"
        )
    # Had the stream waited for the calibration, the next window would have been the new one's.
    assert [m["match"] for m in stored(store)].index("new") > taken_at + 1


def test_a_file_waits_for_a_template_that_was_sent_before_it(atsc, atsc_template):
    sensor = ks.sensor_c(None, "white", RATE, window=4096)
    post(sensor, "template", atsc_template.to_message())
    assert {m["match"] for m in messages(source_of(atsc), sensor)} == {"atsc"}


START = uhd_tags(0, 9, 2**20, 1e8)
GAP = [tag(3000, "rx_gap", pmt.PMT_T)]


@pytest.mark.parametrize(
    "tags, lost",
    [
        ([], None),
        (START, 0),
        (START + GAP, None),
        (START + GAP + uhd_tags(4096, 9.25, 2**20, 1e8), 2**18 - 4096),
        (GAP + uhd_tags(4096, 9, 2**20, 1e8), None),
    ],
)
def test_an_unknown_loss_is_not_zero(tags, lost, rng):
    for block in (
        ks.sensor_c("fm-mic", "white", 2**20, window=1000),
        ks.change_monitor_c(2**20),
    ):
        status = messages(source_of(waveforms.white_noise(6000, rng), tags), block, port="status")
        assert block.counters().samples_lost == status[0]["samples_lost"] == lost


def test_a_python_block_lives_as_long_as_its_flowgraph_and_no_longer(tmp_path, rng):
    samples = waveforms.white_noise(5000, rng)
    samples.tofile(path := tmp_path / "a.cf32")
    program = f"""if True:
        import gc
        from gnuradio import blocks, gr, kernelsense as ks
        graph, sink = gr.top_block(), blocks.vector_sink_c()
        graph.connect(ks.recording_source("{path}", sample_rate=1e6), sink)
        for _ in range(3):
            ks.recording_source("{path}", sample_rate=1e6), gc.collect()
        graph.run()
        print(len(sink.data()))
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("5000\n", 0) and "Exception" not in done.stderr

    graph, recording = gr.top_block(), ks.read_recording(path, sample_rate=1e6)
    graph.connect(ks.recording_source(recording), blocks.null_sink(8))
    held = weakref.ref(recording)
    del graph, recording
    ks.recording_source(path, sample_rate=1e6), gc.collect()
    assert held() is None


def test_fusion_takes_a_second_run_whose_clock_starts_again(rng):
    source = source_of(waveforms.white_noise(10_000, rng), uhd_tags(0, 50, 1e6, 1e9))
    sensor, fusion = ks.sensor_c("fm-mic", "white", 1e6, window=1000), ks.fusion(1)
    graph, store = gr.top_block(), blocks.message_debug()
    graph.connect(source, sensor)
    graph.msg_connect(sensor, "decisions", fusion, "in0")
    graph.msg_connect(fusion, "decisions", store, "store")
    for _ in range(2):
        source.rewind()
        graph.run()
    assert store.num_messages() == 20


def test_a_recording_gives_its_true_time_to_a_reader_that_joins_late(tmp_path):
    np.arange(1 << 23, dtype=np.float32).tofile(tmp_path / "count.f32")
    source = ks.recording_source(tmp_path / "count.f32", sample_rate=1000, center_frequency=7e6)
    graph, first, late = gr.top_block(), blocks.vector_sink_f(), blocks.vector_sink_f()
    graph.connect(source, slow := blocks.throttle(4, 1e4), first)
    graph.start()
    wait_until(first.data)
    graph.lock()
    graph.disconnect(source, slow, first)
    graph.connect(source, blocks.head(4, 100), late)
    graph.unlock()
    wait_until(late.data)
    graph.stop()
    graph.wait()
    tags = {str(t.key): pmt.to_python(t.value) for t in late.tags()}
    assert late.data()[0] > 0 and tags["rx_freq"] == 7e6
    assert sum(tags["rx_time"]) == pytest.approx(late.data()[0] / 1000, abs=1e-9)

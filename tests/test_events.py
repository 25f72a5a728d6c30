"""The Event Merger, and the blocks that act on events and transmissions."""

import json

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr
from gnuradio import kernelsense as ks
from scenes import Truth, fsk, psk, received
from scipy import stats
from support import source_of, stored, uhd_tags

RATE = 2e6
WINDOW = 8000


def merged(p_values, states=None, **options):
    """The events of windows with these p-values, which are `present` under 0.01."""
    merger, store, graph = ks.event_merger(**options), blocks.message_debug(), gr.top_block()
    graph.msg_connect(merger, "events", store, "store")
    for i, p in enumerate(p_values):
        state = states[i] if states else "present" if p < 0.01 else "absent"
        fields = {"state": state, "p_value": float(p), "start": i * WINDOW, "length": WINDOW}
        fields |= {"time": i * WINDOW / RATE, "duration": WINDOW / RATE}
        message = pmt.cons(pmt.to_pmt(fields), pmt.make_u8vector(0, 0))
        merger.to_basic_block()._post(pmt.intern("in"), message)
    merger.to_basic_block()._post(pmt.intern("system"), pmt.cons(pmt.intern("done"), pmt.to_pmt(1)))
    graph.run()
    return [(m["event"], m["start"] // WINDOW) for m in stored(store)]


def test_one_overwhelming_window_is_an_event():
    assert merged([0.5, 1e-12, 0.5, 0.5, 0.5]) == [("on", 1), ("off", 2)]
    assert merged([0.5, 1e-12, 0.5, 0.5, 0.5], confirm=3) == []


def test_faint_windows_add_up_though_no_two_in_a_row_are_present():
    assert merged([0.5] + [0.003, 0.03] * 8) == [("on", 1)]
    assert merged([0.5] + [0.003, 0.003, 0.003] + [0.5] * 9) == []


def test_a_stranger_is_no_event_and_nothing_but_absent_ends_one():
    assert merged([1e-20] * 5, ["other"] * 5) == []
    assert merged([1e-20] + [0.5] * 8, ["present"] + ["invalid", "other"] * 4) == [("on", 0)]


def test_false_events_are_no_more_than_were_asked_for(rng):
    windows, expected = 8000, 40
    per_hour = expected * 3600 * RATE / WINDOW / windows
    events = merged(rng.uniform(size=windows), false_alarms_per_hour=per_hour)
    assert 0 < sum(kind == "on" for kind, _ in events) <= stats.poisson.ppf(1 - 1e-4, expected)


@pytest.fixture(scope="module")
def air():
    """Two devices, and the first one's template."""
    rng = np.random.default_rng(0)
    truths = [
        Truth(302_500, 6000, 0.1, 0.05, 26),
        Truth(500_000, 40_000, -0.3, 0.1, 20),
        Truth(803_000, 30_000, 0.1, 0.05, 26),
    ]
    waves = [fsk(6000, 40, 1, rng), psk(40_000, 10, rng), fsk(30_000, 40, 1, rng)]
    alone = received(200_000, [Truth(0, 200_000, 0.1, 0.05, 30)], rng, [fsk(200_000, 40, 1, rng)])
    return truths, received(1_000_000, truths, rng, waves), ks.learn(alone, RATE, name="meter")


def test_an_event_has_its_match_its_edges_and_its_carrier(air):
    truths, x, template = air
    sensor = ks.sensor_c(template, "auto", RATE, window=WINDOW, center_frequency=868e6)
    merger, store, graph = ks.event_merger(), blocks.message_debug(), gr.top_block()
    graph.connect(source_of(x), sensor)
    graph.msg_connect(sensor, "decisions", merger, "in")
    graph.msg_connect(merger, "events", store, "store")
    graph.run()
    events = stored(store)
    assert [(e["event"], e["match"]) for e in events] == [("on", "meter"), ("off", "meter")] * 2
    edges = [edge for t in truths[::2] for edge in (t.start, t.start + t.length)]
    assert [e["start"] for e in events] == pytest.approx(edges, abs=100)
    assert [e["carrier"] for e in events] == pytest.approx([868.2e6] * 4, abs=5e3)


def behind_scanner(x, block, templates=None, sink=None):
    source = source_of(x, uhd_tags(0, 1_800_000_000, RATE, 868e6))
    scanner, graph = ks.scanner_c(RATE, templates=templates), gr.top_block()
    graph.connect(source, scanner)
    graph.connect(source, block, *([sink] if sink else []))
    graph.msg_connect(scanner, "transmissions", block, "in")
    graph.run()


def bursts_in(sink):
    """The place in the stream and the samples of each, as its tags give them."""
    tags = [(t.offset, str(t.key), pmt.to_python(t.value)) for t in sink.tags()]
    edges = [(offset, value) for offset, key, value in tags if key == "burst"]
    assert [value for _, value in edges] == [True, False] * (len(edges) // 2)
    times = {offset: value for offset, key, value in tags if key == "rx_time"}
    samples = np.array(sink.data(), np.complex64)
    assert sum(last + 1 - first for (first, _), (last, _) in zip(edges[::2], edges[1::2])) == len(
        samples
    )
    return [
        (
            round((times[first][0] - 1_800_000_000 + times[first][1]) * RATE),
            samples[first : last + 1],
        )
        for (first, _), (last, _) in zip(edges[::2], edges[1::2])
    ]


@pytest.mark.parametrize("match, wanted", [("", [0, 1, 2]), ("meter", [0, 2])])
def test_the_gate_passes_each_transmission_with_its_pre_roll(match, wanted, air):
    _, x, template = air
    found, sink = ks.scan(x, RATE), blocks.vector_sink_c()
    behind_scanner(x, ks.gate_c(RATE, before=2e-3, after=1e-3, match=match), template, sink)
    bursts = bursts_in(sink)
    assert len(bursts) == len(wanted)
    for (place, samples), t in zip(bursts, (found[i] for i in wanted)):
        assert (place, len(samples)) == (t.start - 4000, t.length + 6000)
        assert np.array_equal(samples, x[place : place + len(samples)])


def test_the_gate_passes_a_transmission_that_is_longer_than_its_memory(rng):
    quiet, count = received(500_000, [], rng), 9_000_000
    x = np.resize(quiet, count)
    x[400_000:-400_000] += np.resize(np.exp(0.25j * np.pi * np.arange(8)), count - 800_000)
    sink = blocks.vector_sink_c()
    behind_scanner(x, ks.gate_c(RATE, before=0, after=0), sink=sink)
    ((place, samples),) = bursts_in(sink)
    assert (place, len(samples)) == pytest.approx((400_000, count - 800_000), abs=200)
    assert np.array_equal(samples, x[place : place + len(samples)])


def test_the_recorder_saves_one_file_a_transmission(air, tmp_path):
    truths, x, _ = air
    behind_scanner(x, ks.event_recorder_c(tmp_path, RATE, before=1e-3, after=1e-3))
    files = sorted(tmp_path.glob("*.sigmf-meta"))
    assert len(files) == len(truths)
    for file, truth, t in zip(files, truths, ks.scan(x, RATE)):
        meta, samples = json.loads(file.read_text()), ks.read_recording(file).samples
        (capture,), (box,) = meta["captures"], meta["annotations"]
        assert np.array_equal(samples, x[capture["core:global_index"] :][: len(samples)])
        assert len(samples) == t.length + 4000
        assert capture["core:datetime"].startswith("2027-01-15T08:00:00.")
        low, high = box["core:freq_lower_edge"], box["core:freq_upper_edge"]
        assert (low + high) / 2 == pytest.approx(868e6 + truth.frequency * RATE, abs=1e4)
        assert high - low == pytest.approx(truth.width * RATE, rel=0.3)

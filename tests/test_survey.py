import collections
import json
import sys
import types

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from gnuradio.kernelsense.bench.measure import peak_megabytes
from gnuradio.kernelsense.cli.main import main
from gnuradio.kernelsense.survey import sweep_graph
from support import (
    RATE,
    ROOT,
    added,
    assert_rate,
    command,
    files_under,
    index,
    json_lines,
    needs_data,
    real,
    share,
    source_of,
    stored,
)

SHORT = ["--plan", "470M:488M:6M", "--sweeps", 1]


def states_by_channel(lines):
    counts = collections.defaultdict(collections.Counter)
    for line in lines:
        counts[line["channel"]][line["state"]] += 1
    on_air = {
        c.name: t.snr_db
        for c in ks.band_plan("us-uhf")
        for t in ks.example_scene()
        if abs(t.frequency - c.frequency) < 3e6
    }
    return counts, on_air


def test_a_simulated_survey_finds_every_transmitter_and_no_other(tmp_path):
    counts, on_air = states_by_channel(json_lines("survey", "--simulate", cwd=tmp_path))
    assert len(counts) == 23 and (max(on_air.values()), min(on_air.values())) == (30, -18)
    assert all(counts[name]["present"] >= 0.9 * counts[name].total() for name in on_air)
    empty = sum((c for name, c in counts.items() if name not in on_air), collections.Counter())
    print("empty channels", empty)
    assert empty["present"] <= 0.02 * empty.total() and all(
        c["absent"] >= 0.9 * c.total() for name, c in counts.items() if name not in on_air
    )
    assert "Nothing was found in 13 of 23" in (tmp_path / "kernelsense-survey.html").read_text()


@pytest.mark.long
def test_a_narrow_radio_never_calls_a_strong_transmitter_absent(tmp_path):
    counts, on_air = states_by_channel(
        json_lines("survey", "--simulate", "--rate", "2.4M", cwd=tmp_path)
    )
    assert all(counts[name]["absent"] == 0 for name, snr_db in on_air.items() if snr_db > -13)
    empty = sum((c for name, c in counts.items() if name not in on_air), collections.Counter())
    assert empty["absent"] >= 0.9 * empty.total()


def sweep(radio, block, port="decisions"):
    graph, store = sweep_graph(radio, block), blocks.message_debug()
    graph.msg_connect(block, port, store, "store")
    graph.run()
    return stored(store)


@pytest.mark.parametrize("rate", [2.4e6, pytest.param(10e6, marks=pytest.mark.long), 20e6])
def test_european_television_and_microphones_anywhere_in_a_channel(rate, tmp_path):
    plan = ks.band_plan("470M:502M:8M")
    scene = [
        ks.Transmitter("dvbt-8", 474e6, 5, 8e6),
        ks.Transmitter("fm-mic", 490e6 - 2.9e6, -8, 8e6),
        ks.Transmitter("fm-mic", 498e6 + 3.5e6, -8, 8e6),
    ]
    radio = ks.simulated_radio(rate, scene=scene, antenna=False, overflow_interval=0)
    ks.record_noise(radio, plan, rate, tmp_path / "n.sigmf-meta")
    radio.set_antenna_connected(True)
    found = sweep(radio, ks.sweeper(plan, tmp_path / "n.sigmf-meta", rate, sweeps=1, windows=20))
    usual = [
        collections.Counter(
            m["match"] or m["state"] for m in found if m["channel"] == c.name
        ).most_common(1)[0]
        for c in plan
    ]
    assert [name for name, _ in usual] == ["dvbt-8", "absent", "fm-mic", "fm-mic"]
    assert all(count >= 18 for _, count in usual), usual


def test_a_radio_that_never_answers_gives_a_message():
    def deaf(port):
        return sweep(
            ks.simulated_radio(2e7, 1e8, scene=[], obeys=False),
            ks.sweeper("470M:500M:6M", "white", 2e7, patience=0.05),
            port,
        )

    assert any("did not answer" in m.get("error", "") for m in deaf("status"))
    assert {(m["state"], m["reason"]) for m in deaf("decisions")} == {
        ("invalid", "the radio did not answer the retune")
    }


def test_a_tuning_with_no_noise_is_reported_as_unmeasured(tmp_path):
    command(
        "survey",
        "--simulate",
        "--plan",
        "470M:482M:6M",
        "--record-noise",
        "n.sigmf-meta",
        cwd=tmp_path,
    )
    assert (
        "never overwritten"
        in command(
            "survey", "--simulate", "--record-noise", "n.sigmf-meta", cwd=tmp_path, ok=False
        ).stderr
    )
    last = json_lines("survey", "--simulate", *SHORT, "--noise", "n.sigmf-meta", cwd=tmp_path)[-1]
    assert (last["state"], last["frequency"]) == ("invalid", 485e6) and "no noise" in last["reason"]


def test_the_simulated_radio_tags_as_uhd_does():
    def tags_after(command):
        radio, sink, graph = (
            ks.simulated_radio(1e6, 1e8, scene=[], overflow_interval=0),
            blocks.vector_sink_c(),
            gr.top_block(),
        )
        head = blocks.head(8, 1000)
        graph.connect(radio, head, sink)
        graph.run()
        radio.to_basic_block()._post(pmt.intern("command"), pmt.to_pmt(command))
        head.reset()
        graph.run()
        return [
            (str(t.key), pmt.to_python(t.value)) for t in sink.tags() if str(t.key) != "rx_time"
        ]

    assert tags_after({"freq": 2e8, "gain": 3}) == [("rx_rate", 1e6), ("rx_freq", 1e8)]
    assert tags_after({"freq": 2e8, "tag": True})[2:] == [("rx_rate", 1e6), ("rx_freq", 2e8)]


def test_names_from_a_csv_stay_text(tmp_path):
    (tmp_path / "plan.csv").write_text(
        (
            "My plan\n\nName;Frequency (MHz);Width (MHz)\n<script>&é;473,0;6\n\x1b[2J{{ 7 * 7"
            " }};479;6\n"
        ),
        encoding="cp1252",
    )
    table = command(
        "survey", "--simulate", "--plan", "plan.csv", "--sweeps", 1, cwd=tmp_path
    ).stdout
    page = (tmp_path / "kernelsense-survey.html").read_text()
    assert (
        "&lt;script&gt;&amp;é" in page
        and "{{ 7 * 7 }}" in page
        and "<script>" not in page
        and "\x1b" not in table
    )


@pytest.mark.parametrize(
    "text, words",
    [
        ("name,frequency,width\na,473,6\n", "line 2.*unit"),
        ("a,b\n1,2\n", "headings"),
        ("name,frequency,width\na,473M,6M\nb,soon,6M\n", "line 3"),
    ],
)
def test_a_bad_plan_names_its_line(text, words, tmp_path):
    (tmp_path / "plan.csv").write_text(text)
    with pytest.raises(ValueError, match=words):
        ks.band_plan(tmp_path / "plan.csv")


@pytest.mark.unsanitized
@pytest.mark.long
def test_a_survey_of_ten_billion_samples_holds_its_memory(tmp_path):
    words = [
        "kernelsense",
        "survey",
        "--simulate",
        "--json",
        "--report",
        tmp_path / "r.html",
        "--duration",
    ]
    short, long = (peak_megabytes([*words, duration]) for duration in ("10s", "500s"))
    print("peak MB", short, long)
    assert long < 1.1 * short


@pytest.mark.parametrize("kind", ["uhd", "soapy"])
def test_real_radios_are_set_up_and_swept_as_the_simulated_one_is(
    kind, tmp_path, monkeypatch, capfd
):
    """The driver's module is replaced, so no device is looked for."""
    calls = {}

    class Driver(gr.hier_block2):
        def __init__(self, *args):
            super().__init__("driver", gr.io_signature(0, 0, 0), gr.io_signature(1, 1, 8))
            self.radio = ks.simulated_radio(
                2e7,
                scene=[ks.Transmitter("atsc", 479e6, 5)],
                flaws=False,
                site_noise_db=0,
                overflow_interval=0,
            )
            port = "command" if kind == "uhd" else "cmd"
            self.message_port_register_hier_in(port)
            self.connect(self.radio, self)
            self.msg_connect(self, port, self.radio, "command")
            calls["open"] = args[0]
            setters = "set_samp_rate set_sample_rate set_time_now set_center_freq set_frequency"
            others = "set_gain set_gain_mode has_gain_mode get_samp_rate get_sample_rate"
            for name in f"{setters} {others}".split():
                setattr(
                    self,
                    name,
                    lambda *values, name=name: calls.setdefault(name, values) and 0 or 2e7,
                )

    fake = types.SimpleNamespace(
        usrp_source=Driver, source=Driver, stream_args=dict, time_spec=float, ALL_MBOARDS=-1
    )
    monkeypatch.setitem(sys.modules, f"gnuradio.{kind}", fake)
    monkeypatch.setattr(sys.modules["gnuradio"], kind, fake, raising=False)
    monkeypatch.chdir(tmp_path)
    assert (
        main(
            "survey",
            [
                f"--{kind}",
                "serial=1",
                *map(str, SHORT),
                "--rate",
                "20M",
                "--gain",
                "12",
                "--noise",
                "white",
                "--json",
            ],
        )
        == 0
    )
    present = collections.Counter(
        m["frequency"]
        for m in map(json.loads, capfd.readouterr().out.splitlines())
        if m["state"] == "present"
    )
    assert (
        present[479e6] == 10
        and present.total() < 13
        and calls["open"] == "serial=1"
        and 12 in calls["set_gain"]
    )


def test_sense_takes_a_radio_and_built_in_templates():
    lines = json_lines(
        "sense",
        "--simulate",
        "--rate",
        "8M",
        "--frequency",
        "509M",
        "--template",
        "atsc",
        "--template",
        "dvbt-6",
        "--noise",
        "white",
        "--duration",
        "200ms",
        "--window",
        "4ms",
    )
    assert len(lines) == 50 and sum(m["match"] == "atsc" for m in lines) >= 45


def test_several_templates_name_the_best_and_keep_pfa_for_the_set(rng):
    rate = waveforms.dvbt_rate(8)
    sensor = ks.Sensor(["atsc", "dvbt-8", "dvbt-6", "fm-mic"], "white", rate, window=8192, pfa=0.05)
    assert_rate(
        np.sum(sensor.push(waveforms.white_noise(8192 * 2000, rng)).state == "present"), 2000, 0.05
    )
    signals = {
        "atsc": waveforms.resampled(waveforms.atsc(1 << 19, 1), RATE, rate),
        "dvbt-8": waveforms.dvbt(1 << 19, 1, 2048),
        "fm-mic": waveforms.shifted(waveforms.fm_microphone(1 << 19, rate, 1), 0.3),
    }
    for name, signal in signals.items():
        for snr_db in (-5, 25):
            assert (
                np.mean(
                    sensor.push(added(signal, snr_db, waveforms.white_noise(8192 * 50, rng))).match
                    == name
                )
                >= 0.9
            ), (name, snr_db)


@pytest.mark.parametrize("faded", [False, True])
def test_the_stated_sensitivity_is_the_real_one(faded, atsc, rng):
    sensor = ks.Sensor("atsc", "white", window=4096)
    gains = np.sqrt(rng.exponential(size=500) if faded else np.ones(500)).repeat(4096) * 10 ** (
        sensor.sensitivity_db(faded=faded) / 20
    )
    assert share(
        sensor.push(atsc[: len(gains)] * gains + waveforms.white_noise(len(gains), rng)), "present"
    ) == pytest.approx(0.9, abs=0.06)


@needs_data
def test_the_built_in_lte_template_finds_real_cells(rng):
    noise = real("noise/hackrf_1890mhz.ci8")
    narrow, wide = ks.Sensor("lte", noise[:950_000], 1.92e6, window="10ms"), ks.Sensor(
        "lte", "white", 19.2e6, window="10ms"
    )
    assert np.sum(narrow.push(noise[950_000:][: 49 * 19200]).state == "present") <= 3
    for path in files_under("signals/lte"):
        sensor, background = (
            (narrow, noise[950_000:][: 49 * 19200])
            if index()[path]["sample_rate"] < 2e6
            else (wide, waveforms.white_noise(24 * 192_000, rng))
        )
        found = share(sensor.push(added(real(path), -6, background)), "present")
        print(f"{path}: {found:.2f}")
        assert found >= 0.9 or "weak" in path or "2360" in path


def test_events_are_merged_and_their_samples_saved(atsc, atsc_template, tmp_path, rng):
    samples = waveforms.white_noise(300_000, rng)
    samples[100_000:290_000] += atsc[:190_000]
    samples[150_000:152_000] = np.nan
    (tmp_path / "event-100000.sigmf-data").write_text("mine")
    source, sensor, merger = (
        source_of(samples),
        ks.sensor_c(atsc_template, "white", RATE, window=2000),
        ks.event_merger(),
    )
    recorder, store, graph = (
        ks.event_recorder_c(tmp_path, RATE, before=5000 / RATE, after=20_000 / RATE),
        blocks.message_debug(),
        gr.top_block(),
    )
    graph.connect(source, sensor)
    graph.connect(source, recorder)
    graph.msg_connect(sensor, "decisions", merger, "in")
    graph.msg_connect(merger, "events", recorder, "in")
    graph.msg_connect(merger, "events", store, "store")
    graph.run()
    assert [(m["event"], m["start"]) for m in stored(store)] == [("on", 100_000), ("off", 290_000)]
    assert np.array_equal(
        ks.read_recording(tmp_path / "event-100000-1.sigmf-meta").samples, samples[95_000:120_000]
    )
    assert np.array_equal(
        ks.read_recording(tmp_path / "event-290000.sigmf-meta").samples, samples[285_000:]
    )
    assert (tmp_path / "event-100000.sigmf-data").read_text() == "mine"


def test_noise_that_version_0_2_recorded_still_calibrates_a_survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noise = ROOT / "tests" / "format_1" / "survey-noise.sigmf-meta"
    words = "survey --simulate --plan 470M:476M:6M --window 512 --windows 50 --sweeps 1 --noise"
    states = [line["state"] for line in json_lines(*words.split(), noise)]
    assert len(states) == 50 and states.count("absent") >= 45

"""One rule for every output, and no finished work is lost."""

import json
import os
import pathlib
import resource
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from gnuradio.kernelsense.base import plots
from gnuradio.kernelsense.base.flowgraphs import Listener
from gnuradio.kernelsense.cli import output, signals
from PIL import Image
from support import ROOT, command, json_lines, source_of, stored, wait_until

SENSE = "sense air.cf32 --rate 1M --template fm-mic --noise white"
SURVEY = "survey --simulate --plan 470M:482M:6M --sweeps 1"
PLAN = "name,frequency (MHz),width (MHz)\nB,473,6\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, rng):
    """With air.cf32, in which a microphone is on for the second half."""
    monkeypatch.chdir(tmp_path)
    air = waveforms.white_noise(200_000, rng)
    air[100_000:] += 4 * waveforms.shifted(waveforms.fm_microphone(100_000, 1e6), -0.2)
    air.tofile("air.cf32")
    return tmp_path


def contents():
    return {path: path.is_file() and path.read_bytes() for path in pathlib.Path().rglob("*")}


def disk_of(size):
    """Options for a process whose files cannot grow past this size."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


WRITERS = {
    "t.kst": "learn air.cf32 --rate 1M -o",
    "a.sigmf-meta": f"{SENSE} --annotate",
    "c.sigmf-meta": "changes air.cf32 --rate 1M --plot= --annotate",
    "c.png": "changes air.cf32 --rate 1M --plot",
    "s.pdf": "segment air.cf32 --rate 1M --plot",
    "s.txt": "segment air.cf32 --rate 1M --plot= --audacity",
    "d.svg": "demo --plot",
    "r.html": f"{SURVEY} --report",
    "n.sigmf-meta": f"{SURVEY} --record-noise",
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_bad_output_is_refused_before_any_work(name, folder):
    (folder / name).write_text('{"mine": 1, "checksum": 2}')
    os.mkdir(f"folder-{name}")
    before = contents()
    for path in (name, f"folder-{name}", f"nowhere/{name}", f"air.cf32/{name}"):
        done = command(*WRITERS[name].split(), path, ok=False)
        assert path in done.stderr and len(done.stderr.splitlines()) == 1 and not done.stdout
    assert contents() == before


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - {"d.svg", "r.html"}))
def test_a_full_disk_is_named_and_leaves_nothing(name):
    before = contents()
    done = command(*WRITERS[name].split(), name, ok=False, **disk_of(16))
    assert f"error: {name.removesuffix('meta')}" in done.stderr and contents() == before
    assert done.stdout or name in ("t.kst", "n.sigmf-meta")  # the table is not lost with it


@pytest.mark.parametrize("name", ["t.kst", "c.png", "s.pdf", "r.html"])
def test_a_file_of_its_own_kind_is_replaced_through_a_link_and_keeps_its_mode(name):
    command(*WRITERS[name].split(), name)
    os.chmod(name, 0o640)
    os.symlink(name, link := f"latest-{name}")
    first = os.stat(name).st_ino
    with open(name):  # so that the number is not used again
        command(*WRITERS[name].split(), link)
        assert os.stat(name).st_ino != first
    assert os.path.islink(link) and os.stat(name).st_mode & 0o777 == 0o640


def test_an_input_is_kept_even_if_it_looks_like_the_output(folder):
    (folder / "plan.csv").write_text(f"<title>Band survey, mine\n{PLAN}")
    os.link("plan.csv", "other-name.html")
    for report in ("plan.csv", "./other-name.html"):
        done = command("survey", "--simulate", "--plan", "plan.csv", "--report", report, ok=False)
        assert "the input plan.csv" in done.stderr
    assert (folder / "plan.csv").read_text().endswith(PLAN)


def test_two_outputs_cannot_share_a_file(folder):
    segment = "segment air.cf32 --rate 1M --annotate x.sigmf-meta --audacity ./x.sigmf-meta"
    assert "both" in command(*segment.split(), ok=False).stderr
    for day in ("one", "two"):
        os.mkdir(day)
        os.link("air.cf32", f"{day}/take.cf32")
    assert "one/take" in command(*"learn one two --rate 1M -o kept".split(), ok=False).stderr
    assert not os.path.exists("kept")
    with open("page.html", "w") as stdout:
        words = ["kernelsense", *SURVEY.split(), "--report", "page.html"]
        assert b"standard output" in subprocess.run(words, stdout=stdout, stderr=-1).stderr


def test_an_evaluation_keeps_other_numbers(folder):
    (folder / "numbers.json").write_text("[1, 2]")
    assert "numbers.json" in command("evaluate", "-o", ".", ok=False).stderr


def test_blocks_refuse_a_file_of_another_kind_when_they_are_made(folder, atsc_template):
    atsc_template.save("t.kst")
    (folder / "settings.json").write_text('{"gain": 3}')
    before = contents()
    for make, path in (
        (ks.json_logger, "air.cf32"),
        (ks.json_logger, "t.kst"),
        (ks.json_logger, "settings.json"),
        (lambda path: ks.template_learner_c(1e6, path=path), "settings.json"),
        (lambda path: ks.template_learner_c(1e6, path=path), "nowhere/t.kst"),
        (lambda path: ks.event_recorder_c(path, 1e6), "air.cf32"),
        (atsc_template.save, "air.cf32"),
    ):
        with pytest.raises((ValueError, OSError), match=path):
            make(path)
    assert contents() == before


@pytest.mark.parametrize("first", ['{"a": 1}', '{"a'])
def test_a_log_goes_on_after_a_torn_line(first, folder, rng):
    (folder / "log").write_text(first + '\n{"b":')
    graph, sensor = gr.top_block(), ks.sensor_c("fm-mic", "white", 1e6, window=1000)
    graph.connect(source_of(waveforms.white_noise(1000, rng)), sensor)
    graph.msg_connect(sensor, "decisions", ks.json_logger("log"), "in")
    graph.run()
    assert json.loads((folder / "log").read_text().splitlines()[2])["length"] == 1000
    ks.json_logger("log")  # is still taken for a log


def test_blocks_on_a_full_disk_leave_whole_lines_and_no_half_pair(folder):
    program = """if True:
        import resource
        from gnuradio import blocks, gr, kernelsense as ks
        graph, source = gr.top_block(), ks.recording_source("air.cf32", sample_rate=1e6)
        sensor, merger = ks.sensor_c("fm-mic", "white", 1e6, window=500), ks.event_merger()
        recorder, logger = ks.event_recorder_c("events", 1e6), ks.json_logger("log")
        graph.connect(source, blocks.throttle(8, 2e5), sensor)
        graph.connect(source, recorder)
        graph.msg_connect(sensor, "decisions", logger, "in")
        graph.msg_connect(sensor, "decisions", merger, "in")
        graph.msg_connect(merger, "events", recorder, "in")
        graph.start()  # its buffers count as files, so the disk fills only now
        resource.setrlimit(resource.RLIMIT_FSIZE, (90_001, 90_001))
        graph.wait()
    """
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "log: File too large" in errors and "sigmf-data: File too large" in errors
    log = (folder / "log").read_text()
    assert log.endswith("\n") and all("state" in json.loads(line) for line in log.splitlines())
    assert not os.listdir("events")


def test_standard_output_on_a_full_disk_ends_in_a_whole_line(folder):
    with open("out.jsonl", "w") as stdout:
        words = ["kernelsense", *SENSE.split(), "--json"]
        done = subprocess.run(words, stdout=stdout, stderr=subprocess.PIPE, **disk_of(5000))
    lines = (folder / "out.jsonl").read_text()
    assert b"error: standard output" in done.stderr and 4000 < len(lines) and lines.endswith("}\n")


def long_recording():
    """air.cf32, and then hours of silence that take no disk."""
    os.truncate("air.cf32", 1 << 37)
    return (1 << 37) // 8


@pytest.mark.parametrize(
    "words, stop",
    [
        *(
            (f"{SENSE} --window 512", stop)
            for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, None)
        ),
        ("changes air.cf32 --rate 1M", signal.SIGINT),
    ],
)
def test_a_run_that_is_cut_short_annotates_what_it_judged(words, stop):
    """By a signal, or with None by its reader going away."""
    count = long_recording()
    with subprocess.Popen(
        ["kernelsense", *words.split(), "--json", "--annotate", "a.sigmf-meta"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
    ) as process:
        text = process.stdout.readline()
        process.send_signal(stop) if stop else process.stdout.close()
        text += process.stdout.read() if stop else b""
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == (130 if stop else 141) and text.endswith(b"\n")
    assert all(json.loads(line) for line in text.splitlines())
    assert sorted(os.listdir()) == ["a.sigmf-meta", "air.cf32"]
    *found, rest = ks.read_recording("a.sigmf-meta").metadata["annotations"]
    assert any(abs(a["core:sample_start"] - 100_000) <= 512 for a in found)
    assert rest["core:label"] == "not judged" and rest["core:sample_start"] >= 200_000
    assert rest["core:sample_start"] + rest["core:sample_count"] == count


def test_a_killed_noise_recording_leaves_nothing():
    words = "kernelsense survey --simulate --plan 470M:2000M:6M --record-noise n.sigmf-meta"
    with subprocess.Popen(words.split(), stderr=subprocess.DEVNULL) as process:
        written = pathlib.Path(f"/proc/{process.pid}/io")
        wait_until(lambda: int(written.read_text().split()[3]) > 10**7)
        process.kill()
    assert os.listdir() == ["air.cf32"]


def test_a_report_that_cannot_be_written_costs_neither_the_survey_nor_its_table():
    os.mkdir("gone")
    words = ["kernelsense", *SURVEY.split()[:-1], "3", "--report", "gone/r.html"]
    with subprocess.Popen(words, stdout=-1, stderr=-1, text=True) as process:
        process.stderr.readline()
        os.rmdir("gone")
        table, errors = process.communicate()
    assert process.returncode == 1 and "error: gone/r.html" in errors
    assert [line.split()[4] for line in table.splitlines()[1:]] == ["30", "30"]


def is_stalled(pid):
    """Whether a process has all but stopped using the processor."""

    def ticks():
        return sum(map(int, pathlib.Path(f"/proc/{pid}/stat").read_text().split()[13:15]))

    before = ticks()
    time.sleep(1)
    return ticks() - before < 15


def megabytes(pid):
    return int(pathlib.Path(f"/proc/{pid}/statm").read_text().split()[1]) // 256


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "words",
    [
        "sense --simulate --rate 2M --frequency 509M --template fm-mic --noise white --window 256",
        "survey --simulate --plan 470M:482M:6M --window 2048 --windows 500 --sweeps 0",
        f"{SENSE} --window 256",
    ],
)
def test_with_nobody_reading_a_command_waits_and_still_ends_on_a_signal(words):
    long_recording()
    with subprocess.Popen(
        ["kernelsense", *words.split(), "--json"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        try:
            assert any(line.startswith(b"{") for line in process.stdout)
            wait_until(lambda: is_stalled(process.pid))
            size = megabytes(process.pid)
            time.sleep(7)
            assert megabytes(process.pid) < size + 20
            process.terminate()
            assert process.wait(30) in (0, 130)
        finally:
            process.kill()
        assert process.stdout.read().endswith(b"\n")


def test_a_block_that_nobody_reads_drops_only_what_cannot_wait():
    """Decisions from a network cannot be held up, so fusion sheds them and says so."""
    reading, errors = threading.Event(), blocks.message_debug()
    graph, fusion = gr.top_block(), ks.fusion(1)
    graph.msg_connect(fusion, "decisions", Listener(lambda _: reading.wait()), "in")
    graph.msg_connect(fusion, "status", errors, "store")
    graph.start()
    try:
        for i in range(12_000):
            fields = pmt.to_pmt(
                {"state": "absent", "time": float(i), "duration": 1.0, "p_value": 0.5}
            )
            fusion._post(pmt.intern("in0"), pmt.cons(fields, pmt.init_u8vector(0, [])))
        wait_until(lambda: fusion.nmsgs(pmt.intern("in0")) <= 8192)
        reading.set()
        wait_until(lambda: fusion.empty_p(pmt.intern("in0")))
    finally:
        reading.set()
        graph.stop()
        graph.wait()
    assert any("dropped" in m.get("error", "") for m in stored(errors))


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_closed_streams_spoil_no_file(closed):
    line = f"kernelsense {SENSE} --annotate a.sigmf-meta {closed}"
    done = subprocess.run(["bash", "-c", line], capture_output=True)
    assert done.returncode == 0 and b"Traceback" not in done.stderr
    assert ks.read_recording("a.sigmf-meta").metadata["annotations"]


def test_names_that_are_not_utf_8(folder, rng):
    import soundfile

    name = os.fsdecode(b"caf\xe9")
    os.rename("air.cf32", f"{name}.cf32")
    given = [f"{name}.cf32", "--rate", "1M"]
    assert json_lines("learn", *given, "-o", f"{name}.kst")[0]["name"] == "caf?"
    sense = ["sense", *given, "--noise", "white", "--template"]
    command(*sense, f"{name}.kst", "--annotate", f"{name}.sigmf-meta")
    assert json_lines("info", f"{name}.sigmf-meta")[0]["samples"] == 200_000
    assert "damaged" in command(*sense, f"{name}.cf32", ok=False).stderr
    command("changes", *given, "--plot", f"{name}.png")
    soundfile.write("sound.flac", rng.uniform(-1, 1, 1000), 8000)
    os.rename("sound.flac", f"{name}.flac")
    assert json_lines("info", f"{name}.flac")[0]["samples"] == 1000
    os.link(f"{name}.kst", f"{name}.mp4")
    assert "not a video" in command("segment", f"{name}.mp4", ok=False).stderr
    ks.json_logger(f"{name}.jsonl"), ks.template_learner_c(1e6, path=f"{name}.kst")
    assert os.path.exists(f"{name}.jsonl")


def test_nothing_judged_is_an_error_and_not_a_lack_of_changes(folder, rng):
    air = waveforms.white_noise(300_000, rng)
    air[::100] = np.inf
    air.tofile("air.cf32")
    np.save("table.npy", np.r_[rng.standard_normal((90, 2)), np.full((400, 2), np.nan)])
    for words in (
        "changes air.cf32 --rate 1M --annotate a.sigmf-meta",
        "changes table.npy",
        "changes --simulate --rate 1M --frequency 479M --duration 5ms",
        f"{SURVEY} --duration 1ms",
        "sense --simulate --rate 1M --frequency 1G --template fm-mic --noise white --duration 1ms",
    ):
        assert "nothing could be judged" in command(*words.split(), ok=False).stderr
    assert "judged" in json_lines("changes", ".", "--rate", "1M", ok=False)[0]["error"]
    assert sorted(os.listdir()) == ["air.cf32", "table.npy"]
    with pytest.raises(ValueError, match="nothing could be judged"):
        ks.monitor_changes(air, 1e6)

    air[:150_000] = waveforms.white_noise(150_000, rng)
    air.tofile("air.cf32")
    assert "1172 of 2343" in command("changes", "air.cf32", "--rate", "1M", "--plot=").stderr


def test_the_seed_reaches_a_survey_s_thresholds():
    noise = ROOT / "tests" / "format_1" / "survey-noise.sigmf-meta"
    words = ["survey", "--simulate", "--plan", "470M:476M:6M", "--window", "512", "--noise", noise]
    thresholds = [
        {line["threshold"] for line in json_lines(*words, "--sweeps", "1", "--seed", seed)}
        for seed in (0, 7)
    ]
    assert not thresholds[0] & thresholds[1]


def test_a_failure_while_a_signal_is_held_back_is_still_reported(capfd):
    with signals.ending_on_signals():
        with pytest.raises(OSError), signals.uninterrupted():
            signal.raise_signal(signal.SIGINT)
            raise OSError("the disk is full")
        output.note("the disk is full")
    assert "disk is full" in capfd.readouterr().err


def test_the_seed_reaches_a_live_sensor():
    words = "sense --simulate --rate 8M --frequency 473M --template atsc --noise white"
    thresholds = [
        json_lines(*words.split(), "--duration", "5ms", "--seed", seed)[0]["threshold"]
        for seed in (0, 7)
    ]
    expected = ks.Sensor("atsc", "white", 8e6, center_frequency=473e6, seed=7)
    noise = waveforms.white_noise(32_000, np.random.default_rng(0))
    assert thresholds[0] != pytest.approx(thresholds[1], abs=1e-3)
    assert thresholds[1] == pytest.approx(expected.push(noise).threshold[0], abs=1e-3)


@pytest.mark.parametrize("extension", ["png", "pdf", "svg", "eps", "ps", "jpg", "tif", "webp"])
def test_a_plot_replaces_a_plot_but_no_other_picture(extension, folder):
    name = f"picture.{extension}"
    for _ in range(2):
        with plots.figure(name, "a plot") as axes:
            axes.plot([1, 2])
    if extension in ("svg", "ps"):
        (folder / name).write_text("<svg><text>My talk on Matplotlib v3</text></svg>")
    else:
        Image.new("RGB", (9, 9)).save(name)
    with pytest.raises(ValueError, match="is not a plot"):
        plots.check_plot(name)


def test_annotations_do_not_take_over_another_recording_s_samples(folder):
    (folder / "other.sigmf-data").write_bytes(bytes(8))
    done = command(*SENSE.split(), "--annotate", "other.sigmf-meta", ok=False)
    assert "other.sigmf-data" in done.stderr and not done.stdout


def test_a_plot_that_would_not_be_drawn_is_refused():
    for words in ("changes --simulate --frequency 1G", "changes air.cf32 air.cf32", "segment ."):
        done = command(*words.split(), "--rate", "1M", "--plot", "p.png", ok=False)
        assert "--plot take one file" in done.stderr


def test_a_folder_can_be_learned_into_itself_again():
    for _ in range(2):
        assert len(json_lines("learn", ".", "--rate", "1M", "-o", ".")) == 1


def test_a_bad_input_leaves_no_folder():
    command("evaluate", "missing.cf32", "-o", "a/b", ok=False)
    assert os.listdir() == ["air.cf32"]


def test_an_absolute_path_needs_no_working_folder(folder, atsc_template):
    os.mkdir("gone"), os.chdir("gone"), os.rmdir(folder / "gone")
    atsc_template.save(folder / "t.kst")
    assert (folder / "t.kst").stat().st_size


def test_a_log_may_start_with_a_long_line(folder):
    (folder / "log").write_text(line := json.dumps({"match": "x" * 9000}) + "\n")
    ks.json_logger("log")
    assert (folder / "log").read_text() == line


def test_help_that_nobody_reads_is_no_error():
    done = subprocess.run(["bash", "-c", "kernelsense sense --help | true"], capture_output=True)
    assert not done.stderr


def test_a_logger_that_nobody_reads_can_be_stopped():
    program = """if True:
        import select, time
        from gnuradio import gr, kernelsense as ks
        graph, sensor = gr.top_block(), ks.sensor_c("fm-mic", "white", 1e6, window=256)
        graph.connect(ks.recording_source("air.cf32", sample_rate=1e6, repeat=True), sensor)
        graph.msg_connect(sensor, "decisions", ks.json_logger("-"), "in")
        graph.start()
        while select.select([], [1], [], 0)[1]:
            time.sleep(0.01)
        graph.stop()
        graph.wait()
    """
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as process:
        try:
            assert process.wait(120) == 0
        finally:
            process.kill()
        assert process.stdout.read().endswith(b"}\n")


def published(folder):
    return ["--template", "fm-mic", "--noise", "white", "--publish", f"ipc://{folder}/socket"]


def test_a_signal_ends_a_wait_for_standard_input(folder):
    words = ["kernelsense", "sense", "-", "--format", "cf32", "--rate", "1M", "--json"]
    with subprocess.Popen([*words, *published(folder)], stdin=-1, stdout=-1, stderr=-1) as process:
        process.stdin.write(2 * (folder / "air.cf32").read_bytes())
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_a_file_that_shrinks_while_it_is_published_is_an_error(folder):
    long_recording()
    words = ["kernelsense", "sense", "air.cf32", "--rate", "1M", "--annotate", "a.sigmf-meta"]
    with subprocess.Popen([*words, "--json", *published(folder)], stdout=-1, stderr=-1) as process:
        process.stdout.readline()
        os.truncate("air.cf32", 8)
        errors = process.communicate()[1]
    assert process.returncode == 1 and b"sense: error: air.cf32 became shorter" in errors
    last = json.loads((folder / "a.sigmf-meta").read_text())["annotations"][-1]
    assert last["core:label"] == "not judged"


def test_what_could_not_be_judged_is_counted_and_marked(folder, rng):
    air = waveforms.white_noise(640_000, rng)
    air[128_000:384_000] = np.nan
    air.tofile("air.cf32")
    given = ["air.cf32", "--rate", "1M"]
    command("changes", *given, "--plot=", "--annotate", "a.sigmf-meta")
    (mark,) = ks.read_recording("a.sigmf-meta").metadata["annotations"]
    assert mark["core:label"] == "not judged"
    assert (mark["core:sample_start"], mark["core:sample_count"]) == (128_000, 256_000)
    assert "4000 of 10000" in command("segment", *given, "--plot=").stderr
    assert json_lines("changes", "air.cf32", *given)[0]["unjudged"] == pytest.approx(0.4)
    assert json_lines("segment", "air.cf32", *given)[0]["incomplete"] == pytest.approx(0.4)

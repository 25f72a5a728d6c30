"""`scan`, and what the other commands do with its findings."""

import csv
import json
import subprocess

import numpy as np
import pytest
import scenes
from gnuradio import kernelsense as ks
from support import DATA, command, json_lines, needs_data

RATE = 2e6
AIR = "gqrx_20260102_030405_868000000_2000000_fc.raw"


@pytest.fixture(scope="module")
def devices():
    return scenes.five_devices(15, "two kinds of fsk", np.random.default_rng(0))


@pytest.fixture
def truths(devices, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    devices[1].tofile(AIR)
    return devices[0]


def test_every_output_has_the_same_transmissions(truths, tmp_path):
    found = ks.scan(ks.read_recording(AIR))
    rows = json_lines("scan", AIR, "--csv", "list.csv", "--annotate", "list.sigmf-meta")
    assert len(found) == len(truths) and rows == [vars(t) for t in found]
    assert (tmp_path / "kernelsense-scan.png").stat().st_size > 50_000

    cells = list(csv.DictReader((tmp_path / "list.csv").open()))
    assert [float(row["frequency"]) for row in cells] == [t.frequency for t in found]
    assert cells[0]["date"].startswith("2026-01-02T03:04:05.02")

    meta = json.loads((tmp_path / "list.sigmf-meta").read_text())
    assert meta["captures"][0]["core:datetime"] == "2026-01-02T03:04:05.000000Z"
    assert [
        (a["core:sample_start"], a["core:freq_lower_edge"], a["core:freq_upper_edge"])
        for a in meta["annotations"]
    ] == [(t.start, t.frequency - t.bandwidth / 2, t.frequency + t.bandwidth / 2) for t in found]


def test_the_table_ends_with_a_row_for_each_device(truths):
    listed, summary = command("scan", AIR, "--plot", "").stdout.split("\n\n")
    assert len(listed.splitlines()) == 1 + len(truths)
    assert [row.split()[:2] for row in summary.splitlines()[1:]] == [[n, "3"] for n in "12345"]


def test_learned_emitters_name_their_own_transmissions(truths, tmp_path):
    """The two share a frequency. One name would be a formula in a spreadsheet."""
    found, names, words = ks.scan(ks.read_recording(AIR)), {0: "=wide", 1: "narrow"}, []
    for device, name in names.items():
        emitter = next(t.emitter for t, truth in zip(found, truths) if truth.device == device)
        command("learn", AIR, "--emitter", emitter, "--name", name, "-o", f"{device}.kst")
        words += ["--template", f"{device}.kst"]
    rows = json_lines("scan", AIR, *words, "--csv", "list.csv", "--plot", "")
    assert [row["match"] for row in rows] == [names.get(t.device, "") for t in truths]
    cells = csv.DictReader((tmp_path / "list.csv").open())
    assert {row["match"] for row in cells} == {"", "'=wide", "narrow"}


@needs_data
def test_two_meters_are_told_apart_and_keep_their_names(tmp_path):
    air = [DATA / "bursts/wmbus_868mhz_rtlsdr.cu8", "--rate", "1.6M"]
    telegrams = [t for t in json_lines("scan", *air, "--plot", "") if t["bandwidth"] > 1e5]
    words = []
    for name, telegram in zip(("first", "second"), telegrams, strict=True):
        command("learn", *air, "--emitter", telegram["emitter"], "-o", tmp_path / f"{name}.kst")
        words += ["--template", tmp_path / f"{name}.kst"]
    rows = [
        row.split() for row in command("sense", *air, *words, "--pfa", 1e-4).stdout.splitlines()
    ]
    present = [(int(row[1]), row[-1]) for row in rows if row[3] == "present"]
    assert [name for _, name in present] == ["first", "second"]
    assert [at for at, _ in present] == pytest.approx([t["start"] for t in telegrams], abs=6400)


def test_sense_announces_an_event_while_its_pipe_is_open(truths):
    truth = next(t for t in truths if t.device == 3)
    x = ks.read_recording(AIR).samples
    ks.learn(x[truth.start :][: truth.length], RATE, name="wide").save("wide.kst")
    words = "kernelsense sense - --format cf32 --rate 2M --template wide.kst".split()
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        running.stdin.write(
            np.r_[x[:40_000], np.resize(x[truth.start :][: truth.length], 1 << 19)].tobytes()
        )
        running.stdin.flush()
        row = next(row for row in map(bytes.split, running.stdout) if b"on" in row)
        running.stdin.close()
    assert int(row[1]) == pytest.approx(40_000, abs=100) and row[-1] == b"wide"
    assert float(row[-2]) == pytest.approx(truth.frequency * RATE, abs=5e3)


@pytest.mark.parametrize("words", ["segment --plot=", "changes --plot=", "sense --template fm-mic"])
def test_every_command_s_annotations_have_both_edges(words, truths, tmp_path):
    command(*words.split(), AIR, "--annotate", "a.sigmf-meta")
    boxes = json.loads((tmp_path / "a.sigmf-meta").read_text())["annotations"]
    assert boxes
    for box in boxes:
        assert 866.9e6 < box["core:freq_lower_edge"] < box["core:freq_upper_edge"] < 869.1e6


def test_a_radio_and_a_folder(truths, tmp_path):
    rows = json_lines(
        "scan", "--simulate", "--rate", "1M", "--frequency", "564.5M", "--duration", "600ms"
    )
    assert [row["ongoing"] for row in rows if row["bandwidth"] > 2e4] == [True, False]
    (tmp_path / "empty.cf32").touch()
    bad, good = json_lines("scan", ".", "--rate", "2M", ok=False)
    assert "error" in bad and (good["transmissions"], good["emitters"]) == (15, 5)


@pytest.mark.parametrize(
    "words, message",
    [
        (f"scan {AIR} --csv {AIR}", AIR),
        (f"scan {AIR} {AIR} --csv list.csv", "only for one recording"),
        (f"learn {AIR} --emitter 6 -o t.kst", "no emitter 6: the scan finds 5"),
    ],
)
def test_refusals(words, message, truths, tmp_path):
    assert message in command(*words.split(), ok=False).stderr
    assert [file.name for file in tmp_path.iterdir()] == [AIR]

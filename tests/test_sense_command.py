import json
import os

import numpy as np
import pytest
from gnuradio import kernelsense as ks
from gnuradio.kernelsense import waveforms
from gnuradio.kernelsense.bench.measure import peak_megabytes
from support import RATE, added, command, json_lines

SENSE = ["--template", "t.kst", "--rate", RATE, "--window", 4096]


@pytest.fixture
def folder(atsc, atsc_template, tmp_path, monkeypatch, rng):
    """A recording whose second half holds the transmitter, with noise and a template."""
    monkeypatch.chdir(tmp_path)
    atsc_template.save("t.kst")
    noise = np.convolve(waveforms.white_noise(90 * 4096, rng) / 8, np.float32([1, 0.3]), "same")
    noise[: 30 * 4096].tofile("noise.cf32")
    np.r_[noise[30 * 4096 : 60 * 4096], added(atsc, 3, noise[60 * 4096 :])].tofile("air.cf32")
    return tmp_path


@pytest.mark.parametrize(
    "name, dtype, scale, zero",
    [
        ("cf32", "f4", 1, 0),
        ("ci16", "i2", 32768, 0),
        ("ci8", "i1", 128, 0),
        ("cu8", "u1", 128, 127.5),
        ("f32", "f4", 1, 0),
    ],
)
def test_the_commands_decide_as_the_functions_do(name, dtype, scale, zero, atsc, folder):
    for stem, samples in (
        ("tv", atsc / 8),
        ("air", np.fromfile("air.cf32", "c8")),
        ("noise", np.fromfile("noise.cf32", "c8")),
    ):
        values = (
            waveforms.real_if(samples) / 8 if name == "f32" else samples.view("f4")
        ) * scale + zero
        (values if scale == 1 else values.round()).astype(dtype).tofile(f"{stem}.bin")
    given = ["--format", name, "--rate", RATE]
    command("learn", "tv.bin", "-o", "tv.kst", *given)
    lines = json_lines(
        "sense",
        "air.bin",
        "--template",
        "tv.kst",
        "--noise",
        "noise.bin",
        "--window",
        "0.2ms",
        *given,
    )
    tv, air, noise = (
        ks.read_recording(f"{stem}.bin", format=name, sample_rate=RATE)
        for stem in ("tv", "air", "noise")
    )
    expected = ks.sense(air, ks.learn(tv), noise, window=2152)
    assert [(m["state"], m["start"], m["p_value"]) for m in lines] == list(
        zip(expected.state, expected.start, expected.p_value)
    )
    assert lines[-1]["state"] == "present"


def test_a_pipe_and_a_quiet_span(folder):
    with open("air.cf32", "rb") as pipe:
        assert json_lines(
            "sense", "-", "--format", "cf32", "--noise", "noise.cf32", *SENSE, stdin=pipe
        ) == json_lines("sense", "air.cf32", "--noise", "noise.cf32", *SENSE)
    last = (
        command("sense", "air.cf32", "--noise-span", "0:10ms", *SENSE)
        .stdout.splitlines()[-1]
        .split()
    )
    assert last[1:4] == [str(30 * 4096), "30", "present"]


@pytest.mark.parametrize(
    "words, message",
    [
        (["--pfa", 2], "pfa"),
        (["--window", "1s"], "too short"),
        (["--window", "1e12"], "16777216"),
        (["--window", "4 apples"], "4ms"),
        (["--rate", "fast"], "2.4M"),
        (["--template", "missing.kst"], "missing.kst: No such file"),
        (["--template", "air.cf32"], "damaged"),
        (["--annotate", "t.kst"], "sigmf-meta"),
        (["--noise", "white", "--window", 10**6], "one window needs 1000000"),
        (["--noise", "air.cf32"], "holds the transmitter"),
    ],
)
def test_errors_name_their_cause(words, message, folder):
    done = command("sense", "air.cf32", "--noise", "noise.cf32", *SENSE, *words, "--json", ok=False)
    assert message in done.stderr and done.stdout == ""


def test_learn_does_not_replace_a_recording(folder):
    assert (
        "not a template"
        in command("learn", "air.cf32", "--rate", RATE, "-o", "air.cf32", ok=False).stderr
    )


def test_a_folder_gets_a_row_a_file_past_a_bad_one(folder):
    os.mkdir("archive")
    (folder / "archive" / "a.wav").write_text("not audio")
    os.rename("air.cf32", "archive/b.cf32")
    rows = json_lines("sense", "archive", "--noise", "noise.cf32", *SENSE, ok=False)
    assert "audio" in rows[0]["error"] and rows[1]["windows"] == 60 and rows[1]["present"] >= 30
    assert (
        json_lines("sense", "archive", "--noise", "noise.cf32", *SENSE, "--jobs", 2, ok=False)
        == rows
    )
    assert json_lines("info", "archive", "--rate", RATE, ok=False)[1]["samples"] == 60 * 4096
    assert (
        json_lines("learn", "archive", "--rate", RATE, "-o", "learned", ok=False)[1]["template"]
        == "learned/b.cf32.kst"
    )


def test_annotations_keep_the_users_own_and_replace_nothing(folder):
    os.rename("air.cf32", "air.sigmf-data")
    own = {"core:sample_start": 5, "core:label": "mine"}
    text = json.dumps(
        {"global": {"core:datatype": "cf32_le", "core:sample_rate": RATE}, "annotations": [own]}
    )
    (folder / "air.sigmf-meta").write_text(text)
    words = ["sense", "air.sigmf-meta", "--noise", "noise.cf32", *SENSE, "--annotate"]
    assert "never overwritten" in command(*words, "air.sigmf-meta", ok=False).stderr
    command(*words, "found.sigmf-meta")
    assert (folder / "air.sigmf-meta").read_text() == text
    copy = ks.read_recording("found.sigmf-meta")
    last = copy.metadata["annotations"][-1]
    assert own in copy.metadata["annotations"] and (
        last["core:label"],
        last["core:sample_start"],
        copy.count,
    ) == ("present", 30 * 4096, 60 * 4096)


def sparse_file(size):
    with open("long.cu8", "wb") as file:
        file.write(np.random.default_rng(0).bytes(1 << 20))
        file.truncate(size)
    return [
        "kernelsense",
        "sense",
        "long.cu8",
        "--template",
        "t.kst",
        "--noise",
        "white",
        "--rate",
        str(RATE),
        "--json",
    ]


@pytest.mark.unsanitized
@pytest.mark.parametrize("size", [1 << 30, pytest.param(20 * 10**9, marks=pytest.mark.long)])
def test_memory_does_not_grow_with_the_recording(size, folder):
    peak = peak_megabytes(sparse_file(size))
    print("peak MB", peak)
    assert peak < 300


def test_the_demo_finds_the_television_and_plots_it(tmp_path):
    rows = [line.split() for line in command("demo", cwd=tmp_path).stdout.splitlines()[1:8]]
    assert all(
        int(present if truth == "on" else absent) >= 0.9 * int(windows)
        for _, truth, windows, present, absent in rows
    )
    assert (tmp_path / "kernelsense-demo.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "words",
    ["sense --template atsc --noise white --duration 1s", "changes --gain 3", "learn -o t --hop 8"],
)
def test_an_option_that_would_do_nothing_is_refused(words, tmp_path):
    done = command(*words.split(), "air.cu8", "--rate", "2M", ok=False, cwd=tmp_path)
    assert f"{words.split()[-2]} is only for" in done.stderr

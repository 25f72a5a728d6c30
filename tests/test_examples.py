import itertools
import json
import math
import re
import shlex
import socket
import subprocess
import sys

import pytest
from gnuradio import kernelsense as ks
from support import ROOT, command

pytestmark = pytest.mark.unsanitized


def compiled(name, folder):
    """grcc exits with 0 even when it fails, so its product is what counts."""
    done = subprocess.run(
        ["grcc", "-o", folder, ROOT / "examples" / f"{name}.grc"], capture_output=True, text=True
    )
    assert (folder / f"{name}.py").exists() and "rror" not in done.stdout + done.stderr, done
    compile((folder / f"{name}.py").read_text(), name, "exec")
    return folder / f"{name}.py"


def output_of(name, folder):
    return [
        json.loads(line)
        for line in subprocess.check_output(
            [sys.executable, compiled(name, folder)], cwd=folder, timeout=200
        ).splitlines()
    ]


@pytest.mark.parametrize("name", ["sense_usrp", "changes_usrp", "survey_usrp", "sense_qt"])
def test_examples_that_need_a_radio_or_a_screen_compile(name, tmp_path):
    assert "kernelsense." in compiled(name, tmp_path).read_text()


def test_sense_simulated(tmp_path):
    events = output_of("sense_simulated", tmp_path)
    assert [e["event"] for e in events] == ["on", "off", "on", "off"]
    assert [e["time"] for e in events] == pytest.approx([1, 2, 3, 4], abs=0.03)


def test_changes_simulated(tmp_path):
    assert sorted(e["time"] for e in output_of("changes_simulated", tmp_path)) == pytest.approx(
        [1, 1, 2, 2], abs=0.03
    )


def test_scan_simulated(tmp_path):
    ended = [t for t in output_of("scan_simulated", tmp_path) if not t["ongoing"]]
    edges = sorted((t["time"], t["time"] + t["duration"]) for t in ended if t["bandwidth"] > 2e4)
    block = 30_720 / 1e6  # the simulated radio switches a transmitter between its blocks
    truth = [min(math.ceil(time / block) * block, 2) for time in (0.5, 1, 0.75, 1.5, 1.5, 2)]
    assert sum(edges, ()) == pytest.approx(truth, abs=0.003)


def test_survey_simulated(tmp_path):
    assert [e["frequency"] for e in output_of("survey_simulated", tmp_path)] == [
        479e6,
        497e6,
        509e6,
    ]


def test_the_most_independent_ica_restart_is_a_right_one():
    rows = subprocess.check_output(
        [sys.executable, ROOT / "examples" / "rank_ica_restarts.py"], text=True
    ).splitlines()
    assert float(rows[1].split()[-1]) > 0.99 > float(rows[-1].split()[-1])


PAGES = {
    page.name: page.read_text()
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}


def run_snippets(page, folder, languages="sh|python"):
    snippets = re.findall(rf"```({languages})\n(.*?)```", PAGES[page], re.DOTALL)
    output = ""
    for language, group in itertools.groupby(snippets, lambda snippet: snippet[0]):
        program = ["bash", "-e", "-o", "pipefail"] if language == "sh" else [sys.executable]
        script = "\n".join(code for _, code in group)
        output += subprocess.check_output(
            [*program, "-c", script], cwd=folder, text=True, timeout=300
        )
    return output


@pytest.mark.parametrize("page", [p for p in PAGES if re.search("```(sh|python)\n", PAGES[p])])
def test_every_snippet_in_the_manual_runs(page, tmp_path):
    output = run_snippets(page, tmp_path)
    if page == "first-run.md":
        assert re.findall(r" 50  (absent|present)", output) == ["absent", "present"]


def commands_of(page):
    """Those marked `console` need a radio, a network, minutes, or the user's own recordings."""
    blocks = "".join(re.findall(r"```console\n(.*?)```", PAGES[page], re.DOTALL))
    return re.findall(r"^(?:\./run )?kernelsense (.*)", blocks, re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if commands_of(p)])
def test_the_other_commands_run_briefly_on_stand_ins(page, tmp_path):
    run_snippets("first-run.md", tmp_path, "python")
    ks.read_recording(tmp_path / "quiet.cu8", sample_rate=1).samples.tofile(tmp_path / "quiet.cf32")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    for line in commands_of(page):
        for real, stand_in in {
            r"(?<=^sense )--uhd \S+": "--simulate --duration 1s",
            r"--uhd \S+": "--simulate",
            r"^survey": "survey --plan 470M:482M:6M --sweeps 1",
            r"^evaluate": "evaluate --trials 24 --window 1024 --method spectral",
            r"north:5555 south:5555": f"{port} 127.0.0.2:{port} --until-silent 0.3",
            r"0\.0\.0\.0:5555": str(port),
        }.items():
            line = re.sub(real, stand_in, line)
        command(*shlex.split(line, comments=True), cwd=tmp_path, timeout=300)


def test_the_manual_has_no_dead_link():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\(([^)#]+)", text):
            assert ((ROOT if page == "README.md" else ROOT / "docs") / target).exists(), page

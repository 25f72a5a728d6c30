import itertools
import json
import re
import subprocess
import sys

import pytest
from support import ROOT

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


@pytest.mark.parametrize(
    "page",
    [
        p.name
        for p in sorted((ROOT / "docs").glob("*.md"))
        if re.search("```(sh|python)\n", p.read_text())
    ],
)
def test_every_snippet_in_the_manual_runs(page, tmp_path):
    """Blocks marked `console` need a radio, root or minutes, and are not run."""
    snippets = re.findall(
        r"```(sh|python)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL
    )
    for language, group in itertools.groupby(snippets, lambda snippet: snippet[0]):
        program = ["bash", "-e", "-o", "pipefail"] if language == "sh" else [sys.executable]
        subprocess.run(
            [*program, "-c", "\n".join(code for _, code in group)],
            cwd=tmp_path,
            check=True,
            timeout=300,
        )

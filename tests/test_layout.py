"""What is installed, and how the code and the manual are laid out."""

import ast
import inspect
import pathlib
import re
import shutil
import subprocess
import sys

import pytest
from gnuradio import kernelsense as ks
from support import ROOT, command

PREFIX = pathlib.Path(shutil.which("kernelsense")).resolve().parents[1]
MAY_INCLUDE = {
    "base": set(),
    "kernels": {"base"},
    "stats": {"base", "kernels"},
    "sensing": {"base", "kernels", "stats"},
    "change": {"base", "kernels", "stats"},
    "blocks": {"base", "kernels", "stats", "sensing", "change"},
}
PUBLIC_MATHS = {
    "base": {"views", "threads", "radio_timeline"},
    "kernels": {"kernel"},
    "stats": {"hypothesis_tests"},
    "sensing": {"sensing", "signal_template", "survey", "theory", "radio_scene"},
    "change": {"change_detection", "segmentation"},
}


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_includes_point_one_way(layer):
    owner = {name: folder for folder, names in PUBLIC_MATHS.items() for name in names}
    headers = [
        ROOT / "include/gnuradio/kernelsense" / f"{name}.h" for name in PUBLIC_MATHS.get(layer, ())
    ]
    for file in [*(ROOT / "lib" / layer).iterdir(), *headers]:
        text = file.read_text()
        used = set(re.findall(r'#include "(\w+)/', text))
        used |= {
            owner.get(name, "blocks") for name in re.findall(r"<gnuradio/kernelsense/(\w+)", text)
        }
        if re.search(r"#include <(pmt/|gnuradio/(?!kernelsense|fft))", text):
            used.add("blocks")  # the scheduler
        assert used <= MAY_INCLUDE[layer] | {layer}, file


def test_the_stubs_name_what_the_bindings_have():
    def names(body):
        found = (getattr(node, "name", None) or getattr(node, "target", None) for node in body)
        return {getattr(name, "id", name) for name in found if name}

    def public(found):
        return {name for name in found if not name.startswith("_")}

    native = ks.kernelsense_python
    stub = ast.parse(pathlib.Path(native.__file__).with_name("kernelsense_python.pyi").read_text())
    assert public(names(stub.body)) == public(vars(native))
    for node in stub.body:
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            assert public(names(node.body)) == public(vars(getattr(native, node.name))), node.name


def test_the_reference_covers_every_public_name_key_and_command():
    page = (ROOT / "docs" / "reference.md").read_text()
    commands = re.findall(r"^    (\w+)", command("--help").stdout, re.MULTILINE)
    assert len(commands) >= 10
    for name in [*(n for n in ks.__all__ if not n.endswith("_f")), *commands]:
        assert re.search(rf"`(ks\.)?{name}\b", page), name
    for key, (kind, meaning) in ks.KEYS.items():
        assert f"| `{key}` | {kind} | {meaning} |" in page


def test_every_public_function_and_class_explains_itself():
    for name in ks.__all__:
        value = getattr(ks, name)
        assert not callable(value) or inspect.getdoc(value), name


def test_help_loads_neither_numpy_nor_gnu_radio():
    words = [sys.executable, "-X", "importtime", PREFIX / "bin" / "kernelsense", "--help"]
    imported = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    assert "argparse" in imported and not re.search("numpy|gnuradio", imported)


def test_every_file_states_one_version():
    version = command("--version").stdout.strip()
    assert f"({version})" in (ROOT / "debian" / "changelog").read_text().splitlines()[0]
    assert re.findall(r"## (\S+)", (ROOT / "CHANGELOG.md").read_text())[0] == version


@pytest.mark.unsanitized
def test_an_outside_program_links_against_the_cmake_package(tmp_path):
    source = PREFIX / "share/gnuradio/examples/kernelsense/cpp"
    subprocess.run(
        ["cmake", "-G", "Ninja", source, f"-DCMAKE_PREFIX_PATH={PREFIX}"], cwd=tmp_path, check=True
    )
    subprocess.run(["ninja"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "find_tone", text=True).split() == [
        "absent",
        "present",
    ]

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
MATHS = {"base", "simd", "dsp", "kernels", "stats"}
SENSING = MATHS | {"noise", "evidence", "templates", "sensing"}
MAY_INCLUDE = {
    "base": set(),
    "simd": {"base"},
    "dsp": {"base", "simd"},
    "kernels": {"base", "simd"},
    "stats": MATHS,
    "noise": MATHS,
    "evidence": MATHS | {"noise"},
    "templates": MATHS | {"noise", "evidence"},
    "sensing": SENSING,
    "survey": SENSING,
    "scan": SENSING,
    "simulation": SENSING,
    "change": MATHS,
    "segment": MATHS,
    "events": {"base"},
    "blocks": SENSING | {"scan", "survey", "simulation", "change", "events"},
}
PUBLIC_MATHS = {
    "base": {"views", "threads", "radio_timeline", "reason", "decision"},
    "kernels": {"kernel"},
    "stats": {"hypothesis_tests"},
    "noise": {"sensing_settings"},
    "evidence": {"features", "theory"},
    "templates": {"signal_template"},
    "sensing": {"sensing"},
    "scan": {"scanning"},
    "survey": {"survey"},
    "simulation": {"radio_scene"},
    "change": {"change_detection"},
    "segment": {"segmentation"},
}
PACKAGE = ROOT / "python" / "kernelsense"
# Each part of the Python package may import the bindings, and the parts that come before it.
PYTHON_LAYERS = (
    "kernelsense_python base qt waveforms recordings stats events templates sensing features"
    " changes scanning survey simulation evaluation bench cli"
).split()


def test_every_folder_is_a_layer():
    assert {path.name for path in (ROOT / "lib").iterdir() if path.is_dir()} == {*MAY_INCLUDE, "qa"}
    parts = {file.relative_to(PACKAGE).parts[0] for file in PACKAGE.rglob("*.py*")}
    assert {part.split(".")[0] for part in parts} - {"__pycache__"} == {*PYTHON_LAYERS, "__init__"}


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_includes_point_one_way(layer):
    owner = {name: folder for folder, names in PUBLIC_MATHS.items() for name in names}
    headers = [
        ROOT / "include/gnuradio/kernelsense" / f"{name}.h" for name in PUBLIC_MATHS.get(layer, ())
    ]
    for file in [*(ROOT / "lib" / layer).rglob("*.*"), *headers]:
        text = file.read_text()
        used = set(re.findall(r'#include "(\w+)/', text))
        used |= {
            owner.get(name, "blocks") for name in re.findall(r"<gnuradio/kernelsense/(\w+)", text)
        }
        if re.search(r"#include <(pmt/|gnuradio/(?!kernelsense|fft))", text):
            used.add("blocks")  # the scheduler
        assert used <= MAY_INCLUDE[layer] | {layer}, file


@pytest.mark.parametrize("layer", PYTHON_LAYERS[1:])
def test_imports_point_one_way(layer):
    files = [*(PACKAGE / layer).glob("*.py"), *PACKAGE.glob(f"{layer}.py")]
    assert files
    for file in files:
        depth = len(file.relative_to(PACKAGE).parts)
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                used = [node.module.split(".")[0]] if node.module else [a.name for a in node.names]
                assert set(used) <= set(PYTHON_LAYERS[: PYTHON_LAYERS.index(layer)]), file


def test_only_the_list_of_kinds_knows_them_all():
    """Detection, the template file and learning reach a kind of evidence through that list."""
    for name in ("sensing", "noise", "templates/template_file.cc", "evidence/feature.h"):
        path = ROOT / "lib" / name
        for file in path.iterdir() if path.is_dir() else [path]:
            assert not re.search(r'#include "evidence/\w+/', file.read_text()), file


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
            bound = public(vars(getattr(native, node.name)))
            has_any_field = [ast.unparse(base) for base in node.bases] == ["_Settings"]
            assert has_any_field or public(names(node.body)) == bound, node.name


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

"""Each default stands once, in C++. GRC cannot read it there, so it is checked against it."""

import ast
import inspect
import types

import pytest
import yaml
from gnuradio import kernelsense as ks
from gnuradio.kernelsense.base.arguments import sample_count
from gnuradio.kernelsense.changes.detector import change_settings
from gnuradio.kernelsense.changes.monitor import monitor_settings
from gnuradio.kernelsense.kernelsense_python import DEFAULT, SweepSettings
from gnuradio.kernelsense.sensing.settings import sensing_settings
from mako.template import Template
from support import ROOT, command

RATE = 250e3
# Where a block's further options have their defaults.
OPTIONS = {
    "sensor_c": sensing_settings,
    "kftm_detector_c": sensing_settings,
    "change_detector": change_settings,
    "change_monitor_c": monitor_settings,
    "template_learner_c": ks.learn,
    "recording_source": ks.read_recording,
}
FUSION, MERGER = DEFAULT.fusion, DEFAULT.merger
BOUND_IN_CPP = {
    "event_merger": lambda confirm=None, false_alarms_per_hour=MERGER.false_alarms_per_hour: None,
    "fusion": lambda sensors, pfa=FUSION.pfa, patience=FUSION.patience, slot=FUSION.slot: None,
}
# What GRC must spell out, or says in other units.
SAME_AS = {
    ("framer_c", "hop"): lambda hop: hop == DEFAULT.learning.frame,
    ("template_learner_c", "duration"): lambda samples: samples == DEFAULT.learner.seconds * RATE,
    ("sweeper", "window"): (
        lambda text: sample_count(text, RATE, "") == SweepSettings(sample_rate=RATE).window
    ),
    ("sweeper", "templates"): lambda names: names == "",
    ("simulated_radio", "center_frequency"): lambda hertz: hertz > 0,  # an example, on the air
}


class Choice(str):
    """An enum's value, as GRC's templates see it."""


def made_by_default(definition):
    """The name and the arguments of the call that GRC makes for a block that was just dropped."""
    values = {}
    for p in definition["parameters"]:
        is_text = p["dtype"] in ("string", "file_open", "file_save")
        values[p["id"]] = value = Choice(repr(p["default"]) if is_text else p["default"])
        for name, options in p.get("option_attributes", {}).items():
            setattr(value, name, options[p["options"].index(p["default"])])
    code = Template(definition["templates"]["make"]).render(**values)
    name = ast.parse(code).body[0].value.func.attr
    module = types.SimpleNamespace(Kernel=ks.Kernel, **{name: lambda *a, **k: (a, k)})
    return name, *eval(code, {"kernelsense": module, "samp_rate": RATE})


@pytest.mark.parametrize(
    "file",
    [f for f in sorted((ROOT / "grc").iterdir()) if "qtgui" not in f.name],
    ids=lambda f: f.name,
)
def test_a_block_in_grc_has_the_defaults_of_its_constructor(file):
    name, positional, keywords = made_by_default(yaml.safe_load(file.read_text()))
    signature = inspect.signature(BOUND_IN_CPP.get(name) or getattr(ks, name))
    given = signature.bind(*positional, **keywords).arguments
    given |= given.pop("options", {})
    further = inspect.signature(OPTIONS[name]).parameters if name in OPTIONS else {}
    checked = 0
    for key, value in given.items():
        default = {**further, **signature.parameters}[key].default
        if default is not inspect.Parameter.empty and (key, default) != ("sample_rate", None):
            assert SAME_AS.get((name, key), lambda v: v == default)(value), key
            checked += 1
    assert checked


def test_the_learner_s_kernel_in_grc_is_the_default_one():
    definition = yaml.safe_load((ROOT / "grc/kernelsense_template_learner.block.yml").read_text())
    given = {p["id"]: p["default"] for p in definition["parameters"]}
    kernel = ks.Kernel.named(given["kernel"], int(given["degree"]), float(given["offset"]))
    assert kernel == ks.Kernel.polynomial()


def test_python_restates_no_default():
    """A parameter or option that is named as a C++ setting must not have a number of its own."""
    settings = {
        "pfa",
        "settle",
        "run_length",
        "false_alarms_per_hour",
        "least_change_db",
        "frame",
        "patience",
        "windows",
        "nu",
        "min_size",
        "bins",
        "average",
        "before",
        "after",
    }
    for file in (ROOT / "python").rglob("*.py"):
        for node in [] if "bench" in file.parts else ast.walk(ast.parse(file.read_text())):
            defaults = {}
            if isinstance(node, ast.arguments):
                defaults = dict(zip([a.arg for a in node.args[::-1]], node.defaults[::-1]))
                defaults |= dict(zip([a.arg for a in node.kwonlyargs], node.kw_defaults))
            elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "add_argument":
                option = node.args[-1].value.lstrip("-").replace("-", "_")
                defaults = {option: k.value for k in node.keywords if k.arg == "default"}
            for name in settings & defaults.keys():
                assert getattr(defaults[name], "value", None).__class__ not in (int, float), file


def test_help_shows_the_defaults():
    assert "(default: 8ms)" in command("survey", "--help").stdout
    assert f"{DEFAULT.sensing.pfa})" in command("sense", "--help").stdout

"""The features that take a radio's samples."""

from __future__ import annotations

import functools
import os
from typing import Any, Iterator

import numpy as np

from .. import waveforms
from ..changes.blocks import change_monitor_c
from ..changes.monitor import monitor_changes
from ..features.audio import audio_features
from ..features.blocks import spectral_features_c
from ..features.radio import spectral_features
from ..kernelsense_python import Kernel, Template
from ..recordings.opening import read_recording
from ..scanning.blocks import scanner_c
from ..scanning.scanner import scan
from ..sensing.blocks import framer_c, sensor_c, sensor_f
from ..sensing.sensor import Sensor
from ..templates.learning import learn
from . import stock
from .case import Case, Command, Flowgraph, Needs, calling
from .peers import bursts, noise

RATE = waveforms.ATSC_RATE
KERNELS = {"2": Kernel.polynomial(2), "3": Kernel.polynomial(3), "gaussian": Kernel.gaussian(8)}
PAPER_WINDOW = 9984


@functools.cache
def television(iq: bool = True) -> Any:
    return waveforms.atsc(1 << 19) if iq else waveforms.real_if(television())


def template(iq: bool = True, **options: Any) -> Template:
    return learn(television(iq), RATE, **options)


def detector(
    name: str,
    window: int,
    iq: bool,
    peer: list[Any],
    needs: Needs,
    rate: float = RATE,
    **options: Any,
) -> Case:
    def sensor(make: Any) -> Any:
        return make(template(iq, **options), "white", rate, window=window)

    return Case(
        f"{name}, {'IQ' if iq else 'real'}, window {window}",
        "MS/s",
        max(1, 800_000 // window) * window * 10,
        {
            "Python": lambda size: functools.partial(sensor(Sensor).push, noise(size, iq)),
            "block": lambda size: Flowgraph(
                noise(size, iq), sensor(sensor_c if iq else sensor_f), port="decisions"
            ),
        },
        peer,
        None if options else lambda size: stock.spectral(size, window, iq),
        lambda size: needs,
    )


def detectors() -> Iterator[Case]:
    for window, length, iq, rate in (
        (43008, 43008, True, RATE),
        (798_720, 199_680, True, 200e6),  # the default at an X310's rate
        (2048, 2048, True, RATE),
        (100_003, 99_840, True, RATE),
        (10_007, 9984, False, RATE),
    ):
        needs = Needs(transform=(length, iq), bytes=4 + 4 * iq)
        yield detector("spectral", window, iq, ["spectral", window, iq], needs, rate)
    for kind, window, iq, frame in (
        ("2", PAPER_WINDOW, False, 32),
        ("3", PAPER_WINDOW, False, 32),
        ("gaussian", PAPER_WINDOW, False, 32),
        ("2", 10_007, False, 31),
        ("2", 43008, True, 32),
        ("gaussian", 43008, True, 32),
        ("3", 86016, True, 32),  # the default window at 21.5 MS/s
    ):
        # Half a Gram matrix, or for degree 2 a few passes of its folded form.
        own = window / frame / 2 * (1 + iq)
        needs = Needs(min(own, 6 * frame * (1 + 3 * iq)) if kind == "2" else own + 625 * (1 + iq))
        peer = ["kftm", window, iq, kind, frame]
        yield detector(
            f"kftm {kind}, frame {frame}",
            window,
            iq,
            peer,
            needs,
            method="kftm",
            kernel=KERNELS[kind],
            frame=frame,
        )
    for method in ("ftm", "mme"):
        peer = ["covariance", PAPER_WINDOW, method == "ftm"]
        yield detector(method, PAPER_WINDOW, False, peer, Needs(16, (512, False), 4), method=method)


def standards() -> Iterator[Case]:
    """The built-in templates at their own rates, with no noise recording."""

    def case(name: str, rate: float, window: int, modes: list[list[int]]) -> Case:
        def sensor(make: Any) -> Any:
            return make(name, sample_rate=rate, window=window)

        return Case(
            f"built-in {name} at {rate / 1e6:.4g} MS/s",
            "MS/s",
            max(1, 400_000 // window) * window * 10,
            {
                "Python": lambda size: functools.partial(sensor(Sensor).push, noise(size)),
                "block": lambda size: Flowgraph(noise(size), sensor(sensor_c), port="decisions"),
            },
            ["prefixes", window, modes] if modes else ["lte_sync", window],
            needs=lambda size: Needs(transform=(window, True), bytes=8),
        )

    def guards(sizes: list[int], parts: list[int]) -> list[list[int]]:
        return [[size, *(size // part for part in parts)] for size in sizes]

    television = [4, 8, 16, 32]
    sizes = [1024 << k for k in range(6)]
    yield case("dvbt", waveforms.dvbt_rate(8), 181_440, guards(sizes, [*television, 128]))
    long_guards = [192, 384, 512, 768, 1024, 1536, 2048, 2432, 3072, 3648, 4096, 4864]
    modes = [[8192, *long_guards[:7]], [16384, *long_guards[:11]], [32768, *long_guards]]
    yield case("atsc3", waveforms.ATSC3_RATE, 179_712, modes)
    yield case("isdbt", waveforms.ISDBT_RATE, 80_640, guards(sizes[1:4], television))
    yield case("dab", waveforms.DAB_RATE, 20_480, [[256 << k, 63 << k] for k in range(4)])
    yield case("wifi", waveforms.WIFI_RATE, 80_000, [[64, 8, 16], [256, 16, 32, 64]])
    yield case("lte", 1.92e6, 38_400, [])
    yield case("nr", waveforms.NR_RATE, 614_400, [[1024, 73], [512, 37]])


def features() -> Iterator[Case]:
    def spectra(bins: int) -> Case:
        return Case(
            f"spectral features, {bins} bins",
            "MS/s",
            8_000_000,
            {
                "Python": calling(spectral_features, lambda size: [noise(size)], bins=bins),
                "block": lambda size: Flowgraph(noise(size), spectral_features_c(bins)),
            },
            ["features", bins],
            lambda size: stock.features(size, bins),
            lambda size: Needs(transform=(bins, True), bytes=8),
        )

    yield from map(spectra, (64, 1000))
    yield Case(
        "framer, 31 samples",
        "MS/s",
        8_000_000,
        {"block": lambda size: Flowgraph(noise(size), framer_c(31))},
        stock=lambda size: stock.frames(size, 31),
        needs=lambda size: Needs(bytes=8),
    )
    yield Case(
        "monitor",
        "MS/s",
        8_000_000,
        {
            "Python": calling(monitor_changes, lambda size: [noise(size), 2e7]),
            "block": lambda size: Flowgraph(noise(size), change_monitor_c(2e7), port="changes"),
        },
        ["monitor"],
        needs=lambda size: Needs(2 * 96 * 16 / 128, (128, True), 8),
    )
    yield Case(
        "learning",
        "MS/s",
        8_000_000,
        {"Python": calling(learn, lambda size: [np.resize(television(), size), RATE])},
        ["learn"],
        needs=lambda size: Needs(transform=(16384, True), bytes=8),
    )
    coloured = np.array([1, 0.3], np.float32)
    yield Case(
        "building a sensor on coloured noise",
        "builds/s",
        10_000_000,
        {"Python": calling(Sensor, lambda size: [template(), np.convolve(noise(size), coloured)])},
        needs=lambda size: Needs(transform=(43008, True), bytes=8),
    )
    yield Case(
        "audio features",
        "MS/s",
        16_000_000,
        {"Python": calling(audio_features, lambda size: [noise(size, False), 48_000])},
        needs=lambda size: Needs(bytes=4),
    )


def scanning() -> Iterator[Case]:
    def case(name: str, samples: Any) -> Case:
        return Case(
            f"scanner, {name}",
            "MS/s",
            16_000_000,
            {
                "Python": calling(scan, lambda size: [samples(size), 1e7]),
                "block": lambda size: Flowgraph(
                    samples(size), scanner_c(1e7), port="transmissions"
                ),
            },
            ["scan", samples is bursts],
            needs=lambda size: Needs(transform=(1024, True), bytes=8),
        )

    yield case("noise", noise)
    yield case("bursts", bursts)


def on_files(folder: str) -> Iterator[Case]:
    size = 200_000_000

    @functools.cache
    def recording(count: int) -> str:
        path = os.path.join(folder, f"{count}.cu8")
        np.resize(
            np.random.default_rng(0).integers(100, 156, 40_000_000, np.uint8), 2 * count
        ).tofile(path)
        return path

    def command(*words: str) -> Any:
        return lambda count: Command(
            words[0], recording(count), "--rate", RATE, "--json", *words[1:]
        )

    def sense(count: int) -> Any:
        template().save(saved := os.path.join(folder, "tv.kst"))
        return command("sense", "--template", saved, "--noise", "white")(count)

    def read(count: int) -> Any:
        return lambda path=recording(count): sum(
            map(len, read_recording(path, sample_rate=1).chunks())
        )

    peer: Any
    for feature, interface, prepare, peer, transform in (
        ("reading", "Python", read, ["read"], None),
        ("spectral", "command", sense, ["sense", 43008], (43008, True)),
        ("monitor", "command", command("changes", "--plot", ""), ["changes"], (128, True)),
        ("scanner", "command", command("scan", "--plot", ""), ["scan"], (1024, True)),
        ("segment", "command", command("segment", "--plot", ""), None, (16, True)),
    ):
        needs = functools.partial(lambda fft, count: Needs(transform=fft, bytes=2), transform)
        large = ["on_file", os.path.join(folder, f"{size}.cu8"), *peer] if peer else ()
        yield Case(
            f"{feature}, an 8-bit file", "MS/s", size, {interface: prepare}, large, needs=needs
        )


def cases(folder: str) -> Iterator[Case]:
    yield from (*detectors(), *standards(), *features(), *scanning(), *on_files(folder))
    report = ["--report", os.path.join(folder, "survey.html")]
    yield Case(
        "survey of 5 channels, sweeps",
        "runs/s",
        20,
        {
            "command": lambda count: Command(
                "survey", "--simulate", "--plan", "470M:500M:6M", "--sweeps", count, *report
            )
        },
    )

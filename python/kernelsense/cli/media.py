"""What `segment` and `changes` make of a file: radio, sound, video or a table."""

from __future__ import annotations

import argparse
import os
import re
from typing import Any, NamedTuple, Sequence

import numpy as np

from ..base.arguments import Array, as_vectors
from ..base.outputs import Outputs
from ..base.plots import check_plot, draw_features
from ..features.audio import audio_features
from ..features.radio import radio_features
from ..features.table import table_features
from ..features.vectors import Features
from ..features.video import video_features
from ..recordings.opening import AUDIO, extension_of
from ..recordings.recording import Recording
from .annotating import add_annotate_option, claim_annotations
from .inputs import open_input
from .output import note, progress

VIDEO = ("mp4", "m4v", "avi", "mkv", "mov", "webm", "mpg", "mpeg", "ts", "ogv", "wmv")
TABLES = ("csv", "tsv", "txt", "tab")


class FrequencyAxis(NamedTuple):
    low: float  # Hz
    high: float
    unit: float
    label: str


def add_media_options(parser: argparse.ArgumentParser, plot: str) -> None:
    parser.add_argument(
        "--kind",
        choices=("radio", "audio", "video", "table"),
        help="what the file holds (default: as its name and contents show)",
    )
    parser.add_argument("--plot", help=f"the picture to save, or '' for none (default: {plot})")
    parser.set_defaults(usual_plot=plot)
    add_annotate_option(parser)


def refuse_media_outputs(args: argparse.Namespace) -> None:
    if args.annotate or args.plot:
        raise ValueError("--annotate and --plot take one file")


def claim_media_outputs(args: argparse.Namespace) -> Outputs:
    args.plot = args.usual_plot if args.plot is None else args.plot
    outputs = Outputs(args.recordings)
    claim_annotations(args, outputs)
    if args.plot:
        outputs.claim(args.plot, "the plot", check_plot)
    return outputs


def _is_iq(recording: Recording) -> bool:
    """I and Q have equal power and no correlation. Left and right hardly ever do."""
    if (
        recording.center_frequency
        or recording.sample_rate > 192_000
        or re.search(r"(?<![a-z])iq(?![a-z])", os.path.basename(recording.path).lower())
    ):
        return True
    middle = recording.read((recording.count or 0) // 2, (recording.count or 0) // 2 + (1 << 18))
    return len(middle) > 0 and bool(
        abs(np.mean((middle - middle.mean()) ** 2)) < 0.03 * middle.var()
    )


def kind_of(args: argparse.Namespace, path: str) -> str:
    extension = extension_of(path)
    if args.kind or extension in VIDEO or extension in TABLES:
        return str(args.kind or ("video" if extension in VIDEO else "table"))
    if extension == "npy":
        return "radio" if np.iscomplexobj(_load_array(path)) else "table"
    if extension not in AUDIO:
        return "radio"
    recording = open_input(args, path)
    if not recording.iq:
        return "audio"
    kind = "radio" if _is_iq(recording) else "audio"
    note(
        f"{path}: its two channels are taken as"
        f" {'I and Q' if kind == 'radio' else 'left and right'}; --kind overrules that"
    )
    return kind


def _load_array(path: str) -> Array:
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (ValueError, EOFError) as error:
        raise ValueError(f"{path} is not a whole .npy array of numbers: {error}") from None


def features_of(
    args: argparse.Namespace, path: str, kind: str
) -> tuple[Features, Recording | None]:
    if kind == "video":
        return video_features(path), None
    if kind == "table":
        found = (
            Features(as_vectors(_load_array(path), path))
            if extension_of(path) == "npy"
            else table_features(path)
        )
        if found.columns:
            note(
                f"{path}: using"
                f" {', '.join(found.columns[:12])}{' and more' if found.columns[12:] else ''}"
            )
        return Features(found.vectors, rate=args.rate, labels=found.labels), None
    recording = open_input(args, path)
    with progress(recording):
        return (
            radio_features(recording) if kind == "radio" else audio_features(recording)
        ), recording


def place_of(features: Features, index: int) -> dict[str, Any]:
    place = features.place(index) if index else 0
    return {"index": place, "time": features.rate and place / features.rate} | (
        {"label": features.labels[index]} if features.labels else {}
    )


def is_retuned(recording: Recording) -> bool:
    return len({recording.center_frequency, *(m.frequency for m in recording.marks)} - {None}) > 1


def frequency_axis(recording: Recording, spectra: Features) -> FrequencyAxis:
    middle = 0 if is_retuned(recording) else recording.center_frequency or 0
    half = recording.sample_rate / 2
    unit, name = (1e6, "MHz") if middle + half >= 1e6 else (1e3, "kHz")
    low, high = middle - half * recording.iq, middle + half
    half_bin = (high - low) / spectra.vectors.shape[1] / 2  # the first is centred on `low`
    label = f"{name} from each tuning" if is_retuned(recording) else name
    return FrequencyAxis(low - half_bin, high - half_bin, unit, label)


def unjudged_in(features: Features) -> Array:
    """Whether each vector holds NaN or infinity."""
    return np.asarray(~np.isfinite(features.vectors).all(axis=1))


def plot_features(
    args: argparse.Namespace,
    features: Features,
    indices: Sequence[float],
    rows: FrequencyAxis | None = None,
) -> None:
    if args.plot:
        rate = features.rate or 1
        extent = features.place(0) / rate, features.place(len(features.vectors)) / rate
        title = os.path.basename(args.recordings[0]) if args.recordings else "radio"
        draw_features(
            args.plot,
            title,
            features.vectors,
            extent,
            [features.place(i) / rate for i in indices],
            "seconds" if features.rate else "row",
            (rows.low / rows.unit, rows.high / rows.unit, rows.label) if rows else None,
        )
        note(f"Plot: {args.plot}")

"""What every plot shares. Matplotlib is slow to import, so it is imported when one is drawn."""

from __future__ import annotations

import contextlib
import io
import os
from typing import Any, Iterator, Sequence

import numpy as np

from .. import kernelsense_python as native
from .arguments import Array, PathLike, as_text
from .outputs import marked_kind, write_file

STATE_COLOURS = {
    "present": "#d55e00",
    "absent": "#56b4e9",
    "other": "#cc79a7",
    "invalid": "#999999",
}


# Matplotlib signs its own formats. Those of photographs get our signature, in their EXIF data.
_SIGNATURE = "gr-kernelsense plot"
_PHOTO_FORMATS = ("jpg", "jpeg", "tif", "tiff", "webp")
_FORMATS = {
    "png": b"Software\0Matplotlib",
    "pdf": b"%PDF-1.4\n%\xac\xdc \xab\xba\n",
    "svg": b"<dc:title>Matplotlib v",
    **dict.fromkeys(("eps", "ps"), b"%%Creator: Matplotlib v"),
    **dict.fromkeys(_PHOTO_FORMATS, _SIGNATURE.encode()),
}
_EXIF_SOFTWARE = 0x0131  # the number of that tag
_MOST_LINES = 6  # more would hide each other


def _format_of(path: PathLike) -> str:
    extension = os.path.splitext(path)[1][1:].lower()
    if extension not in _FORMATS:
        raise ValueError(
            f"cannot write {os.fspath(path)}: a plot's name ends in one of .{', .'.join(_FORMATS)}"
        )
    return extension


def _plot_kind(path: PathLike) -> native.FileKind:
    extension = _format_of(path)
    if extension == "webp":  # whose EXIF data is at its end
        return native.FileKind(
            "a plot",
            lambda file: native.head_of(file).startswith(b"RIFF")
            and _FORMATS[extension] in file.read_bytes(),
        )
    return marked_kind("a plot", _FORMATS[extension])


def check_plot(path: PathLike) -> None:
    _plot_kind(path).check(path)


@contextlib.contextmanager
def figure(
    path: PathLike,
    title: str,
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (9, 5),
    **layout: Any,
) -> Iterator[Any]:
    """Yields the axes, and then saves them."""
    import matplotlib
    from matplotlib.figure import Figure
    from PIL import Image

    with matplotlib.rc_context({"axes.grid": True, "grid.alpha": 0.25}):
        canvas = Figure(figsize=size, layout="constrained")
        canvas.suptitle(as_text(title), parse_math=False)  # it may hold a file name
        yield canvas.subplots(rows, columns, **layout)
    picture, exif = io.BytesIO(), Image.Exif()
    exif[_EXIF_SOFTWARE] = _SIGNATURE
    signed = {"pil_kwargs": {"exif": exif}} if _format_of(path) in _PHOTO_FORMATS else {}
    canvas.savefig(picture, format=_format_of(path), dpi=110, **signed)
    write_file(path, _plot_kind(path), picture.getvalue())


def _standardised(vectors: Array) -> Array:
    known = np.ma.masked_invalid(vectors, copy=True)
    return np.asarray(((known - known.mean(axis=0)) / (known.std(axis=0) + 1e-30)).filled(np.nan))


def draw_features(
    path: PathLike,
    title: str,
    vectors: Array,
    extent: tuple[float, float],
    cuts: Sequence[float],
    axis: str,
    rows: tuple[float, float, str] | None = None,
) -> None:
    """A few columns as lines, or many as an image whose `rows` span (low, high, label). Cuts are
    marked.
    """
    with figure(path, title, size=(11, 4.5)) as axes:
        if vectors.shape[1] <= _MOST_LINES:
            shown = vectors[:: 1 + len(vectors) // 50_000]
            if vectors.shape[1] > 1:
                shown = _standardised(shown)
            style = "-" if np.isfinite(shown).all() else ".-"  # a value between gaps has no line
            axes.plot(np.linspace(*extent, len(shown), endpoint=False), shown, style, lw=0.8, ms=2)
            axes.set_ylabel("value" if vectors.shape[1] == 1 else "standard deviations")
        else:
            pooled = np.fmax.reduceat(vectors, np.arange(0, len(vectors), 1 + len(vectors) // 2000))
            pooled = pooled if rows else _standardised(pooled)  # columns have units of their own
            low, high, label = rows or (0, vectors.shape[1], "feature")
            limits = (
                np.quantile(pooled[np.isfinite(pooled)], [0.02, 0.998])
                if np.isfinite(pooled).any()
                else (0, 1)
            )
            axes.imshow(
                pooled.T,
                origin="lower",
                aspect="auto",
                extent=(*extent, low, high),
                vmin=limits[0],
                vmax=limits[1],
                cmap="viridis",
            )
            axes.set_ylabel(label)
            axes.grid(False)
        data_range = axes.get_ylim()  # which the marks would stretch to take in 0 and 1
        axes.vlines(
            cuts,
            0,
            1,
            transform=axes.get_xaxis_transform(),
            color=STATE_COLOURS["present"],
            lw=1.2,
            linestyle="--",
        )
        axes.set(xlabel=axis, xlim=extent, ylim=data_range)

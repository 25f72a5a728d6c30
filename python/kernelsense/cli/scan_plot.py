"""The spectrogram that `scan` draws, with a labelled box on each transmission."""

from __future__ import annotations

import heapq
import os
from typing import Any

import numpy as np

from ..base.arguments import Array, as_text
from ..base.plots import figure
from ..recordings.recording import Recording
from ..scanning.scanner import Transmission
from .media import frequency_axis, is_retuned
from .spectrogram import Spectrogram

_MOST_BOXES = 2000  # the strongest: more would only cover the picture
_MARGINS = 0.0015, 0.004  # of the two axes, so that a box does not hide what is in it
_LABEL_ROOM = 0.009, 0.03  # of the two axes, for a letter
_COLOURS = ("#ff5a36", "#00d7ff", "#ffd400", "#ff66d9", "#5dff6e", "#ff9f1c", "#a9a0ff")


def _bins_for(count: int | None) -> int:
    """So that a short recording has about as many columns as rows."""
    return int(np.clip(2 ** np.floor(np.log2(max(1, count or 1 << 30) / 2) / 2), 32, 512))


class ScanPlot:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._picture = Spectrogram(recording.iq, _bins_for(recording.count))
        self._strongest: list[tuple[float, int, Transmission]] = []
        self._count = 0

    def add_samples(self, chunk: Array) -> None:
        self._picture.add(chunk)

    def add(self, t: Transmission) -> None:
        self._count += 1
        keep = heapq.heappush if self._count <= _MOST_BOXES else heapq.heappushpop
        keep(self._strongest, (t.snr_db, self._count, t))

    def save(self, path: str) -> None:
        recording = self._recording
        spectra = self._picture.features(recording.sample_rate)
        low, high, unit, label = frequency_axis(recording, spectra)
        seconds = spectra.place(len(spectra.vectors)) / recording.sample_rate
        levels = spectra.vectors[np.isfinite(spectra.vectors)]
        floor, top = np.quantile(levels, [0.15, 0.9999]) if levels.size else (0, 0)
        title = f"{os.path.basename(recording.path)}: transmissions ({self._count}), by emitter"
        if self._count > _MOST_BOXES:
            title += f" (the strongest {_MOST_BOXES} have boxes)"
        with figure(path, title, size=(12, 6.5)) as axes:
            axes.imshow(
                spectra.vectors.T,
                origin="lower",
                aspect="auto",
                extent=(0, seconds, low / unit, high / unit),
                vmin=floor,
                vmax=max(top, floor + 12),
                cmap="gray",
            )
            axes.set(xlabel="seconds", ylabel=label, autoscale_on=False)
            axes.ticklabel_format(useOffset=False)
            axes.grid(False)
            self._draw_boxes(axes, seconds, low, high)

    def _draw_boxes(self, axes: Any, seconds: float, low: float, high: float) -> None:
        from matplotlib.collections import PolyCollection

        recording, retuned = self._recording, is_retuned(self._recording)
        corners, colours = [], []
        labels: list[tuple[float, float, float]] = []  # the left, right and foot of each
        for _, _, t in sorted(self._strongest, reverse=True):
            left = t.start / recording.sample_rate / seconds - _MARGINS[0]
            right = left + t.duration / seconds + 2 * _MARGINS[0]
            tuning = (recording.tuning_at(t.start) or 0) if retuned else 0
            foot = (t.frequency - tuning - t.bandwidth / 2 - low) / (high - low) - _MARGINS[1]
            head = foot + t.bandwidth / (high - low) + 2 * _MARGINS[1]
            corners.append([(left, foot), (right, foot), (right, head), (left, head)])
            colours.append(_COLOURS[(t.emitter - 1) % len(_COLOURS)])
            text = as_text(f"{t.emitter} {t.match}".strip())
            width = len(text) * _LABEL_ROOM[0]
            x, y = float(np.clip(left, 0, 1 - width)), min(head, 1 - _LABEL_ROOM[1])
            if not any(
                x < b and a < x + width and abs(y - c) < _LABEL_ROOM[1] for a, b, c in labels
            ):
                labels.append((x, x + width, y))
                axes.text(
                    x,
                    y,
                    text,
                    transform=axes.transAxes,
                    color=colours[-1],
                    fontsize=9,
                    va="bottom",
                    parse_math=False,
                    in_layout=False,
                    bbox={"facecolor": "black", "alpha": 0.6, "lw": 0, "pad": 1},
                )
        axes.add_collection(
            PolyCollection(
                corners, facecolors="none", edgecolors=colours, lw=0.9, transform=axes.transAxes
            )
        )

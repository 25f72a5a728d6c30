"""What every plot shares. Matplotlib is slow to import, so it is imported when one is drawn."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

from .files import whole_file
from .recordings.recording import PathLike

STATE_COLOURS = {"present": "#d55e00", "absent": "#56b4e9", "other": "#cc79a7", "invalid": "#999999"}


@contextlib.contextmanager
def figure(path: PathLike, title: str, rows: int = 1, columns: int = 1, size: tuple[float, float] = (9, 5), **layout: Any) -> Iterator[Any]:
    """Yields the axes, and then saves them."""
    import matplotlib
    from matplotlib.figure import Figure


    with matplotlib.rc_context({"axes.grid": True, "grid.alpha": 0.25}):
        canvas = Figure(figsize=size, layout="constrained")
        canvas.suptitle(title, parse_math=False)  # it may hold a file name
        yield canvas.subplots(rows, columns, **layout)
    with whole_file(path) as draft:
        canvas.savefig(draft, dpi=110)

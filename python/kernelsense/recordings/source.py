"""A source block that replays a recording as a radio would send it."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np
from gnuradio import gr

from .. import kernelsense_python as native
from ..base.arguments import Array, PathLike, as_text
from ..base.flowgraphs import OutlivesItsName
from .opening import read_recording
from .recording import CHUNK, Mark, Recording


class recording_source(OutlivesItsName, gr.sync_block):
    """Replays a recording with rx_time, rx_rate and rx_freq tags. Options are as for
    read_recording.

    With `repeat`, each new pass is tagged as a gap. A failed read ends the stream, and is kept in
    `error`.
    """

    def __init__(
        self, recording: Recording | PathLike, *, repeat: bool = False, **options: Any
    ) -> None:
        self.recording = (
            recording if isinstance(recording, Recording) else read_recording(recording, **options)
        )
        if repeat and not self.recording.count:
            raise ValueError("only a file with samples in it can be repeated")
        super().__init__(
            "recording_source", None, [np.complex64 if self.recording.iq else np.float32]
        )
        self.set_min_output_buffer(CHUNK)  # fewer calls into Python
        self._repeat = repeat
        marks = self.recording.marks
        first = marks[0] if marks and marks[0].index == 0 else Mark(0)
        self._marks = [
            Mark(0, first.time or (0, 0.0), self.recording.center_frequency),
            *(m for m in marks if m.index > 0),
        ]
        self._next_mark = 0
        self._position = 0
        self._is_resuming = False
        self.error: Exception | None = None

    def start(self) -> bool:
        self._is_resuming = self._position > 0
        return True

    def _current_mark(self) -> Mark:
        """All that the marks so far say of the next sample."""
        passed = self._marks[: self._next_mark]
        tunings = [m.frequency for m in passed if m.frequency is not None]
        clock = [m for m in passed if m.time or m.gap][-1]
        time = None
        if clock.time:
            elapsed = (self._position - clock.index) / self.recording.sample_rate
            whole, fraction = divmod(clock.time[1] + elapsed, 1)
            time = clock.time[0] + int(whole), fraction
        return Mark(self._position, time, tunings[-1] if tunings else None, gap=time is None)

    def _tag(self, mark: Mark, shift: int) -> None:
        moved = dataclasses.replace(mark, index=mark.index + shift)
        for tag in native.tags_of(moved.native(self.recording.sample_rate)):
            self.add_item_tag(0, tag)

    def work(self, input_items: list[Array], output_items: list[Array]) -> int:
        if self._position == self.recording.count:
            if not self._repeat:
                return -1
            self._position = self._next_mark = 0
            self._marks = [
                dataclasses.replace(m, time=None, gap=m.gap or m.index == 0) for m in self._marks
            ]
        try:
            chunk = self.recording.reader(self._position, len(output_items[0]))
        except InterruptedError:
            return 0
        except (OSError, ValueError) as error:
            self.error = error
            gr.logger(self.alias()).error(as_text(error))
            return -1
        output_items[0][: len(chunk)] = chunk
        passed = self.nitems_written(0) - self._position
        # A reader that was connected anew has missed the buffered samples, and all the tags.
        if self._is_resuming and self._next_mark and len(chunk):
            self._tag(self._current_mark(), passed)
        self._is_resuming = False
        self._position += len(chunk)
        while (
            self._next_mark < len(self._marks)
            and self._marks[self._next_mark].index < self._position
        ):
            self._tag(self._marks[self._next_mark], passed)
            self._next_mark += 1
        return len(chunk) or -1

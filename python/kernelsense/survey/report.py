"""What a survey found, kept in bounded memory, and its page."""

from __future__ import annotations

import collections
import dataclasses
import datetime
import math
from typing import Any, Mapping, Sequence

from ..base.arguments import PathLike
from ..base.outputs import marked_kind, write_file
from ..base.plots import STATE_COLOURS
from .band_plans import Channel

REPORT = marked_kind("a survey's report", b"<title>Band survey, ")
MOST_COLUMNS = 120
MOST_EVENTS = 200
Counts = collections.Counter[str]


def verdict(counts: Counts) -> str:
    """The state that most windows had. A channel is only absent if nine in ten judged ones were."""
    judged = counts.total() - counts["invalid"]
    if judged <= counts["invalid"]:
        return "invalid"
    return (
        "absent"
        if counts["absent"] >= 0.9 * judged or counts["absent"] >= judged - 1 > 0
        else max(("present", "other"), key=counts.__getitem__)
    )


@dataclasses.dataclass
class Tally:
    channel: Channel
    counts: Counts = dataclasses.field(default_factory=Counts)
    columns: list[Counts] = dataclasses.field(default_factory=list)
    matches: Counts = dataclasses.field(default_factory=Counts)
    snr_sum: float = 0.0
    snr_count: int = 0
    reason: str = ""

    def row(self) -> dict[str, Any]:
        judged, state = self.counts.total() - self.counts["invalid"], verdict(self.counts)
        found = state == "present"
        return {
            "channel": self.channel.name,
            "MHz": self.channel.frequency / 1e6,
            "state": state if self.counts else "",
            "windows": self.counts.total(),
            "occupancy": self.counts["present"] / judged if judged else None,
            "snr_db": self.snr_sum / self.snr_count if found and self.snr_count else None,
            "note": (
                self.matches.most_common(1)[0][0]
                if found
                else "" if state == "absent" else self.reason
            ),
        }


class SurveyLog:
    """Each column of the chart is a sweep, until there are too many and neighbours are merged."""

    def __init__(self, channels: Sequence[Channel]) -> None:
        self.tallies = [Tally(channel) for channel in channels]
        self.events: collections.deque[Mapping[str, Any]] = collections.deque(maxlen=MOST_EVENTS)
        self.sweeps = 0
        self._by_channel = {(t.channel.name, t.channel.frequency): t for t in self.tallies}
        self._sweeps_each = 1
        self._first_time = self._last_time = math.nan
        self._began = datetime.datetime.now().astimezone()

    def add(self, decision: Mapping[str, Any]) -> None:
        self.sweeps = decision["sweep"] + 1
        self._first_time = decision["time"] if math.isnan(self._first_time) else self._first_time
        self._last_time = decision["time"]
        while decision["sweep"] >= MOST_COLUMNS * self._sweeps_each:
            self._sweeps_each *= 2
            for t in self.tallies:
                t.columns = [
                    sum(t.columns[i : i + 2], Counts()) for i in range(0, len(t.columns), 2)
                ]
        t = self._by_channel[decision["channel"], decision["frequency"]]
        while len(t.columns) <= decision["sweep"] // self._sweeps_each:
            t.columns.append(Counts())
        for counts in (t.counts, t.columns[-1]):
            counts[decision["state"]] += 1
        t.reason = decision["reason"] or t.reason
        if decision["state"] == "present":
            t.matches[decision["match"]] += 1
        if decision["snr_db"] is not None:
            t.snr_sum, t.snr_count = t.snr_sum + decision["snr_db"], t.snr_count + 1

    def write_page(
        self, path: PathLike, sensitivities: Sequence[tuple[float, float]], facts: Mapping[str, str]
    ) -> None:
        import jinja2

        pages = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        rows = [
            t.row()
            | {
                "cells": [verdict(c) for c in t.columns],
                "sought": t.channel.sought()[0],
                "weakest": [None if math.isnan(s) else s for s in pair],
            }
            for t, pair in zip(self.tallies, sensitivities)
        ]
        write_file(
            path,
            REPORT,
            pages.get_template("report.html").render(
                rows=rows,
                events=self.events,
                facts=facts,
                colours=STATE_COLOURS,
                began=self._began.strftime("%Y-%m-%d %H:%M %Z"),
                sweeps=self.sweeps,
                columns=max(len(t.columns) for t in self.tallies),
                first_time=self._first_time,
                seconds=self._last_time - self._first_time,
            ),
        )

"""--annotate: results as SigMF annotations, which are written however the run ends."""

from __future__ import annotations

import argparse
import contextlib
import dataclasses
from typing import Any, Iterable, Iterator

from ..base.outputs import Outputs
from ..recordings.annotations import annotation, check_annotations, write_annotations
from ..recordings.recording import Recording
from .signals import uninterrupted

NOT_JUDGED = "not judged"


@dataclasses.dataclass
class Findings:
    annotations: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    judged_until: int = 0  # the first sample that has not been
    unjudged: list[tuple[int, int]] = dataclasses.field(default_factory=list)  # starts and ends

    def pass_over(self, start: int, end: int) -> None:
        """Notes a stretch that could not be judged. They come in order."""
        if self.unjudged and start <= self.unjudged[-1][1]:
            start = min(start, self.unjudged.pop()[0])
        self.unjudged.append((start, end))

    def as_annotations(self) -> list[dict[str, Any]]:
        passed_over = [annotation(start, end - start, NOT_JUDGED) for start, end in self.unjudged]
        return passed_over + self.annotations


def add_annotate_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--annotate", metavar="NEW.sigmf-meta", help="also write the results as SigMF annotations"
    )


def claim_annotations(args: argparse.Namespace, outputs: Outputs) -> None:
    if args.annotate:
        outputs.claim(args.annotate, "the annotations", check_annotations)


@contextlib.contextmanager
def annotating(path: str | None, recording: Recording | None) -> Iterator[Findings]:
    """If the run is cut short, the rest of the recording is marked, so that it cannot pass for
    quiet.
    """
    findings, finished = Findings(), False
    try:
        yield findings
        finished = True
    finally:
        if path and recording and (finished or findings.judged_until):
            with uninterrupted():
                rest = (recording.count or 0) - findings.judged_until
                if not finished and rest > 0:
                    findings.annotations.append(
                        annotation(findings.judged_until, rest, NOT_JUDGED, "the run ended here")
                    )
                write_annotations(path, recording, findings.as_annotations())


def annotate(
    args: argparse.Namespace, recording: Recording | None, annotations: Iterable[dict[str, Any]]
) -> None:
    """For results that are all found at once."""
    if args.annotate and recording:
        with uninterrupted():
            write_annotations(args.annotate, recording, annotations)

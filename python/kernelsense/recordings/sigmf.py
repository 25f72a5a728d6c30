"""SigMF pairs and archives."""

from __future__ import annotations

import dataclasses
import datetime
import json
import math
import os
import re
import tarfile
from typing import Any, BinaryIO

from ..base.arguments import number, optional_number, whole
from .recording import Mark, Recording
from .storage import Encoding, from_extents, warn_truncated

META, DATA = ".sigmf-meta", ".sigmf-data"
LARGEST_METADATA = 256 << 20


def open_pair(path: str, channel: int) -> Recording:
    stem = re.sub(r"\.sigmf-(meta|data)$", "", path, flags=re.IGNORECASE)
    with open(stem + META, "rb") as file:
        meta = _parse(file, os.path.getsize(stem + META))
    dataset = meta["global"].get("core:dataset")
    # The specification keeps a dataset beside its metadata, so a path in the name is refused.
    if dataset is not None and (
        not isinstance(dataset, str) or dataset != os.path.basename(dataset)
    ):
        raise ValueError(f"core:dataset must name a file in the same folder, not {dataset!r}")
    data = os.path.join(os.path.dirname(stem), dataset) if dataset else stem + DATA
    return _assemble(meta, data, 0, os.path.getsize(data), channel)


def open_archive(path: str, channel: int) -> Recording:
    members: dict[str, tarfile.TarInfo] = {}
    try:
        with tarfile.open(path, "r:") as archive:
            try:
                for member in archive:
                    if member.isreg() and not os.path.basename(member.name).startswith("._"):
                        members[member.name] = member
            except tarfile.ReadError:
                pass  # cut short: what came before may be enough, and is checked below
    except tarfile.TarError as error:
        raise ValueError(f"not a SigMF archive, which is a plain tar file: {error}") from None
    stems = [name[: -len(META)] for name in members if name.endswith(META)]
    if len(stems) != 1 or stems[0] + DATA not in members:
        raise ValueError(
            f"the archive must hold one whole recording, but has metadata for {stems}: unpack it"
            " with tar"
        )
    meta, data = members[stems[0] + META], members[stems[0] + DATA]
    if data.issparse():
        raise ValueError("the archive is sparse: unpack it with tar")
    with open(path, "rb") as file:
        file.seek(meta.offset_data)
        parsed = _parse(file, meta.size)
    size = min(data.size, os.path.getsize(path) - data.offset_data)
    if size < data.size:
        warn_truncated(path)
    return _assemble(parsed, path, data.offset_data, size, channel)


def _parse(file: BinaryIO, size: int) -> dict[str, Any]:
    if size > LARGEST_METADATA:
        raise ValueError(f"the SigMF metadata is over {LARGEST_METADATA >> 20} MiB")
    try:
        meta: dict[str, Any] = json.loads(file.read(size))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the SigMF metadata is not JSON: {error}") from None
    if not isinstance(meta, dict) or not isinstance(meta.get("global"), dict):
        raise ValueError("the SigMF metadata has no 'global' object")
    for section in ("captures", "annotations"):
        entries = meta[section] = meta.get(section) or []
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise ValueError(f"the SigMF '{section}' must be a list of objects")
    return meta


def _assemble(meta: dict[str, Any], path: str, offset: int, size: int, channel: int) -> Recording:
    header = meta["global"]
    encoding = Encoding.named(str(header.get("core:datatype")))
    if encoding is None:
        raise ValueError(
            f"core:datatype is {header.get('core:datatype')!r}, which SigMF does not define"
        )
    encoding = dataclasses.replace(
        encoding,
        channels=whole(header.get("core:num_channels", 1), "core:num_channels"),
        channel=channel,
    )
    end = offset + size - whole(header.get("core:trailing_bytes", 0), "core:trailing_bytes", 0)
    captures = sorted(
        (
            (whole(c.get("core:sample_start", 0), "core:sample_start", 0), c)
            for c in meta["captures"]
        ),
        key=lambda pair: pair[0],
    )
    # Indices count from core:offset, though some writers leave them counting from the file.
    first = whole(header.get("core:offset", 0), "core:offset", 0)
    if captures and captures[0][0] >= first:
        captures = [(start - first, capture) for start, capture in captures]

    extents, previous = [], 0
    for start, capture in captures:
        extents.append(
            (offset, max(0, min((start - previous) * encoding.sample_bytes, end - offset)))
        )
        offset += extents[-1][1] + whole(
            capture.get("core:header_bytes", 0), "core:header_bytes", 0
        )
        previous = start
    recording = from_extents(path, encoding, [*extents, (offset, max(0, end - offset))])
    if previous > (recording.count or 0):
        warn_truncated(path)
    recording.sample_rate = number(header.get("core:sample_rate", math.nan), "core:sample_rate")
    recording.metadata = meta
    recording.marks = _marks(captures, recording.sample_rate)
    recording.center_frequency = recording.marks[0].frequency if captures else None
    return recording


def _time(text: Any) -> tuple[int, float] | None:
    found = re.fullmatch(
        r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(\.\d+)?(?:Z|([-+]\d\d:\d\d))?", str(text)
    )
    if not found:
        return None
    seconds = int(datetime.datetime.fromisoformat(found[1] + (found[3] or "+00:00")).timestamp())
    return (seconds, float(found[2] or 0)) if seconds >= 0 else None


def _marks(captures: list[tuple[int, dict[str, Any]]], sample_rate: float) -> list[Mark]:
    """A new capture is a break, unless its index or its time shows that nothing is missing."""
    marks: list[Mark] = []
    for i, (start, capture) in enumerate(captures):
        time = _time(capture.get("core:datetime"))
        unbroken = i == 0
        if i > 0:
            before_start, before = captures[i - 1]
            before_time = _time(before.get("core:datetime"))
            if "core:global_index" in capture:
                counted = whole(capture["core:global_index"], "core:global_index", 0)
                unbroken = (
                    counted
                    - whole(before.get("core:global_index", before_start), "core:global_index", 0)
                    == start - before_start
                )
            elif time and before_time and sample_rate > 0:
                elapsed = time[0] - before_time[0] + time[1] - before_time[1]
                unbroken = abs(elapsed - (start - before_start) / sample_rate) < max(
                    1e-6, 0.75 / sample_rate
                )
            time = None if unbroken else time  # a rounded time would look like an overflow
        marks.append(
            Mark(
                start,
                time,
                optional_number(capture.get("core:frequency"), "core:frequency"),
                not unbroken,
            )
        )
    return marks

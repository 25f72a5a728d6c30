"""Results as SigMF annotations, in a new metadata file beside the recording."""

from __future__ import annotations

import copy
import json
import os
from typing import Any, Iterable

from .. import kernelsense_python as native
from ..base.arguments import PathLike
from ..base.outputs import NEW_FILE, write_file
from .recording import Recording
from .sigmf import DATA, META
from .storage import Encoding

Band = tuple[float, float]


def check_annotations(path: PathLike) -> None:
    if not os.fspath(path).endswith(META):
        raise ValueError(f"annotations go in a new file whose name ends in {META}, not {path}")
    NEW_FILE.check(path)
    if os.path.exists(data := os.fspath(path).removesuffix(META) + DATA):
        raise ValueError(f"{path} would be taken to describe {data}: choose another name")


def annotation(
    start: int, count: int, label: str, comment: str = "", band: Band | None = None
) -> dict[str, Any]:
    """`band` is absolute if the tuning is known. With none, it is all that was recorded."""
    found = {
        "core:sample_start": int(start),
        "core:sample_count": int(count),
        "core:label": label,
        "core:generator": "gr-kernelsense",
    }
    return found | ({"core:comment": comment} if comment else {}) | (_edges(band) if band else {})


def _edges(band: Band) -> dict[str, float]:
    return {"core:freq_lower_edge": band[0], "core:freq_upper_edge": band[1]}


def _placed(found: dict[str, Any], recording: Recording, offset: int) -> dict[str, Any]:
    """Viewers draw an annotation only if it has both edges."""
    start, half = found["core:sample_start"], recording.sample_rate / 2
    tuning = recording.tuning_at(start) or 0
    whole_band = _edges((tuning - half * recording.iq, tuning + half))
    return whole_band | found | {"core:sample_start": start + offset}


def describe(datatype: str, sample_rate: float, frequency: float | None) -> dict[str, Any]:
    """The least metadata that a recording needs."""
    capture = {"core:sample_start": 0} | (
        {} if frequency is None else {"core:frequency": frequency}
    )
    return {
        "global": {
            "core:datatype": datatype,
            "core:sample_rate": sample_rate,
            "core:version": "1.2.0",
        },
        "captures": [capture],
        "annotations": [],
    }


def write_annotations(
    path: str, recording: Recording, annotations: Iterable[dict[str, Any]]
) -> None:
    """Writes the recording's own metadata and annotations, with these added."""
    check_annotations(path)
    meta: dict[str, Any] = copy.deepcopy(recording.metadata) or describe(
        (
            recording.format
            if Encoding.named(recording.format)
            else "cf32_le" if recording.iq else "rf32_le"
        ),
        recording.sample_rate,
        recording.center_frequency,
    )
    if not recording.metadata and recording.data_offset:
        meta["captures"][0]["core:header_bytes"] = recording.data_offset
    meta["captures"] = meta["captures"] or [{"core:sample_start": 0}]
    if recording.center_frequency is not None:  # it may have been given, or be in the file's name
        meta["captures"][0].setdefault("core:frequency", recording.center_frequency)
    if recording.started is not None:
        meta["captures"][0].setdefault("core:datetime", native.date_of(recording.started))
    beside = os.path.dirname(os.path.abspath(path)) == os.path.dirname(
        os.path.abspath(recording.path)
    )
    if beside and recording.data_offset is not None and not recording.path.endswith(".sigmf"):
        meta["global"]["core:dataset"] = os.path.basename(recording.path)
    else:
        meta["global"]["core:metadata_only"] = True
    first = meta["global"].get("core:offset", 0)
    added = [_placed(found, recording, first) for found in annotations]
    meta["annotations"] = sorted(
        meta["annotations"] + added, key=lambda a: a.get("core:sample_start", 0)
    )
    write_file(path, NEW_FILE, json.dumps(meta, indent=2) + "\n")

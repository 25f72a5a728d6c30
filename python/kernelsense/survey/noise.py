"""Recording the noise that a sweep is judged against."""

from __future__ import annotations

import json
import os
from typing import Any

from gnuradio import gr

from .. import kernelsense_python as native
from ..base.arguments import PathLike
from ..base.flowgraphs import listen, to_dict
from ..base.outputs import NEW_FILE, draft
from ..recordings.annotations import describe
from ..recordings.sigmf import DATA, META
from .band_plans import Plan
from .sweeping import sweep_graph, sweeper

NOISE_WINDOWS = 24  # at each tuning: three times the least that a calibration takes


def noise_files(path: PathLike) -> tuple[str, str]:
    """The metadata and the samples."""
    stem = os.fspath(path).removesuffix(META)
    return stem + META, stem + DATA


def record_noise(
    radio: Any,
    plan: Plan,
    sample_rate: float,
    path: PathLike,
    *,
    command_port: str = "command",
    **options: Any,
) -> None:
    """Sweeps once, with the antenna off, into a new SigMF file with a capture for each tuning.

    `window`, `settle` and `tagged` should be the survey's.
    """
    meta_path, data_path = noise_files(path)
    with draft(meta_path, NEW_FILE) as meta, draft(data_path, NEW_FILE) as data:
        block = sweeper(plan, None, sample_rate, windows=NOISE_WINDOWS, sweeps=1, **options)
        captures: list[dict[str, float]] = []
        count = 0
        for message in listen(sweep_graph(radio, block, command_port), [(block, "noise")], [block]):
            frequency, samples = to_dict(message)["frequency"], native.payload_of(message)
            if not captures or captures[-1]["core:frequency"] != frequency:
                captures.append({"core:sample_start": count, "core:frequency": frequency})
            data.write(samples)
            count += len(samples) // gr.sizeof_gr_complex
        if not captures:
            raise ValueError("the radio gave no usable samples at any tuning")
        described = describe("cf32_le", sample_rate, None) | {"captures": captures}
        meta.write(json.dumps(described, indent=2).encode())
        data.commit_with(meta)

"""The results of sensing, as columns."""

from __future__ import annotations

import dataclasses
from typing import Any

from .. import kernelsense_python as native
from ..base.arguments import Array

_Columns: Any = dataclasses.make_dataclass(
    "_Columns", [(name, Array) for name in native.DECISION_FIELDS], frozen=True
)


@dataclasses.dataclass(frozen=True)
class Decisions(_Columns):
    """Arrays with one entry for each window: `state`, `reason`, `p_value` and the other keys of a
    decision. KEYS gives their meanings and units.
    """

    def __len__(self) -> int:
        return len(self.state)

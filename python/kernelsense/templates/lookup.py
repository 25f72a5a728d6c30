"""Templates from whatever users call them by."""

from __future__ import annotations

import os
import re
from typing import Sequence, Union

from ..base.arguments import PathLike
from ..kernelsense_python import Template
from .builtin import HAVE_A_RATE, builtin_templates

Templates = Union[Template, PathLike, Sequence[Union[Template, PathLike]], None]


def as_templates(templates: Templates, sample_rate: float | None) -> list[Template]:
    """From templates, their paths, or the names of built-in ones."""
    if templates is None or (isinstance(templates, str) and not templates):
        return []
    if isinstance(templates, Template):
        return [templates]
    if (
        isinstance(templates, str)
        and not os.path.exists(templates)
        and not re.search(r"[/.][^\d]", templates)
    ):
        found = builtin_templates(templates)
        if sample_rate is None and not templates.startswith(HAVE_A_RATE):
            raise ValueError(
                f"the built-in '{templates}' has no rate of its own, so sample_rate is needed"
            )
        return found
    if isinstance(templates, (str, os.PathLike)):
        return [Template.load(templates)]
    if not isinstance(templates, (list, tuple)):
        raise ValueError(
            f"expected a Template, its path, or a list of them, not {type(templates).__name__}"
        )
    return [found for one in templates for found in as_templates(one, sample_rate)]

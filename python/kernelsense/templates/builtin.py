"""Templates that need no recording."""

from __future__ import annotations

from .. import kernelsense_python as native
from ..kernelsense_python import Template

ALIASES = {"dvbt": "dvbt-8"}
BUILTIN_TEMPLATES = tuple(sorted([*native.standard_names(), *ALIASES]))
# The others are sampled at so many rates that none can be assumed.
HAVE_A_RATE = ("atsc", "dvbt", "isdbt", "dab", "wifi")


def builtin_templates(name: str, sample_rate: float | None = None) -> list[Template]:
    """A list with the template of one of BUILTIN_TEMPLATES. It serves at any sample rate."""
    if name not in BUILTIN_TEMPLATES:
        raise ValueError(
            f"there is no built-in template '{name}': use {', '.join(BUILTIN_TEMPLATES)}"
        )
    return [native.standard_template(ALIASES.get(name, name))]

"""A doubt of the second pass, with the front matter that would settle it."""

from __future__ import annotations

import json
import re

from loopstate.model.places import Doubt, Place


def setting(key: str, value: object, loops: list[str]) -> str:
    """Spell a setting on one line, for some loops or, with none, for the top."""
    is_plain = isinstance(value, str) and re.fullmatch(r"[\w/:-]+", value)
    pair = f"{key}: {value if is_plain else json.dumps(value, ensure_ascii=False)}"
    return f"loops: {{{', '.join(f'{loop}: {{{pair}}}' for loop in loops)}}}" if loops else pair


def doubt(rule: str, place: Place, what: str, key: str, value: object, loops: list[str]) -> Doubt:
    advice = setting(key, value, loops)
    message = (
        f"{what}. If it is a rule, state it in LOOP.md's front matter, as in `{advice}`. "
        "If not, end the line with <!-- loopstate: skip -->"
    )
    return Doubt(rule, place, message, key=key, front_matter=advice)

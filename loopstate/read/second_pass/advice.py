"""A doubt of the second pass, with the front matter that would settle it."""

from __future__ import annotations

import json

from loopstate.model.places import Doubt, Place


def doubt(rule: str, place: Place, what: str, key: str, value: object, loops: list[str]) -> Doubt:
    """Advise a setting for some loops or, with none, at the top."""
    setting = f"{key}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
    if loops:
        setting = "loops: {" + ", ".join(f"{loop}: {{{setting}}}" for loop in loops) + "}"
    message = (
        f"{what}. If it is a rule, state it in LOOP.md's front matter, as in `{setting}`. "
        "If not, end the line with <!-- loopstate: skip -->"
    )
    loop = loops[0] if len(loops) == 1 else None
    return Doubt(rule, place, message, key=key, loop=loop, front_matter=setting)

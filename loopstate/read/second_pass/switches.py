"""Keys that could be a switch, are set so as to stop, and gave no pause."""

from __future__ import annotations

from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import plain
from loopstate.read.values.switches import truth

_LONGEST_KEY = 5  # words


def may_stop(field: Field) -> bool:
    """Tell whether a field is like `garden-loop-pause: true` or `agents_enabled: false`."""
    key = field.label
    value = field.words.split(",;(#—")[0]
    if field.form not in (Form.PAIR, Form.ROW) or field.loop or not value:
        return False
    if not 1 < key.size <= _LONGEST_KEY or value.size > 2:
        return False
    # `pause_on_red` is a setting, and `auto_merge_disabled` stops something else.
    is_for_loops = key.has("worker", "all")
    if key.has("setting", "condition", "feature", "role") or (
        " " in plain(field.name) and not is_for_loops
    ):
        return False
    if key.has("pause key") or (is_for_loops and key.has("pause", "hold")):
        is_a_count = value.all[0].isdigit() and "=" not in field.line.text
        return truth(value) is True and not is_a_count
    is_plain = key.has("loop") or key.made_of("worker", "all", "key enabled", "execute")
    return (
        is_for_loops
        and is_plain
        and key.has("key enabled", "execute")
        and value.is_a("switched off")
    )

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
    # `pause_on_red` and `can_pause` are settings, and `auto_merge_disabled` stops something else.
    is_in_words = " " in plain(field.name)
    if key.has("setting", "condition", "feature") or (is_in_words and not key.has("worker")):
        return False
    if key.has("pause", "stopped") or (key.has("hold") and key.has("worker", "all")):
        is_a_count = value.all[0].isdigit() and "=" not in field.line.text
        return truth(value) is True and not is_a_count
    return key.has("worker") and key.has("key enabled", "execute") and value.is_a("switched off")

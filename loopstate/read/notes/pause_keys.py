"""The keys and values of pause flags, and how to turn a value off."""

from __future__ import annotations

from loopstate.model.places import Edit
from loopstate.read.lexicon.words import Words
from loopstate.read.page import PAUSE_CUES
from loopstate.read.syntax.fields import Field
from loopstate.read.values.switches import PART_MARKS

IN_A_KEY = (*PAUSE_CUES, "switch", "all", "loop", "copula", "key status", "key enabled")
_LIKENESS = 0.75  # of `ture` to `true`


def is_switch_key(label: Words) -> bool:
    """Tell whether a key is a switch: `paused`, `loopsPaused`, `kill_switch`, `halt-all-loops`."""
    if not label.made_of(*IN_A_KEY):
        return False
    is_qualified = label.has("pause") and label.has("all", "loop", "switch")
    return is_qualified or label.has("pause key", "kill switch")


def is_for_all(label: Words) -> bool:
    return label.has("kill switch", "all") or "loops" in label.all


def head_of(value: Words) -> Words:
    """Return a value without the remark or comment after it."""
    return value.split(PART_MARKS + "#<")[0]


def flag_value(value: Words) -> str:
    """Spell the value of a policy's own flag in one way, so that `yes` is `true`."""
    head = head_of(value)
    if head.is_a("true") and not head.is_a("stopped"):
        return "true"
    if head.is_a("switched off"):
        return "false"
    return str(head)


def says_stopped(value: Words) -> bool:
    """Tell whether a value says that something is stopped.

    For example: `paused` and `paused until Friday`, but not `paused if red` or `paused items`.
    """
    head = head_of(value)
    stopped = head.first("stopped")
    if stopped is None or head[: stopped.first].without("filler"):
        return False
    rest = head[stopped.stop :]
    if not rest or " - " in head.gap_before(stopped.stop):
        return True
    return rest.starts_with("reason", "filler") or rest.all[0].isdigit()


def is_quoted(field: Field) -> bool:
    """Tell whether a flag is only quoted.

    For example: "`paused: true` stops the loop", "paused: true | false" and "on = all stop".
    """
    words = field.words
    if field.value.startswith(("<", "{", "$")):
        return True
    if len(words) < 2:
        return False
    gap = words.gap_before(1)
    is_in_one_span = field.name.count("`") == 1 and "`" in gap
    if is_in_one_span and not words[1:3].has("reason"):
        return True
    is_a_choice = ("|" in gap or "/" in gap) and words[1:].starts_with("true", "false", "on")
    names_a_flag = gap.startswith(":") and words[:1].has("pause")
    return is_a_choice or names_a_flag or "=" in gap or "→" in gap


def is_misspelt_true(word: Words) -> bool:
    from difflib import get_close_matches

    spellings = [phrase[0] for phrase in word.lexicon.group("true").meanings if len(phrase) == 1]
    return bool(get_close_matches(str(word), spellings, 1, _LIKENESS))


def undo(field: Field) -> Edit:
    """Turn the value into its opposite, and leave the rest of the line."""
    value = field.words
    length = value.length_at(0, "true", "stopped") or 1
    stopped = value.first("stopped")
    if stopped and says_stopped(value):
        length = stopped.stop  # with the "currently" before it
    start, end = value.tokens[0].start, value.tokens[length - 1].end
    return Edit(value.text[:end], value.text[:start] + _running_value(field))


def _running_value(field: Field) -> str:
    value = field.words
    if field.label.has(*PAUSE_CUES):
        return "false"
    if value.all[0] == "false":
        return "true"
    if value.all[0] == "no":
        return "yes"
    if value.starts_with("switched off"):
        return "on"
    if value.starts_with("true") and not says_stopped(value):
        return "false"
    if field.line.under("kill switch"):
        return "off"
    return "active"

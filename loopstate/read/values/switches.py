"""Flags, and whether a status says that a loop is on."""

from __future__ import annotations

from itertools import pairwise

from loopstate.model.word import Word
from loopstate.read.lexicon.words import Words
from loopstate.read.values.levels import without_levels

PART_MARKS = ",;.:()—–/|。、·→"
_NEUTRAL = ("filler", "reports only", "assisted", "unattended", "level", "but")


class OnOrOff(Word):
    ON = "on"
    OFF = "off"
    UNSAID = "unsaid"


def truth(value: Words) -> bool | None:
    """Tell whether a flag is set. A remark may follow the word, but a sentence is not a value."""
    head = value.split(PART_MARKS + "#<")[0]
    if not head or head.starts_with("negator"):
        return False
    true_length = head.length_at(0, "true")
    if head.length_at(0, "false") > true_length:
        return False
    if not true_length:
        return None
    rest = head[true_length:]
    if not rest or rest.gap_before(0).endswith(" - "):
        return True
    if rest.starts_with("reason") or rest.all[0].isdigit():
        return True
    if head.starts_with("true if alone") or rest.starts_with("condition", "pause"):
        return None
    return True


def status_in(value: Words) -> OnOrOff:
    """Read whether a status is on or off.

    `OFF` and `L2 — planned` are off; `L1 (auto-merge off)` and `L1, L2 planned` are not.
    """
    first, *others = value.split(PART_MARKS)
    has_level = len(without_levels(value)) < len(value)
    if _starts_off(without_levels(first)):
        return OnOrOff.OFF
    is_on = without_levels(first).without("filler").starts_with("on")
    is_a_description = False  # in which "backlog" and "proposed" are only words
    for before, part in pairwise([first, *others]):
        is_a_description = is_a_description or _describes(without_levels(before))
        is_about_another_level = len(without_levels(part)) < len(part)
        may_count = not is_a_description or part.has("stopped", "switched off", "negator")
        if may_count and not is_about_another_level and _is_only_off(part):
            return OnOrOff.OFF
    if is_on:
        return OnOrOff.ON
    if value.lexicon.has_sign("sign off", value.text[:4]):
        return OnOrOff.OFF
    first = _without_leading(first, "filler")
    over = first.length_at(0, "over")
    if over and not has_level and _is_only_a_remark(first[over:]):
        return OnOrOff.OFF
    if value.has("on") or value.lexicon.has_sign("sign on", value.text):
        return OnOrOff.ON
    return OnOrOff.UNSAID


def _describes(part: Words) -> bool:
    rest = part.without("on", "off", "event", *_NEUTRAL)
    times = part.lexicon.family("time").longest
    return any(word.isalpha() and word not in times for word in rest.all)


def says_only_off(value: Words) -> bool:
    """Tell whether a value that is about something else says off, as `1d (planned)` does."""
    return any(_is_only_off(part) for part in value.split(PART_MARKS))


def is_stopped_now(value: Words) -> bool:
    """Tell whether a value says that a loop is stopped now.

    For example: `paused` and `disabled until Monday`, but not `paused on weekends`.
    """
    head = _without_leading(value.split(PART_MARKS)[0], "filler")
    length = head.length_at(0, "stopped")
    return length > 0 and lasts_until_further_notice(head[length:])


def lasts_until_further_notice(rest: Words) -> bool:
    """Tell whether the words after a state say at most since when, or until when, it holds."""
    return not rest or rest.starts_with("since", "for now")


def _starts_off(words: Words) -> bool:
    """Tell whether some words start by saying off.

    For example: `disabled by choice` and `not yet enabled`, but not `proposed fixes` or `no live
    trades`.
    """
    words = _without_leading(words, *_NEUTRAL)
    length = words.length_at(0, "off")
    if not length and words.starts_with("negator"):
        words = _without_leading(words, "negator", "filler")
        return words.starts_with("on") and _is_only_a_remark(words[words.length_at(0, "on") :])
    if length < max(1, words.length_at(0, "on")):
        return False
    return words.starts_with("stopped", "switched off") or _is_only_a_remark(words[length:])


def _is_only_a_remark(rest: Words) -> bool:
    """Tell whether the words after a status only say since when, why or at what level."""
    if not rest or any(character.isdigit() for character in rest.all[0]):
        return True
    return rest.starts_with("reason", "on", "off", "over", *_NEUTRAL)


def _is_only_off(part: Words) -> bool:
    """Tell whether a part of a status only says off.

    One part of several counts only if it has no subject or condition of its own.
    """
    since = part.first("reason")
    if since:
        part = part[: since.first]
    return _starts_off(part) and part.made_of("off", "on", "negator", *_NEUTRAL)


def _without_leading(words: Words, *groups: str) -> Words:
    index = 0
    while words.length_at(index, *groups) > words.length_at(index, "off", "on"):
        index += words.length_at(index, *groups)
    return words[index:]

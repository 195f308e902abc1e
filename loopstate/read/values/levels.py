"""A loop's level, told apart from the levels that it had or may get."""

from __future__ import annotations

from loopstate.model.terms import Level
from loopstate.read.lexicon.words import Span, Words
from loopstate.read.values.unclear import Unclear

ADVICE = "write L1, L2 or L3"
_NAMES = {level.lower(): level for level in Level}
_REACH = 3  # words, over which "promote to" and the like bear on a level


class _Mention:
    def __init__(self, level: Level, span: Span) -> None:
        self.level = level
        self.span = span


def level_in(text: Words) -> Level | None:
    """Find the level that holds now.

    Raises Unclear if it may be one that only reports, or may not.
    """
    mentions = _mentions(text)
    current = [each for each in mentions if _holds_now(text, each, is_first=each is mentions[0])]
    if current:
        first = current[0]
        for other in mentions[1:]:
            if other.level <= Level.L1 < first.level and _is_a_demotion(text, other):
                raise Unclear(f"it names {first.level} and {other.level}; write one", Level.L1)
        for other in current[1:]:
            differ_in_kind = (first.level <= Level.L1) != (other.level <= Level.L1)
            if differ_in_kind and _is_rival(text, first, other):
                raise Unclear(f"it names {first.level} and {other.level}; write one", Level.L1)
        return first.level
    if _says_reports_only(text):
        return Level.L1
    return None


def read_level(text: Words) -> Level:
    """Read a text that must be a level."""
    level = level_in(text) or _NAMES.get(f"l{text.split(',;(—–-')[0]}")
    if level:
        return level
    if text.starts_with("assisted"):
        return Level.L2
    if text.starts_with("unattended"):
        return Level.L3
    raise Unclear(ADVICE, Level.L1)


def levels_named(text: Words) -> list[Level]:
    return [mention.level for mention in _mentions(text)]


def starts_with_level(text: Words) -> bool:
    mentions = _mentions(text[:2])
    return bool(mentions) and mentions[0].span.first == 0


def without_levels(text: Words) -> Words:
    dropped: set[int] = set()
    for mention in _mentions(text):
        dropped.update(range(mention.span.first, mention.span.stop))
    if not dropped:
        return text
    kept = [token for index, token in enumerate(text.tokens) if index not in dropped]
    return Words(text.lexicon, text.text, kept)


def _mentions(text: Words) -> list[_Mention]:
    found = []
    for index, word in enumerate(text.all):
        if word in _NAMES:
            found.append(_Mention(_NAMES[word], Span(index, index + 1)))
        elif f"l{word}" in _NAMES and index and text[index - 1 : index].is_a("level"):
            found.append(_Mention(_NAMES[f"l{word}"], Span(index - 1, index + 1)))
    return found


def _holds_now(text: Words, mention: _Mention, is_first: bool) -> bool:
    span = mention.span
    if span.first == 0:
        return True
    before = text[max(0, span.first - _REACH) : span.first + 1].split(",;.()")[-1][:-1]
    if before.ends_with("level not now") or before.without("filler").ends_with("level not now"):
        return _is_arrival(text, mention)
    if not is_first and any(arrow in text.gap_before(span.first) for arrow in "→>"):
        return False
    after = text[span.stop - 1 : span.stop + _REACH].split(",;.")[0][1:]
    return not after.has("level later") or after.starts_with("reports only")


def _is_a_demotion(text: Words, mention: _Mention) -> bool:
    """Tell whether a level is one that the loop was lowered to.

    For example: `L2 → L1` and `L2 (demoted to L1)`, but not `L2 → L1 if it fails`.
    """
    span = mention.span
    after = text[span.stop - 1 : span.stop + _REACH].split(",;.()")[0][1:]
    if after.has("condition", "event") and not after.starts_with("since"):
        return False
    follows_an_arrow = any(arrow in text.gap_before(span.first) for arrow in "→>")
    before = text[max(0, span.first - _REACH) : span.first]
    return follows_an_arrow or before.ends_with("level now") or after.starts_with("level now")


def _is_arrival(text: Words, mention: _Mention) -> bool:
    """Tell whether a level is the second of a pair.

    In "from L1 to L2" the word before the first level does not bear on the second.
    """
    return bool(_mentions(text[max(0, mention.span.first - 2) : mention.span.first - 1]))


def _is_rival(text: Words, first: _Mention, other: _Mention) -> bool:
    """Tell whether a level rivals the first.

    A level in a remark or in a later sentence is not offered beside the first.
    """
    between = text.text[text.tokens[first.span.first].end : text.tokens[other.span.first].start]
    if any(mark in between for mark in "(（;；—。") or ". " in between:
        return False
    return first.level > Level.L1 or other.span.first - first.span.stop <= 1


def _says_reports_only(text: Words) -> bool:
    for span in text.find("reports only"):
        before = text[max(0, span.first - 2) : span.first + 1].split(",;.()")[-1][:-1]
        if not before.has("negator", "past"):
            return True
    return False

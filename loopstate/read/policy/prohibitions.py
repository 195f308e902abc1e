"""Phrases that forbid a change, such as "never hand-edit" and "do not remove or overwrite"."""

from __future__ import annotations

from loopstate.read.lexicon.words import Span, Words

_LONGEST_VERB_LIST = 12  # words
_LONGEST_CONDITION = 8  # words, as in "if the tests do not change"


class Prohibition:
    def __init__(self, span: Span, reaches_far: bool) -> None:
        self.span = span
        self.reaches_far = reaches_far  # to paths further on, and not only to those that follow it


def prohibitions(words: Words) -> list[Prohibition]:
    found = [Prohibition(span, True) for span in words.find("leave alone")]
    for forbid in words.find("forbid"):
        if not _is_in_a_condition(words, forbid):
            prohibition = _with_its_verbs(words, forbid)
            if prohibition:
                found.append(prohibition)
    return sorted(found, key=lambda each: each.span.first)


def _is_in_a_condition(words: Words, forbid: Span) -> bool:
    up_to_it = words[max(0, forbid.first - _LONGEST_CONDITION) : forbid.first + 1]
    its_clause = up_to_it.split(",;.:。，")[-1]
    return its_clause[:-1].starts_with("proviso")


def _with_its_verbs(words: Words, forbid: Span) -> Prohibition | None:
    """ "Never" with the verbs of changing that follow it. None if there are none."""
    index = stop = forbid.stop
    reaches_far = False
    while index < min(len(words), forbid.stop + _LONGEST_VERB_LIST):
        if any(mark in words.gap_before(index) for mark in ".;:—。；："):
            break
        length = words.length_at(index, "edit", "handle")
        if length:
            reaches_far = reaches_far or words.length_at(index, "edit") == length
            stop = index + length
        else:
            length = words.length_at(index, "manner", "conjunction", "forbid")
        if not length and stop == forbid.stop and _is_another_verb(words, forbid, index):
            length = 1
        if not length:
            break
        index += length
    if stop > forbid.stop:
        return Prohibition(Span(forbid.first, stop), reaches_far)
    return None


def _is_another_verb(words: Words, forbid: Span, index: int) -> bool:
    """As in "never lint or edit" and "no code changes", but not "do not forget to update"."""
    is_listed = words.length_at(index + 1, "conjunction") or "," in words.gap_before(index + 1)
    return bool(is_listed) or (index == forbid.stop and words.all[forbid.first] == "no")

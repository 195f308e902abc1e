"""Phrases that forbid a change, such as "never hand-edit", and those that permit one."""

from __future__ import annotations

from loopstate.read.lexicon.words import Span, Words

_LONGEST_VERB_LIST = 12  # words
_LONGEST_CONDITION = 8  # words, as in "if the tests do not change"
_SENTENCE_MARKS = ".;:—。；："


class Prohibition:
    def __init__(self, span: Span, reaches_far: bool) -> None:
        self.span = span  # from its "never" to its last verb
        self.reaches_far = reaches_far  # to paths further on, and not only to those that follow it


def prohibitions(words: Words) -> list[Prohibition]:
    found = [Prohibition(span, True) for span in words.find("leave alone")]
    for never in words.find("forbid"):
        if _is_in_a_condition(words, never):
            continue
        prohibition = _with_its_verbs(words, never) or _after_other_actions(words, never)
        if prohibition:
            found.append(prohibition)
    return sorted(found, key=lambda each: each.span.first)


def permits(words: Words) -> bool:
    """Tell whether some words permit a change.

    `Allowed` and `may be edited` do. `May be read` and `can break the build` do not.
    """
    if words.without("may").has("permit"):
        return True
    may = words.first("may")
    if may is None:
        return False
    rest = words[may.stop :]
    return not rest or rest.without("look").has("edit", "handle")


def _is_in_a_condition(words: Words, never: Span) -> bool:
    up_to_it = words[max(0, never.first - _LONGEST_CONDITION) : never.first + 1]
    its_clause = up_to_it.split(",;.:。，")[-1]
    return its_clause[:-1].starts_with("proviso")


def _rest_of_sentence(words: Words, never: Span) -> range:
    """Return the indexes of the words after a prohibition in which its verbs may stand."""
    stop = min(len(words), never.stop + _LONGEST_VERB_LIST)
    for index in range(never.stop, stop):
        if any(mark in words.gap_before(index) for mark in _SENTENCE_MARKS):
            return range(never.stop, index)
    return range(never.stop, stop)


def _with_its_verbs(words: Words, never: Span) -> Prohibition | None:
    """Join a prohibition with its verbs, as in "never remove or overwrite".

    None if no verb of changing follows.
    """
    verbs: list[Span] = []
    index = never.stop
    within_reach = _rest_of_sentence(words, never)
    while index in within_reach:
        verb_length = words.length_at(index, "edit", "handle")
        filler_length = words.length_at(index, "manner", "conjunction", "forbid")
        if verb_length:
            verbs.append(Span(index, index + verb_length))
            index += verb_length
        elif filler_length:
            index += filler_length
        elif not verbs and _is_another_verb(words, never, index):
            index += 1
        else:
            break
    if not verbs:
        return None
    reaches_far = any(words[verb.first : verb.stop].is_a("edit") for verb in verbs)
    return Prohibition(Span(never.first, verbs[-1].stop), reaches_far)


def _is_another_verb(words: Words, never: Span, index: int) -> bool:
    """Tell whether a word is one more forbidden verb.

    For example: "never lint or edit" and "no code changes", but not "do not forget to update".
    """
    if index == never.stop and words.all[never.first] == "no":
        return True
    return words.length_at(index + 1, "conjunction") > 0 or "," in words.gap_before(index + 1)


def _after_other_actions(words: Words, never: Span) -> Prohibition | None:
    """Find a forbidden change after other actions, as in "never push to main or edit"."""
    for index in _rest_of_sentence(words, never):
        if words.length_at(index, "proviso", "but", "forbid"):
            return None
        verb_length = words.length_at(index + 1, "edit")
        if verb_length and words.length_at(index, "or") == 1:
            return Prohibition(Span(never.first, index + 1 + verb_length), reaches_far=True)
    return None

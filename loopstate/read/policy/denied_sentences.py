"""Which of a passage's paths it denies.

A sentence may name its paths and then forbid them. Otherwise each clause is read in turn.
"""

from __future__ import annotations

import re

from loopstate.read.lexicon.words import Words
from loopstate.read.policy.denied_clauses import BETWEEN, Clause, Denial
from loopstate.read.policy.prohibitions import prohibitions
from loopstate.read.values.path_lists import Mention, Passage

_SENTENCE_END = r"[.!?][*_)]* |。"
_CLAUSE_END = r"[;；]| [—–-]{1,2} |[—→]|->"
_LONGEST_PREAMBLE = 6  # words before the paths that a sentence starts with
_LONGEST_VERDICT = 24  # words after them


def denied_in(passage: Passage, is_listed: bool) -> list[Denial]:
    """List the paths that a passage denies.

    `is_listed` says that the passage is an entry of a denylist, and needs no verb.
    """
    found: list[Denial] = []
    for sentence in _split(passage.words, _SENTENCE_END):
        found += _denied_by_what_follows(passage, sentence)
        was_denying = False
        for words in _split(sentence, _CLAUSE_END):
            continues_a_list = was_denying and _is_next_in_a_list(passage, words)
            clause = Clause(passage, words, is_listed=(is_listed and not found) or continues_a_list)
            found += clause.denials()
            was_denying = clause.is_denying
    return found


def _is_next_in_a_list(passage: Passage, clause: Words) -> bool:
    """Tell whether a clause goes on with a list, as the second is in "never edit `a/`; `b/`"."""
    start = clause.tokens[0].start
    gap = passage.words.text[max(0, start - 6) : start]
    return (";" in gap or "；" in gap) and passage.mention(clause.all[0]) is not None


def _split(words: Words, separator: str) -> list[Words]:
    """Split some words at a separator, but not within brackets."""
    parts = []
    start = depth = 0
    for index in range(len(words)):
        gap = ""
        if index:
            gap = words.gap_before(index)
        depth = max(0, depth - gap.count(")") - gap.count("）"))
        is_abbreviation = words.all[max(0, index - 2) : index] in (("e", "g"), ("i", "e"))
        if index and not depth and not is_abbreviation and re.search(separator, gap):
            parts.append(words[start:index])
            start = index
        depth += gap.count("(") + gap.count("（")
    return [part for part in (*parts, words[start:]) if part]


def _denied_by_what_follows(passage: Passage, sentence: Words) -> list[Denial]:
    """Find the paths that the words after them deny: `studio.toml` → never edit.

    Changes to `infra/` need approval.
    """
    mentions, rest = _leading_paths(passage, sentence)
    if not mentions:
        return []
    is_left_alone = sentence.starts_with("leave") and rest.starts_with("alone")
    if not is_left_alone and not _forbids_its_subject(passage, rest[:_LONGEST_VERDICT]):
        return []
    return [Denial(path, mention) for mention in mentions for path in mention.paths]


def _leading_paths(passage: Passage, sentence: Words) -> tuple[list[Mention], Words]:
    """Return the paths that a sentence starts with, and the words after them.

    A preamble may come first.
    """
    mentions: list[Mention] = []
    index = 0
    while index < len(sentence) and (mentions or index <= _LONGEST_PREAMBLE):
        mention = passage.mention(sentence.all[index])
        length = sentence.length_at(index, *BETWEEN)
        if mention:
            mentions.append(mention)
            length = 1
        elif not length and not mentions:
            length = _length_of_preamble(sentence, index)
        if not length:
            break
        index += length
    return mentions, sentence[index:]


def _length_of_preamble(sentence: Words, index: int) -> int:
    """Count the words of a preamble.

    That is "changes", a label such as "Note:", or the "generated" of "generated files".
    """
    verb = sentence.length_at(index, "edit", "leave")
    if verb:
        return verb
    is_a_label = ":" in sentence.gap_before(index + 1)
    ahead = sentence[index : index + 4]
    describes_paths = ahead.has("path") and not ahead.has("negator", "aside")
    if is_a_label or describes_paths:
        return 1
    return 0


def _forbids_its_subject(passage: Passage, rest: Words) -> bool:
    """Tell whether the words after some paths forbid them.

    They may say "are off limits", "need approval" or "never edit".
    """
    head = rest.split(",;(—")[0]
    verdict = head.without("require", "edit")
    if verdict.starts_with("denied", "denylist", "leave alone"):
        return True
    if verdict.is_a("not allowed"):
        return True
    if head[:3].has("require") and head[:7].has("approval") and not head.has("negator"):
        return True
    if "only" in head.all[:4] and head.has("edit") and head.ends_with("approval"):
        return True  # "may only be changed by a human"
    for prohibition in prohibitions(rest):
        after = rest[prohibition.span.stop - 1 :].split(",;(—")[0][1:].without(*BETWEEN)
        has_no_object = not after or after.starts_with("proviso", "reason", "loop")
        is_about_them = not any(passage.mention(w) for w in rest.all[: prohibition.span.first])
        if has_no_object and is_about_them:
            return True
    return False

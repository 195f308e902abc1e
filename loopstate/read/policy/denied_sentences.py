"""Which of a passage's paths it denies. The patterns are in `shorthand`'s letters."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.read.policy.shorthand import FORBIDS, Shorthand, sentences
from loopstate.read.values.path_lists import Mention, Passage

_CUES = ("forbid", "denied", "denylist", "approval", "leave alone", "alone")
# "`a/` is off limits", "changes to `a/` need approval", "`a/`: never edit", "leave `a/` alone"
_SUBJECT = r"(?:w:)?(?:w{0,2}p|[El])?[ti(]?(?P<paths>P[P,&pf)]*+)"
_VERDICT = rf"[:;]?c?R?E?[Ddxa]|R+w?V|M?Oc?EV|(?:[^PN]{{0,6}}[:;])?R?{FORBIDS}[,&pf]*(?:$|[CL;,(])"
# A list of denied paths ends at "see…", "but…", "and update…", "push to…" or "secrets to…".
_END_OF_LIST = rf"{FORBIDS}|[AXOS]|;(?!P)|(?<=[Pq,])&[EH]|T[ti]?P|(?<!E)[wu]tP"
# Brackets that list no paths: "(generated from `b/`)", "(`*.rst` is listed elsewhere)".
_REMARK = r"(?<=P)\((?![P,&]*(?:\)|$))[^()]*|\([^()]*[cAXMNOS][^()]*"
# An item that has a verb of its own: "never delete the notes in `a.md`", "`b/` may be edited".
_IS_NO_ENTRY = rf"[^P]*{FORBIDS}|[^NAXCI(]*M(?:c?[EH:]|$)"


def denied_in(passage: Passage, is_listed: bool) -> Iterator[Mention]:
    """Yield the paths that a passage denies.

    `is_listed` says that the passage is an entry of a denylist, and needs no verb.
    """
    if not (is_listed or passage.words.has(*_CUES)):
        return
    if passage.words.has("directly") and passage.words.has("pull request"):
        return  # it says how they may change
    for sentence in sentences(passage):
        letters = _blank(_REMARK, sentence.text)
        letters = _blank(r"[,:;(&][^,:;(&N]*S(?![Pq])", letters)  # ", edit `b` instead"
        found = list(_in_sentence(sentence, letters, is_listed))
        is_listed = is_listed and not found
        yield from found


def _blank(pattern: str, letters: str) -> str:
    return re.sub(pattern, lambda match: "_" * len(match[0]), letters)


def _in_sentence(sentence: Shorthand, letters: str, is_listed: bool) -> Iterator[Mention]:
    subject = re.match(rf"{_SUBJECT}(?:{_VERDICT})", letters)
    if subject and not _is_conditional(letters, 0):
        yield from sentence.paths(*subject.span("paths"))
        return
    if is_listed:
        for clause in re.finditer(r"(?:[^;]|;(?=P))+", letters):
            found = list(_in_list(sentence, letters, clause.start(), is_entry=True))
            if found and not re.match(_IS_NO_ENTRY, clause[0]):
                yield from found
                break
    for verb in re.finditer(rf"{FORBIDS}(?!c[^M])|D[pc:(]*(?=P)", letters):
        if _is_conditional(letters, verb.start()):
            continue
        if re.search("[EKD]", verb[0]):
            yield from _in_list(sentence, letters, verb.end())
        else:  # "never commit `.env`", but not "never commit a key in `docs/`"
            direct = re.compile(r"[Pufpti,&]*(?:[wq]f)?").match(letters, verb.end())
            yield from _in_list(sentence, letters[: direct.end() if direct else 0], verb.end())


def _is_conditional(letters: str, at: int) -> bool:
    """Tell whether a clause holds only sometimes ("if…", "during…"), or only for L1 loops."""
    before, after = letters[:at].rpartition(";")[2], re.split("[;C]", letters[at:])[0]
    return "I" in before + after or "1" in before[-8:]


def _in_list(
    sentence: Shorthand, letters: str, start: int, is_entry: bool = False
) -> Iterator[Mention]:
    """Yield the paths of a list. What follows an "unless" in one of its items is no part of it."""
    end = re.compile(_END_OF_LIST).search(letters, start)
    letters = _blank(r"[CI][^,]*", letters[: end.start() if end else len(letters)])
    for item in re.compile(r"P[fp]?iP|[Pqu]|wf").finditer(letters, start):
        mention = sentence.mention(item.start())
        before = letters[start : item.start()].rstrip("ti")[-1:]
        after = letters[item.end() : item.end() + 1]
        is_alone = before in ",&:(;" and after in ",&:(;)_pf"
        if item[0].endswith("iP"):
            yield from _inside(mention, sentence.mention(item.end() - 1))
        elif item[0] == "P":
            if is_alone or not _may_be_mere_words(mention, sentence):
                yield mention
        elif (is_alone or after == "f") and _may_be_a_folder(mention, sentence, is_entry):
            yield mention


def _inside(name: Mention, folder: Mention) -> list[Mention]:
    """Join "any `hidden/` folder under `tenants/`" into one path."""
    if "/" in name.text.rstrip("/*") or not folder.text.rstrip("*").endswith("/"):
        return [name, folder]
    return [Mention(f"{folder.text.rstrip('*')}**/{name.text}", name.line, is_quoted=True)]


def _may_be_mere_words(mention: Mention, sentence: Shorthand) -> bool:
    """Tell whether a path may be mere words, as in "auth/payment code"."""
    if mention.is_quoted or not re.fullmatch(r"[a-z-]+(?:/[a-z-]+)+", mention.text):
        return False
    return not sentence.words.lexicon.words(mention.text).starts_with("usual root")


def _may_be_a_folder(mention: Mention, sentence: Shorthand, is_entry: bool) -> bool:
    word = mention.text.lower() if is_entry and mention.is_quoted else mention.text  # `VERSION`
    is_no_name = sentence.words.lexicon.words(word).is_a("which") or word in ("main", "master")
    return re.fullmatch(r"[a-z_][a-z0-9_-]*", word) is not None and not is_no_name

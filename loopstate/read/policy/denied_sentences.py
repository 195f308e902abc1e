"""Which of a passage's paths it denies."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.read.policy.shorthand import FORBIDS, PATH, Shorthand, form, sentences
from loopstate.read.values.path_lists import Mention, Passage

_CUES = ("forbid", "denied", "denylist", "approval", "leave alone", "alone")
# "`a/` is off limits", "changes to `a/` need approval", "`a/`: never edit", "leave `a/` alone"
_SUBJECT = """(?: OTHER : )? (?: OTHER{0,2} path | [edit leave] )? [into within (]?
    ( PATH [PATH , conjunction path folder )]*+ )"""
_VERDICT = f"""[:;]? copula? require? edit? [denylist denied not_allowed alone]
    | require+ OTHER? approval
    | permit? only copula? edit approval
    | (?: [^PATH forbid]{{0,6}} [:;] )? require? {FORBIDS} [, conjunction path folder]*
        (?: $ | [unless loop ;,(] )"""
_ORDER = f"{FORBIDS} (?! copula [^permit] ) | denylist [path copula :(]* (?= PATH )"
# "Never commit `.env`", but not "never commit a key in `docs/`"
_DIRECT_OBJECTS = """[PATH usual_folder folder path into within , conjunction]*
    (?: [OTHER QUOTED] folder )?"""
_ITEM = "( PATH [folder path]? within PATH ) | [PATH QUOTED usual_folder] | OTHER folder"
# A list of denied paths ends at "see…", "but…", "and update…", "secrets to…" or "push to…".
_END_OF_LIST = f"""{FORBIDS} | [aside outside only instead] | ; (?! PATH )
    | (?<= [PATH QUOTED ,] ) conjunction [edit handle]
    | not_paths [into within]? PATH
    | (?<! edit ) [OTHER usual_folder] into PATH"""
# Brackets that list no paths: "(generated from `b/`)", "(`*.rst` is listed elsewhere)".
_REMARK = """(?<= PATH ) [(] (?! [PATH , conjunction]* (?: [)] | $ ) ) [^()]*
    | [(] [^()]* [copula aside outside permit forbid only instead] [^()]*"""
# ", edit `b` instead"
_ALTERNATIVE = "[,:;( conjunction] [^,:;( conjunction forbid]* instead (?! [PATH QUOTED] )"
# An item that has a verb of its own: "never delete the notes in `a.md`", "`b/` may be edited".
_IS_NO_ENTRY = f"""[^PATH]* {FORBIDS}
    | [^forbid aside outside unless occasion (]* permit (?: copula? [edit handle :] | $ )"""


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
        letters = _blank(_ALTERNATIVE, letters)
        found = list(_in_sentence(sentence, letters, is_listed))
        is_listed = is_listed and not found
        yield from found


def _blank(pattern: str, letters: str) -> str:
    return form(pattern).sub(lambda match: "_" * len(match[0]), letters)


def _in_sentence(sentence: Shorthand, letters: str, is_listed: bool) -> Iterator[Mention]:
    subject = form(f"{_SUBJECT} (?: {_VERDICT} )").match(letters)
    if subject and not _is_conditional(letters, 0):
        yield from sentence.paths(*subject.span(1))
        return
    if is_listed:
        for clause in form("(?: [^;] | ; (?= PATH ) )+").finditer(letters):
            found = list(_in_list(sentence, letters, clause.start(), is_entry=True))
            if found and not form(_IS_NO_ENTRY).match(clause[0]):
                yield from found
                break
    for verb in form(_ORDER).finditer(letters):
        if _is_conditional(letters, verb.start()):
            continue
        if form("[edit leave_alone denylist]").search(verb[0]):
            yield from _in_list(sentence, letters, verb.end())
        else:
            direct = form(_DIRECT_OBJECTS).match(letters, verb.end())
            yield from _in_list(sentence, letters[: direct.end() if direct else 0], verb.end())


def _is_conditional(letters: str, at: int) -> bool:
    """Tell whether a clause holds only sometimes ("if…", "during…"), or only for L1 loops."""
    before, after = letters[:at].rpartition(";")[2], form("[; unless]").split(letters[at:])[0]
    return bool(form("occasion").search(before + after) or form("L1").search(before[-8:]))


def _in_list(
    sentence: Shorthand, letters: str, start: int, is_entry: bool = False
) -> Iterator[Mention]:
    """Yield the paths of a list. What follows an "unless" in one of its items is no part of it."""
    end = form(_END_OF_LIST).search(letters, start)
    letters = _blank("[unless occasion] [^,]*", letters[: end.start() if end else len(letters)])
    for item in form(_ITEM).finditer(letters, start):
        mention = sentence.mention(item.start())
        before = form("[into within]+ $").sub("", letters[start : item.start()])[-1:]
        after = letters[item.end() : item.end() + 1]
        is_alone = bool(
            form("[,:(; conjunction]?").fullmatch(before)
            and form("[,:(;)_ conjunction path folder]?").fullmatch(after)
        )
        is_named_a_folder = form("folder").match(after)
        if item[1]:
            yield from _inside(mention, sentence.mention(item.end() - 1))
        elif item[0] == PATH:
            if is_alone or not _may_be_mere_words(mention, sentence):
                yield mention
        elif (is_alone or is_named_a_folder) and _may_be_a_folder(mention, sentence, is_entry):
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

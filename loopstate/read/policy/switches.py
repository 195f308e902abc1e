"""The kill switches that a policy defines for itself: flags, marker files, and where flags go."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from loopstate.model.names import LOG_FILE, is_policy_file
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Flag, Marker
from loopstate.model.statements import Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.notes.pause_keys import flag_value, is_switch_key
from loopstate.read.page import PAUSE_CUES, Page
from loopstate.read.syntax.lines import Line, split_pair
from loopstate.read.values.path_lists import Mention, Passage

_MARKER_ENDINGS = ("", ".flag", ".lock", ".txt", ".marker", ".md")
_FLAG_FILE = r"(?i)[\w.][\w./-]{0,200}\.(?:md|ya?ml|json)"


def defined(page: Page) -> Iterator[Statement]:
    for line in page.all_lines:
        if line.is_wrapped or line.is_heading or not _is_about_pausing(line):
            continue
        passage = Passage([each.text for each in line.wrapped_lines], line.lexicon)
        loop = page.subjects.of(line) or EVERY_LOOP
        for clause in filter(None, passage.words.split(";。；.")):
            for switch in _in_clause(passage, clause, line, loop):
                yield page.says("switch", switch, line)


def _is_about_pausing(line: Line) -> bool:
    above = [line.lead, line.parent, *line.headings[:1]]
    return any(each and each.words.has(*PAUSE_CUES) for each in (*line.wrapped_lines, *above))


def _in_clause(
    passage: Passage, clause: Words, line: Line, loop: str
) -> Iterator[Flag | Marker | str]:
    """Yield the switches that a clause defines.

    A string is the path of a file in which flags are set.
    """
    above = [each for each in (line.lead, line.parent, *line.headings[:1]) if each]
    is_under_switch = any(each.words.has("kill switch") for each in above)
    says_how = clause.has("instruction", "pause") or passage.mention(clause.all[0]) is not None
    is_a_switch = line.words.has("kill switch") or (is_under_switch and says_how)
    pauses_loops = clause.has("pause") and clause.has("loop", "all") and clause.has("instruction")
    has_flag = False
    files = []
    for index, word in enumerate(clause.all):
        mention = passage.mention(word)
        if mention is None:
            continue
        before = clause[max(0, index - 3) : index]
        if _is_marker(mention, clause, before):
            path = posixpath.normpath(mention.text.removeprefix("touch "))
            yield Marker(path.lstrip("/"), loop)
        elif re.fullmatch(_FLAG_FILE, mention.text) and ".." not in mention.text:
            files.append(mention.text.removeprefix("./"))
        flag = None
        if mention.is_quoted:
            flag = _flag(mention, line, loop)
        if flag:
            has_flag = True
            is_own = not is_switch_key(line.lexicon.words(flag.key))
            if is_own and (is_a_switch or pauses_loops) and not clause.has("resume"):
                yield flag
    if has_flag:
        yield from (path for path in files if not is_policy_file(path) and path != LOG_FILE)


def _is_marker(mention: Mention, clause: Words, before: Words) -> bool:
    """Tell whether a path is a marker file.

    `resume` removes a marker, so a script or a page about pausing must not be taken for one.
    """
    path = mention.text.removeprefix("touch ")
    if not re.fullmatch(r"[\w./-]{1,200}", path) or ".." in path or path.endswith("/"):
        return False
    name = posixpath.basename(path)
    stem, ending = posixpath.splitext(name)
    if ending.lower() not in _MARKER_ENDINGS or before.has("execute", "see"):
        return False
    words = clause.lexicon.words(stem)
    others = words.without(*PAUSE_CUES, "switched off", "all", "loop", "switch", "marker")
    if not words.has(*PAUSE_CUES, "switched off") or len(others) > 1:
        return False
    if ending.lower() == ".md" and not stem.isupper():
        return False
    if clause.has("marker") or mention.text.startswith("touch ") or ending == ".flag":
        return True
    if others or ending.lower() in (".md", ".txt"):
        return False
    return clause.has("file") or name.startswith(".") or stem.isupper()


def _flag(mention: Mention, line: Line, loop: str) -> Flag | None:
    key, value = split_pair(mention.text)
    key_words = line.lexicon.words(key or mention.text)
    if not key:
        is_one_word = re.fullmatch(r"\w+(?:[-_]\w+)+", mention.text) is not None
        if is_one_word and key_words.has("pause"):
            return Flag(str(key_words), "", loop)
        return None
    value_words = line.lexicon.words(value)
    if not key_words or not 0 < len(value_words) <= 2:
        return None
    if not _may_be_a_switch(key_words, value_words):
        return None
    return Flag(str(key_words), flag_value(value_words), loop)


def _may_be_a_switch(key: Words, value: Words) -> bool:
    """Tell whether a key and its value may be a switch.

    The same sentence may say how the loop runs (`enabled: true`), or slows (`level: L1`).
    """
    if key.has(*PAUSE_CUES):
        return not value.starts_with("false")
    if key.has("feature", "reports only", "acting on"):
        return False
    if flag_value(value) == "true":
        return not key.has("key enabled", "key status", "permit", "execute")
    return value.has("switched off", "stopped", "pause", "off") or value.all == ("idle",)

"""The lines of prose that deny paths, and the files that they link to."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.policy import Statement
from loopstate.read import vocabulary as words
from loopstate.read.cells import cells
from loopstate.read.document import Document
from loopstate.read.markdown import CODE, HEADING, Line
from loopstate.read.path_lists import paths_in

_FILE = r"(?<![\w./:-])[\w./-]{1,200}\.(?:md|ya?ml)\b"
_POINTER = rf"(?i)(?:\]\(|(?:\b(?:see|in|per|from)|见|参考) ?[`(]?)({_FILE})"
_POLICY_NAME = r"(?i)safety|deny|constraint|gate|polic"
_NEVER = rf"(?i)(?:{words.NEVER_EDIT})(?:\*\*)?[:：]?(?:\*\*(?= ))?"


def denylists(document: Document, sections_only: bool = False) -> Iterator[Statement]:
    opened = {line: _opens(line) for line in document.lines if line.children or line.level}
    for line in (line for line in document.lines if not line.example):
        above = (opened.get(each) for each in (line.lead, *line.parents, *line.headings) if each)
        listed = line.kind != HEADING and next((each for each in above if each is not None), False)
        named = words.has(words.DENYLIST, words.label(line.text, remarks=True))
        links = _links(line, named) if named or listed else []
        for link in links:
            yield Statement("denylist_link", link, document.place(line))
        text = _denying_text(line, listed) if listed or not sections_only else ""
        for entry in paths_in(text, fenced=line.kind == CODE) if text else ():
            if entry not in links:
                yield Statement("denylist", entry, document.place(line))


def _opens(line: Line) -> bool | None:
    """True if what stands under the line is denied, False if it is allowed, else None."""
    label = words.label(line.text, remarks=True)
    about_paths = words.has(r"paths?|files?", label) or not words.has(words.NOT_PATHS, label)
    leads = line.kind == HEADING or words.plain(line.text).endswith((":", ","))
    if (leads or len(label.split()) < 3) and words.has(
        f"{words.DENYLIST}|{words.NEVER_EDIT}", label
    ):
        return about_paths
    return False if leads and words.has(words.ALLOWED, label) else None


def _links(line: Line, named: bool) -> list[str]:
    """Files that the line points to, as opposed to files that it denies."""
    text = re.sub(r"\[[^][]*\](?=\()", "]", line.text)
    pointed = re.findall(_POINTER, text)
    if not re.search(_NEVER, text):
        pointed += [
            name for name in re.findall(_FILE, text) if re.search(r"(?i)(safety|deny).*md$", name)
        ]
    return [name for name in dict.fromkeys(pointed) if named or re.search(_POLICY_NAME, name)]


def _denying_text(line: Line, listed: bool) -> str:
    if words.has(words.DENYLIST, line.key) and len(line.key.split()) <= 4:
        return "" if words.has(words.NOT_PATHS, line.key) else line.value
    never = re.search(_NEVER, line.text)
    if never and never.end() < len(line.text.rstrip(".。)")):
        return line.text[never.end() :]
    if not listed or re.match(words.ALLOWED, line.key):
        return ""
    return "".join(cells(line.text)[:1]) if line.text.startswith("|") else line.text

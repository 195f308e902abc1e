"""The lines of prose that deny paths, and the files that they link to."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.policy import Statement
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.markdown import CODE, HEADING, TEXT, Line
from loopstate.read.values.path_lists import paths_in

_FILE = r"(?<![\w./:-])[\w./-]{1,200}\.(?:md|ya?ml)\b"
_LINK = rf"(?i)(?:\]\(|(?:\bsee|见|参考) ?[`(]?)({_FILE})"
_MENTION = rf"(?i)\b(?:in|per|from) `?({_FILE})"
_POLICY_NAME = r"(?i)(?<![a-z])(?:safety|deny|constraint|gate(?![a-z])|polic)"
_NEVER = rf"(?i)(?:{words.NEVER_EDIT})(?:\*\*)?[:：]?(?:\*\*(?= ))?"
_PATH_COLUMN = r"(?:\w+ )?(?:paths?|patterns?|globs?|files?)|路径"


def denylists(document: Document, sections_only: bool = False) -> Iterator[Statement]:
    opened = {line: _opens(line) for line in document.lines if line.children or line.level}
    rows = {
        row.line: row[table.column(_PATH_COLUMN) or 0]
        for table in document.tables
        for row in table.rows
    }
    unfinished = None  # a denying line whose sentence goes on in the next
    for line in (line for line in document.lines if not line.example):
        above = (opened.get(each) for each in (line.lead, *line.parents, *line.headings) if each)
        listed = line.kind != HEADING and next((each for each in above if each is not None), False)
        named = words.has(words.DENYLIST, words.label(line.text, remarks=True))
        links = _links(line, named) if named or listed else []
        for link in links:
            yield Statement("denylist_link", link, document.place(line))
        goes_on = line.previous is not None and line.previous is unfinished and not line.key
        texts = (
            _denying(line, rows.get(line), listed or goes_on) if listed or not sections_only else []
        )
        if texts and not line.text.endswith((".", "。")):
            unfinished = line
        for text in texts:
            for entry in paths_in(text, fenced=line.kind == CODE):
                if entry not in links:
                    yield Statement("denylist", entry, document.place(line))


def _opens(line: Line) -> bool | None:
    """True if what stands under the line is denied, False if it is allowed, else None."""
    label = words.label(line.sentence, remarks=True)
    about_paths = words.has(r"paths?|files?", label) or not words.has(words.NOT_PATHS, label)
    leads = line.kind == HEADING or words.plain(line.text).endswith((":", ","))
    if (leads or len(label.split()) < 3) and words.has(
        f"{words.DENYLIST}|{words.NEVER_EDIT}", label
    ):
        return about_paths
    allows = words.has(words.ALLOWED, label) and not words.has("not?|never|不", label)
    return False if leads and allows else None


def _links(line: Line, named: bool) -> list[str]:
    """Files that the line points to, as opposed to files that it denies."""
    text = re.sub(r"\[[^][]*\](?=\()", "]", line.text)
    pointed = re.findall(_LINK, text)
    if named or not re.search(_NEVER, text):
        pointed += re.findall(_MENTION, text)
        pointed += [
            name for name in re.findall(_FILE, text) if re.search(r"(?i)(safety|deny).*md$", name)
        ]
    return [name for name in dict.fromkeys(pointed) if named or re.search(_POLICY_NAME, name)]


def _denying(line: Line, cell: str | None, listed: bool) -> list[str]:
    """The parts of a line that name denied paths."""
    if words.has(words.DENYLIST, line.key) and len(line.key.split()) <= 4:
        return [] if words.has(words.NOT_PATHS, line.key) else [line.value]
    before, *after = re.split(_NEVER, line.text)
    if not listed or re.match(words.ALLOWED, line.key):
        return after
    if cell is not None or line.text.startswith("|"):
        return [cell or ""]
    permits = line.kind == TEXT and words.has(
        r"(?:is|are) (?:fine|allowed|ok)|may (?:be|edit)", line.label
    )
    return after if permits else [before, *after]

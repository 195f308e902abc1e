"""One state file, as Notes."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING

from loopstate.model import old_mirrors
from loopstate.model.claims import Claim
from loopstate.model.names import CI_SWEEPER
from loopstate.model.notes import InboxItem, Notes
from loopstate.model.places import Place, Problem
from loopstate.model.terms import CiState
from loopstate.model.text_lines import OUR_MARK
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.notes.links import links
from loopstate.read.subjects import Subjects
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.markdown import ITEM, TEXT, Line
from loopstate.read.values import targets
from loopstate.read.values.instants import instant

if TYPE_CHECKING:
    from loopstate.read.syntax.yaml_tree import Node


def read_state(
    path: str, data: bytes, owner: str, scope: str | None, names: dict[str, str], timezone: str
) -> Notes:
    document, subjects = Document(path, data), Subjects(names)
    front = list(_as_lines(document.front, None))
    everything = front + document.lines
    lines = [line for line in everything if not line.example and not _resolved(line)]
    # A flag typed at the end of a file lands in whatever section is last, and still counts.
    typed = (n for n in everything if n.kind == TEXT and not n.lead and (n.flush or not n.parent))
    strays = [line for line in typed if line.example or _resolved(line)]
    flags = lines + strays
    # Our own inbox items quote errors and claims, which must not be read back as new ones.
    ours = {n for n, line in enumerate(data.splitlines(), 1) if b"] " in line and OUR_MARK in line}
    unticked = [line for line in lines if not line.checked and line.number not in ours]
    text = unicodedata.normalize("NFKC", " ".join(line.text for line in flags)).lower()

    def mentions(*cues: str) -> bool:
        """Loading a reader costs more than using it, so each runs only on its cue."""
        return any(cue in text for cue in cues)

    notes = Notes(path, owner, links=list(links(document, unticked)))
    for line in lines:
        if line.key in ("loop id", "loop") and not (line.parent or line.headings):
            notes.loop = subjects.named(line.value) or notes.loop
        if line.key in ("last run", "last run id", "上次运行") and not notes.last_run_place:
            notes.last_run = instant(words.plain(line.value), timezone)
            notes.last_run_place = document.place(line)
    if mentions("inbox", "escalat", "收件箱"):
        notes.inbox = list(_inbox(document, [line for line in lines if not line.checked]))
    if mentions("paus", "kill", "暂停"):
        from loopstate.read.notes.pauses import pauses

        notes.pauses = list(pauses(document, flags, scope, subjects))
    if mentions("acting", "正在处理"):
        from loopstate.read.notes import written_claims

        claims = written_claims.claims(document, unticked, notes.loop, subjects)
        notes.claims = [claim for claim in claims if not _is_mirror(claim, document, front)]
        _date(notes, lines, timezone)
        last = (
            n for n in strays if n is everything[-1] and n.headings[0:1] and n.headings[0].level < 3
        )
        for claim in written_claims.claims(document, list(last), notes.loop, subjects):
            message = "this claim blocks nobody, because of the section that it is in; move it up"
            document.problems.append(Problem("ignored-claim", claim.place or Place(path), message))
    if mentions("attempt", "尝试"):
        from loopstate.read.notes.attempts import attempts

        notes.attempts = list(attempts(document, unticked, notes.loop, subjects))
    if (scope or notes.claims) and mentions("main", "master", "主分支"):
        from loopstate.read.notes.main_ci import main_ci

        for state, line in main_ci(
            [n for n in flags if not n.checked and n.number not in ours], notes.loop == CI_SWEEPER
        ):
            if notes.main_ci == "unknown" or (state == "red" != notes.main_ci):
                notes.main_ci, notes.main_ci_place = CiState(state), document.place(line)
    if scope and any(words.has(words.DENYLIST, line.label) for line in lines if line.level):
        from loopstate.read.policy.deny_rules import deny_rule
        from loopstate.read.policy.denylists import denylists

        entries = (s for s in denylists(document, sections_only=True) if s.key == "denylist")
        notes.denylist = [deny_rule(s.value, s.place, document.problems) for s in entries]
    # `current-state.md` may be any document. Its damage is ours only if it claims something.
    notes.problems = document.problems if scope or notes.claims else []
    return notes


def _inbox(document: Document, lines: list[Line]) -> Iterator[InboxItem]:
    for line in lines:
        listed = line.kind == ITEM and not line.parent and line.under(r"inbox|escalat\w+|收件箱")
        if listed and not targets.is_nothing(words.plain(line.text)):
            yield InboxItem(re.sub(r"\\(.)|\u200b", r"\1", line.text), document.place(line))


def _is_mirror(claim: Claim, document: Document, front: list[Line]) -> bool:
    """A tool that rewrote the front matter may have kept our mirror, but not our spelling of it."""
    shown = document.front.get(old_mirrors.KEY)
    if not (shown and claim.place and any(line.number == claim.place.line for line in front)):
        return False
    values = (item.text for node in shown.mapping.values() for item in node.items)
    return set(values).issuperset(claim.things)


def _date(notes: Notes, lines: list[Line], timezone: str) -> None:
    texts = {line.number: line.text for line in lines}
    for claim in notes.claims:
        text = texts[claim.place.line] if claim.place else ""
        dated = re.search(r"(?i)(?:since|started|claimed)\W+(.+)", text)
        claim.since = (instant(dated[1], timezone) if dated else None) or notes.last_run


def _as_lines(nodes: dict[str, Node], parent: Line | None) -> Iterator[Line]:
    """Front matter as `key: value` lines, so that one set of rules reads it and the prose."""
    for key, node in nodes.items():
        if key == old_mirrors.KEY:
            continue
        line = Line(node.line, f"{key}: {node.text}".strip(), TEXT)
        line.parent = parent
        yield line
        for item in node.items if not node.text else ():
            for value in item.mapping.values() if words.is_a(words.ACTING_ON, line.key) else ():
                line.children += [Line(value.line, each.text, ITEM) for each in value.items]
            line.children.append(Line(item.line, item.text, ITEM))
            yield from _as_lines(item.mapping, line)


def _resolved(line: Line) -> bool:
    titles = () if line.below_rule else (heading.label for heading in line.headings)
    return (
        any(words.is_a(words.RESOLVED_TITLE, title) for title in titles)
        or any(above.text.startswith("~~") for above in (line, *line.parents, *line.headings))
        or any(parent.checked for parent in line.parents)
    )

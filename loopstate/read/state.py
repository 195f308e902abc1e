"""One state file, as Notes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from loopstate.model import clock, mirror
from loopstate.model.names import CI_SWEEPER
from loopstate.model.notes import InboxItem, Notes
from loopstate.read import targets, written_claims
from loopstate.read import vocabulary as words
from loopstate.read.document import Document
from loopstate.read.instants import instant
from loopstate.read.main_ci import main_ci
from loopstate.read.markdown import HEADING, ITEM, TEXT, Line
from loopstate.read.pauses import pauses
from loopstate.read.subjects import Subjects

if TYPE_CHECKING:
    from loopstate.read.yaml_tree import Node


def read_state(
    path: str, data: bytes, owner: str, scope: str | None, names: dict[str, str], timezone: str
) -> Notes:
    document, subjects = Document(path, data), Subjects(names)
    front = list(_as_lines(document.front, None))
    lines = [line for line in front + document.lines if not line.example and not _resolved(line)]
    notes = Notes(path, owner)
    for line in lines:
        if line.key in ("loop id", "loop") and not (line.parent or line.headings):
            notes.loop = subjects.named(line.value) or notes.loop
        if line.key in ("last run", "last run id", "上次运行") and not notes.last_run_place:
            notes.last_run = instant(words.plain(line.value), clock.zone(timezone))
            notes.last_run_place = document.place(line)
        waiting = (
            line.kind == ITEM and not line.parent and not targets.is_nothing(words.plain(line.text))
        )
        if waiting and line.under(r"inbox|escalat\w+|收件箱"):
            text = re.sub(r"\\(.)|\u200b", r"\1", line.text)
            notes.inbox.append(InboxItem(text, document.place(line)))
    notes.pauses = list(pauses(document, lines, scope, subjects))
    lines = [line for line in lines if not line.checked]
    notes.claims = list(written_claims.claims(document, lines, notes.loop, subjects))
    texts = {line.number: line.text for line in lines}
    for claim in notes.claims:
        dated = claim.place and re.search(
            r"(?i)(?:since|started|claimed)\W+(.+)", texts[claim.place.line]
        )
        claim.since = instant(dated[1], clock.zone(timezone)) if dated else notes.last_run
    notes.attempts = list(written_claims.attempts(document, lines, notes.loop, subjects))
    notes.links = list(written_claims.links(document, lines))
    # A tool that rewrote the front matter has kept our mirror, but not our spelling of it.
    if shown := document.front.get(mirror.KEY):
        leased = {
            i.text
            for key in ("targets", "paths")
            if key in shown.mapping
            for i in shown.mapping[key].items
        }
        notes.claims = (
            [
                c
                for c in notes.claims
                if not (
                    c.place and c.place.line <= front[-1].number and leased.issuperset(c.things)
                )
            ]
            if front
            else notes.claims
        )
    if reports := list(main_ci(lines, notes.loop == CI_SWEEPER)):
        state, line = next((report for report in reports if report[0] == "red"), reports[0])
        notes.main_ci, notes.main_ci_place = state, document.place(line)
    if scope and any(
        words.has(words.DENYLIST, line.label) for line in lines if line.kind == HEADING
    ):
        from loopstate.read.deny_rules import deny_rule
        from loopstate.read.denylists import denylists

        entries = (s for s in denylists(document, sections_only=True) if s.key == "denylist")
        notes.denylist = [deny_rule(s.value, s.place, document.problems) for s in entries]
    # `current-state.md` may be any document. Its damage is ours only if it claims something.
    notes.problems = document.problems if scope or notes.claims else []
    return notes


def _as_lines(nodes: dict[str, Node], parent: Line | None) -> Iterator[Line]:
    """Front matter as `key: value` lines, so that one set of rules reads it and the prose."""
    for key, node in nodes.items():
        if key == mirror.KEY:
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
    closed = rf"(?:\w+ )?(?:{words.RESOLVED})(?: .*)?"
    return (
        any(
            words.is_a(closed, h.label) and not re.match(r"not |.*/|.*acting", h.text.lower())
            for h in line.headings
        )
        or any(above.text.startswith("~~") for above in (line, *line.parents, *line.headings))
        or any(parent.checked for parent in line.parents)
    )

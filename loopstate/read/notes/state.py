"""One state file, as Notes."""

from __future__ import annotations

from loopstate.model.notes import Notes, Surroundings
from loopstate.model.places import Problem
from loopstate.model.statements import Statement
from loopstate.model.terms import CiState
from loopstate.read.page import PAUSE_CUES, FileKind, Page
from loopstate.read.registry import BY_KEY, CONCEPTS
from loopstate.read.syntax.document import Document

_WORST_FIRST = [CiState.RED, CiState.PENDING, CiState.GREEN, CiState.UNKNOWN]


def read_state(
    path: str, data: bytes, owner: str, scope: str | None, surroundings: Surroundings
) -> Notes:
    """Read one state file.

    `scope` is whom a plain `paused: true` stops; None in a file that is no known loop's.
    """
    page = Page(Document(path, data), FileKind.STATE)
    page.know(surroundings)
    page.scope = scope
    shown_items = []
    if b"loopstate:" in data:
        from loopstate.read.notes import inbox

        shown_items = inbox.shown_items(path, data)
    page.passed_over = {item.place.line for item in shown_items}
    page.owner = _stated_owner(page) or owner
    notes = Notes(path, page.owner, shown_items=shown_items)
    if scope is None and not page.document.mentions("acting on", *PAUSE_CUES):
        return notes
    said = {concept.key: list(concept.read(page)) for concept in CONCEPTS}
    notes.claims = [each.value for each in said["acting_on"]]
    notes.links = [each.value for each in said["link"]]
    notes.attempts = [each.value for each in said["attempts"]]
    notes.inbox = [each.value for each in said["inbox"]]
    notes.pauses = [each.value for each in said["paused"] if not each.doubt]
    for last_run in said["last_run"][:1]:
        notes.last_run, notes.last_run_place = last_run.value, last_run.place
    for claim in notes.claims:
        claim.since = claim.since or notes.last_run
    if scope:
        notes.size = len(data)
    if scope and said["denylist"]:
        from loopstate.read.policy.deny_rules import deny_rule

        problems = page.document.problems
        notes.denylist = [deny_rule(each.value, each.place, problems) for each in said["denylist"]]
    notes.problems = _doubts(said["paused"])
    # `current-state.md` may be any document. What else it says is ours only if it claims something.
    if scope or notes.claims:
        _set_main_ci(notes, said["main_ci"])
        notes.problems += page.document.problems + _doubts(said["main_ci"])
    return notes


def read_switch_file(path: str, data: bytes, surroundings: Surroundings) -> Notes:
    """Read a file that the policy names as the place of a flag. Nothing else in it is ours."""
    page = Page(Document(path, data), FileKind.SWITCHES)
    page.know(surroundings)
    said = list(BY_KEY["paused"].read(page))
    pauses = [each.value for each in said if not each.doubt]
    return Notes(path, "", pauses=pauses, problems=_doubts(said))


def _stated_owner(page: Page) -> str | None:
    for line in page.lines:
        is_at_top = not (line.parent or line.headings)
        if is_at_top and line.key.has("loop") and line.key.made_of("loop", "key id"):
            return page.subjects.named(line.value)
    return None


def _set_main_ci(notes: Notes, statements: list[Statement]) -> None:
    if statements:
        worst = min(statements, key=lambda statement: _WORST_FIRST.index(statement.value))
        notes.main_ci, notes.main_ci_place = worst.value, worst.place


def _doubts(statements: list[Statement]) -> list[Problem]:
    return [BY_KEY[each.key].doubt(each) for each in statements if each.doubt]

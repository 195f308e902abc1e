"""Go over the policy again, for all that looks like a rule and was not read.

This pass knows no grammar, and none of the reader's rules. It only sees which lines gave facts.
"""

from __future__ import annotations

import re

from loopstate.model.places import Doubt
from loopstate.model.policy import Policy
from loopstate.model.statements import UNENFORCED, Statement
from loopstate.read.page import FileKind, Page
from loopstate.read.second_pass.advice import doubt
from loopstate.read.second_pass.limits import UnreadLimits
from loopstate.read.second_pass.paths import path_doubts
from loopstate.read.syntax.lines import Kind
from loopstate.read.syntax.pieces import TextPiece, pieces_of

_HOURS = r"(\d\d?(?::\d\d| ?[ap]m)) ?(?:[-–—~]|to|and|until) ?(\d\d?(?::\d\d| ?[ap]m))"


def watch(policy: Policy, pages: list[Page], said: list[Statement]) -> list[Statement]:
    """Add the doubts to a merged policy, and return the rules that are left to the agent.

    `said` is all that the reader took, whether or not it is in force.
    """
    facts: dict[str, list[Statement]] = {}
    for statement in said:
        facts.setdefault(str(statement.place), []).append(statement)
    reported = {str(problem.place) for problem in policy.problems}
    limits = UnreadLimits(policy, said)
    left = []
    for page in pages:
        for piece in _pieces(page):
            places = [str(page.document.place(line)) for line in piece.lines]
            own = [each for place in places for each in facts.get(place, [])]
            doubts = path_doubts(policy, page, piece, own)
            if reported.isdisjoint(places):
                doubts += limits.doubts(page, piece, own) + _quiet_hours(policy, page, piece)
            policy.problems += doubts
            if not (doubts or own or piece.row) and _gives_an_order(piece):
                left.append(page.says(UNENFORCED, None, piece.line))
    return left


def _pieces(page: Page) -> list[TextPiece]:
    """List a page's pieces. The root's front matter has none, since each key there is checked."""
    found = []
    if page.kind != FileKind.LOOPS or "/" in page.document.path:
        for key in page.document.front_lines:
            lines = [key, *(each for each in key.children if each.is_item)]
            found.append(TextPiece(lines, [each.text for each in lines]))
    # "Usage" and "Template" are taken to hold examples, and may not.
    unsure = [
        each for each in page.all_lines if each.is_example and not each.is_code and each.headings
    ]
    unsure = [each for each in unsure if each.headings[0].label.is_a("example title")]
    return (
        found
        + pieces_of(unsure, page.document.tables)
        + [piece for piece in page.pieces if piece.line.kind != Kind.YAML]
    )


def _quiet_hours(policy: Policy, page: Page, piece: TextPiece) -> list[Doubt]:
    """Report hours in which loops seem to be meant to rest, unless hours are in force anyway."""
    hours = piece.line.words.has("quiet") and re.search(_HOURS, piece.text)
    if not hours or any(each.active_hours for each in policy.loops.values()):
        return []
    what, place = "these hours hold no loop back", page.document.place(piece.line)
    return [doubt("unreadable-cadence", place, what, "active_hours", f"{hours[2]}-{hours[1]}", [])]


def _gives_an_order(piece: TextPiece) -> bool:
    line = piece.line
    words = line.lexicon.words(piece.text).without("reports only")
    is_an_order = words.has("order") or (line.is_item and words.starts_with("forbid"))
    return is_an_order and not (line.is_heading or line.is_code)

"""One setting has two values.

Front matter outranks prose, and otherwise the stricter value holds. Agents read the prose, so they
may follow the value that lost.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.model.caps import CAP_KEYS
from loopstate.model.policy import Policy
from loopstate.model.statements import Rank, Statement
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "---\nloops:\n  ci-sweeper: {cadence: 30m}\n---\n- CI Sweeper: /loop 15m\n"}
AFTER = {"LOOP.md": "---\nloops:\n  ci-sweeper: {cadence: 30m}\n---\n- CI Sweeper: /loop 30m\n"}
_KEYS = ("cadence", "level", *CAP_KEYS, "timezone", "active_hours", "max_files")


def check(context: Context) -> Findings:
    for key in _KEYS:
        winners = {each.loop: each for each in context.said(key) if each.in_force}
        for other in context.said(key):
            if other.in_force:  # as gate.yaml's limit is, beside that of front matter
                continue
            winner = winners.get(other.loop)
            if winner is None or other.rank < Rank.STATED or not _differ(winner, other):
                continue
            what = key
            if other.loop:
                what = f"{other.loop}'s {key}"
            yield _finding(what, winner, other)
    exact_orders = [each for each in context.said("priority") if each.exact]
    for winner in exact_orders:
        for other in context.said("priority"):
            if not other.exact and not _is_in_order(other.value, context.policy):
                yield _finding("priority", winner, other)


def _differ(winner: Statement, other: Statement) -> bool:
    if winner.key == "cadence":
        # Front matter may add a time of day to a period that the prose gives.
        return bool(other.value.period and winner.value.period != other.value.period)
    return bool(winner.value != other.value and winner.place != other.place)


def _is_in_order(names: list[str], policy: Policy) -> bool:
    ids = [id for id in map(policy.resolve_loosely, names) if id in policy.priority]
    return ids == sorted(ids, key=policy.rank)


def _finding(what: str, winner: Statement, other: Statement) -> Finding:
    why = "that one holds"
    if winner.exact:
        why = "front matter outranks prose"
    message = f"{what} has another value at {winner.place}, and {why}"
    return Finding(other.place, message, [Related(winner.place, "the value in force")])

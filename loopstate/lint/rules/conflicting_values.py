"""One setting has two values.

Front matter outranks prose, and otherwise the stricter value holds. Agents read the prose, so they
may follow the value that lost.
"""

from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.policy import Policy, Statement, prevailing
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "---\nloops:\n  ci-sweeper: {cadence: 30m}\n---\n- CI Sweeper: /loop 15m\n"}
AFTER = {"LOOP.md": "---\nloops:\n  ci-sweeper: {cadence: 30m}\n---\n- CI Sweeper: /loop 30m\n"}


def check(c: Context) -> Findings:
    for key in (
        "cadence",
        "level",
        "daily_tokens",
        "max_runs_per_day",
        "timezone",
        "active_hours",
        "max_files",
        "priority",
    ):
        groups: dict[str | None, list[Statement]] = {}
        for statement in c.said(key):
            groups.setdefault(statement.loop, []).append(statement)
        for loop, statements in groups.items():
            winner = prevailing(statements)
            for other in statements:
                if differ(winner, other, c.s.policy):
                    what = f"{loop}'s {key}" if loop else key
                    why = "front matter outranks prose" if winner.exact else "that one holds"
                    message = f"{what} has another value at {winner.place}, and {why}"
                    yield Finding(other.place, message, [(winner.place, "the value in force")])


def differ(winner: Statement, other: Statement, policy: Policy) -> bool:
    if winner.key == "priority":
        order = [id for id in map(policy.resolve, other.value) if id in policy.priority]
        return winner.exact and not other.exact and order != sorted(order, key=policy.rank)
    # Front matter may add a time of day to a period that the prose gives.
    return bool(
        winner.period != other.period if winner.key == "cadence" else winner.value != other.value
    )

"""The rules, by group."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from loopstate.lint.findings import Rule
from loopstate.lint.reader_rules import READER_RULES

GROUPS = {
    "Claims and pauses": (
        "collision", "priority-inversion", "stale-claim", "report-only-claim", "denied-claim",
        "attempts-over-limit", "unquoted-hash", "ignored-claim", "old-mirror", "halted",
        "unclear-pause", "unclear-ci",
    ),
    "Policy": (
        "no-loop", "unclear-level", "missing-file", "priority-conflict", "unknown-loop",
        "dependency-cycle", "denylist-mismatch", "dead-pattern", "root-only-pattern",
        "missing-denylist", "unclear-path", "conflicting-values", "land-below-l3",
        "unknown-key", "bad-value",
    ),
    "Budget": (
        "no-cap", "unreadable-cap", "orphan-budget-row", "cap-above-aggregate", "cadence-over-cap",
        "over-budget", "unknown-spender", "large-state-file",
    ),
    "Schedule": (
        "unreadable-cadence", "never-fires", "cron-either-day", "undefined-window", "same-minute",
    ),
    "Workflows": ("workflow-cadence", "ungated-workflow", "ci-local-store"),
    "Files": (
        "conflict-marker", "bad-yaml", "unreadable-file", "unclosed-block", "broken-table",
        "placeholder", "broken-log-entry", "prose-log", "future-log-entry", "unlogged-run",
        "log-rewritten", "misplaced-log",
    ),
}  # fmt: skip
NAMES = [name for names in GROUPS.values() for name in names]


def rule_named(name: str) -> Rule:
    """Find a rule in the reader's table, or else make it from the module of its name."""
    for rule in READER_RULES:
        if rule.name == name:
            return rule
    module = import_module(f"loopstate.lint.rules.{name.replace('-', '_')}")
    summary, _, reason = (module.__doc__ or "").partition("\n")
    return Rule(
        name,
        module.SEVERITY,
        summary,
        " ".join(reason.split()),
        before=module.BEFORE,
        after=module.AFTER,
        committed=getattr(module, "COMMITTED", {}),
        timely=getattr(module, "TIMELY", False),
        check=module.check,
    )


@cache
def rules() -> list[Rule]:
    return [rule_named(name) for name in NAMES]

"""The rules, by group, and running them."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding
from loopstate.model.terms import Severity

GROUPS = {
    "Claims and pauses": (
        "collision", "priority-inversion", "stale-claim", "report-only-claim", "denied-claim",
        "attempts-over-limit", "unquoted-hash", "ignored-claim", "old-mirror", "halted",
        "unclear-pause", "unclear-ci",
    ),
    "Policy": (
        "no-loop", "unclear-level", "missing-file", "priority-conflict", "unknown-loop",
        "dependency-cycle", "denylist-mismatch", "dead-pattern", "root-only-pattern",
        "missing-denylist", "conflicting-values", "unknown-key", "bad-value",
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
        "log-rewritten",
    ),
}  # fmt: skip
NAMES = [name for names in GROUPS.values() for name in names]


class Rule:
    def __init__(self, name: str) -> None:
        module = import_module(f"loopstate.lint.rules.{name.replace('-', '_')}")
        summary, _, reason = (module.__doc__ or "").partition("\n")
        self.name = name
        self.summary = summary
        self.reason = " ".join(reason.split())
        self.severity: Severity = module.SEVERITY
        self.timely: bool = getattr(module, "TIMELY", False)
        self.before: dict[str, str] = module.BEFORE
        self.after: dict[str, str] = module.AFTER
        self.committed: dict[str, str] = getattr(module, "COMMITTED", {})
        self._check = module.check

    def findings(self, context: Context) -> list[Finding]:
        found: list[Finding] = list(self._check(context))
        for finding in found:
            finding.rule = self.name
            finding.timely = finding.timely or self.timely
            if finding.timely:
                finding.severity = Severity.WARNING
            elif finding.severity is None:
                finding.severity = self.severity
        return found


@cache
def rules() -> list[Rule]:
    return [Rule(name) for name in NAMES]

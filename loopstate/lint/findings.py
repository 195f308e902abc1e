"""A rule, and what it yields."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from loopstate.model.places import Edit, Place
from loopstate.model.record import Record
from loopstate.model.terms import Severity
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.lint.context import Context


class RelatedPlace(Record):
    path: str
    line: int
    message: str


class ShownFinding(Record):
    rule: str
    severity: Severity | None
    path: str
    line: int
    message: str
    related: list[RelatedPlace]
    fixable: bool

    @classmethod
    def of(cls, finding: Finding) -> ShownFinding:
        return ShownFinding(
            rule=finding.rule,
            severity=finding.severity,
            path=finding.place.path,
            line=finding.place.line,
            message=finding.message,
            related=[
                RelatedPlace(each.place.path, each.place.line, each.message)
                for each in finding.related
            ],
            fixable=finding.fix is not None,
        )


class Related(Record):
    place: Place
    message: str


class Finding(Record):
    place: Place
    message: str
    related: list[Related] = []
    fix: Edit | None = None
    timely: bool = False
    severity: Severity | None = None  # the rule's own, unless this one case is milder or worse
    rule: str = ""


Findings = Iterator[Finding]


class Rule(Record):
    name: str
    severity: Severity
    summary: str
    reason: str
    before: dict[str, str]  # files in which it finds one case
    after: dict[str, str]  # the same, mended
    committed: dict[str, str] = {}  # what git must hold for `before` to be a case
    timely: bool = False
    check: Callable[[Context], Findings] | None = None  # None if the reader finds its cases

    def findings(self, context: Context) -> list[Finding]:
        found = list(self.check(context) if self.check else found_by_reader(self.name, context))
        for finding in found:
            finding.rule = self.name
            finding.timely = finding.timely or self.timely
            if finding.timely:
                finding.severity = Severity.WARNING
            elif finding.severity is None:
                finding.severity = self.severity
        return found


def found_by_reader(rule: str, context: Context) -> Findings:
    """Yield the cases of a rule that the reader met as it read."""
    for problem in context.problems:
        if problem.rule == rule:
            finding = Finding(problem.place, problem.message, fix=problem.fix)
            if problem.blocks:
                finding.severity = Severity.ERROR
            yield finding

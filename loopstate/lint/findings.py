"""What a rule yields."""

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


def found_by_reader(module: str) -> Callable[[Context], Findings]:
    """The `check` of a rule whose cases the reader meets as it reads."""
    name = module.rpartition(".")[2].replace("_", "-")

    def check(context: Context) -> Findings:
        for problem in context.problems:
            if problem.rule == name:
                finding = Finding(problem.place, problem.message, fix=problem.fix)
                if problem.blocks:
                    finding.severity = Severity.ERROR
                yield finding

    return check

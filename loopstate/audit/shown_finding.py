"""A finding, as a result shows it."""

from __future__ import annotations

from loopstate.lint.findings import Finding
from loopstate.model.record import Record
from loopstate.model.terms import Severity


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

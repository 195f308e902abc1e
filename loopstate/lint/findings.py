"""What a rule yields."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from loopstate.model.places import Edit, Place
from loopstate.model.record import Record
from loopstate.model.terms import Severity
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.lint.context import Context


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

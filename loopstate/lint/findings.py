"""What a rule is given, and what it yields."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from loopstate.decide.situation import Situation
from loopstate.model.claims import Claim
from loopstate.model.names import CLAIMS_FILE
from loopstate.model.places import Edit, Place, Problem
from loopstate.model.policy import Loop, Statement
from loopstate.model.record import Record
from loopstate.model.runs import Run
from loopstate.model.terms import Severity
from loopstate.read.runlog.log import NewestRun


class Finding(Record):
    place: Place
    message: str
    related: list[tuple[Place, str]] = []
    fix: Edit | None = None
    timely: bool = False
    severity: Severity | None = None  # the rule's own, unless this one case is milder or worse
    rule: str = ""

    def as_json(self) -> dict[str, object]:
        return {
            "rule": self.rule,
            "severity": self.severity,
            "path": self.place.path,
            "line": self.place.line,
            "message": self.message,
            "related": [
                {"path": p.path, "line": p.line, "message": text} for p, text in self.related
            ],
            "fixable": self.fix is not None,
        }


class Context(Record):
    s: Situation
    statements: list[Statement]
    problems: list[Problem]  # what the reader met, in the log too
    log_name: str
    newest_runs: dict[str, NewestRun]
    future_runs: list[Run]
    lost_runs: list[Run]  # committed, but now in neither the log nor its archives
    workflows: dict[str, str]
    folders: list[str]  # each with a closing slash

    @property
    def loops(self) -> list[Loop]:
        return [loop for loop in self.s.policy.by_priority() if loop.enabled]

    def said(self, key: str) -> list[Statement]:
        return [statement for statement in self.statements if statement.key == key]

    def where(self, claim: Claim) -> Place:
        return claim.place or Place(CLAIMS_FILE)


Findings = Iterator[Finding]


def found_by_reader(module: str) -> Callable[[Context], Findings]:
    """The `check` of a rule whose cases the reader meets as it reads."""
    name = rule_name(module)

    def check(c: Context) -> Findings:
        for problem in (problem for problem in c.problems if problem.rule == name):
            finding = Finding(problem.place, problem.message, fix=problem.fix)
            if problem.blocks:
                finding.severity = Severity.ERROR
            yield finding

    return check


def rule_name(module: str) -> str:
    return module.rpartition(".")[2].replace("_", "-")

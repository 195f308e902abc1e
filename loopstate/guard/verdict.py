"""Judge a loop's change against the files and the ledger. It writes nothing."""

from __future__ import annotations

from loopstate.decide import change_rules
from loopstate.decide.change_rules import Change, Violation
from loopstate.model.record import Record
from loopstate.repository import views
from loopstate.repository.files import Repository


class Judgement(Record):
    loop: str | None = None  # None if a person is at work
    allowed: bool = True
    files: int = 0
    violations: list[Violation] = []


def judge(repo: Repository, name: str, number: int | None, change: Change) -> Judgement:
    loop = repo.sound_loop(name)
    violations = change_rules.judge(views.current(repo), loop, number, change)
    return Judgement(name, not violations, len(change.paths), violations)

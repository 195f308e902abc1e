"""Judge a loop's change against the files and the ledger. It writes nothing."""

from __future__ import annotations

from loopstate.decide import change_rules
from loopstate.decide.change_rules import Change, Violation
from loopstate.guard import disk_changes
from loopstate.model.record import Record
from loopstate.read.agent_settings import agent_settings
from loopstate.repository import views
from loopstate.repository.files import Repository


class Judgement(Record):
    loop: str | None = None  # None if a person is at work
    allowed: bool = True
    files: int = 0
    violations: list[Violation] = []

    def __bool__(self) -> bool:
        return self.allowed


def judge(repo: Repository, name: str, number: int | None, change: Change) -> Judgement:
    loop = repo.sound_loop(name)
    violations = change_rules.judge(views.current(repo), loop, number, change, agent_settings())
    return Judgement(name, not violations, len(change.paths), violations)


def judge_checkout(
    repo: Repository, name: str, number: int | None, paths: list[str] | None, staged: bool = False
) -> Judgement:
    """Judge these paths or, with none, what is uncommitted in the caller's checkout."""
    from loopstate.guard import git_changes

    if paths is None:
        change = git_changes.of_uncommitted(repo, staged)
    else:
        change = disk_changes.of_paths(repo.site, paths)
    change.branches = disk_changes.current_branch(repo.site)
    return judge(repo, name, number, change)

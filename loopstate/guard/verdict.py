"""The guard: judge a loop's change against the files and the ledger. It writes nothing."""

from __future__ import annotations

from loopstate.decide.change_rules import Change, Violation, judge
from loopstate.repository.files import Repository


def violations(repo: Repository, name: str, number: int | None, change: Change) -> list[Violation]:
    loop = repo.sound_loop(name)
    return repo.look(lambda t: judge(t, loop, number, change))

"""Feed a period's runs to a Tally: from the archives, the log, and lines not yet synced."""

from __future__ import annotations

import os
from functools import partial

from loopstate.audit.tally import Tally
from loopstate.model import clock
from loopstate.model.claims import Links
from loopstate.model.places import Place, Problem
from loopstate.model.record import decode, encode
from loopstate.model.runs import Run
from loopstate.read.cache import digest
from loopstate.read.runlog.log import Log, first_problems
from loopstate.repository.files import Repository

_BATCH = 20_000  # runs that are put in order together; logs are not reliably in order


class Lines:
    """One numbering for the lines of the log and of its archives, which keeps a tally small."""

    _PER_FILE = 10**9

    def __init__(self, repo: Repository) -> None:
        self._names = [repo.log.name, *(log.name for log in repo.logs()[:-1])]

    def numbered(self, log: Log, runs: list[Run]) -> list[Run]:
        for run in runs if (file := self._names.index(log.name)) else ():
            run.line += file * self._PER_FILE
        return runs

    def place(self, number: int = 1) -> Place:
        file, line = divmod(number, self._PER_FILE)
        return Place(self._names[file], max(1, line))


def gather(
    repo: Repository, since: float | None, now: float, unsynced: list[str], marks: bool
) -> Tally:
    policy = repo.policy
    logs = [log for log in repo.logs() if os.path.isfile(log.path) and os.access(log.path, os.R_OK)]
    lines = Lines(repo)
    pairs = sorted(
        (link for notes in repo.project.notes for link in notes.links),
        key=lambda link: (link.number, link.branch),
    )
    links = Links(pairs)
    if since is None:
        tally = Tally(0, 0, marks)
        context = encode(
            [
                pairs,
                policy.main_branch,
                [(n.id, n.needs_green_main, n.max_tokens_per_run) for n in policy.loops.values()],
            ]
        )

        def add(log: Log, state: Tally, runs: list[Run], found: list[Problem], _: str) -> None:
            state.add(lines.numbered(log, runs), policy, links)
            state.problems = first_problems(state.problems, found)

        # The whole history is too long to read each time, so its tally is a cached fold.
        for log in logs:
            start = encode(tally)
            tally = log.fold(
                f"audit {marks}", digest(context + start), partial(decode, start), partial(add, log)
            )
    else:
        tally = Tally(since, since - (now - since), marks)
        first, batch = min(tally.compare_since, clock.day_start(since, policy.tz)), []
        for log in logs:
            tally.problems += log.index().problems
            for runs in log.between(first, now + 1):
                batch += lines.numbered(log, runs)
                if len(batch) > _BATCH:
                    tally.add(batch, policy, links)
                    batch = []
        tally.add(batch, policy, links)
    late = repo.log.parse("\n".join(unsynced).encode())
    tally.add(
        [
            run.but(line=1)
            for run in late
            if since is None or tally.compare_since <= run.at < now + 1
        ],
        policy,
        links,
    )
    for loop in list(tally.waiting):
        tally.end_wait(loop, now)
    return tally

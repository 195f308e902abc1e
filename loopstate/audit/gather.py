"""Feed a period's runs to a Tally: from the archives, the log, and lines not yet synced."""

from __future__ import annotations

import os
from functools import partial

from loopstate.audit.tally import Tally
from loopstate.model import clock
from loopstate.model.claims import Link, Links
from loopstate.model.places import Place, Problem
from loopstate.model.record import decode, encode
from loopstate.model.runs import Run
from loopstate.read.cache import digest
from loopstate.read.runlog.index import first_problems
from loopstate.read.runlog.log import Log
from loopstate.repository.files import Repository

_BATCH = 20_000  # runs that are put in order together; logs are not reliably in order
_LINES_PER_FILE = 10**9


class LineNumbers:
    """One numbering for the lines of the log and of its archives, which keeps a tally small."""

    def __init__(self, repo: Repository) -> None:
        *archives, log = repo.logs()
        self._names = [log.name] + [archive.name for archive in archives]

    def renumber(self, log: Log, runs: list[Run]) -> None:
        offset = self._names.index(log.name) * _LINES_PER_FILE
        if offset:
            for run in runs:
                run.line += offset

    def place(self, number: int = 1) -> Place:
        file, line = divmod(number, _LINES_PER_FILE)
        return Place(self._names[file], max(1, line))


def gather(repo: Repository, since: float | None, wants_timeline: bool) -> Tally:
    """Tally what the files hold. With no `since`, the period is the whole history."""
    links = _written_links(repo)
    if since is None:
        return _whole_history(repo, links, wants_timeline)
    return _period(repo, Links(links), since, repo.clock(), wants_timeline)


def complete(tally: Tally, repo: Repository, unwritten_lines: list[str], now: float) -> None:
    """Add what only the ledger has so far."""
    runs = repo.log.parse("\n".join(unwritten_lines).encode())
    late = [run.but(line=1) for run in runs if tally.compare_since <= run.at < now + 1]
    tally.add(late, repo.policy, Links(_written_links(repo)))
    tally.refusals.end_all_waits(now)


def _written_links(repo: Repository) -> list[Link]:
    """List the links in the state files.

    They are sorted, so that moving one does not change the cache's key.
    """
    links = []
    for notes in repo.project.notes:
        links += notes.links
    return sorted(links, key=lambda link: (link.number, link.branch))


def _readable_logs(repo: Repository) -> list[Log]:
    return [log for log in repo.logs() if os.path.isfile(log.path) and os.access(log.path, os.R_OK)]


def _period(
    repo: Repository, links: Links, since: float, now: float, wants_timeline: bool
) -> Tally:
    length = now - since
    tally = Tally.empty(since, since - length, wants_timeline)
    start = min(tally.compare_since, clock.day_start(since, repo.policy.tz))
    numbers = LineNumbers(repo)
    batch: list[Run] = []
    for log in _readable_logs(repo):
        tally.problems += log.index().problems
        for runs in log.between(start, now + 1):
            numbers.renumber(log, runs)
            batch += runs
            if len(batch) > _BATCH:
                tally.add(batch, repo.policy, links)
                batch = []
    tally.add(batch, repo.policy, links)
    return tally


def _whole_history(repo: Repository, written: list[Link], wants_timeline: bool) -> Tally:
    """Tally the whole history.

    It is too long to read each time, so the tally at the end of each file is cached.
    """
    policy = repo.policy
    links = Links(written)
    numbers = LineNumbers(repo)

    def add(log: Log, tally: Tally, runs: list[Run], problems: list[Problem]) -> None:
        numbers.renumber(log, runs)
        tally.add(runs, policy, links)
        tally.problems = first_problems(tally.problems, problems)

    # A cached tally holds only while all that it was judged by stays the same.
    rules = [
        (each.id, each.needs_green_main, each.max_tokens_per_run) for each in policy.loops.values()
    ]
    judged_by = encode([written, policy.main_branch, rules])
    tally = Tally.empty(0, 0, wants_timeline)
    for log in _readable_logs(repo):
        so_far = encode(tally)
        key = digest(judged_by + so_far)
        tally = log.fold(f"audit {wants_timeline}", key, partial(decode, so_far), partial(add, log))
    return tally

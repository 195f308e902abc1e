"""The log's entries, filtered, and followed as they come."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from loopstate.model.clock import DAY
from loopstate.model.runs import Run
from loopstate.read.values.outcomes import outcome_kind
from loopstate.read.values.targets import target
from loopstate.repository import commit, views
from loopstate.repository.files import Repository


class Filter:
    def __init__(
        self,
        repo: Repository,
        loop: str | None,
        about: str | None,
        outcome: str | None,
        since: float,
        until: float,
    ) -> None:
        self.since, self.until, self._outcome = since, until, outcome
        self._loop = repo.policy.resolve(loop) if loop else None
        self._names = views.files_only(repo).links.names(target(about)) if about else None

    def __call__(self, run: Run) -> bool:
        outcome = self._outcome
        return (
            self.since <= run.at < self.until
            and self._loop in (None, run.loop)
            and (not self._names or not self._names.isdisjoint(map(str.casefold, run.targets)))
            and (
                not outcome
                or outcome.lower() == run.outcome.lower()
                or (outcome_kind(outcome) or None) == run.kind
            )
        )


def listed(repo: Repository, wanted: Filter, limit: int) -> list[Run]:
    """The newest `limit` entries, or with 0 all of them, oldest first."""
    found = _unsynced(repo, wanted)
    for log in reversed(repo.logs()):
        for newest, runs in log.newest_first(wanted.since, wanted.until):
            if limit and len(found) >= limit:
                found = sorted(found, key=_order)[-limit:]
                if newest < found[0].at:
                    break
            found += filter(wanted, runs())
    return sorted(found, key=_order)[-limit:]


def _order(run: Run) -> tuple[float, int]:
    return run.at, run.line


def _unsynced(repo: Repository, wanted: Filter) -> list[Run]:
    lines = (
        commit.unlogged(repo, views.look_anyway(repo, lambda t: t.unwritten_lines()))
        if repo.shares_ledger
        else []
    )
    return [run.but(line=0) for run in repo.log.parse("\n".join(lines).encode()) if wanted(run)]


def follow(repo: Repository, wanted: Filter) -> Iterator[Run]:
    """The entries that arrive from now on. They are told apart by content, so that following
    outlives an archive, a checkout or an editor that replaces the file.
    """
    since = repo.clock() - 2 * DAY

    def current() -> list[Run]:
        fresh = repo.fresh()
        return [
            *filter(wanted, chain.from_iterable(fresh.log.between(since, wanted.until))),
            *_unsynced(fresh, wanted),
        ]

    def arrivals(seen: Counter[tuple[object, ...]]) -> Iterator[Run]:
        while True:
            time.sleep(5 if repo.shares_ledger else 0.25)
            now: Counter[tuple[object, ...]] = Counter()
            for run in current():
                now[run.identity] += 1
                if now[run.identity] > seen[run.identity]:
                    yield run
            seen |= now

    return arrivals(Counter(run.identity for run in current()))

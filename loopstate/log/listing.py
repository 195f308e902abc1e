"""The log's entries, filtered, and followed as they come."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from datetime import tzinfo
from functools import partial

from loopstate.model.clock import DAY, local
from loopstate.model.record import Record
from loopstate.model.results import Instant
from loopstate.model.runs import Run
from loopstate.model.terms import Outcome
from loopstate.read.values.outcomes import outcome_kind
from loopstate.read.values.targets import target
from loopstate.repository import log_keeper, views
from loopstate.repository.files import Repository
from loopstate.system.polling import tries

_MAX_WARNINGS = 10
_MAX_FOLDED = 20_000  # entries that are read to fill a limit
_FOLLOWED_PAST = 2 * DAY  # an entry is dated by its run's start, so a new one can be this old
_PAUSE = 0.25  # seconds between looks
_PAUSE_WITH_FETCH = 5


class ShownEntry(Record):
    NOT_IN_JSON = ("started", "times", "first_at", "is_try")

    at: Instant
    loop: str
    outcome: str
    reason: str | None
    tokens: int | None
    duration_s: float | None
    targets: list[str]
    paths: list[str]
    lease: int | None
    error: str | None
    id: str | None
    line: int  # 0 for an entry that only the shared ledger has so far
    started: bool
    is_try: bool = False
    # If it stands for a row of like refusals, of which it is the last:
    times: int = 1
    first_at: float = 0

    def repetition(self, tz: tzinfo) -> str:
        if self.times == 1:
            return ""
        spelling = "%F %H:%M"
        if local(self.first_at, tz).date() == local(self.at, tz).date():
            spelling = "%H:%M"
        return f"({self.times:,} times since {local(self.first_at, tz).strftime(spelling)})"

    @classmethod
    def of(cls, run: Run) -> ShownEntry:
        return ShownEntry(
            at=Instant(run.at),
            loop=run.loop,
            outcome=run.outcome,
            reason=run.reason or None,
            tokens=run.tokens,
            duration_s=run.duration,
            targets=run.targets,
            paths=run.paths,
            lease=run.lease,
            error=run.error or None,
            id=run.id or None,
            line=run.line,
            started=run.started,
            is_try=run.is_try,
        )


class LogListing(Record):
    runs: list[ShownEntry]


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
        self.since = since
        self.until = until
        self._outcome = outcome
        self._loop: str | None = None
        if loop:
            self._loop = repo.policy.resolve(loop)
        self._target_names: set[str] = set()
        if about:
            self._target_names = views.files_only(repo).links.names(target(about))

    def accepts(self, run: Run) -> bool:
        if not self.since <= run.at < self.until:
            return False
        if self._loop is not None and run.loop != self._loop:
            return False
        if self._target_names and self._target_names.isdisjoint(map(str.casefold, run.targets)):
            return False
        return not self._outcome or _has_outcome(run, self._outcome)


def _has_outcome(run: Run, word: str) -> bool:
    """Say whether a run has this outcome, as written or as another word for the same thing."""
    if word.lower() == run.outcome.lower():
        return True
    return run.kind != Outcome.OTHER and outcome_kind(word) == run.kind


def listed(repo: Repository, wanted: Filter, limit: int) -> LogListing:
    """Return the newest `limit` entries, or with 0 all of them, oldest first."""
    found = _unsynced(repo, wanted)
    for log in reversed(repo.logs()):
        for newest_in_block, read_block in log.newest_first(wanted.since, wanted.until):
            if limit and len(found) >= limit:
                found = _newest(found, limit)
                if newest_in_block < found[0].at:
                    break
            found += filter(wanted.accepts, read_block())
    for problem in repo.log.index().problems[:_MAX_WARNINGS]:
        repo.warn(f"{problem.place}: {problem.message}")
    return LogListing([ShownEntry.of(run) for run in _newest(found, limit)])


def listed_and_folded(repo: Repository, wanted: Filter, limit: int) -> LogListing:
    """List as `listed` does, with a row of like refusals as one entry.

    That way it crowds out no run.
    """
    to_read = 8 * limit
    while True:
        entries = listed(repo, wanted, to_read).runs
        shown = folded(entries)
        if not limit:
            return LogListing(shown)
        if len(shown) > limit or len(entries) < to_read or to_read >= _MAX_FOLDED:
            return LogListing(shown[-limit:])
        to_read = min(8 * to_read, _MAX_FOLDED)


def folded(entries: list[ShownEntry]) -> list[ShownEntry]:
    """Fold each row of like refusals into one entry.

    A loop's next run ends a row of its refusals. Its other refusals, and other loops, do not.
    """
    kept: dict[int, ShownEntry] = {}  # by position
    rows: dict[str, dict[tuple[object, ...], int]] = {}  # by loop: where each row's last entry is
    for position, entry in enumerate(entries):
        if entry.started:
            rows.pop(entry.loop, None)
        else:
            own_rows = rows.setdefault(entry.loop, {})
            alike = (entry.outcome, entry.reason, entry.error, *entry.targets, *entry.paths)
            if alike in own_rows:
                before = kept.pop(own_rows[alike])
                entry = entry.but(times=before.times + 1, first_at=before.first_at or before.at)
            own_rows[alike] = position
        kept[position] = entry
    return list(kept.values())


def _newest(runs: list[Run], limit: int) -> list[Run]:
    oldest_first = sorted(runs, key=lambda run: (run.at, run.line))
    if not limit:
        return oldest_first
    return oldest_first[-limit:]


def _unsynced(repo: Repository, wanted: Filter) -> list[Run]:
    text = "\n".join(views.look_anyway(repo, partial(log_keeper.unwritten_lines, repo)))
    return [run.but(line=0) for run in repo.log.parse(text.encode()) if wanted.accepts(run)]


class Follower:
    """A watch for entries that arrive after it was made.

    Entries are told apart by content, so that following outlives an archive, a checkout or an
    editor that replaces the file.
    """

    def __init__(self, repo: Repository, wanted: Filter) -> None:
        self._repo = repo
        self._wanted = wanted
        self._since = repo.clock() - _FOLLOWED_PAST
        self._seen = Counter(run.identity for run in self._current())

    def arrivals(self) -> Iterator[ShownEntry]:
        """Yield each new entry, without end."""
        pause = _PAUSE
        if self._repo.shares_ledger:
            pause = _PAUSE_WITH_FETCH
        for _ in tries(patience=math.inf, pause=pause):
            # Two entries can be alike, so they are counted.
            present: Counter[tuple[object, ...]] = Counter()
            for run in self._current():
                present[run.identity] += 1
                if present[run.identity] > self._seen[run.identity]:
                    yield ShownEntry.of(run)
            self._seen |= present

    def _current(self) -> list[Run]:
        repo = self._repo.fresh()
        found: list[Run] = []
        for runs in repo.log.between(self._since, self._wanted.until):
            found += filter(self._wanted.accepts, runs)
        return found + _unsynced(repo, self._wanted)

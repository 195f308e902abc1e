"""A run or a refusal, and the rule that counts each run once."""

from __future__ import annotations

from loopstate.model.clock import MINUTE
from loopstate.model.record import Record

SKIPPED, DEFERRED, UNREPORTED, SUPERSEDED = "skipped", "deferred", "unreported", "superseded"
SUCCESS, FAILED, CANCELLED, NO_OP, REPORT_ONLY = (
    "success", "failed", "cancelled", "no-op", "report-only",
)  # fmt: skip
MEASURED, ESTIMATE = "measured", "estimate"
LOG_ROUNDING = 1.5  # the log keeps whole seconds, so a clean handover can seem to overlap
UNGATED = ":"  # starts the key of an entry that has no lease
IDLE = (NO_OP, REPORT_ONLY)
UNFINISHED = (UNREPORTED, SUPERSEDED, CANCELLED)


class Run(Record):
    loop: str
    at: float
    outcome: str = ""  # as written
    kind: str = ""  # one of the outcomes above, or "" for any other word
    tokens: int | None = None
    duration: float | None = None
    line: int = 0
    stamp: str = ""  # the run_id of an entry that loopstate did not write
    id: str = ""
    lease: int | None = None
    slot: float | None = None
    targets: list[str] = []
    paths: list[str] = []
    reason: str = ""
    error: str = ""
    source: str = ""  # of `tokens`: MEASURED, ESTIMATE, or "" for the loop's own word
    cost: float | None = None
    blocked_by: list[str] = []
    retry_at: float | None = None
    replaces: str = ""  # the id of the line that this late result replaces
    also: str = ""  # the run_id under which the agent logged this run itself
    unlogged: bool = False  # the agent's entry is the run's only line
    repeated: bool = False  # an earlier entry of its loop has the same run_id
    in_table: bool = False
    claims_changed: bool = False  # it did not hold all of its claims throughout
    own_pause: bool = False  # for a `paused` refusal: the kill switch was not the cause

    @property
    def key(self) -> str:
        if self.lease is not None and self.id:
            return self.replaces or self.id
        return f"{UNGATED}{self.stamp} {self.line}" if self.repeated else UNGATED + self.stamp

    @property
    def identity(self) -> tuple[object, ...]:
        """What stays the same when an entry moves to another line or file."""
        return self.loop, self.at, self.tokens, self.outcome, self.id

    @property
    def end(self) -> float:
        return self.at + (self.duration or 0)

    @property
    def started(self) -> bool:
        return self.kind not in (SKIPPED, DEFERRED)


class Result(Record):
    """How a run ended, as its caller tells it."""

    outcome: str | None = None
    kind: str = ""
    tokens: int | None = None
    source: str = ""
    cost: float | None = None
    error: str = ""
    reason: str = "ok"
    extra: dict[str, object] = {}  # further fields for the log line


class Report(Record):
    """A call of `finish`. If the shared ledger is out of reach, it is kept and sent later."""

    loop: str
    lease: int
    result: Result
    at: float
    id: str  # for its log line, should it come too late
    by_driver: bool = False


def admit(recent: list[Run], run: Run, keep: int) -> tuple[Run, Run | None]:
    """Add a run to its loop's newest runs.

    Returns the run as it now counts, and the earlier version of it that no longer does.
    """
    earlier = None
    if recent and (run.at <= recent[-1].end + MINUTE or run.also):
        for index in range(len(recent) - 1, -1, -1):
            if merged := _merge(recent[index], run):
                earlier, run = recent.pop(index), merged
                break
    recent.append(run)
    if len(recent) > 1 and run.at < recent[-2].at:
        recent.sort(key=lambda r: r.at)
    del recent[:-keep]
    return run, earlier


def _merge(old: Run, new: Run) -> Run | None:
    """Both entries as one run, if they are one."""
    if old.lease is not None and new.lease is not None:
        if old.key != new.key:
            return None
        later = old.kind in (UNREPORTED, CANCELLED) and new.kind != UNREPORTED
        return new if later or (new.also and not old.also) else old
    if old.lease is not None:
        # Agents round their times, and log just after `finish` as well as just before it.
        within = old.at - old.at % MINUTE <= new.at <= old.end + MINUTE
        return with_own_entry(old, new) if (old.also == new.stamp if old.also else within) else None
    if new.lease is not None and (
        new.also == old.stamp if new.also else new.at < old.at <= new.end
    ):
        return with_own_entry(new, old)
    return None


def with_own_entry(gated: Run, own: Run) -> Run:
    """A gated run, completed by the entry that its agent wrote."""
    run = gated.but(also=own.stamp)
    if own.tokens is not None and (
        gated.source == ESTIMATE
        or gated.tokens is None
        or (not gated.source and own.tokens > (gated.tokens or 0))
    ):
        run.tokens, run.source = own.tokens, ""
    if gated.kind == UNREPORTED or (gated.kind, own.kind) == (SUCCESS, FAILED):
        run.outcome, run.kind, run.error = own.outcome, own.kind, own.error
    return run

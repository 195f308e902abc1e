"""A run or a refusal, as the log and the ledger know it."""

from __future__ import annotations

from loopstate.model.clock import DAY
from loopstate.model.failures import Cause, Failure
from loopstate.model.proposals import Proposal
from loopstate.model.record import Record
from loopstate.model.terms import Outcome, Reason, TokenSource

LOG_ROUNDING = 1.5  # the log keeps whole seconds, so a clean handover can seem to overlap
UNGATED = ":"  # starts the key of an entry that has no lease
MAX_OWN_COMMITS = 20  # that are remembered of one run
MAX_SUMMARY = 4000  # characters
MAX_USD = 1e9  # of one run
AT_LINE = ", line "  # in the stamp of an entry that gives a date and no time
REFUSED = (Outcome.SKIPPED, Outcome.DEFERRED)
IDLE = (Outcome.NO_OP, Outcome.REPORT_ONLY)
UNFINISHED = (Outcome.UNREPORTED, Outcome.SUPERSEDED, Outcome.CANCELLED)
RESULT_MAY_COME = (Outcome.UNREPORTED, Outcome.CANCELLED)  # a late `finish` replaces these


class Run(Record):
    loop: str
    at: float
    outcome: str = ""  # as written
    kind: Outcome = Outcome.OTHER
    tokens: int | None = None
    duration: float | None = None
    line: int = 0
    stamp: str = ""  # the run_id of an entry that loopstate did not write
    id: str = ""
    lease: int | None = None
    slot: float | None = None
    targets: list[str] = []
    paths: list[str] = []
    reason: str = ""  # as written: others' entries have reasons of their own
    error: str = ""
    error_kind: str = ""  # a digest that tells failures apart whose errors read the same
    token_source: TokenSource = TokenSource.REPORTED
    cost: float | None = None
    blocked_by: list[str] = []
    retry_at: float | None = None
    replaces: str = ""  # the id of the line that this late result replaces
    agent_entry_id: str = ""  # the run_id under which the agent logged this run itself
    unlogged: bool = False  # the agent's entry is the run's only line
    repeated: bool = False  # an earlier entry of its loop has the same run_id
    in_table: bool = False
    claims_changed: bool = False  # it did not hold all of its claims throughout
    own_pause: bool = False  # for a `paused` refusal: the kill switch was not the cause
    cause: Cause | None = None  # of a failure that was not the loop's own
    agent: str = ""
    supervised: bool = False  # its line in the log shows that we started its command
    is_try: bool = False  # only its spend counts
    changed: list[str] | None = None  # the targets that git saw it change, if git was watching
    denied: list[str] = []  # the entries of `allow` that its agent lacked

    @property
    def key(self) -> str:
        """What all entries about one run have in common."""
        if self.lease is not None and self.id:
            return self.replaces or self.id
        if self.repeated:
            return f"{UNGATED}{self.stamp} {self.line}"
        return UNGATED + self.stamp

    @property
    def identity(self) -> tuple[object, ...]:
        """What stays the same when an entry moves to another line or file."""
        return self.loop, self.at, self.tokens, self.outcome, self.id

    @property
    def latest_start(self) -> float:
        """The latest time at which it may have started.

        An entry with a date alone may be from any time of that day.
        """
        if AT_LINE in self.stamp:
            return self.at + DAY - 1
        return self.at

    @property
    def end(self) -> float:
        return self.at + (self.duration or 0)

    @property
    def started(self) -> bool:
        return self.kind not in REFUSED

    @property
    def went_well(self) -> bool:
        return self.kind not in (Outcome.FAILED, Outcome.RATE_LIMITED, *UNFINISHED)

    @property
    def is_charged(self) -> bool:
        """Whether it counts toward the caps.

        A run that the provider turned away before it spent anything does not.
        """
        return self.kind != Outcome.RATE_LIMITED or bool(self.tokens)

    @property
    def is_attempt(self) -> bool:
        return self.kind not in IDLE and not self.cause

    @property
    def changed_targets(self) -> list[str]:
        """The targets that it changed.

        Unless git has told, any attempt may have changed them all.
        """
        if self.changed is not None:
            return self.changed
        return self.targets if self.is_attempt else []


class Result(Record):
    """How a run ended, as its caller tells it."""

    outcome: str | None = None
    kind: Outcome = Outcome.OTHER
    tokens: int | None = None
    token_source: TokenSource = TokenSource.REPORTED
    cost: float | None = None
    error: str = ""
    error_kind: str = ""
    reason: Reason = Reason.OK
    extra: dict[str, object] = {}  # further fields for the log line
    summary: str = ""  # for the loops that come after, and whoever reviews its proposal
    failure: Failure | None = None  # why it failed, if its agent's adapter can tell
    agent: str = ""  # such as "claude-code", if it is known
    commits: list[str] = []  # that the run made
    branches: dict[str, bool] | None = None  # whether it changed each, if git was watching
    denied: list[str] = []  # the entries of `allow` that its agent lacked
    proposal: Proposal | None = None

    @property
    def gives_up(self) -> bool:
        """Whether it says that what the run has left is no finished fix."""
        return self.kind == Outcome.FAILED or (self.outcome or "").lower().startswith("escalat")


class Report(Record):
    """A call of `finish`. If the shared ledger is out of reach, it is kept and sent later."""

    loop: str
    lease: int
    result: Result
    at: float
    id: str  # for its log line, should it come too late
    by_driver: bool = False

"""For each loop: its last result, and whether it will run, why not, and until when."""

from __future__ import annotations

from loopstate.decide import breaker, pauses, scheduling
from loopstate.decide.scheduling import Newness
from loopstate.decide.situation import Refusal, Situation
from loopstate.model.policy import Loop
from loopstate.model.reasons import traits
from loopstate.model.record import Record
from loopstate.model.results import Instant, Message, instant
from loopstate.model.runs import Run
from loopstate.model.terms import Level, Mode, Outcome, Reason, Watch
from loopstate.model.word import Word
from loopstate.model.wording import one_line
from loopstate.runner.outlook import Outlook, outlooks

_NEWNESS = {
    Newness.NEW: "it is new, so the scheduler waits for its next slot",
    Newness.EDITED: "its cadence was edited, so the scheduler waits for its next slot",
}


class Hindrance(Word):
    """What keeps a loop from running, besides the gate's refusals."""

    DAMAGE = "damage"
    RETRY = "retry"
    TURN = "turn"
    NO_COMMAND = "no-command"
    NO_SCHEDULER = "no-scheduler"


class LastResult(Record):
    NOT_IN_JSON = ("kind",)

    outcome: str
    at: Instant
    ended_at: Instant
    lease: int | None
    reason: str | None
    error: str | None
    kind: Outcome
    has_output: bool = False  # for `log --show`, on this machine


class LoopStatus(Record):
    NOT_IN_JSON = ("can_be_started", "running_since")

    id: str
    name: str
    declared: bool
    level: Level | None
    cadence: str | None
    every_seconds: int | None
    daily_tokens: int | None
    max_runs_per_day: int | None
    tokens_today: int
    tokens_reserved: int
    runs_today: int
    paused: bool
    can_be_started: bool
    paused_until: Instant | None = None
    lease: int | None = None
    running_since: Instant | None = None
    last_run: Instant | None = None
    last_result: LastResult | None = None
    next_run: Instant | None = None  # with a `when`, it runs then only if there is work
    next_mode: Mode | None = None
    next_is_trial: bool = False
    waits_for: Reason | Newness | Hindrance | None = None  # what puts that time off
    why: Message | None = None  # the same in words, with what to do
    when: list[Watch] = []
    idle_at: Instant | None = None  # when it last found no work, unless it has run since


def loop_statuses(situation: Situation, checkout: str = "") -> list[LoopStatus]:
    """List the loops' statuses in order of priority.

    `checkout` is where a scheduler would run the commands.
    """
    loops = situation.policy.by_priority()
    ahead = outlooks(situation, loops)
    statuses = []
    for loop in loops:
        shown = _so_far(situation, loop)
        _add_next_run(shown, situation, loop, ahead[loop.id])
        _add_why(shown, ahead[loop.id])
        if shown.next_run == situation.now and loop.can_be_started and not shown.lease:
            _add_turn(shown, situation, loop, checkout)
        statuses.append(shown)
    return statuses


def _so_far(situation: Situation, loop: Loop) -> LoopStatus:
    pause = pauses.refusal(situation, loop)
    shown = LoopStatus(
        id=loop.id,
        name=loop.name,
        declared=loop.declared,
        level=loop.level,
        cadence=loop.cadence_text or None,
        every_seconds=None,
        daily_tokens=loop.daily_tokens,
        max_runs_per_day=loop.max_runs_per_day,
        tokens_today=situation.history.tokens_today(loop.id),
        tokens_reserved=0,
        runs_today=situation.history.runs_today(loop.id),
        paused=pause is not None,
        can_be_started=loop.can_be_started,
        when=[condition.watch for condition in loop.when],
    )
    if pause:
        shown.paused_until = instant(pause.retry_at)
    if loop.cadence:
        shown.every_seconds = loop.cadence.every
    lease = situation.ledger.run_of(loop.id)
    if lease:
        shown.lease = lease.number
        shown.running_since = Instant(lease.started)
        shown.tokens_reserved = lease.reserved
    runs = situation.history.past(loop.id, situation.now)
    if runs:
        set_last_run(shown, runs[-1])
    idle = situation.ledger.idle.get(loop.id)
    if idle and loop.when and idle.at >= (shown.last_run or 0):
        shown.idle_at = Instant(idle.at)
    return shown


def set_last_run(shown: LoopStatus, run: Run) -> None:
    shown.last_run = Instant(run.at)
    shown.last_result = LastResult(
        outcome=one_line(run.outcome, 40),
        at=Instant(run.at),
        ended_at=Instant(run.end),
        lease=run.lease,
        reason=None,
        error=one_line(run.error) or None,
        kind=run.kind,
    )
    if run.reason and run.reason != Reason.OK:
        shown.last_result.reason = one_line(run.reason, 100)


def _add_next_run(shown: LoopStatus, situation: Situation, loop: Loop, outlook: Outlook) -> None:
    if outlook.at is None:
        return
    if loop.falls_due or outlook.refusals:  # otherwise it runs whenever it is asked for
        shown.next_run = Instant(outlook.at)
    shown.next_mode = Mode.ACT
    if outlook.why_report_only:
        shown.next_mode = Mode.REPORT_ONLY
        if not loop.only_reports:
            shown.why = Message(f"it may only report, because {outlook.why_report_only}")
    shown.next_is_trial = not shown.lease and breaker.of_failures(situation, loop.id) is not None


def _add_why(shown: LoopStatus, outlook: Outlook) -> None:
    """Add to a loop's status what it waits for, and why.

    Its schedule is named only if nothing else is in the way.
    """
    obstacles = [each for each in outlook.refusals if not traits(each.reason).is_schedule]
    if outlook.at is None and not obstacles:
        obstacles = outlook.refusals[-1:]
    if obstacles:
        decisive = obstacles[0]
        if outlook.at is None and obstacles[-1].reason != decisive.reason:
            decisive = obstacles[-1]
        shown.waits_for = decisive.reason
        shown.why = _in_words(decisive)
        if shown.lease and not shown.paused:
            shown.why = Message(f"once this run has ended, {shown.why}")
    elif outlook.newness:
        shown.waits_for = outlook.newness
        shown.why = Message(_NEWNESS[outlook.newness])
    elif outlook.awaits_cue:
        shown.waits_for = Reason.DEPENDENCY
        shown.why = Message("it has no cadence, and starts after a good run of the loop before it")
    elif outlook.awaits_retry:
        shown.waits_for = Hindrance.RETRY
        shown.why = Message("it was deferred, and the scheduler asks again then")
    elif any(each.reason == Reason.OUTSIDE_WINDOW for each in outlook.refusals):
        shown.waits_for = Reason.OUTSIDE_WINDOW


def _in_words(refusal: Refusal) -> Message:
    if refusal.reason == Reason.MAIN_RED:  # the rest tells a caller when to try again
        return Message(refusal.headline)
    return Message(refusal.message)


def _add_turn(shown: LoopStatus, situation: Situation, loop: Loop, checkout: str) -> None:
    occupant = scheduling.occupant(situation, loop, scheduling.request_for(loop, checkout))
    if occupant:
        shown.waits_for = Hindrance.TURN
        shown.why = Message(f"{occupant} is at work in this checkout, and they take turns")


def stopped_by_damage(shown: LoopStatus, complaint: str) -> LoopStatus:
    return shown.but(
        next_run=None,
        next_mode=None,
        next_is_trial=False,
        waits_for=Hindrance.DAMAGE,
        why=Message(complaint),
    )

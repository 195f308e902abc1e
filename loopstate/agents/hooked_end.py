"""Finish a hook's tick when its work is over, with what it really spent."""

from __future__ import annotations

import contextlib
import time

from loopstate.agents import hooked_run
from loopstate.agents.adapter import adapter_for
from loopstate.agents.events import HookEvent, Moment
from loopstate.agents.hooked_run import HookedRun, ended
from loopstate.agents.memory import Memory
from loopstate.agents.readings import TurnEnd
from loopstate.gate import holding
from loopstate.model.errors import LeaseLost
from loopstate.model.runs import Result
from loopstate.model.session import Session
from loopstate.model.terms import Outcome, Reason, TokenSource
from loopstate.repository.files import Repository
from loopstate.store.records import Unreachable
from loopstate.system import files
from loopstate.system.clock import Clock
from loopstate.system.polling import tries

_PATIENCE = 1.5  # seconds


def hear(event: HookEvent, clock: Clock, memory: Memory) -> None:
    """The model has stopped, or the turn or the session has ended."""
    with memory.lock():
        session = memory.session()
        tick = hooked_run.load(memory.run_file)
        if event.moment == Moment.STOP and not session.loop:
            memory.remember(session.but(persons_tasks=event.running_tasks))
        if tick and _is_over(tick, event, session):
            finish(Repository(memory.site, clock), memory, tick, _end_told(event, tick))
        elif tick:
            hooked_run.save(memory.run_file, tick)
        if event.closes_session:
            memory.remember(Session(prompts=session.prompts))  # a resumed /loop goes on
            memory.tidy()


def _is_over(tick: HookedRun, event: HookEvent, session: Session) -> bool:
    if event.moment == Moment.END:
        return True
    tick.stopped_at = time.time()
    tick.running_tasks = [task for task in event.running_tasks if task not in session.persons_tasks]
    if tick.running_tasks:
        return False
    if not tick.client:
        return True
    # Another hook may yet make the turn go on. We wait if the transcript or an exit will tell.
    return not (tick.client.is_headless or adapter_for(event.agent).MARKS_TURN_END)


def _end_told(event: HookEvent, tick: HookedRun) -> TurnEnd | None:
    """An error that comes to light only as the session closes has not hurt a finished turn."""
    if event.closes_session and tick.stopped_at:
        return None
    return event.end


def finish(repo: Repository, memory: Memory, tick: HookedRun, end: TurnEnd | None = None) -> None:
    await_last_lines(tick)
    counted_until = time.time()
    tick.result = tick.result or _result(tick, end)
    hooked_run.save(memory.run_file, tick)  # a client that is leaving may kill this hook
    try:
        with contextlib.suppress(LeaseLost):  # someone else has ended the run
            holding.finish(repo, tick.loop, tick.lease, _charged(tick, tick.result), by_driver=True)
    except Unreachable:  # the result is kept, for the next write to send
        _forget_tick(memory, counted_until)
        raise
    _forget_tick(memory, counted_until)


def _forget_tick(memory: Memory, counted_until: float) -> None:
    memory.remember(memory.session().but(counted_until=counted_until))
    files.remove(memory.run_file)
    files.remove(memory.call_log)


def await_last_lines(tick: HookedRun) -> None:
    """A client writes its transcript a moment after it fires its hooks."""
    is_coming = tick.client and adapter_for(tick.transcripts.agent).MARKS_TURN_END
    for _ in tries(_PATIENCE, pause=0.05):
        tick.transcripts.catch_up()
        if tick.transcripts.end or tick.is_sent_back or not is_coming:
            return


def _result(tick: HookedRun, told: TurnEnd | None) -> Result:
    ends = [end for end in (tick.transcripts.end, told) if end]
    for end in ends:
        if end.fault:
            result = ended(Outcome.FAILED, Reason.AGENT_ERROR, end.fault.why)
            return result.but(failure=end.fault.failure)
    if tick.stopped_at is None or any(end.interrupted for end in ends):
        return ended(Outcome.CANCELLED, Reason.SIGNAL, "the agent was stopped in mid-turn")
    return Result()


def _charged(tick: HookedRun, result: Result) -> Result:
    transcripts = tick.transcripts
    bill = transcripts.bill
    result = result.but(agent=transcripts.agent)
    if not bill.classes and result.failure:  # the provider refused its first request
        return result.but(tokens=0, token_source=TokenSource.MEASURED)
    if not bill.classes:
        return result
    source = TokenSource.MEASURED
    if transcripts.hides_spend or result.reason == Reason.SIGNAL:  # a request may have been open
        source = TokenSource.PARTIAL
    usage: dict[str, object] = {"usage": bill.classes}
    return result.but(tokens=bill.counted, token_source=source, cost=bill.usd(), extra=usage)

"""Finish a hooked run when its work is over, with what it really spent."""

from __future__ import annotations

import contextlib
import time

from loopstate.agents import hooked_run
from loopstate.agents.adapter import adapter_for
from loopstate.agents.events import HookEvent, Moment
from loopstate.agents.hooked_run import HookedRun, ended
from loopstate.agents.memory import LEFT_TASK, Memory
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
    """Act on the news that the model has stopped, or that the turn or the session has ended."""
    with memory.lock():
        session = memory.session()
        hooked = hooked_run.load(memory.run_file)
        if event.moment == Moment.STOP and not session.loop:
            memory.remember(session.but(persons_tasks=event.running_tasks))
        if hooked and event.closes_session:
            for task in hooked.running_tasks:
                memory.note_owner(LEFT_TASK, task, hooked.loop)
        if hooked and _is_over(hooked, event, session):
            finish(Repository(memory.site, clock), memory, hooked, _end_told(event, hooked))
        elif hooked:
            hooked_run.save(memory.run_file, hooked)
        if event.closes_session:
            memory.remember(Session(prompts=session.prompts))  # a resumed /loop goes on
            memory.tidy()


def _is_over(hooked: HookedRun, event: HookEvent, session: Session) -> bool:
    if event.moment == Moment.END:
        return True
    hooked.stopped_at = time.time()
    hooked.running_tasks = [
        task for task in event.running_tasks if task not in session.persons_tasks
    ]
    if hooked.running_tasks:
        return False
    if not hooked.client:
        return True
    # Another hook may yet make the turn go on. We wait if the transcript or an exit will tell.
    return not (hooked.client.is_headless or adapter_for(event.agent).MARKS_TURN_END)


def _end_told(event: HookEvent, hooked: HookedRun) -> TurnEnd | None:
    """Take the turn's end from the event.

    An error that comes to light only as the session closes has not hurt a finished turn.
    """
    if event.closes_session and hooked.stopped_at:
        return None
    return event.end


def finish(repo: Repository, memory: Memory, hooked: HookedRun, end: TurnEnd | None = None) -> None:
    await_last_lines(hooked)
    counted_until = time.time()
    hooked.result = hooked.result or _result(hooked, end)
    hooked_run.save(memory.run_file, hooked)  # a client that is leaving may kill this hook
    try:
        with contextlib.suppress(LeaseLost):  # someone else has ended the run
            holding.finish(
                repo, hooked.loop, hooked.lease, _charged(hooked, hooked.result), by_driver=True
            )
    except Unreachable:  # the result is kept, for the next write to send
        _forget_run(memory, counted_until)
        raise
    _forget_run(memory, counted_until)


def _forget_run(memory: Memory, counted_until: float) -> None:
    memory.remember(memory.session().but(counted_until=counted_until))
    files.remove(memory.run_file)
    files.remove(memory.call_log)


def await_last_lines(hooked: HookedRun) -> None:
    """Wait for the turn's end to be written.

    A client writes its transcript a moment after it fires its hooks.
    """
    is_coming = hooked.client and adapter_for(hooked.transcripts.agent).MARKS_TURN_END
    for _ in tries(_PATIENCE, pause=0.05):
        hooked.transcripts.catch_up()
        if hooked.transcripts.end or hooked.is_sent_back or not is_coming:
            return


def _result(hooked: HookedRun, told: TurnEnd | None) -> Result:
    ends = [end for end in (hooked.transcripts.end, told) if end]
    for end in ends:
        if end.fault:
            result = ended(Outcome.FAILED, Reason.AGENT_ERROR, end.fault.why)
            return result.but(failure=end.fault.failure)
    if hooked.stopped_at is None or any(end.interrupted for end in ends):
        return ended(Outcome.CANCELLED, Reason.SIGNAL, "the agent was stopped in mid-turn")
    return Result()


def _charged(hooked: HookedRun, result: Result) -> Result:
    transcripts = hooked.transcripts
    bill = transcripts.bill
    result = result.but(agent=transcripts.agent)
    if not bill.classes and result.failure:  # the provider refused its first request
        return result.but(tokens=0, token_source=TokenSource.MEASURED)
    if not bill.classes:
        return result
    source = TokenSource.MEASURED
    if transcripts.hides_spend or result.reason == Reason.SIGNAL:  # a request may have been open
        source = TokenSource.PARTIAL
    extra = bill.for_the_log
    return result.but(tokens=bill.counted, token_source=source, cost=bill.usd(), extra=extra)

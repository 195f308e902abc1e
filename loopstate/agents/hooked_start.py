"""Answer a prompt's hook: tell a loop's prompt from a person's, and ask the gate about a loop's."""

from __future__ import annotations

import os
import time

from loopstate.agents import hooked_end, hooked_run, prompts, run_sessions
from loopstate.agents.adapter import adapter_for
from loopstate.agents.briefing import briefing
from loopstate.agents.events import HookAnswer, HookCall, HookEvent, why_failed
from loopstate.agents.hooked_run import HookedRun
from loopstate.agents.memory import Memory
from loopstate.agents.tally import CallTally
from loopstate.agents.transcripts import Transcripts
from loopstate.decide import leases, pauses
from loopstate.decide.situation import Request
from loopstate.gate import admission
from loopstate.gate.admission import Admission, Decision
from loopstate.inbox import notifier
from loopstate.model.claims import Claim
from loopstate.model.errors import LoopstateError, NeedsWsl
from loopstate.model.reasons import traits
from loopstate.model.session import Session
from loopstate.model.terms import Driver
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.system.startup import ON_WINDOWS


def answer(event: HookEvent, call: HookCall, memory: Memory) -> HookAnswer:
    if call.loop and call.lease is not None:
        return _under_a_lease(event, Repository(memory.site, call.clock), call.loop, call.lease)
    if event.finished_task is not None:
        return _hear_of_task(event, memory)
    if _is_from_another_hook(memory):
        return _hear_of_task(event, memory)
    at_work = _loop_in_mid_turn(event, memory)
    if at_work:
        return _in_mid_turn(event, Repository(memory.site, call.clock), at_work)
    loop = call.loop or prompts.repeated_loop(event.prompt, memory)
    if not loop:
        repo = Repository(memory.site, call.clock)
        loop = prompts.named_loop(event.prompt, repo)
        if not loop:
            return _of_no_loop(event, repo, memory)
    if ON_WINDOWS:
        return HookAnswer(denial=str(NeedsWsl(f"The loop {loop}")))
    try:
        with memory.lock():
            answered = _gate(event, call, memory, loop)
            memory.tidy_lock()
            return answered
    except Exception as error:  # to let the prompt pass would be a run that nothing has granted
        return HookAnswer(denial=why_failed(error))


def _under_a_lease(event: HookEvent, repo: Repository, name: str, lease: int) -> HookAnswer:
    loop = repo.sound_loop(name)
    situation = views.current(repo)
    if event.finished_task is None:  # the news of a task may come after the agent's own `finish`
        leases.require_valid(situation, loop.id, lease)
    pause = pauses.refusal(situation, loop)
    if pause:
        return HookAnswer(denial=f"{loop.id}: {pause.message}")
    sessions_file = os.environ.get(run_sessions.VARIABLE)
    if not sessions_file:
        return HookAnswer()
    call_log = f"{sessions_file}.{os.path.basename(event.session)}"
    named = run_sessions.NamedSession(event.agent, event.session, event.transcript or call_log)
    run_sessions.add(sessions_file, named)
    return HookAnswer(call_log=call_log)


def _hear_of_task(event: HookEvent, memory: Memory) -> HookAnswer:
    """Note that a background task has ended.

    The turn that follows belongs to whoever started the task.
    """
    if memory.is_empty:
        return HookAnswer()
    with memory.lock():
        session = memory.session()
        hooked = hooked_run.load(memory.run_file)
        is_a_persons = event.finished_task in session.persons_tasks
        if hooked:
            hooked = hooked.but(
                stopped_at=None, person_speaks=hooked.person_speaks and is_a_persons
            )
            hooked.running_tasks = [id for id in hooked.running_tasks if id != event.finished_task]
            hooked_run.save(memory.run_file, hooked)
        elif is_a_persons:
            session = session.but(loop=None, only_schedules=False)
        if session.loop and not (hooked and hooked.person_speaks):
            session = session.but(turn=event.turn)
        memory.remember(session)
    return HookAnswer()


def _loop_in_mid_turn(event: HookEvent, memory: Memory) -> str | None:
    """Return the loop into whose unfinished turn this prompt is fed, if there is one."""
    session = memory.session()
    if event.turn and session.turn:
        return session.loop if event.turn == session.turn else None
    hooked = hooked_run.load(memory.run_file)
    if not hooked or not hooked.client or hooked.stopped_at or hooked.person_speaks:
        return None
    from loopstate.agents import clients

    if not adapter_for(event.agent).TELLS_OF_INTERRUPTS or not clients.is_alive(hooked.client):
        return None
    time.sleep(adapter_for(event.agent).TRANSCRIPT_LAG)
    hooked.transcripts.catch_up()
    return None if hooked.transcripts.end else hooked.loop


def _in_mid_turn(event: HookEvent, repo: Repository, at_work: str) -> HookAnswer:
    """Answer a prompt that joins a loop's turn. It stays that loop's, so no run may start."""
    named = prompts.named_loop(event.prompt, repo)
    if named:
        return HookAnswer(denial=f"SKIP {named}: {at_work} is still at work in this session")
    return HookAnswer(
        for_person=f"this turn is {at_work}'s, and stays under its rules until it ends. "
        "To take over, interrupt it first."
    )


def _is_from_another_hook(memory: Memory) -> bool:
    """Say whether a hook sent this prompt.

    Some agents pass a hook's reason for going on as if a person had typed it.
    """
    hooked = hooked_run.load(memory.run_file)
    if not hooked or not hooked.stopped_at or not hooked.client:
        return False
    from loopstate.agents import clients

    if hooked.client.is_headless:
        return clients.is_alive(hooked.client)
    hooked_end.await_last_lines(hooked)
    return hooked.is_sent_back


def _end_earlier_run(repo: Repository, memory: Memory, for_person: bool) -> HookedRun | None:
    """Finish an interrupted turn's run, which fires no hook. Return it if its tasks go on."""
    hooked = hooked_run.load(memory.run_file)
    if (
        hooked
        and hooked.running_tasks
        and leases.valid(views.current(repo), hooked.loop, hooked.lease)
    ):
        hooked_run.save(
            memory.run_file, hooked.but(person_speaks=for_person or hooked.person_speaks)
        )
        return hooked
    try:
        if hooked:  # it stays if it cannot be logged, but must not hold up the person then
            hooked_end.finish(repo, memory, hooked.but(person_speaks=for_person))
    finally:
        memory.remember(memory.session().but(loop=None, only_schedules=False))
    return None


def _of_no_loop(event: HookEvent, repo: Repository, memory: Memory) -> HookAnswer:
    if not memory.is_empty:
        with memory.lock():
            if _nobody_typed(event, memory.session()):
                return HookAnswer()
            _end_earlier_run(repo, memory, for_person=True)
    if not prompts.is_loop_command(event.prompt) or not repo.reader.found_files:
        return HookAnswer()
    return HookAnswer(
        for_person="this /loop matches no loop in LOOP.md, so nothing gates or guards it. "
        "If it is one of them, start its text with [loop: NAME]."
    )


def _nobody_typed(event: HookEvent, session: Session) -> bool:
    """Say whether no person typed this prompt.

    Then another hook has sent the agent back to the work of a run that is logged already.
    """
    if not session.loop or event.last_typed_at is None:
        return False
    return event.last_typed_at < session.counted_until


def _gate(event: HookEvent, call: HookCall, memory: Memory, name: str) -> HookAnswer:
    repo = Repository(memory.site, call.clock)
    had_a_run = os.path.exists(memory.run_file)
    try:
        busy = _end_earlier_run(repo, memory, for_person=False)
        if had_a_run:  # its end may have changed the files
            repo = repo.fresh()
        loop = repo.sound_loop(name).id
    except (LoopstateError, OSError):
        notifier.start(repo)  # the loop has stopped, and nobody may be watching
        raise
    if busy:
        return HookAnswer(denial=f"SKIP {loop}: {busy.loop}'s tasks still run in this session")
    session = memory.session().but(loop=loop, turn=event.turn)
    is_command = prompts.is_loop_command(event.prompt)
    if is_command:
        prompts.remember_command(event.prompt, loop, memory)
    granted = begin(event, repo, memory, session)
    if granted.lease:
        return HookAnswer(for_agent=briefing(granted.lease), call_log=memory.call_log)
    refusal = refusal_text(granted.decision)
    if not is_command or not traits(granted.decision.reason).is_nothing_to_do:
        return HookAnswer(denial=refusal)
    memory.remember(session.but(only_schedules=True))
    return HookAnswer(
        for_agent=f"loopstate: {loop} is not to run now. Schedule it, and do nothing else.",
        for_person=f"{refusal.splitlines()[0]}. It is only scheduled.",
    )


def refusal_text(decision: Decision) -> str:
    return f"{decision.decision.upper()} {decision.loop} ({decision.reason}): {decision.message}"


def begin(
    event: HookEvent, repo: Repository, memory: Memory, session: Session, goes_on: bool = False
) -> Admission:
    """Ask the gate. With `goes_on`, it is for more of a turn whose run has been logged."""
    from loopstate.agents import clients, watcher
    from loopstate.guard import hook_files

    assert session.loop
    since, named = time.time(), event.transcript or memory.call_log
    if goes_on:
        since, named = session.counted_until, session.transcript
    request = Request(Claim(session.loop), manual=goes_on, driver=Driver.HOOK, agent=event.agent)
    granted = admission.ask(repo, request)
    if not granted.lease:
        return granted
    hook_files.restore(repo)
    transcripts = Transcripts(event.agent, event.session, since, CallTally(), named)
    if not goes_on:
        transcripts.skip_the_past()
    hooked = HookedRun(session.loop, granted.lease.number, transcripts, granted.lease.target)
    if not repo.clock.pretends:
        hooked.client = clients.calling(event)
    hooked_run.save(memory.run_file, hooked)
    memory.remember(session.but(transcript=named))
    if hooked.client:
        watcher.start(repo.site, event.session, hooked.lease)
    return granted

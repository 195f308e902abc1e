"""Wait out the provider: a usage limit until its reset, and a passing fault by backing off."""

from __future__ import annotations

from loopstate.decide.situation import Refusal, Situation
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.failures import Cause
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.ledger import Hold
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.model.runs import UNFINISHED, Run
from loopstate.model.terms import Outcome, Reason, Verdict

FIRST_WAIT = 5 * MINUTE
LONGEST_WAIT = HOUR  # unless the provider names the reset of a usage limit
_LATEST_RESET = 32 * DAY  # some allowances are monthly
_WORTH_TELLING = 6 * HOUR  # longer than the usual five-hour limit


def agent_of(situation: Situation, loop: str) -> str:
    """Name the loop's agent, by its settings or else by its recent runs.

    It is "" if nothing tells.
    """
    declared = situation.policy.loops.get(loop)
    if declared and declared.named_agent:
        return declared.named_agent
    seen = [run.agent for run in situation.history.past(loop, situation.now) if run.agent]
    return seen[-1] if seen else ""


def holds_on(situation: Situation, loop: Loop, agent: str = "") -> list[Hold]:
    """List the holds that bind the loop now. `agent` is one that the caller is to start."""
    agent = agent or agent_of(situation, loop.id)
    holds = list(situation.ledger.holds)
    if agent:  # `resume` cannot end another repository's hold, so it sets that aside
        resumed = max(situation.ledger.resumed_at.get(each, 0) for each in (loop.id, EVERY_LOOP))
        holds += [hold for hold in situation.elsewhere.holds if hold.since > resumed]
    return [hold for hold in holds if situation.now < hold.until and _binds(hold, loop.id, agent)]


def _binds(hold: Hold, loop: str, agent: str) -> bool:
    if hold.agent:
        return hold.agent == agent
    return hold.loop == loop


def refusal(situation: Situation, loop: Loop, agent: str = "") -> Refusal | None:
    holds = holds_on(situation, loop, agent)
    if not holds:
        return None
    hold = max(holds, key=lambda each: each.until)
    message = (
        f"{describe(situation, hold)}\n"
        f"it waits until {situation.when(hold.until)}; `loopstate resume {loop.id}` ends the wait"
    )
    return Refusal(Verdict.DEFER, Reason.RATE_LIMIT, message, retry_at=hold.until)


def describe(situation: Situation, hold: Hold) -> str:
    since = situation.when(hold.since)
    if hold.cause == Cause.OUTAGE:
        return f"the provider has been busy or out of reach since {since}"
    return f"{hold.agent or 'its agent'} reached its usage limit at {since}"


def holds_after(situation: Situation, run: Run) -> list[Hold]:
    """Work out the holds once a run has ended.

    One that has run out stays, until a run gets through.
    """
    holds = situation.ledger.holds
    if run.kind in UNFINISHED or not (holds or run.kind == Outcome.RATE_LIMITED):
        return holds
    agent = run.agent or agent_of(situation, run.loop)
    if run.kind != Outcome.RATE_LIMITED:
        # A run that was already under way says nothing about the provider now.
        return [hold for hold in holds if not _binds(hold, run.loop, agent) or run.at < hold.since]
    new = Hold(run.cause or Cause.OUTAGE, run.loop, since=run.end, until=run.end)
    if run.cause == Cause.USAGE_LIMIT:
        new.agent = agent
    others = []
    for hold in holds:
        if hold.scope == new.scope:
            new = new.but(since=hold.since, until=hold.until, tries=hold.tries + 1)
        else:
            others.append(hold)
    return [*others, new.but(until=max(new.until, _end_of_wait(run, new.tries)))]


def _end_of_wait(run: Run, tries: int) -> float:
    stated = 0.0
    if run.retry_at:
        stated = run.retry_at - run.end
    if run.cause == Cause.USAGE_LIMIT and stated > 0:
        return run.end + min(stated, _LATEST_RESET)
    if run.cause == Cause.USAGE_LIMIT and not run.retry_at:
        return run.end + LONGEST_WAIT
    doubled: int = FIRST_WAIT << min(tries - 1, 10)
    return run.end + min(max(doubled, stated), LONGEST_WAIT)


def notices(situation: Situation) -> list[Notice]:
    """List a notice for each wait that is too long to pass in silence."""
    by_cause: dict[str, Notice] = {}
    for hold in situation.ledger.holds:
        if hold.until - hold.since <= _WORTH_TELLING:
            continue
        # An outage holds each loop on its own, and is one problem.
        key = hold.cause if hold.cause == Cause.OUTAGE else hold.scope
        text = f"{hold.loop} waits: {describe(situation, hold)}."
        step = (
            f"The next try is at {situation.when(hold.until)}, and a run that gets through closes "
            f"this item. `loopstate resume {hold.loop}` tries sooner."
        )
        notice = Notice(ItemKind.RATE_LIMIT, key, text, step, hold.loop, since=hold.since)
        by_cause.setdefault(key, notice)
    return list(by_cause.values())

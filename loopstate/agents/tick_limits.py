"""Whether a hook's tick may go on. `run` asks the same of its commands."""

from __future__ import annotations

import time
from functools import partial

from loopstate.agents import hooked_run
from loopstate.agents.adapter import adapter_for
from loopstate.agents.hooked_run import HookedRun, ended
from loopstate.decide import leases, pauses
from loopstate.gate import allowances
from loopstate.model.runs import Result
from loopstate.model.terms import Outcome, Reason
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction


def why_stop(repo: Repository, tick: HookedRun) -> str | None:
    """It brings the tick's count up to date, and gives it its result if it must stop."""
    if not tick.result:
        time.sleep(adapter_for(tick.transcripts.agent).TRANSCRIPT_LAG)
        tick.transcripts.catch_up()
        tick.result = views.look(repo, lambda transaction: _stop(repo, transaction, tick))
    if not tick.result:
        return None
    return tick.result.error or "its run has ended"


def _stop(repo: Repository, transaction: Transaction, tick: HookedRun) -> Result | None:
    loop = repo.sound_loop(tick.loop)
    lease = transaction.ledger.run_of(tick.loop, tick.lease)
    if not lease or not lease.live(transaction.now) or lease.cancelled:
        why = leases.why_ended(transaction, tick.loop, tick.lease)
        return ended(Outcome.CANCELLED, Reason.LEASE_LOST, why)
    pause = pauses.refusal(transaction, loop)
    if pause:
        return ended(Outcome.CANCELLED, Reason.PAUSED, pause.headline)
    allowance = allowances.of_run(repo, transaction, loop, lease)
    price = partial(tick.usd_at_most, allowance.usd or 0)
    passed = allowance.why_passed(tick.transcripts.bill.counted, price)
    if passed:
        return ended(Outcome.FAILED, Reason.BUDGET, passed)
    return None


def stop_headless_client(run_file: str) -> None:
    """Some agents' hooks can deny a tool, but cannot end the turn."""
    tick = hooked_run.load(run_file)
    if not tick or not tick.client or not tick.client.is_headless:
        return
    if not adapter_for(tick.transcripts.agent).CAN_END_TURN:
        from loopstate.agents import clients

        clients.stop(tick.client)

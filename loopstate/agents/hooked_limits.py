"""Whether a hooked run may go on. `run` asks the same of its commands."""

from __future__ import annotations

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


def why_stop(repo: Repository, hooked: HookedRun) -> str | None:
    """Say why the run must stop, if it must.

    It brings the run's count up to date, and gives it its result if it must stop.
    """
    if not hooked.result:
        hooked.transcripts.catch_up()
        hooked.result = views.look(repo, lambda transaction: _stop(repo, transaction, hooked))
    if not hooked.result:
        return None
    return hooked.result.error or "its run has ended"


def _stop(repo: Repository, transaction: Transaction, hooked: HookedRun) -> Result | None:
    loop = repo.sound_loop(hooked.loop)
    lease = transaction.ledger.run_of(hooked.loop, hooked.lease)
    if not lease or not lease.live(transaction.now) or lease.cancelled:
        why = leases.why_ended(transaction, hooked.loop, hooked.lease)
        return ended(Outcome.CANCELLED, Reason.LEASE_LOST, why)
    pause = pauses.refusal(transaction, loop)
    if pause:
        return ended(Outcome.CANCELLED, Reason.PAUSED, pause.headline)
    allowance = allowances.of_run(repo, transaction, loop, lease)
    bill = hooked.transcripts.bill
    passed = allowance.why_passed(bill.counted, bill.usd)
    if passed:
        return ended(Outcome.FAILED, Reason.BUDGET, passed)
    return None


def stop_headless_client(run_file: str) -> None:
    """End a headless client that would go on.

    Some agents' hooks can deny a tool, but cannot end the turn.
    """
    hooked = hooked_run.load(run_file)
    if not hooked or not hooked.client or not hooked.client.is_headless:
        return
    if not adapter_for(hooked.transcripts.agent).CAN_END_TURN:
        from loopstate.agents import clients

        clients.stop(hooked.client)

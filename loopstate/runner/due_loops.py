"""One pass of the scheduler: ask the gate about each due loop, highest priority first."""

from __future__ import annotations

from functools import partial

from loopstate.decide import scheduling, table
from loopstate.decide.situation import Situation
from loopstate.gate import admission
from loopstate.gate.admission import Admission
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.repository import commit
from loopstate.repository.checkout import checkout_id
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction


class Pass(Record):
    situation: Situation
    admissions: list[Admission] = []  # the grants, and the refusals that are news
    awaiting_turn: dict[str, str] = {}  # each loop that could run, and who is in its checkout


def admit(repo: Repository, loops: list[Loop]) -> Pass:
    repo.require_present_time()
    repo.require_writable_log()
    repo.ask_github([target for loop in loops for target in loop.targets])
    return commit.update(repo, partial(_admit, loops, checkout_id(repo.site.root)))


def _admit(loops: list[Loop], checkout: str, transaction: Transaction) -> Pass:
    transaction.spares_checkout = True
    for forgotten in transaction.ledger.ticks.keys() - transaction.policy.loops.keys():
        del transaction.ledger.ticks[forgotten]
    result = Pass(transaction)
    for loop in loops:
        transaction.see(loop)
        if not scheduling.is_due(transaction, loop):
            continue
        transaction.require_readable_log()
        request = scheduling.request_for(loop, checkout)
        refusal = table.decide(transaction, loop, request)
        occupant = scheduling.occupant(transaction, loop, request)
        if not refusal and occupant:
            result.awaiting_turn[loop.id] = occupant
        elif not refusal or transaction.note_refusal(loop, refusal):
            result.admissions.append(admission.enact(transaction, loop, request, refusal))
    return result

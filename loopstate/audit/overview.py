"""The linter's findings, and what the gate would answer each loop now. It writes nothing."""

from __future__ import annotations

from loopstate.audit.shown_finding import ShownFinding
from loopstate.audit.wiring import Wiring, wiring
from loopstate.decide.situation import Request, Situation
from loopstate.gate import admission
from loopstate.gate.admission import Decision
from loopstate.guard.hook_state import GuardState, guard_state
from loopstate.lint import linter
from loopstate.lint.findings import Finding
from loopstate.model.claims import Claim
from loopstate.model.record import Record
from loopstate.repository import views
from loopstate.repository.files import Repository


class Overview(Record):
    NOT_IN_JSON = ("found", "stopped")

    findings: list[ShownFinding]
    loops: list[Decision]
    wiring: list[Wiring]
    guard: GuardState | None
    found: list[Finding]
    stopped: bool  # damage keeps the gate from answering any loop


def overview(repo: Repository) -> Overview:
    repo.ask_github()
    repo.require_files()
    transaction = views.look_anyway(repo, lambda transaction: transaction)
    found = linter.findings(repo, transaction)
    stopped = not transaction.has_ledger or bool(repo.project.damage or transaction.history.damage)
    decisions = []
    if not stopped:
        decisions = _previews(transaction)
    shown = [ShownFinding.of(finding) for finding in found]
    return Overview(shown, decisions, wiring(repo), guard_state(repo.site), found, stopped)


def _previews(situation: Situation) -> list[Decision]:
    return [
        admission.preview(situation, loop, Request(Claim(loop.id)))
        for loop in situation.policy.by_priority()
    ]

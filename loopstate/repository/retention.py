"""Which ended runs the ledger keeps one by one, so that a busy day does not make it grow."""

from __future__ import annotations

from loopstate.decide.situation import Situation
from loopstate.model.clock import DAY
from loopstate.model.history import Spend
from loopstate.model.runs import RESULT_MAY_COME, Run

_MAX_NEEDED = 1000  # besides each loop's newest
_LATE_RESULTS_FOR = 7 * DAY
_NEWEST_FOR = 400 * DAY


def changed_runs(situation: Situation) -> list[Run]:
    """The runs that the ledger does not yet have as they now stand."""
    # An agent's own entry may turn up after its run has ended, and only this machine has it.
    without_own_entry = {run.key for run in situation.past_runs if not run.agent_entry_id}
    changed = []
    for runs in situation.history.recent.values():
        for run in runs:
            if run.agent_entry_id and run.key in without_own_entry:
                changed.append(run)
    return changed + [entry.run for entry in situation.new_entries if entry.run.started]


def split(situation: Situation, runs: list[Run]) -> tuple[list[Run], list[Run]]:
    """The runs to keep, and the runs to forget. Of two versions of a run, the later counts."""
    latest = list({run.key: run for run in runs}.values())
    needed = [run for run in latest if _is_needed(situation, run)]
    keys = {run.key for run in needed[-_MAX_NEEDED:]}
    by_loop: dict[str, list[Run]] = {}
    for run in latest:
        if run.at > situation.now - _NEWEST_FOR:
            by_loop.setdefault(run.loop, []).append(run)
    for own_runs in by_loop.values():
        keys.update(run.key for run in own_runs[-situation.history.keep :])
    kept = [run for run in latest if run.key in keys]
    forgotten = [run for run in latest if run.key not in keys]
    return kept, forgotten


def _is_needed(situation: Situation, run: Run) -> bool:
    if run.unlogged and run.at >= situation.history.day_start:
        return True  # only the ledger knows that the agent's entry was a gated run
    if run.kind in RESULT_MAY_COME and run.at > situation.now - _LATE_RESULTS_FOR:
        return True
    evidence_since = situation.now - max(DAY, situation.policy.branch_cooldown)
    is_evidence = bool(run.targets) and (run.is_attempt or bool(run.changed))
    return is_evidence and run.end > evidence_since


def added_up(totals: dict[str, Spend], runs: list[Run]) -> dict[str, Spend]:
    totals = dict(totals)
    for run in runs:
        if not run.is_charged:
            continue
        before = totals.get(run.loop, Spend())
        totals[run.loop] = Spend(before.tokens + (run.tokens or 0), before.runs + 1)
    return totals

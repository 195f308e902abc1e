"""Who must keep off while main is red or being repaired. The gate and the audit share this."""

from __future__ import annotations

from loopstate.decide.conflicts import repairs_main, whereabouts
from loopstate.decide.situation import Refusal, Situation
from loopstate.model.claims import Claim
from loopstate.model.clock import HOUR
from loopstate.model.names import CI_SWEEPER
from loopstate.model.policy import Loop
from loopstate.model.terms import CiState, Reason, Verdict

RED_MAIN_WAIT = 2 * HOUR
_BUILD_ON_MAIN = ("dependency-sweeper", "post-merge-cleanup")


def needs_green_main(loop: Loop, acts: bool) -> bool:
    if loop.needs_green_main is not None:
        return loop.needs_green_main
    return acts and loop.id in _BUILD_ON_MAIN


def refusal(situation: Situation, loop: Loop, acts: bool) -> Refusal | None:
    if not needs_green_main(loop, acts):
        return None
    repair = _repair_under_way(situation, loop)
    main_ci = situation.project.main_ci
    if repair:
        cause = f"{CI_SWEEPER} holds main\n{whereabouts(situation, repair)}"
        blocked_by = [CI_SWEEPER]
    elif main_ci.state == CiState.RED:
        cause = f"main is red ({main_ci.place or 'says GitHub'})"
        blocked_by = []
    else:
        return None
    retry_at = situation.now + RED_MAIN_WAIT
    message = f"{cause}\nit needs a green main; try again at {situation.when(retry_at)}"
    return Refusal(Verdict.DEFER, Reason.MAIN_RED, message, retry_at, blocked_by)


def _repair_under_way(situation: Situation, asker: Loop) -> Claim | None:
    if asker.id == CI_SWEEPER:
        return None
    for claim in situation.claims:
        if repairs_main(situation.policy, claim.holder, claim.targets):
            return claim
    return None

"""Leave a share of each subscription's window for the person."""

from __future__ import annotations

from loopstate.decide import rate_limits
from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.model.machine import Quota, newest
from loopstate.model.policy import Loop
from loopstate.model.terms import Reason, Verdict


def share_left(situation: Situation) -> int:
    """Choose the percentage that is the person's. If both files state one, the greater holds."""
    own, machines = situation.policy.headroom, situation.machine.settings.headroom
    if machines is None:
        return own
    return max(own, machines) if "headroom" in situation.policy.places else machines


def readings(situation: Situation, agent: str) -> list[Quota]:
    """List the newest reading of each of an agent's windows. A reading ends with its window."""
    known = newest(situation.read_quotas(agent) + situation.elsewhere.quotas)
    return [quota for quota in known if quota.agent == agent and situation.now < quota.resets_at]


def is_short(situation: Situation, quota: Quota) -> bool:
    return quota.is_overage or quota.used >= 100 - share_left(situation)


def refusal(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    """Defer a loop whose agent's quota is short. A try is the person's own use of it."""
    agent = request.agent or rate_limits.agent_of(situation, loop.id)
    if not agent or request.is_try:
        return None
    short = [quota for quota in readings(situation, agent) if is_short(situation, quota)]
    if not short:
        return None
    quota = max(short, key=lambda each: each.resets_at)
    fact = f"{agent} is on paid overage"
    advice = ""
    if not quota.is_overage:
        fact = f"{agent} has used {quota.used:.0f}% of its {quota.window} window"
        fact += f", and the last {share_left(situation)}% is left for you"
        advice = "; `headroom` sets that share"
    message = f"{fact}\nit waits for the reset, at {situation.when(quota.resets_at)}{advice}"
    return Refusal(Verdict.DEFER, Reason.HEADROOM, message, retry_at=quota.resets_at)

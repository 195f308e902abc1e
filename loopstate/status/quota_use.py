"""How much of each agent's subscription is used, as far as its client has told."""

from __future__ import annotations

from loopstate.decide import headroom, rate_limits
from loopstate.decide.situation import Situation
from loopstate.model.clock import MINUTE, span
from loopstate.model.record import Record
from loopstate.model.results import Instant


class QuotaUse(Record):
    """One window of an agent. With no reading, only `agent` is set."""

    agent: str
    window: str | None = None
    used: float | None = None  # percent
    resets_at: Instant | None = None
    read_at: Instant | None = None
    overage: bool = False
    defers: bool = False

    def in_words(self, situation: Situation) -> str:
        if self.resets_at is None or self.read_at is None:
            return f"{self.agent}: no reading, so `headroom` holds nothing back"
        age = situation.now - self.read_at
        read = f"read {span(age)} ago" if age >= MINUTE else "read just now"
        text = f"{self.agent}: {self.used:.0f}% of the {self.window} window"
        if self.overage:
            text += ", on paid overage"
        text += f", resets at {situation.when(self.resets_at)} ({read})"
        return f"{text}; its loops wait" if self.defers else text


def of_agents(situation: Situation) -> list[QuotaUse]:
    agents = {rate_limits.agent_of(situation, loop) for loop in situation.policy.loops}
    found = []
    for agent in sorted(agents - {""}):
        readings = headroom.readings(situation, agent)
        if not readings:
            found.append(QuotaUse(agent))
        for each in sorted(readings, key=lambda quota: quota.resets_at):
            times = Instant(each.resets_at), Instant(each.seen_at)
            defers = headroom.is_short(situation, each)
            found.append(QuotaUse(agent, each.window, each.used, *times, each.is_overage, defers))
    return found

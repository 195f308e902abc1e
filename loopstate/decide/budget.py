"""What a loop may still spend. Spend is logged tokens plus what live runs have reserved."""

from __future__ import annotations

from collections.abc import Callable

from loopstate.decide import caps
from loopstate.decide.caps import Cap
from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.model.ledger import Lease
from loopstate.model.names import PATTERNS
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.terms import Reason, TokenSource, Verdict
from loopstate.model.wording import amount

REPORT_ONLY_AT = 0.8  # of a cap
_USUAL_OF = 12  # runs


class Allowance(Record):
    """The most that one run may spend. None is no cap."""

    tokens: int | None = None
    usd: float | None = None
    usd_per_token: float = 0  # for tokens that come with no price

    def why_passed(self, tokens: int, price: Callable[[], float | None]) -> str | None:
        """`price` is asked only under a cap in dollars, because it can be slow."""
        if self.tokens is not None and tokens > self.tokens:
            return f"it passed its cap of {amount(self.tokens)} tokens"
        if self.usd is None or not tokens:
            return None
        from loopstate.decide.dollars import shown

        usd = price()
        if usd is None and tokens * self.usd_per_token > self.usd:
            return f"it passed its cap of {shown(self.usd)}, by an estimate"
        if usd is not None and usd > self.usd:
            return f"it passed its cap of {shown(self.usd)}"
        return None


def allowance(situation: Situation, loop: Loop, lease: Lease) -> Allowance:
    tokens = [] if loop.max_tokens_per_run is None else [loop.max_tokens_per_run]
    for cap in caps.token_caps(situation, loop):
        tokens.append(max(0, cap.limit - spent(situation, cap.loop) + lease.reserved))
    allowed = Allowance(min(tokens, default=None), loop.max_usd_per_run)
    if allowed.usd is None and not _has_daily_dollars(situation, loop):
        return allowed
    from loopstate.decide import dollars

    usd = [] if allowed.usd is None else [allowed.usd]
    for daily in dollars.caps_on(situation, loop):
        usd.append(max(0, daily.limit - dollars.spent(situation, daily.loop, lease.number).usd))
    return allowed.but(usd=min(usd), usd_per_token=dollars.rate(situation, loop.id))


def _has_daily_dollars(situation: Situation, loop: Loop) -> bool:
    return loop.daily_usd is not None or situation.policy.daily_usd is not None


def reserved(situation: Situation, loop: str | None = None) -> int:
    """One loop's reservation or, with no name, everyone's."""
    return sum(lease.reserved for lease in situation.ledger.runs if loop in (None, lease.holder))


def spent(situation: Situation, loop: str | None = None) -> int:
    return situation.history.tokens_today(loop) + reserved(situation, loop)


def room(situation: Situation, loop: Loop) -> int | None:
    """What the loop can still reserve today; None without a cap."""
    left = []
    for cap in caps.token_caps(situation, loop):
        left.append(max(0, cap.limit - spent(situation, cap.loop)))
    return min(left, default=None)


def over_budget(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    asked = request.tokens or 0
    shortage = _out_of_runs(situation, loop) or _out_of_tokens(situation, loop, asked)
    shortage = shortage or _out_of_dollars(situation, loop)
    if shortage:
        tomorrow = situation.history.day_end
        message = f"{shortage}\na new day starts at {situation.when(tomorrow)}"
        return Refusal(Verdict.SKIP, Reason.BUDGET, message, retry_at=tomorrow)
    if loop.max_tokens_per_run is not None and asked > loop.max_tokens_per_run:
        place = loop.place("max_tokens_per_run")
        message = f"one run may use {amount(loop.max_tokens_per_run)} tokens ({place})"
        return Refusal(Verdict.SKIP, Reason.BUDGET, message)
    return None


def _out_of_runs(situation: Situation, loop: Loop) -> str | None:
    cap = caps.run_cap(loop)
    runs = situation.history.runs_today(loop.id)
    if cap and cap.is_used_up(runs):
        return f"it has had {runs} of its {cap.limit} runs today ({cap.place})"
    return None


def _out_of_tokens(situation: Situation, loop: Loop, asked: int) -> str | None:
    for cap in caps.token_caps(situation, loop):
        used = spent(situation, cap.loop)
        state = f"{amount(used)} of {amount(cap.limit)} are spent or reserved"
        guessed = _estimated_tokens(situation, cap.loop)
        if guessed:
            state += f", {amount(guessed)} of them by estimate"
        if cap.is_used_up(used):
            return f"{state}\nfrom {_describe(cap)}"
        if cap.is_passed(used + asked):
            return f"{state}; {amount(asked)} more will not fit\nfrom {_describe(cap)}"
    return None


def _estimated_tokens(situation: Situation, loop: str | None) -> int:
    by_loop = situation.history.estimates
    return sum(sum(by_loop[name].values()) for name in by_loop if loop in (None, name))


def _out_of_dollars(situation: Situation, loop: Loop) -> str | None:
    if not _has_daily_dollars(situation, loop):
        return None
    from loopstate.decide import dollars

    for cap in dollars.caps_on(situation, loop):
        used = dollars.spent(situation, cap.loop)
        if used.usd < cap.limit:
            continue
        state = f"{dollars.shown(used.usd)} of {dollars.shown(cap.limit)} are spent or reserved"
        if used.estimated:
            state += f", {dollars.shown(used.estimated)} of them by estimate"
        whose = "its daily dollars" if cap.loop else "the dollars that all loops share"
        return f"{state}\nfrom {whose} ({cap.place})"
    return None


def _describe(cap: Cap) -> str:
    if cap.loop:
        return f"its daily tokens ({cap.place})"
    return f"the tokens that all loops share ({cap.place or 'the sum of the caps'})"


def why_report_only(situation: Situation, loop: Loop) -> str | None:
    if loop.only_reports:
        return f"it is an L1 loop ({loop.place('level')})"
    if _is_nearly_spent(spent(situation, loop.id), loop.daily_tokens):
        return f"it has used 80% of its {amount(loop.daily_tokens)} daily tokens"
    aggregate = situation.shared_tokens
    is_top_loop = situation.policy.priority[:1] == [loop.id]
    if not is_top_loop and _is_nearly_spent(spent(situation), aggregate):
        return f"the loops have used 80% of the {amount(aggregate)} tokens that they share"
    return None


def _is_nearly_spent(used: int, limit: int | None) -> bool:
    if not limit:
        return False
    return used >= REPORT_ONLY_AT * limit


def usual_tokens(situation: Situation, loop: Loop) -> int | None:
    """The mean of the loop's recent runs. Our own estimates do not count, or they would last."""
    figures = []
    for run in situation.history.past(loop.id, situation.now)[-_USUAL_OF:]:
        if run.tokens is not None and run.token_source != TokenSource.ESTIMATE:
            figures.append(run.tokens)
    if not figures:
        return None
    return sum(figures) // len(figures)


def estimate(situation: Situation, loop: Loop) -> int:
    """With no history, a standard pattern's cheapest run: a guess must not use up a budget."""
    usual = usual_tokens(situation, loop)
    if usual is not None:
        return usual
    if loop.id in PATTERNS:
        return PATTERNS[loop.id].no_op_tokens
    return 0


def reservation(situation: Situation, loop: Loop, request: Request) -> int:
    if request.tokens is not None:
        return request.tokens
    bounds = (estimate(situation, loop), room(situation, loop), loop.max_tokens_per_run)
    return min(bound for bound in bounds if bound is not None)

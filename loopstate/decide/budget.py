"""What a loop may still spend. Spend is logged tokens plus what live runs have reserved."""

from __future__ import annotations

from loopstate.decide import caps
from loopstate.decide.caps import Cap
from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.model.names import PATTERNS
from loopstate.model.policy import Loop
from loopstate.model.terms import Reason, TokenSource, Verdict
from loopstate.model.wording import amount

REPORT_ONLY_AT = 0.8  # of a cap
_USUAL_OF = 12  # runs


def reserved(situation: Situation, loop: str | None = None) -> int:
    """One loop's reservation or, with no name, everyone's."""
    return sum(lease.reserved for lease in situation.ledger.runs if loop in (None, lease.holder))


def spent(situation: Situation, loop: str | None = None) -> int:
    return situation.history.tokens_today(loop) + reserved(situation, loop)


def room(situation: Situation, loop: Loop) -> int | None:
    """What the loop can still reserve today; None without a cap."""
    left = []
    for cap in caps.token_caps(situation.policy, loop):
        left.append(max(0, cap.limit - spent(situation, cap.loop)))
    return min(left, default=None)


def over_budget(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    asked = request.tokens or 0
    shortage = _out_of_runs(situation, loop) or _out_of_tokens(situation, loop, asked)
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
    for cap in caps.token_caps(situation.policy, loop):
        used = spent(situation, cap.loop)
        state = f"{amount(used)} of {amount(cap.limit)} are spent or reserved"
        if cap.is_used_up(used):
            return f"{state}\nfrom {_describe(cap)}"
        if cap.is_passed(used + asked):
            return f"{state}; {amount(asked)} more will not fit\nfrom {_describe(cap)}"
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
    aggregate = situation.policy.aggregate
    is_top_loop = situation.policy.rank(loop.id) == 0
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

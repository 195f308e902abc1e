"""Hold loops to their caps: refuse, limit to reports, reserve, and stop in mid-run.

What a cap has *used* is the logged spend of its period, plus what live runs have reserved. Tokens
that came with no price count in dollars at their loop's usual rate.
"""

from __future__ import annotations

from collections.abc import Callable

from loopstate.decide.situation import Refusal, Request, Situation
from loopstate.model.caps import Cap, Period, Unit
from loopstate.model.ledger import Lease
from loopstate.model.names import PATTERNS
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.spend import ALL, Spend
from loopstate.model.terms import Reason, TokenSource, Verdict

REPORT_ONLY_AT = 0.8  # of a cap
USD_PER_TOKEN = 10 / 1_000_000  # for a loop whose runs have never had a price
_USUAL_OF = 12  # runs

Price = Callable[[], float | None]  # gives a live run's dollars so far, if they can be known


class Allowance(Record):
    """The most that one run may spend. None is no cap."""

    tokens: int | None = None
    usd: float | None = None
    usd_per_token: float = 0  # for tokens that come with no price

    def within(self, other: Allowance) -> Allowance:
        """Give the lesser of each figure."""
        tokens = [each for each in (self.tokens, other.tokens) if each is not None]
        usd = [each for each in (self.usd, other.usd) if each is not None]
        rate = self.usd_per_token or other.usd_per_token
        return Allowance(min(tokens, default=None), min(usd, default=None), rate)

    def why_passed(self, tokens: int, price: Price) -> str | None:
        """Say which cap a run has passed. `price` is slow, so only a cap in dollars asks it."""
        if self.tokens is not None and tokens > self.tokens:
            return f"it passed its cap of {Unit.TOKENS.spelled(self.tokens)}"
        if self.usd is None or not tokens:
            return None
        usd = price()
        if usd is None and tokens * self.usd_per_token > self.usd:
            return f"it passed its cap of {Unit.USD.spelled(self.usd)}, by an estimate"
        if usd is not None and usd > self.usd:
            return f"it passed its cap of {Unit.USD.spelled(self.usd)}"
        return None


class Overrun(Record):
    cap: Cap
    used: float

    def describe(self, when: str) -> str:
        cap = self.cap
        what = f"spent {cap.unit.spelled(self.used)}"
        if cap.unit == Unit.RUNS:
            what = f"ran {cap.unit.figure(self.used)} times"
        who, whose = (cap.loop, "its") if cap.loop else ("the loops", "their")
        return f"{who} {what} {when}, and {whose} cap is {cap.unit.figure(cap.limit)}"


def caps_on(situation: Situation, loop: Loop) -> list[Cap]:
    """List the caps that bind a loop: its own, those that all share, and the machine's."""
    return loop.caps + situation.shared_caps + situation.machine.settings.caps


def used(situation: Situation, cap: Cap, without: Lease | None = None) -> float:
    """Work out how much of a cap is spent or reserved, leaving out one live run if asked."""
    if cap.period == Period.RUN:
        return 0
    total = logged(situation, cap)
    if cap.is_the_machines:
        total += situation.elsewhere.reserved.get(cap.unit, 0)
    for lease in situation.ledger.runs:
        if cap.loop in (None, lease.holder) and not (without and lease.id == without.id):
            total += reserved_by(situation, lease, cap.unit)
    return round(total, 6)


def logged(situation: Situation, cap: Cap) -> float:
    """Add up, in a cap's unit, the ended runs of its period."""
    if cap.is_the_machines:
        return situation.elsewhere.logged.get(cap.key_at(situation.now, situation.machine.tz), 0)
    if cap.unit != Unit.USD:
        return in_unit(situation, cap.unit, _spend(situation, cap, cap.loop or ALL))
    loops = [cap.loop] if cap.loop else sorted(situation.history.spenders)
    return sum(in_unit(situation, cap.unit, _spend(situation, cap, each), each) for each in loops)


def _spend(situation: Situation, cap: Cap, loop: str) -> Spend:
    since = situation.history.day_start
    if cap.period != Period.DAY:
        since = cap.period.bounds(situation.now, situation.tz)[0]
    return situation.history.spend(since, loop)


def in_unit(situation: Situation, unit: Unit, spend: Spend, loop: str = ALL) -> float:
    """Measure some spend in a unit. Dollars need the loop, whose rate fills in for prices."""
    if unit == Unit.RUNS:
        return spend.runs
    if unit == Unit.TOKENS:
        return spend.tokens
    return spend.usd + (spend.tokens - spend.priced) * _rate(situation, loop)


def reserved_by(situation: Situation, lease: Lease, unit: Unit) -> float:
    spend = Spend(lease.reserved, runs=0 if lease.is_try else 1)
    reserved = in_unit(situation, unit, spend, lease.holder)
    return max(reserved, lease.spent_usd) if unit == Unit.USD else reserved


def _left(situation: Situation, cap: Cap, without: Lease | None = None) -> float:
    return max(0, cap.limit - used(situation, cap, without))


def reserved(situation: Situation) -> int:
    """Add up the tokens that all live runs have reserved."""
    return sum(lease.reserved for lease in situation.ledger.runs)


def known_rate(situation: Situation, loop: str) -> float | None:
    """Work out the dollars for a token from the loop's recent runs, if any had a price."""
    usd, tokens = 0.0, 0
    for run in situation.history.past(loop, situation.now):
        if run.cost and run.tokens:
            usd += run.cost
            tokens += run.tokens
    return usd / tokens if tokens else None


def _rate(situation: Situation, loop: str) -> float:
    return known_rate(situation, loop) or USD_PER_TOKEN


def over_budget(situation: Situation, loop: Loop, request: Request) -> Refusal | None:
    """Refuse a run that a cap has no room for. Of several such caps, the last to end is named."""
    refusals = [_refusal(situation, loop, cap, request) for cap in caps_on(situation, loop)]
    found = [refusal for refusal in refusals if refusal]
    return max(found, key=lambda each: each.retry_at or float("inf"), default=None)


def _refusal(situation: Situation, loop: Loop, cap: Cap, request: Request) -> Refusal | None:
    if request.is_try and cap.unit == Unit.RUNS:
        return None
    asked: float = 0
    if cap.unit == Unit.TOKENS:
        asked = request.tokens or 0
    elif cap.unit == Unit.USD and request.tokens:  # a guessed price must not refuse a first run
        asked = request.tokens * (known_rate(situation, loop.id) or 0)
    if cap.period == Period.RUN:
        if asked <= cap.limit:
            return None
        message = f"one run may use {cap.unit.spelled(cap.limit)} ({cap.place})"
        return Refusal(Verdict.SKIP, Reason.BUDGET, message)
    spent = used(situation, cap)
    if spent < cap.limit and spent + asked <= cap.limit:
        return None
    state = _state_of(situation, cap, spent)
    if spent < cap.limit:
        state += f"; {cap.unit.figure(asked)} more will not fit"
    ends = cap.period.bounds(situation.now, situation.zone_of(cap))[1]
    lines = [state, f"by {describe(cap)}", f"a new {cap.period} starts at {situation.when(ends)}"]
    refusal = Refusal(Verdict.SKIP, Reason.BUDGET, "\n".join(lines), retry_at=ends)
    if cap.loop and loop.cadence:
        # A late run would take the next slot's share, and so would be late ever after.
        following = loop.cadence.following(ends - 1, situation.tz)
        if following and ends < following < cap.period.bounds(ends, situation.tz)[1]:
            lines[-1] = f"this slot gets no late run; the next is at {situation.when(following)}"
            return refusal.but(message="\n".join(lines), retry_at=following, forfeit_at=ends)
    return refusal


def _state_of(situation: Situation, cap: Cap, spent: float) -> str:
    verb = "is" if cap.limit == 1 and cap.unit != Unit.USD else "are"
    state = f"{cap.unit.figure(spent)} of {cap.unit.spelled(cap.limit)} {verb} spent or reserved"
    if cap.is_the_machines:
        return state
    spend = _spend(situation, cap, cap.loop or ALL)
    guessed = {Unit.RUNS: 0, Unit.TOKENS: spend.guessed, Unit.USD: round(spent - spend.usd, 6)}
    if guessed[cap.unit] > 0:
        state += f", {cap.unit.figure(guessed[cap.unit])} of them by estimate"
    return state


def describe(cap: Cap) -> str:
    """Name a cap, and where it is set."""
    if cap.loop:
        return f"its cap of {cap} ({cap.place})"
    if cap.is_the_machines:
        return f"the {cap} that all listed repositories share ({cap.place})"
    source = "the sum of the caps" if cap.is_a_sum else cap.place
    return f"the {cap} that all loops share ({source})"


def why_report_only(situation: Situation, loop: Loop) -> str | None:
    """Say why a loop may not act: it is L1, or a cap on tokens or dollars is nearly used up.

    A cap on runs never limits so, since it is usually set to the loop's whole schedule.
    """
    if loop.only_reports:
        return f"it is an L1 loop ({loop.place('level')})"
    is_top_loop = situation.policy.priority[:1] == [loop.id]
    for cap in caps_on(situation, loop):
        if cap.unit == Unit.RUNS or not cap.limit or (is_top_loop and not cap.loop):
            continue
        if used(situation, cap) >= round(REPORT_ONLY_AT * cap.limit, 6):
            return f"80% of {describe(cap)} is used"
    return None


def usual_tokens(situation: Situation, loop: Loop) -> int | None:
    """Average the loop's recent runs. Our own estimates do not count, or they would last."""
    figures = []
    for run in situation.history.past(loop.id, situation.now)[-_USUAL_OF:]:
        if run.tokens is not None and run.token_source != TokenSource.ESTIMATE:
            figures.append(run.tokens)
    if not figures:
        return None
    return sum(figures) // len(figures)


def estimate(situation: Situation, loop: Loop) -> int:
    """Guess a run's tokens: with no history, a standard pattern's cheapest run, or else none."""
    usual = usual_tokens(situation, loop)
    if usual is not None:
        return usual
    if loop.id in PATTERNS:
        return PATTERNS[loop.id].no_op_tokens
    return 0


def reservation(situation: Situation, loop: Loop, request: Request) -> int:
    """Choose the tokens that a new run reserves: what it asks for, or an estimate that fits."""
    if request.tokens is not None:
        return request.tokens
    allowed = allowance(situation, loop)
    bounds = [estimate(situation, loop)]
    if allowed.tokens is not None:
        bounds.append(allowed.tokens)
    if allowed.usd is not None:
        bounds.append(int(allowed.usd / allowed.usd_per_token))
    return min(bounds)


def allowance(
    situation: Situation, loop: Loop, lease: Lease | None = None, at_start: Situation | None = None
) -> Allowance:
    """Work out what is left for one run, whose own reservation does not count against it.

    `at_start` is for a run that began on an earlier day. It answers for the periods that are over.
    The machine keeps no figures for those.
    """
    left: dict[Unit, float] = {}
    for cap in caps_on(situation, loop):
        if cap.unit == Unit.RUNS:
            continue
        judged = situation
        if at_start and not cap.is_the_machines:
            began = cap.period.bounds(situation.now, situation.tz)[0]
            judged = at_start if at_start.now < began else situation
        left[cap.unit] = min(left.get(cap.unit, cap.limit), _left(judged, cap, lease))
    allowed = Allowance()
    if Unit.TOKENS in left:
        allowed.tokens = int(left[Unit.TOKENS])
    if Unit.USD in left:
        allowed = allowed.but(usd=left[Unit.USD], usd_per_token=_rate(situation, loop.id))
    return allowed


def with_spend(lease: Lease, allowed: Allowance, tokens: int, usd: float | None) -> Lease:
    """Grow a live run's reservation to what it has spent, so that other loops see that."""
    tokens = min(tokens, allowed.tokens or tokens)
    return lease.but(reserved=max(lease.reserved, tokens), spent_usd=max(lease.spent_usd, usd or 0))


def overruns(situation: Situation, period: Period, spent: dict[str, Spend]) -> list[Overrun]:
    """List the caps of a period that its spend, given by loop, has passed."""
    policy = situation.policy
    found = []
    for cap in policy.all_caps:
        # If only known loops spent, the sum of their caps is passed only with one of those.
        is_implied = cap.is_a_sum and spent.keys() <= policy.loops.keys()
        if cap.period != period or is_implied:
            continue
        loops = [name for name in spent if cap.loop in (None, name)]
        total = round(sum(in_unit(situation, cap.unit, spent[each], each) for each in loops), 6)
        if total > cap.limit:
            found.append(Overrun(cap, total))
    return found


def current_overruns(situation: Situation) -> list[Overrun]:
    """List the caps that the hour, day, week or month under way has passed."""
    history = situation.history
    found = []
    for period in dict.fromkeys(cap.period for cap in situation.policy.all_caps):
        if period != Period.RUN:
            since = period.bounds(situation.now, situation.tz)[0]
            spent = {name: history.spend(since, name) for name in sorted(history.spenders)}
            found += overruns(situation, period, spent)
    return found

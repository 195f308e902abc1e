"""Spend against the caps. Spend is logged tokens plus what live runs have reserved."""

from __future__ import annotations

from loopstate.decide.situation import SKIP, Refusal, Request, Situation
from loopstate.model.names import PATTERNS
from loopstate.model.policy import Loop
from loopstate.model.runs import ESTIMATE
from loopstate.model.wording import amount

REPORT_ONLY_AT = 0.8


def reserved(s: Situation, loop: str | None = None) -> int:
    return sum(lease.reserved for lease in s.ledger.runs if loop in (None, lease.holder))


def spent(s: Situation, loop: str | None = None) -> int:
    return s.history.tokens_today(loop) + reserved(s, loop)


def _caps(s: Situation, loop: Loop) -> list[tuple[str, int, int]]:
    """The name, the spend and the size of each token cap that binds the loop."""
    caps = []
    if loop.daily_tokens is not None:
        name = f"its daily tokens ({loop.place('daily_tokens')})"
        caps.append((name, spent(s, loop.id), loop.daily_tokens))
    if (aggregate := s.policy.aggregate) is not None:
        place = s.policy.places.get("daily_tokens") or "the sum of the caps"
        caps.append((f"the tokens that all loops share ({place})", spent(s), aggregate))
    return caps


def room(s: Situation, loop: Loop) -> int | None:
    """What the loop can still reserve today; None without a cap."""
    return min((max(0, cap - used) for _, used, cap in _caps(s, loop)), default=None)


def over_budget(s: Situation, loop: Loop, request: Request) -> Refusal | None:
    runs, limit = s.history.runs_today(loop.id), loop.max_runs_per_day
    tomorrow, asked = s.history.day_end, request.tokens or 0
    message = None
    if limit is not None and runs >= limit:
        message = f"it has had {runs} of its {limit} runs today ({loop.place('max_runs_per_day')})"
    for name, used, cap in _caps(s, loop):
        if used >= cap or used + asked > cap:
            short = f"; {amount(asked)} more will not fit" if used < cap else ""
            message = (
                message
                or f"{amount(used)} of {amount(cap)} are spent or reserved{short}\nfrom {name}"
            )
    if message:
        return Refusal(
            SKIP, "budget", f"{message}\na new day starts at {s.when(tomorrow)}", tomorrow
        )
    if loop.max_tokens_per_run is not None and asked > loop.max_tokens_per_run:
        place = loop.place("max_tokens_per_run")
        return Refusal(
            SKIP, "budget", f"one run may use {amount(loop.max_tokens_per_run)} tokens ({place})"
        )
    return None


def why_report_only(s: Situation, loop: Loop) -> str | None:
    if loop.only_reports:
        return f"it is an L1 loop ({loop.place('level')})"
    if loop.daily_tokens and spent(s, loop.id) >= REPORT_ONLY_AT * loop.daily_tokens:
        return f"it has used 80% of its {amount(loop.daily_tokens)} daily tokens"
    aggregate = s.policy.aggregate
    if aggregate and s.policy.rank(loop.id) > 0 and spent(s) >= REPORT_ONLY_AT * aggregate:
        return f"the loops have used 80% of the {amount(aggregate)} tokens that they share"
    return None


def usual_tokens(s: Situation, loop: Loop) -> int | None:
    """The mean of the loop's recent runs. Our own estimates do not count, or they would last."""
    runs = s.history.past(loop.id, s.now)
    known = [run.tokens for run in runs if run.tokens is not None and run.source != ESTIMATE]
    return sum(known) // len(known) if known else None


def estimate(s: Situation, loop: Loop) -> int:
    """With no history, a standard pattern's cheapest run: a guess must not use up a budget."""
    if (usual := usual_tokens(s, loop)) is not None:
        return usual
    return PATTERNS[loop.id].tokens[0] * 1000 if loop.id in PATTERNS else 0


def reservation(s: Situation, loop: Loop, request: Request) -> int:
    if request.tokens is not None:
        return request.tokens
    return min(
        n for n in (estimate(s, loop), room(s, loop), loop.max_tokens_per_run) if n is not None
    )

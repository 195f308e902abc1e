"""Loops, claims, spend, next runs and the inbox, as plain data."""

from __future__ import annotations

from typing import Any

from loopstate.decide import breaker, budget, pauses, slots
from loopstate.decide.situation import Situation
from loopstate.model.clock import iso, iso_or_none
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.model.results import ShownClaim, as_json
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.work.summary import summarise


def status(repo: Repository, t: Transaction) -> dict[str, Any]:
    damage = [p for p in (*t.project.problems, t.history.damage) if p and p.blocks]
    return {
        "now": iso(t.now),
        "timezone": t.policy.timezone,
        "store": t.policy.store,
        "paused": EVERY_LOOP in (*(pause.loop for pause in t.project.pauses), *t.ledger.paused),
        "main_ci": t.project.main_ci.state,
        "denylist": list(dict.fromkeys(rule.text for rule in t.policy.denylist)),
        "priority": t.policy.priority,
        "daily_tokens": t.policy.aggregate,
        "tokens_today": t.history.tokens_today(),
        "tokens_reserved": budget.reserved(t),
        "loops": [loop_status(t, loop) for loop in t.policy.by_priority()],
        "claims": [as_json(ShownClaim.of(claim)) for claim in t.claims],
        "waiting": [as_json(ShownClaim.of(wait)) for wait in t.waits],
        "breakers": [
            {"loop": b.loop, "target": b.target, "message": b.message} for b in breaker.all_open(t)
        ],
        "inbox": [
            {"text": item.text, "path": item.place.path, "line": item.place.line}
            for n in t.project.notes
            for item in n.inbox
        ],
        "work": vars(summarise(repo, t)),
        "damage": [
            {"path": p.place.path, "line": p.place.line, "message": p.message} for p in damage
        ],
    }


def loop_status(s: Situation, loop: Loop) -> dict[str, object]:
    lease, runs = s.ledger.run_of(loop.id), s.history.past(loop.id, s.now)
    paused = pauses.refusal(s, loop) is not None
    return {
        "id": loop.id,
        "name": loop.name,
        "declared": loop.declared,
        "level": loop.level,
        "cadence": loop.cadence_text or None,
        "every_seconds": loop.cadence.every if loop.cadence else None,
        "daily_tokens": loop.daily_tokens,
        "max_runs_per_day": loop.max_runs_per_day,
        "tokens_today": s.history.tokens_today(loop.id),
        "tokens_reserved": lease.reserved if lease else 0,
        "runs_today": s.history.runs_today(loop.id),
        "paused": paused,
        "lease": lease.number if lease else None,
        "last_run": iso(runs[-1].at) if runs else None,
        "next_run": None if paused else iso_or_none(slots.next_start(s, loop)),
    }

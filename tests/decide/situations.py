"""Situations made of model records, with no files. It is 14:02 UTC on Tuesday, 9 June 2026."""

import re
from datetime import datetime

from loopstate.decide.situation import Request, Situation
from loopstate.globs.denylist import DenyForm, DenyRule
from loopstate.model.cadence import Cadence
from loopstate.model.claims import Claim, Link
from loopstate.model.clock import DAY, MINUTE, day_start
from loopstate.model.history import History
from loopstate.model.ledger import Lease, Ledger, Wait
from loopstate.model.notes import Notes, Project
from loopstate.model.places import Place
from loopstate.model.policy import Loop, Policy
from loopstate.model.runs import Run
from loopstate.model.terms import ClaimKind, Outcome


def at(time):
    """`14:02` is today, and `2026-06-08 14:02` is another day."""
    if " " not in time:
        time = f"2026-06-09 {time}"
    return datetime.fromisoformat(f"{time}Z").timestamp()


def every(minutes, **more):
    return Cadence(minutes * MINUTE, **more)


def loop(id, **settings):
    return Loop(id, id, places={"loop": Place("LOOP.md", 3)}, **settings)


NOW = at("14:02")
MIDNIGHT = at("2026-06-10 00:00")
HIGH = loop("high")
MIDDLE = loop("middle")
LOW = loop("low")
NEVER = Cadence(DAY, times=[0], days=[30], months=[2])
PR_318_IS_ON_FIX = Notes("STATE.md", "*", links=[Link("#318", "fix")])


def situation(
    *loops, now="14:02", runs=(), leases=(), waits=(), written=(), notes=(), **policy_settings
):
    """The loops are in order of priority. With none, they are HIGH, MIDDLE and LOW."""
    by_id = {each.id: each for each in loops or (HIGH, MIDDLE, LOW)}
    policy = Policy(loops=by_id, priority=list(by_id), **policy_settings)
    project = Project(policy, notes=list(notes), written=list(written))
    history = History(
        day_start=day_start(at(now), policy.tz),
        day_end=day_start(at(now), policy.tz, days_later=1),
        attempts_since=0,
    )
    for each in runs:
        history.add(each)
    return Situation(project, Ledger(leases=list(leases), waits=list(waits)), history, at(now))


def run(name, time, kind=Outcome.SUCCESS, **fields):
    """A log entry. Without a `lease`, it is one that an agent wrote."""
    if "lease" in fields:
        fields.setdefault("id", f"run-{fields['lease']}")
    else:
        fields.setdefault("stamp", time)
    return Run(name, at(time), outcome=str(kind), kind=kind, **fields)


def lease(holder, *targets, since="14:00", until="15:00", number=1, **fields):
    return Lease(
        holder,
        list(targets),
        since=at(since),
        expires=at(until),
        number=number,
        id=f"run-{number}",
        **fields,
    )


def wait(holder, *targets, since="14:00", until="14:30", **fields):
    return Wait(holder, list(targets), since=at(since), expires=at(until), **fields)


def written(holder, *targets, **fields):
    place = Place(f"{holder}-state.md", 5)
    return Claim(holder, list(targets), kind=ClaimKind.WRITTEN, place=place, **fields)


def request(asker, *targets, paths=(), **fields):
    return Request(Claim(asker.id, list(targets), list(paths)), **fields)


def denied(folder):
    form = DenyForm(folder, f"^{re.escape(folder)}(/|$)")
    return DenyRule(f"{folder}/", Place("LOOP.md", 21), [form])


def answer(refusal):
    """`run`, or a verdict with its reason."""
    if refusal is None:
        return "run"
    return f"{refusal.verdict} {refusal.reason}"

"""Random calls and hand edits against a plain model of who holds what."""

import os
import random
from datetime import UTC, datetime, timedelta

import pytest
from harness import LONG, LOOPS, SLOW_ON_GIT, epoch

from loopstate import Gate, LeaseLost
from loopstate.decide.situation import Request
from loopstate.gate import admission, unlocking
from loopstate.gate.locks import LockRequest, lock
from loopstate.model.claims import Claim
from loopstate.model.clock import iso
from loopstate.repository import views

THINGS = ("t1", "t2", "t3")


@SLOW_ON_GIT
@pytest.mark.parametrize("seed", range(12 if LONG else 1))
def test_invariants(pair, seed):
    rng, now = random.Random(seed), epoch("00:10")
    live, locks, numbers, issued = {}, {}, [0], []  # live: each loop's number, target and expiry
    for _ in range(400 if LONG else 120):
        place, loop, thing = rng.choice(pair), rng.choice(LOOPS), rng.choice(THINGS)
        api = Gate(
            place.root if place.root.name != "other" else pair[0].root,
            now=datetime.fromtimestamp(now, UTC),
        )
        live = {name: held for name, held in live.items() if held[2] > now}
        taken = {held[1] for name, held in live.items() if name != loop} | set(locks.values())
        step = rng.choice(
            ("check",) * 4 + ("lock", "unlock", "renew", "finish", "finish", "wait", "edit")
        )
        if step == "check":
            if decision := api.check(
                loop,
                targets=[thing],
                manual=True,
                ttl=timedelta(minutes=9),
                tokens=rng.choice((0, 30_000, 120_000)),
            ):
                assert loop not in live and thing not in taken and decision.lease > numbers[-1]
                live[loop] = (decision.lease, thing, now + 540)
                numbers.append(decision.lease)
                issued.append((loop, decision.lease))
        elif step == "lock":
            got = lock(pair[0].open(iso(now)), LockRequest("bot", Claim(targets=[thing])))
            if got.locked:
                assert thing not in {held[1] for held in live.values()} and got.lease > numbers[-1]
                locks["bot"] = thing
                numbers.append(got.lease)
        elif step == "unlock":
            unlocking.unlock(pair[0].open(iso(now)), "bot", Claim(), None)
            locks.clear()
        elif step in ("renew", "finish") and issued:
            loop, number = rng.choice(issued[-3:])
            valid = loop in live and live[loop][0] == number
            try:
                api.renew(loop, number) if step == "renew" else api.finish(
                    loop, number, outcome="no-op"
                )
            except LeaseLost:
                assert not valid
            else:
                assert valid
                held = live.pop(loop)
                live |= {loop: (*held[:2], now + 540)} if step == "renew" else {}
        elif step == "wait":
            now += rng.choice((60, 120, 600))
        elif step == "edit":
            place.write(
                f"{loop.removesuffix('-cleanup')}-state.md", f"# Rewritten {rng.random()}\n"
            )
        s = views.current(pair[0].open(iso(now)))
        assert s.history.tokens_today() + sum(n.reserved for n in s.ledger.runs) <= 2_500_000
        for each in s.ledger.runs:
            assert (
                s.history.tokens_today(each.holder) + each.reserved
                <= s.policy.loops[each.holder].daily_tokens
            )
    pair[0]("sync", now=iso(now + 7200))
    entries = pair[0].entries()
    assert sorted(e["lease"] for e in entries if e["lease"] and "replaces" not in e) == [
        n for _, n in issued
    ]
    assert len({e["id"] for e in entries}) == len(entries) > len(issued) > 5


@pytest.mark.slow
def test_cached_decisions_equal_uncached_ones(repo, monkeypatch):
    rng, reasons = random.Random(8), set()
    edits = {
        "STATE.md": ("paused: off\n", "paused: yes\n", "main_ci:red\n"),
        "ci-sweeper-state.md": ("acting_on: t1\n", "acting_on: t2\n"),
        "docs/safety.md": ("Denylist: `a/`\n", "Denylist: `b/`\n"),
        "pkg/deep/LOOP.md": ("Denylist: `c/`\n", "Denylist: `d/`\n", None),
        "loop-budget.md": tuple(f"| Loop | Tokens/day |\n|-|-|\n| Total | {n} |" for n in (0, 9)),
        ".gitignore": ("pkg/\n", "pkh/\n"),
    }
    repo.append("LOOP.md", "\nThe denylist goes on in docs/safety.md\n")
    monkeypatch.setattr("loopstate.read.discover._SETTLED_NS", 10**7)

    def decide(loop, thing):
        return admission.check(
            repo.open(), Request(Claim(loop, [thing[0]], [thing[1]])), dry_run=True
        )

    for _ in range(1000 if LONG else 150):
        name = rng.choice(list(edits))
        text = rng.choice(edits[name])
        (repo / name).unlink(missing_ok=True) if text is None else repo.write(name, text)
        if text:
            os.utime(repo / name, (1, 1))  # the size stays too
        asked = rng.choice(LOOPS), (rng.choice(THINGS), rng.choice(("a/x", "b/x", "c/x", "e/x")))
        cached = decide(*asked)
        with monkeypatch.context() as patch:
            patch.setenv("LOOPSTATE_NO_CACHE", "1")
            assert decide(*asked) == cached
        reasons.add(cached.reason)
    assert {"ok", "paused", "budget", "denylist"} <= reasons

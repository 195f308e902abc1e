"""Random calls against a plain model, while git and agents do their worst to the checkout.

The vandal works between calls and, from another thread, during them.
"""

import json
import random
import threading
from datetime import UTC, datetime, timedelta

import pytest
from harness import LONG, LOOPS, SLOW_ON_GIT, epoch

from loopstate import Gate, LoopstateError
from loopstate.gate import pausing
from loopstate.model.clock import iso
from loopstate.work.sync import sync

LOG = "loop-run-log.md"
STATE_FILES = ("STATE.md", "ci-sweeper-state.md", "pr-babysitter-state.md")
TARGETS = ("t1", "t2")


class Vandal:
    """It never commits a pause's removal to main, nor a loss of lines: those are a person's acts."""

    def __init__(self, repo, rng):
        self.repo, self.rng = repo, rng
        repo.git("checkout", "-qb", "lax")
        repo.commit({"LOOP.md": "".join(f"- {loop}: /loop 1m\n" for loop in LOOPS)})
        repo.git("checkout", "-qb", "work", "main")
        repo.git("checkout", "-q", "main")

    def git(self, *args):
        return self.repo.git(*args, check=False).returncode == 0

    def strike(self):
        self.rng.choice(
            (self.stash, self.discard, self.switch, self.join, self.commit, self.rewrite)
        )()

    def stash(self):
        self.git("stash")
        if self.rng.random() < 0.5 and not self.git("stash", "pop"):
            self.git("reset", "--hard")

    def discard(self):
        self.git(*self.rng.choice((("reset", "--hard"), ("restore", "."), ("clean", "-fdx"))))

    def switch(self):
        self.git("checkout", "-f", self.rng.choice(("main", "main", "work", "lax")))

    def join(self):
        """On `work`, so that main never gets the lax policy."""
        verb = self.rng.choice(("merge", "rebase"))
        if self.git("checkout", "-f", "work") and not self.git(verb, "--autostash", "main"):
            self.git(verb, "--abort")
            self.git("reset", "--hard")

    def commit(self):
        on_main = self.repo.git("branch", "--show-current") == "main"
        self.git("commit", "-m", "Work", *([LOG] if on_main else ["-a"]))

    def rewrite(self):
        self.repo.write(self.rng.choice(STATE_FILES), f"# Rewritten {self.rng.random()}\n")


class Model:
    def __init__(self, places, rng):
        self.places, self.rng = places, rng
        self.now = epoch("00:10")
        self.paused = False
        self.live = {}  # each running loop's lease and target
        self.leases = []
        self.refusals = 0

    def place(self):
        return self.rng.choice(self.places)

    def gate(self):
        return Gate(self.place().root, now=datetime.fromtimestamp(self.now, UTC))

    def step(self):
        self.now += 1
        self.rng.choice((self.check,) * 4 + (self.finish,) * 3 + (self.switch, self.secret))()

    def check(self):
        loop, target = self.rng.choice(LOOPS), self.rng.choice(TARGETS)
        ttl = timedelta(hours=5)
        decision = self.gate().check(loop, targets=[target], manual=True, ttl=ttl, tokens=0)
        is_free = loop not in self.live and all(target != held for _, held in self.live.values())
        assert (decision.reason == "paused") == self.paused
        if decision:
            assert is_free and decision.lease > max(self.leases, default=0)
            self.live[loop] = decision.lease, target
            self.leases.append(decision.lease)
        else:
            self.refusals += 1

    def finish(self):
        if self.live:
            loop = self.rng.choice(sorted(self.live))
            self.gate().finish(loop, self.live[loop][0], outcome="no-op")
            del self.live[loop]

    def switch(self):
        repo = self.place().open(iso(self.now))
        if self.paused:
            pausing.resume(repo, None)
        elif self.rng.random() < 0.5:
            pausing.pause(repo, None, "")
        else:
            return
        self.paused = not self.paused

    def secret(self):
        assert not self.gate().check(LOOPS[0], paths=[".env"], manual=True, dry_run=True)


@SLOW_ON_GIT
@pytest.mark.parametrize("seed", range(12 if LONG else 1))
def test_between_calls(pair, seed):
    places, vandal = prepare(pair, seed)
    model = Model(places, random.Random(seed))
    for _ in range(300 if LONG else 90):
        vandal.strike()
        model.step()
    lines = lines_on_main(places[0], model)
    assert sorted(line["lease"] for line in lines if line["lease"]) == model.leases
    assert len({line["id"] for line in lines}) == len(lines) == len(model.leases) + model.refusals


@pytest.mark.parametrize("seed", range(12 if LONG else 1))
@pytest.mark.slow
def test_during_calls(pair, seed):
    """A call may meet half a checkout and fail. It must never grant what the rules forbid."""
    places, vandal = prepare(pair, seed)
    model = Model(places, random.Random(seed))
    failures = 0
    for _ in range(300 if LONG else 90):
        strike = threading.Thread(target=vandal.strike)
        strike.start()
        try:
            model.step()
        except (LoopstateError, OSError):
            failures += 1
        finally:
            strike.join()
    lines = lines_on_main(places[0], model)
    assert set(model.leases) <= {line["lease"] for line in lines} and failures < 20
    assert len({line["id"] for line in lines}) == len(lines) >= len(model.leases) + model.refusals


def prepare(pair, seed):
    pair[0].commit({".gitattributes": f"{LOG} merge=union\n"})
    places = list(pair) if pair[0].root.name == "one" else [pair[0]]
    return places, Vandal(pair[0], random.Random(-seed - 1))


def lines_on_main(repo, model):
    while model.live:
        model.finish()
    repo.git("checkout", "-qf", "main")
    sync(repo.open(iso(model.now)), make_commit=True)
    log = repo.git("show", f"main:{LOG}")
    assert len(model.leases) > 3 and "<<<<" not in log
    return [json.loads(line) for line in log.splitlines() if line.startswith("{")]

"""No function of the rules changes its arguments."""

import importlib
import inspect
import pickle
import pkgutil
import random
from contextlib import suppress

from decide.situations import NOW, at, denied, every, lease, loop, run, situation, wait, written

import loopstate.decide
from loopstate.decide.budget import Allowance
from loopstate.decide.cap_use import CapUse
from loopstate.decide.change_rules import Change
from loopstate.decide.conflicts import Blocker
from loopstate.decide.situation import LogEntry, Refusal, Request, Trip
from loopstate.model.candidates import Candidate, Survey
from loopstate.model.caps import Cap, Period, Unit
from loopstate.model.claims import Claim
from loopstate.model.clock import HOUR
from loopstate.model.errors import LeaseLost
from loopstate.model.failures import Cause
from loopstate.model.ledger import Hold, Mark, SchedulerMemory
from loopstate.model.machine import Quota
from loopstate.model.notes import Attempts, ListedAttempt, Notes
from loopstate.model.places import Place
from loopstate.model.proposals import Proposal
from loopstate.model.runs import Report, Result
from loopstate.model.spend import Spend
from loopstate.model.terms import CiState, Driver, Level, Outcome, Reason, Verdict

NAMES = ["ci-sweeper", "dependency-sweeper", "custom"]
TARGETS = ["#1", "fix", "main"]
PATHS = ["src", "docs/*.md", "secrets"]
TIMES = ["09:00", "13:30", "14:01"]


def public_functions():
    found = []
    for listed in pkgutil.iter_modules(loopstate.decide.__path__, "loopstate.decide."):
        module = importlib.import_module(listed.name)
        for name, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == listed.name and not name.startswith("_"):
                found.append(function)
    return found


def some(chance, things):
    return chance.sample(things, chance.randint(0, 2))


def random_result(chance):
    outcome = chance.choice([None, "failed"])
    return Result(outcome, tokens=chance.choice([None, 50]), extra={"items": 1})


def random_loop(chance, name):
    return loop(
        name,
        cadence=chance.choice([None, every(360)]),
        level=chance.choice([None, None, Level.L1]),
        daily_tokens=chance.choice([None, 1000]),
        after=some(chance, NAMES),
        targets=some(chance, TARGETS),
    )


def random_lease(chance, name, number):
    return lease(
        name,
        *some(chance, TARGETS),
        paths=some(chance, PATHS),
        until=chance.choice(["14:01", "15:00"]),
        number=number,
        driver=chance.choice(list(Driver)),
        ends_with_slot=chance.choice([False, True]),
        result=chance.choice([None, random_result(chance)]),
        serves={key: Mark(fingerprint="new") for key in some(chance, TARGETS)},
    )


def random_situation(chance):
    now = situation(*[random_loop(chance, name) for name in NAMES], denylist=[denied("secrets")])
    now.project.live_main_ci = chance.choice(list(CiState))
    for name in NAMES:
        for time in TIMES:
            kind = chance.choice(list(Outcome))
            now.history.add(run(name, time, kind, tokens=300, targets=some(chance, TARGETS)))
    for name in some(chance, NAMES):
        now.ledger.leases.append(random_lease(chance, name, number=1))
    for name in some(chance, NAMES):
        now.ledger.waits.append(wait(name, *some(chance, TARGETS), token=name))
    for name in some(chance, NAMES):
        now.project.written.append(written(name, *some(chance, TARGETS), paths=some(chance, PATHS)))
    for name in some(chance, NAMES):
        first_seen = at(chance.choice(["09:00", "23:00"]))
        now.ledger.scheduled[name] = SchedulerMemory(
            first_seen, slot=at("12:00"), logged_reasons=["budget"]
        )
    for name in some(chance, NAMES):
        attempts = Attempts(name, chance.randint(1, 3), None, Place("STATE.md"))
        now.project.notes.append(Notes("STATE.md", name, attempts=[attempts]))
        now.project.listed_attempts[name] = [ListedAttempt(Outcome.FAILED, "boom")] * attempts.count
    for name in some(chance, NAMES):
        now.new_entries.append(LogEntry(run(name, "12:00", Outcome.UNREPORTED, lease=1)))
    for name in some(chance, NAMES):
        now.ledger.holds.append(Hold(Cause.OUTAGE, name, at("13:00"), at(chance.choice(TIMES))))
    now.ledger.dismissed_evidence = ["gone from the files"]
    return now


CAP = Cap(None, Unit.USD, Period.DAY, 5, None)


def random_arguments(chance, now):
    """A value for each annotation that the rules' parameters have."""
    asker = now.policy.loops[chance.choice(NAMES)]
    claim = Claim(asker.id, some(chance, TARGETS), some(chance, PATHS))
    verdict = chance.choice([Verdict.SKIP, Verdict.DEFER])
    ended = run(asker.id, "14:00", chance.choice(list(Outcome)), lease=2)
    return {
        "Situation": now,
        "Policy": now.policy,
        "tzinfo": now.tz,
        "Loop": asker,
        "Claim": claim,
        "Request": Request(claim, manual=chance.choice([False, True])),
        "Refusal": Refusal(verdict, chance.choice([Reason.COLLISION, Reason.NOT_DUE]), "", NOW),
        "Lease": random_lease(chance, asker.id, number=2),
        "Result": random_result(chance),
        "Report": Report(asker.id, 1, random_result(chance), NOW, "late"),
        "Change": Change(["src/a.py", "STATE.md"], {"src/a.py": ["b"]}, some(chance, TARGETS)),
        "Attempts": Attempts(asker.id, 3, None, Place("STATE.md")),
        "Trip": Trip(asker.id, "key", "why", trial_at=NOW),
        "Hold": Hold(Cause.USAGE_LIMIT, asker.id, at("01:00"), NOW),
        "Run": ended,
        "LogEntry": LogEntry(ended),
        "Survey": Survey([Candidate(each, "new", each, [each]) for each in some(chance, TARGETS)]),
        "dict[str, Mark]": {each: Mark(1, "old") for each in some(chance, TARGETS)},
        "Candidate": Candidate("key"),
        "Proposal": Proposal(1, asker.id, "Fix", NOW),
        "Outcome": Outcome.FAILED,
        "Reason": Reason.TIMEOUT,
        "list[Loop]": list(reversed(now.policy.loops.values())),
        "list[Claim]": now.claims,
        "list[Blocker]": [Blocker(claim, "#1")],
        "list[str]": some(chance, TARGETS),
        "dict[str, Spend]": {asker.id: Spend(2000, 1)},
        "Cap": CAP,
        "Quota": Quota("codex", "weekly", 90, NOW + HOUR, NOW),
        "list[CapUse]": [CapUse.of(now, CAP)],
        "Unit": chance.choice(list(Unit)),
        "Period": Period.DAY,
        "Spend": Spend(2000, 1),
        "Allowance": Allowance(1000, 1),
        "str": asker.id,
        "int": 1,
        "float": NOW + HOUR,
        "bool": chance.choice([False, True]),
    }


def call(function, arguments):
    values = {}
    for name, parameter in inspect.signature(function).parameters.items():
        kind = parameter.annotation.removesuffix(" | None")
        assert kind in arguments, f"random_arguments needs a {kind} for {function.__name__}"
        values[name] = arguments[kind]
    with suppress(LeaseLost):
        result = function(**values)
        if inspect.isgenerator(result):
            list(result)


def test_no_function_changes_its_arguments():
    functions = public_functions()
    assert functions
    for seed in range(40):
        chance = random.Random(seed)
        now = random_situation(chance)
        # The situation keeps these once it has worked them out.
        assert now.links and now.tz
        _ = now.elsewhere, now.shared_caps, now.ledger_runs_of(""), now.history.tokens_today()
        arguments = random_arguments(chance, now)
        before = pickle.dumps(arguments)
        for function in functions:
            call(function, arguments)
            is_unchanged = pickle.dumps(arguments) == before
            assert is_unchanged, f"{function.__module__}.{function.__name__}, with seed {seed}"

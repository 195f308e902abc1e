import pytest
from decide.situations import HIGH, LOW, answer, lease, loop, request, run, situation

from loopstate.decide import picking, table
from loopstate.decide.situation import LogEntry
from loopstate.model.candidates import Candidate, Survey
from loopstate.model.ledger import Mark
from loopstate.model.notes import Attempts, Notes
from loopstate.model.places import Place
from loopstate.model.policy import Condition
from loopstate.model.terms import Driver, Level, Outcome, Watch


def offered(*targets, fingerprint="new"):
    return Survey([Candidate(each, fingerprint, each, [each]) for each in targets])


def choose(now, survey, marks=None, asker=LOW, targets=(), **fields):
    return picking.choose(now, asker, request(asker, *targets, **fields), survey, marks or {})


def test_the_one_served_longest_ago_comes_first_and_a_new_one_before_it():
    marks = {"a": Mark(9), "b": Mark(4)}
    assert choose(situation(), offered("a", "b"), marks).request.target == "b"
    assert choose(situation(), offered("a", "b", "c"), marks).request.target == "c"


@pytest.mark.parametrize(("fingerprint", "expected"), [("old", "skip no-work"), ("", "run")])
def test_an_unchanged_candidate_is_no_work_unless_it_has_no_fingerprint(fingerprint, expected):
    choice = choose(situation(), offered("a", fingerprint=fingerprint), {"a": Mark(1, fingerprint)})
    assert answer(choice.refusal) == expected


def test_if_all_are_refused_a_deferral_is_the_answer():
    now = situation(leases=[lease("high", "a")], runs=[run("high", "13:30", targets=["b"])])
    assert answer(choose(now, offered("a", "b")).refusal) == "defer cooldown"
    assert answer(choose(now, offered("a"), manual=True).refusal) == "skip collision"


def test_a_caller_that_names_a_target_gets_no_other():
    assert choose(situation(), offered("a", "b"), targets=["b"]).request.claim.targets == ["b"]
    assert answer(choose(situation(), offered("a"), targets=["b"]).refusal) == "skip no-work"


def test_a_loop_that_only_reports_is_told_its_target_and_claims_nothing():
    reporter = loop("reporter", level=Level.L1)
    now = situation(HIGH, reporter, leases=[lease("high", "a")])
    choice = choose(now, offered("a"), asker=reporter)
    assert (choice.refusal, choice.request.target, choice.request.claim.things) == (None, "a", [])


def test_what_was_only_reported_is_work_again_once_the_loop_may_act():
    marks = {"a": Mark(1, "new", only_reported=True)}
    assert answer(choose(situation(), offered("a"), marks).refusal) == "run"


@pytest.mark.parametrize(
    ("kind", "fingerprint"),
    [
        (Outcome.NO_OP, "new"),
        (Outcome.OTHER, "new"),
        (Outcome.FAILED, "old"),
        (Outcome.RATE_LIMITED, "old"),
        (Outcome.CANCELLED, "old"),
        (Outcome.UNREPORTED, "old"),
    ],
)
def test_only_a_run_that_did_not_fail_moves_the_fingerprint(kind, fingerprint):
    held = lease("low", serves={"a": Mark(fingerprint="new")})
    marks = picking.marks_at_end({"a": Mark(1, "old")}, held, LogEntry(run("low", "14:00", kind)))
    assert marks["a"].fingerprint == fingerprint


def test_the_marks_that_were_served_longest_ago_are_forgotten():
    marks = {str(turn): Mark(turn) for turn in range(picking.MAX_MARKS)}
    kept = picking.marks_at_start(marks, lease("low", number=9999, serves={"new": Mark()}))
    assert len(kept) == picking.MAX_MARKS and "new" in kept and "0" not in kept


@pytest.mark.parametrize("obstacle", ["targets", "paths", "attempts"])
def test_a_thousand_refused_candidates_are_not_each_judged(obstacle, monkeypatch):
    names = [f"#{number}" for number in range(1000)]
    survey = offered(*names)
    now = situation()
    for candidate in survey.candidates[:-1]:
        if obstacle == "targets":
            now.ledger.leases.append(lease("high", candidate.target))
        elif obstacle == "paths":
            candidate.paths = [f"src/{candidate.target}/a.py"]
            now.ledger.leases.append(lease("high", paths=[f"src/{candidate.target}/**"]))
        else:
            count = Attempts("low", 3, None, Place("STATE.md"), targets=candidate.targets)
            now.project.notes.append(Notes("STATE.md", "low", attempts=[count]))
    judged = []
    real = table.for_the_claim
    monkeypatch.setattr(table, "for_the_claim", lambda *args: judged.append(1) or real(*args))
    assert choose(now, survey).request.target == "#999" and len(judged) == 2


@pytest.mark.parametrize(("manual", "is_asked"), [(False, True), (True, False)])
def test_more_of_a_hooks_turn_takes_no_new_candidate(manual, is_asked):
    watcher = loop("watcher", when=[Condition(Watch.OPEN_PRS)])
    asked = request(watcher, manual=manual, driver=Driver.HOOK)
    assert table.awaits_preflight(situation(watcher), watcher, asked) == is_asked

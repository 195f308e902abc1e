import pytest
from decide.situations import NOW, PR_318_IS_ON_FIX, at, run, situation

from loopstate.decide import breaker
from loopstate.model.notes import Attempts, ListedAttempt, Notes
from loopstate.model.places import Place
from loopstate.model.terms import Outcome
from loopstate.repository.transaction import Transaction
from loopstate.store.records import LEDGER, Records

FAILED = Outcome.FAILED


def failures(*errors):
    """One run of `high` each minute from 13:31. An Outcome stands for a run that did not fail."""
    runs = []
    for minute, error in enumerate(errors, start=31):
        if isinstance(error, Outcome):
            runs.append(run("high", f"13:{minute}", error))
        else:
            runs.append(run("high", f"13:{minute}", FAILED, error=error))
    return runs


def attempt(time, kind=Outcome.OTHER, by="high", target="#318"):
    return run(by, time, kind, targets=[target])


def noted(count, *targets, limit=None, by="high"):
    attempts = Attempts(by, count, limit, Place("high-state.md", 7), list(targets))
    return Notes("high-state.md", by, attempts=[attempts])


def with_trials(count):
    now = situation()
    now.project.listed_attempts = {"high": [ListedAttempt(FAILED, "boom")] * count}
    return now


def is_open(now, name="high", *targets):
    return bool(breaker.open_for(now, name, list(targets)))


def open_keys(now):
    return [trip.key for trip in breaker.all_open(now)]


@pytest.mark.parametrize(
    ("errors", "opens"),
    [
        (["boom"] * 2, False),
        (["boom"] * 3, True),
        (["other", "boom", "boom"], False),
        (["other", "boom", "boom", "boom"], True),
        (["", "", ""], False),
        (["a", "b", "c", "d"], False),
        (["a", "b", "c", "d", "e"], True),
        (["boom", "boom", "boom", Outcome.SUCCESS], False),
        (["boom", "boom", Outcome.NO_OP, "boom"], False),
        (["boom", "boom", Outcome.REPORT_ONLY, "boom"], False),
        (["boom", "boom", Outcome.UNREPORTED], False),
        (["boom", "boom", Outcome.UNREPORTED, "boom"], True),
    ],
)
def test_three_like_failures_or_any_five_in_a_row_open_it(errors, opens):
    assert is_open(situation(runs=failures(*errors))) == opens


@pytest.mark.parametrize("setting", ["max_like_failures", "max_failures"])
def test_the_limits_on_failures_are_settings(setting):
    assert not is_open(situation(runs=failures("boom"), **{setting: 2}))
    assert is_open(situation(runs=failures("boom", "boom"), **{setting: 2}))
    assert is_open(situation(runs=failures("boom"), **{setting: 1}))


def test_failures_stop_only_the_loop_that_failed():
    now = situation(runs=failures("try 1", "try 2", "try 3"))
    (trip,) = breaker.all_open(now)
    assert (trip.loop, trip.target) == ("high", None)
    assert "try 3" in trip.message
    assert not is_open(now, "low")


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("timeout after 30s", "Timeout  after 125s", True),
        ("bad commit deadbeef", "bad commit 0a1b2c3", True),
        ("cannot read", "cannot write", False),
        ("bad facade", "bad decade", False),
    ],
)
def test_errors_are_alike_if_they_differ_only_in_numbers_and_hashes(first, second, alike):
    assert (breaker.signature(first) == breaker.signature(second)) == alike


@pytest.mark.parametrize(
    ("scope", "time", "opens"),
    [
        ("high", "13:30", True),
        ("high", "13:31", False),
        ("*", "13:31", False),
        ("low", "13:40", True),
    ],
)
def test_resume_forgets_the_failures_up_to_then(scope, time, opens):
    now = situation(runs=failures("boom", "boom", "boom"))
    now.ledger.resumed_at[scope] = at(time)
    assert is_open(now) == opens


@pytest.mark.parametrize(
    ("first", "opens"),
    [
        (attempt("09:00"), True),
        (attempt("09:00", FAILED), True),
        (attempt("09:00", Outcome.UNREPORTED), True),
        (attempt("09:00", Outcome.NO_OP), False),
        (attempt("09:00", Outcome.REPORT_ONLY), False),
        (attempt("09:00", Outcome.SUCCESS), False),
        (attempt("09:00", by="middle"), True),
        (attempt("09:00", target="fix"), True),
        (attempt("09:00", target="#31"), False),
        (attempt("2026-06-08 14:02"), False),
        (attempt("2026-06-08 14:02:01"), True),
        (attempt("14:02"), True),
        (attempt("14:02:01"), False),
    ],
)
def test_three_attempts_in_24_hours_close_a_target_to_every_loop(first, opens):
    now = situation(runs=[first, attempt("10:00"), attempt("11:00")], notes=[PR_318_IS_ON_FIX])
    assert is_open(now, "low", "#318") == opens
    assert not is_open(now, "high", "#999")


def test_a_success_starts_the_count_of_attempts_again():
    runs = [attempt("09:00"), attempt("10:00"), attempt("11:00", Outcome.SUCCESS), attempt("12:00")]
    assert not is_open(situation(runs=runs), "high", "#318")


def test_one_closed_target_among_several_is_enough():
    now = situation(runs=[attempt("09:00"), attempt("10:00"), attempt("11:00")])
    assert is_open(now, "low", "#318", "#999")


def test_a_failing_loop_is_stopped_on_a_fresh_target_too():
    assert is_open(situation(runs=failures("boom", "boom", "boom")), "high", "#999")


def test_an_old_attempt_does_not_hide_the_recent_ones():
    runs = [attempt("2026-06-01 09:00"), attempt("10:00"), attempt("11:00")]
    assert is_open(situation(runs=runs, max_attempts=2), "high", "#318")


def test_a_target_under_two_names_is_one_open_breaker_of_its_last_loop():
    runs = [attempt("09:00"), attempt("10:00", target="fix"), attempt("11:00", by="low")]
    (trip,) = breaker.all_open(situation(runs=runs, notes=[PR_318_IS_ON_FIX]))
    assert trip.loop == "low"
    assert trip.target in ("#318", "fix")
    assert "3 attempts at" in trip.message
    assert "#318" in trip.message


@pytest.mark.parametrize(
    ("scope", "opens"), [("high", False), ("low", False), ("*", False), ("middle", True)]
)
def test_resuming_the_asker_or_the_loop_that_tried_reopens_a_target(scope, opens):
    now = situation(runs=[attempt("09:00"), attempt("10:00"), attempt("11:00")])
    now.ledger.resumed_at[scope] = at("12:00")
    assert is_open(now, "low", "#318") == opens


@pytest.mark.parametrize(
    ("count", "limit", "opens"),
    [(2, None, False), (3, None, True), (3, 4, False), (2, 2, True), (5, 4, True)],
)
def test_attempts_in_a_state_file_open_it_at_their_limit(count, limit, opens):
    assert is_open(situation(notes=[noted(count, limit=limit)])) == opens


def test_attempts_in_an_entry_close_its_target_and_not_the_loop():
    now = situation(notes=[noted(3, "Fix"), PR_318_IS_ON_FIX])
    (trip,) = breaker.open_for(now, "low", ["#318"])
    assert (trip.loop, trip.target) == ("high", "Fix")
    assert "high-state.md:7" in trip.message
    assert not is_open(now, "high", "#999")


@pytest.mark.parametrize(("by", "opens"), [("low", True), ("*", True), ("high", False)])
def test_attempts_in_no_entry_stop_the_loop_of_that_file(by, opens):
    assert is_open(situation(notes=[noted(3, by=by)]), "low") == opens


def test_a_breaker_that_a_file_opened_names_the_file():
    (from_notes,) = breaker.all_open(situation(notes=[noted(3)]))
    (from_trials,) = breaker.all_open(with_trials(3))
    assert "high-state.md:7" in from_notes.message
    assert "loop-ledger.json" in from_trials.message


def test_the_npm_ledger_counts_like_the_log():
    assert not is_open(with_trials(2))
    assert is_open(with_trials(3))
    assert not is_open(with_trials(3), "low")


def test_every_open_breaker_is_listed():
    runs = failures("boom", "boom", "boom")
    for time in ("09:00", "10:00", "11:00"):
        runs.append(run("low", time, Outcome.OTHER, targets=["#1", "#2"]))
    now = situation(runs=runs, notes=[noted(3, "#3"), noted(3, "#4")])
    now.project.listed_attempts = {"middle": [ListedAttempt(FAILED, "boom")] * 3}
    found = [(trip.loop, trip.target) for trip in breaker.all_open(now)]
    assert found == [
        ("high", None),
        ("low", "#1"),
        ("low", "#2"),
        ("high", "#3"),
        ("high", "#4"),
        ("middle", None),
    ]


def test_the_key_of_a_failing_loop_outlasts_its_trials():
    three = failures("boom", "boom", "boom")
    four = failures("boom", "boom", "boom", "boom")
    assert open_keys(situation(runs=three)) == open_keys(situation(runs=three, now="18:00"))
    assert open_keys(situation(runs=three)) == open_keys(situation(runs=four))


@pytest.mark.parametrize(("count", "opens"), [(3, False), (4, True)])
def test_dismissed_attempts_count_again_once_there_is_one_more(count, opens):
    now = situation(notes=[noted(count)])
    now.ledger.dismissed_evidence = open_keys(situation(notes=[noted(3)]))
    assert is_open(now) == opens
    assert bool(breaker.all_open(now)) == opens


@pytest.mark.parametrize(("count", "opens"), [(3, False), (4, False), (5, False), (6, True)])
def test_the_npm_ledgers_count_starts_again_after_the_dismissed_trials(count, opens):
    now = with_trials(count)
    now.ledger.dismissed_evidence = open_keys(with_trials(3))
    assert is_open(now) == opens


@pytest.mark.parametrize(("count", "kept"), [(2, False), (3, True), (4, True)])
def test_dismissed_trials_are_forgotten_once_the_npm_ledger_is_shorter(count, kept):
    now = with_trials(count)
    now.ledger.dismissed_evidence = open_keys(with_trials(3))
    assert bool(breaker.still_dismissed(now)) == kept


def test_dismissed_attempts_are_forgotten_once_they_leave_the_file():
    staying, leaving = noted(3, "#1"), noted(3, "#2")
    now = situation(notes=[staying])
    now.ledger.dismissed_evidence = open_keys(situation(notes=[staying, leaving]))
    assert breaker.still_dismissed(now) == open_keys(situation(notes=[staying]))


def begin(records, *notes):
    files = situation(notes=notes)
    return Transaction(files.project, records, files.history, NOW, files.tz)


@pytest.mark.parametrize(("shared", "opens_again"), [(False, True), (True, False)])
def test_evidence_that_left_and_came_back_counts_unless_another_clone_may_have_kept_it(
    shared, opens_again
):
    records = Records.empty()
    resume = begin(records, noted(3))
    resume.ledger.dismissed_evidence = open_keys(resume)
    resume.save()
    assert not is_open(begin(records, noted(3)))

    without_evidence = begin(records)
    without_evidence.shared = shared
    without_evidence.save()

    assert bool(records.get(LEDGER).dismissed_evidence) == shared
    assert is_open(begin(records, noted(3))) == opens_again


def in_a_row(count, error="boom"):
    return [run("high", f"09:{minute:02}", Outcome.FAILED, error=error) for minute in range(count)]


@pytest.mark.parametrize(("count", "hours"), [(3, 1), (4, 2), (7, 16), (8, 24), (40, 24)])
def test_the_wait_for_a_trial_doubles_up_to_a_day(count, hours):
    runs = in_a_row(count)
    now = situation(runs=runs)
    now.now = runs[-1].end + hours * 3600 - 1
    assert breaker.open_for(now, "high", [])
    now.now += 1
    assert not breaker.open_for(now, "high", []) and breaker.all_open(now)


@pytest.mark.parametrize("kind", [Outcome.FAILED, Outcome.UNREPORTED])
def test_a_trial_that_fails_in_a_new_way_or_gives_no_result_leaves_it_open(kind):
    now = situation(runs=[*in_a_row(3), run("high", "14:00", kind, error="something else")])
    assert breaker.open_for(now, "high", [])


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("no /tmp/tmpab_cdefg/out.txt here", "no /tmp/tmpzyx_wvut/out.txt here", True),
        ("in '/tmp/build-Xq/src': denied", "in '/tmp/build-Lm/src': denied", True),
        ("at /var/folders/ab/T/qq", "at /var/folders/cd/T/zz", True),
        ("/scratch/tmp.AbCdEfGhIj is full", "/scratch/tmp.KlMnOpQrSt is full", True),
        ("no /tmp/x/out.txt here", "no /tmp/x/in.txt here", False),
    ],
)
def test_errors_that_differ_only_in_a_temporary_name_are_alike(first, second, alike):
    assert (breaker.signature(first) == breaker.signature(second)) == alike

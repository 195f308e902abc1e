import pytest
from decide.situations import NOW, at, lease, run, situation

from loopstate.decide import endings
from loopstate.decide.situation import LogEntry, Refusal
from loopstate.model.claims import Claim
from loopstate.model.clock import HOUR, MINUTE
from loopstate.model.runs import Report, Result, Run
from loopstate.model.terms import Driver, Mode, Outcome, Reason, TokenSource, Verdict

FAILURE = Result("broke", Outcome.FAILED, error="boom")
LAPSED = run("high", "12:00", Outcome.UNREPORTED, lease=1, duration=HOUR, tokens=70)


def finish(now, result=None, time="14:02", **flags):
    report = Report("high", 1, result or Result(), at(time), "late-line", **flags)
    return endings.of_report(now, report)


def supervised(told=None):
    return situation(leases=[lease("high", driver=Driver.RUN, result=told)])


@pytest.mark.parametrize(
    ("verdict", "outcome"), [(Verdict.SKIP, Outcome.SKIPPED), (Verdict.DEFER, Outcome.DEFERRED)]
)
def test_a_refusal_is_logged_with_its_cause_and_costs_nothing(verdict, outcome):
    refusal = Refusal(verdict, Reason.COLLISION, "", at("14:07"), ["low"], own_pause=True)
    entry = endings.of_refusal(situation(), Claim("high", ["#1"], ["src"]), refusal, "line")
    assert entry.run == Run(
        "high",
        NOW,
        outcome,
        outcome,
        tokens=0,
        id="line",
        targets=["#1"],
        paths=["src"],
        reason="collision",
        blocked_by=["low"],
        retry_at=at("14:07"),
        own_pause=True,
    )


def test_finish_logs_the_lease_and_its_result():
    held = lease(
        "high",
        "#1",
        "#2",
        paths=["src"],
        slot=at("13:45"),
        reserved=70,
        dropped_targets=["#0", "#1"],
        claims_changed=True,
    )
    result = FAILURE.but(tokens=9, token_source=TokenSource.MEASURED, cost=0.5, extra={"items": 2})
    entry = finish(situation(leases=[held]), result, time="14:02:00.125")
    assert entry.extra == {"mode": "act", "items": 2}
    assert entry.run == Run(
        "high",
        at("14:00"),
        "broke",
        Outcome.FAILED,
        tokens=9,
        token_source=TokenSource.MEASURED,
        cost=0.5,
        duration=120.125,
        id="run-1",
        lease=1,
        slot=at("13:45"),
        targets=["#0", "#1", "#2"],
        paths=["src"],
        reason="ok",
        error="boom",
        claims_changed=True,
    )


@pytest.mark.parametrize(
    ("mode", "outcome"), [(Mode.ACT, "success"), (Mode.REPORT_ONLY, "report-only")]
)
def test_the_outcome_follows_the_mode_by_default(mode, outcome):
    logged = finish(situation(leases=[lease("high", mode=mode)])).run
    assert (logged.outcome, logged.kind) == (outcome, outcome)


@pytest.mark.parametrize(
    ("reserved", "told", "tokens", "source"),
    [
        (70, None, 70, TokenSource.ESTIMATE),
        (70, 0, 0, TokenSource.REPORTED),
        (0, None, None, TokenSource.REPORTED),
    ],
)
def test_a_run_with_no_figure_is_charged_its_reservation(reserved, told, tokens, source):
    logged = finish(situation(leases=[lease("high", reserved=reserved)]), Result(tokens=told)).run
    assert (logged.tokens, logged.token_source) == (tokens, source)


def test_a_clock_that_steps_back_gives_no_negative_duration():
    assert finish(situation(leases=[lease("high")]), time="13:00").run.duration == 0
    assert finish(situation(runs=[LAPSED]), time="11:00").run.duration == 0


@pytest.mark.parametrize(("result", "outcome"), [(Result(), "no-op"), (FAILURE, "broke")])
def test_the_agents_own_outcome_counts_if_finish_gives_none(result, outcome):
    own = run("high", "14:01", Outcome.NO_OP, tokens=40)
    logged = finish(situation(leases=[lease("high")], runs=[own]), result).run
    assert (logged.outcome, logged.tokens, logged.agent_entry_id) == (outcome, 40, own.stamp)


@pytest.mark.parametrize(
    ("entry", "is_its_own"),
    [
        (run("high", "13:00"), True),
        (run("high", "12:59:59"), False),
        (run("high", "14:01", stamp="earlier"), False),
        (run("high", "13:30", lease=9, stamp="gated"), False),
        (run("low", "14:01"), False),
    ],
)
def test_an_agents_own_entry_is_a_new_one_dated_at_most_an_hour_early(entry, is_its_own):
    now = situation(leases=[lease("high", earlier_entry_ids=["earlier"])], runs=[entry])
    assert bool(finish(now).run.agent_entry_id) == is_its_own


def test_a_result_at_the_leases_expiry_is_superseded():
    now = situation(leases=[lease("high", until="14:02")])
    entry = finish(now, FAILURE.but(tokens=9, extra={"items": 2}))
    assert (entry.run.outcome, entry.run.kind) == ("superseded", Outcome.SUPERSEDED)
    assert (entry.run.reason, entry.run.tokens) == ("lease-lost", 9)
    assert entry.extra == {"mode": "act", "items": 2, "reported_outcome": "broke"}


def test_a_supervised_commands_first_result_is_put_by_for_its_supervisor():
    assert finish(supervised(), FAILURE).result == FAILURE
    assert finish(supervised(told=FAILURE), Result()) is None


def test_the_supervisor_logs_what_the_command_told():
    told = Result("fixed", Outcome.SUCCESS, tokens=9, extra={"items": 2})
    seen = Result(tokens=70, token_source=TokenSource.ESTIMATE, cost=0.5, extra={"exit_code": 0})
    entry = finish(supervised(told), seen, by_driver=True)
    assert (entry.run.outcome, entry.run.cost) == ("fixed", 0.5)
    assert (entry.run.tokens, entry.run.token_source) == (9, TokenSource.REPORTED)
    assert entry.extra == {"mode": "act", "items": 2, "exit_code": 0}


@pytest.mark.parametrize(("told_error", "error"), [("", "exit 1"), ("boom", "boom")])
def test_a_failure_that_the_supervisor_saw_outranks_the_commands_word(told_error, error):
    told = Result("fixed", Outcome.SUCCESS, error=told_error)
    seen = Result("failed", Outcome.FAILED, error="exit 1", reason=Reason.EXIT_CODE)
    logged = finish(supervised(told), seen, by_driver=True).run
    assert (logged.outcome, logged.kind) == ("failed", Outcome.FAILED)
    assert (logged.reason, logged.error) == ("exit-code", error)


@pytest.mark.parametrize(
    ("told", "source"), [(9, TokenSource.MEASURED), (None, TokenSource.ESTIMATE)]
)
def test_the_supervisors_tokens_count_if_they_are_measured_or_the_only_ones(told, source):
    seen = Result(tokens=70, token_source=source)
    logged = finish(supervised(Result(tokens=told)), seen, by_driver=True).run
    assert (logged.tokens, logged.token_source) == (70, source)


@pytest.mark.parametrize("kind", [Outcome.UNREPORTED, Outcome.CANCELLED])
def test_a_late_result_supersedes_the_earlier_line(kind):
    entry = finish(situation(runs=[LAPSED.but(kind=kind)]), FAILURE.but(tokens=9), time="13:00")
    assert (entry.run.outcome, entry.run.reason, entry.run.tokens) == (
        "superseded",
        "lease-lost",
        9,
    )
    assert (entry.run.id, entry.run.replaces) == ("late-line", "run-1")
    assert entry.extra == {"reported_outcome": "broke"}


def test_a_result_that_was_in_time_but_arrived_late_counts_as_it_was_told():
    logged = finish(situation(runs=[LAPSED]), time="12:10").run
    assert (logged.outcome, logged.kind, logged.reason) == ("success", Outcome.SUCCESS, "ok")
    assert (logged.duration, logged.replaces) == (10 * MINUTE, "run-1")


def test_a_result_dated_before_a_cancellation_is_still_superseded():
    now = situation(runs=[LAPSED.but(kind=Outcome.CANCELLED)])
    assert finish(now, time="12:10").run.outcome == "superseded"


def test_a_late_result_takes_the_place_of_a_line_that_is_not_written_yet():
    now = situation()
    now.new_entries = [LogEntry(LAPSED)]
    logged = finish(now).run
    assert (logged.outcome, logged.id, logged.replaces) == ("superseded", "run-1", "")


def test_finish_after_the_agents_own_entry_gives_the_run_its_line():
    now = situation()
    now.past_runs = [run("high", "14:00", Outcome.NO_OP, lease=1, unlogged=True)]
    logged = finish(now, Result(tokens=9)).run
    assert (logged.outcome, logged.tokens, logged.unlogged) == ("no-op", 9, False)
    assert (logged.id, logged.replaces) == ("run-1", "")


@pytest.mark.parametrize("kind", [Outcome.SUCCESS, Outcome.FAILED, Outcome.SUPERSEDED])
def test_a_run_that_has_its_result_takes_no_other(kind):
    assert finish(situation(runs=[LAPSED.but(kind=kind)])) is None


def test_a_result_for_an_unknown_lease_leaves_the_live_one_alone():
    assert finish(situation(leases=[lease("high", number=2)])) is None


def test_a_lease_that_runs_out_is_unreported_and_charged_its_reservation():
    held = lease("high", since="12:00", until="13:00", reserved=70)
    (entry,) = endings.overdue(situation(leases=[held]))
    assert (entry.run.outcome, entry.run.kind) == ("unreported", Outcome.UNREPORTED)
    assert (entry.run.reason, entry.run.tokens, entry.run.end) == ("expired", 70, at("13:00"))
    assert not entry.run.unlogged


@pytest.mark.parametrize(
    ("time", "ends_with_slot", "is_over"),
    [
        ("14:59:59", True, False),
        ("15:00", True, True),
        ("15:00:29", False, False),
        ("15:00:30", False, True),
    ],
)
def test_only_a_lease_with_a_full_life_allows_for_other_clocks(time, ends_with_slot, is_over):
    now = situation(now=time, leases=[lease("high", ends_with_slot=ends_with_slot)])
    now.skew = 30
    assert bool(endings.overdue(now)) == is_over


@pytest.mark.parametrize(
    ("logged", "end"), [("14:01", "14:01"), ("13:30", "14:00"), ("16:00", "14:02")]
)
def test_the_agents_own_entry_ends_a_run_with_no_claims_and_adds_no_line(logged, end):
    own = run("high", logged, Outcome.NO_OP)
    (entry,) = endings.overdue(situation(leases=[lease("high", ends_with_slot=True)], runs=[own]))
    assert (entry.run.outcome, entry.run.end, entry.run.unlogged) == ("no-op", at(end), True)


def test_the_agents_own_entry_does_not_end_a_run_with_claims():
    now = situation(leases=[lease("high", "#1")], runs=[run("high", "14:01")])
    assert endings.overdue(now) == []


@pytest.mark.parametrize(("until", "ended"), [("15:00", ["low"]), ("14:02", ["high", "low"])])
def test_a_lease_that_is_being_finished_is_left_to_finish_unless_it_ran_out(until, ended):
    held = [lease("high", until=until, ends_with_slot=True), lease("low", until="14:01", number=2)]
    now = situation(leases=held, runs=[run("high", "14:01")])
    assert [entry.run.loop for entry in endings.overdue(now, finishing=1)] == ended

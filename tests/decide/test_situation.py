import pytest
from decide.situations import PR_318_IS_ON_FIX, at, lease, run, situation, wait, written

from loopstate.decide.situation import LogEntry, Refusal
from loopstate.model.claims import Claim, Link
from loopstate.model.terms import ClaimKind, Outcome, Reason, Verdict


def holders(claims):
    return [claim.holder for claim in claims]


def test_claims_come_from_leases_state_files_and_npm_locks():
    now = situation(leases=[lease("high", "#1")], written=[written("middle", "#2")])
    now.npm_claims = [
        Claim("npm", paths=["src"], kind=ClaimKind.NPM_LOCK),
        Claim("expired", paths=["docs"], kind=ClaimKind.NPM_LOCK, expires=at("14:02")),
        wait("waiter", "#3"),
    ]
    assert holders(now.claims) == ["high", "middle", "npm"]


def test_a_lease_that_names_nothing_is_no_claim():
    assert situation(leases=[lease("high")]).claims == []


@pytest.mark.parametrize(
    ("time", "skew", "held"),
    [("14:59:59", 0, True), ("15:00", 0, False), ("15:00:29", 30, True), ("15:00:30", 30, False)],
)
def test_a_lease_keeps_others_out_until_it_expires_by_every_clock(time, skew, held):
    now = situation(now=time, leases=[lease("high", "#1", until="15:00")])
    now.skew = skew
    assert bool(now.claims) == held


def test_one_machine_allows_nothing_for_other_clocks():
    assert situation(leases=[lease("high", "#1", until="14:02")]).claims == []


def test_the_line_has_the_live_waits_of_the_ledger_and_of_npm():
    now = situation(waits=[wait("high", "#1"), wait("middle", "#1", until="14:02")])
    now.npm_claims = [wait("npm", "#1"), Claim("holder", paths=["src"])]
    assert holders(now.waits) == ["high", "npm"]


@pytest.mark.parametrize(
    "source",
    [
        {"notes": [PR_318_IS_ON_FIX]},
        {"leases": [lease("high", "#318", "fix")]},
        {"runs": [run("high", "09:00", targets=["fix", "#318"])]},
    ],
)
def test_a_pull_request_and_its_branch_are_one_once_named_together(source):
    assert situation(**source).links.names("#318") == {"#318", "fix"}


def test_the_host_can_link_a_pull_request_to_its_branch():
    now = situation()
    now.project.live_links = [Link("#318", "fix")]
    assert now.links.names("fix") == {"#318", "fix"}


def test_main_is_never_a_pull_requests_branch():
    assert situation(leases=[lease("high", "#318", "Main")]).links.names("#318") == {"#318"}


def test_the_ledgers_runs_include_unwritten_ones_but_no_refusals():
    stored, unwritten = run("high", "12:00", lease=1), run("high", "13:00", lease=2)
    now = situation()
    now.past_runs = [stored]
    now.new_entries = [LogEntry(unwritten), LogEntry(run("high", "14:00", Outcome.SKIPPED))]
    assert now.ledger_runs == [stored, unwritten]


def test_an_ended_run_is_found_by_its_loop_and_number():
    logged = run("high", "12:00", lease=1)
    now = situation(runs=[logged, run("high", "13:00", lease=2)])
    now.past_runs = [run("low", "13:30", lease=3)]
    assert now.ended_run("high", 1) == logged
    assert now.ended_run("low", 3) == now.past_runs[0]
    assert now.ended_run("high", 3) is None


def test_times_are_shown_in_the_configured_zone():
    now = situation(timezone="Asia/Tokyo")
    assert now.when(at("14:30")) == "23:30 JST"
    assert now.when(at("15:30")) == "2026-06-10 00:30 JST"


def test_a_headline_is_a_refusals_first_line():
    assert Refusal(Verdict.SKIP, Reason.BUDGET, "what\nwhere\nwhat to do").headline == "what"

import pytest
from decide.situations import (
    PR_318_IS_ON_FIX,
    answer,
    at,
    every,
    lease,
    loop,
    run,
    situation,
    written,
)

from loopstate.decide import conflicts
from loopstate.model.claims import Claim
from loopstate.model.clock import MINUTE
from loopstate.model.terms import ClaimKind, Outcome


def collision(now, asker, *targets, paths=()):
    return conflicts.collision(now, Claim(asker, list(targets), list(paths)))


def cooldown(now, asker, *targets):
    return conflicts.cooldown(now, Claim(asker, list(targets)))


def stale_holders(now):
    return [stale.claim.holder for stale in conflicts.stale_claims(now)]


@pytest.mark.parametrize(
    ("asker", "holder", "expected"),
    [
        ("low", "high", "skip collision"),
        ("high", "low", "defer collision"),
        ("low", "a-person", "defer collision"),
        ("a-bot", "a-person", "skip collision"),
        ("high", "high", "run"),
    ],
)
def test_a_held_target_is_skipped_or_deferred_by_rank(asker, holder, expected):
    now = situation(leases=[lease(holder, "#318")])
    assert answer(collision(now, asker, "#318")) == expected


@pytest.mark.parametrize(
    ("target", "collides"), [("fix", True), ("FIX", True), ("#318", True), ("#31", False)]
)
def test_a_target_collides_under_each_of_its_names(target, collides):
    now = situation(leases=[lease("high", "fix")], notes=[PR_318_IS_ON_FIX])
    assert bool(collision(now, "low", target)) == collides


@pytest.mark.parametrize(
    ("glob", "collides"), [("src", True), ("**/*.ts", True), ("**/*.md", False)]
)
def test_paths_collide_if_some_path_matches_both(glob, collides):
    now = situation(leases=[lease("high", paths=["src/a.ts"])])
    assert bool(collision(now, "low", paths=[glob])) == collides


def test_a_collision_names_each_holder_once_and_one_higher_holder_makes_it_a_skip():
    now = situation(
        leases=[lease("middle", "#1"), lease("low", "#1"), lease("high", "#2")],
        written=[written("low", "#2")],
    )
    refusal = collision(now, "middle", "#1", "#2")
    assert answer(refusal) == "skip collision"
    assert refusal.blocked_by == ["low", "high"]
    assert refusal.retry_at is None
    assert refusal.headline == "#1 is held by low"


@pytest.mark.parametrize(
    ("until", "skew", "retry"),
    [("15:00", 0, "14:07"), ("14:04", 0, "14:04"), ("14:04", 30, "14:04:30")],
)
def test_the_higher_loop_tries_again_in_five_minutes_or_when_the_lease_ends(until, skew, retry):
    now = situation(leases=[lease("low", "#318", until=until)])
    now.skew = skew
    assert collision(now, "high", "#318").retry_at == at(retry)


def test_a_written_claim_never_expires():
    now = situation(now="2027-06-09 14:02", written=[written("low", "#318", since=at("14:00"))])
    refusal = collision(now, "high", "#318")
    assert refusal.retry_at == at("2027-06-09 14:07")
    assert "low-state.md:5" in refusal.message


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (Claim("high", ["#318"]), "run"),
        (Claim("high", paths=["src"]), "run"),
        (Claim("high", ["#2"]), "defer collision"),
        (Claim("high", paths=["docs"]), "defer collision"),
        (Claim("low", ["#318"]), "skip collision"),
    ],
)
def test_of_two_written_claims_the_higher_wins_only_what_both_name(asked, expected):
    claims = [
        written("high", "#318", paths=["src"]),
        written("low", "fix", "#2", "#3", paths=["src", "docs"]),
    ]
    now = situation(written=claims, notes=[PR_318_IS_ON_FIX])
    assert answer(conflicts.collision(now, asked)) == expected


def test_a_written_claim_wins_nothing_from_an_equal():
    now = situation(written=[written("a-bot", "#318"), written("a-person", "#318")])
    assert answer(collision(now, "a-bot", "#318")) == "skip collision"


def test_priority_never_takes_work_from_a_running_loop():
    now = situation(leases=[lease("low", "#318")], written=[written("high", "#318")])
    assert answer(collision(now, "high", "#318")) == "defer collision"


def test_standing_collisions_pair_different_holders_with_the_higher_first():
    claims = [
        written("low", "fix"),
        written("high", "#1"),
        written("high", "#1"),
        written("middle", "#318"),
        written("high", paths=["src/*.py"]),
        written("low", paths=["src/*.md"]),
    ]
    (found,) = conflicts.standing_collisions(situation(notes=[PR_318_IS_ON_FIX]), claims)
    assert (found.high.holder, found.low.holder) == ("middle", "low")
    assert found.shared == "PR #318 (fix)"


def test_a_repeated_claim_collides_once():
    claims = [written("low", "#1"), written("high", "#1")] * 3000
    (found,) = conflicts.standing_collisions(situation(), claims)
    assert (found.high.holder, found.low.holder) == ("high", "low")


def test_the_last_of_many_own_written_claims_may_be_the_one_that_collides():
    own = [written("low", paths=[f"pkg/m{number}/**"]) for number in range(3000)]
    now = situation()
    now.project.written = [*own, written("high", paths=["pkg/m2999/a.py"])]
    assert "pkg/m2999/a.py" in conflicts.written_collision(now, "low").message
    assert conflicts.written_collision(now, "high") is None


def test_whereabouts_tell_since_when_and_until_when():
    held = lease("a-bot", "#1", kind=ClaimKind.LOCK)
    told = conflicts.whereabouts(situation(), held)
    assert "since 14:00 UTC, until 15:00 UTC" in told
    assert "until it unlocks" in conflicts.whereabouts(situation(), held.but(expires=None))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (run("high", "13:02", targets=["fix"]), "run"),
        (run("high", "13:02:01", targets=["fix"]), "defer cooldown"),
        (run("high", "12:00", targets=["fix"], duration=90 * MINUTE), "defer cooldown"),
        (run("high", "13:30", targets=["#318"]), "defer cooldown"),
        (run("high", "13:30", targets=["other"]), "run"),
        (run("low", "13:30", targets=["fix"]), "run"),
        (run("high", "13:30", Outcome.FAILED, targets=["fix"]), "defer cooldown"),
        (run("high", "13:30", Outcome.NO_OP, targets=["fix"]), "run"),
        (run("high", "13:30", Outcome.REPORT_ONLY, targets=["fix"]), "run"),
        (run("high", "15:02", targets=["fix"]), "defer cooldown"),
        (run("high", "15:02:01", targets=["fix"]), "run"),
    ],
)
def test_a_target_rests_for_an_hour_after_another_loop_changed_it(change, expected):
    now = situation(runs=[change], notes=[PR_318_IS_ON_FIX])
    assert answer(cooldown(now, "low", "fix")) == expected


def test_the_cooldown_runs_from_the_latest_change():
    runs = [run("middle", "13:55", targets=["#1"]), run("high", "13:50", targets=["#2"])]
    refusal = cooldown(situation(runs=runs, branch_cooldown=20 * MINUTE), "low", "#1", "#2")
    assert refusal.retry_at == at("14:15")
    assert refusal.blocked_by == ["middle"]
    assert refusal.headline == "middle changed #1 at 13:55 UTC"


@pytest.mark.parametrize(
    ("cadence", "limit"),
    [(every(15), "10:02"), (every(360), "02:02"), (None, "2026-06-08 14:02")],
)
def test_a_written_claim_goes_stale_after_two_periods_four_hours_or_a_day(cadence, limit):
    holder = loop("holder", cadence=cadence)
    just_fresh = written("holder", "#1", since=at(limit))
    just_stale = written("holder", "#1", since=at(limit) - 1)
    assert stale_holders(situation(holder, written=[just_fresh])) == []
    assert stale_holders(situation(holder, written=[just_stale])) == ["holder"]


def test_a_claim_with_no_date_is_as_old_as_its_loops_last_run():
    claims = [written("high", "#1"), written("middle", "#2"), written("stranger", "#3")]
    long_ago = "2026-06-01 09:00"
    runs = [run("high", long_ago), run("middle", long_ago), run("middle", "09:00")]
    (stale,) = conflicts.stale_claims(situation(written=claims, runs=runs))
    assert stale.claim.holder == "high"
    assert "#1 for 8.2d" in stale.message

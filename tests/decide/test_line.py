import pytest
from decide.situations import (
    HIGH,
    NOW,
    PR_318_IS_ON_FIX,
    answer,
    at,
    every,
    lease,
    loop,
    situation,
    wait,
)

from loopstate.decide import line
from loopstate.decide.situation import Refusal
from loopstate.model.claims import Claim
from loopstate.model.ledger import Wait
from loopstate.model.places import Place
from loopstate.model.terms import Reason, Verdict


def ahead(now, asker, *targets):
    return [blocker.claim.holder for blocker in line.ahead_of(now, Claim(asker, list(targets)))]


def place_after(now, verdict, reason, asker=HIGH):
    return line.place_after(now, asker, Claim(asker.id, ["#1"]), Refusal(verdict, reason, ""))


def test_only_higher_waiters_for_the_same_thing_are_ahead():
    waits = [wait("low", "#318"), wait("middle", "#318"), wait("high", "fix")]
    now = situation(waits=waits, notes=[PR_318_IS_ON_FIX])
    assert ahead(now, "middle", "#318") == ["high"]
    assert ahead(now, "high", "#318") == []
    assert ahead(now, "low", "#2") == []


def test_equals_are_served_by_arrival():
    waits = [wait("second", "#318", since="14:01"), wait("first", "fix", since="14:00")]
    now = situation(waits=waits, notes=[PR_318_IS_ON_FIX])
    assert ahead(now, "first", "#318") == []
    assert ahead(now, "second", "#318") == ["first"]
    assert ahead(now, "newcomer", "#318") == ["second", "first"]


def test_equals_that_arrived_together_do_not_wait_for_each_other():
    now = situation(waits=[wait("a", "#1"), wait("b", "#1")])
    assert ahead(now, "a", "#1") == []


def test_a_place_in_line_for_one_thing_is_no_place_for_another():
    now = situation(waits=[wait("a", "#1", since="13:00"), wait("b", "#2", since="14:00")])
    assert ahead(now, "a", "#2") == ["b"]


def test_a_waiter_that_the_asker_blocks_is_ignored():
    waits = [wait("high", "#318", "#2", "#3"), wait("middle", "#2")]
    now = situation(leases=[lease("low", "fix")], waits=waits, notes=[PR_318_IS_ON_FIX])
    assert ahead(now, "low", "#2") == ["middle"]


def test_a_waiter_that_someone_else_blocks_keeps_its_place():
    now = situation(leases=[lease("middle", "#1")], waits=[wait("high", "#1", "#2")])
    assert ahead(now, "low", "#2") == ["high"]


@pytest.mark.parametrize(
    ("expires", "retry"), [(at("14:30"), "14:07"), (at("14:04"), "14:04"), (None, "14:07")]
)
def test_an_outranked_loop_tries_again_in_five_minutes_or_when_the_wait_ends(expires, retry):
    now = situation(waits=[Wait("high", ["#1"], expires=expires), wait("middle", "#1")])
    refusal = line.outranked(now, Claim("low", ["#1"]))
    assert answer(refusal) == "defer priority"
    assert refusal.retry_at == at(retry)
    assert refusal.blocked_by == ["high", "middle"]
    assert refusal.headline == "high is ahead in line for #1"


def test_a_cycle_of_waiters_is_refused_by_name():
    now = situation(
        leases=[lease("a", "#1"), lease("b", "#2"), lease("c", "#3")],
        waits=[wait("b", "#3", token="b"), wait("c", "#1", place=Place("c.wait.json"))],
    )
    refusal = line.deadlock(now, Claim("a", ["#2"]))
    assert answer(refusal) == "skip deadlock"
    assert refusal.blocked_by == ["b", "c"]
    assert "a -> b -> c -> a" in refusal.message


def test_a_cycle_can_pass_through_a_place_in_line():
    now = situation(
        leases=[lease("a", "#1"), lease("c", "#3")],
        waits=[wait("b", "#2", "#3", token="b"), wait("c", "#1", token="c")],
    )
    assert line.deadlock(now, Claim("a", ["#2"])).blocked_by == ["b", "c"]


def test_a_deferred_loop_is_part_of_no_cycle():
    now = situation(leases=[lease("a", "#1"), lease("high", "#2")], waits=[wait("high", "#1")])
    assert line.deadlock(now, Claim("a", ["#2"])) is None


def test_a_cycle_among_others_is_not_the_askers():
    now = situation(
        leases=[lease("b", "#2"), lease("c", "#3")],
        waits=[wait("b", "#3", token="b"), wait("c", "#2", token="c")],
    )
    assert line.deadlock(now, Claim("a", ["#2"])) is None


@pytest.mark.parametrize(
    ("earlier", "since"),
    [
        (wait("high", "#1", paths=["src"], since="13:00"), at("13:00")),
        (wait("high", "#2", paths=["src"], since="13:00"), NOW),
        (wait("low", "#1", paths=["src"], since="13:00"), NOW),
    ],
)
def test_asking_for_the_same_things_again_keeps_the_first_arrival(earlier, since):
    asked = Claim("high", ["#1"], ["src"])
    place = line.place_for(situation(waits=[earlier]), asked, at("15:00"), "token")
    assert place == Wait("high", ["#1"], ["src"], since=since, expires=at("15:00"), token="token")


@pytest.mark.parametrize("reason", [Reason.COLLISION, Reason.PRIORITY])
@pytest.mark.parametrize(
    ("cadence", "until"),
    [(None, "14:32"), (every(5), "14:32"), (every(20), "14:42"), (every(360), "15:02")],
)
def test_a_deferred_loop_keeps_its_place_for_two_periods_of_30_to_60_minutes(
    cadence, until, reason
):
    asker = loop("high", cadence=cadence)
    place = place_after(situation(asker), Verdict.DEFER, reason, asker)
    assert place == wait("high", "#1", since="14:02", until=until)


@pytest.mark.parametrize("reason", [Reason.NOT_DUE, Reason.ALREADY_RUNNING])
def test_calling_too_soon_neither_loses_nor_gains_a_place(reason):
    others, own = wait("low", "#1"), wait("high", "#1")
    assert place_after(situation(waits=[others, own]), Verdict.SKIP, reason) == own
    assert place_after(situation(waits=[others]), Verdict.SKIP, reason) is None


@pytest.mark.parametrize(
    ("verdict", "reason"),
    [
        (Verdict.SKIP, Reason.COLLISION),
        (Verdict.SKIP, Reason.BUDGET),
        (Verdict.DEFER, Reason.COOLDOWN),
    ],
)
def test_any_other_refusal_ends_the_wait(verdict, reason):
    assert place_after(situation(waits=[wait("high", "#1")]), verdict, reason) is None

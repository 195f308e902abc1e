import pytest
from decide.situations import HIGH, NEVER, NOW, at, every, lease, loop, request, run, situation

from loopstate.decide import granting, leases
from loopstate.model.cadence import Cadence
from loopstate.model.claims import Claim
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.errors import LeaseLost
from loopstate.model.runs import Result
from loopstate.model.terms import ClaimKind, Driver, Level, Mode, Outcome

QUARTERLY = loop("quarterly", cadence=every(15))


def grant(now, asker, *targets, **flags):
    return granting.new_lease(now, asker, request(asker, *targets, **flags), "new-run")


def test_a_lease_holds_what_was_asked_for_an_hour():
    granted = grant(
        situation(QUARTERLY), QUARTERLY, "#1", paths=["src"], tokens=70, driver=Driver.HOOK
    )
    assert (granted.holder, granted.targets, granted.paths) == ("quarterly", ["#1"], ["src"])
    assert (granted.since, granted.expires, granted.ttl) == (NOW, at("15:02"), HOUR)
    assert (granted.number, granted.id, granted.slot) == (1, "new-run", at("14:00"))
    assert (granted.mode, granted.reserved, granted.driver) == (Mode.ACT, 70, Driver.HOOK)


def test_an_l1_loops_lease_is_report_only():
    reporter = loop("reporter", level=Level.L1)
    assert grant(situation(reporter), reporter).mode == Mode.REPORT_ONLY


@pytest.mark.parametrize(
    ("cadence", "time", "expires"),
    [
        (every(15), "14:02", "14:13:30"),
        (every(15), "14:14", "14:28:30"),
        (every(360), "14:02", "15:02"),
        (NEVER, "14:02", "15:02"),
        (None, "14:02", "15:02"),
    ],
)
def test_a_run_with_no_claims_ends_when_its_next_slot_can_be_asked_for(cadence, time, expires):
    asker = loop("asker", cadence=cadence)
    granted = grant(situation(asker, now=time), asker)
    assert granted.expires == at(expires)
    assert granted.ends_with_slot


@pytest.mark.parametrize(
    "flags", [{"paths": ["src"]}, {"driver": Driver.RUN}, {"driver": Driver.HOOK}]
)
def test_a_claim_or_a_driver_gives_a_lease_its_full_life(flags):
    granted = grant(situation(QUARTERLY), QUARTERLY, **flags)
    assert granted.expires == at("15:02")
    assert not granted.ends_with_slot


def test_a_stated_ttl_outlasts_the_slot():
    granted = grant(situation(QUARTERLY), QUARTERLY, ttl=2 * HOUR)
    assert (granted.expires, granted.ttl) == (at("16:02"), 2 * HOUR)


def test_a_lease_remembers_the_agents_entries_that_came_before_it():
    runs = [
        run("high", "11:00", stamp="alone"),
        run("high", "12:00", lease=1, agent_entry_id="joined"),
        run("high", "13:00", lease=2),
    ]
    assert grant(situation(runs=runs), HIGH).earlier_entry_ids == ["alone", "joined"]


@pytest.mark.parametrize(("in_ledger", "in_log"), [(7, 3), (0, 7)])
def test_lease_numbers_only_rise_even_if_the_ledger_is_lost(in_ledger, in_log):
    now = situation(runs=[run("low", "09:00", lease=in_log)])
    now.ledger.last_number = in_ledger
    assert grant(now, HIGH).number == 8


@pytest.mark.parametrize("number", [1, None])
def test_a_live_lease_is_valid(number):
    held = lease("high", until="14:02:01")
    assert leases.valid(situation(leases=[held]), "high", number) == held


@pytest.mark.parametrize(
    ("held", "why"),
    [
        (lease("high", until="14:02"), "has expired"),
        (lease("high", result=Result()), "has finished"),
        (lease("high", number=2), "is not known, and lease 2 is live"),
        (lease("high", kind=ClaimKind.LOCK), "is not known"),
        (lease("low"), "is not known"),
    ],
)
def test_a_lease_is_lost_unless_it_is_the_loops_live_run(held, why):
    with pytest.raises(LeaseLost, match=f"^high's lease 1 {why}$"):
        leases.require_valid(situation(leases=[held]), "high", 1)


@pytest.mark.parametrize(
    ("kind", "fate"),
    [
        (Outcome.UNREPORTED, "expired"),
        (Outcome.CANCELLED, "was cancelled"),
        (Outcome.SUCCESS, "ended"),
    ],
)
def test_the_log_tells_how_and_when_a_lease_ended(kind, fate):
    now = situation(runs=[run("high", "13:00", kind, lease=1, duration=10 * MINUTE)])
    assert leases.why_ended(now, "high", 1) == f"high's lease 1 {fate} at 13:10 UTC"


def test_a_caller_acts_under_the_lease_that_it_names():
    now = situation(leases=[lease("high")])
    assert leases.callers_run(now, "high", 1) == lease("high")
    with pytest.raises(LeaseLost):
        leases.callers_run(now, "high", 2)


def test_a_caller_that_names_no_lease_acts_only_under_its_hooks():
    hooked = lease("high", driver=Driver.HOOK)
    now = situation(leases=[hooked, lease("low", number=2)])
    assert leases.callers_run(now, "high", None) == hooked
    assert leases.callers_run(now, "low", None) is None
    assert leases.callers_run(now, "middle", None) is None


@pytest.mark.parametrize(
    ("until", "ttl", "expires", "next_ttl"),
    [
        ("14:10", None, "15:02", HOUR),
        ("18:00", None, "18:00", HOUR),
        ("18:00", MINUTE, "14:03", MINUTE),
    ],
)
def test_a_renewal_gives_the_full_life_and_only_a_new_ttl_shortens_it(
    until, ttl, expires, next_ttl
):
    renewed = leases.extended(lease("high", until=until, ttl=HOUR, ends_with_slot=True), NOW, ttl)
    assert renewed == lease("high", until=expires, ttl=next_ttl)


def test_added_claims_join_those_that_are_held():
    held = lease("high", "#1", paths=["src"])
    after = leases.with_claims(held, Claim("high", ["#1", "#2"], ["src", "docs"]))
    assert after == lease("high", "#1", "#2", paths=["src", "docs"], claims_changed=True)


def test_dropped_targets_are_remembered_for_their_cooldown():
    held = lease("high", "#1", "#2", paths=["src", "docs"], dropped_targets=["#0"])
    after = leases.without_claims(held, Claim("high", ["#1"], ["src"]))
    assert after == lease(
        "high", "#2", paths=["docs"], dropped_targets=["#0", "#1"], claims_changed=True
    )


def test_the_slot_that_ends_a_run_falls_in_the_configured_zone():
    nightly = loop("nightly", cadence=Cadence(DAY, times=[0]))
    assert grant(situation(nightly, timezone="Asia/Tokyo"), nightly).expires == at("14:58")

import pytest
from decide.situations import answer, at, loop, run, situation

from loopstate.decide import rate_limits
from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.failures import Cause
from loopstate.model.terms import AgentName, Outcome

ONE = loop("one", agent=AgentName.CODEX)
SAME = loop("same", command="timeout 1h /opt/codex exec")
OTHER = loop("other", agent=AgentName.GEMINI)


def limited(time, cause, **fields):
    return run("one", time, Outcome.RATE_LIMITED, cause=cause, agent="codex", **fields)


def after(*runs):
    now = situation(ONE, SAME, OTHER)
    for each in runs:
        now.ledger.holds = rate_limits.holds_after(now, each)
    return now


@pytest.mark.parametrize(
    ("cause", "held"), [(Cause.USAGE_LIMIT, ["one", "same"]), (Cause.OUTAGE, ["one"])]
)
def test_a_limit_holds_the_agents_loops_and_an_outage_only_its_own(cause, held):
    now = after(limited("14:00", cause))
    assert [each.id for each in (ONE, SAME, OTHER) if rate_limits.refusal(now, each)] == held


@pytest.mark.parametrize(("tries", "minutes"), [(1, 5), (2, 10), (4, 40), (5, 60), (200, 60)])
def test_the_back_off_doubles_up_to_an_hour(tries, minutes):
    (hold,) = after(*[limited("14:00", Cause.OUTAGE)] * tries).ledger.holds
    assert hold.until - at("14:00") == minutes * MINUTE


@pytest.mark.parametrize(
    ("cause", "stated", "wait"),
    [
        (Cause.USAGE_LIMIT, 5 * HOUR, 5 * HOUR),
        (Cause.USAGE_LIMIT, None, HOUR),
        (Cause.USAGE_LIMIT, -MINUTE, 5 * MINUTE),
        (Cause.USAGE_LIMIT, 900 * DAY, 32 * DAY),
        (Cause.OUTAGE, 20 * MINUTE, 20 * MINUTE),
        (Cause.OUTAGE, DAY, HOUR),
    ],
)
def test_the_providers_own_time_counts_within_bounds(cause, stated, wait):
    now = after(limited("14:00", cause, retry_at=stated and at("14:00") + stated))
    assert rate_limits.refusal(now, ONE).retry_at == at("14:00") + wait


@pytest.mark.parametrize(("started", "expected"), [("13:50", "defer rate-limit"), ("14:01", "run")])
def test_only_a_run_that_began_later_ends_a_hold(started, expected):
    now = after(limited("14:00", Cause.USAGE_LIMIT), run("same", started, agent="codex"))
    assert answer(rate_limits.refusal(now, ONE)) == expected


def test_a_loop_with_no_settings_belongs_to_the_agent_of_its_last_run():
    hooked = loop("hooked")
    now = after(limited("14:00", Cause.USAGE_LIMIT))
    assert not rate_limits.refusal(now, hooked)
    assert rate_limits.refusal(now, hooked, agent="codex")
    now.history.add(run("hooked", "09:00", agent="codex"))
    assert rate_limits.refusal(now, hooked)

"""What `status`, `plan` and `audit` say of idle slots, rate limits and trials."""

import pytest
from harness import entry, when
from scheduled_loops import configure
from variants import slow


def planned_runs(repo, loop):
    events = repo.json("plan", "--for", "8h")["events"]
    return [each["at"] for each in events if (each["loop"], each["decision"]) == (loop, "run")]


@pytest.mark.parametrize(("no_ops", "each"), [slow([], 5000), ([1000, 3000], 2000)])
def test_idle_slots_and_what_they_would_have_cost(repo, no_ops, each):
    configure(repo, ci_sweeper={"when": {"command": "false"}})
    repo.log(entry("08:00", tokens=200_000, outcome="fix-proposed"))
    repo.log(*[entry(f"09:0{minute}", tokens=tokens) for minute, tokens in enumerate(no_ops)])
    for at in ("13:45", "14:00"):
        repo("tick", now=at)
    idle = {"loop": "ci-sweeper", "slots": 2, "tokens_each": each, "tokens_saved": 2 * each}
    report = repo.json("audit")
    assert (report["idle"], report["idle_slots"]) == ([idle], 2)
    assert "had no work 2 times, which saved an estimated" in repo("audit").stdout
    shown = repo.json("status")["loops"][0]
    assert (shown["idle_at"], shown["next_run"]) == (when("14:00"), when("14:15"))
    assert "14:15, if there is work" in repo("status").stdout
    assert "as if it always had" in repo("plan").stdout


def test_a_usage_limit(repo):
    repo.cycle("ci-sweeper", "--error", "You've hit your limit, resets 6:20pm (UTC)")
    status = repo.json("status")
    assert (status["loops"][0]["waits_for"], status["breakers"]) == ("rate-limit", [])
    assert status["loops"][0]["next_run"] == status["rate_limits"][0]["until"] == when("18:20")
    assert planned_runs(repo, "ci-sweeper")[0] == when("18:20")
    findings = repo.json("audit", now="18:00")["findings"]
    assert not [each for each in findings if "ci-sweeper has missed" in each["message"]]


def test_the_breakers_next_trial(repo):
    repo.log(*[entry(f"13:5{minute}", outcome="failed", error="boom") for minute in range(3)])
    status = repo.json("status")
    assert status["loops"][0]["next_run"] == status["breakers"][0]["next_trial"] == when("14:52")
    assert "14:52, as a trial" in repo("status").stdout
    assert planned_runs(repo, "ci-sweeper")[:2] == [when("14:52"), when("15:00")]
    assert repo.json("audit")["findings"][0]["rule"] == "breaker"

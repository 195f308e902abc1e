"""What follows from each cause of a failure, through real processes."""

import json

import pytest
from harness import when
from scheduled_loops import configure, ran

LIMIT = "You've hit your limit · resets 7pm (UTC)"
OVERLOADED = "API Error: 529 overloaded_error"
BAD_KEY = "API Error: 401 invalid x-api-key"


def failing_with(error):
    return f'echo $LOOPSTATE_LOOP >> ../ran; test -e ../mended || ! echo "{error}" >&2'


def our_items(repo, box="- [ ]"):
    lines = repo.read("STATE.md").splitlines()
    return [line for line in lines if line.startswith(box) and "(loopstate: " in line]


def test_a_usage_limit_holds_every_loop_of_its_agent_until_the_reset(repo, gh):
    gh.program("claude", failing_with(LIMIT))
    claude = {"command": "claude -p go"}
    configure(repo, ci_sweeper=claude, pr_babysitter=claude, other={"cadence": "6h"})
    repo("tick", now="14:00", code=1)
    line = repo.entries()[0]
    assert (line["outcome"], line["cause"], line["agent"]) == (
        "rate-limited",
        "usage-limit",
        "claude-code",
    )
    held = repo.check("pr-babysitter", "--manual")
    assert (held["reason"], held["retry_at"]) == ("rate-limit", when("19:00"))
    repo.write("../mended", "")
    repo("tick", now="18:59")
    assert ran(repo) == ["ci-sweeper", "other"]
    repo("tick", now="19:00")
    assert ran(repo)[2:] == ["ci-sweeper", "pr-babysitter"] and our_items(repo) == []


def test_a_limit_reaches_other_clones_and_resume_ends_it(pair):
    one, two = pair
    one.cycle("ci-sweeper", "--error", LIMIT)
    assert two.verdict("ci-sweeper") == "defer rate-limit"
    assert two.verdict("pr-babysitter") == "run ok"
    assert "the rate limit of ci-sweeper" in two("resume", "ci-sweeper").stdout
    assert one.verdict("ci-sweeper") == "run ok"


def test_an_outage_does_not_cost_a_daily_loop_its_one_run(repo):
    configure(repo, post_merge={"command": failing_with(OVERLOADED)})
    for at in ("22:00", "22:04", "22:06", "22:15"):
        repo("tick", now=at, code=None)
    assert len(ran(repo)) == 2
    repo.write("../mended", "")
    for at in ("22:17", "22:30"):
        repo("tick", now=at)
    runs = [each["outcome"] for each in repo.entries() if each["lease"]]
    assert runs == ["rate-limited", "rate-limited", "success"]
    assert "over-cap" not in repo("audit", now="23:00").stdout


@pytest.mark.without_notify
def test_a_long_wait_is_told_once_and_closes_by_itself(repo):
    repo.cycle("ci-sweeper", "--error", "You've hit your weekly limit, resets in 3 days")
    assert len(our_items(repo)) == 1
    repo.cycle("ci-sweeper", now="2026-06-12T14:03Z")
    assert (len(our_items(repo)), len(our_items(repo, "- [x]"))) == (0, 1)


@pytest.mark.without_notify
def test_a_429_a_529_and_a_401_are_not_three_like_failures(repo):
    for at, status in (("09:00", 429), ("10:00", 529), ("11:00", 401)):
        assert our_items(repo) == []
        script = f"echo 'API Error: {status}' >&2; exit 1"
        repo("run", "ci-sweeper", "--target", "x", "--", "sh", "-c", script, now=at, code=1)
    (item,) = our_items(repo)
    assert "bad key or no credit" in item
    assert repo.verdict("ci-sweeper", now="11:30") == "skip breaker"
    assert repo.verdict("pr-babysitter", "--target", "x", "--dry-run", now="11:30") == "run ok"
    repo("run", "ci-sweeper", "--", "true", now="2026-08-01T12:00Z")
    assert our_items(repo) == []


def test_the_breaker_tries_again_and_a_good_trial_closes_its_one_item(repo):
    configure(repo, ci_sweeper={"command": failing_with("no file $(mktemp -u)/out.txt")})
    for at in ("09:00", "09:15", "09:30"):
        repo("tick", now=at, code=1)
    assert len(our_items(repo)) == 1
    for at in ("10:15", "10:31", "10:45", "12:30"):
        repo("tick", now=at, code=None)
    assert len(ran(repo)) == 4 and len(our_items(repo)) == 1
    repo.write("../mended", "")
    repo("tick", now="12:32")
    assert our_items(repo) == [] and repo.json("status")["breakers"] == []


@pytest.mark.parametrize("error", [OVERLOADED, BAD_KEY])
def test_a_command_can_tell_finish_its_cause(repo, error):
    repo("run", "ci-sweeper", "--", "loopstate", "finish", "--error", error, code=1)
    assert repo.entries()[0]["cause"] == ("outage" if error == OVERLOADED else "account")


def test_a_test_that_prints_429_is_the_loops_own_failure(repo):
    script = "echo 'FAILED test_limit: got 429 Too Many Requests' >&2; exit 1"
    repo("run", "ci-sweeper", "--", "sh", "-c", script, code=1)
    assert repo.entries()[0]["outcome"] == "failed" and "cause" not in repo.entries()[0]


def test_a_caller_can_say_that_it_was_rate_limited(repo):
    repo.cycle("ci-sweeper", "--outcome", "rate-limited")
    assert repo.check("ci-sweeper")["retry_at"] == when("14:07")


def test_an_adapters_usage_limit_holds_the_agents_other_loops_until_the_reset(repo, gh):
    result = {"type": "result", "subtype": "success", "is_error": True, "result": LIMIT}
    repo.write("../reply", json.dumps(result) + "\n")
    gh.program("claude", f"cat {repo / '../reply'}")
    loop = {"agent": "claude-code", "prompt": "Go"}
    repo.settings("loops: " + json.dumps({"one": loop, "two": loop}))
    assert repo.json("run", "one", code=1)["outcome"] == "rate-limited"
    assert repo.check("two")["retry_at"] == when("19:00")

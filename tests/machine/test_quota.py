"""The person comes first: headroom, and usage limits across repositories."""

import json
import os
from pathlib import Path

import pytest
from harness import when
from laptop import seconds
from variants import slow

RESET = "2026-06-12T09:00:00Z"
CLAUDE = {"agent": "claude-code", "prompt": "Look.", "worktree": False}
WEEKLY = {"rateLimitType": "seven_day", "resetsAt": seconds(RESET)}


@pytest.mark.parametrize(
    "info",
    [
        WEEKLY | {"status": "allowed_warning", "utilization": 0.96},
        slow({"unifiedWindows": {"seven_day": {"utilization": 0.8, "resetsAt": seconds(RESET)}}}),
        slow(WEEKLY | {"status": "rejected", "isUsingOverage": True}),
    ],
)
def test_a_reading_defers_that_agents_loops_everywhere_until_the_reset(laptop, info):
    one, two, script = laptop.repo("one", **CLAUDE), laptop.repo("two", **CLAUDE), laptop.repo("s")
    laptop.claude_tells(**info)
    one("run", "job")
    for repo in (one, two):
        answer = repo.check("job", now="15:00")
        assert (answer["decision"], answer["reason"]) == ("defer", "headroom")
        assert answer["retry_at"] == RESET
    assert script.verdict("job") == "run ok"
    assert two.verdict("job", now=RESET) == "run ok"
    assert two.json("status", now=RESET)["quota"][0]["window"] is None


def test_status_shows_the_window_and_headroom_sets_the_share(laptop):
    repo = laptop.repo("one", listed=False, **CLAUDE)
    assert "no reading, so `headroom` holds nothing back" in repo("status").stdout
    laptop.claude_tells(**WEEKLY, utilization=0.7)
    repo("run", "job")
    shown = " ".join(repo("status", now="16:03").stdout.split())
    assert "70% of the weekly window, resets at 2026-06-12 09:00 UTC (read 2h ago)" in shown
    assert repo.verdict("job", "--manual", "--dry-run") == "run ok"
    repo.write("LOOP.md", repo.read("LOOP.md").replace("priority", "headroom: 30%\npriority"))
    assert repo.verdict("job", "--manual") == "defer headroom"
    laptop.claude_tells(**WEEKLY, utilization=0.1)  # as after a change of plan
    repo("run", "job", "--try", now="14:30")
    assert repo.verdict("job", "--manual", now="14:31") == "run ok"


@pytest.mark.parametrize(
    ("machines", "own", "share"),
    [("headroom: 5%", "", 5), ("", "headroom: 0", 0), ("headroom: 40", "headroom: 10%", 40)],
)
def test_the_greater_of_the_stated_shares_holds(laptop, machines, own, share):
    repo = laptop.repo("one", top=own)
    laptop.settings(machines)
    assert repo.json("status")["headroom"] == share


def test_an_odd_event_is_no_reading(laptop):
    repo = laptop.repo("one", **CLAUDE)
    laptop.claude_tells(utilization="most", unifiedWindows={"a": [], "b": {"utilization": -1}})
    repo("run", "job")
    assert repo.verdict("job", "--manual") == "run ok"


def test_a_usage_limit_holds_in_the_next_repository_until_it_is_resumed(laptop):
    one, two = laptop.repo("one", **CLAUDE), laptop.repo("two", **CLAUDE)
    one.cycle("job", "--error", "You've hit your limit · resets 6pm (UTC)")
    answer = two.check("job")
    assert (answer["reason"], answer["retry_at"]) == ("rate-limit", when("18:00"))
    assert two.json("resume", "job", now="14:05")["lifted"] == ["the rate limit of claude-code"]
    assert two.verdict("job", now="14:06") == "run ok"


def codex_stores(name, time, limits):
    path = Path(os.environ["CODEX_HOME"], f"sessions/2026/06/08/rollout-{name}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    payload = {"type": "token_count", "rate_limits": limits}
    with path.open("a") as file:
        print(json.dumps({"timestamp": when(time), "payload": payload}), file=file)


def test_codexs_own_sessions_give_its_quota(laptop):
    repo = laptop.repo("one", **CLAUDE | {"agent": "codex"})
    week = {"used_percent": 91.0, "window_minutes": 10080, "resets_at": seconds(RESET)}
    hours = {"used_percent": 99.0, "window_minutes": 300, "resets_at": seconds("14:00")}
    codex_stores("persons", "13:00", {"primary": week, "secondary": hours})
    codex_stores("persons", "13:10", {"primary": {"used_percent": None}})
    codex_stores("older", "12:00", {"primary": week | {"used_percent": 3}})
    codex_stores("with-a-key", "13:30", None)
    assert [(each["window"], each["used"]) for each in repo.json("status")["quota"]] == [
        ("weekly", 91)
    ]
    assert repo.check("job")["retry_at"] == RESET

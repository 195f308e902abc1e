"""Each row of the decision table, on the five-loops scenario."""

import json

import pytest
from harness import entry

BRANCH = "fix/auth-token-refresh"


def test_two_fixes_on_one_pull_request(repo):
    assert repo.check("ci-sweeper", "--target", BRANCH)["lease"] == 1
    repo.now = "14:07"
    refused = repo.check("pr-babysitter", "--target", "#318")
    assert (refused["decision"], refused["reason"], refused["blocked_by"]) == (
        "skip",
        "collision",
        ["ci-sweeper"],
    )
    assert "held by ci-sweeper" in refused["message"] and refused["lease"] is None
    assert [(e["outcome"], e["run_id"]) for e in repo.entries()] == [
        ("skipped", "2026-06-09T14:07:00Z")
    ]
    assert repo.verdict("pr-babysitter", "--target", "#31", "--dry-run") == "run ok"
    assert repo.verdict("pr-babysitter", "--target", "#320") == "run ok"


@pytest.mark.parametrize("claim", [f"acting_on: {BRANCH}", f"### {BRANCH} (PR #318) — acting_on"])
def test_a_written_claim_blocks_for_good(repo, claim):
    repo.write("ci-sweeper-state.md", f"# CI\n\n{claim}\n")
    refused = repo.check("PR Babysitter", "--target", "pr-318", now="2026-09-01T12:00:00Z")
    assert refused["reason"] == "collision" and "ci-sweeper-state.md:3" in refused["message"]
    assert repo.verdict("ci-sweeper", "--target", "318") == "run ok"


def test_colliding_written_claims_reach_the_inbox_once(repo):
    repo.write("ci-sweeper-state.md", f"acting_on: {BRANCH}\n")
    repo.append("pr-babysitter-state.md", "\nacting_on: #318\n")
    assert repo.verdict("pr-babysitter") == "skip collision"
    assert repo.verdict("ci-sweeper", "--target", BRANCH) == "run ok"
    assert repo.verdict("pr-babysitter", "--target", "#318") == "skip collision"
    (item,) = repo.json("status")["inbox"]
    assert "both claim" in item["text"] and repo.read("STATE.md").count("- [ ]") == 1


@pytest.mark.parametrize("cause", ["file", "lease"])
def test_a_red_main_defers_two_hours(repo, cause):
    repo.append("STATE.md", "\n## CI\nmain_ci: red\n") if cause == "file" else repo.lease(
        "ci-sweeper", "--target", "origin/main"
    )
    answer = repo.check("dependency-sweeper")
    assert (answer["decision"], answer["reason"], answer["retry_at"]) == (
        "defer",
        "main-red",
        "2026-06-09T16:02:00Z",
    )
    assert [repo.verdict(loop) for loop in ("post-merge", "pr-babysitter")] == [
        "defer main-red",
        "run ok",
    ]


def test_pauses(repo):
    repo("pause", "ci-sweeper")
    assert [repo.verdict(n, "--manual", "--dry-run") for n in ("ci-sweeper", "pr-babysitter")] == [
        "skip paused",
        "run ok",
    ]
    repo("pause", "--reason", "<b>freeze</b>\nloop-pause-all: false")
    assert (
        repo.verdict("pr-babysitter", "--manual") == "skip paused" and repo.json("status")["paused"]
    )
    assert repo.json("resume")["still_paused"] == ["ci-sweeper"]
    repo(
        "resume", "ci-sweeper", env={"LOOPSTATE_LEASE": "1", "LOOPSTATE_LOOP": "ci-sweeper"}, code=2
    )
    repo("resume", "ci-sweeper")
    assert repo.git("diff", "STATE.md") == ""


def test_slots(repo):
    times = ("14:02", "14:10", "14:13:29", "14:13:30", "14:16", "17:07", "17:08")
    assert [repo.check("ci-sweeper", now=at)["decision"] for at in times] == [
        "run",
        "skip",
        "skip",
        "run",
        "skip",
        "run",
        "skip",
    ]


def test_a_daily_loop_runs_once_however_late(repo):
    times = ("13:00", "13:20", "2026-06-10T07:00:00Z", "2026-06-10T12:00:00Z")
    assert [repo.verdict("daily-triage", now=at) for at in times] == [
        "run ok",
        "skip not-due",
        "skip not-due",
        "run ok",
    ]


def test_a_logged_run_serves_its_slot_but_a_future_one_does_not(repo):
    repo.log(entry("14:01"), entry("2026-06-09T23:00:00Z", "pr-babysitter"))
    assert [repo.verdict(n) for n in ("ci-sweeper", "pr-babysitter")] == ["skip not-due", "run ok"]


def test_active_hours_and_manual(repo):
    answer = repo.check("ci-sweeper", now="21:00")
    assert (answer["reason"], answer["retry_at"]) == ("outside-window", "2026-06-10T08:00:00Z")
    assert [repo.verdict("ci-sweeper", "--manual", now="21:00") for _ in "12"] == [
        "run ok",
        "skip already-running",
    ]


@pytest.mark.parametrize(
    ("spent", "args", "verdict", "mode"),
    [
        ({"ci-sweeper": 799_999}, ["ci-sweeper", "--target", "x"], "run ok", "act"),
        ({"ci-sweeper": 800_000}, ["ci-sweeper"], "run ok", "report-only"),
        (
            {"ci-sweeper": 800_000},
            ["ci-sweeper", "--paths", "a"],
            "skip report-only",
            "report-only",
        ),
        ({"ci-sweeper": 999_999}, ["ci-sweeper"], "run ok", "report-only"),
        ({"CI Sweeper": 1_000_000}, ["ci-sweeper"], "skip budget", "report-only"),
        ({"ci-sweeper": 500_000}, ["ci-sweeper", "--tokens", "500k"], "run ok", "act"),
        ({"ci-sweeper": 500_000}, ["ci-sweeper", "--tokens", "500001"], "skip budget", "act"),
        ({"stranger": 2_000_000}, ["ci-sweeper"], "run ok", "act"),
        ({"stranger": 2_000_000}, ["pr-babysitter"], "run ok", "report-only"),
        ({"stranger": 2_500_000}, ["ci-sweeper"], "skip budget", "act"),
        ({"post-merge": 1}, ["post-merge", "--manual"], "skip budget", "act"),
        ({}, ["daily-triage", "--target", "x"], "skip report-only", "report-only"),
        ({}, ["ci-sweeper", "--paths", "payments/**"], "skip denylist", "act"),
        ({}, ["ci-sweeper", "--paths", "src/**,./a/../.ENV"], "skip denylist", "act"),
        ({}, ["ci-sweeper", "--paths", "**"], "run ok", "act"),
    ],
)
def test_budget_and_denylist(repo, spent, args, verdict, mode):
    repo.log(
        *(entry("09:00", loop, tokens) for loop, tokens in spent.items()),
        entry("2026-06-08T23:59:00Z", tokens=10**7),
    )
    answer = repo.check(*args)
    assert (f"{answer['decision']} {answer['reason']}", answer["mode"]) == (verdict, mode)
    status = repo.json("status")
    assert status["tokens_today"] + status["tokens_reserved"] <= 2_500_000


def test_the_day_is_the_zones(repo):
    repo.log(entry("2026-06-08T22:30:00Z", tokens=10**6))
    assert repo.verdict("ci-sweeper", "--dry-run") == "run ok"
    repo.settings("timezone: Europe/Berlin")
    assert repo.verdict("ci-sweeper") == "skip budget"


def test_priority_waits_in_line_for_a_bounded_time(repo):
    lease = repo.lease("dependency-sweeper", "--paths", "src/**")
    assert repo.verdict("ci-sweeper", "--paths", "src/a.py") == "defer collision"
    repo("finish", "dependency-sweeper", "--lease", lease)
    assert repo.verdict("pr-babysitter", "--paths", "src") == "defer priority"
    assert repo.verdict("ci-sweeper", "--paths", "src/a.py", "--dry-run") == "run ok"
    assert repo.verdict("pr-babysitter", "--paths", "src", now="15:03") == "run ok"


@pytest.mark.parametrize(
    ("outcome", "verdict"), [("fix-proposed", "defer cooldown"), ("no-op", "run ok")]
)
def test_cooldown(repo, outcome, verdict):
    repo.cycle("ci-sweeper", "--outcome", outcome, target=BRANCH)
    asked = ("--target", "#318", "--dry-run")
    assert repo.verdict("pr-babysitter", *asked, now="15:01") == verdict
    assert (
        repo.verdict("pr-babysitter", *asked, now="15:02")
        == repo.verdict("ci-sweeper", *asked, now="14:15")
        == "run ok"
    )


def test_the_breaker_on_a_target(repo):
    for outcome in ("fix-proposed", "success", "fix-proposed", "no-op", "escalated", "failed"):
        repo.cycle(
            "ci-sweeper", "--outcome", outcome, target=BRANCH, now=f"10:{len(repo.entries()):02}"
        )
    assert [repo.verdict(n, "--target", "#318") for n in ("ci-sweeper", "pr-babysitter")] == [
        "skip breaker"
    ] * 2
    assert repo.verdict("ci-sweeper", "--target", "other", "--dry-run") == "run ok"
    assert (
        repo.verdict("ci-sweeper", "--target", "#318", "--dry-run", now="2026-06-10T10:03:00Z")
        == "run ok"
    )
    assert len(repo.json("status")["inbox"]) == 1
    repo("resume", "ci-sweeper")
    assert (
        repo.verdict("ci-sweeper", "--target", "#318") == "run ok"
        and not repo.json("status")["inbox"]
    )


@pytest.mark.parametrize(
    ("errors", "setting", "opens"),
    [
        (["t1 took 3s", "t2 took 41s", "t3 took 5s"], "", True),
        (list("abcd"), "", False),
        (list("abcde"), "", True),
        (["a", "a", None, "a"], "", False),
        (["a", "a", "unreported", "a"], "", True),
        (list("ab"), "max_failures: 2", True),
    ],
)
def test_the_breaker_on_failures(repo, errors, setting, opens):
    repo.settings(setting)
    outcomes = {None: "success", "unreported": "unreported"}
    repo.log(
        *(
            entry(f"13:3{n}", outcome=outcomes.get(e, "failed"), error=e)
            for n, e in enumerate(errors)
        )
    )
    assert repo.verdict("ci-sweeper", "--dry-run") == ("skip breaker" if opens else "run ok")


def test_the_breaker_reads_state_files_and_the_npm_ledger(repo):
    repo.append("pr-babysitter-state.md", "  Attempts: 3/3\n")
    trials = [{"outcome": "failure", "error": f"timeout after {n} ms"} for n in range(3)]
    repo.write("loop-ledger.json", json.dumps({"pattern": "ci-sweeper", "attempts": trials}))
    asks = (
        ["pr-babysitter", "--target", "#320"],
        ["ci-sweeper"],
        ["pr-babysitter", "--target", "#318"],
    )
    assert [repo.verdict(*ask, "--dry-run") for ask in asks] == [
        "skip breaker",
        "skip breaker",
        "run ok",
    ]
    repo("resume")
    assert {repo.verdict(*ask, "--dry-run") for ask in asks} == {"run ok"}
    repo.write("loop-ledger.json", json.dumps({"pattern": "ci-sweeper", "attempts": trials * 2}))
    assert repo.verdict("ci-sweeper") == "skip breaker"


def test_dependencies(repo):
    repo.settings("loops: {notes: {after: [CI Sweeper]}}")
    assert repo.check("notes")["blocked_by"] == ["ci-sweeper"]
    repo.cycle("ci-sweeper")
    repo.cycle("notes")
    assert repo.verdict("notes") == "defer dependency"
    repo.lease("ci-sweeper")
    repo("cancel", "ci-sweeper")
    assert repo.verdict("notes") == "defer dependency"
    repo.cycle("ci-sweeper", "--outcome", "no-op")
    assert repo.verdict("notes") == "run ok"


def test_the_higher_loop_wins_only_what_both_have_written(repo):
    repo.write("ci-sweeper-state.md", "acting_on: #318\n")
    repo.write("pr-babysitter-state.md", "acting_on: #318, #320\n")
    assert [repo.verdict("ci-sweeper", "--target", n) for n in (320, 318)] == [
        "defer collision",
        "run ok",
    ]

import json
import shutil
from datetime import UTC, datetime

import pytest
from harness import LONG, LOOPS, entry, race

from loopstate import Gate, LeaseLost, LoopstateError


@pytest.mark.slow
def test_sixteen_racers_from_worktrees_and_subfolders(repo):
    names = [f"racer-{n}" for n in range(16)]
    repo.settings(f"branch_cooldown: 0\nloops: {json.dumps({name: {} for name in names})}")
    repo.commit({"a/b/keep": ""})
    places = [
        tree / folder
        for tree in (repo, repo.worktree("w1"), repo.worktree("w2"))
        for folder in ("", "a/b")
    ]
    rounds = 30 if LONG else 6
    for round in range(rounds):
        results = race(
            repo.start("check", name, "--target", f"t{round}", "-q", cwd=places[n % 6])
            for n, name in enumerate(names)
        )
        (winner,) = (n for n, result in enumerate(results) if result.returncode == 0)
        assert {result.returncode for result in results} <= {0, 2, 3} and int(
            results[winner].stdout
        ) == round + 1
        repo("finish", names[winner], "--lease", round + 1)
    assert len({each["id"] for each in repo.entries()}) == len(repo.entries()) == rounds * 16
    assert repo.git("status", "--porcelain") == "M loop-run-log.md"


def test_racing_reservations_never_pass_the_aggregate(repo):
    repo.settings(f"daily_tokens: 1M\nloops: {json.dumps({f'r{n}': {} for n in range(12)})}")
    results = race(repo.start("check", f"r{n}", "--tokens", "300k") for n in range(12))
    assert sorted(result.returncode for result in results) == [0] * 3 + [2] * 9


def test_a_checkout_takes_away_neither_claims_nor_spend(repo):
    repo.cycle("dependency-sweeper", "--tokens", "500k")
    repo.lease("ci-sweeper", "--target", "x")
    repo.git("checkout", ".")
    assert repo.verdict("pr-babysitter", "--target", "x") == "skip collision"
    assert repo.verdict("dependency-sweeper", "--manual") == "skip budget"


def test_a_worktree_cannot_raise_its_own_limits(repo):
    other = repo.worktree("other")
    other.write("LOOP.md", "- CI Sweeper: /loop 1m\n")
    assert other.verdict("ci-sweeper", "--paths", "payments/x") == "skip denylist"
    assert (len(repo.entries()), other.entries()) == (1, [])


def test_a_nested_loop_file_does_not_hide_the_kill_switch(repo):
    repo.write("pkg/LOOP.md", "Denylist: `gen/`\n")
    repo("pause")
    assert repo.verdict("ci-sweeper", cwd=repo / "pkg") == "skip paused"


@pytest.mark.parametrize("finishes", [True, False])
def test_a_run_that_logs_itself_counts_once(repo, finishes):
    lease = repo.lease("ci-sweeper")
    repo.log(entry("14:03", tokens=7000))
    assert repo.verdict("pr-babysitter", now="14:04") == "run ok"
    assert repo.json("status", now="14:04")["loops"][0]["lease"] is None
    if finishes:
        repo("finish", "ci-sweeper", "--lease", lease, now="14:05")
    loop = repo.json("status", now="14:20")["loops"][0]
    assert (loop["runs_today"], loop["tokens_today"]) == (1, 7000)
    audit = repo.json("audit", now="14:06")
    assert (audit["runs"], audit["tokens"]) == (1, 7000) and len(repo.entries()) == 1 + finishes
    assert "no-gate" not in [finding["rule"] for finding in audit["findings"]]


def test_a_claim_or_a_renewal_gives_the_full_life(repo):
    lease = repo.lease("ci-sweeper")
    repo("renew", "ci-sweeper", "--lease", lease)
    repo.log(entry("14:03"))
    assert repo.verdict("ci-sweeper", now="14:45") == "skip already-running"


def test_an_entry_just_after_finish_counts_once(repo):
    repo.cycle("ci-sweeper")
    repo.log(entry("14:02:20", tokens=9000))
    assert repo.json("status", now="14:05")["tokens_today"] == 9000


def test_finish_takes_the_counters_and_the_environment(repo):
    env = {"LOOPSTATE_LOOP": "ci-sweeper", "LOOPSTATE_LEASE": str(repo.lease("ci-sweeper"))}
    repo(
        "finish",
        "--items-found",
        4,
        "--actions-taken",
        2,
        "--escalations",
        1,
        "--error",
        "<img> ](x)\n`y`",
        env=env,
        now="14:04",
    )
    (line,) = repo.entries()
    assert {
        "items_found": 4,
        "actions_taken": 2,
        "escalations": 1,
        "duration_s": 120,
        "outcome": "failed",
        "error": "<img> ](x) `y`",
    }.items() <= line.items()
    assert not set("<`") & set(repo.read("loop-run-log.md").splitlines()[-1])
    repo("finish", env=env, code=2)
    assert len(repo.entries()) == 1


@pytest.mark.without_notify
def test_reading_commands_write_nothing(repo):
    repo.lease("ci-sweeper", "--target", "x")
    before = repo.snapshot()
    for args in (
        ["check"],
        ["check", LOOPS[1], "--dry-run"],
        ["status"],
        ["lint"],
        ["audit"],
        ["plan"],
        ["log"],
        ["locks"],
    ):
        repo(*args, now="17:00")
    assert repo.snapshot() == before


def test_outside_git(repo):
    shutil.rmtree(repo / ".git")
    repo.cycle("ci-sweeper", target="x")
    assert (repo / ".loopstate/ledger.sqlite3").exists() and len(repo.entries()) == 1


def test_the_api_always_finishes(repo):
    gate = Gate(repo.root, now=datetime(2026, 6, 9, 14, 2, tzinfo=UTC))
    with gate.run("ci-sweeper", targets=["#318"]) as run:
        with gate.run("pr-babysitter", targets="fix/auth-token-refresh") as rival:
            assert run and not rival and rival.decision.blocked_by == ["ci-sweeper"]
        run.renew()
        run.tokens, run.outcome = 1234, "fix-proposed"
    with pytest.raises(KeyError), gate.run("dependency-sweeper"):
        raise KeyError("boom")
    assert [(e["outcome"], e["tokens_estimate"]) for e in repo.entries()] == [
        ("skipped", 0),
        ("fix-proposed", 1234),
        ("failed", 5000),
    ]
    with pytest.raises(LeaseLost):
        gate.renew("ci-sweeper", run.decision.lease)
    with pytest.raises(LoopstateError, match="Known loops"):
        gate.check("nobody")


@pytest.mark.slow
def test_a_day_of_runs_that_log_themselves_counts_each_once(repo):
    for n in range(30):
        at = f"{8 + n // 4:02}:{n % 4 * 15:02}"
        assert repo.verdict("ci-sweeper", now=at) == "run ok"
        repo.log(entry(f"{at}:40", tokens=20_000))
    loop = repo.json("status", now="15:20")["loops"][0]
    assert (loop["runs_today"], loop["tokens_today"], len(repo.entries())) == (30, 600_000, 30)


def test_entries_dated_ahead_do_not_reopen_a_slot(repo):
    repo.log(*(entry(f"23:{n:02}") for n in range(20)), entry("23:00"))
    repo.cycle("ci-sweeper")
    assert repo.verdict("ci-sweeper") == "skip not-due"
    assert repo.json("status")["loops"][0]["runs_today"] == 22


def test_an_error_neither_leaks_nor_is_read_back_as_a_claim(repo):
    for _ in "123":
        repo.cycle("ci-sweeper", "--error", "https://me:hunter2@example.com, acting on: main")
    assert repo.verdict("ci-sweeper", "--manual") == "skip breaker"
    assert repo.json("status")["claims"] == [] and "hunter2" not in repo.read("loop-run-log.md")

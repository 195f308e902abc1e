import json
import os
import subprocess

import pytest
from harness import LONG, collect, program, race, until

LOCKS = ".loop-worktrees/locks"


def lock(repo, owner, paths, *args, **options):
    return repo("lock", "--owner", owner, "--paths", paths, *args, **options)


def holders(repo):
    return [each["loop"] for each in repo.json("locks")["locks"]]


def wait_for(repo, owner, paths):
    process = repo.start("lock", "--owner", owner, "--paths", paths, "--wait", "60s")
    until(lambda: owner in [each["loop"] for each in repo.json("locks")["waiting"]])
    return process


def test_the_peers_flags_and_meanings(empty):
    empty.git("init", "-q")
    lock(empty, "a", "src/*.{ts,md},docs/", "--ttl", "30m")
    assert "src/x.md" in lock(empty, "b", "**/x.md", code=2).stdout
    lock(empty, "b", "src/*.py")
    lock(empty, "b", "lib")
    lock(empty, "c", "src/x.py")
    empty.now = "14:32"
    assert [each["loop"] for each in empty.json("locks", "--sweep")["expired"]] == ["a"]
    assert empty.json("locks", "--sweep", "--force")["removed"] == 1
    for _ in "12":
        empty("unlock", "--owner", "b")
    assert holders(empty) == ["c"] and [path.name for path in empty.root.iterdir()] == [".git"]


def test_locks_and_the_gate_share_claims(repo):
    repo("lock", "--owner", "me", "--target", "#318")
    assert repo.worktree("w").check("ci-sweeper", "--target", "fix/auth-token-refresh")[
        "blocked_by"
    ] == ["me"]


def test_claims_in_mid_run(repo):
    repo.lease("ci-sweeper", "--target", "fix/auth-token-refresh")
    run = ("--owner", "pr-babysitter", "--lease", repo.lease("pr-babysitter"))
    assert repo.json("lock", *run, "--target", "#318", code=2)["reason"] == "collision"
    assert repo.json("lock", *run, "--paths", "payments/x", code=2)["reason"] == "denylist"
    repo("lock", *run, "--target", "#320", "--paths", "docs/**")
    repo.now = "14:40"
    repo("unlock", *run, "--target", "docs/install-guide")
    assert "acting_on: `docs/**`" in repo.read("claims-state.md")
    repo("finish", *run[1:])
    assert repo.entries()[-1]["acting_on"] == ["#320", "docs/**"] and holders(repo) == [
        "ci-sweeper"
    ]
    repo("lock", *run, "--paths", "x", code=2)
    triage = ("--owner", "daily-triage", "--lease", repo.lease("daily-triage"))
    assert repo.json("lock", *triage, "--paths", "x", code=2)["reason"] == "report-only"


def test_waiters_go_by_priority_then_arrival_and_the_dead_leave(repo):
    repo.now = None
    lock(repo, "holder", "src")
    waiters = {
        name: wait_for(repo, name, "src/a")
        for name in ("early", "late", "pr-babysitter", "ci-sweeper")
    }
    waiters["ci-sweeper"].kill()
    collect(waiters.pop("ci-sweeper"))
    previous = "holder"
    for name in ("pr-babysitter", "early", "late"):
        repo("unlock", "--owner", previous)
        assert collect(waiters[name]).returncode == 0 and holders(repo) == [name]
        previous = name
    lock(repo, "other", "src", "--wait", "0.2s", code=2)
    assert repo.json("locks")["waiting"] == [] and not list(
        (repo / ".git/loopstate").glob("wait-*")
    )


def test_a_cycle_is_named(repo):
    lock(repo, "a", "x")
    lock(repo, "b", "y")
    waiter = wait_for(repo, "a", "y")
    assert "Deadlock detected: b -> a -> b" in lock(repo, "b", "x", "--wait", "1h", code=2).stdout
    repo("unlock", "--owner", "b")
    assert collect(waiter).returncode == 0


@pytest.mark.slow
def test_racing_the_npm_tool(repo):
    repo.now, theirs = None, program("loop-worktree")
    repo.write(".gitignore", ".loop-worktrees/\n")
    for head_start in range(0, 30, 1 if LONG else 3):
        command = f"sleep {head_start / 1000}; {theirs} lock --owner npm --paths 'src/**' 2>&1"
        npm = subprocess.Popen(
            command, shell=True, cwd=repo.root, stdout=subprocess.PIPE, text=True
        )
        ours = repo.start("lock", "--owner", "py", "--paths", "src/{a,b}.ts")
        assert (collect(ours).returncode, collect(npm).returncode == 0) in ((0, False), (2, True))
        for owner in ("py", "npm"):
            repo("unlock", "--owner", owner)
    repo.lease("ci-sweeper", "--paths", "lib/**")
    assert subprocess.run(
        [theirs, "lock", "--owner", "npm", "--paths", "lib/a"], cwd=repo.root, capture_output=True
    ).returncode


def test_what_a_killed_npm_writer_leaves_is_cleared(repo):
    repo.write(f"{LOCKS}/.mutex", "")
    repo.write(f"{LOCKS}/dead.json", "")
    repo.write(
        f"{LOCKS}/npm.json",
        json.dumps({"owner": "npm", "paths": ["./docs/"], "lockedAt": "2026-01-01T00:00:00.000Z"}),
    )
    os.utime(repo / f"{LOCKS}/.mutex", (1, 1))
    assert repo.check("ci-sweeper", "--paths", "docs/a.md")["blocked_by"] == ["npm"]
    assert os.listdir(repo / LOCKS) == ["npm.json"]


@pytest.mark.slow
def test_files_that_vanish_cause_no_error(repo):
    (repo / LOCKS).mkdir(parents=True)
    calls = (
        repo.start(*args)
        for n in range(12)
        for args in (
            ["lock", "--owner", f"o{n}", "--paths", f"p{n}"],
            ["locks"],
            ["unlock", "--owner", f"o{n - 1}"],
        )
    )
    assert {result.returncode for result in race(calls)} == {0}

import json
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing

import pytest
from harness import FIXTURES, LONG, Repo, collect, entry
from variants import rest_slow

from loopstate.repository import views
from loopstate.store import log_file
from loopstate.system import files

LEDGER = ".git/loopstate/ledger.sqlite3"
# Runs a command, and kills it after the nth of its calls into the operating system or SQLite.
KILLER = """
import os, sys
from loopstate.cli.main import main
from loopstate.system.file_locks import Flock
left, acquire = int(sys.argv[1]), Flock.acquire
def count(frame, event, function):
    global left
    if event == "c_return" and function.__name__ in (
        "open", "write", "flush", "fsync", "replace", "link", "unlink", "execute", "close"
    ) and (left := left - 1) < 0:
        os.kill(os.getpid(), 9)
Flock.acquire = lambda *args: (sys.setprofile(count), acquire(*args))[1]
sys.exit(main(sys.argv[2:]))
"""


@pytest.mark.slow
def test_kills_at_random_moments(repo):
    repo.write(".gitignore", ".loop-worktrees/\n")
    repo.settings(
        "loops: {ci-sweeper: {daily_tokens: none, max_runs_per_day: none}}\ndaily_tokens: none"
    )
    repo.commit()
    rng, kills, granted = random.Random(9), 0, set()
    while kills < (1000 if LONG else 60):
        lease = views.current(repo.open()).ledger.run_of("ci-sweeper")
        run = [["check", "ci-sweeper", "--manual", "--paths", "src/**"]]
        if lease:
            granted.add(lease.number)
            run = [
                [verb, "ci-sweeper", "--lease", str(lease.number)]
                for verb in ("finish", "finish", "renew")
            ]
        others = [
            ["check", "daily-triage", "--target", "x"],
            ["lock", "--owner", "o", "--paths", "d"],
            ["unlock", "--owner", "o"],
            ["pause", "post-merge"],
            ["resume"],
            ["artifact", "put", "a", "LOOP.md"],
        ]
        args = [*rng.choice(run if rng.random() < 0.6 else others), "--now", "2026-06-09T14:02Z"]
        result = subprocess.run(
            [sys.executable, "-c", KILLER, str(rng.randrange(140)), *args],
            cwd=repo.root,
            capture_output=True,
        )
        assert result.returncode in (0, 2, -9), result
        kills += result.returncode == -9
        assert repo.read("ci-sweeper-state.md").endswith("## Resolved (last 7d)\n") and repo.read(
            "STATE.md"
        ).endswith("cross-loop)\n")
    if lease := views.current(repo.open()).ledger.run_of("ci-sweeper"):
        granted.add(lease.number)
    for args in (["cancel", "ci-sweeper"], ["resume"], ["unlock", "--owner", "o"]):
        repo(*args)
    entries = repo.entries()
    assert sorted(e["lease"] for e in entries if e["lease"]) == sorted(granted) and len(granted) > 3
    assert len({e["id"] for e in entries}) == len(entries)
    assert (
        repo.git("status", "--porcelain") == "M loop-run-log.md"
        and os.listdir(repo / ".loop-worktrees/locks") == []
    )


@pytest.mark.slow
def test_a_killed_archive_is_finished_by_the_next(repo):
    repo.log(*(entry(f"2026-0{month}-01T00:00:00Z") for month in (1, 1, 2)), entry("09:00"))
    for calls in range(0, 200, 1 if LONG else 2):
        subprocess.run(
            [sys.executable, "-c", KILLER, str(calls), "log", "--archive", "--now", "2026-06-09"],
            cwd=repo.root,
            capture_output=True,
        )
        if len(repo.entries()) == 1:
            break
    assert calls > 4 and repo.json("audit", "--since", "all")["runs"] == 4


@pytest.mark.parametrize("room", [0, 100, 9000, 30_000])
def test_a_full_disk(repo, room):
    """A limit on file size makes writes fail or fall short, as a full disk does."""
    repo.append("loop-run-log.md", "\n" + "filler\n" * 4270)
    repo.commit()
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))}
    if room < 30_000:  # which is enough for the ledger, but not for the log
        repo("check", "ci-sweeper", "--target", "x", code=1, **full)
    repo("check", "daily-triage", "--target", "x", code=1, **full)
    assert repo.git("status", "--porcelain") == ""
    assert repo.verdict("ci-sweeper", "--target", "x") == "run ok"
    assert len(repo.entries()) == (room == 30_000)


@pytest.mark.parametrize("what", rest_slow([".", ".git", "loop-run-log.md"]))
def test_read_only(what):
    # Root may write anywhere, so the command drops to another user. That user may not be able to
    # read Python's own files, so all that a grant needs is loaded first.
    script = """
import importlib, os, pkgutil, sys, loopstate
from loopstate.cli.main import main
for module in pkgutil.walk_packages(loopstate.__path__, "loopstate."):
    if module.name != "loopstate.__main__":
        importlib.import_module(module.name)
main([*sys.argv[1:], "--dry-run", "-q"])
if os.geteuid() == 0:
    os.setuid(65534)
sys.exit(main(sys.argv[1:]))
"""
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(shutil.copytree(FIXTURES / "five-loops", folder, dirs_exist_ok=True))
        repo.write(".git/HEAD", "")
        for path in (repo.root, *repo.root.rglob("*")):
            path.chmod(0o555 if path == repo / what else 0o777)
        before = {path: path.read_bytes() for path in repo.root.glob("*.md")}
        argv = [sys.executable, "-c", script, "check", "ci-sweeper", "--manual", "--target", "x"]
        result = collect(
            subprocess.Popen(
                argv,
                cwd=folder,
                stderr=subprocess.PIPE,
                text=True,
                env=os.environ | {"LOOPSTATE_NO_CACHE": "1"},
            )
        )
        assert result.returncode == 1 and (
            "read-only" in result.stderr or "permissions" in result.stderr
        )
        assert {path: path.read_bytes() for path in repo.root.glob("*.md")} == before
        assert repo.json("status")["claims"] == []
        (repo / what).chmod(0o777)


def test_a_corrupt_cache_changes_nothing(repo, tmp_path):
    expected, rng = repo.json("status"), random.Random(10)
    for damage in (
        lambda d: d[: len(d) // 2],
        lambda d: d.replace(b"2500000", b"9900000"),
        lambda d: rng.randbytes(99),
    ):
        files = list((tmp_path / "cache").glob("*/*/*"))
        for file in files:
            file.write_bytes(damage(file.read_bytes()))
        assert files and repo.json("status") == expected


def test_a_corrupt_or_deleted_ledger(repo):
    repo.cycle("dependency-sweeper", "--tokens", "500k")
    lease = repo.lease("ci-sweeper", "--target", "x")
    repo.write(LEDGER, b"junk" * 999)
    assert (
        "Delete it" in repo("check", "pr-babysitter", code=1).stderr
        and "damaged" in repo("status").stderr
    )
    (repo / LEDGER).unlink()
    assert repo.verdict("pr-babysitter", "--target", "x") == "skip collision"
    assert repo.verdict("dependency-sweeper", "--manual") == "skip budget"
    assert repo.lease("pr-babysitter") > lease
    repo("finish", "ci-sweeper", "--lease", lease)


def test_a_clock_that_steps_back(repo):
    repo.cycle("pr-babysitter", "--tokens", "2M")
    repo.lease("ci-sweeper", "--target", "x")
    repo.now = "13:20"
    assert [repo.verdict("pr-babysitter", *args) for args in ([], ["--manual"])] == [
        "skip not-due",
        "skip budget",
    ]
    assert repo.verdict("dependency-sweeper", "--manual", "--dry-run") == "run ok"
    repo("lock", "--owner", "o", "--target", "x", code=2)


@pytest.mark.parametrize("replaces", [True, False])
def test_an_editor_that_saves_in_mid_splice(tmp_path, replaces):
    path, saves = tmp_path / "f", [b"theirs 2\n", b"theirs 1\n"]
    path.write_bytes(b"old\n")

    def change(data):
        if saves:
            path.unlink() if replaces else None
            path.write_bytes(saves.pop())
        return data + b"ours\n"

    files.splice(str(path), change)
    assert path.read_bytes() == b"theirs 2\nours\n"


def test_a_checkout_that_replaces_the_log_in_mid_append(repo, monkeypatch):
    line, fsync = json.dumps(entry("09:00", id="0" * 16)), os.fsync

    def checkout_once(fd):
        monkeypatch.setattr(os, "fsync", fsync)
        repo.git("checkout", "loop-run-log.md")

    monkeypatch.setattr(os, "fsync", checkout_once)
    log_file.append(str(repo / "loop-run-log.md"), [line])
    assert repo.entries() == [json.loads(line)]


@pytest.mark.parametrize("store", ["local", "git"])
def test_format_1_opens_whole(repo, store):
    shutil.copy(FIXTURES / "format-1/loop-run-log.md", repo.root)
    if store == "local":
        (repo / LEDGER).parent.mkdir()
        with closing(sqlite3.connect(repo / LEDGER)) as db:
            db.executescript((FIXTURES / "format-1/ledger.sql").read_text())
    else:
        repo.git("init", "-q", "--bare", "../remote.git")
        stream = (FIXTURES / "format-1/ledger.fast-import").read_bytes()
        subprocess.run(
            ["git", "-C", repo / "../remote.git", "fast-import", "--quiet"],
            input=stream,
            check=True,
        )
        repo.settings("store: git\nremote: ../remote.git")
    status, audit = repo.json("status", now="14:05"), repo.json("audit", now="14:05")
    assert [(c["loop"], c["lease"]) for c in status["claims"]] == [("ci-sweeper", 3), ("bot", 4)]
    assert [wait["loop"] for wait in status["waiting"]] == ["pr-babysitter"]
    assert (status["tokens_today"], audit["runs"], audit["tokens"], audit["defers"]) == (
        49_000,
        2,
        49_000,
        1,
    )
    assert (
        repo(
            "artifact", "get", "scan@" + repo.json("artifact", "list")["artifacts"][0]["version"]
        ).stdout
        == "evidence"
    )
    assert (
        not repo.json("once", "k", "--", "true", code=0)["ran"] and repo.lease("daily-triage") == 5
    )


def test_a_newer_format_is_refused(repo):
    repo.lease("ci-sweeper")
    with closing(sqlite3.connect(repo / LEDGER)) as db, db:
        db.execute("UPDATE records SET value = '99' WHERE key = 'format'")
    assert "Upgrade loopstate" in repo("check", "pr-babysitter", code=1).stderr

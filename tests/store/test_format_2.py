"""What 0.2.0 stored at the end of a busy day, on both stores. Never edit those fixtures."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import FIXTURES

from loopstate.store import codec

LOG = "loop-run-log.md"


@pytest.fixture(params=["local", "git"])
def stored(request, repo):
    """The five loops, with the ledger, the changed files and the worktree's record of one store."""
    fixture, state = FIXTURES / "format-2" / request.param, repo / ".git/loopstate"
    repo.commit({name: (fixture / "checkout" / name).read_text() for name in ("LOOP.md", "offers")})
    shutil.copytree(fixture / "checkout", repo.root, dirs_exist_ok=True)
    state.mkdir()
    for record in (fixture / "state").iterdir():
        text = record.read_text().replace(f"/tmp/format-2/{request.param}/repo", str(repo.root))
        (state / record.name).write_text(text)
    repo.git("worktree", "add", "-qb", "loop/nightly-22", ".loopstate/worktrees/nightly-22")
    repo.git("-C", ".loopstate/worktrees/nightly-22", "commit", "-qm", "Fix", "--allow-empty")
    repo.write(".loopstate/.gitignore", "*\n")
    if request.param == "local":
        with closing(sqlite3.connect(state / "ledger.sqlite3")) as db:
            db.executescript((fixture / "ledger.sql").read_text())
    else:
        repo.git("init", "-q", "--bare", "../remote.git")
        importing = ["git", "-C", repo / "../remote.git", "fast-import", "--quiet"]
        subprocess.run(importing, input=(fixture / "ledger.fast-import").read_bytes(), check=True)
    repo.now = "14:05"
    return repo


def assert_status_is_whole(repo):
    status = repo.json("status")
    loops = {loop["id"]: loop for loop in status["loops"]}
    assert (status["tokens_today"], status["tokens_reserved"]) == (655_000, 40_000)
    assert loops["pr-babysitter"]["runs_today"] == 15
    assert [(c["loop"], c["lease"], c["targets"], c["paths"]) for c in status["claims"]] == [
        ("ci-sweeper", 24, ["#318"], ["src/**"]),
        ("bot", 25, [], ["docs/**"]),
    ]
    assert [wait["loop"] for wait in status["waiting"]] == ["pr-babysitter"]
    assert {id: loop["paused_until"] for id, loop in loops.items() if loop["paused"]} == {
        "post-merge-cleanup": None,
        "daily-triage": "2026-06-09T16:01:00Z",
    }
    assert [breaker["loop"] for breaker in status["breakers"]] == ["flaky"]
    assert [(hold["loops"], hold["until"]) for hold in status["rate_limits"]] == [
        (["limited"], "2026-06-09T19:00:00Z")
    ]
    assert loops["watcher"]["idle_at"] == "2026-06-09T12:10:00Z"
    assert status["work"]["awaiting_approval"] == ["release"] and status["damage"] == []


def test_it_opens_whole_and_is_still_whole_after_a_write(stored):
    assert_status_is_whole(stored)
    assert stored("sync").stderr == ""
    assert len(stored.entries()) == 25
    assert_status_is_whole(stored)
    audit = stored.json("audit")
    assert (audit["runs"], audit["tokens"], audit["defers"]) == (23, 655_000, 1)


def test_its_leases_locks_pauses_and_holds_still_refuse(stored):
    def verdict(*args):
        return stored.verdict(*args, "--dry-run")

    assert verdict("pr-babysitter", "--target", "#318") == "skip collision"
    assert verdict("pr-babysitter", "--paths", "docs/a.md") == "defer collision"
    assert verdict("dependency-sweeper", "--manual") == "skip budget"
    assert verdict("post-merge", "--manual") == "skip paused"
    assert verdict("limited") == "defer rate-limit"


def test_its_leases_locks_and_pauses_can_be_ended(stored):
    stored("finish", "ci-sweeper", "--lease", 24)
    stored("unlock", "--owner", "bot")
    stored("resume", "post-merge")
    assert stored.lease("post-merge", "--paths", "docs/b.md") == 26
    assert stored.verdict("daily-triage", "--manual", now="16:02") == "run ok"


def test_a_loop_remembers_the_work_that_it_has_done(stored):
    assert stored.verdict("watcher") == "skip no-work"
    stored.write("offers", "7\tb\n")
    assert stored.check("watcher")["target"] == "#7"


def test_the_scheduler_remembers_since_when_it_knows_a_loop(stored):
    """A loop that is new to it would wait for its next slot."""
    stored("tick", now="2026-06-10T09:30:00Z")
    last = stored.json("log", "nightly", now="2026-06-10T09:31:00Z")["runs"]
    assert len(last) == 3


def test_the_totals_of_its_day_count_toward_a_month(stored):
    """Three of the fifteen runs are only in the totals, which had no dollars yet."""
    stored.git("checkout", LOG)
    loops = stored.read("LOOP.md").replace("loops:", "monthly_tokens: 9M\nloops:", 1)
    stored.commit({"LOOP.md": loops})
    caps = stored.json("status", now="14:30")["caps"]
    assert [cap["used"] for cap in caps if cap["period"] == "month"] == [695_000]
    caps = stored.json("status", now="2026-06-12T09:00:00Z")["caps"]
    assert [cap["used"] for cap in caps if cap["period"] == "month"] == [695_000]


def test_its_inbox_keeps_its_items_and_they_close(stored):
    def items():
        return {item["id"]: item["kind"] for item in stored.json("inbox")["items"]}

    notes = {"9af14b91": "note", "e8fd8996": "note"}
    assert sorted(items().values()) == ["awaiting-approval", "breaker", "note", "note"]
    assert notes.items() <= items().items()
    stored("inbox", "done", *notes)
    stored("resume", "flaky")
    stored("once", "release", "--approve", "--", "true")
    assert items() == {} and "- [ ]" not in stored.read("STATE.md")


def test_its_operations_artifacts_and_worktree(stored):
    assert not stored.json("once", "k", "--", "true", code=0)["ran"]
    assert stored("artifact", "get", "scan@7261ec24d6bdf11d").stdout == "evidence"
    stored("artifact", "put", "scan", "--replaces", "7261ec24d6bdf11d", stdin="newer")
    assert stored.json("status")["work"]["stale_artifacts"] == ["report"]
    (tree,) = stored.json("worktrees")["worktrees"]
    assert (tree["loop"], tree["lease"], tree["branch"]) == ("nightly", 22, "loop/nightly-22")


def test_every_record_is_read_and_keeps_its_meaning_when_stored_again():
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript((FIXTURES / "format-2/local/ledger.sql").read_text())
        records = dict(db.execute("SELECT key, value FROM records"))
    assert json.loads(records["format"]) == 2
    for key, text in records.items():
        assert codec.loads(codec.dumps(codec.loads(text))) == codec.loads(text), key

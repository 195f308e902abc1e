"""A clone never slips to another ledger, or to an empty one, in silence."""

import shutil
import time

import pytest
from harness import collect, until

LEDGER = ".git/loopstate/ledger.sqlite3"
REF = "refs/loopstate/ledger"


@pytest.mark.parametrize("loss", ["file", "folder", "old backup"])
def test_a_lost_ledger_is_told_and_its_numbers_go_on(repo, loss):
    repo("once", "key", "--", "true")
    backup = (repo / LEDGER).read_bytes()
    lease = repo.lease("ci-sweeper")
    repo("lock", "--owner", "bot", "--target", "x")
    if loss == "file":
        (repo / LEDGER).unlink()
    elif loss == "folder":
        shutil.rmtree(repo / ".git/loopstate")
    else:
        repo.write(LEDGER, backup)
    result = repo("check", "pr-babysitter", "-q")
    assert int(result.stdout) == lease + 2 and "`once` keys" in result.stderr
    assert [claim["loop"] for claim in repo.json("status")["claims"]] == ["bot"]
    assert repo("finish", "ci-sweeper", "--lease", lease).stderr == ""
    assert len(repo.json("status")["inbox"]) == 1


@pytest.mark.parametrize("how", ["older branch", "reset"])
def test_a_missing_store_setting_is_no_move(server, how):
    one, two = server.clone("one"), server.clone("two")
    if how == "older branch":
        one.git("checkout", "-qb", "older", "HEAD~")
    else:
        one.cycle("daily-triage")
        one.git("reset", "-q", "--hard", "HEAD~")
    result = one("check", "ci-sweeper", "--target", "x")
    assert how == "older branch" or "stays with it" in result.stderr
    assert one.json("status")["store"] == "git"
    assert two.verdict("pr-babysitter", "--target", "x") == "skip collision"


def test_a_mirror_push_that_deletes_the_ledger(server):
    one, two = server.clone("one"), server.clone("two")
    one.lease("ci-sweeper", "--target", "x")
    one.git("push", "-q", "--mirror", "origin")
    errors = [place("check", "pr-babysitter", code=1).stderr for place in (one, two)]
    assert all("is gone" in error for error in errors)
    restore = errors[1].partition("wrote last: ")[2].splitlines()[0]
    for command in restore.split(" && "):
        two.git(*command.split()[1:])
    assert two.verdict("pr-babysitter", "--target", "x") == "skip collision"


def test_starting_anew_after_a_deleted_ref_is_told_in_each_clone(server):
    one, two = server.clone("one"), server.clone("two")
    one.lease("ci-sweeper", "--target", "x")
    server.bare.git("update-ref", "-d", REF)
    assert "To start a new one" in one("check", "daily-triage", code=1).stderr
    two.lease("daily-triage")
    assert "replaced" in one("check", "pr-babysitter", "--target", "x", code=2).stderr
    assert two.verdict("dependency-sweeper", "--target", "x") == "skip collision"


@pytest.mark.parametrize("name", ["store.json", "undelivered.json"])
@pytest.mark.parametrize("junk", ["{", "7", "[7]", '["a"]', '{"@":"Nothing"}', "\udcff"])
def test_a_damaged_side_file_is_named(repo, name, junk):
    repo.write(f".git/loopstate/{name}", junk.encode(errors="surrogateescape"))
    assert f"{name} is damaged" in repo("check", "ci-sweeper", code=1).stderr


@pytest.mark.parametrize("value", ["30s", "-1", "nan"])
def test_a_timeout_that_is_no_number_of_seconds(server, value):
    result = server.clone("c")("check", "ci-sweeper", env={"LOOPSTATE_GIT_TIMEOUT": value}, code=1)
    assert "LOOPSTATE_GIT_TIMEOUT" in result.stderr


@pytest.mark.slow
def test_once_finishes_while_the_remote_is_away(server):
    one, two = server.clone("one"), server.clone("two")
    script = "touch ../up; until [ -e ../go ]; do sleep 0.05; done; echo whole"
    command = ("once", "k", "--conflict", "db", "--", "sh", "-c", script)
    process = one.start(*command)
    until((one / "../up").exists)
    two.now = "14:10"
    two("once", "k", "--probe", "false", *command[2:], code=3)
    two("once", "other", "--conflict", "db", "--wait", "1s", "--", "true", code=3)
    server.kill()
    one.write("../go", "")
    assert collect(process).stdout == "whole\n"
    server.start()
    one("sync")
    assert two.json("once", "k", "--show")["state"] == "done"


@pytest.mark.slow
def test_a_time_in_the_future_harms_nothing(repo):
    future = "2090-01-01T12:00:00Z"
    repo.now = None
    repo.settings("loops: {own: {cadence: 1d, command: 'true'}}")
    lease = repo.lease("ci-sweeper", "--target", "x")
    for call in (["tick"], ["check", "own"], ["run", "own"], ["log", "--archive"], ["daemon"]):
        assert "has not come yet" in repo(*call, now=future, code=1).stderr
    assert repo.verdict("own", "--dry-run", now=future) == "run ok"
    for call in (["resume"], ["lock", "--owner", "bot", "--target", "y", "--ttl", "1h"], ["sync"]):
        assert "real time" in repo(*call, now=future).stderr
    repo("finish", "ci-sweeper", "--lease", lease)
    time.sleep(1)  # the log keeps whole seconds
    for _ in range(3):
        repo.cycle("own", "--error", "boom")
    assert repo.verdict("own", "--manual") == "skip breaker"

"""No line of the log is lost or doubled, whatever happens to the checkout."""

import json

import pytest
from harness import Repo, entry
from variants import rest_slow

LOG = "loop-run-log.md"


def loops(repo):
    return [each["pattern"] for each in repo.entries()]


def committed_loops(repo, revision="main"):
    lines = repo.git("show", f"{revision}:{LOG}").splitlines()
    return [json.loads(line)["pattern"] for line in lines if line.startswith('{"')]


@pytest.mark.parametrize("undo", [("reset", "--hard"), ("stash",), ("rm", "-f", LOG)])
@pytest.mark.parametrize("write", [("sync",), ("check", "pr-babysitter")])
def test_a_lost_line_is_shown_meanwhile_and_comes_back(repo, undo, write):
    repo.cycle("ci-sweeper", "--tokens", "7k")
    repo.git(*undo)
    assert [run["loop"] for run in repo.json("log")["runs"]] == ["ci-sweeper"]
    assert repo.json("audit")["tokens"] == 7000
    repo(*write)
    assert loops(repo) == ["ci-sweeper"] and repo.json("audit")["runs"] == 1


def test_a_run_gets_the_checkout_as_it_was(repo):
    repo.cycle("ci-sweeper")
    repo.git("stash")
    assert repo("run", "pr-babysitter", "--", "git", "status", "--porcelain").stdout == ""
    assert loops(repo) == ["ci-sweeper", "pr-babysitter"]


def test_a_line_that_a_merge_doubled_stands_once(repo):
    repo.commit({".gitattributes": f"{LOG} merge=union\n"})
    repo.cycle("ci-sweeper")
    repo.append(LOG, repo.read(LOG).splitlines(keepends=True)[-1])
    repo.cycle("pr-babysitter")
    assert loops(repo) == ["ci-sweeper", "pr-babysitter"]


def test_a_line_that_a_person_deleted_by_a_commit_stays_deleted(repo):
    empty_log = repo.read(LOG)
    repo.cycle("ci-sweeper", "--error", "something private")
    repo.commit()
    repo.commit({LOG: empty_log})
    repo.cycle("pr-babysitter")
    repo("sync", "--commit")
    assert loops(repo) == committed_loops(repo) == ["pr-babysitter"]


def test_an_older_branch_gets_no_line(repo):
    repo.git("branch", "older")
    repo.cycle("ci-sweeper")
    repo.commit()
    repo.git("checkout", "-q", "older")
    repo.cycle("pr-babysitter")
    assert loops(repo) == [] and repo.json("audit")["runs"] == 2


def test_a_branch_without_a_log_gets_none_that_would_block_the_way_back(repo):
    repo.git("checkout", "-qb", "pages")
    repo.git("rm", "-q", LOG)
    repo.commit()
    repo.cycle("ci-sweeper")
    repo.git("checkout", "-q", "main")
    repo("sync")
    assert loops(repo) == ["ci-sweeper"]


def test_lines_and_inbox_items_wait_for_a_rebase(repo):
    repo.commit({"ci-sweeper-state.md": "acting_on: x\n", "post-merge-state.md": "acting_on: x\n"})
    repo.git("rebase", "-q", "-i", "HEAD~", GIT_SEQUENCE_EDITOR="sed -i s/^pick/edit/")
    repo.cycle("pr-babysitter")
    repo.git("rebase", "--continue")
    assert loops(repo) == []
    repo("sync")
    assert loops(repo) == ["pr-babysitter"] and "both claim x" in repo.read("STATE.md")


def test_the_ledger_lets_go_of_a_line_after_thirty_days(repo):
    repo.cycle("ci-sweeper")
    repo.cycle("pr-babysitter", now="2026-07-10T12:00:00Z")
    repo.git("checkout", ".")
    repo("sync", now="2026-07-10T12:01:00Z")
    assert loops(repo) == ["pr-babysitter"]


def test_sync_commits_the_log_and_the_notes_alone(repo):
    repo.cycle("ci-sweeper")
    repo.log(entry("09:00", "daily-triage"))
    repo.write("staged", "")
    repo.git("add", "staged")
    repo.append("STATE.md", "A note.\n")
    made = repo.json("sync", "--commit")["commit"]
    assert made == repo.git("rev-parse", "main")
    assert repo.git("show", "--format=", "--name-only", made).split() == ["STATE.md", LOG]
    assert committed_loops(repo) == ["ci-sweeper", "daily-triage"]
    assert repo.git("status", "--porcelain").split() == ["A", "staged"]
    assert repo.json("sync", "--commit")["commit"] is None


def test_sync_commits_to_main_from_another_branch(repo):
    repo.git("checkout", "-qb", "feature")
    repo.commit({"work": ""})
    repo.cycle("ci-sweeper")
    for _ in range(2):
        repo("sync", "--commit")
    assert committed_loops(repo) == ["ci-sweeper"] and committed_loops(repo, "feature") == []
    assert "work" not in repo.git("ls-tree", "main")


def test_sync_brings_back_committed_lines_that_an_old_copy_wiped(repo):
    old_copy = repo.read(LOG)
    repo.cycle("ci-sweeper")
    repo("sync", "--commit")
    repo.write(LOG, old_copy)
    repo("sync", "--commit")
    assert loops(repo) == committed_loops(repo) == ["ci-sweeper"]


def test_sync_commits_an_archiving_whole(repo):
    repo.log(entry("2026-01-01T00:00:00Z", "daily-triage"))
    repo.commit()
    repo("log", "--archive")
    repo("sync", "--commit")
    assert repo.git("status", "--porcelain") == "" and committed_loops(repo) == []
    assert "daily-triage" in repo.git("show", "main:loop-run-archive/2026-01.md")


@pytest.fixture(params=rest_slow(["local", "git"]))
def clones(request, repo):
    repo.settings(f"store: {request.param}")
    repo.commit()
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    for name in ("one", "two"):
        repo.git("clone", "-q", "../remote.git", f"../{name}")
    return Repo(repo / "../one"), Repo(repo / "../two"), Repo(repo / "../remote.git")


@pytest.mark.parametrize("committed_first", [False, True])
def test_sync_pushes_onto_a_main_that_has_moved(clones, committed_first):
    one, two, remote = clones
    two.log(entry("09:00", "daily-triage"))
    two.commit({"theirs": ""})
    two.git("push", "-q")
    one.cycle("ci-sweeper")
    one.append(LOG, json.dumps(entry("10:00", "post-merge"), indent=1) + "\n")
    if committed_first:
        one("sync", "--commit")
    assert one.json("sync", "--commit", "--push")["pushed"]
    assert committed_loops(remote) == ["daily-triage", "ci-sweeper"]
    assert one.git("rev-parse", "main") == remote.git("rev-parse", "main")
    assert one.git("status", "--porcelain") == "" and one.json("audit")["runs"] == 3


def test_sync_never_pushes_a_persons_own_commits(clones):
    one, _, remote = clones
    one.commit({"unfinished": ""})
    one.cycle("ci-sweeper")
    for _ in range(2):
        assert "commits of its own" in one("sync", "--commit", "--push").stderr
    assert committed_loops(remote) == ["ci-sweeper"]
    assert "unfinished" not in remote.git("ls-tree", "main")


def test_a_line_that_is_committed_but_not_pushed_outlasts_a_reset(clones):
    one, _, remote = clones
    one.cycle("ci-sweeper")
    one("sync", "--commit")
    one.git("reset", "-q", "--hard", "origin/main")
    one("sync", "--commit", "--push")
    assert committed_loops(remote) == ["ci-sweeper"]


def test_a_refused_push_loses_nothing(clones):
    one, _, remote = clones
    remote.write("hooks/update", '#!/bin/sh\ncase "$1" in refs/heads/*) exit 1;; esac\n')
    (remote / "hooks/update").chmod(0o755)
    one.cycle("ci-sweeper")
    assert "cannot push the log" in one("sync", "--commit", "--push", code=1).stderr
    one.git("checkout", ".")
    assert one.json("sync")["added"] == 1


def test_a_run_that_only_its_agent_logged_outlasts_a_reset(pair):
    repo = pair[0]
    repo.lease("ci-sweeper")
    repo.log(entry("14:03", tokens=7000, outcome="success"))
    repo("sync", now="14:05")
    assert [each.get("lease") for each in repo.entries()] == [None]
    own_entry = repo.read(LOG).splitlines()[-1]
    repo.git("reset", "-q", "--hard")
    assert repo.json("audit", now="14:06")["tokens"] == 7000
    repo("sync", now="14:06")
    assert [(each["lease"], each["tokens_estimate"]) for each in repo.entries()] == [(1, 7000)]
    repo.append(LOG, own_entry + "\n")
    assert repo.json("audit", now="14:07")["runs"] == 1


def test_after_a_sync_from_another_branch_nothing_blocks_the_way_to_main(repo):
    repo.git("checkout", "-qb", "feature")
    repo.cycle("ci-sweeper")
    repo("sync", "--commit")
    repo.git("checkout", "-q", "main")
    assert loops(repo) == ["ci-sweeper"] and repo.git("status", "--porcelain") == ""


def test_a_line_waits_while_git_writes_the_checkout(repo):
    repo.write(".git/index.lock", "")
    repo.cycle("ci-sweeper")
    assert loops(repo) == []
    (repo / ".git/index.lock").unlink()
    repo.cycle("pr-babysitter")
    assert loops(repo) == ["ci-sweeper", "pr-babysitter"]

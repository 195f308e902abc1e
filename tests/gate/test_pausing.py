"""A pause holds until a person ends it."""

import shutil

import pytest
from harness import SLOW_ON_GIT, Repo, collect, until
from variants import rest_slow

ASK = ("ci-sweeper", "--manual", "--dry-run")
LOOP = {"LOOPSTATE_LOOP": "pr-babysitter"}
TYPED = "# State\n\nloop-pause-all: true\n"
LEDGER = ".git/loopstate/ledger.sqlite3"


@SLOW_ON_GIT
@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("undo", rest_slow([["stash"], ["reset", "--hard"], ["checkout", "."]]))
def test_a_line_that_vanishes_ends_nothing(pair, typed, undo):
    one, two = pair
    if typed:
        one.write("STATE.md", TYPED)
        assert one.verdict("daily-triage") == "skip paused"
    else:
        one("pause")
    one.git(*undo)
    for place in pair:
        answer = place.check(*ASK)
        assert answer["reason"] == "paused"
        assert "line is gone" in answer["message"] and "loopstate resume" in answer["message"]
    two("resume")
    assert one.verdict(*ASK) == "run ok"


def test_the_line_of_a_lifted_pause_starts_no_new_one(repo):
    repo("pause", "ci-sweeper")
    repo.git("stash")
    repo("resume")
    repo.git("stash", "pop")
    assert "ci-sweeper-paused" in repo.read("STATE.md")
    assert repo.verdict("ci-sweeper") == "run ok"


def test_another_clones_line_does_not_undo_a_resume(server):
    one, two = server.clone("one"), server.clone("two")
    one("pause")
    two("resume")
    assert [one.verdict("ci-sweeper"), two.verdict("pr-babysitter")] == ["run ok"] * 2


def test_a_pause_that_is_typed_again_counts_again(repo):
    for _ in range(2):
        repo.write("STATE.md", TYPED)
        assert repo.verdict("ci-sweeper") == "skip paused"
        repo("resume")
        assert repo.verdict(*ASK) == "run ok"


@pytest.mark.parametrize("typed", [False, True])
def test_a_committed_pause_ends_by_a_commit_to_main_that_removes_it(repo, typed):
    if typed:
        repo.write("STATE.md", TYPED)
    else:
        repo("pause")
    assert repo.verdict("ci-sweeper") == "skip paused"
    repo.commit()
    repo.git("checkout", "-qb", "removal")
    repo.write("STATE.md", "# State\n")
    assert repo.verdict(*ASK) == "skip paused"
    repo.commit()
    assert repo.verdict(*ASK) == "skip paused"
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "removal")
    assert repo.verdict("ci-sweeper") == "run ok"


def test_commits_that_never_had_the_line_and_a_reset_end_nothing(repo):
    repo("pause")
    repo.commit({"STATE.md": "# Rewritten\n"})
    assert repo.verdict(*ASK) == "skip paused"
    repo.commit({"STATE.md": TYPED})
    assert repo.verdict("ci-sweeper") == "skip paused"
    repo.git("reset", "-q", "--hard", "HEAD~")
    assert repo.verdict(*ASK) == "skip paused"


def test_the_end_of_an_earlier_pause_does_not_end_a_new_one(repo):
    repo.git("checkout", "-qb", "ahead")
    for text in (TYPED, "# State\n"):
        repo.write("STATE.md", text)
        repo.git("commit", "-qam", "Change", GIT_COMMITTER_DATE="2026-01-01T00:00:00Z")
    repo.git("checkout", "-q", "main")
    repo("pause")
    repo.git("checkout", ".")
    repo.git("merge", "-q", "ahead")
    assert repo.verdict(*ASK) == "skip paused"


def test_a_pause_on_main_binds_another_branch_until_resume(repo):
    repo.git("branch", "older")
    repo.commit({"STATE.md": TYPED})
    repo.git("checkout", "-q", "older")
    assert repo.verdict("ci-sweeper") == "skip paused"
    assert "Commit its removal" in repo("resume").stderr
    assert repo.verdict("ci-sweeper") == "run ok"


def test_an_old_branch_does_not_bring_back_a_pause_that_main_removed(repo):
    repo.commit({"STATE.md": TYPED})
    repo.git("branch", "older")
    repo.commit({"STATE.md": "# State\n"})
    repo.git("checkout", "-q", "older")
    assert repo.verdict("ci-sweeper") == "run ok"


def test_a_loop_cannot_resume(repo):
    repo("pause")
    repo("resume", env=LOOP, code=2)
    assert repo.verdict(*ASK) == "skip paused"


def test_a_loop_cannot_commit_a_pauses_removal_before_a_person_has_resumed(repo):
    repo.commit({"STATE.md": "# State\n\nci-sweeper-paused: true\n"})
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    repo.git("remote", "add", "-f", "origin", "../remote.git")
    repo.append("STATE.md", "\nA note.\n")
    repo("guard", env=LOOP)
    repo.write("STATE.md", "# State\n")
    repo.git("add", "-A")
    for scope in ([], ["--staged"]):
        assert "removes the pause at STATE.md:3" in repo("guard", *scope, env=LOOP, code=2).stdout
    repo("resume")
    repo("guard", "--staged", env=LOOP)
    repo.commit()
    repo("pause", "ci-sweeper")
    repo("guard", "--base", "origin/main", env=LOOP, code=2)
    push = f"refs/heads/main {repo.git('rev-parse', 'HEAD')} refs/heads/main 0\n"
    repo("hook", "pre-push", env=LOOP, stdin=push, code=2)


def test_the_worktrees_of_a_bare_repository_stop_together(repo):
    repo.git("clone", "-q", "--bare", ".", "../bare.git")
    bare = Repo(repo / "../bare.git")
    bare.git("worktree", "add", "-q", "../one", "main")
    bare.git("worktree", "add", "-q", "-b", "two", "../two")
    Repo(repo / "../one")("pause")
    assert Repo(repo / "../two").verdict("ci-sweeper") == "skip paused"


def test_a_pause_outlasts_the_loss_of_all_local_state(repo):
    repo("pause")
    repo.git("checkout", ".")
    shutil.rmtree(repo / ".git/loopstate")
    assert repo.verdict("ci-sweeper") == "skip paused"


@pytest.mark.parametrize("broken", ["ledger", "STATE.md", "LOOP.md", "store.json", "remote"])
def test_pause_stops_a_run_whatever_is_broken(repo, broken, request):
    if broken == "remote":
        server = request.getfixturevalue("server")
        repo = server.clone("clone")
    run = repo.start("run", "ci-sweeper", "--", "sh", "-c", "touch ../up; exec sleep 300")
    until((repo / "../up").exists)
    if broken == "remote":
        server.kill()
    else:
        paths = {"ledger": LEDGER, "store.json": ".git/loopstate/store.json"}
        repo.write(paths.get(broken, broken), b"\xff junk" * 999)
    repo("pause", "ci-sweeper", code=1 if broken == "remote" else 0)
    assert collect(run).returncode == 2


def test_resume_keeps_what_a_marker_file_said(repo):
    repo.append("LOOP.md", "\nCreate a `.loops-off` file to halt all loops.\n")
    repo.write(".loops-off", "Ask Dana first.\n")
    assert repo.verdict("ci-sweeper") == "skip paused"
    kept_at = repo("resume").stderr.split()[-1]
    assert repo.read(kept_at) == "Ask Dana first.\n" and repo.verdict(*ASK) == "run ok"

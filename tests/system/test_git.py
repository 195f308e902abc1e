"""Repositories that are not stored or owned in the usual way."""

import os
import shutil

import pytest
from harness import FIXTURES

from loopstate.model.errors import LoopstateError
from loopstate.system import git as door
from loopstate.system import reflog


@pytest.fixture(params=["files", "links", "reftable"])
def stored(request, empty):
    shutil.copytree(FIXTURES / "five-loops", empty.root, dirs_exist_ok=True)
    options = ["--ref-format=reftable"] if request.param == "reftable" else []
    if empty.git("init", "-q", *options, check=False).returncode:
        pytest.skip("this git has no reftable")
    empty.git("config", "core.preferSymlinkRefs", request.param == "links")
    empty.commit()
    return empty


def test_the_branch_and_mains_policy_are_found(stored):
    stored.git("checkout", "-qb", "held")
    stored.commit({"LOOP.md": "# No loops\n"})
    stored("lock", "--owner", "other", "--target", "held")
    refused = stored("guard", "--loop", "ci-sweeper", "--paths", "a,.env", code=2).stdout
    assert "held by other" in refused and "denylist" in refused


def test_reflogs_tell_what_was_made_from_what_was_fetched(stored):
    stored.git("clone", "-q", "--bare", ".", "../remote.git")
    stored.git("remote", "add", "-f", "origin", stored / "../remote.git")
    stored.git("config", "i18n.logOutputEncoding", "UTF-16")
    git_dir, start = str(stored / ".git"), stored.git("rev-parse", "HEAD")
    work = stored.worktree("work")
    work.commit()
    made = work.git("rev-parse", "HEAD")
    assert reflog.commits_made(f"{git_dir}/worktrees/work", since=0) == [made]
    assert reflog.commits_made(git_dir, since=0) == [start]
    assert reflog.commits_made(git_dir, since=2**40) == []
    assert reflog.was_only_fetched(git_dir, "refs/remotes/origin/main", "")
    work.git("push", "-q", "origin", "work:main")
    assert not reflog.was_only_fetched(git_dir, "refs/remotes/origin/main", start)
    assert reflog.was_only_fetched(git_dir, "refs/remotes/origin/main", made)
    assert not reflog.was_only_fetched(git_dir, "refs/remotes/origin/none", "")


def test_refs_that_git_cannot_read_are_an_error_and_not_a_detached_head(repo):
    (repo / ".git/reftable").mkdir()
    repo.append(".git/config", "[core]\nrepositoryFormatVersion = 1\n[extensions]\nfuture = 1\n")
    assert "git cannot read" in repo("guard", "--loop", "ci-sweeper", "--paths", "a", code=1).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_repository_gets_gits_own_advice(repo):
    advice = f"git config --global --add safe.directory {repo.root}"
    os.chown(repo.root, 65534, -1)
    assert advice in repo("guard", "--loop", "ci-sweeper", "--base", "main", code=1).stderr
    repo.write(".gitignore", "build/\n")
    repo.write("build/old-state.md", "paused: true\n")
    assert advice in repo("check", "ci-sweeper", code=1).stderr
    repo.git(*advice.split()[1:])
    assert repo.verdict("ci-sweeper", "--manual").startswith("run")


def test_variables_that_change_what_a_path_means(repo, monkeypatch):
    repo.commit({".gitignore": "build/\n"})
    repo.write("build/old-state.md", "")
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    assert "build/old-state.md" not in repo.open().reader.paths


def test_an_option_that_git_lacks_is_blamed_on_its_age_only_if_it_is_old(repo, monkeypatch):
    with pytest.raises(LoopstateError, match="git failed"):
        door.git(str(repo.root), "ls-tree", "--from-the-future")
    monkeypatch.setattr(door, "OLDEST_VERSION", (99, 0))
    with pytest.raises(LoopstateError, match=r"needs git 99\.0 or later, not \d"):
        door.git(str(repo.root), "ls-tree", "--from-the-future", check=False)


def test_a_file_of_mains_that_a_partial_clone_cannot_fetch_is_not_taken_for_absent(repo):
    repo.git("branch", "work")
    repo.commit({"gate.yaml": "version: 1\ndenylist: [src/**]\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", "-b", "work", f"file://{repo.root}", "../clone")
    clone = type(repo)(repo / "../clone")
    asked = ("guard", "--loop", "ci-sweeper", "--paths", "src/a.py")
    clone.git("remote", "set-url", "origin", repo / "../gone")
    assert "cannot fetch gate.yaml" in clone(*asked, code=1).stderr
    clone.git("remote", "set-url", "origin", f"file://{repo.root}")
    assert "denylist" in clone(*asked, code=2).stdout


def test_several_files_of_a_commit_come_from_one_call(repo):
    for link, target in {"link": "a 1", "dangling": "nowhere", "outside": "/etc"}.items():
        (repo / link).symlink_to(target)
    repo.commit({"a 1": "x blob 1\n\n", "empty": "", "folder/b": "b"})
    expected = {"gone 2": None, "dangling": None, "outside": None, "folder": None, "empty": b""}
    expected |= {"link": b"x blob 1\n\n", "a 1": b"x blob 1\n\n", "folder/b": b"b"}
    first, *others = expected
    assert door.file_and_others_at(str(repo.root), "HEAD", first, others) == expected
    stopped = door.file_and_others_at(str(repo.root), "HEAD", "../above", others)
    assert stopped == {"../above": None}  # so the others are not taken for absent

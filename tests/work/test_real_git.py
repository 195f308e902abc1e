"""`land`, `sync` and worktrees, with hooks, LFS, submodules, signing and a remote."""

import os
import subprocess

import pytest
from harness import Repo, program

COMMIT = "git add -A && git commit -qm Work"
FROM_A_PATH = ("-c", "protocol.file.allow=always", "submodule", "-q")


@pytest.fixture
def remote(repo):
    """Its path is relative, which means something else in each worktree."""
    repo.now = None
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    repo.git("remote", "add", "origin", "../remote.git")
    repo.git("fetch", "-q")
    return Repo(repo / "../remote.git")


def clone(remote, name, *options):
    remote.git("clone", "-q", *options, remote.root, remote / f"../{name}")
    return Repo(remote / f"../{name}")


def run(repo, script, code=0, loop="ci-sweeper"):
    return repo("run", loop, "--manual", "--worktree", "--", "sh", "-ec", script, code=code)


def hook(repo, path, script):
    repo.write(path, f"#!/bin/sh\n{script}\n")
    (repo / path).chmod(0o755)


def test_a_fresh_clone_has_the_lfs_files_though_another_hook_took_its_place(repo, remote):
    program("git-lfs")
    repo.git("lfs", "install")
    repo.git("remote", "set-url", "origin", f"file://{remote.root.resolve()}")
    hook(repo, ".git/hooks/pre-push", "true")
    repo.git("lfs", "track", "*.bin")
    repo.settings("verify: grep -q payload big.bin")
    repo.commit()
    repo.git("push", "-q", "origin", "main")
    run(repo, f"echo payload > big.bin; {COMMIT}; loopstate land --push")
    assert remote.git("show", "main:big.bin").startswith("version ")
    assert clone(remote, "fresh").read("big.bin") == "payload\n"
    assert repo.json("worktrees")["worktrees"] == []


def test_huskys_hooks_run_in_worktrees_and_landings(repo, remote):
    subprocess.run([program("husky")], cwd=repo.root, check=True)
    names = ["post-checkout", "pre-commit", "pre-merge-commit", "commit-msg", "pre-push"]
    for name in names:
        repo.write(f".husky/{name}", f"echo {name} >> {repo.root}/../calls\n")
    repo.append(".husky/pre-merge-commit", "test -e installed\n")
    repo.append(".husky/commit-msg", "printf '\\nChecked: yes\\n' >> $1\n")
    repo.settings("setup: touch installed")
    repo.commit({".gitignore": "installed\n"})
    repo.git("push", "-q", "origin", "main")
    repo.git("config", "merge.ff", "false")
    repo("init", "--git-hooks")
    repo.write("../calls", "")
    run(repo, f"touch fix; {COMMIT}; loopstate land --push")
    in_the_run = ["post-checkout", "pre-commit", "commit-msg"]
    in_the_landing = ["post-checkout", "pre-merge-commit", "commit-msg", "pre-push"]
    assert repo.read("../calls").split() == in_the_run + in_the_landing
    assert remote.git("log", "-1", "--format=%B", "main").endswith("Checked: yes")
    assert repo.json("worktrees")["worktrees"] == []


def test_a_pre_push_hook_can_refuse_and_holds_no_lock(repo, remote):
    asks = f"loopstate lock --root {repo.root} --owner hook --target x --ttl 1m"
    hook(repo, ".git/hooks/pre-push", f"{asks} && echo hook-secret; exit 1")
    tip = remote.git("rev-parse", "main")
    assert "hook-secret" in run(repo, f"touch fix; {COMMIT}; loopstate land --push", code=1).stderr
    assert "pre-push hook failed" in repo.read("STATE.md")
    assert "hook-secret" not in repo.read("STATE.md")
    assert "pre-push hook failed" in repo("sync", "--commit", "--push", code=1).stderr
    assert remote.git("rev-parse", "main") == tip


@pytest.mark.slow
def test_a_failed_push_is_told_though_the_work_has_landed_here(repo, remote):
    hook(remote, "hooks/pre-receive", "exit 1")
    run(repo, f"touch fix; {COMMIT}; loopstate land; loopstate land --push", code=1)
    assert "could not land" in repo("inbox").stdout
    os.remove(remote / "hooks/pre-receive")
    repo("land", "--branch", "loop/ci-sweeper-1", "--push")
    assert remote.git("ls-tree", "main", "fix")


@pytest.mark.slow
def test_merges_and_log_commits_are_signed_and_pass_commit_msg(repo, remote):
    key = repo / "../key"
    subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    settings = {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": "true"}
    for name, value in (settings | {"merge.ff": "false"}).items():
        repo.git("config", name, value)
    hook(repo, ".git/hooks/commit-msg", "grep -qE '^(Work|Merge branch|chore: )' $1")
    run(repo, f"touch fix; {COMMIT}; loopstate land --push")
    repo("sync", "--commit", "--push")
    for commit in ("main", "main~"):
        assert "SSH SIGNATURE" in remote.git("cat-file", "commit", commit)
    failed = run(repo, f"touch more; {COMMIT}; rm {key}; loopstate land", code=1)
    assert "could not sign" in failed.stderr


def test_the_logs_commit_holds_no_lock_while_it_is_made_and_main_may_move(repo):
    repo.now = None
    repo.cycle("ci-sweeper")
    asks = "loopstate lock --owner hook --target x --ttl 1h"
    moves = "touch ../moved; git commit -qm Meanwhile --allow-empty --no-verify"
    hook(repo, ".git/hooks/commit-msg", f"test -e ../moved || {{ {asks} || exit; {moves}; }}")
    repo("sync", "--commit")
    assert repo.git("log", "-2", "--format=%s").splitlines() == ["Update the run log", "Meanwhile"]
    assert repo.git("status", "--porcelain", "loop-run-log.md") == ""


@pytest.mark.slow
def test_a_branch_that_squashes_its_merges(repo):
    repo.now = None
    repo.git("config", "branch.main.mergeOptions", "--squash")
    hook(repo, ".git/hooks/post-merge", "pwd >> $(git rev-parse --git-common-dir)/merged")
    run(repo, f"touch a; {COMMIT}; touch b; {COMMIT}; loopstate land; loopstate land")
    assert repo.git("rev-list", "--count", "main") == "2" and (repo / "b").exists()
    assert repo.read(".git/merged").split() == [str(repo.root)]
    assert repo.json("worktrees")["worktrees"] == []


@pytest.mark.slow
def test_a_worktree_starts_from_the_newest_main(repo, remote):
    colleague = clone(remote, "colleague")
    colleague.append("LOOP.md", "\nA person's edit, which a loop only carries.\n")
    colleague.commit()
    run(repo, f"touch first; {COMMIT}; git -C {colleague.root} push -q; loopstate land --push")
    colleague.git("pull", "-q")
    run(repo, f"test -e first; touch second; {COMMIT}; loopstate land")
    assert (repo / "first").exists() and "only carries" in repo.read("LOOP.md")
    colleague.commit({"third": ""})
    colleague.git("push", "-q")
    assert "diverged" in run(repo, "test -e third").stderr
    os.rename(remote.root, remote / "../away")
    assert "cannot fetch main" in run(repo, "test -e third").stderr


@pytest.fixture
def library(repo, remote):
    """The remote of the submodule `lib`. git itself would refuse to clone it from a path."""
    library = Repo(repo / "../library")
    library.write("version", "1\n")
    library.git("init", "-q")
    library.commit()
    repo.git(*FROM_A_PATH, "add", library.root, "lib")
    repo.settings("verify: test -s lib/version")
    repo.commit()
    repo.git("push", "-q", "origin", "main")
    return library


BUMP = f"echo 2 > lib/version; git -C lib commit -qam Two; {COMMIT}"


@pytest.mark.slow
def test_a_landed_pin_survives_its_worktree(repo, library):
    run(repo, f"{BUMP}; loopstate land")
    assert repo.json("worktrees")["worktrees"] == []
    repo.git("-C", "lib", "gc", "-q", "--prune=now")
    assert repo.read("lib/version") == "2\n" and "lib" not in repo.git("status", "--porcelain")
    run(repo, "grep -q 2 lib/version")
    assert repo.json("worktrees")["worktrees"] == []


@pytest.mark.slow
def test_a_submodule_of_a_submodule(repo, remote, library):
    repo.git("config", "--global", "submodule.recurse", "true")
    repo.git("-C", "lib", *FROM_A_PATH, "add", library.root, "de ep")
    Repo(repo / "lib").commit()
    repo.commit()
    deep = f"cd 'lib/de ep'; echo 3 > version; {COMMIT}; cd ..; {COMMIT}; cd .."
    run(repo, f"{deep}; {COMMIT}; loopstate land")
    assert repo.read("lib/de ep/version") == "3\n" and repo.json("worktrees")["worktrees"] == []


@pytest.mark.slow
def test_no_pin_is_pushed_that_nobody_can_fetch(repo, remote, library):
    tip = remote.git("rev-parse", "main")
    assert "submodule lib is not on" in run(repo, f"{BUMP}; loopstate land --push", code=1).stderr
    assert remote.git("rev-parse", "main") == tip
    repo.git("config", "push.recurseSubmodules", "on-demand")
    repo("land", "--push", "--branch", "loop/ci-sweeper-1")
    repo.git("config", "--global", "protocol.file.allow", "always")
    assert clone(remote, "fresh", "--recurse-submodules").read("lib/version") == "2\n"


@pytest.mark.slow
def test_a_clone_that_never_fetched_its_submodules(remote, library):
    remote.git("config", "--global", "protocol.file.allow", "always")
    plain = clone(remote, "plain")
    plain.now = None
    run(plain, f"{BUMP}; loopstate land")
    assert plain.json("worktrees")["worktrees"] == []
    plain.git("submodule", "update", "--init")
    assert plain.read("lib/version") == "2\n"


def test_a_submodules_unpinned_work_is_kept_and_rescued(repo, library):
    repo.git("config", "diff.ignoreSubmodules", "all")
    run(repo, "cd lib; git switch -qc side; git commit -qm Aside --allow-empty; git switch -qd @~")
    (kept,) = repo.json("worktrees", "--clean")["worktrees"]
    assert (kept["unsaved"], kept["removed"]) == ("unmerged commits", False)
    (removed,) = repo.json("worktrees", "--clean", "--force")["worktrees"]
    rescued = Repo(removed["ways_back"][0].rpartition(": in ")[2])
    assert rescued.git("log", "-1", "--format=%s", "side") == "Aside"
    assert rescued.git("status", "--porcelain") == "" and not os.path.exists(kept["path"])

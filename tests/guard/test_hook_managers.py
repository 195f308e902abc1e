"""The guard beside the real husky, lefthook, pre-commit and Git LFS, and people's own hooks."""

import os
import shutil
import subprocess
import sys

import pytest
from harness import program

from loopstate.api import Gate
from loopstate.guard import hook_files
from loopstate.guard.hook_state import guard_state

LOOP = {"LOOPSTATE_LOOP": "ci-sweeper"}
PRE_COMMIT = [sys.executable, "-m", "pre_commit", "install"]


@pytest.fixture
def project(repo, tmp_path, monkeypatch):
    """It has a remote. Its own hooks write to the file that $RAN names."""
    monkeypatch.setenv("RAN", str(tmp_path / "ran"))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    (tmp_path / "ran").touch()
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    repo.git("remote", "add", "-f", "origin", tmp_path / "remote.git")
    return repo


def run(repo, *command):
    subprocess.run(command, cwd=repo.root, check=True, capture_output=True)


def script(repo, name, text):
    repo.write(name, text)
    (repo / name).chmod(0o755)


def ran(repo):
    """What the project's own hooks have written since the last call."""
    text = (repo / "../ran").read_text()
    (repo / "../ran").write_text("")
    return text


def is_installed(repo):
    return guard_state(repo.open().site).installed


def assert_guarded(tree):
    tree.write(".env", "KEY")
    tree.git("add", ".env")
    refused = tree.git("commit", "-m", "Leak", check=False, **LOOP)
    assert refused.returncode and "denylist" in refused.stderr
    tree.git("rm", "-qf", ".env")
    assert is_installed(tree)


def assert_pushes_are_guarded(repo):
    """It leaves the branch `a` pushed."""
    repo.git("branch", "a")
    repo.git("push", "--no-verify", "-q", "origin", "main")
    repo.git("checkout", "-qb", "b")
    repo.commit({".env": "KEY"})
    repo.git("checkout", "-q", "a")
    repo.commit({"fine": ""})
    refused = repo.git("push", "-q", "origin", "a", "b", check=False, **LOOP)
    assert refused.returncode and "denylist" in refused.stdout + refused.stderr
    ran(repo)
    repo.git("push", "origin", "a", **LOOP)


@pytest.mark.parametrize("husky_first", [True, False])
def test_husky(project, husky_first):
    project.commit({".husky/pre-commit": "echo commit >>$RAN", ".husky/pre-push": "cat >>$RAN"})
    if husky_first:
        run(project, program("husky"))
    named = project.json("init", "--git-hooks")["files"]
    run(project, program("husky"))
    assert project.git("rev-parse", "--git-path", "hooks/pre-commit") in [
        str(project / name) for name in named
    ]
    assert project.git("config", "--local", "core.hooksPath") == ".husky/_"
    assert project.git("status", "--porcelain", ".husky") == ""
    assert_guarded(project)
    project.commit()
    assert ran(project) == "commit\n"
    if husky_first:
        leak = "git commit --allow-empty -m Fine; echo KEY >.env; git add .env; git commit -m Leak"
        result = project(
            "run", "ci-sweeper", "--manual", "--worktree", "--", "sh", "-c", leak, code=1
        )
        assert "denylist" in result.stderr and ran(project) == "commit\n"
    else:
        assert_pushes_are_guarded(project)
        assert ran(project).startswith("refs/heads/a ")


def test_lefthook(project):
    config = "pre-commit:\n  commands:\n    own: {run: echo commit >>$RAN}\n"
    project.commit({"lefthook.yml": config})
    run(project, program("lefthook"), "install")
    assert project.json("init", "--git-hooks")["files"]["lefthook.yml"] == "extended"
    assert_guarded(project)
    project.append("lefthook.yml", "pre-push:\n  commands:\n")
    project.append("lefthook.yml", "    own: {run: cat >>$RAN, use_stdin: true}\n")
    run(project, program("lefthook"), "install")
    project.commit()
    assert ran(project) == "commit\n"
    assert_guarded(project.worktree("linked"))
    assert_pushes_are_guarded(project)
    assert ran(project).startswith("refs/heads/a ")


def test_a_lefthook_config_with_its_own_rc_is_left_alone(project):
    project.write("lefthook.yml", "rc: ~/.lefthookrc\n")
    assert "have the `rc` of lefthook.yml" in project("init", "--git-hooks").stderr
    assert project.read("lefthook.yml") == "rc: ~/.lefthookrc\n"


def pre_commit_config(entry, stage):
    hook = f"id: own, name: own, entry: {entry}, language: system, stages: [{stage}]"
    hook += ", always_run: true, pass_filenames: false"
    return {".pre-commit-config.yaml": f"repos:\n- repo: local\n  hooks: [{{{hook}}}]\n"}


@pytest.mark.slow
def test_pre_commit_before_and_after(project):
    project.commit(pre_commit_config("sh -c 'echo commit >>$RAN'", "pre-commit"))
    run(project, *PRE_COMMIT)
    assert ".git/hooks/pre-commit.legacy" in project.json("init", "--git-hooks")["files"]
    run(project, *PRE_COMMIT, "-t", "pre-commit", "-t", "pre-push")
    project.commit()
    assert ran(project) == "commit\n"
    assert_guarded(project)
    assert_pushes_are_guarded(project)


def test_a_push_of_two_branches_of_which_pre_commit_passes_on_one(project):
    project.commit(pre_commit_config("loopstate hook pre-push", "pre-push"))
    run(project, *PRE_COMMIT, "-t", "pre-push")
    assert guard_state(project.open().site).message.endswith("pre-commit and pre-merge-commit")
    assert_pushes_are_guarded(project)


@pytest.mark.parametrize("lfs_first", [True, False])
def test_git_lfs_still_uploads(project, lfs_first):
    program("git-lfs")
    project.git("lfs", "install", "--local", *([] if lfs_first else ["--skip-repo"]))
    hook_files.install(project.open().site)
    project.git("checkout", "-qb", "work")
    project.commit({".gitattributes": "big filter=lfs -text\n", "big": "data"})
    project.git("push", "origin", "work", **LOOP)
    uploaded = [path for path in (project / "../remote.git/lfs").rglob("*") if path.is_file()]
    assert [path.read_text() for path in uploaded] == ["data"] and is_installed(project)


@pytest.mark.parametrize("place", ["global", "relative", "linked folder"])
def test_a_folder_of_hooks_elsewhere_is_run_and_never_written(project, place):
    folder = "../everyones" if place == "global" else "githooks"
    for hook in ("pre-commit", "commit-msg", "reference-transaction"):
        script(project, f"{folder}/{hook}", '#!/bin/sh\necho "${0##*/}" >>$RAN\n')
    project.commit()
    if place == "global":
        project.git("config", "--global", "core.hooksPath", (project / folder).resolve())
    elif place == "relative":
        project.git("config", "core.hooksPath", folder)
    else:
        shutil.rmtree(project / ".git/hooks")
        (project / ".git/hooks").symlink_to("../githooks")
    before = type(project)(project / folder).snapshot()
    linked = project.worktree("linked")
    hook_files.install(linked.open().site)
    assert type(project)(project / folder).snapshot() == before
    assert_guarded(linked)
    assert is_installed(project)
    linked.commit()
    assert set(ran(project).split()) == {"pre-commit", "commit-msg", "reference-transaction"}

    moved = type(project)(project.root.rename(project.root.parent / "moved [1]"))
    moved.commit()
    assert "pre-commit" in ran(moved) and not is_installed(moved)
    hook_files.restore(moved.open())
    assert is_installed(moved)


OWN_HOOKS = {
    "shell": '#!/usr/bin/env bash\nset -eu\necho "${0##*/} $1" >>$RAN; cat >>$RAN\n',
    "python": (
        f"#!{sys.executable}\nimport os, sys, neighbour\n"
        "name = os.path.basename(sys.argv[0])\n"
        "open(os.environ['RAN'], 'a').write(f'{name} {sys.argv[1]}\\n{sys.stdin.read()}')\n"
    ),
}


@pytest.mark.parametrize("kind", ["shell", "python", "link"])
def test_a_persons_own_hook_still_gets_its_name_arguments_and_input(project, kind):
    project.write(".git/hooks/neighbour.py", "")
    if kind == "link":
        script(project, "own", OWN_HOOKS["shell"])
        (project / ".git/hooks/pre-push").symlink_to("../../own")
    else:
        script(project, ".git/hooks/pre-push", OWN_HOOKS[kind])
    project.commit()
    site = project.open().site
    assert hook_files.install(site)[-1].has_changed
    assert not any(hook.is_new or hook.has_changed for hook in hook_files.install(site))
    assert project.git("status", "--porcelain") == ""
    project.git("push", "origin", "main:a", "--no-verify")
    project.git("push", "origin", "main:b", **LOOP)
    tip = project.git("rev-parse", "HEAD")
    assert ran(project) == f"pre-push origin\nrefs/heads/main {tip} refs/heads/b {'0' * 40}\n"


def test_a_hook_that_was_switched_off_stays_off(project):
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    hook_files.install(project.open().site)
    project.commit()
    assert project.read(".git/hooks.kept-1/pre-commit") == "#!/bin/sh\nexit 1\n"


def test_a_run_through_the_python_api_puts_the_guard_back(project):
    hook_files.install(project.open().site)
    project.git("config", "core.hooksPath", "elsewhere")
    assert not is_installed(project)
    with Gate(project.root).run("ci-sweeper", manual=True) as run:
        assert run and is_installed(project)


def test_a_guard_that_was_displaced_is_missed_and_put_back_unless_it_was_deleted(project):
    assert not is_installed(project)
    hook_files.install(project.open().site)
    project.write("lefthook.yml", "pre-commit:\n  commands:\n    own: {run: 'true'}\n")
    for installer in ([program("lefthook"), "install"], [program("husky")]):
        run(project, *installer)
        assert not is_installed(project)
        hook_files.restore(project.open())
        assert is_installed(project)
    project.git("config", "--local", "--unset", "core.hooksPath")
    shutil.rmtree(project / ".husky")
    hook_files.restore(project.open())
    assert not project.git("config", "core.hooksPath", check=False).stdout
    shutil.rmtree(project / ".git/hooks.loopstate")
    hook_files.restore(project.open())
    assert not is_installed(project) and not os.path.exists(project / ".git/hooks.loopstate")


def test_a_push_over_commits_that_were_never_fetched(project):
    hook_files.install(project.open().site)
    remote = type(project)(project / "../remote.git")
    theirs = remote.git("commit-tree", "-m", "Theirs", "-p", "main", "main^{tree}")
    remote.git("update-ref", "refs/heads/main", theirs)
    project.commit({"fine": ""})
    behind = project.git("push", "--porcelain", "origin", "main", check=False, **LOOP)
    assert "[rejected] (fetch first)" in behind.stdout
    forced = project.git("push", "--force", "origin", "main", check=False, **LOOP)
    assert "Run `git fetch` first" in forced.stderr and remote.git("rev-parse", "main") == theirs

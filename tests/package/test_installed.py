"""The product as others get it: a wheel, a git URL, and pre-commit."""

import shutil
import subprocess
import sys

import pytest
from harness import PROJECT, Repo


@pytest.fixture
def source(tmp_path, monkeypatch):
    """This checkout's files as they stand, in a repository of their own."""
    monkeypatch.delenv("PYTHONPATH")
    ignore = shutil.ignore_patterns(".git", ".venv*", ".tools", ".*_cache", "__pycache__", "tests")
    copy = Repo(shutil.copytree(PROJECT, tmp_path / "source", ignore=ignore))
    copy.git("init", "-q")
    copy.commit()
    return copy


def run(*argv, cwd=None):
    result = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result
    return result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_init_then_check(source, empty, tmp_path, kind):
    origin = f"git+file://{source.root}"
    if kind == "wheel":
        run(sys.executable, "-m", "build", source.root)
        (origin,) = (source / "dist").glob("*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", "-q", "--no-compile", origin)
    shutil.rmtree(source.root)
    program = tmp_path / "env/bin/loopstate"
    run(program, "init", cwd=empty.root)
    assert run(program, "check", "ci-sweeper", cwd=empty.root).startswith("RUN")
    assert "<html" in run(program, "audit", "--format", "html", cwd=empty.root)


@pytest.mark.slow
def test_the_real_pre_commit(source, repo):
    hooks = "".join(f"  - id: loopstate-{name}\n" for name in ("lint", "guard", "guard-push"))
    config = (
        f"repos:\n- repo: {source.root}\n  rev: {source.git('rev-parse', 'HEAD')}\n"
        f"  hooks:\n{hooks}"
    )
    repo.commit({".pre-commit-config.yaml": config})
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    repo.git("remote", "add", "-f", "origin", "../remote.git")
    run(
        sys.executable,
        "-m",
        "pre_commit",
        "install",
        "-t",
        "pre-commit",
        "-t",
        "pre-push",
        cwd=repo.root,
    )
    for tree in (repo, repo.worktree("linked")):
        tree.write("ci-sweeper-state.md", "acting_on: fix/auth-token-refresh\n")
        tree.write("post-merge-state.md", "acting_on: #318\n")
        tree.git("add", "-A")
        tree.write("post-merge-state.md", "acting_on: none\n")  # mended, but not staged
        refused = tree.git("commit", "-m", "x", check=False)
        assert refused.returncode and "both claim" in refused.stderr
        tree.commit()
    tree.write(".env", "KEY=1")
    tree.git("add", "-A")
    assert (
        "denylist" in tree.git("commit", "-m", "x", check=False, LOOPSTATE_LOOP="ci-sweeper").stderr
    )
    tree.commit()
    refused = tree.git("push", "origin", "linked", check=False, LOOPSTATE_LOOP="ci-sweeper")
    assert refused.returncode and "denylist" in refused.stdout + refused.stderr
    tree.git("push", "origin", "linked")

"""A process may end at any moment while we look at it."""

import os
import shutil
import subprocess

import psutil
import pytest
from harness import LONG, until

from loopstate.system import processes

ENDINGS = [
    psutil.NoSuchProcess(1),
    psutil.ZombieProcess(1),
    psutil.AccessDenied(1),
    FileNotFoundError(2, "No such file or directory", "/proc/1/cwd"),
    ProcessLookupError(3, "No such process"),
]


@pytest.fixture
def two_commits(repo):
    """Two git processes that wait for a commit's message, the one with the lower id first."""
    command = ["git", "commit", "--allow-empty", "--file=-"]
    started = []
    for name in "ab":
        index = repo / f".git/index-{name}"  # on one index, the second would fail to lock it
        env = os.environ | {f"MARK_{os.getpid()}": "1", "GIT_INDEX_FILE": str(index)}
        started.append(subprocess.Popen(command, cwd=repo.root, env=env, stdin=subprocess.PIPE))
    until(lambda: all(psutil.Process(process.pid).environ() for process in started))
    yield sorted(process.pid for process in started)
    for process in started:
        process.kill()
        process.communicate()


def let_end(monkeypatch, pid, method, error):
    real = getattr(psutil.Process, method)

    def ask(process, *args):
        if pid == (args[0] if args else getattr(process, "pid", None)):
            raise error
        return real(process, *args)

    monkeypatch.setattr(psutil.Process, method, ask)


@pytest.mark.parametrize("error", ENDINGS, ids=lambda error: type(error).__name__)
def test_one_that_ends_is_passed_over_and_the_next_is_found(repo, two_commits, monkeypatch, error):
    ending, staying = two_commits
    for method in ("cwd", "environ", "__init__"):
        let_end(monkeypatch, ending, method, error)
        assert not processes.is_working_in(ending, str(repo.root))
        assert processes.is_working_in(staying, str(repo.root))
        assert processes.is_committing_in(str(repo.root))
    assert [process.pid for process in processes.marked(f"MARK_{os.getpid()}")] == [staying]


@pytest.mark.parametrize("error", ENDINGS, ids=lambda error: type(error).__name__)
def test_the_ancestors_below_one_that_ends_are_still_known(monkeypatch, error):
    let_end(monkeypatch, os.getppid(), "ppid", error)
    assert [process.pid for process in processes.ancestors()] == [os.getppid()]
    assert "PATH" in processes.inherited_names()


@pytest.mark.skipif(not LONG, reason="it takes many rounds to meet a process as it ends")
def test_among_many_short_lived_gits(tmp_path):
    script = f"while :; do {shutil.which('git')} version; done"
    churning = [subprocess.Popen(["sh", "-c", script], stdout=subprocess.DEVNULL) for _ in range(4)]
    try:
        assert not any(processes.is_committing_in(str(tmp_path)) for _ in range(3000))
    finally:
        for process in churning:
            process.kill()
            process.wait()

import compileall
import os
import shutil
import sys

import pytest
from git_server import Server
from harness import FIXTURES, LONG, PROJECT, Repo
from laptop import Laptop
from notify_server import notify_server
from stand_in_gh import StandInGh


def pytest_addoption(parser):
    parser.addoption("--notify", action="store_true", help="give every test a way to notify")
    parser.addoption("--as-macos", action="store_true", help="take Linux's own means away")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out unless asked for, as .ci/run does")
    config.addinivalue_line(
        "markers", "without_notify: it needs no sender to write meanwhile, or has its own channel"
    )
    if not LONG and not config.option.markexpr:
        config.option.markexpr = "not slow"
    # Under PYTHONDONTWRITEBYTECODE, each of thousands of calls would compile the package anew.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(PROJECT / "loopstate", quiet=1)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch, request, _notify_url, _no_desktop):
    for name in list(os.environ):
        if name.startswith(
            (
                "LOOPSTATE_",
                "GIT_",
                "PRE_COMMIT",
                "CLAUDE",
                "CODEX",
                "COPILOT",
                "GH_",
                "GITHUB_",
                "RUNNER_",
            )
        ) or name in (
            "COLUMNS",
            "GITLAB_CI",
            "BUILDKITE",
            "CIRCLECI",
            "TF_BUILD",
            "BITBUCKET_BUILD_NUMBER",
            "INVOCATION_ID",
            "FORCE_COLOR",
        ):
            monkeypatch.delenv(name)
    config = tmp_path / "gitconfig"
    config.write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "no-agent"))  # where transcripts are looked for
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    folders = (os.path.dirname(sys.executable), _no_desktop, os.environ["PATH"])
    monkeypatch.setenv("PATH", ":".join(map(str, folders)))
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    if request.config.getoption("as_macos"):
        request.getfixturevalue("as_macos")
    if _notify_url and not request.node.get_closest_marker("without_notify"):
        monkeypatch.setenv("LOOPSTATE_NOTIFY", _notify_url)


@pytest.fixture(scope="session")
def _no_desktop(tmp_path_factory):
    """A folder for PATH, so that no test reaches this machine's services or its screen."""
    folder = tmp_path_factory.mktemp("no-desktop")
    for name in ("systemctl", "launchctl", "loginctl", "notify-send", "osascript"):
        (folder / name).write_text("#!/bin/sh\nexit 1\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(scope="session")
def _notify_url(pytestconfig):
    """With --notify, the address of a receiver on loopback."""
    if not pytestconfig.getoption("notify"):
        yield None
        return
    with notify_server() as server:
        yield server.url


@pytest.fixture
def as_macos(monkeypatch):
    """The loopstate processes that the test starts do without Linux's own means."""
    monkeypatch.setenv("PYTHONPATH", f"{PROJECT}:{PROJECT / 'tests/as_macos'}")


@pytest.fixture
def laptop(tmp_path, monkeypatch):
    return Laptop(tmp_path, monkeypatch)


@pytest.fixture
def bare_path(tmp_path):
    """Variables under which no agent and no loopstate is found, but only what a test adds to bin/."""
    (tmp_path / "bin").mkdir()
    for name in ("git", "grep"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    return {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path)}


@pytest.fixture
def empty(tmp_path):
    (tmp_path / "repo").mkdir()
    return Repo(tmp_path / "repo")


@pytest.fixture
def repo(empty):
    """The five-loops scenario, committed."""
    shutil.copytree(FIXTURES / "five-loops", empty.root, dirs_exist_ok=True)
    empty.git("init", "-q")
    empty.commit()
    return empty


@pytest.fixture
def server(repo):
    repo.settings("store: git")
    repo.commit()
    server = Server(repo)
    yield server
    server.kill()


@pytest.fixture(params=["local", "git"])
def pair(request, repo):
    """Two places that share one ledger: worktrees on the local store, clones on the git store."""
    if request.param == "local":
        return repo, repo.worktree("other")
    server = request.getfixturevalue("server")
    return server.clone("one"), server.clone("two")


@pytest.fixture
def parsed(empty):
    def read(**files):
        names = {"loop": "LOOP.md", "state": "STATE.md", "budget": "loop-budget.md"}
        names |= {"ci": "ci-sweeper-state.md", "log": "loop-run-log.md"}
        for name, text in files.items():
            empty.write(names.get(name, name), text)
        return empty.open().project

    return read


@pytest.fixture
def gh(tmp_path, monkeypatch):
    return StandInGh(tmp_path / "gh", monkeypatch)

"""`service`, with stand-ins for systemctl and launchctl. No real service is installed."""

import os
import plistlib
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import program, until

from loopstate.cli import machine_progress
from loopstate.machine import settings_file
from loopstate.model.machine import MachineSettings
from loopstate.system.clock import Clock

CLAUDE = {"agent": "claude-code", "prompt": "Look.", "worktree": False}
KEY = "sk-ant-api03-" + "x" * 30


@pytest.fixture
def analyze():
    return program("systemd-analyze")


@pytest.fixture
def alive(laptop):
    """Stand in for the service: hold its sign of life, and give a way to take repositories on."""
    from loopstate.setup.service import lifecycle

    laptop.state.mkdir(parents=True, exist_ok=True)
    sign = lifecycle.sign_of_life()
    sign.acquire()
    yield lambda *repos: [repo("tick") for repo in repos]
    sign.release()


def test_the_first_add_installs_one_service_and_the_last_remove_takes_it_away(
    analyze, laptop, alive
):
    one = laptop.repo("one", listed=False, top="pass_env: [NPM_TOKEN]", **CLAUDE)
    two = laptop.repo("two", listed=False)
    alive(one, two)
    laptop.claude_tells()
    (laptop.folder / 'a %d "$b"').mkdir()
    env = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": "gateway", "NPM_TOKEN": "it's #1"}
    env |= {"DEPLOY_KEY": "unrelated", "PATH": f'{laptop.bin}:{laptop.folder}/a %d "$b"'}
    state = one.json("service", "add", env=env, code=0)
    assert (state["to_do"], state["secrets"]) == ([], ["ANTHROPIC_API_KEY", "NPM_TOKEN"])
    unit, variables = Path(state["unit"]), Path(state["variables"])
    verified = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "")
    assert KEY not in unit.read_text() and variables.stat().st_mode & 0o777 == 0o600
    two("service", "add")
    kept = variables.read_text()
    assert KEY in kept and "gateway" in kept and "NPM_TOKEN" in kept and "unrelated" not in kept
    assert [call[1] for call in laptop.calls("systemctl")].count("restart") == 1
    assert laptop.anywhere.json("service", "status")["repositories"] == [
        str(one.root),
        str(two.root),
    ]
    one("service", "remove")
    assert unit.exists()
    shutil.rmtree(two.root)
    laptop("service", "remove", "--root", two.root)
    assert ["--user", "disable", "--now", "loopstate.service"] in laptop.calls("systemctl")
    assert not unit.exists() and not variables.exists()


def test_a_service_that_cannot_be_started_says_what_to_do(laptop):
    repo = laptop.repo("one", listed=False)
    assert not repo.json("service", "add", "--no-start")["installed"]
    assert not laptop.calls("systemctl")
    laptop.program("systemctl", "#!/bin/sh\necho Failed to connect to bus >&2; exit 1")
    error = repo("service", "add", code=1).stderr
    assert "Failed to connect to bus" in error and "daemon --all" in error
    assert "is not installed" in repo("service", "status").stdout


def test_an_agent_that_needs_the_shell_is_found_out(laptop, alive):
    repo = laptop.repo("one", **CLAUDE)
    alive(repo)
    assert "`claude --version` is not on its PATH" in repo("service", "add").stdout
    laptop.program("claude", '#!/bin/sh\n[ "$FROM_THE_PROFILE" ]')
    state = repo.json("service", "add", env={"FROM_THE_PROFILE": "1"})
    assert "`claude --version` exited with 1" in state["to_do"][0]
    Path(state["variables"]).write_text(f"export PATH={laptop.bin}\r\nFROM_THE_PROFILE=1\r\n")
    assert repo.json("service", "status")["to_do"] == []
    Path(state["variables"]).write_text("A=1\nB=two words\n")
    assert "service.env:2: write NAME=VALUE" in repo("service", "status").stdout


def test_a_shells_own_folder_on_the_path_gives_way_to_a_lasting_one(laptop, alive):
    repo = laptop.repo("one")
    alive(repo)
    shells = laptop.folder / "fnm_multishells"
    (shells / "77_1780000000001").mkdir(parents=True)
    (shells / "76_1780000000000").symlink_to(laptop.bin)
    env = {"PATH": f"{shells}/76_1780000000000"}
    unit = Path(repo.json("service", "add", env=env)["unit"]).read_text()
    for entry in (unit, repo("export", "cron", env=env).stdout):
        assert f"PATH={laptop.bin}" in entry and "multishells" not in entry
    env["PATH"] += f":{shells}/77_1780000000001"
    assert "will not last" in repo("export", "cron", env=env).stderr


@pytest.mark.parametrize(
    "settings", [pytest.param(CLAUDE, marks=pytest.mark.slow), {"command": "not-installed"}]
)
def test_a_program_that_is_not_found_is_told_at_the_first_run(laptop, settings):
    repo = laptop.repo("one", **settings)
    repo("tick", now="14:00", code=1)
    assert ["job cannot start" in item["text"] for item in repo.json("inbox")["items"]] == [True]
    laptop.claude_tells()
    laptop.program("not-installed", "#!/bin/sh")
    repo("tick", now="15:00")
    assert not repo.json("inbox", now="15:01")["items"]


@pytest.mark.slow
def test_the_plist_starts_a_service_that_runs_logs_and_notifies(laptop, as_macos, monkeypatch):
    monkeypatch.setenv("WITH_LAUNCHD", "1")
    echo = f"echo $NPM_TOKEN >> {laptop.folder}/ran"
    repo = laptop.repo("one", listed=False, top="pass_env: [NPM_TOKEN]", cadence="1s", command=echo)
    repo.now = None
    repo("inbox", "add", 'Say "hello" & more')
    state = repo.json("service", "add", env={"NPM_TOKEN": "first-value"})
    assert ["bootstrap", f"gui/{os.getuid()}", state["unit"]] in laptop.calls("launchctl")
    job = plistlib.loads(Path(state["unit"]).read_bytes())
    assert job["RunAtLoad"] and job["KeepAlive"] and "first-value" not in str(job)
    env = job["EnvironmentVariables"] | {
        name: os.environ[name] for name in ("HOME", "PYTHONPATH", "WITH_LAUNCHD")
    }
    service = subprocess.Popen(job["ProgramArguments"], env=env, cwd="/")
    try:
        until(lambda: "first-value" in laptop.ran())
        assert repo.json("service", "status")["running"]
        assert 'Say "hello" & more' in until(lambda: laptop.calls("osascript"))[0][-1]
        repo("service", "add", env={"NPM_TOKEN": "second-value"})
        until(lambda: "second-value" in laptop.ran())
    finally:
        service.send_signal(signal.SIGTERM)
    assert service.wait(30) == 0 and not repo.json("service", "status")["running"]
    assert "one: job: lease 1 ended" in Path(state["log"]).read_text()
    repo("service", "remove")
    assert laptop.calls("launchctl")[-1][0] == "bootout" and not Path(state["unit"]).exists()


def test_the_log_is_bounded(tmp_path):
    log = machine_progress.ServiceLog(Clock(), str(tmp_path / "service.log"))
    for _ in range(5000):
        log.write("100% " * 200)
    sizes = [path.stat().st_size for path in tmp_path.glob("service.log*")]
    assert len(sizes) == 2 and max(sizes) <= machine_progress.LOG_SIZE


@pytest.mark.parametrize(
    "text",
    [
        "# mine\nrepositories:\n- /a  # work\n\n# caps\ndaily_usd: 5\n",
        "\ufeffRepositories:\r\n    - /a\r\nDaily-USD: 5\r\n",
        'repositories: ["/a"]  # all\ndaily_usd: 5\n',
    ],
)
def test_listing_keeps_the_rest_of_the_file_as_it_was(tmp_path, text):
    path = tmp_path / "machine.yaml"
    path.write_bytes(text.encode())
    settings_file.add(str(path), "/b: #c", "UTC")
    read = settings_file.read("", path.read_bytes(), MachineSettings())
    assert read.repositories == ["/a", "/b: #c"] and read.caps[0].limit == 5
    settings_file.remove(str(path), "/b: #c")
    assert path.read_bytes() == text.encode()

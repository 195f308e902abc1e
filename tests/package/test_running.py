"""Each walk-through, from the page's own text, up to a logged run and a notified person."""

import os
import re
import shlex
import subprocess
import sys

import pytest
import yaml
from harness import PROJECT, Repo, program, until
from newcomer import Newcomer, blocks, section
from notify_server import notify_server
from stand_in_agent import TOKENS

PAGE = PROJECT / "docs/running.md"
QUESTION = "Choose a licence"
NEXT_SLOT = "2026-06-10T00:00:05Z"


@pytest.fixture
def user(tmp_path):
    return Newcomer(tmp_path / "home")


@pytest.fixture
def chat(user):
    pytest.importorskip("apprise")
    with notify_server() as server:
        user.placeholders["YOUR_URL"] = server.url
        yield server


def message_in(chat):
    ((_, body),) = until(lambda: chat.got)
    return body["message"]


def runs_in(repo):
    return [(each["outcome"], each["tokens_estimate"]) for each in repo.entries() if each["lease"]]


def assert_one_run_told(user, chat):
    assert runs_in(user.repo) == [("report-only", TOKENS)]
    assert QUESTION in message_in(chat)


def test_the_readme(user):
    for heading in ("Five minutes with one loop", "Several loops"):
        user.follow(section(PROJECT / "README.md", heading))
    assert runs_in(user.repo)[0] == ("report-only", TOKENS)


@pytest.mark.parametrize("heading", ["Claude Code", "Codex"])
def test_under_an_agents_hooks(user, heading):
    user.follow(section(PAGE, heading))
    mail = user.home / "mail"
    until(lambda: mail.exists() and QUESTION in mail.read_text(), seconds=10)


def test_a_script_and_its_cron_line(user, chat):
    text = section(PAGE, "Your own script")
    with_run, _, with_check = text.partition("To start the agent yourself")
    user.follow(with_run)
    user.let_cron_fire("2026-06-10T08:00Z")
    assert QUESTION in message_in(chat)
    user.shell(*blocks(with_check, "sh"), now="2026-06-11T08:00Z")
    assert runs_in(user.repo) == [("report-only", TOKENS)] * 3


def test_tick_from_cron(user, chat):
    user.follow(section(PAGE, "Name the agent") + section(PAGE, "Tick from cron"))
    user.let_cron_fire("14:03")
    user.let_cron_fire(NEXT_SLOT)
    assert_one_run_told(user, chat)


def test_the_daemon(user, chat):
    user.follow(section(PAGE, "Name the agent"))
    user.shell("loopstate tick")  # a loop that is new to the scheduler would wait for a day
    (script,) = blocks(section(PAGE, "The daemon"), "sh")
    daemon = subprocess.Popen(
        ["bash", "-c", user.filled_in(script).replace("\nloopstate", "\nexec loopstate")],
        cwd=user.repo.root,
        env=user.environment(NEXT_SLOT),
    )
    try:
        until(lambda: runs_in(user.repo))
        assert_one_run_told(user, chat)
    finally:
        daemon.terminate()
    assert daemon.wait() == 0


def test_systemd_timers(user, chat):
    user.follow(section(PAGE, "Name the agent") + section(PAGE, "systemd timers"))
    enabled = (user.home / "systemctl").read_text().split()[-1]
    timer = f"{user.home}/.config/systemd/user/{enabled}"
    # At this level, systemd prints the unit as it has read it, with any drop-in file.
    loaded = subprocess.run(
        [program("systemd-analyze"), "verify", timer, timer.replace(".timer", ".service")],
        env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    variables = dict(re.findall(r"\tEnvironment: (\w+)=(.*)", loaded))
    command = shlex.split(re.search(r"\tCommand Line: (.*)", loaded)[1])
    user.run(command, user.bare_environment(NEXT_SLOT) | variables | {"INVOCATION_ID": "1"})
    assert chat.got  # before the service ended, since systemd kills what is left
    assert_one_run_told(user, chat)


def test_a_github_workflow(user, chat):
    action = Repo(user.home / "loopstate")
    action.write("action.yml", (PROJECT / "action.yml").read_text())
    action.git("init", "-q")
    action.commit()
    user.placeholders["LOOPSTATE_URL"] = str(action.root)
    user.repo.git("config", "--global", "protocol.file.allow", "always")
    user.repo.git("clone", "-q", "--bare", ".", "../remote.git")
    user.repo.git("remote", "add", "origin", user.home / "remote.git")
    user.repo.git("push", "-qu", "origin", "main")
    user.follow(section(PAGE, "A GitHub workflow"))
    subprocess.run([program("actionlint")], cwd=user.repo.root, check=True)

    user.repo.git("clone", "-q", "--depth=1", f"file://{user.home}/remote.git", "../runner")
    (job,) = yaml.safe_load(user.repo.read(".github/workflows/triage.yml"))["jobs"].values()
    runner = user.environment() | {"GITHUB_ACTIONS": "true", "LOOPSTATE_STORE": "git"}
    runner |= dict.fromkeys(("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"), os.devnull)
    for step in job["steps"][1:]:  # tests/setup/test_action.py covers the action's installation
        variables = {f"INPUT_{name.upper()}": str(value) for name, value in step["with"].items()}
        variables |= dict.fromkeys(step.get("env", {}), chat.url)
        argv = [sys.executable, "-m", "loopstate.cli.action"]
        user.run(argv, runner | variables, cwd=user.home / "runner")
    user.repo.git("pull", "-q")
    assert_one_run_told(user, chat)


def test_a_loop_that_has_stopped_is_noticed(user, chat):
    user.shell("loopstate run daily-triage -- sh -c :")
    user.follow(section(PAGE, "Notice a loop that has stopped"))
    user.let_cron_fire("2026-06-10T13:30Z")  # it ran at 14:02 the day before, so it is not late
    assert not chat.got
    user.let_cron_fire("2026-06-11T13:30Z")
    assert "daily-triage" in message_in(chat)

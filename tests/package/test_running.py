"""Each walk-through, from the page's own text, up to an accepted fix or a notified person."""

import os
import re
import shlex
import subprocess
import sys

import pytest
import yaml
from actions_runner import load
from harness import PROJECT, program, until
from newcomer import Newcomer, blocks, section
from notify_server import notify_server
from stand_in_agent import TOKENS

DOCS = PROJECT / "docs"
QUESTION = "Choose a licence"
NEXT_SLOT = "2026-06-10T00:00:05Z"


@pytest.fixture
def user(tmp_path):
    return Newcomer(tmp_path / "home")


@pytest.fixture
def beginner(tmp_path):
    beginner = Newcomer(tmp_path / "home", has_a_loop=False)
    beginner.get_an_agent_that_fixes()
    return beginner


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


def name_the_agent(user):
    user.add_settings("loops: {daily-triage: {agent: claude-code, prompt: See what is new}}\n")
    user.repo.commit()


def add_a_remote(user):
    user.repo.git("clone", "-q", "--bare", ".", "../remote.git")
    user.repo.git("remote", "add", "origin", user.home / "remote.git")
    user.repo.git("push", "-qu", "origin", "main")


def run_a_job(user, steps, notify=""):
    """Run our action's steps in a new clone. tests/setup/test_action.py covers its installation."""
    user.repo.git("clone", "-q", "--depth=1", f"file://{user.home}/remote.git", "../runner")
    runner = user.environment() | {"GITHUB_ACTIONS": "true", "LOOPSTATE_STORE": "git"}
    runner |= dict.fromkeys(("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"), os.devnull)
    for step in steps:
        if step.get("uses") == "OWNER/REPO@COMMIT":
            variables = {f"INPUT_{name.upper()}": value for name, value in step["with"].items()}
            variables["INPUT_MANUAL"] = "true"  # as after "Run workflow"
            if "LOOPSTATE_NOTIFY" in step.get("env", {}):
                variables["LOOPSTATE_NOTIFY"] = notify
            argv = [sys.executable, "-m", "loopstate.cli.action"]
            user.run(argv, runner | variables, cwd=user.home / "runner")


def test_the_start_on_a_laptop(beginner):
    beginner.follow((DOCS / "laptop.md").read_text())
    assert "oldTotal" not in beginner.repo.read("cart.js")


@pytest.mark.slow
def test_the_start_with_a_team(beginner):
    add_a_remote(beginner)
    set_up, _, accept = (DOCS / "team.md").read_text().partition("## 3.")
    beginner.follow(set_up)
    workflow = load(beginner.repo / ".github/workflows/loopstate-post-merge-cleanup.yml")
    run_a_job(beginner, workflow["jobs"]["run"]["steps"])
    beginner.follow(accept)
    assert "oldTotal" not in beginner.repo.git("-C", "../remote.git", "show", "main:cart.js")


@pytest.mark.parametrize("heading", ["In an agent's session", "In a script or a crontab"])
@pytest.mark.slow
def test_the_start_with_a_loop_that_already_runs(beginner, heading):
    page = DOCS / "existing-loops.md"
    beginner.follow(page.read_text().partition("## 2.")[0])
    gating, _, with_check = section(page, heading).partition("To start the agent yourself")
    beginner.follow(gating)
    assert runs_in(beginner.repo) == [("success", TOKENS)]
    beginner.follow(section(page, "3. Accept a fix"))
    assert "oldTotal" not in beginner.repo.read("cart.js")
    for script in blocks(with_check, "sh"):
        beginner.shell(script, now=NEXT_SLOT)
        assert runs_in(beginner.repo)[2:] == [("success", TOKENS)]


def test_rejecting_a_fix(beginner):
    beginner.shell("loopstate init --agent claude-code && git add -A && git commit -m Loops")
    beginner.shell("loopstate run post-merge-cleanup")
    beginner.follow((DOCS / "review.md").read_text().partition("\n## ")[0])
    assert "oldTotal" in beginner.repo.read("cart.js")


def test_being_notified_by_a_command(user):
    user.follow(section(DOCS / "being-told.md", "Get notifications"))
    mail = user.home / "mail"
    until(lambda: mail.exists() and "hello" in mail.read_text(), seconds=10)


def test_a_loop_that_has_stopped_is_noticed(user, chat):
    user.shell("loopstate run daily-triage -- sh -c :")
    user.follow(section(DOCS / "being-told.md", "Notice a loop that has stopped"))
    user.let_cron_fire("2026-06-10T13:30Z")  # it ran at 14:02 the day before, so it is not late
    assert not chat.got
    user.let_cron_fire("2026-06-11T13:30Z")
    assert "daily-triage" in message_in(chat)


def test_tick_from_cron(user, chat):
    name_the_agent(user)
    user.follow(section(DOCS / "commands.md", "cron"))
    user.let_cron_fire("14:03")
    user.let_cron_fire(NEXT_SLOT)
    assert_one_run_told(user, chat)


def test_systemd_timers(user, chat):
    name_the_agent(user)
    user.follow(section(DOCS / "commands.md", "systemd"))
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


def test_the_action_in_a_workflow_of_ones_own(user, chat):
    user.add_settings("store: git\n")
    user.repo.commit()
    add_a_remote(user)
    (steps,) = blocks(section(DOCS / "interfaces.md", "The GitHub action"), "yaml")
    run_a_job(user, yaml.load(steps, yaml.BaseLoader), notify=chat.url)
    user.repo.git("pull", "-q")
    assert_one_run_told(user, chat)

import os
import subprocess
import sys

import pytest
from harness import when

from loopstate.model import clock
from loopstate.read.cache import Cache
from loopstate.read.known_zone import zone_near

SLOW = {"typing", "dataclasses", "subprocess", "psutil", "rich", "yaml", "mistune", "zoneinfo"}
ONLY_FOR_A_WHEN_OR_A_FAILURE = ("preflight", "picking", "candidates", "reflog", "provider_errors")


@pytest.mark.parametrize("branch", ["main", "feature"])
def test_a_granted_check_loads_nothing_slow_and_so_starts_no_git(repo, branch):
    repo.settings("timezone: Europe/Berlin")
    repo.commit({"src/a.py": ""})
    repo.git("checkout", "-qB", branch)
    repo.cycle("ci-sweeper", target="x")
    if branch == "main":
        repo.commit()
    argv = ["check", "ci-sweeper", "--manual", "--target", "x", "--now", when("14:03")]
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "loopstate", *argv],
        cwd=repo.root,
        env=os.environ,
        capture_output=True,
        text=True,
        check=True,
    )
    ours = result.stderr.partition("| loopstate\n")[2]
    loaded = {line.rpartition("|")[2].strip() for line in ours.splitlines()}
    assert "sqlite3" in loaded and not loaded & SLOW
    assert not [name for name in loaded if name.endswith(ONLY_FOR_A_WHEN_OR_A_FAILURE)]


@pytest.mark.parametrize("name", ["Europe/Berlin", "Australia/Lord_Howe", "Pacific/Kiritimati"])
def test_a_remembered_zone_agrees_with_the_real_one_all_year(name, tmp_path):
    real = clock.zone(name)
    for now in range(1767225600, 1798761600, 41 * clock.HOUR):
        known = zone_near(name, now, Cache(str(tmp_path)))
        for at in range(now - 6 * clock.DAY, now + 6 * clock.DAY, 17 * clock.HOUR):
            assert f"{clock.local(at, known):%c %z %Z}" == f"{clock.local(at, real):%c %z %Z}"
            assert clock.day_start(at, known, 1) == clock.day_start(at, real, 1)


def test_the_edit_hook_loads_only_what_a_look_needs(repo):
    repo.cycle("ci-sweeper")
    event = '{"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"path": ".env"}}'
    argv = [sys.executable, "-X", "importtime", "-m", "loopstate", "hook", "claude-code"]
    for _ in ("to fill the cache", "to count"):
        result = subprocess.run(
            [*argv, "--loop", "ci-sweeper"],
            cwd=repo.root,
            input=event,
            capture_output=True,
            text=True,
        )
    ours = result.stderr.partition("| loopstate\n")[2]
    loaded = {line.rpartition("|")[2].strip() for line in ours.splitlines()}
    assert result.returncode == 2 and "denylist" in result.stderr
    assert not loaded & {*SLOW, "genai_prices", "argparse", "loopstate.decide.breaker"}

"""The benchmark's short form: a quiet week's events, its usage limit and its outage, in one day."""

import json
import statistics
import subprocess
import sys

import pytest
from harness import PROJECT


def replay(part, week):
    command = [sys.executable, PROJECT / "benchmarks/replay.py", "--days=1", "--seed=1", "--json"]
    result = subprocess.run([*command, f"--part={part}", f"--week={week}"], capture_output=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)[part][week]


@pytest.mark.slow
def test_a_day_of_fixes():
    scores = replay("fixes", "quiet")
    ours = scores["loopstate"]
    assert (ours["shown_twice"], ours["starts_for_awaited_work"]) == (0, 0)
    # Main is red at the cleanup's one slot, which only 0.2.0's loop files fail to see.
    assert (ours["accepted"], scores["0.2.0"]["accepted"]) == (2, 3)
    assert scores["0.2.0"]["shown_twice"] > 0


@pytest.mark.slow
def test_a_day_of_the_replay():
    scores = replay("starts", "quiet")
    cron, tick = scores["cron"], scores["tick"]
    assert cron["starts"] == 246 and cron["starts_in_known_limit"] > 0
    assert 0 < tick["starts"] < 30 and tick["turned_away"] > 0
    assert (tick["idle_starts"], tick["starts_in_known_limit"], tick["resumes"]) == (0, 0, 0)
    assert tick["never_served"] == tick["never_servable"]
    assert statistics.median(tick["delays"]["pr-babysitter"]) <= 600

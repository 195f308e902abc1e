"""The benchmark's short form: a quiet week's events, its usage limit and its outage, in one day."""

import json
import statistics
import subprocess
import sys

import pytest
from harness import PROJECT


@pytest.mark.slow
def test_a_day_of_the_replay():
    command = [sys.executable, PROJECT / "benchmarks/replay.py", "--week=quiet", "--days=1"]
    result = subprocess.run([*command, "--seed=1", "--json"], capture_output=True, check=True)
    scores = json.loads(result.stdout)["quiet"]
    cron, tick = scores["cron"], scores["tick"]
    assert cron["starts"] == 246 and cron["starts_in_known_limit"] > 0
    assert 0 < tick["starts"] < 30 and tick["turned_away"] > 0
    assert (tick["idle_starts"], tick["starts_in_known_limit"], tick["resumes"]) == (0, 0, 0)
    assert tick["never_served"] == tick["never_servable"]
    assert statistics.median(tick["delays"]["pr-babysitter"]) <= 600

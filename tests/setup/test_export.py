import os
import re
import shutil
import subprocess

import pytest
from harness import program
from scheduled_loops import configure


@pytest.fixture
def awkward(repo):
    configure(
        repo,
        ci_sweeper={},
        daily_triage={},
        odd={"cadence": "Mon-Fri 08:30 Asia/Kolkata"},
        seven={"cadence": "7m"},
    )
    repo.root = repo.root.rename(repo.root.parent / 'it\'s 100% "$odd"\\\\')
    return repo


@pytest.mark.parametrize("folders", [0, 40])
def test_the_cron_entry_works(awkward, tmp_path, folders):
    path = [os.path.dirname(shutil.which("git"))]
    for number in range(folders):
        path.append(str(tmp_path / f"tools é{number}"))
        os.mkdir(path[-1])
    configure(awkward, ci_sweeper={"command": 'echo "$PATH" > ../ran'})
    awkward("export", "cron", "--output", tmp_path, env={"PATH": ":".join(path)})
    line = (tmp_path / "crontab").read_text().splitlines()[-1]
    assert len(line.encode()) < 999 and "%" not in line.replace("\\%", "")
    subprocess.run([program("crontab"), "-n", tmp_path / "crontab"], check=True)
    awkward("tick")
    as_cron_reads_it = re.sub(r"\\([%\\])", r"\1", line.removeprefix("* * * * * "))
    subprocess.run(
        ["/bin/sh", "-c", f"{as_cron_reads_it} --now 2026-06-09T14:15Z"], cwd="/", check=True
    )
    assert ":".join(path) in awkward.read("../ran")


def test_a_relative_output_folder_is_made(awkward):
    awkward("export", "cron", "--output", "new/entries")
    assert " tick" in awkward.read("new/entries/crontab")


def test_systemd_accepts_the_units(awkward, tmp_path):
    awkward("export", "systemd", "--output", tmp_path / "units")
    units = sorted((tmp_path / "units").iterdir())
    result = subprocess.run(
        [program("systemd-analyze"), "verify", *units], capture_output=True, text=True
    )
    assert (len(units), result.returncode) == (8, 0) and "loopstate" not in result.stderr
    text = "".join(unit.read_text() for unit in units)
    assert (
        "OnCalendar=Mon,Tue,Wed,Thu,Fri *-*-* 08:30:00 Asia/Kolkata" in text
        and '100%% \\"$$odd\\"' in text
    )


@pytest.mark.parametrize("scheduler", ["cron", "systemd", "github"])
def test_it_says_that_the_shells_notify_urls_are_left_out(repo, scheduler):
    configure(repo, ci_sweeper={})
    result = repo("export", scheduler, "--json", env={"LOOPSTATE_NOTIFY": "s3cret"})
    assert "LOOPSTATE_NOTIFY is a secret" in result.stderr
    assert "s3cret" not in result.stdout + result.stderr

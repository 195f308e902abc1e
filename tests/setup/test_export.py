import subprocess

import pytest
from harness import program
from scheduled_loops import configure, ran


@pytest.fixture
def awkward(repo):
    configure(
        repo,
        ci_sweeper={},
        daily_triage={},
        odd={"cadence": "Mon-Fri 08:30 Asia/Kolkata"},
        seven={"cadence": "7m"},
    )
    repo.root = repo.root.rename(repo.root.parent / 'it\'s 100% "$odd"')
    return repo


def test_the_cron_entry_works(awkward):
    command = awkward("export", "cron").stdout.splitlines()[-1].removeprefix("* * * * * ")
    assert "%" not in command.replace("\\%", "")
    awkward("tick")
    subprocess.run(
        ["/bin/sh", "-c", command.replace("\\%", "%") + " --now 2026-06-09T14:15Z"],
        cwd="/",
        check=True,
    )
    assert "ci-sweeper" in ran(awkward)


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

"""A systemd service and a timer for each loop."""

from __future__ import annotations

import os
import re

from loopstate.model import clock
from loopstate.model.policy import Loop
from loopstate.read.cache import digest
from loopstate.read.values.time_words import DAY_NAMES
from loopstate.repository.files import Repository
from loopstate.setup.scaffold import render
from loopstate.setup.schedulers import entries
from loopstate.setup.schedulers.timetable import field, timetable


def files(repo: Repository) -> dict[str, str]:
    root = repo.site.root
    project = re.sub(r"[^\w-]", "-", os.path.basename(root), flags=re.ASCII)[:40]
    prefix = f"loopstate-{project}-{digest(root)[:6]}"  # two clones can have one folder name
    path = quoted(entries.path_setting())
    units = {}
    for loop in entries.scheduled_loops(repo):
        name = f"{prefix}-{entries.file_name(loop)}"
        values = {"mark": entries.MARK, "loop": loop.id, "path": path}
        start = command_line(
            [*entries.own_command(), "run", "--scheduled", "--root", root, loop.id]
        )
        calendar = _calendar(repo, loop)
        units[f"{name}.service"] = render("export/loop.service", start=start, **values)
        units[f"{name}.timer"] = render("export/loop.timer", calendar=calendar, **values)
    return units


def _calendar(repo: Repository, loop: Loop) -> list[str]:
    """List the timer's OnCalendar values."""
    assert loop.cadence
    zone = loop.cadence.zone or repo.policy.timezone
    if zone.startswith("UTC"):  # systemd takes no fixed offset
        zone = "UTC"
    if not loop.cadence.times or loop.cadence.wildcard:
        zone = "UTC"  # in local time, systemd would fire in only one of a repeated hour's two
    values = []
    for row in timetable(loop, repo.policy, clock.zone(zone), repo.clock()):
        weekdays = ",".join(DAY_NAMES[day].title() for day in row.weekdays)
        hours = field(row.hours, out_of=24, digits=2)
        minutes = field(row.minutes, out_of=60, digits=2)
        values.append(f"{weekdays} *-*-* {hours}:{minutes}:00 {zone}".lstrip())
    return values


def command_line(words: list[str]) -> str:
    """Quote a command for a unit. In a command, and only there, systemd also expands $NAME."""
    return " ".join(quoted(word).replace("$", "$$") for word in words)


def quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return f'"{escaped}"'

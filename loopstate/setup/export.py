"""Entries for other schedulers. They only wake loopstate; the gate still decides."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from datetime import UTC, datetime, tzinfo
from itertools import pairwise

from loopstate.model import clock
from loopstate.model.cadence import Cadence
from loopstate.model.errors import LoopstateError
from loopstate.model.policy import Loop, Policy
from loopstate.read.cache import digest
from loopstate.repository.files import Repository
from loopstate.setup.templates import render

MARK = "# Written by `loopstate export`."
LOCAL_ACTION = "./.github/actions/loopstate"
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def own_command() -> list[str]:
    """This installation, by absolute path: schedulers have a PATH of their own."""
    script = os.path.join(os.path.dirname(sys.executable), "loopstate")
    return [script] if os.access(script, os.X_OK) else [sys.executable, "-m", "loopstate"]


def _search_path() -> str:
    """Today's PATH, so that the loops' commands are found. cron limits a line's length."""
    return "PATH=" + ":".join(dict.fromkeys(filter(os.path.isdir, os.get_exec_path())))


def _scheduled(repo: Repository) -> list[Loop]:
    repo.require_sound_files()
    if not (repo.site.root + _search_path()).isprintable():
        raise LoopstateError(
            "the folder's name or PATH has a control character, which no scheduler can quote"
        )
    return [loop for loop in repo.policy.by_priority() if loop.command and loop.cadence]


def cron(repo: Repository) -> dict[str, str]:
    _scheduled(repo)
    words = [
        "env",
        _search_path(),
        *own_command(),
        "tick",
        "--root",
        repo.site.root,
    ]
    command = " ".join(map(_cron_word, words))
    return {"crontab": f"{MARK}\n* * * * * {command}\n"}


def _cron_word(word: str) -> str:
    """cron turns a bare % into a newline. Outside quotes, the escaped one is safe in any cron."""
    return "\\%".join(shlex.quote(part) if part else "" for part in word.split("%"))


def systemd(repo: Repository) -> dict[str, str]:
    files, root = {}, repo.site.root
    project = re.sub(r"[^\w-]", "-", os.path.basename(root), flags=re.ASCII)[:40]
    for loop in _scheduled(repo):
        name = f"loopstate-{project}-{digest(root)[:6]}-{_file_name(loop)}"
        zone = (loop.cadence and loop.cadence.zone) or repo.policy.timezone
        zone = "UTC" if zone.startswith("UTC") else zone
        calendar = [
            ",".join(_DAYS[day] for day in days)
            + " " * bool(days)
            + f"*-*-* {_csv(hours, 24, '02')}:{_csv(minutes, 60, '02')}:00 {zone}"
            for days, hours, minutes in _timetable(
                loop, repo.policy, clock.zone(zone), repo.clock()
            )
        ]
        words = [*own_command(), "run", "--root", root, loop.id]
        values = {
            "mark": MARK,
            "loop": loop.id,
            "path": _unit_word(_search_path()),
        }
        start = " ".join(_unit_word(word).replace("$", "$$") for word in words)
        files[f"{name}.service"] = render("export/loop.service", start=start, **values)
        files[f"{name}.timer"] = render("export/loop.timer", calendar=calendar, **values)
    return files


def _unit_word(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def github(repo: Repository, action: str) -> dict[str, str]:
    if not re.fullmatch(r"[\w./@-]+", action) or not re.fullmatch(r"[\w./ -]*", repo.site.prefix):
        raise LoopstateError(
            "--action looks like OWNER/REPO@REF or ./PATH, and the root's path must be plain"
        )
    values = {
        "mark": MARK,
        "action": action,
        "root": json.dumps(repo.site.prefix or "."),
        "log": json.dumps(repo.log.name),
    }
    if repo.policy.store != "git":
        repo.warnings.append(
            "the workflows use the git store; set `store: "
            "git` in LOOP.md so that other machines do too"
        )
    if action.startswith("./") and not os.path.exists(f"{repo.site.top}/{action}/action.yml"):
        repo.warnings.append(
            f"add loopstate as a submodule at {action}, or name its repository with --action"
        )
    files = {}
    for loop in _scheduled(repo):
        crons = [
            f"{_five_apart(minutes)} {_csv(hours, 24)} * * "
            f"{_csv(sorted((d + 1) % 7 for d in days), 7) or '*'}"
            for days, hours, minutes in _timetable(loop, repo.policy, UTC, repo.clock())
        ]
        files[f"loopstate-{_file_name(loop)}.yml"] = render(
            "export/loop.yml",
            loop=json.dumps(loop.id),
            name=_file_name(loop),
            crons=crons,
            live=repo.policy.github,
            **values,
        )
    if files:
        files["loopstate_sync.yml"] = render("export/sync.yml", **values)
    return files


def _five_apart(minutes: list[int]) -> str:
    """GitHub runs a schedule at most once in five minutes."""
    close = any(b - a < 5 for a, b in pairwise([*minutes, minutes[0] + 60]))
    return "*/5" if close else _csv(minutes, 60)


def replacing(path: str, text: str, old: bytes | None) -> bytes:
    """People edit what we export, such as to install an agent, so it is never overwritten."""
    if old not in (None, text.encode()):
        raise LoopstateError(f"{path} exists, and differs. Delete it to export it again.")
    return text.encode()


def _file_name(loop: Loop) -> str:
    return loop.id[:80] if loop.id.isascii() else digest(loop.id)[:8]


def _csv(numbers: list[int], of: int, spec: str = "") -> str:
    return "*" if len(numbers) == of else ",".join(format(number, spec) for number in numbers)


def _timetable(
    loop: Loop, policy: Policy, tz: tzinfo, now: float
) -> list[tuple[list[int], list[int], list[int]]]:
    """Weekdays, hours and minutes in `tz` that cover each of the loop's starts, summer and winter.

    They may cover more, such as every day for a monthly loop; the gate answers those `not-due`.
    """
    assert loop.cadence
    cadence, hours = (
        loop.cadence.but(days=[], months=[], day_step=1, either_day=False),
        loop.active_hours,
    )
    if loop.cadence.either_day:
        cadence.weekdays = []
    if not cadence.times and (clock.DAY % cadence.every or cadence.every % clock.MINUTE):
        cadence = Cadence(clock.MINUTE if cadence.every < clock.HOUR else 15 * clock.MINUTE)
    starts: dict[int, dict[int, set[int]]] = {}
    for month in (1, 7):
        first = datetime(clock.local(now, UTC).year, month, 10, tzinfo=UTC).timestamp()
        for slot in cadence.between(first, first + 7 * clock.DAY, policy.tz):
            at = clock.local(hours.opens(slot, policy.tz) if hours else slot, tz)
            starts.setdefault(at.weekday(), {}).setdefault(at.hour, set()).add(at.minute)
    rows: dict[tuple[tuple[int, ...], tuple[int, ...]], list[int]] = {}
    for day, by_hour in sorted(starts.items()):
        for minutes in dict.fromkeys(tuple(sorted(each)) for each in by_hour.values()):
            same = tuple(hour for hour in sorted(by_hour) if by_hour[hour] == set(minutes))
            rows.setdefault((same, minutes), []).append(day)
    return [
        (days if len(days) < 7 else [], list(same), list(minutes))
        for (same, minutes), days in rows.items()
    ]

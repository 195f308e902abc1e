"""A GitHub workflow for each loop, and one that brings the log up to date."""

from __future__ import annotations

import json
import os
import re
from datetime import UTC

from loopstate.model.errors import LoopstateError
from loopstate.model.terms import Watch
from loopstate.repository.files import Repository
from loopstate.setup.scaffold import render
from loopstate.setup.schedulers import entries
from loopstate.setup.schedulers.timetable import TimetableRow, field, timetable

LOCAL_ACTION = "./.github/actions/loopstate"
_LEAST_GAP = 5  # minutes; GitHub runs a schedule no more often
_WATCH_MAIN = (Watch.NEW_COMMITS, Watch.CHANGED)


def files(repo: Repository, action: str) -> dict[str, str]:
    if not re.fullmatch(r"[\w./@-]+", action) or not re.fullmatch(r"[\w./ -]*", repo.site.prefix):
        raise LoopstateError(
            "--action looks like OWNER/REPO@REF or ./PATH, and the root's path must be plain"
        )
    values = {  # a JSON string is a safely quoted YAML one
        "mark": entries.MARK,
        "action": action,
        "root": json.dumps(repo.site.prefix or "."),
    }
    workflows = {}
    for loop in entries.scheduled_loops(repo):
        name = entries.file_name(loop)
        rows = timetable(loop, repo.policy, UTC, repo.clock(), _LEAST_GAP)
        workflows[f"loopstate-{name}.yml"] = render(
            "export/loop.yml",
            loop=json.dumps(loop.id),
            name=name,
            crons=[_cron(row) for row in rows],
            live=repo.policy.github or bool(loop.when or loop.agent),
            needs_history=any(each.watch in _WATCH_MAIN for each in loop.when),
            **values,
        )
    if workflows:
        _warn_of_missing_steps(repo, action)
        workflows["loopstate_sync.yml"] = render("export/sync.yml", **values)
    return workflows


def _warn_of_missing_steps(repo: Repository, action: str) -> None:
    if not repo.shares_ledger:
        repo.warn(
            "the workflows use the git store; "
            "set `store: git` in LOOP.md so that other machines do too"
        )
    if action.startswith("./") and not os.path.exists(f"{repo.site.top}/{action}/action.yml"):
        repo.warn(f"add loopstate as a submodule at {action}, or name its repository with --action")


def _cron(row: TimetableRow) -> str:
    from_sunday = sorted((day + 1) % 7 for day in row.weekdays)
    weekdays = field(from_sunday, out_of=7) or "*"
    return f"{field(row.minutes, out_of=60)} {field(row.hours, out_of=24)} * * {weekdays}"

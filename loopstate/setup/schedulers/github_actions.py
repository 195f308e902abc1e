"""A GitHub workflow for each loop, and one that commits the log and shows the audit."""

from __future__ import annotations

import json
import os
import re
from datetime import UTC

from loopstate.model.clock import span
from loopstate.model.errors import LoopstateError
from loopstate.model.policy import Loop
from loopstate.model.terms import Route, Watch
from loopstate.read.cache import digest
from loopstate.read.main_branch import main_tip
from loopstate.repository.files import Repository
from loopstate.setup.scaffold import render
from loopstate.setup.schedulers import entries, github_events, github_needs
from loopstate.setup.schedulers.github_events import Triggers
from loopstate.setup.schedulers.timetable import TimetableRow, field, timetable

LOCAL_ACTION = "./.github/actions/loopstate"
_LEAST_GAP = 5  # minutes; GitHub runs a schedule no more often
_WATCH_MAIN = (Watch.NEW_COMMITS, Watch.CHANGED)


def files(repo: Repository, action: str) -> dict[str, str]:
    main = main_tip(repo.site, repo.policy)
    branch = main.name if main else repo.policy.main_branch or "main"
    if not re.fullmatch(r"[\w./@-]+", action):
        raise LoopstateError("--action looks like OWNER/REPO@REF or ./PATH")
    if not re.fullmatch(r"[\w./ -]*", repo.site.prefix + branch):
        raise LoopstateError("a workflow needs a plain path for the root, and name for main")
    values = {"action": action, "root": repo.site.prefix or ".", "main": branch, "quoted": _quoted}
    workflows = {}
    loops = entries.scheduled_loops(repo)
    ci = github_events.ci_workflows(repo)
    for loop in loops:
        triggers = github_events.triggers(loop, repo.policy, ci)
        name = entries.file_name(loop)
        workflows[f"loopstate-{name}.yml"] = _of_loop(repo, loop, triggers, name=name, **values)
        if triggers.after_pulls:
            relay = render("export/reviews.yml", name=github_events.REVIEW_RELAY)
            workflows["loopstate_reviews.yml"] = relay
    if workflows:
        _warn_of_missing_steps(repo, action, loops)
        workflows["loopstate_sync.yml"] = render("export/sync.yml", **values)
    return {name: _sealed(text) for name, text in workflows.items()}


def is_unedited(content: bytes) -> bool:
    """Say whether a workflow is as some export wrote it, so that a new one may take its place."""
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return text == _sealed(text.partition("\n")[2])


def next_steps(repo: Repository) -> list[str]:
    """List what a person must set on GitHub."""
    policy = repo.policy
    loops = [loop for loop in policy.by_priority() if loop.can_be_started and loop.cadence]
    secrets = []
    for loop in loops:
        secrets += [
            " or ".join(github_needs.logins(loop, policy)),
            *github_needs.passed(loop, policy),
        ]
    steps = [f"add the repository secret {names}" for names in dict.fromkeys(secrets) if names]
    return [
        *steps,
        'under Settings, Actions, General, turn on "Allow GitHub Actions to create and approve '
        'pull requests"; or add a token of your own as the secret LOOPSTATE_TOKEN, with which '
        "CI also starts on them",
        "commit the workflows, and bring them to main",
    ]


def _of_loop(repo: Repository, loop: Loop, triggers: Triggers, **values: object) -> str:
    policy = repo.policy
    rows = timetable(loop.but(cadence=triggers.cadence), policy, UTC, repo.clock(), _LEAST_GAP)
    return render(
        "export/loop.yml",
        loop=loop.id,
        crons=[_cron(row) for row in rows],
        triggers=triggers,
        backstop=span(triggers.cadence.every),
        permissions=github_needs.permissions(loop, policy),
        proposes=github_needs.proposes(loop),
        secrets=github_needs.variables(loop, policy),
        install=github_needs.install_line(loop, policy),
        needs_history=any(each.watch in _WATCH_MAIN for each in loop.when),
        **values,
    )


def _quoted(value: str | list[str]) -> str:
    """Quote for YAML, of which JSON is a part."""
    return json.dumps(value, ensure_ascii=False)


def _sealed(text: str) -> str:
    seal = f"The next export replaces it, unless you edit it. {digest(text)[:8]}"
    return f"{entries.MARK} {seal}\n{text}"


def _warn_of_missing_steps(repo: Repository, action: str, loops: list[Loop]) -> None:
    if not repo.shares_ledger:
        repo.warn(
            "the workflows use the git store; "
            "set `store: git` in LOOP.md so that other machines do too"
        )
    if action.startswith("./") and not os.path.exists(f"{repo.site.top}/{action}/action.yml"):
        repo.warn(f"add loopstate as a submodule at {action}, or name its repository with --action")
    for loop in filter(github_needs.proposes, loops):
        if (loop.deliver or repo.policy.deliver) == Route.BRANCH:
            repo.warn(f"{loop.id} has `deliver: branch`, so its fixes are only a job's artifacts")


def _cron(row: TimetableRow) -> str:
    from_sunday = sorted((day + 1) % 7 for day in row.weekdays)
    weekdays = field(from_sunday, out_of=7) or "*"
    return f"{field(row.minutes, out_of=60)} {field(row.hours, out_of=24)} * * {weekdays}"

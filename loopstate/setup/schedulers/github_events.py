"""What on GitHub starts a loop's job: the events that could give it work, and a slow schedule."""

from __future__ import annotations

import re
from pathlib import Path

import yaml

from loopstate.github.workflow_runs import CI_EVENTS, counts_as_ci
from loopstate.model.cadence import Cadence
from loopstate.model.clock import HOUR, MINUTE
from loopstate.model.policy import Loop, Policy
from loopstate.model.record import Record
from loopstate.model.terms import Watch
from loopstate.repository.files import Repository

REVIEW_RELAY = "loopstate reviews"
_BACKSTOP = 6 * HOUR
_BACKSTOP_MINUTE = 23  # GitHub's schedules are most often late at minute 0
_PULL_REQUEST_EVENTS = ("push", "pull_request")


class CiWorkflow(Record):
    name: str
    events: list[str]


class Triggers(Record):
    cadence: Cadence  # of the schedule
    on_push: bool = False  # to main
    paths: list[str] = []  # that such a push must touch, if any
    after_main: list[str] = []  # the workflows whose end on main starts it
    after_pulls: list[str] = []  # and those whose end on another branch does

    @property
    def has_events(self) -> bool:
        return bool(self.on_push or self.after_main or self.after_pulls)


def ci_workflows(repo: Repository) -> list[CiWorkflow]:
    found = []
    for file in sorted(Path(repo.site.root_top, ".github/workflows").glob("*.y*ml")):
        path = f".github/workflows/{file.name}"
        try:
            workflow = yaml.load(file.read_bytes(), yaml.BaseLoader)  # for which `on` is a word
            name, events = str(workflow.get("name") or path), workflow["on"]
        except (yaml.YAMLError, AttributeError, KeyError, OSError):
            repo.warn(f"{path} cannot be read as a workflow, so its runs wake no loop")
            continue
        if counts_as_ci(name, path, repo.policy):
            found.append(CiWorkflow(name, [events] if isinstance(events, str) else list(events)))
    return found


def triggers(loop: Loop, policy: Policy, workflows: list[CiWorkflow]) -> Triggers:
    """Choose a loop's events. Its schedule is slowed only if they cover its whole `when`."""
    assert loop.cadence
    found = Triggers(loop.cadence)
    if loop.cadence.timed and loop.cadence.every >= _BACKSTOP:  # it is to run at that time
        return found
    watches = {condition.watch for condition in loop.when}
    unheard = watches & {Watch.COMMAND}
    found.on_push = bool(watches & {Watch.NEW_COMMITS, Watch.CHANGED})
    if Watch.NEW_COMMITS not in watches:
        found.paths = _path_filters([glob for each in loop.when for glob in each.paths])
    if Watch.MAIN_RED in watches:
        found.after_main = _started_by(CI_EVENTS, workflows)
        if not found.after_main:
            unheard.add(Watch.MAIN_RED)
    if Watch.OPEN_PRS in watches:
        found.after_pulls = _started_by(_PULL_REQUEST_EVENTS, workflows)
        if found.after_pulls:
            found.after_pulls.append(REVIEW_RELAY)
        else:
            unheard.add(Watch.OPEN_PRS)
    is_chained = loop.after or policy.is_followed(loop.id)  # so each waits for the other's slots
    if found.has_events and not unheard and not is_chained and loop.cadence.every < _BACKSTOP:
        found.cadence = Cadence(_BACKSTOP, phase=_BACKSTOP_MINUTE * MINUTE)
    return found


def _started_by(events: tuple[str, ...], workflows: list[CiWorkflow]) -> list[str]:
    """Name the workflows that have any of these events. GitHub reads each name as a pattern."""
    names = [each.name for each in workflows if not set(each.events).isdisjoint(events)]
    return [re.sub(r"[\\*?+\[\]!]", r"\\\g<0>", name) for name in names]


def _path_filters(globs: list[str]) -> list[str]:
    """Turn globs into GitHub's patterns, which match at least as much. None let every push by."""
    if not all(re.fullmatch(r"[\w./*-]+", glob) for glob in globs):
        return []
    return [re.sub(r"[/*]*\*[/*]*", "**", f"*{glob.removeprefix('./')}*") for glob in globs]

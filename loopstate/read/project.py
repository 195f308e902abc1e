"""All loop files as one Project. The parsers load only for a file whose content is new."""

from __future__ import annotations

import os

from loopstate.model.names import (
    ATTEMPTS_FILE,
    LOG_FILE,
    STATE_FILE,
    full_name,
    is_policy_file,
    is_state_file,
)
from loopstate.model.notes import EVERY_LOOP, ListedAttempt, Notes, Project, Surroundings
from loopstate.model.places import Place, Problem
from loopstate.model.policy import Pause, Policy, Switches
from loopstate.model.record import encode
from loopstate.read.cache import digest
from loopstate.read.sources import Source
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

    from loopstate.model.statements import Statement

_USUAL_FOLDERS = ("src/", "lib/", "app/", "apps/", "packages/")
_SHARED = ""  # the loop in the name of STATE.md
_UNSET_MARKERS = (b"false", b"off", b"no", b"0", b"inactive", b"disabled")


def read_project(working: Source, ruling: Source) -> Project:
    """Read all the loop files. The policy comes from `ruling`, and all else from `working`."""
    policy = read_policy_alone(ruling)
    switches = policy.switches or Switches()
    project = Project(policy, other_pauses=switches.thrown + _markers(working, switches))
    state_files = _state_files(working, policy, switches)
    on_main = {}
    if ruling is not working:
        on_main = _state_files(ruling, policy, switches)
    _admit_undeclared(policy, on_main | state_files, working)
    names = {id: id for id in policy.loops} | policy.aliases
    surroundings = Surroundings(names, policy.timezone, policy.main_branch, switches.flags)
    reader = _NotesReader(working, surroundings)
    for path, id in state_files.items():
        notes = reader.state_file(path, *_owner_and_scope(policy, path, id))
        project.notes.append(notes)
        project.written += notes.claims
        project.problems += notes.problems
        policy.denylist += notes.denylist
    for path in switches.files:
        if path not in state_files and not is_state_file(path):
            notes = reader.switch_file(path)
            project.other_pauses += notes.pauses
            project.problems += notes.problems
    for claim in project.written:
        claim.paths += [each for each in claim.targets if _may_be_a_path(each, working, policy)]
    if working.exists(ATTEMPTS_FILE):
        project.listed_attempts, problems = reader.attempts_file(policy)
        project.problems += problems
    project.problems += policy.problems + working.problems
    return project


def read_policy_alone(source: Source) -> Policy:
    """Read the policy without the state files, so with only the declared loops known."""
    policy: Policy = _policy_part(source, "policy")
    return policy


def read_statements(source: Source) -> list[Statement]:
    if source.statements is not None:
        return source.statements
    statements: list[Statement] = _policy_part(source, "statements")
    return statements


def _policy_part(source: Source, part: str) -> Any:
    """Read the policy, or the statements that it was merged from. Each is cached on its own."""
    files = {}
    for path in filter(is_policy_file, source.paths):
        data = source.read(path)
        if data is not None:
            files[path] = data
    key = repr([(path, digest(data)) for path, data in files.items()])
    cached = source.cache.load(part, key)
    if cached:
        value, linked_digests = cached
        if all(_digest(source.read(path)) == known for path, known in linked_digests):
            return value
    from loopstate.read.policy.files import read_policy

    linked: list[tuple[str, str | None]] = []

    def fetch(path: str) -> bytes | None:
        data = source.read(path)
        linked.append((path, _digest(data)))
        return data

    policy, statements = read_policy(files, fetch)
    source.statements = statements
    parts = {"policy": policy, "statements": statements}
    for name, value in parts.items():
        source.cache.save(name, key, [value, linked])
    return parts[part]


def _digest(data: bytes | None) -> str | None:
    if data is None:
        return None
    return digest(data)


def _read_quietly(source: Source, path: str) -> bytes | None:
    """Read a file that may be none of ours, and whose faults therefore stop nothing."""
    known = len(source.problems)
    data = source.read(path)
    del source.problems[known:]
    return data


def _markers(source: Source, switches: Switches) -> list[Pause]:
    found = []
    for marker in switches.markers:
        content = _read_quietly(source, marker.path)
        if content is None or content.startswith(b"#!"):
            continue
        if content.strip().lower() not in _UNSET_MARKERS:
            found.append(Pause(marker.loop, Place(marker.path), None))
    return found


def _state_files(source: Source, policy: Policy, switches: Switches) -> dict[str, str]:
    """Map each state file to the id of the loop whose it is."""
    owners: dict[str, list[str]] = {}
    for loop in policy.loops.values():
        if loop.state_file:
            owners.setdefault(loop.state_file, []).append(loop.id)
    paths = [path for path in source.paths if is_state_file(path)]
    listed = {path.lower() for path in paths}
    # A file that the policy names counts, even in a folder that is otherwise passed over.
    for path in (*owners, *filter(is_state_file, switches.files)):
        if path.lower() not in listed and source.exists(path):
            paths.append(path)
            listed.add(path.lower())
    owners = {path.lower(): ids for path, ids in owners.items()}
    found = {}
    for path in paths:
        id = _loop_in_name(path, policy)
        named_by = owners.get(path.lower(), [])
        is_known = id in policy.loops or id in policy.undeclared
        if len(named_by) == 1 and id != _SHARED:
            id = named_by[0]
        elif (named_by or path in switches.files) and not is_known:
            id = _SHARED
        found[path] = id
    return found


def _loop_in_name(path: str, policy: Policy) -> str:
    id = policy.resolve(os.path.basename(path)[: -len(STATE_FILE)])
    if id in policy.loops or id in policy.undeclared:
        return id
    if id in ("loop", "loops"):
        return _SHARED
    if "/" in path:  # there, a name that is like a loop's is more often some other document
        return id
    return full_name(id, policy.loops) or id


def _admit_undeclared(policy: Policy, state_files: dict[str, str], source: Source) -> None:
    """Make a loop of each standard pattern or budget row that another file bears out."""
    budgeted = [loop for loop in policy.undeclared.values() if "budget" in loop.places]
    admitted = {loop.id for loop in budgeted}
    if policy.loops and budgeted:
        admitted &= _logged_names(source, policy)
    for path, id in state_files.items():
        if id in policy.undeclared:
            admitted.add(id)
            policy.undeclared[id].places["loop"] = Place(path)
    for id in [id for id in policy.undeclared if id in admitted]:
        policy.loops[id] = policy.undeclared.pop(id)
    policy.priority = [id for id in policy.priority if id in policy.loops]


def _logged_names(source: Source, policy: Policy) -> set[str]:
    path = next((path for path in source.paths if path.lower() == LOG_FILE), LOG_FILE)
    data = _read_quietly(source, path) or b""
    key = digest(data)
    names: list[str] | None = source.cache.load("logged names", key)
    if names is None:
        from loopstate.read.runlog.scanner import names_in

        names = names_in(data)
        source.cache.save("logged names", key, names)
    return {policy.resolve(name) for name in names}


def _owner_and_scope(policy: Policy, path: str, id: str) -> tuple[str, str | None]:
    """Say whose claims a state file holds, and whom its `paused: true` stops."""
    if id in policy.loops:
        policy.loops[id].state_file = policy.loops[id].state_file or path
        return id, id
    if id != _SHARED:
        return id, None
    if len(policy.loops) == 1:
        return next(iter(policy.loops)), EVERY_LOOP
    if "daily-triage" in policy.loops:
        return "daily-triage", EVERY_LOOP
    return STATE_FILE, EVERY_LOOP


def _may_be_a_path(target: str, source: Source, policy: Policy) -> bool:
    """Say whether a target may be a path.

    `src/auth` is written like a branch. If it may be a path, that is claimed too.
    """
    if target.startswith(_USUAL_FOLDERS):
        return True
    return target not in policy.main_names and source.exists(target)


class _NotesReader:
    def __init__(self, source: Source, surroundings: Surroundings) -> None:
        self._source = source
        self._surroundings = surroundings
        self._context = digest(encode(surroundings))

    def state_file(self, path: str, owner: str, scope: str | None) -> Notes:
        known = len(self._source.problems)
        data = self._source.read(path)
        if scope is None:  # it may be any document, whose faults stop nothing
            del self._source.problems[known:]
        if not data:
            return Notes(path, owner)
        key = f"{digest(data)} {owner} {scope} {self._context}"
        notes: Notes | None = self._source.cache.load(path, key)
        if notes is None:
            from loopstate.read.notes.state import read_state

            notes = read_state(path, data, owner, scope, self._surroundings)
            self._source.cache.save(path, key, notes)
        return notes

    def attempts_file(self, policy: Policy) -> tuple[dict[str, list[ListedAttempt]], list[Problem]]:
        data = self._source.read(ATTEMPTS_FILE) or b""
        key = f"{digest(data)} {self._context}"
        listed, problems = self._source.cache.load(ATTEMPTS_FILE, key) or (None, [])
        if listed is None:
            from loopstate.read.npm_files import read_attempts

            listed = read_attempts(data, policy, problems)
            self._source.cache.save(ATTEMPTS_FILE, key, [listed, problems])
        return listed, problems

    def switch_file(self, path: str) -> Notes:
        data = _read_quietly(self._source, path)
        if not data:
            return Notes(path, "")
        key = f"{digest(data)} {self._context}"
        notes: Notes | None = self._source.cache.load(path, key)
        if notes is None:
            from loopstate.read.notes.state import read_switch_file

            notes = read_switch_file(path, data, self._surroundings)
            self._source.cache.save(path, key, notes)
        return notes

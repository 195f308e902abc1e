"""All loop files as one Project. The parsers load only for a file whose content is new."""

from __future__ import annotations

import os

from loopstate.model.names import ATTEMPTS_FILE, STATE_FILE, is_policy_file, is_state_file
from loopstate.model.notes import EVERY_LOOP, Notes, Project
from loopstate.model.places import Place
from loopstate.model.policy import Policy, Statement
from loopstate.read.cache import digest
from loopstate.read.sources import Source
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

_USUAL_FOLDERS = ("src/", "lib/", "app/", "apps/", "packages/")


def read_project(working: Source, ruling: Source) -> Project:
    """The policy comes from `ruling`, and all else from `working`."""
    policy = read_policy_alone(ruling)
    project = Project(policy)
    named_loops = {
        path: _loop_in_name(path, policy) for path in working.paths if is_state_file(path)
    }
    on_main = {path: _loop_in_name(path, policy) for path in ruling.paths if is_state_file(path)}
    _admit_standard_patterns(policy, on_main | named_loops)
    for notes in _all_notes(working, policy, named_loops):
        project.notes.append(notes)
        project.written += notes.claims
        project.problems += notes.problems
        policy.denylist += notes.denylist
    for claim in project.written:
        claim.paths += [each for each in claim.targets if _may_be_a_path(each, working, policy)]
    if working.exists(ATTEMPTS_FILE):
        from loopstate.read.npm_files import read_trials

        project.trials = read_trials(working.read(ATTEMPTS_FILE) or b"", policy, project.problems)
    project.problems += policy.problems + working.problems
    return project


def read_policy_alone(source: Source) -> Policy:
    """The policy without the state files, so with only the declared loops known."""
    policy: Policy = _policy_part(source, "policy")
    return policy


def read_statements(source: Source) -> list[Statement]:
    statements: list[Statement] = _policy_part(source, "statements")
    return statements


def _policy_part(source: Source, part: str) -> Any:
    """The policy, or the statements that it was merged from. Each is cached on its own."""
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
    from loopstate.read.policy.merge import read_policy

    linked: list[tuple[str, str | None]] = []

    def fetch(path: str) -> bytes | None:
        data = source.read(path)
        linked.append((path, _digest(data)))
        return data

    policy, statements = read_policy(files, fetch)
    parts = {"policy": policy, "statements": statements}
    for name, value in parts.items():
        source.cache.save(name, key, [value, linked])
    return parts[part]


def _digest(data: bytes | None) -> str | None:
    return None if data is None else digest(data)


def _loop_in_name(path: str, policy: Policy) -> str:
    """The loop that a state file's name points to; "" for STATE.md."""
    return policy.resolve(os.path.basename(path)[: -len(STATE_FILE)])


def _admit_standard_patterns(policy: Policy, named_loops: dict[str, str]) -> None:
    for path, id in named_loops.items():
        if id in policy.undeclared:
            policy.loops[id] = policy.undeclared.pop(id)
            policy.loops[id].places["loop"] = Place(path)
    policy.priority = [id for id in policy.priority if id in policy.loops]


def _all_notes(source: Source, policy: Policy, named_loops: dict[str, str]) -> list[Notes]:
    names = {id: id for id in policy.loops} | policy.aliases
    context = digest(repr((names, policy.timezone)))
    owners = {(loop.state_file or "").lower(): loop.id for loop in policy.loops.values()}
    found = []
    for path, id in named_loops.items():
        id = id and owners.get(path.lower(), id)  # STATE.md stays everyone's
        if id in policy.loops:
            owner, scope = id, id
            policy.loops[id].state_file = policy.loops[id].state_file or path
        elif id:
            owner, scope = id, None
        else:
            owner, scope = _owner_of_shared_file(policy), EVERY_LOOP
        notes = _notes(source, path, owner, scope, names, policy.timezone, context)
        if notes:
            found.append(notes)
    return found


def _owner_of_shared_file(policy: Policy) -> str:
    if len(policy.loops) == 1:
        return next(iter(policy.loops))
    return "daily-triage" if "daily-triage" in policy.loops else STATE_FILE


def _may_be_a_path(target: str, source: Source, policy: Policy) -> bool:
    """`src/auth` is written like a branch. If it may be a path, that is claimed too."""
    if target.startswith(_USUAL_FOLDERS):
        return True
    return target not in policy.main_names and source.exists(target)


def _notes(
    source: Source,
    path: str,
    owner: str,
    scope: str | None,
    names: dict[str, str],
    timezone: str,
    context: str,
) -> Notes | None:
    known = len(source.problems)
    data = source.read(path) or b""
    if scope is None:
        del source.problems[known:]
        if b"acting" not in data.lower() and b"pause" not in data.lower():
            return None
    key = f"{digest(data)} {owner} {scope} {context}"
    notes: Notes | None = source.cache.load(path, key) if data else Notes(path, owner)
    if notes is None:
        from loopstate.read.notes.state import read_state

        notes = read_state(path, data, owner, scope, names, timezone)
        source.cache.save(path, key, notes)
    return notes

"""All loop files as one Project. The parsers load only for a file whose content is new."""

from __future__ import annotations

import os

from loopstate.model import mirror
from loopstate.model.names import ATTEMPTS_FILE, LOG_FILE, STATE_FILE, is_policy_file
from loopstate.model.notes import EVERY_LOOP, Notes, Project
from loopstate.model.places import Place, Problem
from loopstate.model.policy import Policy, Statement
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.read.cache import Cache, digest
from loopstate.read.discover import loop_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_READ_AT_MOST = (1 << 20) + (1 << 16)  # past the size limit, with room for a mirror


class Reader:
    def __init__(self, site: Site) -> None:
        self.site, self.cache = site, Cache(site.root)
        self.paths, self.folders = loop_files(site, self.cache)
        self.log_name = self.spelled(LOG_FILE)
        self._problems: list[Problem] = []

    def spelled(self, name: str) -> str:
        """A loop file's path, in the letter case that it has on disk."""
        return next((path for path in self.paths if path.lower() == name.lower()), name)

    def read(self, path: str) -> bytes | None:
        try:
            # Opening without blocking keeps a named pipe from hanging the gate.
            with open(
                self.site.path(path), "rb", opener=lambda p, f: os.open(p, f | os.O_NONBLOCK)
            ) as file:
                return file.read(min(os.fstat(file.fileno()).st_size + 4096, _READ_AT_MOST)) or b""
        except OSError as error:
            if os.path.lexists(self.site.path(path)):
                message = f"cannot read it: {error.strerror}; check the file and its permissions"
                self._problems.append(Problem("unreadable-file", Place(path), message, blocks=True))
            return None

    def policy(self) -> Policy:
        """The policy alone, with only the declared loops known."""
        policy: Policy = self._policy_part("policy")
        return policy

    def statements(self) -> list[Statement]:
        statements: list[Statement] = self._policy_part("statements")
        return statements

    def _policy_part(self, part: str) -> Any:
        files = {
            p: data for p in self.paths if is_policy_file(p) and (data := self.read(p)) is not None
        }
        key = repr([(path, digest(data)) for path, data in files.items()])
        cached = self.cache.load(part, key)
        if cached and all(self._digest(path) == known for path, known in cached[1]):
            return cached[0]
        from loopstate.read.policy.merge import read_policy

        linked: list[tuple[str, str | None]] = []

        def fetch(path: str) -> bytes | None:
            data = self.read(path)
            linked.append((path, None if data is None else digest(data)))
            return data

        parts = dict(zip(("policy", "statements"), read_policy(files, fetch), strict=True))
        for name, value in parts.items():
            self.cache.save(name, key, [value, linked])
        return parts[part]

    def _digest(self, path: str) -> str | None:
        return None if (data := self.read(path)) is None else digest(data)

    def project(self) -> Project:
        self._problems = []
        project = Project(policy := self.policy())
        if os.environ.get("LOOPSTATE_STORE") == "git":
            policy.store = "git"
        stems = {p: _stem(p, policy) for p in self.paths if p.lower().endswith("state.md")}
        for path, id in stems.items():
            if id in policy.undeclared:
                policy.loops[id] = policy.undeclared.pop(id)
                policy.loops[id].places["loop"] = Place(path)
        policy.priority = [id for id in policy.priority if id in policy.loops]
        names = {id: id for id in policy.loops} | policy.aliases
        context = digest(repr((names, policy.timezone)))
        owners = {(loop.state_file or "").lower(): loop.id for loop in policy.loops.values()}
        for path, id in stems.items():
            id = id and owners.get(path.lower(), id)  # STATE.md stays everyone's
            if id in policy.loops:
                owner, scope = id, id
                policy.loops[id].state_file = policy.loops[id].state_file or path
            elif id:
                owner, scope = id, None
            else:
                sole = next(iter(policy.loops)) if len(policy.loops) == 1 else None
                owner = sole or ("daily-triage" if "daily-triage" in policy.loops else STATE_FILE)
                scope = EVERY_LOOP
            if notes := self._notes(path, owner, scope, names, policy.timezone, context):
                project.notes.append(notes)
                project.written += notes.claims
                project.problems += notes.problems
                policy.denylist += notes.denylist
        for claim in project.written:
            claim.paths += [t for t in claim.targets if self._may_be_a_path(t, policy)]
        if os.path.exists(self.site.path(ATTEMPTS_FILE)):
            from loopstate.read.npm_files import read_trials

            project.trials = read_trials(self.read(ATTEMPTS_FILE) or b"", policy, project.problems)
        project.problems += policy.problems + self._problems
        return project

    def _may_be_a_path(self, target: str, policy: Policy) -> bool:
        """`src/auth` is written like a branch. If it may be a path, that is claimed too."""
        if target.startswith(("src/", "lib/", "app/", "apps/", "packages/")):
            return True
        return target not in policy.main_names and os.path.exists(self.site.path(target))

    def _notes(
        self,
        path: str,
        owner: str,
        scope: str | None,
        names: dict[str, str],
        timezone: str,
        context: str,
    ) -> Notes | None:
        known = len(self._problems)
        whole = self.read(path) or b""
        if scope is None:
            del self._problems[known:]
            if b"acting" not in whole.lower() and b"pause" not in whole.lower():
                return None
        # The mirror is taken off first, so that a lease's coming and going costs no parse.
        data, lease = mirror.remove(whole)
        key = f"{digest(data or b'')} {owner} {scope} {context}"
        notes: Notes | None = self.cache.load(path, key) if data else Notes(path, owner)
        if notes is None:
            from loopstate.read.notes.state import read_state

            notes = read_state(path, data or b"", owner, scope, names, timezone)
            self.cache.save(path, key, notes)
        if lease:
            _shift(notes, len(whole.splitlines()) - len((data or b"").splitlines()), set())
            notes.mirror = lease.but(place=Place(path, 2))
        return notes


def _stem(path: str, policy: Policy) -> str:
    """The loop that a state file's name points to; "" for STATE.md."""
    return policy.resolve(os.path.basename(path)[: -len(STATE_FILE)])


def _shift(value: object, lines: int, done: set[int]) -> None:
    """Move each Place in a value down by the height of the mirror above it."""
    if isinstance(value, Place) and id(value) not in done:
        done.add(id(value))
        value.line += lines
    elif isinstance(value, list | Record):
        for part in value if isinstance(value, list) else vars(value).values():
            _shift(part, lines, done)

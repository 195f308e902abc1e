"""A call's arguments, and what the environment adds to them."""

from __future__ import annotations

import os
from types import SimpleNamespace

from loopstate.model.errors import LoopstateError
from loopstate.model.names import loop_id
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.gate.caller import Caller
    from loopstate.model.claims import Claim
    from loopstate.repository.files import Repository


class Args(SimpleNamespace):
    repo: Repository | None = None
    loop: str | None
    lease: int | None = None
    command: list[str]  # what follows `--`
    is_in_a_hooked_run = False
    other_warnings: list[str]  # under --all

    @property
    def wants_json(self) -> bool:
        return bool(self.format == "json")

    def repository(self, own_worktree: bool = False, start: str | None = None) -> Repository:
        """Open the loop files that govern or, with `own_worktree`, the caller's own copy."""
        from loopstate.read.site import find_site
        from loopstate.repository.files import Repository
        from loopstate.system.clock import Clock

        self.repo = Repository(find_site(self.root, start, own_worktree), Clock(self.now))
        return self.repo

    def join_hooked_run(self) -> None:
        """Act as a command under `run` does, if this is the shell of a hooked run."""
        from loopstate.read.site import find_site, hooked_run_files

        try:
            site = find_site(self.root)
        except LoopstateError:
            return  # the command says what is wrong, if it needs the files
        if not hooked_run_files(site):
            return
        from loopstate.agents import shells

        hooked = shells.own_hooked_run(site)
        if hooked:
            os.environ.update(LOOPSTATE_LOOP=hooked.loop, LOOPSTATE_LEASE=str(hooked.lease))
            os.environ["LOOPSTATE_TARGET"] = hooked.target
            self.is_in_a_hooked_run = True

    def caller(self, repo: Repository) -> Caller:
        from loopstate.gate.caller import Caller

        number = self.named_lease()
        if self.named_loop() is None and number is None:
            repo.project.require_sound()
            return Caller()
        return Caller(repo.sound_loop(self.required_loop()).id, number)

    def calling_loop(self) -> str | None:
        """Return the loop in whose run this call is made, whichever loop its arguments name."""
        if os.environ.get("LOOPSTATE_LEASE"):
            return os.environ.get("LOOPSTATE_LOOP") or "a run"
        return os.environ.get("LOOPSTATE_LOOP") or None

    def require_person(self, action: str) -> None:
        from loopstate.gate.caller import Caller

        Caller(self.calling_loop()).require_person(action)

    def warnings(self) -> list[str]:
        return self.repo.warnings if self.repo else getattr(self, "other_warnings", [])

    def named_loop(self) -> str | None:
        if self.loop is not None and not self.loop.strip():
            raise LoopstateError("the loop's name is empty. Is a shell variable unset?")
        return self.loop or os.environ.get("LOOPSTATE_LOOP") or None

    def required_loop(self) -> str:
        name = self.named_loop()
        if not name:
            raise LoopstateError("name the loop, or set LOOPSTATE_LOOP")
        return name

    def named_lease(self) -> int | None:
        text = os.environ.get("LOOPSTATE_LEASE")
        if self.lease is not None or not text or self._names_another_loop():
            return self.lease
        if not text.strip().isdecimal():
            raise LoopstateError(f"LOOPSTATE_LEASE is {text!r}, which is not a lease number")
        return int(text)

    def _names_another_loop(self) -> bool:
        """Say whether the arguments name another loop than the environment does.

        LOOPSTATE_LEASE belongs to LOOPSTATE_LOOP, and says nothing about any other owner.
        """
        own = os.environ.get("LOOPSTATE_LOOP")
        if not own or not self.loop:
            return False
        resolve = self.repo.policy.resolve if self.repo else loop_id
        return resolve(own) != resolve(self.loop)

    def required_lease(self) -> int:
        number = self.named_lease()
        if number is None:
            raise LoopstateError(
                "give --lease N, the number that `check` printed, or set LOOPSTATE_LEASE"
            )
        return number

    def claim(self, repo: Repository, holder: str) -> Claim:
        from loopstate.read.values.targets import asked

        return asked(holder, self.target, self.paths, repo.site.here)


def locate(name: str, root: str | None) -> str:
    """Find a file's absolute path.

    A name may also be from --root, and a link keeps its own name.
    """
    path = name
    if root and not os.path.exists(name):
        path = os.path.join(root, name)
    if not os.path.exists(path):
        raise LoopstateError(f"{path}: no such file")
    folder, base = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), base)

"""`may_edit`: the only paths that a loop may change, besides the notes and the log."""

from __future__ import annotations

from loopstate import globs
from loopstate.globs.overlap import shared_path
from loopstate.model.policy import Loop, Policy


class Editable:
    def __init__(self, policy: Policy, loop: Loop) -> None:
        self._setter = policy.setter_of("may_edit", loop)
        self._is_limited = "may_edit" in self._setter.places
        self._notes = {name.lower() for name in policy.own_files}

    def bars_path(self, path: str) -> bool:
        if not self._is_limited or path.lower() in self._notes:
            return False
        return not any(globs.covers(glob, path) for glob in self._setter.may_edit)

    def bars_all_of(self, asked: str) -> bool:
        """Tell whether no path that a glob covers may change. The guard judges the single ones."""
        if not self._is_limited or asked.lower() in self._notes:
            return False
        return not any(shared_path(glob, asked) for glob in self._setter.may_edit)

    def complaint(self, subject: str) -> str:
        allowed = ", ".join(self._setter.may_edit) or "none"
        place = self._setter.places["may_edit"]
        return f"{subject} is outside the paths that it may edit: {allowed} ({place})"

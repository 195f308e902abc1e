"""Whether a clone has the remote that its policy names."""

from __future__ import annotations

from loopstate.model.policy import Policy
from loopstate.system.git import git_text


def has_remote(folder: str, policy: Policy) -> bool:
    """Whether LOOP.md gives one, or the clone has the usual one."""
    return "remote" in policy.places or is_a_remotes_name(folder, policy.remote)


def is_a_remotes_name(folder: str, remote: str) -> bool:
    """LOOP.md may give a URL instead."""
    return remote in git_text(folder, "remote").split()

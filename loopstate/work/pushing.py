"""Push one commit to a branch as the user's own git would, and never by force.

It has two steps, so that the project's slow checks need not run under the ledger's lock.
"""

from __future__ import annotations

import os
import shutil

from loopstate.guard.history import is_checked_out
from loopstate.model.clock import HOUR
from loopstate.model.record import Record
from loopstate.repository.files import Repository
from loopstate.system.git import NETWORK_TIMEOUT, Completed, commit_of, complaint, git, git_text
from loopstate.work import project_hooks, submodules
from loopstate.work.submodules import MovedPin

_PUSH = ("push", "--quiet", "--recurse-submodules=no")
_PUBLISHED = "refs/loopstate-published/"
_REFUSED = "the remote refused the push, or did not answer"


class PushFailure(Record):
    reason: str  # in our words
    result: Completed

    def __str__(self) -> str:
        return f"{self.reason}: {complaint(self.result)}"


def push(
    repo: Repository, worktree: str, commit: str, branch: str, timeout: float = HOUR
) -> PushFailure | None:
    """Take both steps, for a caller that holds no lock."""
    return prepare(repo, worktree, commit, branch, timeout) or send(repo, commit, branch)


def prepare(
    repo: Repository, worktree: str, commit: str, branch: str, timeout: float = HOUR
) -> PushFailure | None:
    """Run the pre-push hook in this worktree, and upload what Git LFS holds."""
    site, remote = repo.site, repo.policy.remote
    options = _from_any_worktree(repo)
    # A dry run calls the hook just as a push does.
    rehearsal = (*options, *_PUSH, "--dry-run")
    target = ("--", remote, f"{commit}:refs/heads/{branch}")
    result = project_hooks.git_with_hooks(site, worktree, *rehearsal, *target, timeout=timeout)
    if result.returncode:
        bare = (*rehearsal, "--no-verify", *target)
        if git(worktree, *bare, check=False, timeout=NETWORK_TIMEOUT).returncode:
            return PushFailure(_REFUSED, result)
        return PushFailure("the project's pre-push hook failed", result)
    # A hook manager may have taken the place of the hook by which Git LFS uploads.
    if os.path.isdir(f"{site.git_dir}/lfs/objects") and shutil.which("git-lfs"):
        upload = (*options, "lfs", "push", remote, commit)
        result = git(worktree, *upload, check=False, timeout=timeout)
        if result.returncode:
            return PushFailure("Git LFS could not upload its files", result)
    return None


def send(repo: Repository, commit: str, branch: str) -> PushFailure | None:
    """Push a commit to a branch, once `prepare` has been called."""
    target = ("--", repo.policy.remote, f"{commit}:refs/heads/{branch}")
    push = (*_PUSH, "--no-verify", *target)
    result = git(repo.site.root, *push, check=False, timeout=NETWORK_TIMEOUT)
    return PushFailure(_REFUSED, result) if result.returncode else None


def _from_any_worktree(repo: Repository) -> list[str]:
    """Return the options by which a remote's relative path works from any worktree.

    git takes a remote's relative path from the top of whichever worktree it runs in.
    """
    root, remote = repo.site.root, repo.policy.remote
    url = git_text(root, "remote", "get-url", "--push", remote, check=False) or remote
    path = os.path.normpath(os.path.join(repo.site.root_top, url))
    if os.path.isabs(url) or not os.path.exists(path):
        return []
    return ["-c", f"url.{path}.insteadOf={url}"]


def publish_pins(worktree: str, old: str, new: str, branch: str) -> str | None:
    """Name a submodule whose new pin nobody could fetch, if there is one.

    Where the user's git pushes submodules on demand, such a commit goes to `branch` there first.
    """
    return _publish_pins(worktree, old, new, branch if _pushes_on_demand(worktree) else None)


def _publish_pins(parent: str, old: str, new: str, branch: str | None) -> str | None:
    for pin in submodules.moved_pins(parent, old, new):
        folder = f"{parent}/{pin.path}"
        if not is_checked_out(folder) or not commit_of(folder, pin.new):
            return pin.path
        inner = _publish_pins(folder, commit_of(folder, pin.old), pin.new, branch)
        if inner:
            return f"{pin.path}/{inner}"
        remote = _remote_of(parent, old, new, pin)
        if _is_published(folder, remote, pin.new):
            continue
        if branch:
            target = ("--", remote, f"{pin.new}:refs/heads/{branch}")
            env = project_hooks.environment()
            git(folder, *_PUSH, *target, check=False, timeout=HOUR, env=env)
        if not branch or not _is_published(folder, remote, pin.new):
            return pin.path
    return None


def _pushes_on_demand(worktree: str) -> bool:
    mode = git_text(worktree, "config", "push.recurseSubmodules", check=False)
    if mode:
        return mode in ("on-demand", "only")
    return git_text(worktree, "config", "--type=bool", "submodule.recurse", check=False) == "true"


def _remote_of(parent: str, old: str, new: str, pin: MovedPin) -> str:
    """Name the submodule's own remote, unless this very change points it at another."""
    before = {each.url for each in submodules.listed(parent, old)} if old else set()
    for each in submodules.listed(parent, new):
        if each.path == pin.path and pin.old and each.url not in before and each.url[:1] != ".":
            return each.url
    remotes = git_text(f"{parent}/{pin.path}", "remote").split()
    return "origin" if "origin" in remotes or not remotes else remotes[0]


def _is_published(folder: str, remote: str, commit: str) -> bool:
    """Say whether a branch or a tag on the remote has a commit.

    The remote is asked anew: a branch that had the commit may have been deleted.
    """
    refspecs = [f"+refs/{kind}/*:{_PUBLISHED}{kind}/*" for kind in ("heads", "tags")]
    fetch = ("fetch", "-q", "--prune", "--no-tags", "--no-recurse-submodules", "--", remote)
    if git(folder, *fetch, *refspecs, check=False, timeout=NETWORK_TIMEOUT).returncode:
        return False
    return bool(git_text(folder, "for-each-ref", "--count=1", f"--contains={commit}", _PUBLISHED))

"""A branch's tip in this clone and on the remote, and which of them is the newer."""

from __future__ import annotations

from loopstate.model.errors import LoopstateError
from loopstate.model.record import Record
from loopstate.read.main_branch import BRANCHES_OF_A_URL, main_tip
from loopstate.repository.files import Repository
from loopstate.system.git import (
    NETWORK_TIMEOUT,
    NO_HOOKS,
    commit_of,
    complaint,
    git,
    git_text,
    has_remote,
    is_a_remotes_name,
    is_ancestor,
)

_FETCH = ("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_FETCH_TRIES = 4
_PATIENCE = 30  # seconds, for a fetch that we can do without


class Tips(Record):
    """A branch's commit here and on the remote. Each is "" if there is no such branch."""

    local: str
    remote: str  # as last fetched

    @property
    def both(self) -> list[str]:
        return [tip for tip in dict.fromkeys((self.local, self.remote)) if tip]


def known(repo: Repository, branch: str) -> Tips:
    root = repo.site.root
    return Tips(commit_of(root, f"refs/heads/{branch}"), commit_of(root, copy_of(repo, branch)))


def fetch(repo: Repository, branch: str, timeout: float = NETWORK_TIMEOUT) -> str:
    """Fetch a branch, and return the remote's tip, or "" if it has no such branch."""
    root, remote, copy = repo.site.root, repo.policy.remote, copy_of(repo, branch)
    arguments = (*NO_HOOKS, *_FETCH, "--", remote, f"+refs/heads/{branch}:{copy}")
    for _ in range(_FETCH_TRIES):
        result = git(root, *arguments, check=False, timeout=timeout)
        if result.returncode == 0:
            return commit_of(root, copy)
        if b"couldn't find remote ref" in result.stderr:
            return ""
        if b"cannot lock ref" not in result.stderr:  # another fetch is moving the copy
            break
    raise LoopstateError(f"cannot fetch {branch} from {remote}: {complaint(result)}")


def refresh(repo: Repository, branch: str) -> None:
    """Fetch it if there is a remote, and go on without it if that is away."""
    if not has_remote(repo.site.root, repo.policy):
        return
    try:
        fetch(repo, branch, _PATIENCE)
    except LoopstateError as error:
        repo.warn(f"{error}\nThe newest {branch} that this clone has is used instead.")


def require_pushed(repo: Repository, branch: str, commit: str) -> None:
    """Refuse work whose push would also publish a person's own commits."""
    if not is_ancestor(repo.site.root, commit, known(repo, branch).remote):
        raise LoopstateError(f"it builds on commits of {branch} that are not pushed")


def with_newest_main(repo: Repository) -> Repository:
    """Fetch main, whose pauses and denied paths bind, and give the files as they then are."""
    main = main_tip(repo.site, repo.policy)
    if not main:
        return repo
    refresh(repo, main.name)
    return repo.fresh()


def newest(repo: Repository) -> str:
    """Find the commit of main that new work starts from, or "" if there is no main."""
    main = main_tip(repo.site, repo.policy)
    if not main:
        return ""
    root, local = repo.site.root, main.commit
    remote = known(repo, main.name).remote
    if not remote or is_ancestor(root, remote, local):
        return local
    fork = git_text(root, "merge-base", local, remote, check=False)
    if not fork:  # it is another project's branch
        return local
    if fork != local:
        repo.warn(
            f"{main.name} here and on the remote have diverged, so the worktree starts from the "
            "remote's. `git pull` joins them."
        )
    return remote


def copy_of(repo: Repository, branch: str) -> str:
    """Name the ref that a branch is fetched into.

    The remote's own ref is moved, so that the guard and agents know these commits as main's.
    """
    if is_a_remotes_name(repo.site.root, repo.policy.remote):
        return f"refs/remotes/{repo.policy.remote}/{branch}"
    return BRANCHES_OF_A_URL + branch

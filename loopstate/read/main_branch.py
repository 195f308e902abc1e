"""Which branch is main, and so whose policy rules.

An agent may check out any branch, so the checkout cannot be asked. Only where the clone offers no
main branch with a LOOP.md do the working files get to name one, or to count themselves.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from loopstate.model.errors import LoopstateError
from loopstate.model.names import POLICY_FILE, is_policy_file
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.read.cache import Cache
from loopstate.read.project import read_policy_alone
from loopstate.read.sources import Source, WorkingFiles
from loopstate.system import files, refs

SETTING = "loopstate.policyBranch"
BRANCHES_OF_A_URL = "refs/loopstate-seen/heads/"  # our copies, if `remote` is no remote's name
_USUAL_NAMES = ("main", "master")
_REMOTE_BRANCHES = "refs/remotes/origin/"


class Branch(Record):
    name: str
    commit: str


class Ruling:
    """The files whose policy counts."""

    def __init__(self, source: Source, branch: str | None = None) -> None:
        self.source = source
        self.branch = branch  # None if the working files count for want of a main branch


def find_ruling(site: Site, working: Source) -> Ruling:
    if not site.git_dir or site.as_written:
        return Ruling(working)
    chosen = refs.setting(site.git_dir, *SETTING.split("."))
    if chosen:
        return _chosen_by_a_person(site, working, chosen)
    for name in _candidates(site, working):
        source = _files_of(site, working, name, role="main")
        if source:
            return Ruling(source, name)
    return Ruling(working)


def follow_setting(site: Site, working: Source, ruling: Ruling, policy: Policy) -> Ruling:
    """Turn to the branch that main's own LOOP.md names as `main_branch`, if that is another."""
    named = policy.main_branch
    if not site.git_dir or not ruling.branch or named in (None, ruling.branch):
        return ruling
    if refs.setting(site.git_dir, *SETTING.split(".")):
        return ruling
    source = _files_of(site, working, named or "", role="named main")
    return Ruling(source, named) if source else ruling


def unless_switching(site: Site, ruling: Ruling) -> Ruling:
    """Turn to main's committed files if git was leaving main while its working files were read."""
    if not ruling.branch or not isinstance(ruling.source, WorkingFiles):
        return ruling
    folder = site.folder_in(site.main_top or "")
    paths = [f"{folder}/{path}" for path in ruling.source.paths if is_policy_file(path)]
    if not refs.is_leaving(site.git_dir or "", ruling.branch, paths):
        return ruling
    committed = _committed_files(site, ruling.branch, role="main")
    return Ruling(committed, ruling.branch) if committed else ruling


def remember(site: Site, ruling: Ruling, policy: Policy) -> None:
    """Remember an unusual name of main, which a branch that lacks `main_branch` could not tell."""
    name = ruling.branch
    if name and name == policy.main_branch and name not in (*_USUAL_NAMES, _remembered(site)):
        files.replace(_memory_path(site), name.encode())


def main_tip(site: Site, policy: Policy) -> Branch | None:
    """Find main and its newest commit in this clone."""
    names = [policy.main_branch] if policy.main_branch else _usual_names(site)
    for name in names:
        commit = _commit_of(site, name)
        if commit:
            return Branch(name, commit)
    return None


def remote_tip(site: Site, policy: Policy, branch: str) -> str | None:
    """Find a branch's commit on the remote, as it was last fetched."""
    git_dir = site.git_dir or ""
    named = refs.commit_at(git_dir, f"refs/remotes/{policy.remote}/{branch}")
    return named or refs.commit_at(git_dir, BRANCHES_OF_A_URL + branch)


def _chosen_by_a_person(site: Site, working: Source, name: str) -> Ruling:
    source = _files_of(site, working, name, role="main")
    if not source:
        raise LoopstateError(
            f"git's setting {SETTING} names {name}, which is not a branch with a {POLICY_FILE}. "
            f"Correct it, or run `git config --unset {SETTING}`."
        )
    return Ruling(source, name)


def _candidates(site: Site, working: Source) -> Iterator[str]:
    usual = _usual_names(site)
    yield from usual
    remembered = _remembered(site)
    if remembered:
        yield remembered
    remote_default = _remote_default(site)
    if remote_default and not any(_commit_of(site, name) for name in usual):
        yield remote_default
    stated = read_policy_alone(working).main_branch
    if stated:
        yield stated


def _usual_names(site: Site) -> list[str]:
    """List the names that main may have, with the likeliest first.

    In a repository of `master`, a pull request's branch may well be called `main`.
    """
    if _remote_default(site) == "master" and _local_commit(site, "master"):
        return ["master", "main"]
    return list(_USUAL_NAMES)


def _remote_default(site: Site) -> str | None:
    target = refs.symbolic_target(site.git_dir or "", _REMOTE_BRANCHES + "HEAD")
    return target and target.removeprefix(_REMOTE_BRANCHES)


def _files_of(site: Site, working: Source, branch: str, role: str) -> Source | None:
    """Find a branch's loop files, or None if the clone lacks it or it has no LOOP.md.

    The committed ones count if the checkout's LOOP.md is missing, which must take no rule away,
    and during a merge or the like, which brings in another branch's files.
    """
    git_dir = site.git_dir or ""
    is_checked_out = refs.checked_out_branch(git_dir) == branch
    if site.main_top and is_checked_out and not refs.operation_in(git_dir):
        folder = site.folder_in(site.main_top)
        checked_out: Source | None = working
        if folder != site.root:
            checked_out = _working_files_in(site, folder)
        if checked_out and _has_policy(checked_out):
            return checked_out
    committed = _committed_files(site, branch, role)
    return committed if committed and _has_policy(committed) else None


def _working_files_in(site: Site, folder: str) -> Source | None:
    if not os.path.isdir(folder):
        return None
    return WorkingFiles(site.but(root=folder), Cache(folder))


def _committed_files(site: Site, branch: str, role: str) -> Source | None:
    commit = _commit_of(site, branch)
    if not commit:
        return None
    from loopstate.read.committed import CommittedFiles

    return CommittedFiles(site, commit, role)


def _has_policy(source: Source) -> bool:
    return any(path.lower() == POLICY_FILE.lower() for path in source.paths)


def _commit_of(site: Site, branch: str) -> str | None:
    """Find a branch's commit, here or else on the remote.

    A CI runner may have only the remote's branch.
    """
    if not site.git_dir:
        return None
    return _local_commit(site, branch) or refs.commit_at(site.git_dir, _REMOTE_BRANCHES + branch)


def _local_commit(site: Site, branch: str) -> str | None:
    return refs.commit_at(site.git_dir or "", f"refs/heads/{branch}")


def _memory_path(site: Site) -> str:
    return f"{site.state_dir}/main-branch"


def _remembered(site: Site) -> str:
    return (files.read_bytes(_memory_path(site)) or b"").decode(errors="replace")

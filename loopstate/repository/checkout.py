"""The root's checkout is the person's. We touch its tracked files only while it is at rest.

It is *at rest* when it has main checked out, and git has no merge, rebase, cherry-pick, revert,
bisect or commit under way.
"""

from __future__ import annotations

import os
import time

from loopstate.model.site import Site, Unrest
from loopstate.read.cache import digest
from loopstate.read.main_branch import main_tip
from loopstate.read.site import own_git_dir
from loopstate.repository.files import Repository
from loopstate.system import ci, files, pre_commit, refs
from loopstate.system.polling import tries

# Their hooks can take minutes, during which no file shows that a commit is under way.
_OTHER_HOOK_MANAGERS = (".husky", "lefthook.yml", ".lefthook.yml")
_STALE_LOCK = 600  # seconds; a git that crashed has left it


def checkout_id(folder: str) -> str:
    """Tell one checkout from all others, on any machine, without giving its path away."""
    return digest(files.with_host(folder))[:16]


def is_on_main(repo: Repository) -> bool:
    """Tell whether the checkout's files are main's, with no other branch's mixed in."""
    if not repo.site.git_dir:
        return True
    return not _other_branch(repo) and not refs.operation_in(own_git_dir(repo.site.root_top))


def _other_branch(repo: Repository) -> str:
    """Name what the checkout has in place of main, or give ""."""
    main, site = repo.reader.ruling.branch, repo.site
    git_dir = own_git_dir(site.root_top)
    branch = refs.checked_out_branch(git_dir)
    if main in (None, branch):
        return ""
    if ci.is_the_jobs_checkout(site.root):  # many services check main out as a detached HEAD
        tip = main_tip(site, repo.policy)
        if tip and tip.commit == refs.head_of(git_dir, site.git_dir or ""):
            return ""
    return branch or "a detached HEAD"


def note_unrest(repo: Repository) -> None:
    """Tell the project what keeps loops out of the checkout. This starts git, and is slow."""
    if not repo.site.git_dir:
        return
    from loopstate.system import processes

    top = repo.site.root_top
    operation = refs.operation_in(own_git_dir(top))
    if not operation and processes.is_committing_in(top):
        operation = "a commit"
    id = checkout_id(repo.site.root)
    repo.project.unrest = Unrest(id, operation, _other_branch(repo), _edited_files(repo))


def _edited_files(repo: Repository) -> list[str]:
    """List the tracked files with uncommitted edits, but for the loops' own and their policy.

    An edit of the policy is in force as it is typed, so it is no reason to stop its loops.
    """
    from loopstate.system.git import git

    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no")
    rows = os.fsdecode(git(repo.site.root, "status", *options).stdout).split("\0")
    prompts = [loop.prompt_file for loop in repo.policy.loops.values() if loop.prompt_file]
    loop_files = {name.lower() for name in (*repo.reader.paths, *repo.policy.own_files, *prompts)}
    edited = []
    for row in filter(None, rows):
        path = row[len("XY ") :]
        if path.removeprefix(f"{repo.site.prefix}/").lower() not in loop_files:
            edited.append(path)
    return edited


def may_change(repo: Repository, name: str) -> bool:
    """Tell whether we may write a file of the root just now. If not, a later write makes up."""
    if not repo.site.git_dir:
        return True
    if files.is_another_users(repo.site.path(name)):
        return False
    return is_at_rest(repo) or not is_tracked(repo, name)


def is_at_rest(repo: Repository) -> bool:
    site = repo.site
    if not site.git_dir:
        return True
    git_dir = own_git_dir(site.root_top)
    if not is_on_main(repo):
        return False
    if _may_be_committing(site, git_dir):
        from loopstate.system import processes

        if processes.is_committing_in(site.root_top):
            return False
    return _git_has_finished_writing(git_dir) and is_on_main(repo)


def _may_be_committing(site: Site, git_dir: str) -> bool:
    """Tell by the files, since a look at the processes would double a decision's time."""
    if files.changed_at(f"{git_dir}/COMMIT_EDITMSG") > files.changed_at(f"{git_dir}/logs/HEAD"):
        return True
    if pre_commit.is_used_in(site.root_top, site.git_dir or ""):
        return True
    return any(os.path.exists(f"{site.root_top}/{name}") for name in _OTHER_HOOK_MANAGERS)


def _git_has_finished_writing(git_dir: str) -> bool:
    """Wait a moment for git, which deletes each file and makes it anew under the index's lock."""
    for _ in tries(patience=0.5, pause=0.005):
        locked_at = files.changed_at(f"{git_dir}/index.lock") / 1e9
        if locked_at < time.time() - _STALE_LOCK:  # or there is none
            refs.await_head(git_dir)
            return True
    return False


def is_tracked(repo: Repository, name: str) -> bool:
    """Tell whether the index or main has a file. A copy of main's would block a switch to it."""
    site = repo.site
    ruling = repo.reader.ruling.source
    if ruling.commit and name in ruling.paths:
        return True
    main = main_tip(site, repo.policy)
    key = f"{files.changed_at(f'{own_git_dir(site.root_top)}/index')} {main}"
    answer: bool | None = repo.reader.cache.load(f"tracks {name}", key)
    if answer is None:
        from loopstate.system.git import git

        listing = ["--literal-pathspecs", "ls-files"]
        if main:
            listing.append(f"--with-tree={main.commit}")
        answer = bool(git(site.root, *listing, "--", name).stdout)
        repo.reader.cache.save(f"tracks {name}", key, answer)
    return answer


def is_ignored(repo: Repository, name: str) -> bool:
    from loopstate.system.git import git

    if not repo.site.git_dir:
        return False
    return git(repo.site.root, "check-ignore", "-q", "--", name, check=False).returncode == 0


def was_written_by_git(site: Site, name: str) -> bool:
    """Tell whether a file is older than the index, which git writes after the files."""
    if not site.git_dir:
        return False
    index = f"{own_git_dir(site.root_top)}/index"
    return files.changed_at(site.path(name)) <= files.changed_at(index)

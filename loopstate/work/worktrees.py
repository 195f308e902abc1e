"""A worktree, a branch and a temporary folder for each run, and what is left of them afterwards.

Their records are files beside the ledger, not in it: a path means nothing on another machine.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable
from pathlib import Path

from loopstate.decide.situation import Situation
from loopstate.guard.history import is_checked_out, made_in
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.model.names import WORKTREE_FILE_PREFIX
from loopstate.model.site import Site
from loopstate.model.terms import Mode, Watch
from loopstate.model.worktree import NO_COMMIT, Worktree
from loopstate.read.site import find_site, own_git_dir
from loopstate.repository.files import Repository
from loopstate.store import codec
from loopstate.system import refs
from loopstate.system.file_locks import Flock
from loopstate.system.files import make_folder, read_bytes, splice
from loopstate.system.git import NO_HOOKS, commit_of, complaint, git
from loopstate.work import main_tips, project_hooks, submodules

_ON_EVERY_CORE = ("-c", "checkout.workers=0")


def home(site: Site) -> Path:
    """Name the folder of the runs' worktrees.

    It is outside .git, where agents refuse to write, but hidden from `git status`.
    """
    if not site.top:
        raise LoopstateError(
            f"{site.root} is not in a git repository, so it can have no worktrees."
        )
    return Path(site.root, ".loopstate", "worktrees")


def make_home(site: Site) -> None:
    make_folder(str(home(site)), inside=site.root)
    splice(str(home(site).parent / ".gitignore"), lambda _: b"*\n", site.state_dir)


def add(repo: Repository, name: str, *args: str, commit: str, withheld: Iterable[str] = ()) -> None:
    """Make a worktree with its files, its submodules and the project's hooks."""
    site = repo.site
    make_home(site)
    path = str(home(site) / name)
    # Only its reflog remembers a commit that a run leaves behind on a detached HEAD.
    settings = (*NO_HOOKS, "-c", "core.logAllRefUpdates=true")
    with _git_lock(site):  # downloads and hooks may be slow, so they come after it
        git(site.root, *settings, "worktree", "add", "-q", "--no-checkout", *args, path, commit)
    git(path, *NO_HOOKS, *_ON_EVERY_CORE, "reset", "-q", "--hard", "--no-recurse-submodules")
    project_hooks.copy_into(site, path)
    for submodule, why in submodules.check_out(site, path).items():
        repo.warn(f"the submodule {submodule} is missing from the worktree: {why}")
    no_commit = "0" * len(commit)
    hook = project_hooks.run(site, path, "post-checkout", no_commit, commit, "1", withheld=withheld)
    if hook.returncode:
        repo.warn(f"the post-checkout hook failed in the new worktree: {complaint(hook)}")


def discard(site: Site, path: str) -> None:
    delete_folder(path)
    with _git_lock(site):
        # The second --force removes one that a killed `worktree add` left locked.
        git(site.root, "worktree", "remove", "--force", "--force", path, check=False)


def delete_folder(path: str) -> None:
    shutil.rmtree(path, ignore_errors=True)
    for folder, _, _ in os.walk(path):  # what is left is read-only, as Go's module cache is
        with contextlib.suppress(OSError):
            os.chmod(folder, stat.S_IRWXU)
    shutil.rmtree(path, ignore_errors=True)


def _git_lock(site: Site) -> Flock:
    """Return the lock for git's worktree commands.

    They trip over each other's half-made entries.
    """
    return Flock(site.state_dir, "worktrees.lock")


def create(repo: Repository, lease: Lease, base: str | None) -> Worktree:
    site = repo.site
    name = f"{lease.holder}-{lease.number}"
    path = str(home(site) / name)
    into, head = ("", "") if base else _pull_request_of(repo, lease)
    start = base or head or main_tips.newest(repo) or "HEAD"
    commit = commit_of(site.here, start)
    if not commit and not base:
        raise LoopstateError(NO_COMMIT)
    if not commit:
        raise LoopstateError(f"{start} is not a commit to start a worktree from")
    if os.path.exists(path) or commit_of(site.root, f"refs/heads/loop/{name}"):
        raise LoopstateError(
            f"the worktree or the branch of an earlier {name} is in the way. "
            "The next run has another number."
        )
    tree = Worktree(
        path=path,
        branch=f"loop/{name}",
        base=commit,
        loop=lease.holder,
        lease=lease.number,
        into=into,
        scratch=tempfile.mkdtemp(prefix=f"{name}-"),
    )
    write_record(site, tree)  # first, so that we know whose it is even after a crash
    try:
        add(repo, name, "--no-track", "-b", tree.branch, commit=commit)
    except (LoopstateError, OSError):
        _delete(site, tree)
        raise
    return tree


def _pull_request_of(repo: Repository, lease: Lease) -> tuple[str, str]:
    """Fetch the branch of the pull request that an acting run is for, and give it with its head.

    A fork's branch is not ours to add to, so that run starts from main like any other.
    """
    from loopstate.github import pull_requests
    from loopstate.github.gh import NoAnswer
    from loopstate.github.hub import Hub

    is_for_one = lease.mode == Mode.ACT and lease.target.startswith("#")
    hub = Hub.find(repo.site.root, repo.policy) if is_for_one else None
    try:
        links = pull_requests.links(hub.gh, hub.address) if hub else []
    except NoAnswer as error:
        if any(key.startswith(Watch.OPEN_PRS) for key in lease.serves):
            raise LoopstateError(f"gh gave no word on {lease.target} ({error})") from None
        repo.warn(f"gh gave no word on {lease.target} ({error}), so the run starts from main")
        links = []
    for link in links:
        if link.number == lease.target and link.branch.casefold() not in repo.policy.main_names:
            head = main_tips.fetch(repo, link.branch)
            if not head:
                raise LoopstateError(f"the remote has no branch {link.branch}, for {lease.target}")
            return link.branch, head
    return "", ""


def park(site: Site, tree: Worktree) -> None:
    """Let go of a worktree's branch, which git would else let nobody switch to or delete."""
    if refs.checked_out_branch(own_git_dir(tree.path)) != tree.branch:
        return
    tip = commit_of(tree.path, "HEAD")
    write_record(site, tree.but(parked_at=tip))
    git(tree.path, *NO_HOOKS, "update-ref", "--no-deref", "-m", "loopstate", "HEAD", tip)


def rejoin(site: Site, tree: Worktree) -> None:
    """Give a parked worktree its branch back, with the commits that a person has made there."""
    if not tree.parked_at or not is_checked_out(tree.path):
        return
    git_dir = own_git_dir(tree.path)
    head = refs.head_of(git_dir, site.git_dir or "")
    if head == tree.parked_at or refs.checked_out_branch(git_dir) or refs.operation_in(git_dir):
        return
    is_as_parked = commit_of(site.root, f"refs/heads/{tree.branch}") == tree.parked_at
    if is_as_parked and head in made_in(tree.path):
        git(tree.path, *NO_HOOKS, "switch", "-q", "-C", tree.branch, check=False)


def cleaning_lock(site: Site) -> Flock:
    return Flock(site.state_dir, "cleaning.lock")


def remove(site: Site, tree: Worktree) -> None:
    if is_checked_out(tree.path):
        submodules.keep_commits(site, tree.path)
    _delete(site, tree)


def _delete(site: Site, tree: Worktree) -> None:
    discard(site, tree.path)
    if tree.scratch:
        delete_folder(tree.scratch)
    if tree.branch:
        with _git_lock(site):
            git(site.root, "branch", "-D", tree.branch, check=False)
    _set_record(site, tree, None)


def is_running(situation: Situation, tree: Worktree) -> bool:
    lease = tree.lease or 0
    if tree.outcome or situation.ended_run(tree.loop, lease):
        return False
    return situation.ledger.run_of(tree.loop, lease) is not None


def on_record(site: Site) -> list[Worktree]:
    """List the worktrees on record, by loop and then by lease."""
    trees: list[Worktree] = []
    for record in Path(site.state_dir).glob(f"{WORKTREE_FILE_PREFIX}*.json"):
        with contextlib.suppress(FileNotFoundError, ValueError):  # just removed, or damaged
            trees.append(_where_it_is_now(site, codec.loads(record.read_bytes())))
    return sorted(trees, key=lambda tree: (tree.loop, tree.lease or 0))


def _where_it_is_now(site: Site, tree: Worktree) -> Worktree:
    """Follow a worktree that came along when its repository was moved or copied.

    Its record and git's two pointers still name the old place, which after a copy is another's.
    `git worktree repair` would follow the pointer, and change the original.
    """
    name = os.path.basename(tree.path)
    path = str(home(site) / name)
    old_home = os.path.dirname(tree.path)
    if path == tree.path or _is_a_home_of(site, old_home):
        return tree
    own_git_dir = f"{site.git_dir}/worktrees/{_name_in_git(path) or name}"
    if os.path.isdir(own_git_dir):
        splice(f"{own_git_dir}/gitdir", lambda _: os.fsencode(f"{path}/.git\n"))
        if os.path.isdir(path):
            splice(f"{path}/.git", lambda _: os.fsencode(f"gitdir: {own_git_dir}\n"))
    return tree.but(path=path, scratch="")


def _is_a_home_of(site: Site, folder: str) -> bool:
    """Tell whether a folder is in this clone, as it is if `--root` named another worktree of it."""
    try:
        return os.path.isdir(folder) and find_site(folder).git_dir == site.git_dir
    except LoopstateError:
        return False


def _name_in_git(worktree: str) -> str:
    return os.path.basename(os.fsdecode(read_bytes(f"{worktree}/.git") or b"").strip())


def find_all(site: Site) -> list[Worktree]:
    """List the worktrees on record, and then the folders that have lost their record."""
    # A record is written before its folder and removed after it, so the folders are listed first.
    folders = sorted(home(site).glob("*-[0-9]*"))
    by_path = {tree.path: tree for tree in on_record(site)}
    for folder in folders:
        if str(folder) not in by_path and folder.exists():
            by_path[str(folder)] = Worktree(str(folder), branch="", base="")
    return list(by_path.values())


def of_branch(site: Site, branch: str) -> Worktree | None:
    for tree in on_record(site):
        if tree.branch == branch:
            return tree
    return None


def write_record(site: Site, tree: Worktree) -> None:
    _set_record(site, tree, codec.dumps(tree).encode())


def _set_record(site: Site, tree: Worktree, data: bytes | None) -> None:
    """Write a worktree's record or, with no data, delete it."""
    with _git_lock(site):
        name = f"{WORKTREE_FILE_PREFIX}{os.path.basename(tree.path)}.json"
        splice(f"{site.state_dir}/{name}", lambda _: data)

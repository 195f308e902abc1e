"""A real git change, as the guard judges it. What a merge only carries is left out."""

from __future__ import annotations

import os

from loopstate.decide.change_rules import Change
from loopstate.guard import pause_removals
from loopstate.guard.disk_changes import Tree
from loopstate.model.errors import LoopstateError
from loopstate.repository.files import Repository
from loopstate.system.files import read_bytes
from loopstate.system.git import commit_of, file_at, git, git_text

# Each changed path, with the blob that holds its target if it is now a link.
ChangedPaths = dict[str, str | None]

_LINK_MODE = "120000"
_RAW = (
    "--raw",
    "-z",
    "--no-renames",
    "--no-abbrev",
    "--no-ext-diff",
    "--no-relative",
    "--ignore-submodules=dirty",
)


def of_uncommitted(repo: Repository, staged: bool) -> Change:
    """The index or, besides it, the working tree with its untracked files."""
    top = _top(repo)
    head = commit_of(top, "HEAD")
    start = head or git_text(top, "hash-object", "-t", "tree", os.devnull)
    # What is staged goes into the next commit, even if the file has been restored since.
    changed = _diff(top, "--cached", start)
    if not staged:
        changed |= _diff(top, start)
    for parent in _being_merged(top):
        # Of the files that the merge brings, the loop's are those that end up otherwise.
        brought = _diff(top, f"HEAD...{parent}")
        differing = _diff(top, "--cached", parent) if staged else _diff(top, parent)
        changed = {path: blob for path, blob in changed.items() if path not in brought}
        changed |= {path: blob for path, blob in differing.items() if path in brought}
    if not staged:
        changed |= dict.fromkeys(_listed(top, "ls-files", "-z", "--others", "--exclude-standard"))
    change = _as_change(repo, changed)

    def new_content(path: str) -> bytes | None:
        if staged:
            return file_at(repo.site.here, "", path, env=_own_index())
        return read_bytes(f"{repo.site.here}/{path}")

    if head:
        change.removed_pauses = pause_removals.between(repo, head, change.paths, new_content)
    return change


def of_commits(repo: Repository, base: str, tip: str = "HEAD") -> Change:
    """The commits that `tip` has and `base` has not."""
    top = _top(repo)
    fork = "" if base.startswith("-") else git_text(top, "merge-base", base, tip, check=False)
    if not fork:
        raise LoopstateError(
            f"git finds no commit that {base} and {tip} share. Fetch it, or check its name."
        )
    changed = _diff(top, f"{base}...{tip}")
    if git_text(top, "rev-list", "--merges", "-1", f"{base}..{tip}"):
        # What main has already is only carried. A side branch of the loop's own making is not.
        own = _touched(top, "--first-parent", tip, "--not", base)
        own |= _touched(top, tip, "--not", base, *trunks(top, repo.policy.main_names))
        changed = {path: blob for path, blob in changed.items() if path in own}
    change = _as_change(repo, changed)
    change.removed_pauses = pause_removals.between(
        repo, fork, change.paths, lambda path: file_at(repo.site.here, tip, path)
    )
    return change


def of_push(repo: Repository, tips: dict[str, str]) -> Change:
    """Every file that the commits about to be published touch. `tips` has each ref's commit."""
    branches = {ref.removeprefix("refs/heads/"): tip for ref, tip in tips.items()}
    whole = Change(branches=list(branches), pushed=True)
    for branch, tip in branches.items():
        if tip.strip("0"):  # zeros delete the ref
            part = _of_pushed_branch(repo, branch, tip)
            whole.paths = list(dict.fromkeys(whole.paths + part.paths))
            whole.leads_to |= part.leads_to
            whole.removed_pauses += part.removed_pauses
    return whole


def _of_pushed_branch(repo: Repository, branch: str, tip: str) -> Change:
    top = repo.site.top or repo.site.here
    new_commits = [tip, "--not", "--remotes"]
    if branch.casefold() not in repo.policy.main_names:
        new_commits += trunks(top, repo.policy.main_names)
    links = {}
    for row in _listed(top, "ls-tree", "-r", "-z", tip):
        description, _, path = row.partition("\t")
        if description.startswith(_LINK_MODE):
            links[path] = description.split()[-1]
    change = _as_change(repo, {path: links.get(path) for path in _touched(top, *new_commits)})
    for row in git_text(top, "rev-list", "--boundary", *new_commits, "--").split():
        if row.startswith("-"):  # a commit that the new ones build on
            change.removed_pauses += pause_removals.between(
                repo, row[1:], change.paths, lambda path: file_at(repo.site.here, tip, path)
            )
    return change


def trunks(top: str, main: set[str]) -> list[str]:
    """The refs of the main branch, here and on the remotes."""
    patterns = []
    for name in main:
        patterns += [f"refs/heads/{name}", f"refs/remotes/*/{name}"]
    return git_text(top, "for-each-ref", "--ignore-case", "--format=%(refname)", *patterns).split()


def _top(repo: Repository) -> str:
    if not repo.site.top:
        raise LoopstateError(
            f"{repo.site.here} is not in a git repository. Name the change with --paths."
        )
    return repo.site.top


def _own_index() -> dict[str, str]:
    """`git commit -a` and `git commit FILE` hand their hooks a temporary index."""
    if "GIT_INDEX_FILE" not in os.environ:
        return {}
    return {"GIT_INDEX_FILE": os.path.abspath(os.environ["GIT_INDEX_FILE"])}


def _listed(top: str, *args: str) -> list[str]:
    return os.fsdecode(git(top, *args, env=_own_index()).stdout).split("\0")[:-1]


def _diff(top: str, *args: str) -> ChangedPaths:
    fields = _listed(top, "diff", *_RAW, *args, "--")
    changed: ChangedPaths = {}
    for description, path in zip(fields[::2], fields[1::2], strict=True):
        _old_mode, new_mode, _old_blob, new_blob, _status = description.split()
        is_stored_link = new_mode == _LINK_MODE and new_blob.strip("0")
        changed[path] = new_blob if is_stored_link else None
    return changed


def _touched(top: str, *revisions: str) -> set[str]:
    """A merge lists only the files in which it differs from what git would have made."""
    options = ("--diff-merges=remerge", "--name-only", "--no-renames", "--format=", "-z")
    names = os.fsdecode(git(top, "log", *options, *revisions, "--").stdout).split("\0")
    return {name.lstrip("\n") for name in names} - {""}


def _as_change(repo: Repository, changed: ChangedPaths) -> Change:
    top = repo.site.top or repo.site.here
    link_targets = {}
    for path, blob in changed.items():
        link_targets[path] = git_text(top, "cat-file", "blob", blob) if blob else None
    return Tree(repo.site).change(link_targets)


def _being_merged(top: str) -> list[str]:
    """The commits being merged. In a clean merge, git names them only in the environment."""
    merge_head = git_text(top, "rev-parse", "--git-path", "MERGE_HEAD")
    written = (read_bytes(os.path.join(top, merge_head)) or b"").decode().split()
    named = [key.removeprefix("GITHEAD_") for key in os.environ if key.startswith("GITHEAD_")]
    return written or named

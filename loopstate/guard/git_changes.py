"""A real git change, as the guard judges it. What a merge only carries is left out."""

from __future__ import annotations

import os

from loopstate.decide.change_rules import Change
from loopstate.guard.disk_changes import Tree
from loopstate.model.errors import LoopstateError
from loopstate.model.site import Site
from loopstate.system.files import read_bytes
from loopstate.system.git import git, git_text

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


def of_git(
    site: Site, main: set[str], staged: bool = False, base: str | None = None, tip: str = "HEAD"
) -> Change:
    """The working tree with its untracked files, the index, or the commits since `base`."""
    if not (top := site.top):
        raise LoopstateError(
            f"{site.here} is not in a git repository. Name the change with --paths."
        )
    # `git commit -a` and `git commit FILE` hand their hooks a temporary index.
    index = {
        key: os.path.abspath(os.environ[key]) for key in ("GIT_INDEX_FILE",) if key in os.environ
    }

    def listed(*args: str) -> list[str]:
        return os.fsdecode(git(top, *args, env=index).stdout).split("\0")[:-1]

    def diff(*args: str) -> dict[str, str | None]:
        """Each changed path, with the blob that holds its target if it is now a link."""
        fields = listed("diff", *_RAW, *args, "--")
        entries = zip((field.split() for field in fields[::2]), fields[1::2], strict=True)
        return {
            path: e[3] if e[1] == _LINK_MODE and e[3].strip("0") else None for e, path in entries
        }

    if base is not None:
        if base.startswith("-") or git(top, "merge-base", base, tip, check=False).returncode:
            raise LoopstateError(
                f"git finds no commit that {base} and {tip} share. Fetch it, or check its name."
            )
        changed = diff(f"{base}...{tip}")
        if git_text(top, "rev-list", "--merges", "-1", f"{base}..{tip}"):
            # What main has already is only carried. A side branch of the loop's own making is not.
            own = _touched(top, "--first-parent", tip, "--not", base)
            own |= _touched(top, tip, "--not", base, *trunks(top, main))
            changed = {path: blob for path, blob in changed.items() if path in own}
    else:
        scope = ["--cached"] if staged else []
        head = git_text(top, "rev-parse", "-q", "--verify", "HEAD", check=False)
        start = head or git_text(top, "hash-object", "-t", "tree", os.devnull)
        # What is staged goes into the next commit, even if the file has been restored since.
        changed = diff("--cached", start) | (diff(start) if not staged else {})
        for parent in _merging(top, git_text(top, "rev-parse", "--git-path", "MERGE_HEAD")):
            # Of the files that the merge brings, the loop's are those that end up otherwise.
            brought, differing = diff(f"HEAD...{parent}"), diff(*scope, parent)
            changed = {path: blob for path, blob in changed.items() if path not in brought}
            changed |= {path: blob for path, blob in differing.items() if path in brought}
        if not staged:
            changed |= dict.fromkeys(listed("ls-files", "-z", "--others", "--exclude-standard"))
    return Tree(site).change(_link_targets(top, changed))


def of_push(site: Site, main: set[str], tips: dict[str, str]) -> Change:
    """Every file that the commits about to be published touch. `tips` has each ref's commit."""
    top, links = site.top or site.here, dict[str, str | None]()
    branches = {ref.removeprefix("refs/heads/"): tip for ref, tip in tips.items()}
    for branch, tip in branches.items():
        if tip.strip("0"):  # zeros delete the ref
            known = ["--remotes", *([] if branch.casefold() in main else trunks(top, main))]
            tree = os.fsdecode(git(top, "ls-tree", "-r", "-z", tip).stdout).split("\0")
            blobs = {
                row.partition("\t")[2]: row.split()[2] for row in tree if row.startswith(_LINK_MODE)
            }
            links |= _link_targets(
                top, {path: blobs.get(path) for path in _touched(top, tip, "--not", *known)}
            )
    return Tree(site).change(links).but(branches=list(branches), pushed=True)


def _touched(top: str, *revisions: str) -> set[str]:
    """A merge lists only the files in which it differs from what git would have made."""
    log = git(
        top,
        "log",
        "--diff-merges=remerge",
        "--name-only",
        "--no-renames",
        "--format=",
        "-z",
        *revisions,
        "--",
    )
    return {name.lstrip("\n") for name in os.fsdecode(log.stdout).split("\0")} - {""}


def trunks(top: str, main: set[str]) -> list[str]:
    """The refs of the main branch, here and on the remotes."""
    patterns = (f"refs/{kind}/{name}" for name in main for kind in ("heads", "remotes/*"))
    return git_text(top, "for-each-ref", "--ignore-case", "--format=%(refname)", *patterns).split()


def _link_targets(top: str, blobs: dict[str, str | None]) -> dict[str, str | None]:
    return {path: blob and git_text(top, "cat-file", "blob", blob) for path, blob in blobs.items()}


def _merging(top: str, merge_head: str) -> list[str]:
    """The commits being merged. In a clean merge, git names them only in the environment."""
    named = [key.removeprefix("GITHEAD_") for key in os.environ if key.startswith("GITHEAD_")]
    return (read_bytes(os.path.join(top, merge_head)) or b"").decode().split() or named

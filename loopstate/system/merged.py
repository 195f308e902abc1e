"""Whether a branch has another's work, by a merge, a squash or a rebase. It writes nothing.

git's own patch ids are not used, because they ignore white space, and a match lets work be deleted.
"""

from __future__ import annotations

import re

from loopstate.system import trees
from loopstate.system.git import git, git_text, is_ancestor

_DIFF = ("diff-tree", "--stdin", "-r", "--no-commit-id", "--no-renames", "--ignore-submodules=none")
_AS_A_PATCH = ("--patch", "--unified=1", "--full-index")
_MAX_COMMITS = 5000  # of the target since the fork; only the oldest are compared


def may_change(top: str, fork: str, targets: list[str], paths: list[str]) -> bool:
    """Say whether a target has touched any of these paths since a fork, in one call of git."""
    span = ("--full-history", "-1", *targets, f"^{fork}", "--", *paths)
    return bool(git_text(top, "--literal-pathspecs", "rev-list", *span))


def patch_between(top: str, fork: str, work: str) -> bytes:
    """Spell a change so that it is the same wherever in the history it is made."""
    return b"".join(_patches(top, [f"{work} {fork}"]))


def is_in_any(top: str, work: str, targets: list[str]) -> bool:
    """Say whether any of the targets has the work. All are commits' ids."""
    return any(is_in(top, work, target) for target in dict.fromkeys(targets))


def is_in(top: str, work: str, target: str) -> bool:
    if is_ancestor(top, work, target):
        return True
    fork = git_text(top, "merge-base", work, target, check=False)
    if not fork:
        return False
    since_fork = f"{work}..{target}"
    # `git merge --squash` names the commits in its message, even if a conflict changed their text.
    if _commits(top, "--basic-regexp", f"--grep=^commit {work}$", since_fork):
        return True
    as_one = [f"{work} {fork}"]  # diff-tree takes the second for the parent of the first
    wanted = _versions(top, as_one)
    theirs = _commits(top, "--no-merges", since_fork)[:_MAX_COMMITS]
    present = _versions(top, theirs)
    if not wanted or not wanted.keys() <= present.keys():
        return False
    one_by_one = []
    if not _commits(top, "--merges", f"{target}..{work}"):
        one_by_one = _commits(top, f"{target}..{work}")
    for path, versions in wanted.items():
        if versions <= present[path]:
            continue
        # The target had changed the same file elsewhere.
        applied = _patches(top, theirs, path)
        is_squashed = _all_in_order(_patches(top, as_one, path), applied)
        if not is_squashed and not _all_in_order(_patches(top, one_by_one, path), applied):
            return False
    return True


def _commits(top: str, *selection: str) -> list[str]:
    return git_text(top, "rev-list", "--reverse", "--topo-order", *selection, "--").split()


def _versions(top: str, commits: list[str]) -> dict[str, set[str]]:
    """Map each path that these commits change to every mode and content that they give it."""
    versions: dict[str, set[str]] = {}
    for path, difference in trees.changed_by(top, commits):
        versions.setdefault(path, set()).add(f"{difference.new.mode} {difference.new.object}")
    return versions


def _patches(top: str, commits: list[str], *paths: str) -> list[bytes]:
    """List each change to a file, without the line numbers and ids that depend on the rest."""
    request = "".join(f"{commit}\n" for commit in commits).encode()
    text = git(top, "--literal-pathspecs", *_DIFF, *_AS_A_PATCH, "--", *paths, input=request).stdout
    patches = []
    for patch in re.split(rb"(?m)^diff --git ", text)[1:]:
        if b"\n@@ " in patch:  # a binary file's patch has only its ids
            patch = re.sub(rb"(?m)^(index|@@) .*$", rb"\1", patch)
        patches.append(patch)
    return patches


def _all_in_order(wanted: list[bytes], present: list[bytes]) -> bool:
    remaining = iter(present)
    return bool(wanted) and all(patch in remaining for patch in wanted)

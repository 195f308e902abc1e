"""How the index and the working tree differ from the last commit."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator

from loopstate.guard import history, merges
from loopstate.model.names import is_agent_setting
from loopstate.read.agent_settings import agent_settings
from loopstate.read.site import own_git_dir
from loopstate.system import trees
from loopstate.system.files import read_bytes
from loopstate.system.git import NO_HOOKS, commit_of, git, settings
from loopstate.system.trees import Differences

# With other values, git takes a file for unchanged without a good look at it.
_LOOK_AT_EVERY_FILE = (
    *("-c", "core.fsmonitor="),
    *("-c", "core.ignoreStat=false"),
    *("-c", "core.checkStat=default"),
    *("-c", "core.trustCtime=true"),
    *("-c", "core.untrackedCache=false"),
)
_WRITE_ONLY_THE_COPY = (*NO_HOOKS, "-c", "core.splitIndex=false")
ON_A_COPY = (*_LOOK_AT_EVERY_FILE, *_WRITE_ONLY_THE_COPY)  # git's options for `honest_index`
_SKIPPED = "S"  # in `ls-files -v`, whose letter is small if the file is also assumed unchanged


def own_index() -> dict[str, str]:
    """Give the variable that names this commit's index.

    `git commit -a` and `git commit FILE` hand their hooks a temporary index.
    """
    if "GIT_INDEX_FILE" not in os.environ:
        return {}
    return {"GIT_INDEX_FILE": os.path.abspath(os.environ["GIT_INDEX_FILE"])}


def staged(top: str, head: str, env: dict[str, str]) -> Differences:
    """Compare the index with `head`.

    `head` is "" before the first commit. `env` may name another index than the usual one.
    """
    options = ("--cached", "--ita-invisible-in-index", *trees.RAW)
    start = head or trees.empty(top)
    return trees.parse(git(top, "diff-index", *options, start, "--", env=env).stdout)


def own_paths(top: str, head: str, in_index: Differences) -> set[str]:
    """Return what is staged, without what a merge that is under way only carries."""
    paths = set(in_index)
    others = _being_merged(top)
    if head and others:
        paths = merges.own_paths(top, [head, *others], in_index)
    return history.with_those_beneath(top, paths, in_index)


def _being_merged(top: str) -> list[str]:
    """List the commits that are being merged.

    In a clean merge, git names those commits only in the environment.
    """
    written = (read_bytes(f"{own_git_dir(top)}/MERGE_HEAD") or b"").decode().split()
    named = [key.removeprefix("GITHEAD_") for key in os.environ if key.startswith("GITHEAD_")]
    return written or [commit for commit in named if commit_of(top, commit)]


def edited(top: str, env: dict[str, str]) -> set[str]:
    """List the tracked files that differ from the index."""
    with honest_index(top, env) as copy:
        git(top, *ON_A_COPY, "update-index", "-q", "--unmerged", "--refresh", env=copy)
        return set(trees.parse(git(top, *ON_A_COPY, "diff-files", *trees.RAW, env=copy).stdout))


def untracked(top: str, env: dict[str, str]) -> list[str]:
    """List the untracked files, without those that git ignores."""
    listing = ("ls-files", "-z", "--others", "--exclude-standard")
    return trees.fields(git(top, *ON_A_COPY, *listing, env=env).stdout)


@contextlib.contextmanager
def honest_index(top: str, env: dict[str, str]) -> Iterator[dict[str, str]]:
    """Yield variables that give git a copy of the index, without the marks that hide a file."""
    index = env.get("GIT_INDEX_FILE", f"{own_git_dir(top)}/index")
    with tempfile.TemporaryDirectory() as folder:
        copy = {"GIT_INDEX_FILE": f"{folder}/index"}
        with contextlib.suppress(FileNotFoundError):  # nothing was ever staged
            shutil.copy2(index, f"{folder}/index")  # git compares its time with the files'
        rows = trees.fields(git(top, *ON_A_COPY, "ls-files", "-v", "-z", env=copy).stdout)
        for option, paths in _marks(top, rows).items():
            if paths:
                names = b"".join(os.fsencode(path) + b"\0" for path in paths)
                git(top, *ON_A_COPY, "update-index", option, "-z", "--stdin", input=names, env=copy)
        yield copy


def _marks(top: str, rows: list[str]) -> dict[str, list[str]]:
    """Return each option that takes a mark off, with the files that need it."""
    assumed, skipped = [], []
    for row in rows:
        letter, _, path = row.partition(" ")
        if letter in ("h", "s"):
            assumed.append(path)
        if letter.upper() == _SKIPPED and not _is_hidden_by_run(top, path):
            skipped.append(path)
    if skipped and settings(top, "core.sparseCheckout", "bool")[-1:] == ["true"]:
        skipped = [path for path in skipped if os.path.lexists(f"{top}/{path}")]
    return {"--no-assume-unchanged": assumed, "--no-skip-worktree": skipped}


def _is_hidden_by_run(top: str, path: str) -> bool:
    """Say whether `run` has hidden this file from git.

    `run` adds an agent's hooks to its worktree, and they are not the run's work.
    """
    if not os.path.dirname(top).endswith("/.loopstate/worktrees"):
        return False
    return is_agent_setting(path, agent_settings()) or path.endswith("/.gitignore")

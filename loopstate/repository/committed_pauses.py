"""What git's history says about pauses."""

from __future__ import annotations

from loopstate.model.ledger import HeldPause
from loopstate.model.policy import Pause
from loopstate.read.cache import digest
from loopstate.read.committed import CommittedFiles
from loopstate.read.main_branch import main_tip
from loopstate.read.project import read_project
from loopstate.repository.files import Repository
from loopstate.system.git import commit_of, git_text

_COMMITS_BACK = 20  # that change the pause's file; an older removal needs `resume`
_CLOCK_SLACK = 1  # a commit's time is in whole seconds


def lines_at(repo: Repository, commit: str) -> list[Pause]:
    files = CommittedFiles(repo.site, commit, role="history")
    return read_project(files, files).pauses


def was_removed(repo: Repository, pause: HeldPause, tip: str) -> bool:
    """Say whether a commit took out a line that main had for this pause, at or after its start."""
    root = repo.site.root
    if not commit_of(root, pause.main_commit) or _is_paused_at(repo, tip, pause.loop):
        return False
    options = ("--first-parent", "--timestamp", f"-{_COMMITS_BACK}", f"{pause.main_commit}..{tip}")
    for row in git_text(root, "rev-list", *options, "--", pause.path).splitlines():
        committed_at, commit = row.split()
        if _is_paused_at(repo, f"{commit}^", pause.loop):  # newest first, so this is the removal
            return _ends(repo, pause, float(committed_at), tip)
    return False


def _ends(repo: Repository, pause: HeldPause, removed_at: float, tip: str) -> bool:
    """Say whether the removal of a line on main ends this pause.

    A clone that was behind may only now see the end of an earlier pause than this one.
    """
    if removed_at >= pause.made_at - _CLOCK_SLACK:
        return True
    start = git_text(repo.site.root, "merge-base", pause.main_commit, tip, check=False)
    return pause.typed and _is_paused_at(repo, start, pause.loop)  # then it is that earlier one


def _is_paused_at(repo: Repository, revision: str, scope: str) -> bool:
    commit = commit_of(repo.site.root, revision)
    return bool(commit) and any(line.loop == scope for line in lines_at(repo, commit))


def dismissal(repo: Repository, line: Pause, commit: str) -> str:
    """Make what `resume` records of a committed line, which it cannot edit.

    It holds until the next commit to that file, so that a pause committed anew counts again.
    """
    last_change = git_text(repo.site.root, "rev-list", "-1", commit, "--", line.place.path)
    return digest(f"{line.loop} {line.place.path} {last_change}")[:16]


def is_dismissed(repo: Repository, line: Pause, lifted: list[str]) -> bool:
    main = main_tip(repo.site, repo.policy)
    return bool(lifted) and main is not None and dismissal(repo, line, main.commit) in lifted

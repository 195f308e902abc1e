"""The committed runs that the log and its archives no longer have."""

from __future__ import annotations

import os

from loopstate.model.clock import DAY, HOUR
from loopstate.model.runs import Run
from loopstate.read.site import own_git_dir
from loopstate.repository.files import Repository

_OLDEST_PRUNABLE_AFTER = 7 * DAY
_ANY_PRUNABLE_AFTER = 30 * DAY
_CHANGED_BY_A_COMMIT = ("HEAD", "logs/HEAD", "reftable/tables.list", "index")


def lost_runs(repo: Repository, now: float) -> list[Run]:
    """Other than the oldest and the future-dated."""
    if not repo.site.top or not _has_lost_lines(repo):
        return []
    from loopstate.system.git import git

    kept: set[int] = set()
    for log in repo.logs():
        for runs in log.between(0, float("inf")):
            kept.update(hash(run.identity) for run in runs)
    oldest = min((block.oldest for block in repo.log.index().blocks()), default=now)
    committed = git(repo.site.root, "cat-file", "blob", f"HEAD:./{repo.log.name}").stdout
    lost = []
    for run in repo.log.parse(committed):
        kept_for = _ANY_PRUNABLE_AFTER
        if run.at <= oldest:
            kept_for = _OLDEST_PRUNABLE_AFTER
        if now - kept_for <= run.at <= now + HOUR and hash(run.identity) not in kept:
            lost.append(run)
    return lost


def _has_lost_lines(repo: Repository) -> bool:
    """Starting git would be a quarter of lint's time, so its answer is kept while it must hold."""
    assert repo.site.top
    git_dir = own_git_dir(repo.site.top)
    watched = [repo.log.path, *(f"{git_dir}/{name}" for name in _CHANGED_BY_A_COMMIT)]
    key = repr([_version(path) for path in watched])
    answer: bool | None = repo.reader.cache.load("log has lost lines", key)
    if answer is None:
        from loopstate.system.git import git

        diff = ("diff-index", "--numstat", "HEAD", "--", repo.log.name)
        counts = git(repo.site.root, *diff, check=False).stdout.split()
        answer = len(counts) > 1 and counts[1] != b"0"
        repo.reader.cache.save("log has lost lines", key, answer)
    return answer


def _version(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns

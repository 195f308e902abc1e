"""The log has lost or changed entries that were committed.

Spend and failures vanish with them. Entries may go only to the archive, or by pruning the oldest
once they are a week old. The examples are edits of a committed log of two entries.
"""

from __future__ import annotations

import os

from loopstate.lint.context import Context
from loopstate.lint.examples import log
from loopstate.lint.findings import Finding, Findings
from loopstate.model.clock import DAY, HOUR, iso
from loopstate.model.places import Place
from loopstate.model.runs import Run
from loopstate.model.terms import Severity
from loopstate.model.wording import plural
from loopstate.read.site import own_git_dir
from loopstate.repository.files import Repository

SEVERITY = Severity.ERROR
COMMITTED = log("09:00", "09:15")
BEFORE = log("09:15")
AFTER = log("09:00", "09:15", "09:30")

_OLDEST_PRUNABLE_AFTER = 7 * DAY
_ANY_PRUNABLE_AFTER = 30 * DAY
_CHANGED_BY_A_COMMIT = ("HEAD", "logs/HEAD", "reftable/tables.list", "index")


def check(context: Context) -> Findings:
    if any(problem.blocks for problem in context.log_index.problems):
        return
    lost = _lost_runs(context.repo, context.situation.now)
    if lost:
        first, name = lost[0], context.repo.log.name
        message = (
            f"{plural(len(lost), 'committed run')} changed or went missing, first {first.loop}'s "
            f"of {iso(first.at)}; `git diff HEAD -- {name}` shows it"
        )
        yield Finding(Place(name, first.line), message)


def _lost_runs(repo: Repository, now: float) -> list[Run]:
    """List the committed runs that the log has lost, other than the oldest and the future-dated."""
    if not repo.site.top or not _has_lost_lines(repo):
        return []
    from loopstate.system.git import git

    kept: set[int] = set()
    for source in repo.logs():
        for runs in source.between(0, float("inf")):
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
    """Tell whether the log has lost lines that git has.

    Starting git would be a quarter of lint's time, so its answer is kept while it must hold.
    """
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

"""Keep loop-run-log.md whole: each line that the ledger keeps is in it, and only once.

A stash or a reset takes lines out, and a merge can double them. Comparing a long log with the
ledger would cost more than a decision, so a bookmark in the cache tells when there is no need to.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

from loopstate.model.clock import DAY
from loopstate.model.names import ARCHIVE_FOLDER
from loopstate.model.record import Record
from loopstate.read.main_branch import main_tip
from loopstate.repository import checkout
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store import kept_lines, log_file
from loopstate.store.log_file import Bookmark
from loopstate.store.log_lines import ids_in, is_stand_in, line_id, without_doubles
from loopstate.system import files

_BOOKMARK = "whole log"
_COMMITS_BACK = 20  # how far to look for a commit that took a line out on purpose


class Mending(Record):
    missing: list[str]
    doubled: set[bytes]  # ids
    must_wait: bool = False  # the log may not be changed just now, so it was not even compared


def plan(repo: Repository, transaction: Transaction) -> Mending | None:
    """Work out what the log needs, if this write is to touch it."""
    if not transaction.writes_log:
        return None
    if transaction.shared and not checkout.is_ignored(repo, repo.log.name):
        return None  # each clone's log would stand in the way of its pull, so only `sync` writes
    has_waiting_lines = os.path.exists(_waiting_mark(repo))
    is_wanted = not transaction.spares_checkout or transaction.new_lines()
    if not is_wanted and not (has_waiting_lines and transaction.restores_files):
        return None
    if not checkout.may_change(repo, repo.log.name):
        return Mending([], set(), must_wait=True)
    transaction.forgets_old_lines = not has_waiting_lines
    return needed(repo, transaction)


def _waiting_mark(repo: Repository) -> str:
    """Name the file that exists while the ledger has lines that the log has never had."""
    return f"{repo.site.state_dir}/log-waits"


def needed(repo: Repository, transaction: Transaction) -> Mending:
    """Work out what the log needs in order to hold the earlier transactions' lines."""
    if _is_known_whole(repo, transaction):
        return Mending([], set())
    return compare(repo, kept_lines.all_of(transaction.records))


def compare(repo: Repository, lines: list[str]) -> Mending:
    counts = log_file.count_ids({line_id(line) for line in lines}, repo.log.path)
    missing = [line for line in lines if line_id(line) not in counts]
    missing = log_file.absent(missing, [archive.path for archive in repo.logs()[:-1]])
    doubled = {id for id, count in counts.items() if count > 1}
    return Mending(_without_needless_stand_ins(repo, missing), doubled)


def _without_needless_stand_ins(repo: Repository, lines: list[str]) -> list[str]:
    stand_ins = repo.log.parse("\n".join(filter(is_stand_in, lines)).encode())
    if not stand_ins:
        return lines
    since = min(run.at for run in stand_ins) - DAY  # agents' times are only rough
    agents_entries: set[tuple[str, str]] = set()
    for log in repo.logs():
        for runs in log.between(since, float("inf")):
            agents_entries.update((run.loop, run.stamp) for run in runs)
            agents_entries.update((run.loop, run.agent_entry_id) for run in runs)
    needless = {
        run.id.encode() for run in stand_ins if (run.loop, run.agent_entry_id) in agents_entries
    }
    return [line for line in lines if line_id(line) not in needless]


def unwritten_lines(repo: Repository, transaction: Transaction) -> list[str]:
    """List the lines that `log` and `audit` must add to the file's."""
    return without_deleted(repo, needed(repo, transaction).missing) + transaction.new_lines()


def catch_up(repo: Repository, transaction: Transaction, mending: Mending) -> None:
    """Bring the log up to a transaction that has committed."""
    if mending.must_wait or mend(repo, mending, transaction.new_lines()) is None:
        if transaction.new_lines():
            files.overwrite(_waiting_mark(repo), b"")
        return
    key = _bookmark_key(transaction)
    mark = log_file.bookmark(repo.log.path)
    if repo.reader.cache.load(_BOOKMARK, key) != mark:
        repo.reader.cache.save(_BOOKMARK, key, mark)


def mend(repo: Repository, mending: Mending, new_lines: Sequence[str] = ()) -> int | None:
    """Add the missing and the new lines to the log, and take out the doubled ones.

    Return how many lines it got, or None if it may not be changed just now.
    """
    lines = [*sorted(without_deleted(repo, mending.missing)), *new_lines]
    if (lines or mending.doubled) and not checkout.may_change(repo, repo.log.name):
        return None
    if mending.doubled:
        files.splice(
            repo.log.path,
            lambda data: data and without_doubles(data, mending.doubled),
            repo.site.state_dir,
        )
    log_file.append(repo.log.path, lines)
    files.remove(_waiting_mark(repo))
    return len(lines)


def _is_known_whole(repo: Repository, transaction: Transaction) -> bool:
    mark: Bookmark | None = repo.reader.cache.load(_BOOKMARK, _bookmark_key(transaction))
    return mark is not None and log_file.has_only_others_entries_after(repo.log.path, mark)


def _bookmark_key(transaction: Transaction) -> str:
    """Make the bookmark's key, which changes with each line that the ledger is given."""
    return f"{transaction.ledger.id} {transaction.ledger.line_count}"


def without_deleted(repo: Repository, lines: list[str]) -> list[str]:
    if not lines:
        return []
    deleted = _deleted_on_main(repo)
    return [line for line in lines if line_id(line) not in deleted]


def committed_ids(repo: Repository, commit: str) -> set[bytes]:
    """List the ids of the lines in a commit's log and its newest archives."""
    from loopstate.system.git import file_at

    ids = set()
    for log in repo.logs()[-3:]:
        ids.update(ids_in(file_at(repo.site.root, commit, log.name) or b""))
    return ids


def _deleted_on_main(repo: Repository) -> set[bytes]:
    """List the ids of the lines that a recent commit took out of the log.

    A person does that with a line that holds a secret.
    """
    main = main_tip(repo.site, repo.policy)
    if not main:
        return set()
    from loopstate.system.git import file_at, git

    root, paths = repo.site.root, ("--", repo.log.name, ARCHIVE_FOLDER)
    commits = git(root, "rev-list", f"-{_COMMITS_BACK}", main.commit, *paths, check=False).stdout
    options = ("--stdin", "-p", "-U0", "--text", "--no-renames")
    patch = git(root, "diff-tree", *options, *paths, input=commits, check=False).stdout
    removed = b"\n".join(line for line in patch.splitlines() if line.startswith(b"-"))
    deleted = set(ids_in(removed))
    if deleted and file_at(root, main.commit, repo.log.name) is None:
        return set()  # git has only been told to stop tracking the log
    if deleted:  # some were only moved
        deleted -= committed_ids(repo, main.commit)
    return deleted

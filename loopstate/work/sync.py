"""Make the log whole from the ledger, commit it, and let the ledger forget what is safe."""

from __future__ import annotations

from loopstate.model.clock import iso
from loopstate.model.record import Record
from loopstate.read.main_branch import main_tip
from loopstate.repository import commit, log_keeper
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store import kept_lines
from loopstate.store.log_lines import ids_in, is_stand_in, line_id
from loopstate.system.git import commit_of, file_at
from loopstate.work import log_commit, operations

_START_OF_A_LINE = '{"run_id":"'  # and then its time, so that lines sort by age


class Synced(Record):
    added: int  # lines, to the checkout's log
    commit: str | None = None  # the commit that this call made
    pushed: bool = False


def sync(repo: Repository, make_commit: bool = False, push: bool = False) -> Synced:
    repo.require_files()

    def collect(transaction: Transaction) -> list[str]:
        transaction.writes_log = False
        operations.load_all(repo, transaction)  # which records the results that only we have
        return kept_lines.all_of(transaction.records) + transaction.new_lines()

    kept = commit.update(repo, collect)
    with commit.write_lock(repo):
        added = log_keeper.mend(repo, log_keeper.compare(repo, kept + _committed_lines(repo)))
    if added is None and not make_commit:
        repo.warn(f"{repo.log.name} cannot be changed just now. The ledger keeps its lines.")
    synced = Synced(added or 0)
    safe_commit = None
    if make_commit:
        lines = log_keeper.without_deleted(repo, [each for each in kept if not is_stand_in(each)])
        made = (log_commit.commit_on_remote if push else log_commit.commit_here)(repo, lines)
        log_commit.tidy_other_branch(repo)
        if made.is_new:
            synced = synced.but(commit=made.tip, pushed=push)
        if push:
            safe_commit = made.tip
    _forget(repo, kept, safe_commit or _published_commit(repo), old_ones=added is not None)
    return synced


def _committed_lines(repo: Repository) -> list[str]:
    """Our recent lines in the checkout's own commit, which an editor's old copy may have wiped."""
    if not repo.site.git_dir:
        return []
    log = file_at(repo.site.root, "HEAD", repo.log.name) or b""
    oldest = _oldest_line(repo).encode()
    recent = [
        line for line in log.splitlines() if oldest <= line < _START_OF_A_LINE.encode() + b":"
    ]
    return [line.decode(errors="surrogateescape") for line in recent if ids_in(line)]


def _oldest_line(repo: Repository) -> str:
    return _START_OF_A_LINE + iso(repo.clock() - kept_lines.KEPT_FOR)


def _published_commit(repo: Repository) -> str | None:
    """Main on the remote, if there is one: a reset to it would undo a commit that is only here."""
    main = main_tip(repo.site, repo.policy)
    if not main:
        return None
    for remote in (repo.policy.remote, "origin"):
        published = commit_of(repo.site.root, f"refs/remotes/{remote}/{main.name}")
        if published:
            return published
    return None if repo.shares_ledger else main.commit  # this clone may be a passing runner


def _forget(repo: Repository, kept: list[str], safe_commit: str | None, old_ones: bool) -> None:
    ids = set()
    if kept and safe_commit:
        ids = log_keeper.committed_ids(repo, safe_commit) & set(map(line_id, kept))
    if old_ones:
        oldest = _oldest_line(repo)
        ids.update(line_id(line) for line in kept if line < oldest)

    def forget(transaction: Transaction) -> None:
        transaction.spares_checkout = True
        kept_lines.forget(transaction.records, ids)

    if ids:
        commit.update(repo.fresh(), forget)

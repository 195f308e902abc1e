"""Make the log whole from the ledger, commit it, and let the ledger forget what is safe."""

from __future__ import annotations

from functools import partial

from loopstate.model.clock import iso
from loopstate.model.line_merge import distance, merge
from loopstate.model.record import Record
from loopstate.read.main_branch import main_tip
from loopstate.repository import checkout, commit, log_keeper, notes
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store import kept_lines
from loopstate.store.log_lines import ids_in, is_stand_in, line_id
from loopstate.system.files import read_bytes, remove
from loopstate.system.git import commit_of, file_at
from loopstate.work import log_commit, operations, publishing, records_pull

_START_OF_A_LINE = '{"run_id":"'  # and then its time, so that lines sort by age


class Synced(Record):
    added: int  # lines, to the checkout's log
    commit: str | None = None  # the commit that this call made
    pushed: bool = False
    branch: str | None = None  # that has the records, if main has refused them
    url: str | None = None  # of that one's pull request


def sync(repo: Repository, make_commit: bool = False, push: bool = False) -> Synced:
    repo.require_files()
    if push:
        publishing.catch_up(repo)
    else:
        publishing.send_waiting(repo)

    names = notes.names_for(repo, list(repo.policy.loops.values())) if make_commit else []
    newest: dict[str, bytes] = {}

    def collect(transaction: Transaction) -> list[str]:
        transaction.writes_log = False
        transaction.delivers_all_notes = True
        newest.update({name: notes.take_in(repo, transaction, name) for name in names})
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
        wanted = log_commit.ToCommit(_lines_to_commit(repo, kept), _notes_to_commit(repo, newest))
        made = (log_commit.commit_on_remote if push else log_commit.commit_here)(repo, wanted)
        _clear_the_way_to_main(repo.fresh(), [repo.log.name, *wanted.notes])
        if wanted.notes:
            commit.update(repo.fresh(), partial(_note_the_commit, repo.fresh(), list(wanted.notes)))
        if made.is_new:
            synced = synced.but(commit=made.tip, pushed=push)
        if push:
            synced.url = records_pull.keep_open(repo.fresh(), made.waits_on)
        if made.waits_on:
            synced.branch = made.waits_on
        elif push:
            safe_commit = made.tip
    _forget(repo, kept, safe_commit or _published_commit(repo), old_ones=added is not None)
    return synced


def _lines_to_commit(repo: Repository, kept: list[str]) -> list[str]:
    """Choose the ledger's lines, with the stand-ins for agents' entries on another branch."""
    if checkout.is_on_main(repo):
        kept = [each for each in kept if not is_stand_in(each)]
    return log_keeper.without_deleted(repo, kept)


def _notes_to_commit(repo: Repository, newest: dict[str, bytes]) -> dict[str, bytes]:
    """Choose the state files. Only a person may commit a pause, or its end."""
    main = main_tip(repo.site, repo.policy)
    chosen = {}
    for name, data in newest.items():
        if not main or not data or not log_commit.is_for_git(repo, name):
            continue
        committed = file_at(repo.site.root, main.commit, name) or b""
        if notes.paused_in(repo, name, data) == notes.paused_in(repo, name, committed):
            was, now = notes.without_secrets(committed), notes.without_secrets(data)
            chosen[name] = merge(was, committed, now)
        else:
            repo.warn(
                f"{name} is not committed, since it adds or ends a pause. Commit it yourself."
            )
    return chosen


def _clear_the_way_to_main(repo: Repository, names: list[str]) -> None:
    """Remove the untracked files that main has just gained, or git would refuse to switch to it."""
    main = main_tip(repo.site, repo.policy)
    if not main or checkout.is_on_main(repo):
        return
    for name in names:
        on_main = file_at(repo.site.root, main.commit, name)
        is_untracked = file_at(repo.site.root, "", name) is None
        if (
            on_main
            and is_untracked
            and not distance(on_main, read_bytes(repo.site.path(name)) or b"")
        ):
            remove(repo.site.path(name))


def _note_the_commit(repo: Repository, names: list[str], transaction: Transaction) -> None:
    """Let the ledger know which version of the notes main now has."""
    transaction.spares_checkout = True
    for name in names:
        notes.take_in(repo, transaction, name)


def _committed_lines(repo: Repository) -> list[str]:
    """List our recent lines in the checkout's commit, which an editor's old copy may have wiped."""
    if not repo.site.git_dir or not checkout.is_on_main(repo):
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
    """Find main's commit on the remote, if there is one.

    A reset to it would undo a commit that is only here.
    """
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

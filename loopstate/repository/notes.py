"""Carry a loop's notes through the ledger: to the person's copy, and to its next run anywhere.

The ledger has the newest text of each state file that a run has written away from the person's
checkout. The checkout remembers the version that it last had in common with that text, so either
side's later edits can be merged into the other.
"""

from __future__ import annotations

import os
from functools import partial

from loopstate.model.ledger import CarriedNotes
from loopstate.model.line_merge import distance, merge
from loopstate.model.names import STATE_FILE
from loopstate.model.notes import Project
from loopstate.model.places import Place
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.secrets import scrubbed
from loopstate.model.text_lines import split_lines
from loopstate.read.cache import digest
from loopstate.read.main_branch import main_tip, remote_tip
from loopstate.read.project import read_project
from loopstate.read.sources import ChangedFiles
from loopstate.repository import checkout
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import NOTES
from loopstate.system import files


class _Copy(Record):
    """The person's version of a state file: the checkout's or, on another branch, main's."""

    data: bytes
    is_the_file: bool  # in the checkout
    is_committed: bool  # git has put it there, so it may be older than what the checkout once had
    base: bytes  # the file on main, as far as the machines that share the ledger all have it
    base_at: float  # the time of that commit


def names_for(repo: Repository, loops: list[Loop]) -> list[str]:
    """List the files in which these loops keep their notes."""
    names = [STATE_FILE, *(loop.notes_file for loop in loops)]
    return list(dict.fromkeys(map(repo.reader.spelled, names)))


def take_in(repo: Repository, transaction: Transaction, name: str, always: bool = False) -> bytes:
    """Merge the person's copy of a file into the ledger's text, and return the two as one.

    Unless `always`, the ledger takes no file that is just as main has it.
    """
    copy = _copy_of(repo, name, transaction.shared)
    carried: CarriedNotes | None = transaction.records.get(NOTES + name)
    own = _as_carried(repo, name, copy.data)
    text = own
    if carried:
        text = merge(_common_version(repo, transaction, name, copy, carried), own, carried.data)
    if carried or always or own != copy.base:
        newer = CarriedNotes.of(text, copy.base, copy.base_at)
        if carried and carried.base_at > copy.base_at:
            newer = carried.but(text=newer.text)
        transaction.records.put(NOTES + name, newer)
        if copy.is_the_file:
            transaction.notes_in_common[name] = own
    return merge(own, copy.data, text)


def add(repo: Repository, transaction: Transaction, name: str, before: bytes, after: bytes) -> None:
    """Merge a run's edit of a file into the ledger's text. It can lift no ban on a path."""
    before, after = _as_carried(repo, name, before), _as_carried(repo, name, after)
    if _denied_in(repo, name, before) - _denied_in(repo, name, after):
        after = merge(b"", before, after)  # so only what it added counts
    take_in(repo, transaction, name, always=True)
    carried: CarriedNotes = transaction.records.get(NOTES + name)
    text = merge(before, carried.data, after)
    transaction.records.put(NOTES + name, CarriedNotes.of(text, carried.base_data, carried.base_at))


def deliver(repo: Repository, transaction: Transaction) -> Repository:
    """Bring the checkout's copies up to the ledger's texts, once a write has committed.

    Returns the files as they then are.
    """
    for name, common in transaction.notes_in_common.items():
        files.replace(_common_path(repo, transaction, name), common)
    has_changed = False
    for name, carried in transaction.carried_notes.items():
        if _is_due(repo, transaction, name, carried):
            copy = _copy_of(repo, name, transaction.shared)
            common = _common_version(repo, transaction, name, copy, carried)
            change = partial(_merged, common, carried.data)
            path = repo.site.path(name)
            if carried.data:
                files.make_folder(os.path.dirname(path), inside=repo.site.root)
            files.splice(path, change, repo.site.state_dir)
            files.replace(_common_path(repo, transaction, name), carried.data)
            has_changed = True
    return repo.fresh() if has_changed else repo


def _is_due(repo: Repository, transaction: Transaction, name: str, carried: CarriedNotes) -> bool:
    if files.read_bytes(_common_path(repo, transaction, name)) == carried.data:
        return False
    if name not in names_for(repo, list(repo.policy.loops.values())):
        return False  # a shared ledger must not name the file that we write
    # In a clone that runs no loop, an edit of a tracked file would only stand in a pull's way.
    runs_loops = transaction.granted_ids or transaction.notes_in_common
    is_wanted = runs_loops or transaction.delivers_all_notes
    if transaction.shared and not is_wanted and checkout.is_tracked(repo, name):
        return False
    return checkout.may_change(repo, name)


def _merged(common: bytes, carried: bytes, copy: bytes | None) -> bytes | None:
    """Merge the ledger's text into a copy. One that `git clean` has taken comes back whole."""
    if copy is None:
        return carried or None
    return merge(common, copy, carried)


def _common_path(repo: Repository, transaction: Transaction, name: str) -> str:
    """Name the file with the version in common. With another ledger, there is none."""
    return f"{repo.site.state_dir}/notes-{digest(transaction.ledger.id + name)[:12]}"


def _common_version(
    repo: Repository, transaction: Transaction, name: str, copy: _Copy, carried: CarriedNotes
) -> bytes:
    """Choose the version from which both the copy and the ledger's text descend."""
    if not copy.data:
        return b""
    last = files.read_bytes(_common_path(repo, transaction, name))
    if last is not None and not copy.is_committed:
        return last
    is_behind = copy.base_at < carried.base_at
    base = _as_carried(repo, name, copy.base if is_behind else carried.base_data)
    if last is not None and distance(last, copy.data) < distance(base, copy.data):
        return last  # a person has committed it, perhaps with edits
    return base


def _copy_of(repo: Repository, name: str, is_shared: bool) -> _Copy:
    from loopstate.system.git import file_at, git_text

    site = repo.site
    working = files.read_bytes(site.path(name)) or b""
    main = main_tip(site, repo.policy)
    if not main:
        return _Copy(working, is_the_file=True, is_committed=False, base=b"", base_at=0)
    on_main = file_at(site.root, main.commit, name)
    commit = main.commit
    remote = is_shared and remote_tip(site, repo.policy, main.name)
    if remote and remote != commit:
        commit = git_text(site.root, "merge-base", commit, remote, check=False) or commit
    base = on_main if commit == main.commit else file_at(site.root, commit, name)
    at = git_text(site.root, "rev-list", "-1", "--timestamp", commit).split()[0]
    copy = _Copy(working, True, False, base or b"", float(at))
    if not checkout.is_on_main(repo) and checkout.is_tracked(repo, name):
        return copy.but(data=on_main or b"", is_the_file=False, is_committed=True)
    if on_main is not None and not distance(working, on_main):
        copy.is_committed = checkout.was_written_by_git(site, name)
    return copy


def _as_carried(repo: Repository, name: str, data: bytes) -> bytes:
    """Take out the secrets, and the lines that pause, which a copy must not end or bring back."""
    if not data:
        return data
    places = [pause.place for pause in as_read(repo, name, data).pauses]
    bom, lines, _ = split_lines(data)
    kept = [line for number, line in enumerate(lines, 1) if Place(name, number) not in places]
    return without_secrets(bom + b"".join(kept))


def without_secrets(data: bytes) -> bytes:
    return scrubbed(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def paused_in(repo: Repository, name: str, data: bytes) -> set[str]:
    """Name the loops that a version of a file pauses."""
    return {line.loop for line in as_read(repo, name, data).pauses if line.place.path == name}


def as_read(repo: Repository, name: str, data: bytes) -> Project:
    """Read main's loop files with this version of a state file in its place."""
    ruling = repo.reader.ruling.source
    return read_project(ChangedFiles(ruling, {name: data}, "a run's notes"), ruling)


def _denied_in(repo: Repository, name: str, data: bytes) -> set[str]:
    return {rule.text for rule in as_read(repo, name, data).policy.denylist}

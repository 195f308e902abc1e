"""How an agent or a script reaches the inbox: by `inbox add`, or by a line in its own worktree."""

from __future__ import annotations

import os

from loopstate.inbox import state_files
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import MAX_TEXT, Item, ItemKind, Notice, note_key
from loopstate.model.names import is_state_file
from loopstate.model.wording import one_line
from loopstate.read.project import read_project
from loopstate.read.sources import READ_AT_MOST, ChangedFiles
from loopstate.repository import commit, notes
from loopstate.repository.checkout import checkout_id
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.files import read_bytes


def add(repo: Repository, text: str, loop: str | None) -> Item:
    """Add a note to the inbox, and return its item.

    The same words add nothing while their item is open.
    """
    repo.require_files()
    words = one_line(text, MAX_TEXT)
    if not words:
        raise LoopstateError("the text is empty: say what a person must do")
    notice = state_files.note(note_key(words), words, repo.policy.resolve(loop) if loop else "")

    def tell(transaction: Transaction) -> Item:
        transaction.spares_checkout = True
        if len(transaction.inbox.open_items(ItemKind.NOTE)) >= state_files.MAX_NOTES:
            raise LoopstateError(
                f"the inbox has {state_files.MAX_NOTES:,} notes. "
                "Close some with `loopstate inbox done`."
            )
        transaction.add_news(notice)
        return transaction.inbox.items[notice.subject]

    return commit.update_unless_tried(repo, tell)


def collect(repo: Repository, worktree: str, loop: str) -> None:
    """Take in what stands under the Human Inbox in another worktree. This never fails a run."""
    folder = repo.site.folder_in(worktree)
    if repo.site.tried or folder == repo.site.root or not os.path.isdir(folder):
        return
    try:
        project = read_project(_files_in(repo, folder), repo.reader.ruling.source)
        notices = state_files.written_notices(project.notes, "")
        theirs = [each.but(loop=loop, place=None, seen_in=checkout_id(folder)) for each in notices]
        if theirs:
            commit.update(repo, lambda transaction: _tell_new(transaction, theirs))
    except (LoopstateError, OSError) as error:
        repo.warn(f"the Human Inbox of {worktree} was not read: {error}")


def _files_in(repo: Repository, folder: str) -> ChangedFiles:
    """Read a worktree's state files. To search all its folders for new ones would be slow."""
    ruling = repo.reader.ruling.source
    known = [*repo.reader.paths, *ruling.paths, *os.listdir(folder)]
    known += notes.names_for(repo, list(repo.policy.loops.values()))
    paths = [path for path in dict.fromkeys(known) if is_state_file(path)]
    contents = {path: read_bytes(f"{folder}/{path}", READ_AT_MOST) for path in paths}
    return ChangedFiles(ruling, contents, folder)


def _tell_new(transaction: Transaction, notices: list[Notice]) -> None:
    """Take in the notes that the inbox does not know yet.

    A worktree also has a copy of each line that was committed before it was made.
    """
    transaction.spares_checkout = True
    known = transaction.inbox.items
    state_files.tell_written(transaction, [each for each in notices if each.subject not in known])

"""Keep the inbox and the state files in step: take in what they say, and show what it holds."""

from __future__ import annotations

from functools import partial

from loopstate.inbox import sightings
from loopstate.model.clock import DAY
from loopstate.model.inbox import Item, ItemKind, Notice
from loopstate.model.names import STATE_FILE
from loopstate.model.notes import Notes, Project, ShownItem
from loopstate.read.project import read_project
from loopstate.read.site import own_git_dir
from loopstate.repository import checkout
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system import refs
from loopstate.system.files import splice

MAX_NOTES = 1000


def take_in(repo: Repository, transaction: Transaction) -> None:
    """Take in checked boxes, and what people and agents have written under the Human Inbox."""
    inbox = transaction.inbox
    by_id = inbox.by_id()
    for line in shown_lines(transaction.project):
        item = by_id.get(line.id)
        if item and item.is_open and line.is_checked:
            inbox.dismiss(item, transaction.now)
        elif transaction.is_on_main and not (item or line.is_checked or line.id in inbox.items):
            _adopt(transaction, line)
    notices = written_notices(transaction.project.notes, transaction.notes_seen_in)
    if not transaction.is_on_main:
        tell_written(transaction, _uncommitted(repo, transaction, notices))
    elif notices or any(item.kind == ItemKind.NOTE for item in inbox.items.values()):
        from loopstate.inbox import note_lines

        note_lines.keep_closed(repo, transaction, notices)
        tell_written(transaction, notices)
        sightings.bring_up_to_date(repo, transaction)
        if not transaction.project.damage:  # which may hide lines
            note_lines.follow(repo, transaction, notices)


def _uncommitted(repo: Repository, transaction: Transaction, notices: list[Notice]) -> list[Notice]:
    """Keep the new notes that were typed here. Another branch's own were settled long ago."""
    new = [each for each in notices if each.subject not in transaction.inbox.items]
    git_dir = own_git_dir(repo.site.root_top)
    head = new and refs.head_of(git_dir, repo.site.git_dir or "")
    if not head or refs.operation_in(git_dir):
        return []
    from loopstate.read.committed import CommittedFiles

    committed = CommittedFiles(repo.site, head, role="checkout")
    old = written_notices(read_project(committed, repo.reader.ruling.source).notes, "")
    known = {each.subject for each in old}
    return [each.but(place=None) for each in new if each.subject not in known]


def shown_lines(project: Project) -> list[ShownItem]:
    return [line for notes in project.notes for line in notes.shown_items]


def _adopt(transaction: Transaction, line: ShownItem) -> None:
    """Make an item of our own line, from 0.1.0 or from a ledger that was lost.

    It was told before.
    """
    item = Item(line.id, line.kind, line.text, transaction.now, told_in=transaction.checkout)
    transaction.inbox.items[line.id] = item


def written_notices(all_notes: list[Notes], seen_in: str) -> list[Notice]:
    found = []
    for notes in all_notes:
        for line in notes.inbox:
            notice = note(line.key, line.text, loop="")
            notice.place, notice.seen_in = line.place, seen_in
            found.append(notice)
    return found


def note(key: str, text: str, loop: str) -> Notice:
    return Notice(ItemKind.NOTE, key, text, "Deal with it, then close this item.", loop)


def tell_written(transaction: Transaction, notices: list[Notice]) -> None:
    inbox = transaction.inbox
    room = MAX_NOTES - len(inbox.open_items(ItemKind.NOTE))
    for notice in notices:
        item = inbox.items.get(notice.subject)
        if not item and room <= 0:
            continue
        if item:
            _see_again(item, notice.seen_in, transaction.now)
        else:
            room -= 1
        transaction.add_notice(notice)
    full = Notice(ItemKind.LEDGER, "full", f"The inbox has {MAX_NOTES:,} notes, and takes no more.")
    if room <= 0:
        transaction.add_notice(full.but(step="Close some of them."))
    else:
        inbox.settle(full.subject, transaction.now)


def _see_again(item: Item, checkout: str, now: float) -> None:
    """Record that a known note, which may be closed, has a line in this checkout."""
    if item.is_open:
        item.see_in(checkout)
    if not item.cause_is_gone:
        return
    is_just_closed = now - item.closed_at < DAY
    if item.closed_in in ("", checkout):
        if is_just_closed:  # an edit was undone, which is no news
            item.closed_at = 0
    elif is_just_closed or checkout in item.seen_in:
        item.is_dismissed = True  # this checkout is behind the one that removed the line


def show(repo: Repository, transaction: Transaction) -> None:
    """Add the lines that STATE.md lacks, and check those of closed items."""
    inbox = transaction.inbox
    lines = shown_lines(repo.project)
    written_here = _written_here(repo.project, transaction)
    to_add = _lacking_lines(transaction, written_here | {line.id for line in lines})
    to_check, to_remove = set(), set()
    by_id = inbox.by_id()
    for line in lines:
        item = by_id.get(line.id)
        if not item or item.id in written_here:
            to_remove.add(line.id)
        elif not item.is_open and not line.is_checked:
            to_check.add(line.id)
    if not (to_add or to_check or to_remove) or not _may_write(repo):
        return
    from loopstate.inbox import item_lines

    change = partial(item_lines.edited, add=to_add, check=to_check, remove=to_remove)
    splice(repo.state_file, change, repo.site.state_dir)


def _written_here(project: Project, transaction: Transaction) -> set[str]:
    """List the ids of the items that have a line in their writer's own words."""
    subjects = [notice.subject for notice in written_notices(project.notes, "")]
    items = transaction.inbox.items
    return {items[subject].id for subject in subjects if subject in items}


def _lacking_lines(transaction: Transaction, has_a_line: set[str]) -> list[Item]:
    """List the open items whose lines are to be added to STATE.md.

    Like the log's, a lost line waits while it could get in the way of a run's git. With a shared
    ledger only one clone shows an item, or every clone's pull would meet a change.
    """
    lacking = []
    for item in transaction.inbox.open_items():
        is_ours = not transaction.shared or item.told_in == transaction.checkout
        is_wanted = item.id in transaction.new_item_ids or (
            transaction.touches_checkout and is_ours
        )
        if item.lost_at:  # our line would stand in the way of `git stash pop`
            continue
        if item.id not in has_a_line and (is_wanted or transaction.shows_whole_inbox):
            lacking.append(item)
    return lacking


def _may_write(repo: Repository) -> bool:
    name = repo.reader.spelled(STATE_FILE)
    if any(problem.place.path == name for problem in repo.project.damage):
        return False
    return bool(repo.reader.paths) and checkout.may_change(repo, name)

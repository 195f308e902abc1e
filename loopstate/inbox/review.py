"""Look for every cause of an inbox item that no decision brings to light."""

from __future__ import annotations

import os

from loopstate.decide import silence
from loopstate.inbox import notices, notifier, sightings
from loopstate.inbox.local import LocalInbox
from loopstate.model.clock import MINUTE
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import Delivery, ItemKind, Notice
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.read.site import worktree_count
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import FAILED_LANDINGS, OPERATIONS, Unreachable
from loopstate.system import files

_REMOTE_MAY_RETURN = 30 * MINUTE  # an outage that is over by then needs nobody
MANY_WORKTREES = 100
_DOUBTS_TOLD = ("unreadable-cap", "unclear-path")
_MOST_DOUBTS = 10  # `explain` shows the others


def look_around(repo: Repository, transaction: Transaction, is_scheduler: bool = False) -> None:
    """Open and close the inbox's items by looking for each kind of cause.

    It changes only the transaction, so a report may call it too.
    """
    sightings.bring_up_to_date(repo, transaction)
    _tell_of_damage(transaction)
    if not transaction.project.damage:  # which hides loops, claims and attempts
        transaction.tell_of_breakers()
        transaction.tell_of_collisions()
        transaction.tell_of_holds()
        _tell_of_doubts(transaction, may_open=is_scheduler)
        _tell_of_silence(repo, transaction)
        transaction.tell_of_stalls()
        _close_those_of_removed_loops(transaction)
    _tell_of_shared_work(repo, transaction)
    _tell_of_many_worktrees(repo, transaction)
    sightings.bring_up_to_date(repo, transaction)  # with what has just been seen
    transaction.is_reviewed = True


def _tell_of_damage(transaction: Transaction) -> None:
    were_stopped = transaction.inbox.open_items(ItemKind.DAMAGE)
    transaction.tell_all(ItemKind.DAMAGE, notices.of_damage(transaction, transaction.files_seen_in))
    for item in were_stopped:
        if not item.is_open:  # the slots that it cost are accounted for
            transaction.ledger.excused_until[item.loop or EVERY_LOOP] = transaction.now


def _tell_of_doubts(transaction: Transaction, may_open: bool) -> None:
    """Close the items of settled doubts. Only a scheduler opens any, since nobody watches it."""
    found = []
    for doubt in transaction.project.doubts:
        if doubt.rule not in _DOUBTS_TOLD or doubt.rule in transaction.policy.lint_disable:
            continue
        notice = Notice(
            ItemKind.DOUBT,
            key=f"{doubt.place.path} {doubt.front_matter}",  # which lasts if the line moves
            text=f"{doubt.place}: {doubt.message.partition('. If ')[0]}.",
            step="`loopstate explain` says how to settle it.",
            place=doubt.place,
            seen_in=transaction.files_seen_in,
        )
        if may_open or notice.subject in transaction.inbox.items:
            found.append(notice)
    transaction.tell_all(ItemKind.DOUBT, found[:_MOST_DOUBTS])


def _tell_of_silence(repo: Repository, transaction: Transaction) -> None:
    if transaction.history.damage or LocalInbox(repo.site.state_dir).has_just_woken():
        return
    found = []
    for loop in transaction.policy.by_priority():
        if silence.is_expected(transaction, loop):
            notice = silence.notice(transaction, loop, _last_heard(repo, transaction, loop))
            if notice:
                found.append(notice)
    transaction.tell_all(ItemKind.SILENT_LOOP, found)


def _last_heard(repo: Repository, transaction: Transaction, loop: Loop) -> float:
    """Find when a loop was last heard from, or give 0 if it never was."""
    heard = silence.last_heard(transaction, loop)
    if heard:
        return heard
    run = repo.log.last_run(loop.id, transaction.now)
    return run.at if run else 0


def _close_those_of_removed_loops(transaction: Transaction) -> None:
    for item in transaction.inbox.open_items(ItemKind.WHEN):
        if item.loop not in transaction.policy.loops:
            transaction.untell(ItemKind.WHEN, item.loop)


def _tell_of_shared_work(repo: Repository, transaction: Transaction) -> None:
    """Bring the items about operations, landings and artifacts up to date.

    Most ledgers hold none of these, and their modules are slow to import.
    """
    if transaction.records.names(OPERATIONS):
        from loopstate.work import operations

        operations.tell_of_unsettled(repo, transaction)
    if transaction.records.names(FAILED_LANDINGS):
        from loopstate.work import failed_landings

        failed_landings.close_settled(repo, transaction)
    if transaction.inbox.open_items(ItemKind.ARTIFACT):
        from loopstate.work import artifacts

        artifacts.tell_of_conflicts(transaction)


def _tell_of_many_worktrees(repo: Repository, transaction: Transaction) -> None:
    """Tell a person when runs have left many worktrees.

    Each is a whole checkout, and a full disk stops every loop.
    """
    count = worktree_count(repo.site)
    if count >= MANY_WORKTREES:
        text = f"Runs have left {MANY_WORKTREES} or more worktrees, with work that was not merged."
        step = "See `loopstate worktrees`. Merge their work, or remove it with `--clean --force`."
        transaction.tell(ItemKind.WORKTREES, transaction.checkout, text, step)
    elif count < MANY_WORKTREES / 2:  # or a count near the limit would notify again and again
        transaction.untell(ItemKind.WORKTREES, transaction.checkout)


def review(repo: Repository, shows_whole_inbox: bool = False) -> bool:
    """Look around in a write of its own. Returns whether the ledger took it."""
    from loopstate.repository import commit  # which `status` does without

    def change(transaction: Transaction) -> None:
        transaction.spares_checkout = True
        transaction.writes_log = transaction.writes_log and bool(transaction.new_entries)
        transaction.shows_whole_inbox = shows_whole_inbox
        look_around(repo, transaction)

    if files.is_full(repo.site.state_dir):  # a write that changes nothing would not show that
        notifier.start(repo)
        return False
    try:
        repo.require_files()
        repo.require_writable_log()
        commit.update(repo, change)
    except (LoopstateError, OSError) as error:
        _keep_without_the_ledger(repo, error)
        return False
    return True


def trouble_notice(error: Exception) -> Notice:
    step = "Mend that. This item closes when a loop can be decided again."
    return Notice(ItemKind.LEDGER, "out of use", f"No loop can run: {error}", step)


def _keep_without_the_ledger(repo: Repository, error: Exception) -> None:
    """Keep an item about the ledger's trouble in this clone's own inbox, and have it sent.

    Nothing is kept where loopstate has never written: there a mistyped folder is likelier than a
    stopped loop.
    """
    from loopstate.repository import commit

    if not os.path.isdir(repo.site.state_dir):
        return
    local = LocalInbox(repo.site.state_dir)
    now = repo.clock()
    with commit.write_lock(repo):
        inbox = local.inbox()
        item = inbox.tell(trouble_notice(error), now)
        if item and isinstance(error, Unreachable):
            item.delivery = Delivery(next_try=now + _REMOTE_MAY_RETURN)
        local.save(inbox)
    if inbox.unsent(now):
        notifier.start(repo)

"""One inbox item for each branch that could not land, open until the branch is merged or gone."""

from __future__ import annotations

from loopstate.model.clock import DAY
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.operation import FailedLanding
from loopstate.read.cache import digest
from loopstate.repository import clone
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import FAILED_LANDINGS

KIND = ItemKind.LANDING
_ELSEWHERE_MEMORY = 90 * DAY  # the clone that has the branch may have been a passing runner


def note(transaction: Transaction, failure: FailedLanding, step: str) -> None:
    """Record a failed landing, and tell the inbox.

    An open item gets the new text. One that a person has closed returns for a new cause.
    """
    earlier = find(transaction, failure.branch)
    if earlier:
        item = transaction.inbox.items.get(Notice(KIND, failure.branch, "").subject)
        is_open = item is not None and item.is_open
        if not earlier.commit or (earlier.reason != failure.reason and not is_open):
            close(transaction, failure.branch)
        transaction.records.put(FAILED_LANDINGS + _name(earlier), None)
    transaction.records.put(FAILED_LANDINGS + _name(failure), failure)
    transaction.tell(KIND, failure.branch, _text(failure), step, failure.loop)


def find(transaction: Transaction, branch: str) -> FailedLanding | None:
    for failure in _all(transaction):
        if failure.branch == branch:
            return failure
    return None


def close(transaction: Transaction, branch: str) -> None:
    for failure in _all(transaction):
        if failure.branch != branch:
            continue
        transaction.records.put(FAILED_LANDINGS + _name(failure), None)
        transaction.untell(KIND, branch)
        for subject, item in transaction.inbox.items.items():
            if item.kind == KIND and not item.loop and f" land {branch}: " in item.text:
                transaction.inbox.settle(subject, transaction.now)  # format 1's line for it


def close_settled(repo: Repository, transaction: Transaction) -> None:
    """Close those whose branch was merged by hand, or deleted. Only the transaction changes."""
    for failure in _all(transaction):
        is_ours = not transaction.shared or failure.clone == clone.known_id(repo.site)
        try:
            is_settled = _is_settled(repo, failure, is_ours)
        except (LoopstateError, OSError):
            continue  # git cannot tell, so the item stays
        is_out_of_reach = not is_ours and failure.at < transaction.now - _ELSEWHERE_MEMORY
        if is_settled or is_out_of_reach:
            close(transaction, failure.branch)


def _is_settled(repo: Repository, failure: FailedLanding, is_ours: bool) -> bool:
    from loopstate.system import merged
    from loopstate.system.git import commit_of, git_text
    from loopstate.work import main_tips

    top = repo.site.root_top
    tips = main_tips.known(repo, failure.into)
    if not tips.both:
        return False
    work = commit_of(top, failure.branch)
    if work and failure.branch == work[:12]:  # a detached HEAD goes by its commit
        if not git_text(top, "rev-list", "-1", work, "--not", "--exclude=refs/loop*", "--all"):
            return merged.is_in_any(top, work, tips.both)
        return is_ours
    if is_ours and not work:
        return True
    if not is_ours and failure.commit:  # a branch of that name here may be another
        work = commit_of(top, failure.commit)
    targets = [tips.remote] if failure.awaits_push else tips.both
    return bool(work) and merged.is_in_any(top, work, [tip for tip in targets if tip])


def _all(transaction: Transaction) -> list[FailedLanding]:
    return transaction.records.get_all(FAILED_LANDINGS)


def _name(failure: FailedLanding) -> str:
    return digest(f"{failure.branch} {failure.into}")[:12]


def _text(failure: FailedLanding) -> str:
    return f"{failure.loop} could not land {failure.branch}: {failure.reason}."

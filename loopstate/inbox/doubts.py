"""Tell a person, once, of each line that may be a cap or a rule about paths."""

from __future__ import annotations

from loopstate.model.inbox import ItemKind, Notice
from loopstate.repository.transaction import Transaction

_RULES = ("unreadable-cap", "unclear-path")
_MOST = 10  # `explain` shows the others


def tell_of_doubts(transaction: Transaction, may_open: bool) -> None:
    """Close the items of settled doubts. Only a scheduler opens any, since nobody watches it."""
    found = []
    for doubt in transaction.project.doubts:
        if doubt.rule not in _RULES or doubt.rule in transaction.policy.lint_disable:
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
    transaction.tell_all(ItemKind.DOUBT, found[:_MOST])

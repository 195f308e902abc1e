"""Write the Human Inbox edits that the ledger holds into STATE.md."""

from __future__ import annotations

from functools import partial

from loopstate.repository import checkout
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.files import splice


def write(repo: Repository, transaction: Transaction) -> None:
    """This comes before the commit, since an item is recognised if it is written again."""
    edits = transaction.ledger.inbox_edits
    if not edits or not checkout.may_change(repo.site, repo.state_file):
        return
    from loopstate.store.state_file import add_inbox_item, close_inbox_items

    for edit in edits:
        if edit.text:
            change = partial(add_inbox_item, text=edit.text, tag=edit.tag)
            splice(repo.state_file, change, repo.site.state_dir)
        else:
            closing = partial(close_inbox_items, tag_prefix=edit.tag)
            splice(repo.state_file, closing, repo.site.state_dir)
    transaction.ledger.inbox_edits = []

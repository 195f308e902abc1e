"""What a transaction shows in the state files: mirrors of its leases, and inbox items."""

from __future__ import annotations

from functools import partial

from loopstate.model.site import Site
from loopstate.repository.transaction import Transaction
from loopstate.system.files import splice


def write_inbox(site: Site, state_file: str, t: Transaction) -> None:
    if t.closed or t.inbox:
        from loopstate.store.state_file import add_inbox_item, close_inbox_items

        for kind in t.closed:
            splice(state_file, partial(close_inbox_items, tag_prefix=kind), site.state_dir)
        for text, tag in t.inbox:
            splice(state_file, partial(add_inbox_item, text=text, tag=tag), site.state_dir)

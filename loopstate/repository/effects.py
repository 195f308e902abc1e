"""What a transaction shows in the state files: mirrors of its leases, and inbox items."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from loopstate.model import mirror
from loopstate.model.ledger import Lease
from loopstate.model.notes import Project
from loopstate.model.site import Site
from loopstate.repository.transaction import Transaction
from loopstate.system.files import splice


def write_mirrors(site: Site, t: Transaction) -> None:
    """Touch only the files whose lease changed here, or whose mirror is out of date."""
    live = {lease.holder: lease for lease in t.ledger.runs if lease.things}
    wanted: dict[str, Lease | None] = {}
    for notes in t.project.notes:
        lease = live.get(notes.mirror.holder) if notes.mirror else None
        if mirror.appearance(notes.mirror) != mirror.appearance(lease):
            wanted[notes.path] = lease
    for holder in t.shown.keys() | live.keys():
        loop = t.policy.loops.get(holder)
        if loop and t.shown.get(holder) != mirror.appearance(live.get(holder)):
            wanted[loop.notes_file] = live.get(holder)
    for path, lease in wanted.items():
        splice(site.path(path), partial(_mirrored, lease), site.state_dir)


@contextmanager
def mirrors_set_aside(site: Site, project: Project) -> Iterator[None]:
    """For git, to which a mirror is an uncommitted edit that stands in a merge's way."""
    shown = {notes.path: notes.mirror for notes in project.notes if notes.mirror}
    try:
        for path in shown:
            splice(site.path(path), partial(_mirrored, None), site.state_dir)
        yield
    finally:
        for path, lease in shown.items():
            splice(site.path(path), partial(_mirrored, lease), site.state_dir)


def _mirrored(lease: Lease | None, data: bytes | None) -> bytes | None:
    while data and (bare := mirror.remove(data))[1]:
        data = bare[0]
    return mirror.add(data, lease) if lease else data


def write_inbox(site: Site, state_file: str, t: Transaction) -> None:
    if t.closed or t.inbox:
        from loopstate.store.state_file import add_inbox_item, close_inbox_items

        for kind in t.closed:
            splice(state_file, partial(close_inbox_items, tag_prefix=kind), site.state_dir)
        for text, tag in t.inbox:
            splice(state_file, partial(add_inbox_item, text=text, tag=tag), site.state_dir)

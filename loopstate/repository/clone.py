"""The id by which a shared ledger knows this clone. It is random: CI runners share their paths."""

from __future__ import annotations

from loopstate.model.site import Site
from loopstate.store.log_lines import new_id
from loopstate.system import files


def own_id(site: Site) -> str:
    """Return this clone's id, and make it if there is none."""
    files.make_private_folder(site.state_dir)
    files.splice(_path(site), lambda old: old or new_id().encode())
    return known_id(site) or ""


def known_id(site: Site) -> str | None:
    stored = files.read_bytes(_path(site))
    return stored.decode() if stored else None


def _path(site: Site) -> str:
    return f"{site.state_dir}/clone-id"

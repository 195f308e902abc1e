"""This clone: the id by which a shared ledger knows it, and its history on a CI runner."""

from __future__ import annotations

import os

from loopstate.model.site import Site
from loopstate.repository.files import Repository
from loopstate.store.log_lines import new_id
from loopstate.system import ci, files
from loopstate.system.git import NETWORK_TIMEOUT, NO_HOOKS, git, has_remote


def own_id(site: Site) -> str:
    """Return this clone's id, and make a random one if there is none."""
    files.make_private_folder(site.state_dir)
    files.splice(_path(site), lambda old: old or new_id().encode())
    return known_id(site) or ""


def known_id(site: Site) -> str | None:
    stored = files.read_bytes(_path(site))
    return stored.decode() if stored else None


def fetch_history(repo: Repository) -> None:
    """Deepen a CI job's shallow checkout. An idle job needs no history, but a merge does."""
    root = repo.site.root
    is_shallow = os.path.exists(f"{repo.site.git_dir}/shallow")
    if is_shallow and ci.is_the_jobs_checkout(root) and has_remote(root, repo.policy):
        options = ("--quiet", "--unshallow", "--no-recurse-submodules")
        git(root, *NO_HOOKS, "fetch", *options, "--", repo.policy.remote, timeout=NETWORK_TIMEOUT)


def _path(site: Site) -> str:
    return f"{site.state_dir}/clone-id"

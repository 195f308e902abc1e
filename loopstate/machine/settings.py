"""The machine's settings, and whether they bind a repository.

The last reading of machine.yaml is kept. That spares a call the parser, and tells which
repositories must stop if the file is damaged.
"""

from __future__ import annotations

import os

from loopstate.machine import folders
from loopstate.model.machine import Machine, MachineSettings
from loopstate.model.places import Place, Problem
from loopstate.model.record import decode, encode
from loopstate.model.site import Site
from loopstate.read.cache import Cache, digest
from loopstate.read.known_zone import zone_near
from loopstate.read.site import other_worktrees
from loopstate.system import files
from loopstate.version import __version__


def load() -> MachineSettings:
    path = folders.settings_file()
    try:
        data = files.read_bytes(path)
    except OSError as error:
        problem = Problem("bad-value", Place(path), f"cannot read it: {error.strerror}", True)
        return _last_reading()[1].but(damage=problem)
    if data is None:
        return MachineSettings()
    key = f"{__version__} {path} {digest(data)}"
    last_key, last = _last_reading()
    if key == last_key:
        return last
    import contextlib

    from loopstate.machine import settings_file

    settings = settings_file.read(path, data, last)
    with contextlib.suppress(OSError):
        files.replace(f"{folders.made_state()}/last-reading.json", encode([key, settings]).encode())
        if not settings.damage:
            unmark_damage_told()
    return settings


def mark_damage_told() -> bool:
    """Note that a person is being told of the file's damage. Return False if one has been."""
    try:
        files.create_empty(f"{folders.made_state()}/told-of-damage")
    except OSError as error:
        return not isinstance(error, FileExistsError)
    return True


def unmark_damage_told() -> None:
    files.remove(f"{folders.state()}/told-of-damage")


def _last_reading() -> tuple[str, MachineSettings]:
    try:
        key, settings = decode(files.read_bytes(f"{folders.state()}/last-reading.json") or b"")
    except (OSError, KeyError, TypeError, ValueError):
        return "", MachineSettings()
    return key, settings


def listed_as(site: Site, settings: MachineSettings) -> str:
    """Find a repository in the list, from any of its worktrees and under any spelling."""
    if site.root in settings.repositories:
        return site.root
    if not settings.repositories:
        return ""
    roots = [site.root, *map(site.folder_in, other_worktrees(site))]
    ours = set(map(_identity, roots)) - {None}
    return next((root for root in settings.repositories if _identity(root) in ours), "")


def _identity(folder: str) -> tuple[int, int] | None:
    try:
        status = os.stat(folder)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def machine_of(site: Site, now: float) -> Machine:
    settings = load()
    root = listed_as(site, settings)
    if not root:
        return Machine(MachineSettings())
    from loopstate.machine import switch

    zone = zone_near(settings.timezone, now, Cache(folders.settings_file()))
    return Machine(settings, root, zone, switch.pause_at(now))

"""List the live loop files beneath the root.

Walking a large tree on each call would cost more than the decision. A folder's listing changes
only when its ctime does, so after the first walk one `stat` for each folder is enough.
"""

from __future__ import annotations

import os
import time

from loopstate.model.names import LOG_FILE, POLICY_FILES
from loopstate.model.site import Site
from loopstate.read.cache import Cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    # A folder's ctime, its .gitignore's, its loop files, and its subfolders: all, and the live.
    Listing = tuple[int, int, list[str], list[str], list[str]]

NOT_LIVE = frozenset(
    [
        "template",
        "templates",
        "archive",
        "archives",
        "archived",
        "example",
        "examples",
        "starter",
        "starters",
        "fixtures",
        "testdata",
        "node_modules",
        "vendor",
        "third_party",
        "site-packages",
        "venv",
        "git",
        "loop-worktrees",
        "pycache",
    ]
)
_AT_ROOT = {LOG_FILE, *(name.lower() for name in POLICY_FILES)}
_SETTLED_NS = 2 * 10**9  # a newer ctime could still hide a second change within one clock tick


def loop_files(site: Site, cache: Cache) -> tuple[list[str], list[str]]:
    """The files, as paths from the root with the shallowest first; and the live folders."""
    key = str(_stamp(f"{site.git_dir}/info/exclude"))
    known: dict[str, Listing] = cache.load("folders", key) or {}
    listings = _walk(site, known)
    if listings is None:  # an ignore file has changed
        listings = _walk(site, {}) or {}
    if listings != known:
        cache.save("folders", key, listings)
    return [folder + name for folder, listing in listings.items() for name in listing[2]], list(
        listings
    )


def _stamp(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0


def _walk(site: Site, known: dict[str, Listing]) -> dict[str, Listing] | None:
    listings: dict[str, Listing] = {}
    level, base = [""], site.root + "/"
    while level:
        new: list[str] = []
        for folder in level:
            old, stamp = known.get(folder), _stamp(base + folder)
            if (
                old
                and old[0] == stamp
                and not (old[1] and old[1] != _stamp(f"{base}{folder}.gitignore"))
            ):
                listings[folder] = old
                continue
            files, folders, ignore = _scan(base + folder, nested=bool(folder))
            if old and old[1] != ignore:
                return None
            # Every grant changes the root, so remembering its ctime would only rewrite the cache.
            settled = folder and stamp < time.time_ns() - _SETTLED_NS
            live = [name for name in folders if not old or name not in old[3] or name in old[4]]
            new += [folder + name for name in folders if not old or name not in old[3]]
            listing: Listing = (stamp if settled else -1, ignore, files, folders, live)
            listings[folder] = old if old and tuple(old) == listing else listing
        for path in _ignored(site, new):
            parent, slash, name = path.rpartition("/")
            listings[parent + slash][4].remove(name)
        level = [f"{folder}{name}/" for folder in level for name in listings[folder][4]]
    return listings


def _scan(path: str, nested: bool) -> tuple[list[str], list[str], int]:
    try:
        entries = list(os.scandir(path))
    except OSError:
        if not nested:
            raise
        entries = []
    names = {entry.name.lower() for entry in entries}
    ignore = _stamp(path + ".gitignore") if ".gitignore" in names else 0
    if nested and (".git" in names or "pyvenv.cfg" in names):
        return [], [], ignore  # another repository, a worktree or an environment
    files, folders = [], []
    for entry in entries:
        name = entry.name.lower()
        if entry.is_dir(follow_symlinks=False):
            if name.strip("._") not in NOT_LIVE and name != ".loopstate":
                folders.append(entry.name)
        elif (
            name.endswith(("-state.md", "_state.md"))
            or (name == "state.md" and (not nested or "LOOP.md" in (e.name for e in entries)))
            # Below the root, `loop.md` is more often a page or a slash command.
            or (entry.name == "LOOP.md" if nested else name in _AT_ROOT)
        ):
            files.append(entry.name)
    return sorted(files), sorted(folders), ignore


def _ignored(site: Site, folders: list[str]) -> list[str]:
    if not folders or not site.git_dir:
        return []
    from loopstate.system.git import git

    names = os.fsencode("\0".join(f"./{folder}" for folder in folders))
    result = git(site.root, "check-ignore", "--no-index", "--stdin", "-z", input=names, check=False)
    return [os.fsdecode(name)[2:] for name in result.stdout.split(b"\0") if name]

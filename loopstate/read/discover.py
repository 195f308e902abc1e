"""List the live loop files beneath the root.

Walking a large tree on each call would cost more than the decision. A folder's listing changes
only when its ctime does, so after the first walk one `stat` for each folder is enough.
"""

from __future__ import annotations

import os
import time

from loopstate.model.errors import LoopstateError
from loopstate.model.names import LOG_FILE, POLICY_FILE, POLICY_FILES
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.read.cache import Cache, digest
from loopstate.system import claims_file_rule, files

NOT_LIVE = {
    "template", "templates", "archive", "archives", "archived", "example", "examples", "starter",
    "starters", "fixtures", "testdata", "node_modules", "vendor", "third_party", "site-packages",
    "venv", "git", "loop-worktrees", "pycache",
}  # fmt: skip
_AT_ROOT = {LOG_FILE, *(name.lower() for name in POLICY_FILES)}
LOOP_FILE_ENDINGS = ("state.md", *_AT_ROOT)
_SETTLED_NS = 2 * 10**9  # a newer ctime could still hide a second change within one clock tick
_UNSETTLED = -1


class Listing(Record):
    """What one folder holds."""

    changed: int  # its ctime
    ignore_changed: int = 0  # the ctime of its .gitignore
    files: list[str] = []  # the loop files
    folders: list[str] = []
    ignored: list[str] = []  # those of the folders that git ignores

    @property
    def live_folders(self) -> list[str]:
        return [name for name in self.folders if name not in self.ignored]


class _IgnoreRulesChanged(Exception):
    pass


def loop_files(site: Site, cache: Cache) -> tuple[list[str], list[str]]:
    """List the loop files and the live folders.

    The files are paths from the root, with the shallowest first.
    """
    key = digest(claims_file_rule.other_rules(site))
    known: dict[str, Listing] = cache.load("folders", key) or {}
    try:
        listings = _walk(site, known)
    except _IgnoreRulesChanged:
        listings = _walk(site, {})
    if listings != known:
        cache.save("folders", key, listings)
    paths = []
    for folder, listing in listings.items():
        paths += [folder + name for name in listing.files]
    return paths, list(listings)


def is_live_folder(name: str) -> bool:
    return name.lower().strip("._") not in NOT_LIVE and name.lower() != ".loopstate"


def loop_files_among(names: list[str], nested: bool) -> list[str]:
    """Pick the loop files out of the files in one folder."""
    found = []
    for name in names:
        folded = name.lower()
        if folded.endswith(("-state.md", "_state.md")):
            is_loop_file = True
        elif folded == "state.md":
            is_loop_file = not nested or POLICY_FILE in names
        elif nested:  # there, `loop.md` is more often a page or a slash command
            is_loop_file = name == POLICY_FILE
        else:
            is_loop_file = folded in _AT_ROOT
        if is_loop_file:
            found.append(name)
    return sorted(found)


def _walk(site: Site, known: dict[str, Listing]) -> dict[str, Listing]:
    """List the live folders.

    It goes a level at a time, so that one call of git judges all of a level's new folders.
    """
    listings: dict[str, Listing] = {}
    level = [""]
    while level:
        new_folders = []
        for folder in level:
            old = known.get(folder)
            listing = listings[folder] = _listing(f"{site.root}/{folder}", bool(folder), old)
            if listing is not old:
                unseen = set(listing.folders) - set(old.folders if old else ())
                new_folders += [folder + name for name in sorted(unseen)]
        for path in _ignored(site, new_folders):
            parent, slash, name = path.rpartition("/")
            listings[parent + slash].ignored.append(name)
        level = [f"{folder}{name}/" for folder in level for name in listings[folder].live_folders]
    return listings


def _listing(path: str, nested: bool, old: Listing | None) -> Listing:
    changed = files.changed_at(path)
    if old and old.changed == changed:
        if not old.ignore_changed or old.ignore_changed == files.changed_at(path + ".gitignore"):
            return old
        raise _IgnoreRulesChanged
    # Every grant changes the root, so remembering its ctime would only rewrite the cache.
    is_settled = nested and changed < time.time_ns() - _SETTLED_NS
    listing = _scan(path, nested, changed if is_settled else _UNSETTLED)
    if old:
        if old.ignore_changed != listing.ignore_changed:
            raise _IgnoreRulesChanged
        listing.ignored = [name for name in old.ignored if name in listing.folders]
    return listing


def _scan(path: str, nested: bool, changed: int) -> Listing:
    try:
        entries = list(os.scandir(path))
    except OSError:
        if not nested:
            raise
        entries = []
    listing = Listing(changed)
    names = {entry.name.lower() for entry in entries}
    if ".gitignore" in names:
        listing.ignore_changed = files.changed_at(path + ".gitignore")
    if nested and (".git" in names or "pyvenv.cfg" in names):
        return listing  # another repository, a worktree or an environment
    folders = {entry.name for entry in entries if entry.is_dir(follow_symlinks=False)}
    listing.folders = sorted(filter(is_live_folder, folders))
    listing.files = loop_files_among([e.name for e in entries if e.name not in folders], nested)
    return listing


def _ignored(site: Site, folders: list[str]) -> list[str]:
    if not folders or not site.git_dir:
        return []
    from loopstate.system.git import complaint, git

    names = os.fsencode("\0".join(f"./{folder}" for folder in folders))
    result = git(site.root, "check-ignore", "--no-index", "--stdin", "-z", input=names, check=False)
    if result.returncode not in (0, 1):  # 1 says that none is ignored
        raise LoopstateError(f"git cannot say which folders it ignores: {complaint(result)}")
    return [os.fsdecode(name).removeprefix("./") for name in result.stdout.split(b"\0") if name]

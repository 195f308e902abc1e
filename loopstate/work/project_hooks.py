"""The project's own git hooks, which must run for us as they do for its people."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from loopstate.guard.hook_files import projects_hooks_path
from loopstate.model.clock import HOUR
from loopstate.model.site import Site
from loopstate.system.files import make_folder
from loopstate.system.git import Completed, git, git_text, identity
from loopstate.system.trees import fields

SIGNING_TIMEOUT = 120  # seconds; a prompt for the key's passphrase may wait for ever
_HUSKYS_SHIMS = "_"  # they call the scripts of the folder above


def environment() -> dict[str, str]:
    """Return loopstate's variables, each set to nothing.

    Hooks and tests may use loopstate themselves, and must not act as this loop.
    """
    return {name: "" for name in os.environ if name.startswith("LOOPSTATE_")}


def git_with_hooks(
    site: Site, worktree: str, *args: str, timeout: float = HOUR, withheld: Iterable[str] = ()
) -> Completed:
    """Run git with the project's hooks.

    Its messages are in the user's language, so only its exit code may be read.
    """
    options = (*identity(worktree), *_hooks_path(site))
    env = environment() | {"LC_ALL": os.environ.get("LC_ALL", ""), "GIT_EDITOR": ":"}
    env |= dict.fromkeys(withheld, "")
    return git(worktree, *options, *args, check=False, timeout=timeout, env=env)


def run(
    site: Site,
    worktree: str,
    name: str,
    *args: str,
    timeout: float = HOUR,
    withheld: Iterable[str] = (),
) -> Completed:
    """Run one of the project's hooks. It succeeds if there is no such hook."""
    command = ("hook", "run", "--ignore-missing", name, "--", *args)
    return git_with_hooks(site, worktree, *command, timeout=timeout, withheld=withheld)


def _hooks_path(site: Site) -> tuple[str, ...]:
    """Return the options by which git finds the hooks from any worktree.

    A path such as `.git/hooks` leads nowhere from another worktree.
    """
    setting = _relative_setting(site)
    if setting and not _is_in_the_tree(setting):
        return ("-c", f"core.hooksPath={site.root_top}/{setting}")
    return ()


def signs_commits(worktree: str) -> bool:
    """Say whether the user has git sign commits.

    `git commit-tree` does not read this setting by itself.
    """
    return git_text(worktree, "config", "--type=bool", "commit.gpgSign", check=False) == "true"


def copy_into(site: Site, worktree: str) -> None:
    """Copy the untracked files of the hooks' folder into a new worktree.

    A relative `core.hooksPath` names a folder of each worktree. Its untracked files, such as
    husky's shims, are missing from a new one, and git would then skip the hooks without a word.
    """
    folder = _relative_setting(site)
    if not folder or not _is_in_the_tree(folder):
        return
    if os.path.basename(folder) == _HUSKYS_SHIMS:
        folder = os.path.dirname(folder) or folder
    for name in _untracked(site.root_top, folder):
        original, copy = Path(site.root_top, name), Path(worktree, name)
        if original.is_file() and not os.path.lexists(copy):
            make_folder(str(copy.parent), inside=worktree)
            shutil.copy(original, copy)
    _hide_copies(worktree, folder)


def _hide_copies(worktree: str, folder: str) -> None:
    """Make git ignore the copied hooks, which it must not take for the run's work."""
    visible = _untracked(worktree, folder, "--exclude-standard")
    if not visible:
        return
    ignore_file = f"{folder}/.gitignore"
    is_tracked = git_text(worktree, "ls-files", "--", ignore_file)
    with Path(worktree, ignore_file).open("a", errors="surrogateescape") as file:
        for name in (ignore_file, *visible):
            file.write(f"\n{name.removeprefix(folder)}\n")
    if is_tracked:
        git(worktree, "update-index", "--skip-worktree", "--", ignore_file)


def _untracked(worktree: str, folder: str, *options: str) -> list[str]:
    listing = ("--literal-pathspecs", "ls-files", "-z", "--others", *options, "--", folder)
    return fields(git(worktree, *listing).stdout)


def _relative_setting(site: Site) -> str:
    setting = projects_hooks_path(site)
    if not setting or os.path.isabs(setting):
        return ""
    return os.path.normpath(setting)


def _is_in_the_tree(path: str) -> bool:
    return path.split("/")[0] not in (".", "..", ".git")

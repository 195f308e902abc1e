"""Put the guard into git's hooks, ahead of those that are there. Only git's own folder is written.

A folder that core.hooksPath names may be tracked, shared by other repositories, written anew by
husky, or missing from a linked worktree. So a folder of ours stands in front of that one.
"""

from __future__ import annotations

import itertools
import os
import re

from loopstate.guard import hook_scripts
from loopstate.model.errors import LoopstateError
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.read.cache import digest
from loopstate.repository.files import Repository
from loopstate.system import files, pre_commit
from loopstate.system.file_locks import Flock
from loopstate.system.git import git, settings

_SHELL_HEADER = re.compile(rb"#![ \t]*\S*/(?:env +)?(?:sh|bash|dash)(?: [^\r\n]*)?\n")
_ALWAYS_FORWARDED = (
    "applypatch-msg", "pre-applypatch", "post-applypatch", "prepare-commit-msg", "commit-msg",
    "post-commit", "pre-rebase", "post-checkout", "post-merge", "post-rewrite", "pre-auto-gc",
    "pre-receive", "update", "post-receive", "post-update", "sendemail-validate",
    "p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit",
)  # fmt: skip
# git starts the first two very often, and leaves a job to the others if they merely exist.
_FORWARDED_IF_PRESENT = (
    "reference-transaction", "post-index-change", "push-to-checkout", "proc-receive",
)  # fmt: skip


class HookFile(Record):
    """A file that git runs, and that starts the guard."""

    path: str
    is_new: bool = False
    has_changed: bool = False


def install(site: Site) -> list[HookFile]:
    with Flock(site.state_dir, "hooks.lock"):
        files.make_folder(f"{site.git_dir}/{hook_scripts.FOLDER}", inside=site.git_dir)
        _write(f"{site.git_dir}/{hook_scripts.GUARD_FILE}", hook_scripts.GUARD)
        projects = _projects_folder(site)
        if projects:
            return _install_in_front(site, projects)
        files.remove(f"{site.git_dir}/{_setting_file(site)}")  # git skips a missing include
        folder = f"{site.git_dir}/hooks"
        files.make_folder(folder, inside=site.git_dir)
        return [_add_to(folder, hook, hook_scripts.alone(hook)) for hook in hook_scripts.COMMANDS]


def restore(repo: Repository) -> None:
    """Put the guard back before a loop starts work, if `init` installed it and it is displaced."""
    site = repo.site
    if not site.git_dir or not os.path.exists(f"{site.git_dir}/{hook_scripts.GUARD_FILE}"):
        return
    try:
        install(site)
    except (LoopstateError, OSError) as error:
        repo.warn(
            f"git's hooks may not start the guard ({error}). Run `loopstate init --git-hooks`."
        )


def projects_hooks_path(site: Site) -> str:
    """Return what core.hooksPath would be without our folder in front, or ""."""
    for folder in reversed(settings(site.root, "core.hooksPath", "path")):
        if not folder.endswith(f"/{hook_scripts.FOLDER}"):
            return folder
    return ""


def _projects_folder(site: Site) -> str | None:
    """Return the folder that ours must stand in front of.

    None if git's usual one can take the guard.
    """
    usual = f"{site.git_dir}/hooks"
    chosen = projects_hooks_path(site)
    if chosen and os.path.normpath(chosen) != usual:
        return os.path.join(site.root_top, chosen)
    awaits_husky = os.path.isdir(f"{site.root_top}/.husky")  # the next `npm install` sets the path
    if awaits_husky or os.path.islink(usual):
        return usual
    return None


def _install_in_front(site: Site, projects: str) -> list[HookFile]:
    ours = f"{site.git_dir}/{hook_scripts.FOLDER}"
    present = [hook for hook in _FORWARDED_IF_PRESENT if os.path.exists(f"{projects}/{hook}")]
    for hook in (*_ALWAYS_FORWARDED, *present):
        if not os.path.lexists(f"{ours}/{hook}"):
            _write(f"{ours}/{hook}", hook_scripts.forwarding(hook))
    added = [_add_to(ours, hook, hook_scripts.forwarding(hook)) for hook in hook_scripts.COMMANDS]
    if settings(site.root, "core.hooksPath", "path")[-1:] != [ours]:
        _point_git_at(site, ours)
    return added


def _point_git_at(site: Site, folder: str) -> None:
    """Set core.hooksPath by an include, which leaves the value that husky and people set.

    Its condition ends it in a clone that is moved or mounted elsewhere. There our path would be
    dead, and none of the project's hooks would run.
    """
    name = _setting_file(site)
    git(site.root, "config", "--file", f"{site.git_dir}/{name}", "core.hooksPath", folder)
    pattern = re.sub(r"[\\*?[]", r"\\\g<0>", site.git_dir or "")
    keys = [f"includeIf.gitdir:{each}.path" for each in (pattern, f"{pattern}/worktrees/")]
    for key in keys:  # written anew, so as to come after the project's value
        git(site.root, "config", "--local", "--unset-all", key, f"^{name}$", check=False)
        git(site.root, "config", "--local", "--add", key, name)


def _setting_file(site: Site) -> str:
    return f"{hook_scripts.FOLDER}/config-{digest(site.git_dir or '')[:12]}"


def _add_to(folder: str, hook: str, fresh_script: str) -> HookFile:
    path = f"{folder}/{hook}"
    if pre_commit.is_its_hook(path):
        path += pre_commit.EARLIER_HOOK_SUFFIX
    if not os.path.lexists(path):
        _write(path, fresh_script)
        return HookFile(path, is_new=True)
    content = b""
    if os.path.isfile(path) and os.access(path, os.X_OK):
        content = files.read_bytes(path) or b""
    if hook_scripts.GUARD_FILE.encode() in content:
        return HookFile(path)
    header = _SHELL_HEADER.match(content)
    if header and not os.path.islink(path):
        rest = content[header.end() :]
        files.splice(path, lambda _: header[0] + hook_scripts.CALL.encode() + rest)
    else:
        _write(path, hook_scripts.before_kept(hook, _set_aside(path, hook)))
    return HookFile(path, has_changed=True)


def _set_aside(path: str, hook: str) -> str:
    """Move a hook that we cannot edit to a folder beside its own, and return that folder's name.

    A hook may go by its own name, its depth or its neighbours, so all three stay as they were.
    """
    folder = os.path.dirname(path)
    names = (f"hooks.kept-{number}" for number in itertools.count(1))
    name = next(name for name in names if not os.path.lexists(f"{folder}/../{name}/{hook}"))
    kept = f"{os.path.dirname(folder)}/{name}"
    files.make_folder(kept, inside=os.path.dirname(folder))
    for neighbour in os.listdir(folder):
        is_needed = neighbour not in hook_scripts.COMMANDS and not neighbour.endswith(".sample")
        if is_needed and not os.path.lexists(f"{kept}/{neighbour}"):
            os.symlink(f"../{os.path.basename(folder)}/{neighbour}", f"{kept}/{neighbour}")
    os.rename(path, f"{kept}/{hook}")
    return name


def _write(path: str, script: str) -> None:
    files.splice(path, lambda _: script.encode())
    if not os.access(path, os.X_OK):
        os.chmod(path, os.stat(path).st_mode | 0o111)

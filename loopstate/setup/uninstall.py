"""Take our hooks and the listing out of a clone, and give the person's own back as they were."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import shutil
from functools import partial

from loopstate.agents import command_hooks
from loopstate.agents.adapter import adapter_for, hook_path
from loopstate.agents.readings import items, mapping, text
from loopstate.guard import hook_scripts, hook_state
from loopstate.model.errors import LoopstateError
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.model.terms import AgentName
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.setup import hooks
from loopstate.setup.service import lifecycle
from loopstate.system import files, pre_commit
from loopstate.system.git import git


class Uninstalled(Record):
    root: str
    removed: list[str] = []  # paths from the root
    restored: list[str] = []
    unlisted: bool = False
    to_do: list[str] = []


def uninstall(repo: Repository) -> Uninstalled:
    site = repo.site
    for lease in views.look_anyway(repo, lambda transaction: transaction.ledger.runs):
        raise LoopstateError(
            f"{lease.holder} is running, and would go on unguarded. "
            f"Wait for it, or run `loopstate cancel {lease.holder}`."
        )
    result = Uninstalled(site.root)
    try:
        root = lifecycle.listed_root(site)
        if root:
            lifecycle.remove(root)
            result.unlisted = True
    except LoopstateError as error:
        raise LoopstateError(f"nothing is uninstalled: {error}") from None
    undo = _Undo(site, result)
    for agent in AgentName:
        undo.agent_hooks(agent)
    if site.git_dir:
        undo.git_hooks()
    return result


class _Undo:
    def __init__(self, site: Site, result: Uninstalled) -> None:
        self._site = site
        self._result = result

    def _put(self, path: str, content: bytes | None) -> None:
        """Give a file its earlier content or, with None, remove it."""
        if content == files.read_bytes(path):
            return
        files.splice(path, lambda _: content)
        names = self._result.removed if content is None else self._result.restored
        names.append(files.path_from(self._site.root, path))

    def agent_hooks(self, agent: AgentName) -> None:
        site, adapter = self._site, adapter_for(agent)
        path, copy = hook_path(agent, site.top, site.root), hooks.settings_before(site, agent)
        content, before = files.read_bytes(path), files.read_bytes(copy)
        if content is None:
            return
        try:
            if before is not None and adapter.with_hooks(before) == content:
                # An earlier release's hooks may be in the copy too.
                self._put(path, _without_ours(before, agent))
            elif content == adapter.with_hooks(None) or "loopstate" in os.path.basename(path):
                self._put(path, None)
                with contextlib.suppress(OSError):  # unless there is more in them
                    os.removedirs(os.path.dirname(path))
            else:
                self._put(path, _without_ours(content, agent))
        except (ValueError, RecursionError):
            pass  # it is no JSON, so the agent does not read it either
        if f"loopstate hook {agent}".encode() in (files.read_bytes(path) or b""):
            name = files.path_from(site.root, path)
            self._result.to_do.append(f"take the hooks that call loopstate out of {name} by hand.")
        files.remove(copy)

    def git_hooks(self) -> None:
        site = self._site
        for hook in hook_scripts.COMMANDS:
            for suffix in ("", pre_commit.EARLIER_HOOK_SUFFIX):
                self._git_hook(f"{site.git_dir}/hooks/{hook}{suffix}", hook)
        for kept in glob.glob(f"{glob.escape(site.git_dir or '')}/hooks.kept-*"):
            if not set(os.listdir(kept)) & hook_scripts.COMMANDS.keys():
                _remove_links_in(kept)
        self._forget_our_folder()
        lefthook = hook_state.lefthook_config(site.root_top)
        if lefthook:
            content = files.read_bytes(lefthook) or b""
            for ending in (b"\r\n", b"\n"):
                content = content.replace(hooks.LEFTHOOK_RC.encode().replace(b"\n", ending), b"")
            self._put(lefthook, content)
            if hook_scripts.GUARD_FILE.encode() in content:
                self._result.to_do.append(f"take loopstate's guard out of {lefthook} by hand.")
        shutil.rmtree(site.program_folder, ignore_errors=True)

    def _git_hook(self, path: str, hook: str) -> None:
        """Undo what `guard/hook_files.py` has done to one hook."""
        content = files.read_bytes(path) if os.path.isfile(path) else None
        if not content or hook_scripts.CALL.encode() not in content:
            return
        kept = re.search(r"hooks\.kept-\d+", os.fsdecode(content))
        earlier = f"{self._site.git_dir}/{kept[0]}/{hook}" if kept else ""
        if kept and content == hook_scripts.before_kept(hook, kept[0]).encode():
            if os.path.lexists(earlier):
                os.replace(earlier, path)
                self._result.restored.append(files.path_from(self._site.root, path))
            else:
                self._put(path, None)
        elif content == hook_scripts.alone(hook).encode():
            self._put(path, None)
        else:
            self._put(path, content.replace(hook_scripts.CALL.encode(), b""))

    def _forget_our_folder(self) -> None:
        """Remove the guard, and the settings that put our folder in front of the project's."""
        site, ours = self._site, f"^{re.escape(hook_scripts.FOLDER)}/"
        config = partial(git, site.root, "config", "--local", check=False)
        keys = config("-z", "--name-only", "--get-regexp", r"^includeif\..*\.path$", ours).stdout
        for key in set(os.fsdecode(keys).split("\0")) - {""}:
            config("--unset-all", key, ours)
        folder = f"{site.git_dir}/{hook_scripts.FOLDER}"
        if not os.path.isdir(folder):
            return
        for name in os.listdir(folder):  # another tool may have installed its hook in ours
            content = files.read_bytes(f"{folder}/{name}") or b""
            is_ours = (
                name.startswith("config-") or content == hook_scripts.forwarding(name).encode()
            )
            if is_ours or name == os.path.basename(hook_scripts.GUARD_FILE):
                files.remove(f"{folder}/{name}")
        if os.listdir(folder):
            self._result.to_do.append(f"git no longer runs another tool's hooks in {folder}.")
        else:
            os.rmdir(folder)
        self._result.removed.append(
            files.path_from(site.root, f"{site.git_dir}/{hook_scripts.GUARD_FILE}")
        )


def _remove_links_in(folder: str) -> None:
    for entry in os.scandir(folder):
        if entry.is_symlink():
            os.unlink(entry.path)
    if not os.listdir(folder):
        os.rmdir(folder)


def _without_ours(content: bytes, agent: AgentName) -> bytes:
    """Take our hooks out of an agent's settings. A command that the person has changed stays."""
    if b"loopstate hook" not in content:
        return content

    def is_ours(hook: object) -> bool:
        line = text(mapping(hook).get("command"))
        is_a_shell_line = line.startswith("command -v loopstate >/dev/null || ")
        return line == f"loopstate hook {agent}" or (is_a_shell_line and f"hook {agent};" in line)

    before = command_hooks.settings_in(content)
    events = {}
    for event, groups in before.get("hooks", {}).items():
        kept = []
        for group in items(groups):
            listed = items(mapping(group).get("hooks"))
            others = [hook for hook in listed if not is_ours(hook)]
            if others == listed:
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        if kept or not items(groups):
            events[event] = kept or groups
    if events == before.get("hooks", {}):
        return content
    after = before | {"hooks": events}
    if not events:
        del after["hooks"]
    return json.dumps(after, indent=2, ensure_ascii=False).encode() + b"\n"

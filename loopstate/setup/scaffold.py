"""Write the loop files from the templates. What exists is kept, and at most added to."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path

from loopstate.model import names
from loopstate.model.errors import LoopstateError
from loopstate.model.names import PATTERNS, PRIORITY_STACK, Pattern
from loopstate.model.text_lines import split_lines
from loopstate.repository.files import Repository
from loopstate.setup.templates import render
from loopstate.store.log_lines import HEADER
from loopstate.system.files import read_bytes, splice

_AGENT_HOOK = "loopstate hook claude-code"
_AGENT_EVENTS = {
    "PreToolUse": "Edit|Write|MultiEdit|NotebookEdit",
    "UserPromptSubmit": None,
    "Stop": None,
}


def local_zone() -> str:
    from tzlocal import get_localzone_name

    from loopstate.read.values.zones import zone_named

    try:
        name = get_localzone_name()
    except (LookupError, ValueError, OSError):
        return "UTC"
    return zone_named((name or "").removeprefix("Etc/")) or zone_named(name or "") or "UTC"


class Scaffold:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self.done: dict[str, str] = {}  # each file: "created", "extended" or "kept"

    def loop_files(self, asked: list[str], timezone: str) -> None:
        self._repo.project.require_sound()
        known, paths = self._repo.policy.loops, {path.lower() for path in self._repo.reader.paths}
        standard = [id for id in known if id in PATTERNS]
        ids = [
            id for id in PATTERNS if id in (asked + standard or ([] if known else PRIORITY_STACK))
        ]
        stated = known | self._repo.policy.undeclared
        uncapped = [id for id in ids if stated[id].daily_tokens is None]
        new = [id for id in ids if id in asked and not stated[id].declared]

        def tables(shown: list[str]) -> dict[str, list[Pattern]]:
            # A cap goes in the budget file if we write that, and otherwise beside its loop.
            beside = [id for id in shown if id in uncapped and names.BUDGET_FILE in paths]
            return {
                "patterns": [PATTERNS[id] for id in shown],
                "uncapped": [PATTERNS[id] for id in beside],
            }

        whole = render(names.POLICY_FILE, timezone=timezone, **tables(ids))
        self._write(names.POLICY_FILE, whole, render("more-loops.md", **tables(new)) if new else "")
        if uncapped or names.BUDGET_FILE in paths:
            self._write(names.BUDGET_FILE, render(names.BUDGET_FILE, **tables(uncapped)))
        self._write(names.STATE_FILE, render(names.STATE_FILE))
        for id in ids:
            if (name := stated[id].notes_file) != names.STATE_FILE:
                self._write(name, render("loop-state.md", id=id, name=PATTERNS[id].name))
        self._write(names.LOG_FILE, HEADER.decode())
        union = f"{self._repo.log.name} merge=union\n"
        self._write(".gitattributes", union, union)

    def agents_md(self) -> None:
        section = render("AGENTS.md")
        self._write("AGENTS.md", section, "\n" + section, unless=section.partition("\n")[0])

    def claude_hook(self) -> None:
        name = ".claude/settings.json"

        def change(data: bytes | None) -> bytes | None:
            try:
                settings = json.loads(data.decode("utf-8-sig")) if data and data.strip() else {}
                hooks = settings.setdefault("hooks", {})
                missing = [e for e in _AGENT_EVENTS if _AGENT_HOOK not in json.dumps(hooks.get(e))]
                for event in missing:
                    matcher = {"matcher": _AGENT_EVENTS[event]} if _AGENT_EVENTS[event] else {}
                    command = {"type": "command", "command": _AGENT_HOOK}
                    hooks.setdefault(event, []).append({**matcher, "hooks": [command]})
            except (ValueError, AttributeError) as error:
                line = getattr(error, "lineno", 1)
                raise LoopstateError(
                    f"{name}:{line}: cannot add to these settings ({error}). Repair them first."
                ) from None
            return (
                json.dumps(settings, indent=2, ensure_ascii=False).encode() + b"\n"
                if missing
                else data
            )

        self._change(name, change)

    def git_hooks(self) -> None:
        from loopstate.system.git import git_text

        site = self._repo.site
        if not site.top:
            raise LoopstateError(f"{site.root} is not in a git repository, so it has no hooks.")
        folder = os.path.join(site.top, git_text(site.top, "rev-parse", "--git-path", "hooks"))
        for hook, command in (
            ("pre-commit", "guard --staged"),
            ("pre-merge-commit", "guard --staged"),
            ("pre-push", "hook pre-push"),
        ):
            name = os.path.relpath(f"{folder}/{hook}", site.root)
            self._write(name, render("git-hook.sh", command=command))
            if self.done[name] == "created":
                os.chmod(site.path(name), 0o755)
            elif b"loopstate" not in Path(site.path(name)).read_bytes():
                self._repo.warnings.append(
                    f"{name} is someone else's hook. Add `loopstate {command}` to it."
                )

    def _write(self, name: str, text: str, addition: str = "", unless: str = "") -> None:
        def change(data: bytes | None) -> bytes:
            if data is None:
                return text.encode()
            if not addition or (unless or addition).strip().encode() in data:
                return data
            ending = split_lines(data)[2]
            return (
                data
                + ending * (not data.endswith(ending))
                + addition.encode().replace(b"\n", ending)
            )

        self._change(self._repo.reader.spelled(name), change)

    def _change(self, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        before = read_bytes(path := self._repo.site.path(name))
        splice(path, change)
        self.done[name] = (
            "created" if before is None else "kept" if read_bytes(path) == before else "extended"
        )

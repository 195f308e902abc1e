"""Whether git's hooks really start the guard in this worktree, by `init`'s doing or a person's."""

from __future__ import annotations

import os
import re
import shutil

from loopstate.guard import hook_scripts
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.system import files, pre_commit
from loopstate.system.git import git_text

_COMMIT_GUARD = rb"\bloopstate guard\b|\bid: *[\"']?loopstate-guard(?![\w-])"
_PUSH_GUARD = rb"\bloopstate hook pre-push\b|\bid: *[\"']?loopstate-guard-push\b"
_INSTALL = "run `loopstate init --git-hooks`"


class GuardState(Record):
    installed: bool
    message: str
    fixes: list[str] = []


def guard_state(site: Site) -> GuardState | None:
    """Find out whether git's hooks start the guard. Return None outside git."""
    if not site.top:
        return None
    folder = os.path.join(site.top, git_text(site.top, "rev-parse", "--git-path", "hooks"))
    texts = {hook: _text_run_by(site, f"{folder}/{hook}") for hook in hook_scripts.COMMANDS}
    lacking = [hook for hook, text in texts.items() if not _starts_guard(site, hook, text)]
    if len(lacking) == len(texts):
        return GuardState(False, "git's hooks do not judge a loop's commits or pushes", [_INSTALL])
    if lacking:
        return GuardState(
            False, f"git's hooks lack the guard in {' and '.join(lacking)}", [_INSTALL]
        )
    is_ours = any(hook_scripts.GUARD_FILE.encode() in text for text in texts.values())
    if is_ours and not shutil.which("loopstate") and not _has_program(site):
        return GuardState(False, "git's hooks cannot find loopstate", [_INSTALL])
    return GuardState(True, "git's hooks judge a loop's commits and pushes")


def lefthook_config(top: str) -> str | None:
    for name in ("lefthook", ".lefthook", ".config/lefthook"):
        for extension in ("yml", "yaml", "json", "jsonc", "toml"):
            if os.path.isfile(f"{top}/{name}.{extension}"):
                return f"{top}/{name}.{extension}"
    return None


def _text_run_by(site: Site, path: str) -> bytes:
    """Read a hook, with the files that a hook manager runs from it. Comments are left out."""
    if not os.path.isfile(path) or not os.access(path, os.X_OK):
        return b""
    text = files.read_bytes(path) or b""
    folder, hook = os.path.split(path)
    further = None
    if pre_commit.is_its_hook(path):
        text += _text_run_by(site, path + pre_commit.EARLIER_HOOK_SUFFIX)
        further = f"{site.top}/{pre_commit.CONFIG_FILE}"
    elif b"call_lefthook" in text:
        further = lefthook_config(site.top or "")
    elif os.path.basename(folder) == "_":  # husky's
        further = f"{os.path.dirname(folder)}/{hook}"
    if further:  # lefthook's `rc` counts only once it is in the hook itself
        text += (files.read_bytes(further) or b"").replace(hook_scripts.GUARD_FILE.encode(), b"")
    return re.sub(rb"(?m)^[ \t]*#.*", b"", text)


def _starts_guard(site: Site, hook: str, text: bytes) -> bool:
    guard_file = hook_scripts.GUARD_FILE
    if guard_file.encode() in text and os.path.exists(f"{site.git_dir}/{guard_file}"):
        return True
    return bool(re.search(_PUSH_GUARD if hook == "pre-push" else _COMMIT_GUARD, text))


def _has_program(site: Site) -> bool:
    return os.access(f"{site.program_folder}/loopstate", os.X_OK)

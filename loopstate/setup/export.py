"""Entries for other schedulers. They only wake loopstate; the gate still decides."""

from __future__ import annotations

import os

from loopstate.inbox import notifier
from loopstate.model.errors import LoopstateError
from loopstate.model.record import Record
from loopstate.model.word import Word
from loopstate.repository.files import Repository
from loopstate.setup.schedulers import cron, entries, github_actions, systemd
from loopstate.system.files import make_folder, splice


class ExportTarget(Word):
    CRON = "cron"
    SYSTEMD = "systemd"
    GITHUB = "github"


_TO_NOTIFY = {
    ExportTarget.CRON: "set it in the crontab, above this line",
    ExportTarget.SYSTEMD: "set it in loopstate-.service.d/notify.conf, beside the units",
    ExportTarget.GITHUB: "add it to the repository's secrets, under that name",
}


class Exported(Record):
    folder: str | None  # where the files were written, if they were
    files: dict[str, str]  # the text of each, by name


def export(
    repo: Repository, scheduler: ExportTarget, folder: str | None, action: str | None
) -> Exported:
    """Make a scheduler's entries, and write them if they have a folder.

    `action` says where GitHub finds loopstate's action.
    """
    if scheduler == ExportTarget.CRON:
        files = cron.files(repo)
    elif scheduler == ExportTarget.SYSTEMD:
        files = systemd.files(repo)
    else:
        files = github_actions.files(repo, action or github_actions.LOCAL_ACTION)
        folder = folder or os.path.join(repo.site.top or repo.site.root, ".github", "workflows")
    if not files:
        raise LoopstateError(
            "no loop has both a cadence and a `command` or an `agent` in LOOP.md's front matter"
        )
    if not repo.policy.notify and notifier.is_set_up(repo):
        repo.warn(
            f"this shell's LOOPSTATE_NOTIFY is a secret, so it is left out: {_TO_NOTIFY[scheduler]}"
        )
    if scheduler != ExportTarget.GITHUB:
        for warning in entries.what_may_vanish():
            repo.warn(warning)
    if folder:
        for name, text in files.items():
            _create(os.path.join(folder, name), text.encode())
    return Exported(folder, files)


def _create(path: str, content: bytes) -> None:
    """Write a new file.

    People may edit what we export, so only a workflow that shows no edit is overwritten.
    """

    def unless_different(old: bytes | None) -> bytes:
        if old is not None and old != content and not github_actions.is_unedited(old):
            raise LoopstateError(f"{path} exists, and differs. Delete it to export it again.")
        return content

    make_folder(os.path.dirname(os.path.realpath(path)), inside=None)
    splice(path, unless_different)

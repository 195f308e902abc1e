"""One crontab line, which runs `tick` every minute."""

from __future__ import annotations

import shlex

from loopstate.repository.files import Repository
from loopstate.setup.schedulers import entries


def files(repo: Repository) -> dict[str, str]:
    entries.require_exportable(repo)
    words = [
        "env",
        entries.path_setting(),
        *entries.own_command(),
        "tick",
        "--root",
        repo.site.root,
    ]
    command = " ".join(_quoted(word) for word in words)
    return {"crontab": f"{entries.MARK}\n* * * * * {command}\n"}


def _quoted(word: str) -> str:
    """cron turns a bare % into a newline. Outside quotes, the escaped one is safe in any cron."""
    parts = word.split("%")
    for index, part in enumerate(parts):
        if part:
            parts[index] = shlex.quote(part)
    return "\\%".join(parts)

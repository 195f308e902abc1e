"""One crontab line, which runs `tick` every minute."""

from __future__ import annotations

import os
import shlex

from loopstate.model.errors import LoopstateError
from loopstate.repository.files import Repository
from loopstate.setup.schedulers import entries
from loopstate.system.files import make_private_folder, replace

_LONGEST_LINE = 998  # bytes; crontab refuses more


def files(repo: Repository) -> dict[str, str]:
    entries.require_exportable(repo)
    command = [*entries.own_command(), "tick", "--root", repo.site.root]
    words = ["env", entries.path_setting(), *command]
    line = _line(words)
    if not _fits(line):
        line = _line_through_script(repo, words)
    return {"crontab": f"{entries.MARK}\n{line}\n"}


def _line_through_script(repo: Repository, words: list[str]) -> str:
    """Put a long command in a script, and give the line that runs it.

    No folder of PATH can be left out, since a loop's command may need any of them.
    """
    script = f"{repo.site.state_dir}/cron.sh"
    line = _line(["/bin/sh", script])
    if not _fits(line):
        raise LoopstateError(
            f"this folder's path is too long for a crontab line of {_LONGEST_LINE} bytes. "
            "Move the repository, or use `export systemd` or `daemon`."
        )
    make_private_folder(repo.site.state_dir)
    replace(script, os.fsencode(f'{entries.MARK}\nexec {shlex.join(words)} "$@"\n'))
    repo.warn(f"the command is too long for cron, so it is in {script}, which the line runs")
    return line


def _line(words: list[str]) -> str:
    return "* * * * * " + " ".join(_quoted(word) for word in words)


def _fits(line: str) -> bool:
    return len(os.fsencode(line)) <= _LONGEST_LINE


def _quoted(word: str) -> str:
    """Quote a word for a crontab.

    cron turns a bare % into a newline. Outside quotes, the escaped one is safe in any cron.

    Some crons make one backslash of two, so an empty pair of quotes follows each.
    """
    parts = word.split("%")
    for index, part in enumerate(parts):
        if part:
            parts[index] = shlex.quote(part).replace("\\", "\\''")
    return "\\%".join(parts)

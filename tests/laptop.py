"""A machine with several repositories, and stand-ins for its agents, services and desktop."""

import json
import os
import shutil
from pathlib import Path

from harness import Repo, epoch

LOGS_ITS_CALL = """#!/bin/sh
{{ printf '%s' "${{0##*/}}"; printf '\\t%s' "$@" | tr '\\n' ' '; echo; }} >> {calls}
"""


class Laptop:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.settings_file = Path(os.environ["XDG_CONFIG_HOME"], "loopstate/machine.yaml")
        self.state = Path(os.environ["XDG_STATE_HOME"], "loopstate")
        self.roots = []
        self.anywhere = Repo(folder / "home")
        self.bin = folder / "stand-ins"
        for each in (self.bin, self.anywhere.root, self.settings_file.parent):
            each.mkdir(parents=True)
        for name in ("git", "cat", "sleep", "tr", "touch", "rm", "sh", "ls", "wc", "ps"):
            (self.bin / name).symlink_to(shutil.which(name))
        for name in ("systemctl", "launchctl", "notify-send", "osascript"):
            self.program(name, LOGS_ITS_CALL.format(calls=folder / "calls"))
        monkeypatch.setenv("PATH", str(self.bin))
        monkeypatch.setenv("HOME", str(self.anywhere.root))
        monkeypatch.delenv("LOOPSTATE_NOTIFY", raising=False)

    def __call__(self, *args, **options):
        return self.anywhere(*args, **options)

    def program(self, name, script):
        (self.bin / name).write_text(script)
        (self.bin / name).chmod(0o755)

    def calls(self, name):
        lines = self._lines("calls")
        return [line.split("\t")[1:] for line in lines if line.startswith(f"{name}\t")]

    def ran(self):
        return self._lines("ran")

    def _lines(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def repo(self, name, loops=("job",), top="", listed=True, **settings):
        """Make a repository of hourly loops that only leave a mark, unless settings say more."""
        mark = f"echo {name}/$LOOPSTATE_LOOP >> {self.folder}/ran"
        usual = {"cadence": "1h", "level": "L1"} | (
            {} if "agent" in settings else {"command": mark}
        )
        repo = Repo(self.folder / name)
        declared = json.dumps(dict.fromkeys(loops, usual | settings))
        repo.write("LOOP.md", f"---\n{top}\npriority: {list(loops)}\nloops: {declared}\n---\n")
        repo.write("loop-run-log.md", "# Log\n")
        repo.git("init", "-q")
        repo.commit()
        if listed:
            self.roots.append(repo.root)
            self.settings()
        return repo

    def settings(self, text=""):
        listed = "".join(f"  - {root}\n" for root in self.roots)
        self.settings_file.write_text(f"{text}\nrepositories:\n{listed}")

    def claude_tells(self, **info):
        """Have the stand-in for Claude Code print this event, and end well."""
        rows = [
            {"type": "rate_limit_event", "rate_limit_info": info, "session_id": "s"},
            {"type": "result", "subtype": "success", "is_error": False, "session_id": "s"},
        ]
        lines = "".join(f"echo '{json.dumps(row)}'\n" for row in rows)
        self.program("claude", f"#!/bin/sh\n{lines}")


def seconds(time):
    return int(epoch(time))

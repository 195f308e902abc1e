"""A `gh` that answers from files. `tests/github/test_real_gh.py` has the real one."""

import json
import os
import shutil
import sys

from github_server import pull_node, review


class StandInGh:
    def __init__(self, folder, monkeypatch):
        """PATH is cut to this folder and the system's tools, so that no real client is found."""
        self._folder = folder
        self._monkeypatch = monkeypatch
        (folder / "bin").mkdir(parents=True)
        for name in ("git", "cat", "sh", "sleep", "touch", "seq", "yes", "ps", "date"):
            os.symlink(shutil.which(name), folder / "bin" / name)
        self.program("loopstate", f'exec {sys.executable} -m loopstate "$@"')
        self.program("gh", f'echo "$1" >> {folder}/calls\nexec cat {folder}/"$1".json')
        monkeypatch.setenv("GH_HOST", "github.localhost")
        monkeypatch.setenv("PATH", str(folder / "bin"))
        monkeypatch.setenv("HOME", str(folder))

    def program(self, name, script):
        path = self._folder / "bin" / name
        path.unlink(missing_ok=True)  # it may be a link to the system's own program
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def main_is(self, conclusion):
        """One reply serves for the list of workflows, and for the list of runs."""
        workflow = {"id": 1, "name": "Tests", "path": "tests.yml", "state": "active"}
        run = {"id": 1, "workflow_id": 1, "event": "push", "status": "completed", "created_at": ""}
        runs = [run | {"conclusion": conclusion}]
        self.reply("api", {"total_count": 1, "workflows": [workflow], "workflow_runs": runs})

    def has_pulls(self, *pulls):
        """The second reply has the state of them all, whichever are asked about."""
        self.reply("pr", list(pulls))
        self.reply("api", {"data": {"nodes": list(pulls)}})

    def hosts_the_repository(self):
        self._monkeypatch.setenv("GH_REPO", "us/app")

    def reply(self, command, value):
        self.hosts_the_repository()
        path = self._folder / f"{command}.json"
        if isinstance(value, dict) and path.exists():
            value = json.loads(path.read_text()) | value
        path.write_text(json.dumps(value))

    @property
    def calls(self):
        path = self._folder / "calls"
        return path.read_text().split() if path.exists() else []


def pull(number, head="a", checks=("SUCCESS",), reviews=(), **more):
    runs = [{"name": f"job {index}", "conclusion": each} for index, each in enumerate(checks)]
    said = [review(f"r{index}", state=each) for index, each in enumerate(reviews)]
    return pull_node(number, runs, said, head) | more

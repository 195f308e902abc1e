"""A real repository with the five standard loops, a scripted agent and a stand-in for `gh`."""

import contextlib
import io
import json
import math
import os
import shutil
import subprocess
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from replay_week import CI, CLEANUP, PULLS, Update, Week

from loopstate.cli.main import main
from loopstate.model.clock import iso
from loopstate.model.names import PATTERNS, PRIORITY_STACK
from loopstate.read.values.schedule import read_schedule

WHEN = {CI: "main-red", PULLS: "open-prs", CLEANUP: "new-commits"}
_AGENT = """
echo "$LOOPSTATE_LOOP $LOOPSTATE_TARGET" >> "$HOME/starts"
test -s "$HOME/fault" || exit 0
cat "$HOME/fault" >&2
exit 1
"""
_PATH = os.environ["PATH"]
_GH = 'exec cat "$HOME/$1.json"'


@dataclass(frozen=True)
class Start:
    at: float
    loop: str
    target: str


class Stage:
    """It takes over this process's environment, so that no real client can be found."""

    def __init__(self, folder: Path, week: Week) -> None:
        self._home = folder
        self._root = folder / "repo"
        self._week = week
        self._commits = [event.lasts.start for event in week.events if event.loop == CLEANUP]
        self._files: dict[str, str] = {}
        self._isolate()
        self._make_repository()

    def _isolate(self) -> None:
        programs = self._home / "bin"
        programs.mkdir(parents=True)
        for name in ("git", "cat"):
            (programs / name).symlink_to(os.path.realpath(shutil.which(name, path=_PATH) or name))
        for name, script in (("claude", _AGENT), ("gh", _GH)):
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        os.environ.clear()
        os.environ.update(PATH=str(programs), HOME=str(self._home), GH_REPO="us/app")
        self._write(".gitconfig", "[user]\nname = Replay\nemail = replay@example.com\n")

    def _make_repository(self) -> None:
        loops = {}
        for name in PRIORITY_STACK:
            pattern = PATTERNS[name]
            loops[name] = {"cadence": pattern.cadence, "level": pattern.level, "command": "claude"}
            if name in WHEN:
                loops[name]["when"] = WHEN[name]
        self._root.mkdir()
        settings = f"---\ngithub: true\nloops: {json.dumps(loops)}\n---\n# Loops\n"
        (self._root / "LOOP.md").write_text(settings)
        self._git("init", "-q", "--initial-branch=main")
        self._commit("LOOP.md")

    def _git(self, *args: str) -> None:
        subprocess.run(["git", *args], cwd=self._root, check=True)

    def _commit(self, name: str) -> None:
        self._git("add", name)
        self._git("commit", "-qm", f"Change {name}")

    def _write(self, name: str, text: str) -> None:
        if self._files.get(name) != text:
            (self._home / name).write_text(text)
            self._files[name] = text

    def move_to(self, now: float) -> None:
        """Make main, GitHub and the provider what they are at this time."""
        while self._commits and self._commits[0] <= now:
            (self._root / "source.txt").write_text(str(self._commits.pop(0)))
            self._commit("source.txt")
        conclusion = "failure" if self._week.is_red(now) else "success"
        pulls = [_pull(*each) for each in self._week.open_pulls(now).items()]
        self._write("api.json", json.dumps(actions_reply(conclusion) | {"data": {"nodes": pulls}}))
        self._write("pr.json", json.dumps(pulls))
        self._write("fault", self._fault(now))

    def _fault(self, now: float) -> str:
        if now in self._week.usage_limit:
            return f"Claude AI usage limit reached|{math.ceil(self._week.usage_limit.end)}\n"
        return "API Error: 529 overloaded_error\n" if now in self._week.outage else ""

    def tick(self, now: float) -> list[Start]:
        self._loopstate("tick", now)
        return self._new_starts(now)

    def cron(self, now: float) -> list[Start]:
        for name, cadence in CADENCES.items():
            if cadence and cadence.latest(now, UTC) == now:
                environment = os.environ | {"LOOPSTATE_LOOP": name}
                subprocess.run(["claude"], env=environment, stderr=subprocess.DEVNULL)
        return self._new_starts(now)

    def resumes_needed(self, now: float) -> int:
        """The loops that a breaker has stopped at any time, or that anything still holds."""
        status = json.loads(self._loopstate("status", now))
        audit = json.loads(self._loopstate("audit", now, "--since=all"))
        stopped = {each["loop"] for each in audit["refusals"] if each["reason"] == "breaker"}
        stopped |= {each["loop"] for each in status["breakers"]}
        return len(stopped | {each["id"] for each in status["loops"] if each["paused"]})

    def _loopstate(self, command: str, now: float, *more: str) -> str:
        argv = [command, "--json", f"--root={self._root}", f"--now={iso(now)}", *more]
        output = io.StringIO()
        errors = (self._home / "errors").open("w")
        with errors, contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
            main(argv)
        if not output.getvalue():
            why = (self._home / "errors").read_text()
            raise SystemExit(f"{command} gave no answer at {iso(now)}: {why}")
        return output.getvalue()

    def _new_starts(self, now: float) -> list[Start]:
        path = self._home / "starts"
        if not path.exists():
            return []
        lines = path.read_text().splitlines()
        path.unlink()
        return [Start(now, *line.split(" ")) for line in lines]


def actions_reply(conclusion: str, commit: str = "") -> dict[str, object]:
    """One reply serves for the list of workflows, and for the list of runs."""
    workflow = {"id": 1, "name": "CI", "path": "ci.yml", "state": "active"}
    run = {"id": 1, "workflow_id": 1, "event": "push", "status": "completed", "created_at": ""}
    runs = [run | {"conclusion": conclusion, "head_sha": commit}]
    return {"total_count": 1, "workflows": [workflow], "workflow_runs": runs}


def _pull(target: str, updates: list[Update]) -> dict[str, object]:
    checks = []
    for index, update in enumerate(updates):
        if update == Update.PUSH:
            checks = [{"name": "build", "conclusion": "SUCCESS"}]
        elif update == Update.FAILED_CHECK:
            checks.append({"name": f"job {index}", "conclusion": "FAILURE"})
    reviews = [
        {"id": index, "state": "", "authorAssociation": "MEMBER", "viewerDidAuthor": False}
        for index in range(updates.count(Update.REVIEW))
    ]
    return {
        "id": target,
        "number": int(target[1:]),
        "isDraft": False,
        "isCrossRepository": False,
        "headRefName": f"feature/{target[1:]}",
        "headRefOid": f"push {updates.count(Update.PUSH)}",
        "commits": {"nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": checks}}}}]},
        "reviews": {"nodes": reviews},
    }


CADENCES = {name: read_schedule(PATTERNS[name].cadence).cadence for name in PRIORITY_STACK}
PERIODS = {name: cadence.every for name, cadence in CADENCES.items() if cadence}

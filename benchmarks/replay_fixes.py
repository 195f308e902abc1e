"""Replay the week of fixes under cron, 0.2.0, this checkout, and an ideal."""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC
from pathlib import Path

import replay_agent
from replay_stage import CADENCES, actions_reply
from replay_week import CI, MONDAY
from replay_work import DEPENDENCIES, LOOPS, UPDATES, FixScore, Patch, Work

from loopstate.model.clock import MINUTE, iso
from loopstate.model.names import PATTERNS
from loopstate.model.wording import amount

PROJECT = Path(__file__).parent.parent
RELEASED = "2235d4a"  # 0.2.0
_PATH = os.environ["PATH"]


def due(now: float) -> list[str]:
    return [loop for loop in LOOPS if CADENCES[loop].latest(now, UTC) == now]


class Cron:
    """It starts the agent at every slot. The person puts each rejection in the agent's notes."""

    def __init__(self, work: Work, notices: bool) -> None:
        self.work = work
        self.notices = notices  # whether the agent sees its own earlier branches

    def commit(self) -> None:
        pass

    def tick(self, now: float) -> None:
        for loop in due(now):
            self.work.see_start(now, loop, self._choice(loop))

    def _choice(self, loop: str) -> Patch | None:
        proposed = self.work.proposed if self.notices else []
        return replay_agent.choose(self.work.pieces[loop], proposed, self.work.rejected)

    def review(self, now: float) -> None:
        for patch in list(self.work.unreviewed):
            self.work.accepts(now, patch)


class Ideal(Cron):
    """It starts the agent once for each piece of work, and again after a rejection.

    Like the gate, it gives a loop one run for each slot, and lets only CI Sweeper at a red main.
    """

    def __init__(self, work: Work) -> None:
        super().__init__(work, notices=True)
        self._served: set[tuple[str, float]] = set()

    def tick(self, now: float) -> None:
        for loop in LOOPS:
            slot = (loop, CADENCES[loop].latest(now, UTC))
            patch = self._choice(loop)
            if patch and slot not in self._served and (loop == CI or not self.work.is_red(now)):
                self._served.add(slot)
                self.work.see_start(now, loop, patch)


class Released(Cron):
    """0.2.0's own `init` and `tick`, in a real repository. The person merges with git."""

    is_briefed = False

    def __init__(self, work: Work, notices: bool, home: Path) -> None:
        super().__init__(work, notices)
        self._home = home
        self._root = home / "repo"
        self._commits = 0
        self._tested = ""  # the commit of CI's newest verdict
        (home / "bin").mkdir(parents=True)
        self._env = {"PATH": str(home / "bin"), "HOME": str(home), "GH_REPO": "us/app"}
        self._env["PYTHONPATH"] = str(self._source())
        self._install_programs()
        self._make_project()

    def _source(self) -> Path:
        git, folder = shutil.which("git", path=_PATH), self._home / "released"
        subprocess.run([git, "clone", "-q", "--no-checkout", PROJECT, folder], check=True)
        subprocess.run([git, "-C", folder, "checkout", "-q", RELEASED], check=True)
        return folder

    def _install_programs(self) -> None:
        for name in ("git", "cat"):
            (self._home / "bin" / name).symlink_to(shutil.which(name, path=_PATH))
        scripts = {
            "claude": f'exec {sys.executable} -S {replay_agent.__file__} "$@"',
            "loopstate": f'exec {sys.executable} -P -m loopstate "$@"',
            "gh": 'exec cat "$HOME/$1.json"',
            "npm": "exit 0",
            "date": f'exec {shutil.which("date", path=_PATH)} -ud "$(cat "$HOME/now")" "$@"',
        }
        for name, script in scripts.items():
            (self._home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (self._home / "bin" / name).chmod(0o755)
        (self._home / "pr.json").write_text("[]")
        (self._home / ".gitconfig").write_text("[user]\nname = Replay\nemail = r@example.com\n")

    def _make_project(self) -> None:
        names = [f"{DEPENDENCIES}-{number + 1}" for number in range(max(UPDATES.values()))]
        package = {"scripts": {"test": "jest"}, "dependencies": dict.fromkeys(names, "^1")}
        lock = {"packages": {f"node_modules/{name}": {"version": "1.0.0"} for name in names}}
        (self._root / ".github/workflows").mkdir(parents=True)
        (self._root / ".github/workflows/ci.yml").write_text("on: push\n")
        (self._root / "package.json").write_text(json.dumps(package))
        (self._root / replay_agent.LOCK_FILE).write_text(json.dumps(lock, indent=2))
        self.call("git", "init", "-q", "--initial-branch=main")
        self.call("loopstate", "init", *LOOPS, "--agent=claude-code", "--timezone=UTC")
        self.call("git", "add", "--all")
        self.call("git", "commit", "-qm", "Start")

    def call(self, *argv: str) -> str:
        options = {"cwd": self._root, "env": self._env, "stdin": subprocess.DEVNULL}
        result = subprocess.run(argv, capture_output=True, text=True, **options)
        if result.returncode or "as if it had no `when`" in result.stderr:
            raise SystemExit(f"{argv} exited {result.returncode}: {result.stdout}{result.stderr}")
        return result.stdout

    def commit(self) -> None:
        self._commits += 1
        (self._root / "source.js").write_text(str(self._commits))
        self.call("git", "add", "source.js")
        self.call("git", "commit", "-qm", "Change the source")

    def tick(self, now: float) -> None:
        if self.work.pieces[CI] or not self.work.is_red(now):  # or CI is still testing the fix
            self._tested = self.call("git", "rev-parse", "main").strip()
        conclusion = "failure" if self.work.is_red(now) else "success"
        (self._home / "api.json").write_text(json.dumps(actions_reply(conclusion, self._tested)))
        (self._home / "seen.json").write_text(
            json.dumps({each: self._seen(each) for each in LOOPS})
        )
        (self._home / "starts").write_text("")
        (self._home / "now").write_text(iso(now))
        self.call("loopstate", "tick", f"--now={iso(now)}")
        for line in (self._home / "starts").read_text().splitlines():
            loop, patch = json.loads(line)
            self.work.see_start(now, loop, patch and tuple(patch))

    def _seen(self, loop: str) -> dict[str, object]:
        """What the agent finds out for itself."""
        return {
            "pieces": self.work.pieces[loop],
            "proposed": self.work.proposed if self.notices else [],
            "rejected": [] if self.is_briefed else self.work.rejected,
            "fix_tokens": PATTERNS[loop].report_tokens,
            "idle_tokens": PATTERNS[loop].no_op_tokens,
        }

    def review(self, now: float) -> None:
        listing = ("for-each-ref", "--no-merged=main", "--format=%(refname:short) %(subject)")
        for row in self.call("git", *listing, "refs/heads/loop/").splitlines():
            branch, piece, way = row.split()
            if self.work.accepts(now, (piece, int(way))):
                self.call("git", "merge", "-q", "--no-edit", branch)
        self.call("loopstate", "worktrees", "--clean", "--force", f"--now={iso(now)}")


class Current(Released):
    """This checkout. The person uses `review`, and only the briefing tells of a rejection."""

    is_briefed = True

    def _source(self) -> Path:
        return PROJECT

    def review(self, now: float) -> None:
        review = ("loopstate", "review", f"--now={iso(now)}")
        for proposal in json.loads(self.call(*review, "--json"))["proposals"]:
            piece, way = proposal["title"].split()
            is_accepted = self.work.accepts(now, (piece, int(way)))
            self.call(*review, str(proposal["id"]), "--accept" if is_accepted else "--reject=No")


def replay(starter: Cron) -> FixScore:
    work = starter.work
    for now in range(MONDAY, work.end, MINUTE):
        for _ in range(work.move_to(now)):
            starter.commit()
        if any(now - MINUTE < at <= now for at in work.reviews):
            starter.review(now)
        if due(now):
            starter.tick(now)
    starter.review(work.end)  # so that the weekend's fixes have their verdicts
    return work.score


def scores(week: str, seed: int, days: int, folder: Path) -> dict[str, FixScore]:
    def work() -> Work:
        return Work(week, seed, days)

    return {
        "cron": replay(Cron(work(), notices=False)),
        "0.2.0": replay(Released(work(), False, folder / "released")),
        "cron, noticing": replay(Cron(work(), notices=True)),
        "0.2.0, noticing": replay(Released(work(), True, folder / "noticing")),
        "ideal": replay(Ideal(work())),
        "loopstate": replay(Current(work(), False, folder / "current")),
    }


def column(score: FixScore, ours: FixScore) -> dict[str, str]:
    each = score.tokens / score.accepted if score.accepted else None
    ratio = ours.tokens / ours.accepted / each if each and ours.accepted else None
    return {
        "Fixes accepted": str(score.accepted),
        "Patches shown": str(score.shown),
        "Of those, shown before": str(score.shown_twice),
        "Agent starts": str(score.starts),
        "Of those, for work that awaits review": str(score.starts_for_awaited_work),
        "Of those, with nothing to mend": str(score.idle_starts),
        "Tokens for each accepted fix": amount(each),
        "loopstate against that": f"{ratio:.2f}" if ratio else "?",
    }

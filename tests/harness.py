"""A repository that tests drive through real processes."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest

from loopstate.read.site import find_site
from loopstate.repository.files import Repository
from loopstate.system.clock import Clock

PROJECT = Path(__file__).parent.parent
FIXTURES = PROJECT / "tests/fixtures"
CORPUS = sorted(path.parent for path in PROJECT.parent.glob("shared/corpus/*/expected.json"))
LOOPSTATE = [sys.executable, "-m", "loopstate"]
NPM = PROJECT / ".tools/node_modules"
LOOPS = ("ci-sweeper", "pr-babysitter", "dependency-sweeper", "post-merge-cleanup")
LONG = bool(os.environ.get("LOOPSTATE_LONG_TESTS"))
# For a test of `pair` that is costly on the git store.
SLOW_ON_GIT = pytest.mark.parametrize(
    "pair", ["local", pytest.param("git", marks=pytest.mark.slow)], indirect=True
)


def program(name):
    """An outside program. CI installs them all, so there a missing one is a failure."""
    found = shutil.which(name, path=f"{NPM}/.bin:{os.environ['PATH']}")
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"run .ci/tools to install {name}")
    return found


def when(text):
    """`14:02` is on the scenario's day."""
    return text if "T" in text else f"2026-06-09T{text}{':00' * (text.count(':') == 1)}Z"


def epoch(text):
    return datetime.fromisoformat(when(text)).timestamp()


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return bool(state.strip()) and not state.strip().startswith(b"Z")


def entry(at, loop="ci-sweeper", tokens=1000, outcome="no-op", **more):
    return {
        "run_id": when(at),
        "pattern": loop,
        "tokens_estimate": tokens,
        "outcome": outcome,
    } | more


class Repo:
    def __init__(self, root):
        self.root = Path(root)
        self.now = "14:02"  # None is the real clock

    def __truediv__(self, name):
        return self.root / name

    def write(self, name, text):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def append(self, name, text):
        with (self / name).open("a") as file:
            file.write(text)

    def read(self, name):
        return (self / name).read_text()

    def settings(self, yaml):
        prose = re.sub(r"(?s)\A---\n.*?\n---\n", "", self.read("LOOP.md"))
        self.write("LOOP.md", f"---\n{yaml}\n---\n{prose}")

    def use_real_clock(self):
        """Lift the scenario's active hours too, so that a test passes at any time of day."""
        self.now = None
        self.commit({"LOOP.md": self.read("LOOP.md").replace("08:00-20:00", "00:00-24:00")})

    def log(self, *entries):
        self.append("loop-run-log.md", "".join("\n" + json.dumps(each) for each in entries) + "\n")

    def entries(self):
        lines = self.read("loop-run-log.md").splitlines()
        return [json.loads(line) for line in lines if line.startswith('{"')]

    def snapshot(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def git(self, *args, check=True, **env):
        command = ["git", "-C", self.root, *map(str, args)]
        result = subprocess.run(command, capture_output=True, text=True, env=os.environ | env)
        assert not (check and result.returncode), result.stderr
        return result.stdout.strip() if check else result

    def commit(self, files=()):
        for name in files:
            self.write(name, files[name])
        self.git("add", "-A")
        self.git("commit", "-qm", "Change", "--allow-empty")

    def worktree(self, name):
        self.git("worktree", "add", "-qb", name, self.root.parent / name)
        other = Repo(self.root.parent / name)
        other.now = self.now
        return other

    def start(self, command, *args, now=None, env=None, cwd=None, **options):
        clock = ["--now", when(now or self.now)] if now or self.now else []
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        argv = [*LOOPSTATE, command, *clock, *map(str, args)]
        return subprocess.Popen(
            argv, cwd=cwd or self.root, env=os.environ | (env or {}), text=True, **options
        )

    def __call__(self, *args, code=0, stdin="", **options):
        result = collect(self.start(*args, **options), stdin)
        assert code in (None, result.returncode), result
        return result

    def json(self, command, *args, code=None, **options):
        return json.loads(self(command, "--json", *args, code=code, **options).stdout)

    def check(self, *args, **options):
        """The decision, after making sure that the exit code agrees with it."""
        result = self("check", "--json", *args, code=None, **options)
        assert result.returncode != 1, result
        answer = json.loads(result.stdout)
        assert result.returncode == {"run": 0, "skip": 2, "defer": 3}[answer["decision"]]
        return answer

    def verdict(self, *args, **options):
        answer = self.check(*args, **options)
        return f"{answer['decision']} {answer['reason']}"

    def lease(self, *args, **options):
        return int(self("check", "-q", "--manual", *args, **options).stdout)

    def cycle(self, loop, *args, target=None, **options):
        number = self.lease(loop, *(["--target", target] if target else []), **options)
        self("finish", loop, "--lease", number, *args, **options)

    def open(self, now=None):
        return Repository(find_site(str(self.root)), Clock(epoch(now or self.now)))


def collect(process, stdin=None):
    out, err = process.communicate(stdin, timeout=120)
    assert "Traceback" not in (err or ""), err
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def race(processes):
    return [collect(process) for process in list(processes)]

"""Five loops under the daemon, through a plot of five days that the long form plays six times.

Each planted problem that needs a person must give one notification, at the step at which it can
first be known. Nothing else may give any. Run it with `-s` to see the sizes after each round.
"""

import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from pathlib import Path

import psutil
import pytest
from harness import LONG, epoch, until

from loopstate.model.clock import HOUR, iso
from loopstate.store import kept_output

STEP = 1 if LONG else 3  # hours
ROUND = 120
ROUNDS = 6 if LONG else 1
START = epoch("2026-06-01T00:00:00Z")
PERIODS = {"sweeper": STEP, "sitter": 3, "deps": 6, "cleanup": 24, "triage": 24}
POLICY = """---
notify: test ! -e FOLDER/down && cat >> FOLDER/told
heartbeat: echo >> FOLDER/beats
denylist: [.env]
loops:
  sweeper: {cadence: STEPh, level: L2, worktree: false, command: sh $AGENT}
  sitter: {cadence: 3h, level: L2, worktree: false, command: sh $AGENT}
  deps: {cadence: 6h, level: L2, worktree: true, needs_green_main: true, command: sh $AGENT}
  cleanup: {cadence: 1d 21:00, level: L2, after: [sweeper], worktree: false, command: sh $AGENT}
  triage: {cadence: 1d 09:00, level: L1, worktree: false, command: sh $AGENT}
---
# Loops
""".replace("STEP", str(STEP))
AGENT = f"""plot=$(dirname "$0")/plot-$LOOPSTATE_LOOP
yes "a line of output" | head -c {700_000 if LONG else 5_000}
if [ -e "$plot" ]; then . "$plot"; fi
echo "$LOOPSTATE_LOOP $LOOPSTATE_NOW" >> "$(dirname "$0")/good"
"""
ONCE = 'rm "$plot"; '


def failing(message):
    return f'echo "{message}" >&2; exit 1'


class Soak:
    def __init__(self, repo):
        self.repo, self.folder = repo, repo.root.parent
        self.rng = random.Random(17)
        self.hour = 0
        self.expected = Counter()
        self.daemon = None
        self.policy = POLICY.replace("FOLDER", str(self.folder))
        repo.git("init", "-q")
        repo.commit(
            {"LOOP.md": self.policy, "STATE.md": "## Human Inbox\n", "loop-run-log.md": "# Log\n"}
        )
        repo.git("checkout", "-qb", "lax")
        repo.commit({"LOOP.md": "---\nloops: {sweeper: {cadence: 1m, command: 'false'}}\n---\n"})
        repo.git("checkout", "-q", "main")
        for name, text in {"agent": AGENT, "told": "", "good": "", "settled": "0"}.items():
            (self.folder / name).write_text(text)

    @property
    def now(self):
        return START + self.hour * HOUR

    def plant(self, loop, script):
        (self.folder / f"plot-{loop}").write_text(script)

    def commit_on_main(self, name, text):
        self.repo.git("checkout", "-qf", "main")
        self.repo.write(name, text)
        self.repo.git("add", name)
        self.repo.git("commit", "-qm", "Edit", name)

    def stop_daemon(self, how):
        self.daemon.send_signal(how)
        self.daemon.wait()
        self.daemon = None

    def items(self):
        return self.repo.json("inbox")["items"]

    def close_by_hand(self, kind):
        (item,) = [each for each in self.items() if each["kind"] == kind]
        self.repo("inbox", "done", item["id"])

    def plot(self, hour):
        """What happens just before this hour of the round. Returns what a person must then hear."""
        limit = f"Claude AI usage limit reached|{int(self.now + 9 * HOUR)}"
        if hour == 3:
            self.plant("sweeper", ONCE + failing("a flaky test"))
        if hour == 9:
            self.plant("sitter", ONCE + failing("API Error: 529 overloaded_error"))
        if hour == 12 and self.hour < 2 * ROUND:  # later rounds show whether its memory levels off
            self.stop_daemon(signal.SIGKILL)
        if hour == 15:
            self.plant("sitter", ONCE + failing("You've hit your limit, resets in 2 hours"))
        if hour == 24:
            self.plant("sweeper", failing("ModuleNotFoundError: No module named 'yaml'"))
        if hour == 24 + 2 * STEP:
            return "breaker"
        if hour == 36:
            self.plant("sweeper", "")
        if hour == 45 and self.hour < 2 * ROUND:
            self.stop_daemon(signal.SIGTERM)
        if hour == 51:
            self.commit_on_main("LOOP.md", self.policy.replace("notify:", "notify: [", 1))
            return "damage"
        if hour == 57:
            self.commit_on_main("LOOP.md", self.policy)
        if hour == 60:
            self.plant("sitter", ONCE + failing(limit))
            return "rate-limit"
        if hour == 66:  # while notifications fail
            (self.folder / "down").touch()
            self.plant(
                "deps", ONCE + f"echo '- Choose a licence for round {self.hour}' >> STATE.md"
            )
        if hour == 66 + STEP:
            (self.folder / "down").unlink()
            return "note"
        if hour == 72:
            self.close_by_hand("note")
            self.plant("deps", ONCE + "echo KEY=1 > .env")
            return "guard"
        if hour == 78:
            self.close_by_hand("guard")
            self.repo("worktrees", "--clean", "--force")
            self.commit_on_main("sweeper-state.md", "main_ci: red\n")
        if hour == 78 + 24:
            return "stalled"
        if hour == 105:
            self.commit_on_main("sweeper-state.md", "main_ci: green\n")
            self.plant("sitter", ONCE + failing("API Error: 401 authentication_error"))
            return "breaker"
        if hour == 111:
            self.repo("pause", "--for", "5h")
        return None

    def vandalise(self, hour):
        strikes = [("stash",), ("reset", "--hard"), ("clean", "-fdx"), ("checkout", "-f", "main")]
        if not 78 <= hour < 105:  # only main's state file says that main is red
            strikes.append(("checkout", "-f", "lax"))
        self.repo.git(*self.rng.choice(strikes), check=False)
        if self.rng.random() < 0.3:
            self.repo.write("STATE.md", f"# Rewritten {self.rng.random()}\n\n## Human Inbox\n")

    def advance(self):
        (self.folder / "next").write_text(str(self.now))
        os.replace(self.folder / "next", self.folder / "clock")
        if not self.daemon:
            self.start_daemon()
        until(lambda: float((self.folder / "settled").read_text()) == self.now, seconds=120)

    def start_daemon(self):
        driver = Path(__file__).with_name("stepped_daemon.py")
        with (self.folder / "daemon.log").open("a") as log:
            self.daemon = subprocess.Popen(
                [sys.executable, driver, self.folder],
                cwd=self.repo.root,
                env=os.environ | {"AGENT": str(self.folder / "agent")},
                stdout=subprocess.DEVNULL,
                stderr=log,
            )

    def told(self):
        lines = (self.folder / "told").read_text().splitlines()
        return [json.loads(line) for line in lines]

    def overdue_loops(self):
        """Those with no good run for over a day beyond their period."""
        last_good = dict.fromkeys(PERIODS, START)
        for line in (self.folder / "good").read_text().splitlines():
            loop, at = line.split()
            last_good[loop] = epoch(at)
        return {
            loop for loop, at in last_good.items() if self.now - at > (PERIODS[loop] + 24) * HOUR
        }

    def step(self):
        hour = self.hour % ROUND
        self.repo.now = iso(self.now)
        kind = self.plot(hour)
        if kind:
            self.expected[kind] += 1
        if hour % 24 == 0 and self.hour:
            self.repo.git("checkout", "-qf", "main")
            self.repo("sync", "--commit")
        self.vandalise(hour)
        self.advance()
        assert Counter(item["kind"] for item in self.told()) == self.expected, (hour, self.told())
        if self.overdue_loops():
            assert self.items(), self.overdue_loops()
        self.hour += STEP

    def sizes(self):
        state = self.repo / ".git/loopstate"
        ledger = sqlite3.connect(state / "ledger.sqlite3")
        (stored,) = ledger.execute("SELECT sum(length(value)) FROM records").fetchone()
        ledger.close()
        output = sum(path.stat().st_size for path in state.glob("output*/*"))
        memory = psutil.Process(self.daemon.pid).memory_info().rss
        return {"ledger": stored, "output": output, "memory": memory}


@pytest.mark.slow
def test_a_month_unattended(empty):
    soak = Soak(empty)
    rounds = []
    try:
        for _ in range(ROUNDS):
            for _ in range(ROUND // STEP):
                soak.step()
            assert soak.items() == [] and not soak.overdue_loops()
            rounds.append(soak.sizes())
            print(f"day {soak.hour // 24}: {len(soak.told())} notifications, {rounds[-1]}")
    finally:
        if soak.daemon:
            soak.stop_daemon(signal.SIGKILL)
    assert len({item["id"] for item in soak.told()}) == 7 * ROUNDS
    assert "Traceback" not in (soak.folder / "daemon.log").read_text()
    assert 0 < rounds[-1]["output"] <= kept_output.MAX_TOTAL
    if LONG:
        assert rounds[-1]["ledger"] < 1.1 * rounds[2]["ledger"]
        assert rounds[-1]["memory"] < 1.3 * rounds[2]["memory"]  # the allocator moves it by a sixth

"""Time whole processes, in turns, so that a drifting machine slows all sides alike."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

LOOPSTATE = str(Path(sys.executable).parent / "loopstate")

# A forked child starts with its parent's memory, so a small parent must do the measuring.
_PRINT_PEAK_KB = """
import os, sys
no_output = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[no_output])
_, _, usage = os.wait4(pid, 0)
print(usage.ru_maxrss)
"""

Step = Callable[[], object]


@dataclass
class Job:
    """Commands that are timed together. `before` and `after` are not timed."""

    name: str
    folder: Path
    commands: list[list[str]]
    before: Step | None = None
    after: Step | None = None
    stdin: str = ""
    may_fail: bool = False

    def seconds(self) -> float:
        seconds, _ = self._run(launcher=[])
        return seconds

    def peak_mb(self) -> float:
        _, outputs = self._run(launcher=[sys.executable, "-S", "-c", _PRINT_PEAK_KB])
        return max(int(output) for output in outputs) / 1024

    def _run(self, launcher: list[str]) -> tuple[float, list[str]]:
        if self.before:
            self.before()
        start = time.perf_counter()
        outputs = [
            call(self.folder, *launcher, *argv, stdin=self.stdin, may_fail=self.may_fail)
            for argv in self.commands
        ]
        seconds = time.perf_counter() - start
        if self.after:
            self.after()
        return seconds, outputs


def call(folder: Path, *argv: str, stdin: str = "", may_fail: bool = False) -> str:
    result = subprocess.run(argv, cwd=folder, input=stdin, capture_output=True, text=True)
    if result.returncode and not may_fail:
        raise SystemExit(f"{argv} exited {result.returncode}: {result.stdout}{result.stderr}")
    return result.stdout


def median_ms(jobs: Sequence[Job], rounds: int) -> list[float]:
    """Each job's median, after one round to warm up."""
    for job in jobs:
        job.seconds()
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, own_times in zip(jobs, times, strict=True):
            own_times.append(job.seconds())
    return [1000 * statistics.median(own_times) for own_times in times]

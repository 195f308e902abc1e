"""Time whole processes, in turns, so that a drifting machine slows all sides alike."""

import statistics
import subprocess
import sys
import time
from dataclasses import dataclass

# A forked child starts with its parent's memory, so a small parent must do the measuring.
_PEAK = (
    "import os,sys;pid=os.posix_spawn(sys.argv[1],sys.argv[1:],os.environ,file_actions="
    "[(os.POSIX_SPAWN_OPEN,1,os.devnull,os.O_WRONLY,0)]);print(os.wait4(pid,0)[2].ru_maxrss)"
)


@dataclass
class Job:
    """Commands that are timed together. `before` and `after` are not timed."""

    folder: object
    commands: list
    before: object = None
    after: object = None
    stdin: str = ""

    def once(self, launcher=()):
        if self.before:
            self.before()
        start = time.perf_counter()
        outputs = [call(self.folder, *launcher, *argv, stdin=self.stdin) for argv in self.commands]
        seconds = time.perf_counter() - start
        if self.after:
            self.after()
        return seconds, outputs

    def peak_mb(self):
        return max(map(int, self.once((sys.executable, "-S", "-c", _PEAK))[1])) / 1024


def call(folder, *argv, stdin=""):
    result = subprocess.run(argv, cwd=folder, input=stdin, capture_output=True, text=True)
    # The npm `loop` tool exits with a grade of the repository.
    if result.returncode and not str(argv[0]).endswith("/loop"):
        raise SystemExit(f"{argv} exited {result.returncode}: {result.stdout}{result.stderr}")
    return result.stdout


def medians(jobs, rounds):
    """Each job's median in milliseconds, after one round to warm up."""
    times = [[job.once()[0] for job in jobs] for _ in range(rounds + 1)][1:]
    return [1000 * statistics.median(column) for column in zip(*times, strict=True)]

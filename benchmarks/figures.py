"""Figures that stand alone: the API, a shared remote, waits, and the daemon's cost."""

import contextlib
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from repositories import Workshop, git
from timing import LOOPSTATE, Job, call

from loopstate import Gate

DECISIONS = 64  # that the clones make between them
# Fields of /proc/PID/stat.
_USER_TICKS = 13
_SYSTEM_TICKS = 14
_RESIDENT_PAGES = 23


def api(workshop: Workshop) -> None:
    gate = Gate(workshop.repository("api"))
    times = []
    for _ in range(201):
        start = time.perf_counter()
        decision = gate.check("ci-sweeper", targets=["fix/x"], paths=["src/**"], manual=True)
        times.append(time.perf_counter() - start)
        assert decision.lease, decision.message
        gate.finish("ci-sweeper", decision.lease, tokens=9000)
    median_ms = 1000 * statistics.median(times)
    print(f"A granted `Gate.check` in a running program takes {median_ms:.1f} ms.\n")


def clones(workshop: Workshop) -> None:
    folder = workshop.folder
    source = workshop.repository("shared", front="store: git\n")
    git(folder, "clone", "-q", "--bare", source, "remote.git")
    print("| Clones | Decisions a second | Median wait, ms |")
    print("|--:|--:|--:|")
    for size in (1, 4, 16):
        roots = [folder / f"clone-{size}-{number}" for number in range(size)]
        for root in roots:
            git(folder, "clone", "-q", f"file://{folder}/remote.git", root)
            call(root, LOOPSTATE, "status")  # to fill its cache
        start = time.perf_counter()
        waits = _lock_side_by_side(roots)
        rate = DECISIONS / (time.perf_counter() - start)
        print(f"| {size} | {rate:.1f} | {1000 * statistics.median_high(waits):.0f} |")
    print()


def _lock_side_by_side(roots: list[Path]) -> list[float]:
    """Each decision's time."""

    def lock_in_turn(root: Path) -> list[float]:
        job = Job("lock", root, [[LOOPSTATE, "lock", "--owner", root.name, "--target", root.name]])
        return [job.seconds() for _ in range(DECISIONS // len(roots))]

    waits = []
    with ThreadPoolExecutor(len(roots)) as pool:
        for of_one_clone in pool.map(lock_in_turn, roots):
            waits += of_one_clone
    return waits


def latency(workshop: Workshop) -> None:
    """From a release to the waiter's answer, and from a slot to the start of its command."""
    prints_its_start = "loops: {fast: {cadence: 2s, command: date +%s.%N}}\n"
    root = workshop.repository("latency", front=prints_its_start)
    worst = max(_handover_seconds(root) for _ in range(11))
    print(f"A waiter has its lock at most {1000 * worst:.0f} ms after `unlock` is started.")

    with _daemon(root) as process:
        assert process.stdout
        printed = (line for line in process.stdout if line.startswith("[fast]"))
        starts = [float(line.removeprefix("[fast]")) for line in islice(printed, 10)]
    worst = max(start % 2 for start in starts)
    print(f"The daemon starts a command at most {1000 * worst:.0f} ms after its slot.")


def _handover_seconds(root: Path) -> float:
    call(root, LOOPSTATE, "lock", "--owner", "a", "--paths", "x")
    wait = [LOOPSTATE, "lock", "--owner", "b", "--paths", "x", "--wait", "1m"]
    with subprocess.Popen(wait, cwd=root, stdout=subprocess.PIPE) as waiter:
        assert waiter.stdout
        time.sleep(0.4)  # for it to get in line
        start = time.perf_counter()
        call(root, LOOPSTATE, "unlock", "--owner", "a")
        waiter.stdout.readline()
        seconds = time.perf_counter() - start
    call(root, LOOPSTATE, "unlock", "--owner", "b")
    return seconds


def daemon(workshop: Workshop) -> None:
    _idle_daemon(workshop)
    _busy_daemon(workshop)


def _idle_daemon(workshop: Workshop) -> None:
    front = "loops: {ci-sweeper: {cadence: 1d, command: [true]}}\n"
    with _daemon(workshop.repository("idle", front=front)) as process:
        time.sleep(3)  # for it to start
        before = _cpu_seconds(process.pid)
        time.sleep(60)
        share = (_cpu_seconds(process.pid) - before) / 60
    print(f"An idle daemon takes {share:.2%} of a core.")


def _busy_daemon(workshop: Workshop) -> None:
    """Its memory while twenty loops each run once a second."""
    front = "loops:\n"
    for number in range(20):
        front += f"  fast-{number}: {{cadence: 1s, command: [true]}}\n"
    sizes = []
    with _daemon(workshop.repository("busy", front=front)) as process:
        assert process.stdout
        endings = (line for line in process.stdout if " END " in line)
        for runs, _ in enumerate(islice(endings, 10_000), 1):
            if runs % 2000 == 0:
                sizes.append(f"{_resident_mb(process.pid):.0f}")
    print(f"Its memory after each 2,000 runs: {', '.join(sizes)} MB.")


@contextlib.contextmanager
def _daemon(root: Path) -> Iterator[subprocess.Popen[str]]:
    process = subprocess.Popen([LOOPSTATE, "daemon"], cwd=root, stdout=subprocess.PIPE, text=True)
    try:
        yield process
    finally:
        process.terminate()
        process.communicate()


def _cpu_seconds(pid: int) -> float:
    ticks = _stat(pid, _USER_TICKS) + _stat(pid, _SYSTEM_TICKS)
    return ticks / os.sysconf("SC_CLK_TCK")


def _resident_mb(pid: int) -> float:
    return _stat(pid, _RESIDENT_PAGES) * os.sysconf("SC_PAGESIZE") / 2**20


def _stat(pid: int, field: int) -> int:
    return int(Path(f"/proc/{pid}/stat").read_text().split()[field])

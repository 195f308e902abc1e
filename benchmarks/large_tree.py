"""A whole run in a worktree, beside git's own making and removing of one."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

from features import Stopwatch
from repositories import WORDS, Workshop, git
from timing import LOOPSTATE, call

SIZES = (100, 100_000)  # files
MOST_ROUNDS = 3  # so that the table takes about three minutes
_LINES_A_FILE = 60  # about 2 KB
_ADD, _REMOVE = "`git worktree add`", "`git worktree remove`"
_IDLE, _PROPOSING = "A run that changes nothing", "A run that makes a proposal"
_COMMITS_A_CHANGE = "echo $LOOPSTATE_LEASE >> src/p0/m0/f0.py && git commit -qm Fix src/p0/m0/f0.py"


def print_table(workshop: Workshop, rounds: int, sizes: tuple[int, ...] = SIZES) -> None:
    rounds = min(rounds, MOST_ROUNDS)
    print(f"This table takes medians of {rounds} rounds.\n")
    print("| Files | Whole process | ms | To `add` | To `add` and `remove` |")
    print("|--:|---|--:|--:|--:|")
    for size in sizes:
        root = _repository(workshop, size)
        watch = Stopwatch()
        for _ in range(rounds):
            _play(watch, root)
        shutil.rmtree(root)
        add, remove = watch.median_ms(_ADD), watch.median_ms(_REMOVE)
        for row in watch.seconds:
            ms = watch.median_ms(row)
            figures = f"{ms:.0f} | {ms / add:.2f} | {ms / (add + remove):.2f}"
            print(f"| {size:,} | {row} | {figures} |", flush=True)
    print()


def _play(watch: Stopwatch, root: Path) -> None:
    """An idle run removes its worktree. A proposal keeps its own until it is reviewed."""
    run = ("run", "ci-sweeper", "--manual", "--worktree", "--")
    for row, verb in ((_ADD, ("add", "--detach")), (_REMOVE, ("remove",))):
        os.sync()  # so that no step waits for the disk to take an earlier one's files
        with watch.timing(row):
            git(root, "worktree", *verb, f"{root}-worktree")
    for row, script in ((_IDLE, "true"), (_PROPOSING, _COMMITS_A_CHANGE)):
        git(root, "commit", "-q", "--allow-empty", "-m", "Main moves between runs")
        os.sync()
        watch.command(row, root, *run, "sh", "-c", script)
    (proposal,) = json.loads(call(root, LOOPSTATE, "review", "--json"))["proposals"]
    call(root, LOOPSTATE, "review", str(proposal["id"]), "--reject", "It was only timed")


def _repository(workshop: Workshop, size: int) -> Path:
    """Its files all differ, and are packed, as they are in a clone."""
    root = workshop.repository(f"tree-{size}")
    git(root, "config", "user.name", "bench")
    git(root, "config", "user.email", "bench@example.com")
    chance = random.Random(workshop.seed)
    lines = [f"{'_'.join(chance.choices(WORDS, k=5))} = {number}\n" for number in range(1000)]
    stream = ["commit refs/heads/main\ncommitter bench <bench@example.com> now\n"]
    stream.append("data 6\nFiles\nfrom refs/heads/main^0\n")
    for number in range(size):
        text = "".join(chance.choices(lines, k=_LINES_A_FILE))
        path = f"src/p{number // 1000}/m{number // 20}/f{number}.py"
        stream.append(f"M 100644 inline {path}\ndata {len(text)}\n{text}")
    importer = ["git", "fast-import", "--quiet", "--date-format=now", "--depth=0"]
    subprocess.run(importer, cwd=root, input="".join(stream), text=True, check=True)
    git(root, "reset", "-q", "--hard")
    call(root, LOOPSTATE, "run", "ci-sweeper", "--manual", "--", "true")  # to fill its cache
    return root

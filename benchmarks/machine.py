"""Twenty listed repositories of five loops: the idle service, `status --all` and `check`."""

import json
import os
import subprocess
import time
from pathlib import Path

import psutil
from comparisons import Comparison, granted_check, ours
from comparisons import print_table as print_comparisons
from repositories import FIVE, Workshop
from timing import LOOPSTATE, call, median_ms

REPOSITORIES = 20
IDLE_FOR = 180  # seconds
_LOOPS = {name: {"cadence": "1d", "command": ["true"]} for name in FIVE}
_SHAPE = {"log_lines": 1000, "front": f"loops: {json.dumps(_LOOPS)}\n"}
_CAPS = "daily_tokens: 900B\nweekly_usd: 900000000\nnotify: [true]\n"


def print_figures(workshop: Workshop, rounds: int) -> None:
    roots = [workshop.repository(f"listed-{number}", **_SHAPE) for number in range(REPOSITORIES)]
    for root in roots:
        call(root, LOOPSTATE, "service", "add", "--no-start")
    settings = Path(os.environ["XDG_CONFIG_HOME"], "loopstate/machine.yaml")
    settings.write_text(_CAPS + settings.read_text())
    call(workshop.folder, LOOPSTATE, "tick", "--all")
    unlisted = granted_check("`check`, not listed", workshop.repository("unlisted", **_SHAPE))
    listed = granted_check("`check`, listed", roots[0])
    print_comparisons([Comparison(listed, unlisted, at_most=1.15)], rounds, only="")
    (status,) = median_ms([ours("status", workshop.folder, "status", "--all")], rounds)
    print(f"`status --all` takes {status:.0f} ms.")
    _idle_service()
    settings.unlink()


def _idle_service() -> None:
    """Its cost includes that of the processes that it starts."""
    service = subprocess.Popen([LOOPSTATE, "service", "run"])
    try:
        process = psutil.Process(service.pid)
        time.sleep(15)  # for it to start
        before = sum(process.cpu_times()[:4])
        time.sleep(IDLE_FOR)
        share = (sum(process.cpu_times()[:4]) - before) / IDLE_FOR
        family = [process, *process.children(recursive=True)]
        size = sum(each.memory_info().rss for each in family) / 2**20
    finally:
        service.terminate()
        service.wait()
    print(f"The idle service takes {share:.2%} of a core, and {size:.0f} MB.")

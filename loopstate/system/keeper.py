"""A program that leads a command's process group, and ends it when its right to run ends.

It reads lines that each hold the seconds for which the command may go on. If they run out, or the
supervisor dies and the pipe closes, the group is killed. It imports nothing from the package.
"""

import os
import select
import signal
import sys
import time


def keep(grace: float) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    deadline = time.time() + 60
    # Short waits on the wall clock, because the clock of `select` stops while a laptop sleeps.
    while (left := deadline - time.time()) > 0:
        if select.select([0], [], [], min(left, 1))[0]:
            if not (lines := os.read(0, 65536).split()):
                break
            deadline = time.time() + float(lines[-1])
    os.killpg(0, signal.SIGTERM)
    time.sleep(grace if left > 0 else 0)  # past the deadline, a successor may already be at work
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    keep(float(sys.argv[1]))

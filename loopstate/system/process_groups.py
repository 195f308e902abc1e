"""End a process that has a session of its own, with all that it has started."""

from __future__ import annotations

import contextlib
import os
import signal
import sys


def kill_group(leader: int) -> None:
    if sys.platform == "win32":
        import psutil

        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(leader)
            for process in (*parent.children(recursive=True), parent):
                with contextlib.suppress(psutil.Error):
                    process.kill()
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(leader, signal.SIGKILL)

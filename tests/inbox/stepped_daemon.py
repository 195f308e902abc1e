"""The real `daemon`, with a clock that a test moves by writing the file `clock`.

After a pass at that time has left nothing under way, it writes the time to `settled`.
"""

import os
import sys
from pathlib import Path

from loopstate.cli.main import script
from loopstate.inbox import notifier
from loopstate.runner import heartbeat, passes, scheduler
from loopstate.system import detached
from loopstate.system.clock import Clock

FOLDER = Path(sys.argv[1])
real_pass = passes.Passes.make


def now(_=None):
    return float((FOLDER / "clock").read_text())


def reported_pass(self, *args, **options):
    began, was_idle = now(), not self.running
    try:
        return real_pass(self, *args, **options)
    finally:
        if was_idle and not self.running:
            heartbeat.await_end()
            detached.await_all(notifier._UNTIL_KILLED)
            (FOLDER / "settling").write_text(str(began))
            os.replace(FOLDER / "settling", FOLDER / "settled")


Clock.__call__ = now
passes.Passes.make = reported_pass
scheduler.POLL = 0.02
sys.argv[1:] = ["daemon", "--now", "2026-01-01T00:00:00Z"]
script()

"""Run the `heartbeat` command, so that an outside monitor notices when the scheduler stops."""

from __future__ import annotations

import threading
from collections.abc import Callable

from loopstate.model.clock import HOUR, MINUTE
from loopstate.model.inbox import Inbox
from loopstate.repository import commit, main_files
from loopstate.repository.files import Repository
from loopstate.system import files

_TIME_LIMIT = 10  # seconds
_SHORTEST_GAP = 55  # a tick from cron comes a little sooner or later than the one before
_CUT_OFF_AFTER = HOUR
_THREAD = "heartbeat"


def beat(repo: Repository, inbox: Inbox, warn: Callable[[str], None]) -> None:
    """Start it, unless it has run in this minute. Call this after a pass that went well."""
    line = repo.policy.heartbeat
    if not line or _is_cut_off(inbox, repo.clock()) or not _take_turn(repo):
        return

    def run() -> None:
        failure = main_files.failure_of(repo, line, _TIME_LIMIT)
        if failure:
            warn(f"the heartbeat command {failure}")

    threading.Thread(target=run, name=_THREAD).start()


def await_end() -> None:
    for thread in threading.enumerate():
        if thread.name == _THREAD:
            thread.join()


def _is_cut_off(inbox: Inbox, now: float) -> bool:
    """Say whether a notification has long failed to get through.

    If no notification gets through, silence is the only way left to call a person.
    """
    for item in inbox.open_items():
        delivery = item.delivery
        if not delivery or not delivery.failures or delivery.sent_by:
            continue
        if now - delivery.failing_since > _CUT_OFF_AFTER:
            return True
    return False


def _take_turn(repo: Repository) -> bool:
    """Take this minute's beat, and say whether it was still to be had.

    Ticks may overlap, so the last beat's time is in a file.
    """
    path = f"{repo.site.state_dir}/heartbeat"
    now = int(repo.clock())
    with commit.write_lock(repo):
        text = files.read_bytes(path) or b""
        last = int(text) if text.isdigit() else 0
        if 0 <= now - last < _SHORTEST_GAP or now // MINUTE == last // MINUTE:
            return False
        files.overwrite(path, b"%d" % now)
    return True

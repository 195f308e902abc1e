"""Notice that this machine's clock differs from those of the others that share a ledger.

Over HTTP, the host tells its time. Otherwise the only sign is a commit that is dated long before
a look at which it was not there yet.
"""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime

from loopstate.model.clock import DAY, MINUTE, span
from loopstate.model.ledger import Ledger
from loopstate.store.records import Unreachable
from loopstate.system import files

_TOLERANCE = 5 * MINUTE  # far more than a push can take
_ADVICE = "Set the clock that is wrong."

# git then prints each header on standard error.
SHOW_HEADERS = {"GIT_TRACE_CURL": "2", "GIT_TRACE_CURL_NO_DATA": "1", "GIT_TRACE_BARE": "0"}
_TRACE_LINE = rb"(?m)^\d\d:\d\d:\d\d\.\d{6} .*\n?"


def without_headers(stderr: bytes) -> bytes:
    return re.sub(_TRACE_LINE, b"", stderr)


def require_hosts_time(stderr: bytes, asked_at: float) -> None:
    """Refuse if the host's answer, which has just come, is dated far from this machine's time."""
    dates = re.findall(rb"(?im)<= Recv header: date: (.+)$", stderr)
    try:
        hosts_time = parsedate_to_datetime(dates[-1].decode()).timestamp()
    except (IndexError, ValueError):
        return
    for lead, side in ((asked_at - hosts_time, "ahead of"), (hosts_time - time.time(), "behind")):
        if lead > _TOLERANCE:
            raise Unreachable(
                f"this machine's clock is {_in_minutes(lead)} {side} the git host's. {_ADVICE}"
            )


class LastLook:
    """The ledger's commit at this clone's last look, and what its looks say of its clock."""

    def __init__(self, state_dir: str, ledger_name: str) -> None:
        self._path = f"{state_dir}/last-look"
        self._ledger_name = ledger_name
        self._tip = ""
        self._at = 0.0
        self._lead = 0.0  # how far this clock may be ahead of another machine's
        self._lead_seen_at = 0.0
        with contextlib.suppress(OSError, ValueError):
            tip, *times, name = (files.read_bytes(self._path) or b"").decode().split(" ", 4)
            at, lead, lead_seen_at = map(float, times)
            if name == ledger_name and at <= time.time():  # or the clock has been set back since
                self._tip, self._at = tip, at
                if time.time() < lead_seen_at + DAY:
                    self._lead, self._lead_seen_at = lead, lead_seen_at

    def fetched(self, tip: str, asked_at: float, date_of: Callable[[str], float]) -> None:
        if self._tip and tip != self._tip:
            date = date_of(tip)
            if date < self._at - _TOLERANCE:
                self._lead, self._lead_seen_at = time.time() - date, time.time()
            elif date > asked_at - _TOLERANCE:
                self._lead = 0
        self.note(tip, asked_at)

    def note(self, tip: str, at: float) -> None:
        """Remember that no later commit was there at that time."""
        self._tip, self._at = tip, at
        text = f"{tip} {at} {self._lead} {self._lead_seen_at} {self._ledger_name}"
        with contextlib.suppress(OSError):  # a clone that has never written has no folder for it
            files.replace(self._path, text.encode())

    def require_no_early_end(self, read_ledger: Callable[[], Ledger | None]) -> None:
        """Refuse while a lease or a pause is over by this clock, but perhaps not by the other.

        Nothing tells which of the two is wrong, so this refuses no more than it must.
        """
        ledger = read_ledger() if self._lead else None
        if not ledger:
            return
        now = time.time()
        ends = [lease.expires for lease in ledger.leases] + [each.until for each in ledger.pauses]
        if any(end and now - self._lead < end <= now for end in ends):
            raise Unreachable(
                f"this machine's clock is up to {_in_minutes(self._lead)} ahead of another's that "
                f"writes the ledger, so it would end a lease or a pause too soon. {_ADVICE}"
            )


def _in_minutes(seconds: float) -> str:
    return span(round(seconds / MINUTE) * MINUTE)

"""Move a cadence by some minutes, in the words that its author chose."""

from __future__ import annotations

import re

from loopstate.model.cadence import Cadence
from loopstate.model.clock import DAY, MINUTE
from loopstate.model.policy import Loop
from loopstate.read.values.cron import find_cron
from loopstate.read.values.schedule import read_schedule

_MINUTES_IN_DAY = 24 * 60
# Neither end of a range of hours, nor a zone's offset.
_LONE_TIME = r"(?<![\d+−–-])(?P<hour>\d\d?):(?P<minute>\d\d)(?! ?[–-] ?\d)"


def shifted(loop: Loop, minutes: int) -> str | None:
    """The loop's cadence, starting that much later or, if it is negative, earlier.

    None if the new words would be read as anything else.
    """
    assert loop.cadence
    text = _reworded(loop, minutes)
    try:
        before, after = read_schedule(loop.cadence_text), read_schedule(text)
    except ValueError:
        return None
    if not after.cadence or after.window != before.window:
        return None
    if _starts(after.cadence, 0) != _starts(loop.cadence, minutes):
        return None
    return text


def _starts(cadence: Cadence, minutes_later: int) -> set[int]:
    """In seconds, from the start of its day or its period."""
    seconds = minutes_later * MINUTE
    if cadence.times:
        return {(time + seconds) % DAY for time in cadence.times}
    return {(cadence.phase + seconds) % cadence.every}


def _reworded(loop: Loop, minutes: int) -> str:
    assert loop.cadence
    text = loop.cadence_text
    starts = loop.cadence.times or [loop.cadence.phase]
    past_the_hour = [(start // MINUTE + minutes) % 60 for start in starts]
    cron = find_cron(text)
    if cron:
        minute_field = ",".join(str(minute) for minute in sorted(set(past_the_hour)))
        moved = " ".join([minute_field, *cron.split()[1:]])
        return f"{moved} {loop.cadence.zone or ''}".strip()
    if loop.cadence.timed:
        return _with_times_shifted(text, minutes)
    without_minute = re.sub(r" (?:at )?:\d\d", "", text)
    period, bracket, conditions = without_minute.partition(" (")
    return f"{period} at :{past_the_hour[0]:02}{bracket}{conditions}"


def _with_times_shifted(text: str, minutes: int) -> str:
    def shift(time: re.Match[str]) -> str:
        since_midnight = int(time["hour"]) * 60 + int(time["minute"]) + minutes
        hour, minute = divmod(since_midnight % _MINUTES_IN_DAY, 60)
        return f"{hour:02}:{minute:02}"

    if not re.search(r"\d:\d\d", text):
        text = re.sub(r"(?i)(\d) ?([ap]m)", r"\1:00\2", text)  # 9am becomes 9:00am
    return re.sub(_LONE_TIME, shift, text)

"""Move a cadence by some minutes, in the words that its author chose."""

from __future__ import annotations

import re

from loopstate.model.clock import MINUTE
from loopstate.model.policy import Loop
from loopstate.read.values.cron import find_cron

_MINUTES_IN_DAY = 24 * 60


def shifted(loop: Loop, minutes: int) -> str:
    """The loop's cadence, starting that much later or, if it is negative, earlier."""
    assert loop.cadence
    text = loop.cadence_text
    starts = loop.cadence.times or [loop.cadence.phase]
    past_the_hour = [(start // MINUTE + minutes) % 60 for start in starts]
    cron = find_cron(text)
    if cron:
        minute_field = ",".join(str(minute) for minute in sorted(set(past_the_hour)))
        return " ".join([minute_field, *cron.split()[1:]])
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
    return re.sub(r"(?P<hour>\d\d?):(?P<minute>\d\d)", shift, text)

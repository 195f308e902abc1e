"""A loop's status in words."""

from __future__ import annotations

from datetime import tzinfo

from loopstate.model.clock import local
from loopstate.model.reasons import traits
from loopstate.model.runs import UNFINISHED
from loopstate.model.terms import Mode, Outcome, Reason
from loopstate.model.wording import amount, amount_of, one_line, plural
from loopstate.status.loop_status import Hindrance, LastResult, LoopStatus

# For a time that only holds if something starts the loop, or lets it in.
_IN_PLACE_OF_A_TIME: dict[str, str] = {
    Hindrance.DAMAGE: "not until the damage is repaired",
    Hindrance.NO_COMMAND: "nothing here starts it",
    Hindrance.NO_SCHEDULER: "not until its scheduler runs",
    Hindrance.TURN: "when its turn comes",
}
_WENT_BADLY = (Outcome.FAILED, Outcome.RATE_LIMITED, *UNFINISHED)


class LoopText:
    """Times are in the repository's zone, which the caller names once."""

    def __init__(self, loop: LoopStatus, now: float, tz: tzinfo) -> None:
        self._loop = loop
        self._now = now
        self._tz = tz

    def title(self) -> str:
        loop = self._loop
        parts = [loop.id]
        if loop.level:
            parts.append(loop.level)
        if loop.cadence:
            parts.append(f"cadence {one_line(loop.cadence, 100)}")
        return " · ".join(parts)

    def next_run(self) -> str:
        loop = self._loop
        if loop.waits_for and loop.waits_for in _IN_PLACE_OF_A_TIME:
            return _IN_PLACE_OF_A_TIME[loop.waits_for]
        if loop.next_run is None and loop.waits_for:
            return traits(loop.waits_for).until or "never, as things stand"
        return ", ".join([self._start(), *self._conditions()])

    def _start(self) -> str:
        at = self._loop.next_run
        if at is None:
            return "on request"
        if at > self._now:
            return self._time(at)
        if self._loop.lease:
            return "after this run"
        if self._loop.can_be_started:
            return "due now"
        return "when its agent or script next asks"

    def _conditions(self) -> list[str]:
        loop = self._loop
        conditions = []
        if loop.waits_for == Reason.OUTSIDE_WINDOW:
            conditions.append("in its active hours")
        if traits(loop.waits_for).is_ended_by_others:
            conditions.append("or sooner if the way clears")
        if loop.next_is_trial:
            conditions.append("as a trial of its breaker")
        if loop.next_mode == Mode.REPORT_ONLY:
            conditions.append("only to report")
        if loop.when:
            conditions.append("if there is work")
        return conditions

    def running(self) -> str | None:
        loop = self._loop
        if loop.running_since is None:
            return None
        return f"running since {self._time(loop.running_since)} (lease {loop.lease})"

    def last(self) -> list[str]:
        loop = self._loop
        lines = []
        if loop.idle_at:
            lines.append(f"found no work at {self._time(loop.idle_at)}")
        if loop.last_result:
            lines += self._result(loop.last_result)
        if not lines and not loop.lease:
            lines.append("no run in the log")
        return lines

    def _result(self, result: LastResult) -> list[str]:
        line = f"{result.outcome or 'ran'} at {self._time(result.ended_at)}"
        if result.lease is not None:
            line += f" (lease {result.lease})"
        cause = result.error or traits(result.reason).ended or result.reason
        if cause:
            line += f": {one_line(cause, 200)}"
        if result.has_output and result.kind in _WENT_BADLY:
            return [line, f"`loopstate log --show {result.lease}` has its output"]
        return [line]

    def today(self) -> str:
        loop = self._loop
        runs = plural(loop.runs_today, "run")
        if loop.max_runs_per_day is not None:
            runs = f"{loop.runs_today:,} of {plural(loop.max_runs_per_day, 'run')}"
        text = f"{runs}, {amount_of(loop.tokens_today, loop.daily_tokens)} tokens"
        if loop.tokens_reserved:
            text += f", {amount(loop.tokens_reserved)} reserved"
        return text

    def _time(self, at: float) -> str:
        then = local(at, self._tz)
        today = local(self._now, self._tz)
        if then.date() == today.date():
            return f"{then:%H:%M}"
        if then.year == today.year:
            return f"{then:%a %d %b %H:%M}"
        return f"{then:%d %b %Y %H:%M}"

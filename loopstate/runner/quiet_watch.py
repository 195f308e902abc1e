"""Notice a command that has hung, or an agent that has finished and does not exit."""

from __future__ import annotations

import time

from loopstate.agents import direct_call
from loopstate.agents.usage import Usage
from loopstate.model.clock import span
from loopstate.model.policy import Loop
from loopstate.model.terms import Reason
from loopstate.runner.lease_watch import Stop
from loopstate.system.child import Sink

TIME_TO_LEAVE = 45  # seconds after an agent's final result


class QuietWatch:
    def __init__(self, loop: Loop, usage: Usage, is_setup: bool) -> None:
        self.has_dismissed_agent = False
        self._usage = usage
        # Only an agent that we start is sure to print as it works.
        self._hang_timeout = None
        if not is_setup and (not loop.command or "hang_timeout" in loop.places):
            self._hang_timeout = loop.hang_timeout
        # A script may have more to do after its agent's result.
        self._ends_with_its_agent = not loop.command or direct_call.is_one_turn(loop.command)
        self._heard_at = time.monotonic()
        self._counted = usage.counted
        self._busy_sinks: set[Sink] = set()

    def listening_to(self, sink: Sink) -> Sink:
        def hear(data: bytes) -> None:
            self._busy_sinks.add(sink)  # while our own reader is slow, the command cannot print
            sink(data)
            self._heard_at = time.monotonic()
            self._busy_sinks.discard(sink)

        return hear

    def dismisses_agent(self) -> bool:
        """Take the agent's result as the run's, if it has had its time to exit. Say if so."""
        if self._ends_with_its_agent and self._usage.idleness.seconds >= TIME_TO_LEAVE:
            self._usage.take_end_as_final()
            self.has_dismissed_agent = True
        return self.has_dismissed_agent

    def hang(self) -> Stop | None:
        """Say why the command must be stopped, if it has hung.

        Tokens are a sign of life too, since some agents print nothing of their subagents.
        """
        if self._busy_sinks or self._usage.counted != self._counted:
            self._heard_at, self._counted = time.monotonic(), self._usage.counted
        if self._ends_with_its_agent and self._usage.idleness.seconds:
            return None
        if self._hang_timeout and time.monotonic() - self._heard_at >= self._hang_timeout:
            return Stop(Reason.HUNG, f"it printed nothing for {span(self._hang_timeout)}")
        return None

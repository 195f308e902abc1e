"""What went wrong although there is a gate, found from the log alone."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter

from loopstate.audit import overlaps
from loopstate.audit.kinds import FindingKind, Incident
from loopstate.model import clock
from loopstate.model.claims import Links
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.runs import Run
from loopstate.model.terms import Outcome, Reason
from loopstate.model.wording import amount, plural

MAX_KEPT = 50
MAX_TARGETS = 5000
_ENOUGH_TARGETS = 3  # with fewer, no cost is the usual one
_COSTLY = 3  # times the usual cost
_MAX_COSTLY = 5


class TargetCost(Record):
    target: str
    tokens: int = 0
    runs: int = 0
    last_line: int = 0


class Incidents(Record):
    found: list[Incident] = []  # the costliest first
    last_acting: list[Run] = []  # for the next batch to be compared with
    costs: dict[str, TargetCost] = {}  # by the first of the target's names
    suspects: dict[str, list[Run]] = {}  # by paused scope: the ungated runs since its last refusal

    def add(self, batch: list[Run], policy: Policy, links: Links) -> None:
        acting = []
        caps = {loop.id: loop.max_tokens_per_run for loop in policy.loops.values()}
        concerned_with_main = overlaps.concerned_with_main(policy)
        for run in batch:
            if self.suspects or run.reason:
                self._watch_pauses(run)
            cap = caps.get(run.loop)
            if cap:
                self._check_cap(run, cap)
            if not overlaps.can_clash(run, concerned_with_main):
                continue
            acting.append(run)
            if run.targets:
                self._charge_target(run, policy, links)
        for incident in overlaps.incidents(self.last_acting, acting, policy, links):
            self._note(incident)
        in_log_order = sorted(self.last_acting + acting, key=attrgetter("line"))
        self.last_acting = in_log_order[-overlaps.MAX_COMPARED :]

    def _note(self, incident: Incident) -> None:
        if any(incident.is_same_event(known) for known in self.found):
            return
        self.found.append(incident)
        self.found.sort(key=attrgetter("tokens"), reverse=True)
        del self.found[MAX_KEPT:]

    def _check_cap(self, run: Run, cap: int) -> None:
        if run.tokens and run.tokens > cap:
            message = (
                f"{run.loop}'s run of {clock.iso(run.at)} spent {amount(run.tokens)} tokens; "
                f"one run may spend {amount(cap)}"
            )
            self._note(Incident(FindingKind.OVER_CAP, run.line, message, run.tokens))

    def _watch_pauses(self, run: Run) -> None:
        """A run between two `paused` refusals ran during the pause, if no grant came between."""
        is_the_gates_entry = run.lease is not None or (run.id and not run.started)
        if run.reason == Reason.PAUSED and not run.started:
            scope = EVERY_LOOP
            if run.own_pause:
                scope = run.loop
            self.confirm_pause(scope)
            self.suspects[scope] = []
        elif is_the_gates_entry:  # a pause would have been its first reason to refuse
            self.suspects.pop(EVERY_LOOP, None)
            self.suspects.pop(run.loop, None)
        elif run.started:
            for scope in self.suspects.keys() & {EVERY_LOOP, run.loop}:
                if len(self.suspects[scope]) < MAX_KEPT:
                    self.suspects[scope].append(run)

    def confirm_pause(self, scope: str) -> None:
        """The pause still holds, so it held for the runs since its last refusal."""
        for run in self.suspects.get(scope, ()):
            message = f"{run.loop} ran at {clock.iso(run.at)}, during a pause"
            tokens = run.tokens or 0
            self._note(Incident(FindingKind.RAN_WHILE_PAUSED, run.line, message, tokens, run.loop))

    def _charge_target(self, run: Run, policy: Policy, links: Links) -> None:
        if not run.tokens or run.kind == Outcome.UNREPORTED:
            return
        names = links.names(run.targets[0])
        if not names.isdisjoint(policy.main_names):  # work on main never ends, so it would top all
            return
        target = min(names)
        if target not in self.costs:
            if len(self.costs) >= MAX_TARGETS:
                return
            self.costs[target] = TargetCost(target)
        cost = self.costs[target]
        cost.tokens += run.tokens
        cost.runs += 1
        cost.last_line = run.line

    def costly_targets(self, links: Links) -> Iterator[Incident]:
        if len(self.costs) < _ENOUGH_TARGETS:
            return
        costliest_first = sorted(self.costs.values(), key=attrgetter("tokens"), reverse=True)
        usual = costliest_first[len(costliest_first) // 2].tokens
        for cost in costliest_first[:_MAX_COSTLY]:
            if cost.tokens < _COSTLY * usual:
                break
            message = (
                f"{links.describe(cost.target)} cost {amount(cost.tokens)} tokens in "
                f"{plural(cost.runs, 'run')}, "
                f"{cost.tokens / usual:.0f} times the usual {amount(usual)}"
            )
            yield Incident(FindingKind.COSTLY_TARGET, cost.last_line, message)

"""What went wrong although there is a gate, found from the log alone."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter

from loopstate.audit.kinds import FindingKind, Incident
from loopstate.decide import conflicts, red_main
from loopstate.model import clock
from loopstate.model.claims import Claim, Links, named_together, overlap
from loopstate.model.names import CI_SWEEPER
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.runs import IDLE, LOG_ROUNDING, Run
from loopstate.model.terms import Outcome, Reason
from loopstate.model.wording import amount, plural

MAX_KEPT = 50
MAX_TARGETS = 5000
_ENOUGH_TARGETS = 3  # with fewer, no cost is the usual one
_COSTLY = 3  # times the usual cost
_MAX_COSTLY = 5

MAX_COMPARED = 32  # how many earlier runs each run is compared with
_UNKNOWN_DURATION = 15 * clock.MINUTE
_NO_SIGN_OF_ACTING = (*IDLE, Outcome.UNREPORTED)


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
        on_main = concerned_with_main(policy)
        for run in batch:
            if self.suspects or run.reason:
                self._watch_pauses(run)
            cap = caps.get(run.loop)
            if cap:
                self._check_cap(run, cap)
            if not can_clash(run, on_main):
                continue
            acting.append(run)
            if run.targets:
                self._charge_target(run, policy, links)
        for incident in incidents(self.last_acting, acting, policy, links):
            self._note(incident)
        in_log_order = sorted(self.last_acting + acting, key=attrgetter("line"))
        self.last_acting = in_log_order[-MAX_COMPARED:]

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
        """Follow the pauses through the log.

        A run between two `paused` refusals ran during the pause, if no grant came between.
        """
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
        """Report the runs since a pause's last refusal. It still holds, so it held for them."""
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


def concerned_with_main(policy: Policy) -> set[str]:
    """List the loops that can clash over a red main, even in a run that claims nothing."""
    loops = policy.undeclared | policy.loops
    builders = [name for name in loops if red_main.needs_green_main(loops[name], acts=True)]
    return {CI_SWEEPER, *builders}


def can_clash(run: Run, loops_concerned_with_main: set[str]) -> bool:
    """Say whether a run could clash with another.

    Leaving out the other entries spares most comparisons.
    """
    if run.targets or run.paths:
        return run.started and run.kind != Outcome.REPORT_ONLY
    if run.loop not in loops_concerned_with_main or run.kind in IDLE or not run.started:
        return False
    return run.loop == CI_SWEEPER or run.kind != Outcome.UNREPORTED


def incidents(known: list[Run], new: list[Run], policy: Policy, links: Links) -> Iterator[Incident]:
    """Find the clashes between runs. The known runs have been compared with each other already."""
    known_ids = {id(run) for run in known}
    under_way: list[Run] = []
    busy_until = 0.0
    for run in sorted(known + new, key=attrgetter("at")):
        if run.at >= busy_until:  # as most runs find
            under_way.clear()
        else:
            under_way = [other for other in under_way[-MAX_COMPARED:] if _end(other) > run.at]
        for other in under_way:
            if other.loop != run.loop and not known_ids.issuperset((id(run), id(other))):
                incident = _compare(other, run, policy, links)
                if incident:
                    yield incident
        under_way.append(run)
        end = _end(run)
        if end > busy_until:
            busy_until = end


def _end(run: Run) -> float:
    duration = run.duration
    if duration is None:
        duration = _UNKNOWN_DURATION
    return run.at + duration - LOG_ROUNDING


def _compare(first: Run, second: Run, policy: Policy, links: Links) -> Incident | None:
    """Find how two runs clash. The second started while the first was under way."""
    both_gated = first.lease is not None and second.lease is not None
    if both_gated and (first.claims_changed or second.claims_changed):
        return None  # each may have held the same thing at another time
    shared = _shared_work(first, second, links)
    if shared:
        what = f"{first.loop} and {second.loop} worked on {shared} at once"
        return _incident(FindingKind.COLLISION, what, first, second)
    offender = _acted_during_repair(first, second, policy)
    if offender:
        what = f"{offender.loop} acted while {CI_SWEEPER} was repairing main"
        return _incident(FindingKind.RED_MAIN, what, first, second)
    return None


def _incident(kind: FindingKind, what: str, first: Run, second: Run) -> Incident:
    message = f"{what}, from {clock.iso(second.at)}"
    tokens = (first.tokens or 0) + (second.tokens or 0)
    if tokens:
        message += f"; the two runs cost {amount(tokens)} tokens"
    return Incident(kind, second.line, message, tokens)


def _shared_work(first: Run, second: Run, links: Links) -> str | None:
    one = Claim(targets=first.targets, paths=first.paths)
    other = Claim(targets=second.targets, paths=second.paths)
    own_links = Links(named_together(first.targets) + named_together(second.targets))
    return overlap(one, other, links) or overlap(one, other, own_links)


def _acted_during_repair(first: Run, second: Run, policy: Policy) -> Run | None:
    if _repairs_main(first, policy) and _builds_on_main(second, policy):
        return second
    # The gate lets a run that was granted before the repair go on, so that is no incident.
    neither_gated = first.lease is None and second.lease is None
    if neither_gated and _repairs_main(second, policy) and _builds_on_main(first, policy):
        return first
    return None


def _builds_on_main(run: Run, policy: Policy) -> bool:
    loop = policy.loops.get(run.loop) or policy.undeclared.get(run.loop)
    if not loop or run.kind in _NO_SIGN_OF_ACTING:
        return False
    return red_main.needs_green_main(loop, acts=True)


def _repairs_main(run: Run, policy: Policy) -> bool:
    targets = run.targets
    did_unnamed_work = not targets and run.kind != Outcome.NO_OP and run.duration is not None
    if run.lease is None and did_unnamed_work:
        # An agent's own entry seldom names a target, and CI Sweeper's usual one is main.
        targets = list(policy.main_names)
    return conflicts.repairs_main(policy, run.loop, targets)

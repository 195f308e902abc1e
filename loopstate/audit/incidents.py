"""What went wrong although there is a gate, found from the log alone."""

from __future__ import annotations

from collections.abc import Iterator

from loopstate.decide.red_main import needs_green_main
from loopstate.model import clock, runs
from loopstate.model.claims import Claim, Links, named_together, overlap
from loopstate.model.names import CI_SWEEPER
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.runs import Run
from loopstate.model.terms import Outcome
from loopstate.model.wording import amount, plural

MAX_KEPT, MAX_TARGETS = 50, 5000
_CARRIED = 32  # runs of one batch that the next is compared with
_UNKNOWN_DURATION = 15 * clock.MINUTE
_SEVERAL_TIMES = 3


class Incident(Record):
    rule: str
    line: int
    message: str
    tokens: int = 0
    loop: str = ""


class Incidents(Record):
    found: list[Incident] = []
    carried: list[Run] = []
    targets: dict[str, list[int]] = {}  # tokens, runs and a line
    paused: dict[str, list[Run]] = {}  # since a `paused` refusal: the ungated runs that it covers

    def add(self, batch: list[Run], policy: Policy, links: Links) -> None:
        acting, main = [], policy.main_names
        for run in batch:
            if self.paused or run.reason == "paused":
                self._watch_pause(run)
            loop = policy.loops.get(run.loop)
            if loop and loop.max_tokens_per_run and (run.tokens or 0) > loop.max_tokens_per_run:
                what = f"{run.loop}'s run of {clock.iso(run.at)} spent {amount(run.tokens)} tokens"
                limit = f"one run may spend {amount(loop.max_tokens_per_run)}"
                self._note(Incident("over-cap", run.line, f"{what}; {limit}", run.tokens or 0))
            if not run.started or run.kind == Outcome.REPORT_ONLY:
                continue
            if (
                run.targets
                or run.paths
                or (
                    run.kind != Outcome.NO_OP
                    and (run.loop == CI_SWEEPER or _needs_green(run, policy))
                )
            ):
                acting.append(run)
            if run.targets and run.tokens and run.kind != Outcome.UNREPORTED:
                names = links.names(run.targets[0])
                if names.isdisjoint(main) and (
                    min(names) in self.targets or len(self.targets) < MAX_TARGETS
                ):
                    total = self.targets.setdefault(min(names), [0, 0, 0])
                    total[:] = total[0] + run.tokens, total[1] + 1, run.line
        new = {id(run) for run in acting}
        under_way: list[Run] = []
        for run in sorted(self.carried + acting, key=lambda run: run.at):
            under_way = [
                other for other in under_way[-_CARRIED:] if _end(other) - runs.LOG_ROUNDING > run.at
            ]
            for other in under_way:
                if other.loop != run.loop and (id(run) in new or id(other) in new):
                    self._compare(other, run, policy, links)
            under_way.append(run)
        self.carried = (
            sorted(self.carried + acting, key=lambda run: run.line)[-_CARRIED:]
            if acting
            else self.carried
        )

    def _compare(self, first: Run, second: Run, policy: Policy, links: Links) -> None:
        both_gated = first.lease is not None and second.lease is not None
        if both_gated and (first.claims_changed or second.claims_changed):
            return  # each may have held it at another time
        claims = [Claim(targets=run.targets, paths=run.paths) for run in (first, second)]
        known = Links(pair for run in (first, second) for pair in named_together(run.targets))
        tokens = (first.tokens or 0) + (second.tokens or 0)
        if shared := overlap(claims[0], claims[1], links) or overlap(claims[0], claims[1], known):
            rule, what = "collision", f"{first.loop} and {second.loop} worked on {shared} at once"
        elif _repairs_main(first, policy) and _needs_green(second, policy):
            rule, what = "red-main", f"{second.loop} acted while {CI_SWEEPER} was repairing main"
        elif (
            second.lease is None
            and first.lease is None
            and _repairs_main(second, policy)
            and _needs_green(first, policy)
        ):
            rule, what = "red-main", f"{first.loop} acted while {CI_SWEEPER} was repairing main"
        else:
            return
        cost = f"; the two runs cost {amount(tokens)} tokens" if tokens else ""
        self._note(
            Incident(rule, second.line, f"{what}, from {clock.iso(second.at)}{cost}", tokens)
        )

    def _note(self, incident: Incident) -> None:
        if all(
            (each.rule, each.message.partition("; ")[0])
            != (incident.rule, incident.message.partition("; ")[0])
            for each in self.found
        ):
            self.found = sorted([*self.found, incident], key=lambda each: -each.tokens)[:MAX_KEPT]

    def _watch_pause(self, run: Run) -> None:
        """A run between two `paused` refusals ran during the pause, if no grant came between."""
        if run.reason == "paused" and not run.started:
            scope = run.loop if run.own_pause else "*"
            self.confirm_pause(scope)
            self.paused[scope] = []
        elif run.lease is not None or (run.id and not run.started):
            self.paused.pop("*", None)
            self.paused.pop(run.loop, None)
        elif run.started:
            for scope in self.paused.keys() & {"*", run.loop}:
                self.paused[scope] = [*self.paused[scope], run][:MAX_KEPT]

    def confirm_pause(self, scope: str) -> None:
        for run in self.paused.get(scope, ()):
            message = f"{run.loop} ran at {clock.iso(run.at)}, during a pause"
            self._note(Incident("ran-while-paused", run.line, message, run.tokens or 0, run.loop))

    def costly_targets(self, links: Links) -> Iterator[Incident]:
        if len(self.targets) < 3:
            return
        usual = sorted(total[0] for total in self.targets.values())[(len(self.targets) - 1) // 2]
        for target, (tokens, count, line) in sorted(
            self.targets.items(), key=lambda item: -item[1][0]
        )[:5]:
            if tokens >= _SEVERAL_TIMES * usual:
                message = (
                    f"{links.describe(target)} cost {amount(tokens)} tokens in "
                    f"{plural(count, 'run')}"
                )
                yield Incident(
                    "costly-target",
                    line,
                    f"{message}, {tokens / usual:.0f} times the usual {amount(usual)}",
                )


def _end(run: Run) -> float:
    return run.at + (_UNKNOWN_DURATION if run.duration is None else run.duration)


def _needs_green(run: Run, policy: Policy) -> bool:
    loop = policy.loops.get(run.loop) or policy.undeclared.get(run.loop)
    return bool(loop and needs_green_main(loop, acts=True)) and run.kind not in (
        *runs.IDLE,
        Outcome.UNREPORTED,
    )


def _repairs_main(run: Run, policy: Policy) -> bool:
    """An entry of CI Sweeper's own that names no target is taken to be about main."""
    on_main = not policy.main_names.isdisjoint(map(str.casefold, run.targets))
    unnamed = (
        run.lease is None
        and not run.targets
        and run.kind != Outcome.NO_OP
        and run.duration is not None
    )
    return run.loop == CI_SWEEPER and (on_main or unnamed)

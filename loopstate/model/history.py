"""The little of the run log that a decision needs."""

from __future__ import annotations

from loopstate.model.places import Problem
from loopstate.model.record import Record
from loopstate.model.runs import IDLE, UNGATED, Run, admit


class History(Record):
    day_start: float
    day_end: float
    attempts_since: float
    keep: int = 12
    top_lease: int = 0
    damage: Problem | None = None  # why the log's spend cannot be known
    charges: dict[str, dict[str, int]] = {}  # today's tokens, by loop and run
    unseen: dict[str, list[int]] = {}  # tokens and runs of today that only the ledger's totals show
    recent: dict[str, list[Run]] = {}  # each loop's newest runs, oldest first
    # By target and run: [end, loop, kind]. Plain lists, because a busy day has thousands.
    attempts: dict[str, dict[str, tuple[float, str, str]]] = {}

    def add(self, run: Run) -> None:
        """Count a run. Adding a gated run twice changes nothing."""
        self.top_lease = max(self.top_lease, run.lease or 0)
        if not run.started or run.at >= self.day_end:
            return
        charges = self.charges.setdefault(run.loop, {})
        if run.lease is None and run.key in charges:
            run = run.but(repeated=True)
        recent = self.recent.setdefault(run.loop, [])
        known = run.key in charges and all(each.key != run.key for each in recent)
        if known and not (run.replaces or run.also):
            return
        run, earlier = admit(recent, run, self.keep)
        # The agent's own entry may have left the newest runs by now, so it is also found by name.
        for key in filter(None, (earlier.key if earlier else "", run.also and UNGATED + run.also)):
            charges.pop(key, None)
            for target in (*run.targets, *(earlier.targets if earlier else ())):
                self.attempts.get(target.casefold(), {}).pop(key, None)
        if run.at >= self.day_start:
            charges[run.key] = run.tokens or 0
        if run.targets and run.kind not in IDLE and run.end >= self.attempts_since:
            for target in run.targets:
                attempt = (run.end, run.loop, run.kind)
                self.attempts.setdefault(target.casefold(), {})[run.key] = attempt

    def allow_for(self, totals: dict[str, list[int]], itemised: set[str]) -> None:
        """Count the ledger's totals of its older runs, as far as the log lacks those runs."""
        for loop, (tokens, runs) in totals.items():
            charges = self.charges.get(loop, {}).items()
            shown = [n for key, n in charges if key[0] != UNGATED and key not in itemised]
            self.unseen[loop] = [max(0, tokens - sum(shown)), max(0, runs - len(shown))]

    def tokens_today(self, loop: str | None = None) -> int:
        days = [self.charges.get(loop, {})] if loop else self.charges.values()
        unseen = (spend[0] for id, spend in self.unseen.items() if loop in (None, id))
        return sum(sum(charges.values()) for charges in days) + sum(unseen)

    def runs_today(self, loop: str) -> int:
        return len(self.charges.get(loop, ())) + self.unseen.get(loop, [0, 0])[1]

    def past(self, loop: str, now: float) -> list[Run]:
        """A loop's newest runs, without those that an agent dated in the future."""
        return [r for r in self.recent.get(loop, ()) if r.lease is not None or r.at <= now]

    def attempts_at(self, names: set[str]) -> list[tuple[float, str, str]]:
        """The runs that changed a target under any of its names, oldest first."""
        found = {key: a for name in names for key, a in self.attempts.get(name, {}).items()}
        return sorted((end, loop, kind) for end, loop, kind in found.values())

    def copy(self) -> History:
        return self.but(
            charges={loop: dict(charges) for loop, charges in self.charges.items()},
            recent={loop: list(runs) for loop, runs in self.recent.items()},
            attempts={target: dict(runs) for target, runs in self.attempts.items()},
        )

"""A state file reports a run that the log lacks.

That run's tokens count toward no cap. Runs over 30 days old are passed over, since logs are pruned.
"""

from loopstate.lint.examples import log
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.clock import DAY, HOUR, iso
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = {"ci-sweeper-state.md": "Last run: 2026-06-09 09:00 UTC\n"}
AFTER = BEFORE | log("09:00")


def check(c: Context) -> Findings:
    s, newest = c.s, {loop: run.at for loop, run in c.newest_runs.items()}
    for notes in s.project.notes if s.policy.store == "local" else ():
        if not (notes.last_run and notes.last_run_place) or s.ledger.run_of(notes.loop):
            continue
        # Any loop may write STATE.md. And a file notes a run's end, where the log notes its start.
        own = notes.path.lower() != "state.md"
        logged = newest.get(notes.loop, 0) if own else max(newest.values(), default=0)
        if logged + 2 * HOUR < notes.last_run > s.now - 30 * DAY and (
            not own or notes.loop in s.policy.loops
        ):
            yield Finding(
                notes.last_run_place, f"the log has no entry for this run of {iso(notes.last_run)}"
            )

"""A state file reports a run in the last week that the log lacks.

That run's tokens count toward no cap.
"""

from loopstate.lint.context import Context
from loopstate.lint.examples import log
from loopstate.lint.findings import Finding, Findings
from loopstate.lint.rules.prose_log import first_prose_entry
from loopstate.model.clock import DAY, iso
from loopstate.model.names import STATE_FILE
from loopstate.model.terms import Severity, StoreKind

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = {"ci-sweeper-state.md": "Last run: 2026-06-09 09:00 UTC\n"}
AFTER = BEFORE | log("09:00")
_RECENT = 7 * DAY
_LEEWAY = DAY  # either of the two may give only a date, or a time in another zone


def check(context: Context) -> Findings:
    situation = context.situation
    if context.policy.store != StoreKind.LOCAL:
        return
    newest = {loop: run.at for loop, run in context.newest_runs.items()}
    for notes in context.project.notes:
        if not (notes.last_run and notes.last_run_place) or situation.ledger.run_of(notes.loop):
            continue
        if notes.loop in context.policy.loops and notes.path.lower() != STATE_FILE.lower():
            logged = newest.get(notes.loop, 0)
        elif notes.size:  # any loop may write the shared file
            logged = max(newest.values(), default=0)
        else:
            continue
        is_recent = notes.last_run > situation.now - _RECENT
        if is_recent and notes.last_run > logged + _LEEWAY and not first_prose_entry(context):
            message = f"the log has no entry for this run of {iso(notes.last_run)}"
            yield Finding(notes.last_run_place, message)

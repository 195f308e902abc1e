"""The kill switch is on, a loop is paused, or main is red.

These are easy to set and to forget, and loops stand still meanwhile.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.terms import CiState, Severity

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = {"STATE.md": "loop-pause-all: true\n"}
AFTER = {"STATE.md": "loop-pause-all: false\n"}


def check(context: Context) -> Findings:
    for pause in context.project.pauses:
        what = f"{pause.loop} is paused"
        if pause.loop == EVERY_LOOP:
            what = "the kill switch is on"
        yield Finding(pause.place, f"{what}; `loopstate resume` ends that")
    main_ci = context.project.main_ci
    if main_ci.state == CiState.RED and main_ci.place:
        yield Finding(main_ci.place, "main is red; loops that need it green are deferred")

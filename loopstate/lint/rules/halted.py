"""The kill switch is on, a loop is paused, or main is red.

These are easy to set and to forget, and loops stand still meanwhile.
"""

from loopstate.decide.pauses import end_of
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.terms import CiState, Severity
from loopstate.repository import views

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = {"STATE.md": "loop-pause-all: true\n"}
AFTER = {"STATE.md": "loop-pause-all: false\n"}


def check(context: Context) -> Findings:
    if context.project.pauses:
        yield from _pauses_in_force(context)
    main_ci = context.project.main_ci
    if main_ci.state == CiState.RED and main_ci.place:
        yield Finding(main_ci.place, "main is red; loops that need it green are deferred")


def _pauses_in_force(context: Context) -> Findings:
    """Report each pause that still holds.

    The line of a pause that has run out stays in its file until the next write.
    """
    known = views.pauses_only(context.repo)
    in_force = [line.place for line in known.pause_lines]
    for pause in context.project.pauses:
        if pause.place not in in_force:
            continue
        what = f"{pause.loop} is paused"
        command = f"loopstate resume {pause.loop}"
        if pause.loop == EVERY_LOOP:
            what = "the kill switch is on"
            command = "loopstate resume"
        end = end_of(known, pause.loop)
        if end:
            what += f" until {known.when(end)}"
        yield Finding(pause.place, f"{what}; `{command}` ends that")

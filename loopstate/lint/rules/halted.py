"""The kill switch is on, a loop is paused, or main is red.

These are easy to set and to forget, and loops stand still meanwhile.
"""

from loopstate.lint.findings import WARNING, Context, Finding, Findings
from loopstate.model.notes import EVERY_LOOP

SEVERITY = WARNING
TIMELY = True
BEFORE = {"STATE.md": "loop-pause-all: true\n"}
AFTER = {"STATE.md": "loop-pause-all: false\n"}


def check(c: Context) -> Findings:
    for pause in c.s.project.pauses:
        what = "the kill switch is on" if pause.loop == EVERY_LOOP else f"{pause.loop} is paused"
        yield Finding(pause.place, f"{what}; `loopstate resume` ends that")
    state, place = c.s.project.main_ci
    if state == "red" and place:
        yield Finding(place, "main is red; loops that need it green are deferred")

"""A cadence, its hours or its time zone cannot be read, or only in part.

A loop with no readable cadence counts as manual: `check` always finds it due, and `tick` never
does. `loopstate explain` shows what was read.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "- CI Sweeper: /loop fairly often\n"}
AFTER = {"LOOP.md": "- CI Sweeper: /loop 15m\n"}

check = found_by_reader(__name__)

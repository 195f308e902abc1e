"""A line about main's CI says neither red, green nor pending.

Main does not count as green while it is there.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"STATE.md": "Main CI: probably green\n"}
AFTER = {"STATE.md": "Main CI: green\n"}

check = found_by_reader(__name__)

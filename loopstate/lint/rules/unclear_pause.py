"""A line may pause a loop or switch it off, and the reader cannot tell.

The gate skips the loops concerned for as long as the line is there. `resume` does not end that:
edit the line.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {"STATE.md": "paused: ture\n"}
AFTER = {"STATE.md": "paused: false\n"}

check = found_by_reader(__name__)

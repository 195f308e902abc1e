"""A loop's level cannot be read, or is given as two.

The loop may only report until the line is mended.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "- CI Sweeper: /loop 15m\n  - Level: L1/L2\n"}
AFTER = {"LOOP.md": "- CI Sweeper: /loop 15m\n  - Level: L2\n"}

check = found_by_reader(__name__)

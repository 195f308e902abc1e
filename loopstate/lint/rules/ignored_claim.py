"""A claim on a file's last line stands in a resolved or example section.

Claims there do not count. This one was probably appended, and meant to be live.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"ci-sweeper-state.md": "## Active Failures\n\n## Resolved\n\nacting_on: fix/auth\n"}
AFTER = {"ci-sweeper-state.md": "acting_on: fix/auth\n\n## Active Failures\n\n## Resolved\n"}

check = found_by_reader(__name__)

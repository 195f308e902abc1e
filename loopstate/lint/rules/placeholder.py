"""A template's placeholder is still in the file.

The rest of the file may be the template's too, and not this project's.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"STATE.md": "# Loop state — YOUR_PROJECT\n"}
AFTER = {"STATE.md": "# Loop state — Shop\n"}

check = found_by_reader(__name__)

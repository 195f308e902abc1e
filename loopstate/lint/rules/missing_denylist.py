"""The denylist is said to be in a file that does not exist, or that denies no path.

Whatever that file was meant to protect is not protected.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "Denylist: see docs/safety.md\n"}
AFTER = {"LOOP.md": "Denylist: see docs/safety.md\n", "docs/safety.md": "## Denylist\n\n- `.env`\n"}

check = found_by_reader(__name__)

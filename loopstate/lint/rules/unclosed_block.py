"""A code fence or a comment is never closed.

Markdown then hides the text below it. loopstate reads that text anyway, so people and the gate see
different files.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"STATE.md": "<!-- old notes\n\n## Watch List\n"}
AFTER = {"STATE.md": "<!-- old notes -->\n\n## Watch List\n"}

check = found_by_reader(__name__)

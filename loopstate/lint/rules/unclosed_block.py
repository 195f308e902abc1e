"""A code fence or a comment is never closed.

Markdown then hides the text below it. loopstate reads that text anyway, so people and the gate see
different files.
"""

from loopstate.lint.findings import WARNING, found_by_reader

SEVERITY = WARNING
BEFORE = {"STATE.md": "<!-- old notes\n\n## Watch List\n"}
AFTER = {"STATE.md": "<!-- old notes -->\n\n## Watch List\n"}

check = found_by_reader(__name__)

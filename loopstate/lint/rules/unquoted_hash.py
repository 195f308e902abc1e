"""A `#` in YAML starts a comment.

loopstate reads `acting_on: #318` as its author meant it, but every other YAML reader sees an empty
claim. `lint --fix` adds the quotes.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"pr-babysitter-state.md": "---\nacting_on: #318\n---\n"}
AFTER = {"pr-babysitter-state.md": '---\nacting_on: "#318"\n---\n'}

check = found_by_reader(__name__)

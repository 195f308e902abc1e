"""A limit or a setting cannot be read.

Going on without it could grant a run that it forbids, so the gate stops.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {"LOOP.md": "---\ndaily_tokens: lots\n---\n"}
AFTER = {"LOOP.md": "---\ndaily_tokens: 2.5M\n---\n"}

check = found_by_reader(__name__)

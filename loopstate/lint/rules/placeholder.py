"""A template's placeholder still stands where a value should.

An agent that reads the line may take it at its word. One in a heading is harmless, and passes.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "Escalate to: YOUR_TEAM\n"}
AFTER = {"LOOP.md": "Escalate to: the platform team\n"}

check = found_by_reader(__name__)

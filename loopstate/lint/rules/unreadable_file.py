"""A file cannot be read, is not UTF-8, or is past a limit of size or nesting.

What it says is unknown, so the gate stops.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {"loop-ledger.json": '{"attempts": [\n'}
AFTER = {"loop-ledger.json": '{"attempts": []}\n'}

check = found_by_reader(__name__)

"""A cap is given in words or in money.

The gate counts only tokens and runs, so this cap limits nothing.
"""

from loopstate.lint.examples import budget
from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = budget("CI Sweeper | 96 | as needed")
AFTER = budget("CI Sweeper | 96 | 1M")

check = found_by_reader(__name__)

"""A cap is given in words or in another currency, or for a period that its unit cannot have.

The gate counts runs for an hour or a day, and tokens and dollars for a run, a day, a week or a
month. So this cap limits nothing.
"""

from loopstate.lint.examples import budget
from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = budget("CI Sweeper | 96 | one million")
AFTER = budget("CI Sweeper | 96 | 1M")

check = found_by_reader(__name__)

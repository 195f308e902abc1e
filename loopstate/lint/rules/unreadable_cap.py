"""A cap is given in words or in another currency, or is not for a day or a run.

The gate counts tokens, runs and dollars, so this cap limits nothing.
"""

from loopstate.lint.examples import budget
from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = budget("CI Sweeper | 96 | one million")
AFTER = budget("CI Sweeper | 96 | 1M")

check = found_by_reader(__name__)

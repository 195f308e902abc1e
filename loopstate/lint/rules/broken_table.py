"""A table has no rule under its header, or a row of the wrong width.

loopstate reads the rows anyway, but a value may stand in the wrong column. `lint --fix` adds a
missing rule.
"""

from loopstate.lint.examples import budget
from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = budget("CI Sweeper | 1M")
AFTER = budget("CI Sweeper | 96 | 1M")

check = found_by_reader(__name__)

"""A log entry is not valid JSON, or has no readable time.

Its tokens are not counted. The other entries are.
"""

from loopstate.lint.examples import log
from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {name: text.replace("}", "") for name, text in log("09:00").items()}
AFTER = log("09:00")

check = found_by_reader(__name__)

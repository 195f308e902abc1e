"""A file has an unresolved merge conflict.

Nobody can tell which side holds, so the gate stops. In the log, both sides' entries count.
"""

from loopstate.lint.findings import found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {"STATE.md": "<<<<<<< ours\npaused: true\n=======\npaused: false\n>>>>>>> theirs\n"}
AFTER = {"STATE.md": "paused: false\n"}

check = found_by_reader(__name__)

"""Front matter or gate.yaml has a key that loopstate does not know.

A near miss, such as `denylst`, means that an intended limit is not in force. A key that is like no
known one may be another tool's, and is a warning.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Findings, found_by_reader
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {"LOOP.md": "---\ndaily_token: 2M\n---\n"}
AFTER = {"LOOP.md": "---\ndaily_tokens: 2M\n---\n"}


def check(context: Context) -> Findings:
    for finding in found_by_reader("unknown-key", context):
        if "did you mean" not in finding.message:
            finding.severity = Severity.WARNING
        yield finding

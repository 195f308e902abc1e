"""Front matter or gate.yaml has a key that loopstate does not know.

A near miss, such as `denylst`, means that an intended limit is not in force. A key that is like no
known one may be another tool's, and is a warning.
"""

from loopstate.lint.findings import ERROR, WARNING, Context, Findings, found_by_reader

SEVERITY = ERROR
BEFORE = {"LOOP.md": "---\ndaily_token: 2M\n---\n"}
AFTER = {"LOOP.md": "---\ndaily_tokens: 2M\n---\n"}


def check(c: Context) -> Findings:
    for finding in found_by_reader(__name__)(c):
        yield finding.but(severity=ERROR if "did you mean" in finding.message else WARNING)

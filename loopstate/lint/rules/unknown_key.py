"""Front matter or gate.yaml has a key that loopstate does not know.

The setting has no effect. A near miss, such as `denylst`, is an error, because a limit that was
meant is not in force.
"""

from loopstate.lint.findings import ERROR, WARNING, Context, Findings, found_by_reader

SEVERITY = WARNING
BEFORE = {"LOOP.md": "---\ndaily_token: 2M\n---\n"}
AFTER = {"LOOP.md": "---\ndaily_tokens: 2M\n---\n"}


def check(c: Context) -> Findings:
    for finding in found_by_reader(__name__)(c):
        yield finding.but(severity=ERROR * ("did you mean" in finding.message))

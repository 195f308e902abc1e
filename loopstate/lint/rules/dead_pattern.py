"""A denylist pattern matches nothing under gitignore rules.

loopstate repairs `./` and backslashes as it reads, and `lint --fix` does so in the file for other
tools. A pattern that is still dead protects nothing, which is an error.
"""

import re

from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.globs import normalise
from loopstate.model.places import Edit
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "Denylist: `./secrets/**`\n"}
AFTER = {"LOOP.md": "Denylist: `secrets/**`\n"}


def check(c: Context) -> Findings:
    for rule in c.s.policy.denylist:
        slashed = rule.text.replace("\\", "/")
        if not rule.forms or re.search(r"\[[^]]*$|\{[^}]*$|^~/", rule.text):
            yield Finding(
                rule.place,
                f"{rule.text} can match no path in this repository",
                severity=None if rule.text.startswith("~") else Severity.ERROR,
            )
        elif slashed.startswith("./") or re.search(r"\w\\[\w*]|//|/\.\.?/", rule.text):
            clean = normalise(slashed) + "/" * slashed.endswith("/")
            clean = "/" * (slashed.startswith("./") and "/" not in clean.rstrip("/")) + clean
            message = f"other tools match nothing with {rule.text}; write {clean}"
            yield Finding(
                rule.place, message, fix=Edit(rule.text, clean) if clean[0] != "*" else None
            )

"""A denylist pattern matches nothing under gitignore rules.

loopstate repairs `./` and backslashes as it reads, and `lint --fix` does so in the file for other
tools. A pattern that is still dead protects nothing, which is an error.
"""

import re

from loopstate.globs import normalise
from loopstate.globs.denylist import DenyRule, for_minimatch
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings, found_by_reader
from loopstate.model.names import GATE_FILE
from loopstate.model.places import Edit
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "Denylist: `./secrets/**`\n"}
AFTER = {"LOOP.md": "Denylist: `secrets/**`\n"}


def check(context: Context) -> Findings:
    yield from found_by_reader("dead-pattern", context)
    for rule in context.policy.denylist:
        slashed = rule.text.replace("\\", "/")
        if not rule.forms or _is_unclosed(rule.text) or rule.text.startswith("~/"):
            message = f"{rule.text} can match no path in this repository"
            yield Finding(rule.place, message, severity=_severity(rule))
        elif slashed.startswith("./") or re.search(r"\w\\[\w*]|//|/\.\.?/", rule.text):
            clean = _as_gitignore(slashed)
            if rule.place.path.lower() == GATE_FILE:
                clean = for_minimatch(slashed)
            finding = Finding(
                rule.place, f"other tools match nothing with {rule.text}; write {clean}"
            )
            if re.match(r"[\w./]", clean):  # to YAML, a leading `*`, `{` or `!` is syntax
                finding.fix = Edit(rule.text, clean)
            yield finding


def _is_unclosed(text: str) -> bool:
    return text.rfind("[") > text.rfind("]") or text.rfind("{") > text.rfind("}")


def _severity(rule: DenyRule) -> Severity:
    """Choose how grave a dead pattern is. Prose may well speak of files outside the repository."""
    is_outside = rule.text.startswith(("~", "../"))
    if is_outside:
        return Severity.WARNING
    return Severity.ERROR


def _as_gitignore(path: str) -> str:
    clean = normalise(path)
    if path.startswith("./") and "/" not in clean:
        clean = "/" + clean  # or it would match in every folder
    if path.endswith("/"):
        clean += "/"
    return clean

"""A state file is over 32 KiB.

A loop reads its state at the start of every run, so each old note is paid for again and again.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.places import Place
from loopstate.model.terms import Severity
from loopstate.model.wording import amount

SEVERITY = Severity.WARNING
TIMELY = True
BEFORE = {"STATE.md": "- An item that was finished long ago\n" * 1000}
AFTER = {"STATE.md": "- An item that is open\n"}
_LIMIT = 32 * 1024
_BYTES_IN_A_TOKEN = 4


def check(context: Context) -> Findings:
    for notes in context.project.notes:
        if notes.size > _LIMIT:
            message = (
                f"{notes.path} is {notes.size // 1024:,} KiB, or about "
                f"{amount(round(notes.size / _BYTES_IN_A_TOKEN, -3))} tokens on every run that "
                "reads it; move finished items out"
            )
            yield Finding(Place(notes.path), message)

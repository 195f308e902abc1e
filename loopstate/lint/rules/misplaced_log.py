"""LOOP.md names a run log that is not at the root.

Only the root's loop-run-log.md is read, so the runs in another count toward no cap.
"""

import re

from loopstate.lint.context import Context
from loopstate.lint.examples import log
from loopstate.lint.findings import Finding, Findings
from loopstate.model.names import LOG_FILE, POLICY_FILE
from loopstate.model.places import Place
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {POLICY_FILE: f"Log: docs/{LOG_FILE}\n", f"docs/{LOG_FILE}": log("09:00")[LOG_FILE]}
AFTER = {POLICY_FILE: f"Log: {LOG_FILE}\n"} | log("09:00")


def check(context: Context) -> Findings:
    reader = context.repo.reader
    name = reader.spelled(POLICY_FILE)
    text = (reader.working.read(name) or b"").decode(errors="replace")
    told: set[str] = set()
    for number, line in enumerate(text.splitlines(), 1):
        if f"/{LOG_FILE}" not in line:
            continue
        words = re.findall(r"[\w./-]+", line)
        for path in {word.removeprefix("./").rstrip(".") for word in words} - told:
            folder, _, file = path.rpartition("/")
            is_elsewhere = file == LOG_FILE and folder.strip("./") and context.exists(path)
            if is_elsewhere and not context.exists(f"{folder}/{POLICY_FILE}"):
                told.add(path)
                message = f"the runs in {path} count for nothing; move it beside {name}"
                yield Finding(Place(name, number), message)

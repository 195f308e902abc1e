"""No file declares a loop in a form that can be read.

The gate and the guard refuse every name, so nothing is scheduled, capped or protected.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.names import POLICY_FILE
from loopstate.model.places import Place
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "An agent tidies up now and then.\n"}
AFTER = {"LOOP.md": "- Tidy: /loop 1d\n"}


def check(context: Context) -> Findings:
    if context.policy.loops or context.project.damage:
        return
    paths = context.repo.reader.paths
    at_root = [path for path in paths if path.lower() == POLICY_FILE.lower()]
    message = (
        f"no loop was found; add a table such as `| Loop | Cadence | Level |` to {POLICY_FILE}, "
        "or run `loopstate init`"
    )
    yield Finding(Place([*at_root, *paths][0]), message)

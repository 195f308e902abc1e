"""gate.yaml lacks paths that another file denies.

loopstate denies what any file names, but loop-gate reads only gate.yaml, and lets the rest pass.
"""

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.model.denylist import denies_all
from loopstate.model.names import GATE_FILE
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "Denylist: `.env`, `payments/`\n", "gate.yaml": "denylist: [.env]\n"}
AFTER = {"LOOP.md": "Denylist: `.env`, `payments/`\n", "gate.yaml": "denylist: [.env, payments/]\n"}
_MOST_NAMED = 8


def check(context: Context) -> Findings:
    rules = context.policy.denylist
    enforced = [rule for rule in rules if rule.place.path.lower() == GATE_FILE]
    if not enforced:
        return
    missing = {}
    for rule in rules:
        # A nested LOOP.md or a state file is meant to add to the list, not to repeat it.
        only_adds = rule.place.path.lower().endswith(("/loop.md", "state.md"))
        if only_adds or rule.negated or not rule.forms or rule.place.path.lower() == GATE_FILE:
            continue
        if not denies_all(enforced, rule.text):
            missing[rule.text] = rule
    if missing:
        message = f"the denylist in {GATE_FILE} lacks {', '.join(list(missing)[:_MOST_NAMED])}"
        first = next(iter(missing.values()))
        yield Finding(enforced[0].place, message, [Related(first.place, "listed here")])

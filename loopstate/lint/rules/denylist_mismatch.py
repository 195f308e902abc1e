"""Two files have different denylists.

loopstate denies what any of them names, but an agent or another tool that reads only one will miss
the rest.
"""

from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.denylist import DenyRule, denies_all
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "Denylist: `.env`, `payments/`\n", "gate.yaml": "denylist: [.env]\n"}
AFTER = {"LOOP.md": "Denylist: `.env`, `payments/`\n", "gate.yaml": "denylist: [.env, payments/]\n"}


def check(c: Context) -> Findings:
    lists: dict[str, list[DenyRule]] = {}
    for rule in c.s.policy.denylist:
        # A nested LOOP.md or a state file is meant to add to the list, not to repeat it.
        if not rule.place.path.lower().endswith(("/loop.md", "state.md")):
            lists.setdefault(rule.place.path, []).append(rule)
    for path, own in lists.items():
        others = (r for other in lists.values() if other is not own for r in other if r.forms)
        missing = {r.text: r for r in others if not r.negated and not denies_all(own, r.text)}
        if missing:
            message = f"the denylist in {path} lacks {', '.join(list(missing)[:8])}"
            first = next(iter(missing.values()))
            yield Finding(own[0].place, message, [(first.place, "listed here")])

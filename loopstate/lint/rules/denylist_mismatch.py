"""gate.yaml lacks paths that another file denies.

loopstate denies what any file names, but loop-gate reads only gate.yaml, and lets the rest pass.
"""

from loopstate.globs import bracket_readings
from loopstate.globs.denylist import DenyGlob, DenyRule, denies_all, for_minimatch
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings, Related
from loopstate.model.names import GATE_FILE
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
_LOOP = {"LOOP.md": "Denylist: `.env`, `payments/`\n"}
BEFORE = _LOOP | {"gate.yaml": "denylist: [.env]\n"}
AFTER = _LOOP | {"gate.yaml": "denylist: [.env, payments/**]\n"}
_MOST_NAMED = 8


def check(context: Context) -> Findings:
    rules = context.policy.denylist
    in_gate = [rule for rule in rules if rule.place.path.lower() == GATE_FILE]
    if not in_gate:
        return
    enforced = [_as_loop_gate_reads(rule) for rule in in_gate if rule.forms]
    listed = {rule.text for rule in in_gate}
    missing: dict[str, DenyRule] = {}
    for rule in rules:
        # A nested LOOP.md or a state file is meant to add to the list, not to repeat it.
        only_adds = rule.place.path.lower().endswith(("/loop.md", "state.md"))
        if only_adds or rule.negated or not rule.forms or rule.place.path.lower() == GATE_FILE:
            continue
        glob = for_minimatch(rule.text)
        if glob not in listed and not denies_all(enforced, glob):
            missing[glob] = rule
    if missing:
        message = f"the denylist in {GATE_FILE} lacks {', '.join(list(missing)[:_MOST_NAMED])}"
        first = next(iter(missing.values()))
        yield Finding(in_gate[0].place, message, [Related(first.place, "listed here")])


def _as_loop_gate_reads(rule: DenyRule) -> DenyRule:
    """Reduce a rule to loop-gate's reading.

    That drops all that the entry also denies for us, such as the files in `payments/`. `denies_all`
    tries a glob's brackets as they are written, so they must match themselves.
    """
    return rule.but(forms=[DenyGlob([""], glob) for glob in bracket_readings(rule.text)])

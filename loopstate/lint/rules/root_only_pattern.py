"""A denylist pattern covers the root only, and misses a deeper folder of that name.

Under gitignore rules, a slash in the middle anchors a pattern: `secrets/**` does not cover
`app/secrets/key`. This is reported if the root has no such folder, or if the name is one that
usually holds secrets or money.
"""

from loopstate.globs import WILDCARDS
from loopstate.globs.denylist import denies_all
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "Denylist: `secrets/**`\n", "app/secrets/key": "hunter2\n"}
AFTER = {"LOOP.md": "Denylist: `**/secrets/**`\n"}
_SENSITIVE = ("secret", "credential", "auth", "payment", "billing", "migration")


def check(context: Context) -> Findings:
    anchored = [rule for rule in context.policy.denylist if _sole_folder(rule.text)]
    if not anchored:
        return
    deeper: dict[str, list[str]] = {}
    for folder in context.folders:
        names = folder.lower().split("/")[:-1]
        if len(names) > 1:
            deeper.setdefault(names[-1], []).append(folder)
    for rule in anchored:
        name = _sole_folder(rule.text)
        is_sensitive = any(word in name.lower() for word in _SENSITIVE)
        if context.exists(name) and not is_sensitive:
            continue  # it means the one at the root
        for folder in deeper.get(name.lower(), []):
            if not denies_all(context.policy.denylist, folder + "*"):
                message = f"{rule.text} does not cover {folder}; write **/{rule.text}"
                yield Finding(rule.place, message)
                break


def _sole_folder(pattern: str) -> str:
    """Find the one folder that a pattern names, such as the `secrets` of `secrets/**`."""
    name, _, rest = pattern.partition("/")
    if rest in ("*", "**", "**/*") and WILDCARDS.isdisjoint(name):
        return name
    return ""

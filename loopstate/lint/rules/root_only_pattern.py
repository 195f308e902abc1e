"""A denylist pattern covers the root only, though the name occurs deeper too.

Under gitignore rules, a slash in the middle anchors a pattern: `secrets/**` does not cover
`app/secrets/key`. Names that usually hold secrets are reported even if no deeper folder has them
yet.
"""

import re

from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.denylist import denies_all
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "Denylist: `secrets/**`\n"}
AFTER = {"LOOP.md": "Denylist: `**/secrets/**`\n"}


def check(c: Context) -> Findings:
    deeper: dict[str, list[str]] = {}
    for folder in c.folders:
        if folder.count("/") > 1:
            deeper.setdefault(folder.lower().split("/")[-2], []).append(folder)
    for rule in c.s.policy.denylist:
        if match := re.fullmatch(r"([\w.-]+)/\*\*?(?:/\*)?", rule.text):
            name = match[1].lower()
            imagined = [f"app/{name}/"] if re.search("secret|credential", name) else []
            for folder in deeper.get(name, imagined):
                if not denies_all(c.s.policy.denylist, folder + "*"):
                    yield Finding(
                        rule.place, f"{rule.text} does not cover {folder}; write **/{rule.text}"
                    )
                    break

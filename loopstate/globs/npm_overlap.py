"""When paths overlap in the eyes of loop-worktree, whose rule is rougher than ours.

It compares two globs name by name. A name with `*` or `?` matches any one name, and covers what
lies beneath only if it comes last. It knows no braces and no sets.
"""

from __future__ import annotations

from loopstate import globs


def they_overlap(first: str, second: str) -> bool:
    shorter, longer = sorted((first.split("/"), second.split("/")), key=len)
    for one, other in zip(shorter, longer, strict=False):
        if one != other and not _is_wild(one) and not _is_wild(other):
            return False
    return len(shorter) == len(longer) or _is_wild(shorter[-1])


def roughly(glob: str) -> str:
    """Make a glob's rough form. It meets another's whenever loop-worktree says they overlap."""
    names = []
    for name in glob.split("/"):
        if not globs.is_literal(name) or "}" in name:
            name = "*"
        names.append(name)
    return "/".join(names)


def whole(glob: str) -> list[str]:
    """List globs under which loop-worktree refuses every path that ours covers."""
    found = []
    for choice in globs.expand_braces(glob):
        names = []
        for name in globs.normalise(choice).split("/"):
            if name in ("**", ""):
                break  # it takes `**` for one folder, and would miss the rest at other depths
            if "[" in name and not _is_wild(name):
                name = "*"
            names.append(name)
        if names:
            found.append("/".join(names))
        if not names or not _is_wild(names[-1]):
            found.append("/".join([*names, "**"]))
    return found


def _is_wild(name: str) -> bool:
    return "*" in name or "?" in name

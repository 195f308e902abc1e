"""Run the rules, leave out what a line tells us to ignore, and fold repeats."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial

from loopstate.decide.situation import Situation
from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Related
from loopstate.lint.registry import NAMES, rules
from loopstate.model.places import Edit, Place
from loopstate.model.policy import Policy
from loopstate.model.terms import Severity
from loopstate.model.wording import nearest
from loopstate.repository.files import Repository
from loopstate.store.state_file import apply_edits
from loopstate.system.files import read_bytes, splice

_NEVER_FOLDED = ("unreadable-cap", "unclear-path")  # each has its own front matter to show
_IGNORE = r"(?:<!--|#) *loopstate: *ignore\b([\w, -]*?) *(?:-->|$)"


def findings(repo: Repository, situation: Situation) -> list[Finding]:
    repo.require_files()
    context = Context(repo, situation)
    found = _unknown_rules(repo.policy)
    for rule in rules():
        if rule.name not in repo.policy.lint_disable:
            found += rule.findings(context)
    source = source_lines(repo)
    unique = {(each.place.path, each.place.line, each.rule, each.message): each for each in found}
    in_order = [unique[key] for key in sorted(unique)]
    return _folded([each for each in in_order if not _is_ignored(each, source(each.place))])


def _unknown_rules(policy: Policy) -> list[Finding]:
    found = []
    for name in policy.lint_disable:
        if name not in NAMES:
            message = f"`{name}` is not a rule{nearest(name, NAMES)}"
            place = policy.places["lint_disable"]
            found.append(Finding(place, message, severity=Severity.WARNING, rule="unknown-key"))
    return found


def _folded(found: list[Finding]) -> list[Finding]:
    """Fold a rule's later warnings into its first, as related places. One with a repair stays."""
    kept = []
    firsts: dict[tuple[str, bool], Finding] = {}
    repeats: dict[tuple[str, bool], int] = {}
    for finding in found:
        kind = (finding.rule, finding.timely)
        if finding.severity == Severity.ERROR or finding.fix or finding.rule in _NEVER_FOLDED:
            kept.append(finding)
        elif kind in firsts:
            firsts[kind].related.append(Related(finding.place, finding.message))
            repeats[kind] = repeats.get(kind, 0) + 1
        else:
            firsts[kind] = finding
            kept.append(finding)
    for kind, count in repeats.items():
        firsts[kind].message += f" (and {count:,} more like it)"
    return kept


def source_lines(repo: Repository) -> Callable[[Place], str]:
    @cache
    def lines(path: str) -> list[bytes]:
        return (repo.reader.working.read(path) or b"").splitlines()

    def line(place: Place) -> str:
        if place.path == repo.log.name:
            data = repo.log.line(place.line)
        else:
            data = b"".join(lines(place.path)[place.line - 1 : place.line])
        return data.decode("utf-8-sig", errors="replace")

    return line


def _is_ignored(finding: Finding, line: str) -> bool:
    comment = None
    if "loopstate:" in line:
        comment = re.search(_IGNORE, line)
    if comment is None:
        return False
    names = comment[1].replace(",", " ").split()
    return not names or finding.rule in names


def _edits_by_file(found: list[Finding]) -> dict[str, list[tuple[int, Edit]]]:
    edits: dict[str, list[tuple[int, Edit]]] = {}
    for finding in found:
        if finding.fix:
            edits.setdefault(finding.place.path, []).append((finding.place.line, finding.fix))
    return edits


def fix(repo: Repository, found: list[Finding]) -> None:
    for path, edits in _edits_by_file(found).items():
        splice(repo.site.path(path), partial(apply_edits, edits=edits))


def diff(repo: Repository, found: list[Finding]) -> str:
    from difflib import unified_diff

    lines: list[str] = []
    for path, edits in _edits_by_file(found).items():
        before = read_bytes(repo.site.path(path))
        after = apply_edits(before, edits)
        lines += unified_diff(_lines(before), _lines(after), f"a/{path}", f"b/{path}", lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _lines(data: bytes | None) -> list[str]:
    return (data or b"").decode(errors="replace").splitlines()

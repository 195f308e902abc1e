"""Gather what the rules look at, run them, and apply their repairs."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial
from glob import glob

from loopstate.decide.situation import Situation
from loopstate.lint.findings import Context, Finding
from loopstate.lint.registry import NAMES, rules
from loopstate.model.clock import DAY, HOUR
from loopstate.model.errors import LoopstateError
from loopstate.model.places import Edit, Place, Problem
from loopstate.model.runs import Run
from loopstate.model.terms import Severity
from loopstate.model.wording import nearest
from loopstate.read.runlog.log import Index
from loopstate.repository.files import Repository
from loopstate.store.state_file import apply_edits
from loopstate.system.files import read_bytes, splice

_IGNORE = r"(?:<!--|#) *loopstate: *ignore\b([\w, -]*?) *(?:-->|$)"
_PRUNABLE_AFTER = 7 * DAY


def findings(repo: Repository, s: Situation) -> list[Finding]:
    repo.require_files()
    context = _context(repo, s)
    off = repo.policy.lint_disable
    found = [f for rule in rules() if rule.name not in off for f in rule.findings(context)]
    for name in (name for name in off if name not in NAMES):
        message = f"`{name}` is not a rule{nearest(name, NAMES)}"
        found.append(
            Finding(
                repo.policy.places["lint_disable"],
                message,
                severity=Severity.WARNING,
                rule="unknown-key",
            )
        )
    source = source_lines(repo)
    unique = {(f.place.path, f.place.line, f.rule, f.message): f for f in found}
    return [f for _, f in sorted(unique.items()) if not _ignored(f, source(f.place))]


def source_lines(repo: Repository) -> Callable[[Place], str]:
    @cache
    def lines(path: str) -> list[bytes]:
        return (repo.reader.working.read(path) or b"").splitlines()

    def line(place: Place) -> str:
        data = (
            repo.log.line(place.line)
            if place.path == repo.log.name
            else b"".join(lines(place.path)[place.line - 1 : place.line])
        )
        return data.decode("utf-8-sig", errors="replace")

    return line


def _ignored(finding: Finding, line: str) -> bool:
    match = re.search(_IGNORE, line)
    return bool(match and finding.rule in (match[1].replace(",", " ").split() or [finding.rule]))


def _context(repo: Repository, s: Situation) -> Context:
    problems, future, lost = list(repo.project.problems), [], []
    try:
        index = repo.log.index()
        future = [
            run for runs in repo.log.between(s.now + HOUR, float("inf")) for run in runs[:20]
        ][:50]
        lost = _lost_runs(repo, s.now)
    except LoopstateError as error:
        index = Index(problems=[Problem("unreadable-file", Place(repo.log.name), str(error), True)])
    folder = repo.site.top or repo.site.root
    names = glob(".github/workflows/*.y*ml", root_dir=folder)
    up = "../" * len(repo.site.prefix.split("/")) if repo.site.prefix else ""
    workflows = {
        up + n: (read_bytes(f"{folder}/{n}", 1 << 20) or b"").decode(errors="replace")
        for n in names
    }
    return Context(
        s,
        repo.reader.statements(),
        problems + index.problems,
        repo.log.name,
        index.loops,
        future,
        lost,
        workflows,
        repo.reader.working.folders,
    )


def _lost_runs(repo: Repository, now: float) -> list[Run]:
    """The committed runs that are gone, other than the oldest and the future-dated."""
    if not repo.site.top:
        return []
    from loopstate.system.git import git

    name = repo.log.name
    changes = git(
        repo.site.root, "diff", "--numstat", "--no-renames", "HEAD", "--", name, check=False
    ).stdout.split()
    if changes[1:2] in ([], [b"0"]):
        return []

    kept = {
        hash(run.identity)
        for log in repo.logs()
        for runs in log.between(0, float("inf"))
        for run in runs
    }
    oldest = min((block.oldest for block in repo.log.index().blocks), default=now)
    committed = repo.log.parse(git(repo.site.root, "cat-file", "blob", f"HEAD:./{name}").stdout)
    return [
        run
        for run in committed
        if now - (_PRUNABLE_AFTER if run.at <= oldest else 30 * DAY) <= run.at <= now + HOUR
        and hash(run.identity) not in kept
    ]


def repairs(found: list[Finding]) -> dict[str, list[tuple[int, Edit]]]:
    edits: dict[str, list[tuple[int, Edit]]] = {}
    for finding in found:
        if finding.fix:
            edits.setdefault(finding.place.path, []).append((finding.place.line, finding.fix))
    return edits


def fix(repo: Repository, found: list[Finding]) -> None:
    for path, edits in repairs(found).items():
        splice(repo.site.path(path), partial(apply_edits, edits=edits))


def diff(repo: Repository, found: list[Finding]) -> str:
    from difflib import unified_diff

    text = ""
    for path, edits in repairs(found).items():
        before = read_bytes(repo.site.path(path))
        old, new = (
            (data or b"").decode(errors="replace").splitlines()
            for data in (before, apply_edits(before, edits))
        )
        text += "".join(
            f"{line}\n" for line in unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm="")
        )
    return text

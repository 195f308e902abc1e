"""Make the findings' safe repairs, or show them."""

from __future__ import annotations

from difflib import unified_diff
from functools import partial

from loopstate.lint.findings import Finding
from loopstate.model.places import Edit
from loopstate.repository.files import Repository
from loopstate.store.state_file import apply_edits
from loopstate.system.files import read_bytes, splice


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
    lines: list[str] = []
    for path, edits in _edits_by_file(found).items():
        before = read_bytes(repo.site.path(path))
        after = apply_edits(before, edits)
        lines += unified_diff(_lines(before), _lines(after), f"a/{path}", f"b/{path}", lineterm="")
    return "".join(f"{line}\n" for line in lines)


def _lines(data: bytes | None) -> list[str]:
    return (data or b"").decode(errors="replace").splitlines()

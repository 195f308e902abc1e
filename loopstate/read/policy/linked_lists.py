"""The denylists in other files: those that the policy links to, and the usual safety page."""

from __future__ import annotations

import posixpath
from collections.abc import Callable

from loopstate.model.names import is_policy_file, is_state_file
from loopstate.model.places import Place, Problem
from loopstate.model.policy import Policy
from loopstate.model.statements import Rank, Statement
from loopstate.read.page import FileKind, Page
from loopstate.read.registry import BY_KEY
from loopstate.read.syntax.document import Document

Fetch = Callable[[str], bytes | None]
_USUAL_PAGE = "docs/safety.md"
MAX_LINKED_FILES = 50


def linked_entries(policy: Policy, links: list[Statement], fetch: Fetch) -> list[Statement]:
    usual = Statement("denylist_link", _USUAL_PAGE, Place(""), rank=Rank.HINT)
    stated_first = sorted([*links, usual], key=lambda link: -link.rank)
    found: list[Statement] = []
    contents: dict[str, bytes | None] = {}
    for link in stated_first:
        meanings = _meanings(link)
        paths = [path for path in meanings if not (is_policy_file(path) or is_state_file(path))]
        exists = False
        for path in paths:
            if path not in contents and len(contents) < MAX_LINKED_FILES:
                contents[path] = fetch(path)
                found += _read(policy, path, contents[path], link)
            exists = contents.get(path) is not None
            if exists:
                break
        if paths and paths == meanings and not exists:
            _report(policy, link, "which does not exist")
    return found


def _report(policy: Policy, link: Statement, fault: str) -> None:
    if link.rank == Rank.STATED:
        message = f"the denylist is said to be in {link.value}, {fault}"
        policy.problems.append(Problem("missing-denylist", link.place, message))


def _meanings(link: Statement) -> list[str]:
    """From the linking file's folder, or else from the root."""
    folders = (posixpath.dirname(link.place.path), "")
    paths = [posixpath.normpath(posixpath.join(each, link.value.lstrip("/"))) for each in folders]
    return [path for path in dict.fromkeys(paths) if not path.startswith("..")]


def _read(policy: Policy, path: str, data: bytes | None, link: Statement) -> list[Statement]:
    if data is None:
        return []
    page = Page(Document(path, data), FileKind.DENYLIST)
    entries = list(BY_KEY["denylist"].read(page))
    if not entries:
        _report(policy, link, "which denies no path; list them there under a Denylist heading")
    if entries or link.rank == Rank.STATED:
        policy.linked_files.append(path)
        policy.problems += [problem for problem in page.document.problems if problem.blocks]
    return entries

"""Read the policy files: first which loops there are, and then all that is said about them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable

from loopstate.model.names import (
    GATE_FILE,
    PATTERNS,
    POLICY_FILE,
    full_name,
    is_policy_file,
    is_state_file,
    loop_id,
)
from loopstate.model.notes import EVERY_LOOP, Surroundings
from loopstate.model.places import Place, Problem
from loopstate.model.policy import Flag, Loop, Marker, Policy, Switches
from loopstate.model.statements import Rank, Statement
from loopstate.read.page import FileKind, Page
from loopstate.read.policy.caps import budget_rows
from loopstate.read.policy.declarations import Declaration
from loopstate.read.policy.front_matter import front_matter, gate_file
from loopstate.read.policy.loops import declare_loops
from loopstate.read.policy.merge import merge
from loopstate.read.registry import BY_KEY, CONCEPTS
from loopstate.read.second_pass.unread import watch
from loopstate.read.syntax.document import Document

_GATE_KEYS = rb"(?im)^\W{0,3}(?:deny_?list|max_?files|auto_?merge_?allow_?list)\b"
MAX_SWITCHES = 200  # each call looks for each marker
_SAID_ANYWHERE = ("denylist", "denylist_link", "switch")

Fetch = Callable[[str], bytes | None]
_USUAL_PAGE = "docs/safety.md"
MAX_LINKED_FILES = 50


def read_policy(files: dict[str, bytes], fetch: Fetch) -> tuple[Policy, list[Statement]]:
    """Read the policy, and the statements that it rests on.

    `fetch` reads a file that the policy links to.
    """
    policy = Policy()
    pages = [page for path, data in files.items() for page in _page(path, data)]
    said = [statement for page in pages for statement in _exact(page)]
    said += enrol(policy, pages, said)
    names = {id: id for id in (*policy.undeclared, *policy.loops)} | policy.aliases
    for page in pages:
        page.know(Surroundings(names))
        said += _prose(page)
    for statement in said:
        if statement.loop not in (None, EVERY_LOOP):
            statement.loop = _resolved(policy, statement.loop or "")
    links = [statement for statement in said if statement.key == "denylist_link"]
    said += linked_entries(policy, links, fetch)
    merged = merge(policy, said)
    policy.switches = _switches(policy, pages, merged, names)
    for page in pages:
        policy.problems += page.document.problems
    return policy, merged + watch(policy, pages, said)


def _page(path: str, data: bytes) -> list[Page]:
    if posixpath.basename(path).lower() == POLICY_FILE.lower():
        return [Page(Document(path, data), FileKind.LOOPS)]
    if path.lower() != GATE_FILE:
        return [Page(Document(path, data), FileKind.RULES)]
    # Other programs have a gate.yaml too. Wide encodings must show their keys to be refused.
    document = Document(path, data)
    if re.search(_GATE_KEYS, data.replace(b"\0", b"").replace(b"\r", b"\n")):
        return [Page(document, FileKind.GATE)]
    is_ours = "version" in document.front or document.mentions("kill switch", "loop")
    document.problems.clear()
    if is_ours:
        return [Page(document, FileKind.SWITCHES)]
    return []


def _exact(page: Page) -> list[Statement]:
    if page.kind == FileKind.GATE:
        return list(gate_file(page.document))
    if page.kind != FileKind.LOOPS:
        return []
    statements = list(front_matter(page.document))
    if "/" in page.document.path:  # only the root's may set commands and limits for everyone
        return [statement for statement in statements if statement.key == "denylist"]
    return statements


def _prose(page: Page) -> list[Statement]:
    statements: list[Statement] = []
    for concept in CONCEPTS:
        if concept.key != "paused":
            statements += concept.read(page)
    if "/" not in page.document.path:
        return statements
    # A nested LOOP.md speaks for its own loops.
    own = {field.loop for field in page.fields if field.loop}
    kept = []
    for statement in statements:
        if statement.loop == EVERY_LOOP and len(own) == 1:
            statement.loop = next(iter(own))
        if statement.loop not in (None, EVERY_LOOP) or statement.key in _SAID_ANYWHERE:
            kept.append(statement)
    return kept


def _resolved(policy: Policy, name: str) -> str:
    """Find the loop that a name stands for.

    `Daily Triage Loop` in a budget row is still Daily Triage.
    """
    id = policy.resolve(name)
    if id in policy.loops or id in policy.undeclared:
        return id
    return policy.resolve(id.removesuffix("-loop"))


def _switches(
    policy: Policy, pages: list[Page], said: list[Statement], names: dict[str, str]
) -> Switches:
    switches = Switches()
    defined = [statement.value for statement in said if statement.key == "switch"]
    for switch in defined[:MAX_SWITCHES]:
        if isinstance(switch, Flag):
            switches.flags.append(switch)
        elif isinstance(switch, Marker) and switch not in switches.markers:
            switches.markers.append(switch)
        elif isinstance(switch, str) and switch not in switches.files:
            switches.files.append(switch)
    paused = BY_KEY["paused"]
    for page in pages:
        page.know(Surroundings(names, flags=switches.flags))
        for statement in paused.read(page):
            if not statement.doubt:
                switches.thrown.append(statement.value)
            elif not _is_switched_off(policy, statement.loop):
                policy.problems.append(paused.doubt(statement))
    return switches


def _is_switched_off(policy: Policy, loop: str | None) -> bool:
    """Tell whether a loop is switched off.

    Then it does not matter whether a line also pauses it.
    """
    if loop == EVERY_LOOP:
        return bool(policy.loops) and not any(each.enabled for each in policy.loops.values())
    return loop in policy.loops and not policy.loops[loop].enabled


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
    """List the paths that a link may mean: from its file's folder, or else from the root."""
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


def enrol(policy: Policy, pages: list[Page], exact: list[Statement]) -> list[Statement]:
    """Fill in the policy's loops and aliases. `exact` is what the front matter says."""
    rows = {name: page for page in pages for name in budget_rows(page)}
    budgeted = {loop_id(name) for name in rows}
    for statement in exact:
        if statement.key == "aliases" and statement.loop:
            for alias in statement.value:
                policy.aliases[loop_id(alias)] = loop_id(statement.loop)
    said = []
    for page in pages:
        if page.kind == FileKind.LOOPS:
            for declaration in declare_loops(page, budgeted):
                said.append(_add_declared(policy, page, declaration, budgeted))
    for statement in exact:
        if statement.key == "loop":
            id = policy.resolve(statement.value)
            name = statement.value
            if id in PATTERNS:
                name = PATTERNS[id].name
            policy.loops.setdefault(id, Loop(id, name, places={"loop": statement.place}))
    _add_spellings(policy)
    _match_budget_rows(policy, budgeted)
    for id, pattern in PATTERNS.items():
        if id not in policy.loops and id not in policy.aliases:
            place = Place(pattern.state_file)
            policy.undeclared[id] = Loop(id, pattern.name, declared=False, places={"loop": place})
    for name, page in rows.items():
        id = policy.resolve(name)
        if id and id not in policy.loops:
            candidate = policy.undeclared.setdefault(id, Loop(id, name, declared=False))
            candidate.places["loop"] = candidate.places["budget"] = Place(page.document.path)
    return said


def _add_declared(
    policy: Policy, page: Page, declaration: Declaration, budgeted: set[str]
) -> Statement:
    id = loop_id(declaration.name)
    stated_id = declaration.stated_id
    is_nested = "/" in page.document.path
    if stated_id:
        _add_alias(policy, id, loop_id(stated_id))
    elif is_nested and policy.resolve(id) not in policy.loops:
        _add_alias(policy, id, _same_loop(id, policy) or id)
    id = policy.resolve(id)
    place = page.document.place(declaration.line)
    policy.loops.setdefault(id, Loop(id, declaration.name, places={"loop": place}))
    for nickname in declaration.nicknames:
        _add_alias(policy, loop_id(nickname), id)
    if declaration.is_named_after_title and len(budgeted) == 1 and not is_nested:
        _add_alias(policy, next(iter(budgeted)), id)  # the only loop's, under another name
    return Statement("loop", declaration.name, place, id, Rank.STATED)


def _add_alias(policy: Policy, alias: str, id: str) -> None:
    if alias and alias != id and alias not in policy.loops:
        policy.aliases.setdefault(alias, id)


def _add_spellings(policy: Policy) -> None:
    for id in policy.loops:
        policy.aliases.pop(id, None)
        for alias in (id.replace("-", ""), f"{id}-loop", id.removesuffix("-loop")):
            if alias not in PATTERNS:
                _add_alias(policy, alias, id)


def _match_budget_rows(policy: Policy, budgeted: set[str]) -> None:
    """Match the budget's rows to the loops.

    A row that names no loop may be a shorter or longer name of one that has no row.
    """
    have_rows = {policy.resolve(id) for id in budgeted}
    unmatched = sorted(id for id in budgeted if policy.resolve(id) not in policy.loops)
    for id in unmatched[:100]:
        meant = _same_loop(id, policy)
        if meant and meant not in have_rows:
            _add_alias(policy, id, meant)
            have_rows.add(meant)


def _same_loop(id: str, policy: Policy) -> str | None:
    shortened = [known for known in policy.loops if full_name(known, [id])]
    if len(shortened) == 1:
        return full_name(id, policy.loops) or shortened[0]
    return full_name(id, policy.loops)

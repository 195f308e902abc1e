"""Which loops there are, and which of them each name in the other files stands for."""

from __future__ import annotations

from loopstate.model.names import PATTERNS, full_name, loop_id
from loopstate.model.places import Place
from loopstate.model.policy import Loop, Policy
from loopstate.model.statements import Rank, Statement
from loopstate.read.page import FileKind, Page
from loopstate.read.policy.caps import budget_rows
from loopstate.read.policy.declarations import Declaration
from loopstate.read.policy.loops import declare_loops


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
    """A row that names no loop may be a shorter or longer name of one that has no row."""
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

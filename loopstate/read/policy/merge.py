"""The policy files, merged: front matter outranks prose, and otherwise the stricter value holds."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from typing import Any

from loopstate.model.names import (
    GATE_FILE,
    PATTERNS,
    POLICY_FILE,
    PRIORITY_STACK,
    is_policy_file,
    loop_id,
)
from loopstate.model.places import Place, Problem
from loopstate.model.policy import CAPS, Loop, Policy, Statement, prevailing
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.policy import settings
from loopstate.read.policy.deny_rules import deny_rule
from loopstate.read.policy.denylists import denylists
from loopstate.read.policy.statements import declared_loops, general_rules
from loopstate.read.subjects import Subjects
from loopstate.read.syntax.document import Document
from loopstate.read.values.schedule import Schedule


def read_policy(
    files: dict[str, bytes], fetch: Callable[[str], bytes | None]
) -> tuple[Policy, list[Statement]]:
    """`fetch` reads a file that a denylist links to."""
    policy = Policy()
    documents = [Document(path, data) for path, data in files.items() if not _foreign(path, data)]
    said = _declarations(documents, policy)
    subjects = Subjects({id: id for id in (*PATTERNS, *policy.loops)} | policy.aliases)
    for document in documents:
        if document.path.lower() == GATE_FILE:
            said += settings.gate_file(document)
        else:
            found = general_rules(document, subjects.of)
            said += (
                s
                for s in found
                if "/" not in document.path or s.loop or s.key.startswith("denylist")
            )
    said = [s.but(loop=_resolve(policy, s.loop)) if s.loop else s for s in said]
    if len(policy.loops) == 1:  # then a cap that names no loop is that loop's
        sole = next(iter(policy.loops))
        caps = {f"default_{key}": key for key in CAPS}
        said = [s.but(key=caps[s.key], loop=sole) if s.key in caps else s for s in said]
    said += _follow_links(policy, said, fetch)
    policy.problems += [problem for document in documents for problem in document.problems]
    policy.undeclared = {
        id: Loop(id, pattern.name, declared=False, places={"loop": Place(pattern.state_file)})
        for id, pattern in PATTERNS.items()
        if id not in policy.loops
    }
    groups: dict[str | None, dict[str, list[Statement]]] = {}
    for statement in said:
        if statement.key == "cadence":
            statement.period = _period(statement.value)
        groups.setdefault(statement.loop, {}).setdefault(statement.key, []).append(statement)
    general = groups.get(None, {})
    for key in settings.SETTINGS.keys() & general.keys() - {"denylist", "priority", "active_hours"}:
        _apply(policy, prevailing(general[key]))
    for loop in (policy.loops | policy.undeclared).values():
        _fill(loop, groups.get(loop.id, {}), policy)
    _apply_defaults(policy, general)
    _apply_windows(policy, general)
    _order(policy, general.get("priority", []))
    for statement in general.get("denylist", []):
        policy.denylist.append(deny_rule(statement.value, statement.place, policy.problems))
        if (folder := posixpath.dirname(statement.place.path)) and is_policy_file(
            statement.place.path
        ):
            # Its author may have meant it from that folder or from the root, so both are denied.
            local = deny_rule(f"{folder}/{statement.value.lstrip('!')}", statement.place, [])
            policy.denylist[-1].forms += local.forms
    return policy, said


def _period(text: str) -> int:
    try:
        cadence = Schedule(text).cadence
    except ValueError:
        return -1
    return cadence.every if cadence else 0


def _foreign(path: str, data: bytes) -> bool:
    """Other programs have a gate.yaml too."""
    ours = re.search(
        rb"(?im)^\W{0,3}(?:deny_?list|max_?files|auto_?merge_?allow_?list)\b",
        data.replace(b"\0", b"").replace(b"\r", b"\n"),
    )
    return path.lower() == GATE_FILE and not ours


def _declarations(documents: list[Document], policy: Policy) -> list[Statement]:
    said: list[Statement] = []
    for document in documents:
        if posixpath.basename(document.path).lower() != POLICY_FILE.lower():
            continue
        said += declared_loops(document)
        for statement in settings.front_matter(document):
            # Only the root's LOOP.md may set commands and limits for the whole repository.
            if "/" not in document.path or statement.key == "denylist":
                said.append(statement)
    for statement in said:
        if statement.key == "id" and statement.loop and (id := loop_id(statement.value)):
            policy.aliases.setdefault(loop_id(statement.loop), id)
    for statement in said:
        if statement.key == "loop":
            id = policy.resolve(statement.value)
            name = PATTERNS[id].name if statement.exact and id in PATTERNS else statement.value
            policy.loops.setdefault(id, Loop(id, name, places={"loop": statement.place}))
    for id in policy.loops:
        for alias in (id.replace("-", ""), f"{id}-loop", id.removesuffix("-loop")):
            if alias not in policy.loops and alias not in PATTERNS:
                policy.aliases.setdefault(alias, id)
    return said


def _resolve(policy: Policy, name: str) -> str:
    """`Daily Triage Loop` in a budget row is still Daily Triage."""
    id = policy.resolve(name)
    return id if id in policy.loops else policy.resolve(id.removesuffix("-loop"))


def _follow_links(
    policy: Policy, said: list[Statement], fetch: Callable[[str], bytes | None]
) -> list[Statement]:
    found: list[Statement] = []
    for link in (statement for statement in said if statement.key == "denylist_link"):
        folder = posixpath.dirname(link.place.path)
        paths = [
            posixpath.normpath(posixpath.join(f, link.value.lstrip("/"))) for f in (folder, "")
        ]
        for path in paths:
            if not path.startswith("..") and (data := fetch(path)) is not None:
                if (
                    path not in policy.linked_files
                    and not is_policy_file(path)
                    and not path.lower().endswith("state.md")
                ):
                    policy.linked_files.append(path)
                    document = Document(path, data)
                    found += (
                        settings.gate_file(document)
                        if path.endswith(".yaml")
                        else (s for s in denylists(document) if s.key == "denylist")
                    )
                    policy.problems += [problem for problem in document.problems if problem.blocks]
                break
        else:
            message = f"the denylist is said to be in {link.value}, which does not exist"
            policy.problems.append(Problem("missing-denylist", link.place, message))
    return found


def _apply(record: Policy | Loop, statement: Statement, key: str | None = None) -> None:
    setattr(record, key or statement.key, statement.value)
    record.places[key or statement.key] = statement.place


def _fill(loop: Loop, said: dict[str, list[Statement]], policy: Policy) -> None:
    if "level" not in said and "budget_level" in said:
        _apply(loop, said["budget_level"][0], "level")
    chosen = prevailing(said["cadence"]) if "cadence" in said else None
    # Conditions in the prose hold even when front matter overrides the cadence beside them.
    for statement in sorted(said.get("cadence", []), key=lambda each: each is chosen):
        text, schedule = statement.value, None
        try:
            schedule = Schedule(text)
            doubt = schedule.doubt and f"{schedule.doubt}; write one such as Asia/Shanghai"
        except ValueError as error:
            doubt = str(error)
        if schedule:
            loop.window_name = schedule.window_name or loop.window_name
            loop.active_hours = schedule.window or loop.active_hours
            loop.needs_green_main = schedule.needs_green_main or loop.needs_green_main
        if statement is chosen:
            _apply(loop, statement.but(value=schedule and schedule.cadence))
            loop.cadence_text = " ".join(text.replace("`", "").split())
            if doubt:
                message = f"cannot read {loop.name}'s cadence {loop.cadence_text!r}: {doubt}"
                policy.problems.append(Problem("unreadable-cadence", statement.place, message))
    for key in settings.LOOP_SETTINGS.keys() & said.keys() - {"cadence"}:
        _apply(loop, prevailing(said[key]))
    loop.after = [policy.resolve(name) for name in loop.after]


def _apply_defaults(policy: Policy, general: dict[str, list[Statement]]) -> None:
    """A cap that names no loop is the aggregate, unless some loop's own cap is larger."""
    loops = list(policy.loops.values() or policy.undeclared.values())
    for key in (*CAPS, "level"):
        if f"default_{key}" not in general:
            continue
        statement = prevailing([s.but(key=key) for s in general[f"default_{key}"]])
        own: list[Any] = [getattr(loop, key) for loop in loops if key in loop.places]
        shared = key == "daily_tokens" and len(policy.loops) > 1 and key not in policy.places
        if (
            shared
            and all(cap is None or cap <= statement.value for cap in own)
            and (len(own) < len(loops) or statement.value not in own)
        ):
            _apply(policy, statement)
            continue
        for loop in loops:
            if key not in loop.places:
                _apply(loop, statement)


def _apply_windows(policy: Policy, general: dict[str, list[Statement]]) -> None:
    loops = list((policy.loops | policy.undeclared).values())
    referred_to = any(words.is_a(words.WINDOW, loop.window_name or "") for loop in loops)
    for loop in loops:
        name = loop.window_name or ""
        # Hours that no loop refers to are meant for all that have no time of their own.
        general_hours = words.is_a(words.WINDOW, name) or not (
            name or referred_to or (loop.cadence and loop.cadence.timed)
        )
        if defined := general.get("active_hours" if general_hours else f"window {name}"):
            loop.active_hours = loop.active_hours or prevailing(defined).value


def _order(policy: Policy, statements: list[Statement]) -> None:
    known = policy.loops | policy.undeclared
    stated = sorted(statements, key=lambda statement: not statement.exact)
    names = [_resolve(policy, name) for statement in stated for name in statement.value]
    policy.priority = [id for id in dict.fromkeys([*names, *PRIORITY_STACK, *known]) if id in known]

"""Exact settings: LOOP.md's front matter and gate.yaml, converted by schema."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from loopstate.model import globs
from loopstate.model.errors import LoopstateError
from loopstate.model.policy import Condition, Statement
from loopstate.model.terms import AgentName, StoreKind, Watch
from loopstate.model.wording import nearest
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.policy.declaration import level_in
from loopstate.read.policy.priority import ARROW
from loopstate.read.syntax.document import Document
from loopstate.read.values import quantities, targets
from loopstate.read.values.hours import read_window
from loopstate.read.values.schedule import Schedule
from loopstate.read.values.zones import zone_named

if TYPE_CHECKING:
    from loopstate.read.syntax.yaml_tree import Node

Converter = Callable[["Node"], Any]


def _scalar(convert: Callable[[str], Any], advice: str) -> Converter:
    def read(node: Node) -> Any:
        value = convert(node.value) if isinstance(node.value, str) else None
        if value is None:
            raise ValueError(f"write {advice}")
        return value

    return read


def _matching(pattern: str, advice: str) -> Converter:
    return _scalar(lambda text: text if re.fullmatch(pattern, text) else None, advice)


def _texts(node: Node) -> list[str]:
    if any(not isinstance(item.value, str) for item in node.items):
        raise ValueError("write a list of plain values, with quotes around each glob")
    texts = (
        [item.text for item in node.items]
        if isinstance(node.value, list)
        else globs.split_commas(node.text)
    )
    return [text.strip() for text in texts if text.strip()]


def _cap(node: Node) -> int | None:
    return None if node.text and words.is_a(words.NO_CAP, words.label(node.text)) else _COUNT(node)


def _dollar_cap(node: Node) -> float | None:
    if node.text and words.is_a(words.NO_CAP, words.label(node.text)):
        return None
    amount = _matching(r"\$? ?\d{1,9}(?:\.\d{1,6})?", "an amount of dollars such as 5 or 0.50")
    return float(amount(node).removeprefix("$"))


def _agent(node: Node) -> AgentName:
    return AgentName(_matching("|".join(AgentName), f"one of {', '.join(AgentName)}")(node))


def _command(node: Node) -> str | list[str]:
    if (
        isinstance(node.value, list)
        and node.value
        and all(isinstance(i.value, str) for i in node.value)
    ):
        return [item.text for item in node.value]
    return str(_TEXT(node))


def _condition(node: Node) -> Condition:
    if node.text in (Watch.MAIN_RED, Watch.OPEN_PRS, Watch.NEW_COMMITS):
        return Condition(Watch(node.text))
    if list(node.mapping) == [Watch.COMMAND]:
        return Condition(Watch.COMMAND, command=_command(node.mapping[Watch.COMMAND]))
    if list(node.mapping) == [Watch.CHANGED]:
        paths = targets.asked("", [], _texts(node.mapping[Watch.CHANGED]), "").paths
        if paths:
            return Condition(Watch.CHANGED, paths=paths)
    raise ValueError(
        "write main-red, open-prs, new-commits, {changed: [GLOB]} or {command: LINE}, "
        "or a list of them"
    )


_TEXT = _scalar(lambda text: text.strip() or None, "it as text")
_COUNT = _scalar(quantities.count, "a number such as 96, 100k or 2.5M")
_DURATION = _scalar(quantities.duration, "a duration such as 30m or 2h")
_FLAG = _scalar(words.truth, "true or false")
_WINDOW = _scalar(read_window, "it like Mon-Fri 08:00-20:00")
_THRESHOLD = _matching(r"[1-9]\d?", "a number from 1 to 99")

LOOP_SETTINGS: dict[str, Converter] = {
    "name": _TEXT,
    "cadence": _scalar(lambda text: Schedule(text) and text, "it as text, with quotes around cron"),
    "level": _scalar(lambda text: level_in(f"L{text}" if text.isdigit() else text), "L1, L2 or L3"),
    "enabled": _FLAG,
    "active_hours": _WINDOW,
    "needs_green_main": _FLAG,
    "daily_tokens": _cap,
    "max_runs_per_day": _cap,
    "max_tokens_per_run": _cap,
    "daily_usd": _dollar_cap,
    "max_usd_per_run": _dollar_cap,
    "state_file": _matching(
        r"(?i)(?:\w[\w.-]*/|\.\w+/)*(?:[\w-]+-)?state\.md", "a path that ends in -state.md"
    ),
    "command": _command,
    "agent": _agent,
    "prompt": _TEXT,
    "timeout": _DURATION,
    "worktree": _FLAG,
    "setup": _command,
    "when": lambda node: [_condition(item) for item in node.items],
    "after": _texts,
    "targets": lambda node: targets.asked("", _texts(node), [], "").targets,
    "paths": lambda node: targets.asked("", [], _texts(node), "").paths,
}
SETTINGS: dict[str, Converter] = {
    "timezone": _scalar(zone_named, "a zone such as Europe/Berlin"),
    "active_hours": _WINDOW,
    "daily_tokens": _cap,
    "daily_usd": _dollar_cap,
    "priority": lambda node: [n.strip() for text in _texts(node) for n in re.split(ARROW, text)],
    "denylist": _texts,
    "max_files": _COUNT,
    "auto_merge_allowlist": lambda node: [targets.relative(text, "") for text in _texts(node)],
    "branch_cooldown": _DURATION,
    "max_attempts": lambda node: int(_THRESHOLD(node)),
    "max_like_failures": lambda node: int(_THRESHOLD(node)),
    "max_failures": lambda node: int(_THRESHOLD(node)),
    "main_branch": _matching(r"\w[\w./-]*", "a branch name"),
    "verify": _command,
    "setup": _command,
    "store": lambda node: StoreKind(_matching("local|git", "local or git")(node)),
    "remote": _matching(r"[^-\s].*", "a remote's name or URL"),
    "ref": _matching(r"\w[\w-]*(?:[./][\w-]+)*", "a ref such as refs/loopstate/ledger"),
    "github": _FLAG,
    "github_ignore": _texts,
    "lint_disable": _texts,
}
GATE_SETTINGS = {key: SETTINGS[key] for key in ("denylist", "max_files", "auto_merge_allowlist")}


def front_matter(document: Document) -> Iterator[Statement]:
    yield from _read(document, document.front, SETTINGS, None, also="loops")
    for key, loops in document.front.items():
        if _snake(key) != "loops":
            continue
        if loops.value and not loops.mapping:
            document.report(
                "bad-value",
                loops.line,
                "`loops` maps each name to its settings, as in `ci-sweeper: {cadence: 15m}`",
                True,
            )
        for name, node in loops.mapping.items():
            if (node.value and not node.mapping) or not words.label(name):
                document.report(
                    "bad-value",
                    node.line,
                    f"write {name}'s settings as a mapping, such as {{cadence: 15m}}",
                    True,
                )
                continue
            yield Statement("loop", name, document.place(node), name, exact=True)
            yield from _read(document, node.mapping, LOOP_SETTINGS, name)


def gate_file(document: Document) -> Iterator[Statement]:
    for statement in _read(document, document.front, GATE_SETTINGS, None, also="version"):
        yield statement.but(exact=False)


def _snake(key: str) -> str:
    return words.label(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key)).replace(" ", "_")


def _read(
    document: Document,
    nodes: dict[str, Node],
    schema: dict[str, Converter],
    loop: str | None,
    also: str = "",
) -> Iterator[Statement]:
    for spelled, node in nodes.items():
        key = _snake(spelled)
        if key == also or (key in schema and node.value == ""):
            continue
        if key not in schema:
            hint = nearest(key, [*schema, also]) or f"; the keys here are {', '.join(schema)}"
            document.report("unknown-key", node.line, f"unknown key `{spelled}`{hint}")
            continue
        try:
            value = schema[key](node)
        except (ValueError, LoopstateError) as error:
            shown = f" {node.text!r}" if node.text else ""
            document.report("bad-value", node.line, f"cannot read {spelled}{shown}: {error}", True)
            continue
        if key == "denylist":
            for item in node.items:
                yield from (
                    Statement(key, text, document.place(item), exact=True)
                    for text in (_texts(item) if item is node else [item.text])
                    if text
                )
        else:
            yield Statement(key, value, document.place(node), loop, exact=True)

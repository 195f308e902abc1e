"""The values of front matter and gate.yaml. Each parser's ValueError says what to write."""

from __future__ import annotations

import re

from loopstate import globs as glob_syntax
from loopstate.model import allow
from loopstate.model.cadence import Window
from loopstate.model.policy import Condition
from loopstate.model.statements import Schedule
from loopstate.model.terms import AgentName, Level, Route, StoreKind, Watch
from loopstate.read.lexicon.words import Words, lexicon_for
from loopstate.read.values import levels, quantities
from loopstate.read.values import targets as target_syntax
from loopstate.read.values.hours import read_window
from loopstate.read.values.schedule import read_schedule
from loopstate.read.values.switches import truth
from loopstate.read.values.zones import zone_named
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import TypeVar

    from loopstate.read.syntax.yaml_tree import Node

    Value = TypeVar("Value")

ARROW = r"→|⇒|[-=]{1,2}>|&gt;|>"
STATE_FILE_PATH = r"(?i)(?:\w[\w.-]*/|\.\w[\w-]*/)*(?:[\w-]+[-_])?state\.md"


def _required(value: Value | None, advice: str) -> Value:
    if value is None:
        raise ValueError(f"write {advice}")
    return value


def _matching(node: Node, pattern: str, advice: str) -> str:
    if not re.fullmatch(pattern, node.text):
        raise ValueError(f"write {advice}")
    return node.text


def _words(node: Node) -> Words:
    return lexicon_for(node.text).words(node.text)


def text(node: Node) -> str:
    return _required(node.text.strip() or None, "it as text")


def texts(node: Node) -> list[str]:
    if any(not isinstance(item.value, str) for item in node.items):
        raise ValueError("write a list of plain values, with quotes around each glob")
    if isinstance(node.value, list):
        items = [item.text for item in node.items]
    else:
        items = glob_syntax.split_commas(node.text)
    return [item.strip() for item in items if item.strip()]


def command(node: Node) -> str | list[str]:
    is_list = isinstance(node.value, list) and bool(node.value)
    if is_list and all(isinstance(item.value, str) for item in node.items):
        return [item.text for item in node.items]
    return text(node)


def flag(node: Node) -> bool:
    words = _words(node)
    if not words and node.text != "~":  # a sign, such as a tick, would count as false
        raise ValueError("write true or false")
    return _required(truth(words), "true or false")


def count(node: Node) -> int:
    return _required(quantities.count(node.text), "a number such as 96, 100k or 2.5M")


def cap(node: Node) -> int | None:
    if _says_no_cap(node):
        return None
    return count(node)


def dollar_cap(node: Node) -> float | None:
    if _says_no_cap(node):
        return None
    advice = "an amount of dollars such as 5 or 0.50"
    return float(_matching(node, r"\$? ?[0-9]{1,9}(?:\.[0-9]{1,6})?", advice).removeprefix("$"))


def _says_no_cap(node: Node) -> bool:
    words = _words(node)
    return bool(node.text) and (not words or words.is_a("no cap"))


def agent(node: Node) -> AgentName:
    return AgentName(_matching(node, "|".join(AgentName), f"one of {', '.join(AgentName)}"))


def model(node: Node) -> str:
    return _matching(node, r"\w\S*", "a model's name, as the agent's own --model takes it")


def command_starts(node: Node) -> list[str]:
    starts = texts(node)
    for start in starts:
        if not allow.is_plain(start):
            raise ValueError(
                f"write only the first words of {start!r}, as in `npm test`, "
                "with no wildcard, quote or other sign of the shell"
            )
    return [" ".join(start.split()) for start in starts]


def variable_names(node: Node) -> list[str]:
    names = texts(node)
    if not all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) for name in names):
        raise ValueError("write a list of variables' names, such as [NPM_TOKEN], with no values")
    return names


def threshold(node: Node) -> int:
    return int(_matching(node, r"[1-9][0-9]?", "a number from 1 to 99"))


def runs_at_once(node: Node) -> int:
    return int(_matching(node, r"[1-9][0-9]{0,2}", "a number from 1 to 999"))


def limit(node: Node) -> int | None:
    if _says_no_cap(node):
        return None
    return int(_matching(node, r"[1-9][0-9]?", "a number from 1 to 99, or none"))


def percent(node: Node) -> int:
    return int(_matching(node, r"(?:0|[1-9][0-9]? ?%?|0 ?%)", "a share such as 20%").rstrip(" %"))


def delivery(node: Node) -> Route:
    return Route(_matching(node, "|".join(Route), "branch, pr or land"))


def duration(node: Node) -> float:
    return _required(quantities.duration(node.text), "a duration such as 30m or 2h")


def schedule(node: Node) -> Schedule:
    return read_schedule(_required(node.text or None, "it as text, with quotes around cron"))


def level(node: Node) -> Level:
    try:
        return levels.read_level(_words(node))
    except ValueError:
        raise ValueError(levels.ADVICE) from None


def window(node: Node) -> Window:
    return read_window(node.text)


def zone(node: Node) -> str:
    return _required(zone_named(node.text), "a zone such as Europe/Berlin")


def state_file(node: Node) -> str:
    return _matching(node, STATE_FILE_PATH, "a path that ends in -state.md")


def order(node: Node) -> list[str]:
    return [name.strip() for chain in texts(node) for name in re.split(ARROW, chain)]


def globs(node: Node) -> list[str]:
    """Read a list of globs exactly as written, since loop-gate repairs none of them."""
    trimmed = texts(node)
    if isinstance(node.value, list):
        return [item.text for item in node.items]
    return trimmed


def targets(node: Node) -> list[str]:
    return target_syntax.asked("", texts(node), [], "").targets


def paths(node: Node) -> list[str]:
    return target_syntax.asked("", [], texts(node), "").paths


def editable(node: Node) -> list[str]:
    if any(glob.startswith("!") for glob in texts(node)):
        raise ValueError("it takes no `!`; put that path under `denylist`")
    return paths(node)


def conditions(node: Node) -> list[Condition]:
    return [_condition(item) for item in node.items]


def _condition(node: Node) -> Condition:
    if node.text in (Watch.MAIN_RED, Watch.OPEN_PRS, Watch.NEW_COMMITS):
        return Condition(Watch(node.text))
    if list(node.mapping) == [Watch.COMMAND]:
        return Condition(Watch.COMMAND, command=command(node.mapping[Watch.COMMAND]))
    if list(node.mapping) == [Watch.CHANGED]:
        watched = paths(node.mapping[Watch.CHANGED])
        if watched:
            return Condition(Watch.CHANGED, paths=watched)
    raise ValueError(
        "write main-red, open-prs, new-commits, {changed: [GLOB]} or {command: LINE}, "
        "or a list of them"
    )


def branch(node: Node) -> str:
    return _matching(node, r"\w[\w./-]*", "a branch name")


def store(node: Node) -> StoreKind:
    return StoreKind(_matching(node, "local|git", "local or git"))


def remote(node: Node) -> str:
    return _matching(node, r"[^-\s].*", "a remote's name or URL")


def ref(node: Node) -> str:
    return _matching(node, r"\w[\w-]*(?:[./][\w-]+)*", "a ref such as refs/loopstate/ledger")

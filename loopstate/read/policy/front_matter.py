"""Exact settings: LOOP.md's front matter and gate.yaml, converted by the registry."""

from __future__ import annotations

from collections.abc import Iterator

from loopstate.globs.denylist import for_minimatch
from loopstate.model.errors import LoopstateError
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.places import Place
from loopstate.model.statements import Rank, Statement
from loopstate.model.wording import nearest
from loopstate.read.concept import Concept
from loopstate.read.lexicon.words import Words
from loopstate.read.notes.pause_keys import is_switch_key
from loopstate.read.page import FileKind
from loopstate.read.policy.deny_rules import warn_if_erratic
from loopstate.read.registry import LOOP_SETTINGS, SETTINGS
from loopstate.read.syntax.document import Document
from loopstate.read.values.unclear import Unclear
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.read.syntax.yaml_tree import Node

GATE_SETTINGS = {key: each for key, each in SETTINGS.items() if FileKind.GATE in each.files}
# What any Markdown page may say about itself.
_PAGE_KEYS = ("title", "name", "description", "version", "tags", "author", "date", "updated")


def front_matter(document: Document) -> Iterator[Statement]:
    for spelled, node in document.front.items():
        key = setting_name(document, spelled)
        if key == "loops":
            yield from _loops(document, node)
        elif key not in _PAGE_KEYS:
            yield from _setting(document, spelled, node, SETTINGS, None)


def gate_file(document: Document) -> Iterator[Statement]:
    """Read the settings in gate.yaml.

    Other tools read this file too, so only a key that is nearly ours is reported.
    """
    for spelled, node in document.front.items():
        key = setting_name(document, spelled)
        if key in _PAGE_KEYS:
            continue
        if key in GATE_SETTINGS or nearest(key, GATE_SETTINGS):
            for statement in _setting(document, spelled, node, GATE_SETTINGS, None):
                yield statement.but(rank=Rank.STATED)


def setting_name(document: Document, spelled: str) -> str:
    """Find the setting that a key spells. `maxFiles` and `max-files` are `max_files`."""
    return "_".join(document.lexicon.words(spelled).all)


def _loops(document: Document, loops: Node) -> Iterator[Statement]:
    if loops.value and not loops.mapping:
        message = "`loops` maps each name to its settings, as in `ci-sweeper: {cadence: 15m}`"
        document.report("bad-value", loops.line, message, blocks=True)
    for name, node in loops.mapping.items():
        if (node.value and not node.mapping) or not document.lexicon.words(name):
            message = f"write {name}'s settings as a mapping, such as {{cadence: 15m}}"
            document.report("bad-value", node.line, message, blocks=True)
            continue
        yield Statement("loop", name, Place(document.path, node.line), name, Rank.EXACT)
        for spelled, setting in node.mapping.items():
            yield from _setting(document, spelled, setting, LOOP_SETTINGS, name)


def _setting(
    document: Document, spelled: str, node: Node, known: dict[str, Concept], loop: str | None
) -> Iterator[Statement]:
    key = setting_name(document, spelled)
    if key not in known:
        yield from _unknown(document, spelled, node, known, loop)
        return
    if node.value == "":
        return
    parse = known[key].parse
    assert parse
    statement = Statement(key, None, Place(document.path, node.line), loop, Rank.EXACT)
    what = spelled
    if node.text:
        what = f"{spelled} {node.text!r}"
    try:
        statement.value = parse(node)
        if key == "auto_merge_allowlist":
            _check_allowlist(document, node, statement.value)
    except Unclear as unclear:
        statement.value = unclear.reading
        statement.doubt = f"cannot read {what}: {unclear}"
    except (ValueError, LoopstateError) as error:
        document.report("bad-value", node.line, f"cannot read {what}: {error}", blocks=True)
        return
    if key != "denylist":
        yield statement
        return
    lines = {item.text.strip(): item.line for item in node.items}
    for entry in statement.value:
        yield statement.but(value=entry, place=Place(document.path, lines.get(entry, node.line)))


def _unknown(
    document: Document, spelled: str, node: Node, known: dict[str, Concept], loop: str | None
) -> Iterator[Statement]:
    label = document.lexicon.label(spelled)
    if is_switch_key(label):
        return  # it is read as a pause
    if known is not GATE_SETTINGS and _may_switch_off(label, document.lexicon.words(node.text)):
        doubt = f"does `{spelled}` switch a loop off? Write `enabled: false` under that loop"
        place = Place(document.path, node.line)
        yield Statement("enabled", False, place, loop or EVERY_LOOP, Rank.DOUBTED, doubt=doubt)
        return
    keys = list(known)
    if known is SETTINGS:
        keys.append("loops")
    hint = nearest(setting_name(document, spelled), keys)
    hint = hint or f"; the keys here are {', '.join(keys)}"
    document.report("unknown-key", node.line, f"unknown key `{spelled}`{hint}")


def _may_switch_off(key: Words, value: Words) -> bool:
    """Tell whether an unknown key may switch a loop off.

    For example: `disabled: true`, `active: false`, `status: paused`.
    """
    if key.is_a("stopped"):
        return value.is_a("true")
    if key.is_a("key enabled"):
        return value.is_a("switched off")
    return key.is_a("key status") and value.is_a("stopped", "switched off")


def _check_allowlist(document: Document, node: Node, entries: list[str]) -> None:
    place = Place(document.path, node.line)
    for glob in entries:
        warn_if_erratic(glob, place, "no name at all", document.problems)
        if glob.startswith(("/", "./")) or glob.endswith("/"):
            message = f"{glob} lets no file merge automatically; write {for_minimatch(glob)}"
            document.report("dead-pattern", node.line, message)

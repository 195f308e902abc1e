"""Everything that one policy file says, as a flat list of statements."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from loopstate.model.policy import Statement
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.policy.caps import caps
from loopstate.read.policy.declaration import LEVEL, Declaration, level_in, switched_off
from loopstate.read.policy.denylists import denylists
from loopstate.read.policy.loops import declarations
from loopstate.read.policy.priority import priorities
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.markdown import CODE, Line
from loopstate.read.values.hours import read_window
from loopstate.read.values.schedule import mentions_green_main
from loopstate.read.values.zones import zone_in, zone_named


def declared_loops(document: Document) -> Iterator[Statement]:
    for declaration in declarations(document):
        yield Statement(
            "loop", declaration.name, document.place(declaration.line), declaration.name
        )
        yield from _facts(document, declaration)


def _facts(document: Document, declaration: Declaration) -> Iterator[Statement]:
    said: set[str] = set()
    # "L2" in a heading outranks "report-only for now" in a bullet.
    facts = sorted(declaration.facts, key=lambda f: f[0] == "level" and not re.search(LEVEL, f[1]))
    for topic, text, line in facts:
        found: dict[str, object] = {}
        if topic in ("level", "remark"):
            found["level"] = (
                level_in(text) if topic == "level" or re.search(r"\bL\d", text) else None
            )
        if topic in ("level", "cadence") and switched_off(text):
            found["enabled"] = False
        if mentions_green_main(words.plain(text).lower()):
            found["needs_green_main"] = True
        if topic == "cadence":
            found["cadence"] = text
        elif topic == "id":
            found["id"] = words.plain(text)
        elif topic == "state" and (name := re.search(r"(?i)\w[\w./-]*-state\.md", text)):
            found["state_file"] = name[0] if ".." not in name[0] else None
        elif topic == "hours" and words.label(text):
            found["active_hours"] = _window(document, line, text)
        for key, value in found.items():
            if value is not None and key not in said:  # the first mention is the loop's own
                said.add(key)
                yield Statement(key, value, document.place(line), declaration.name)


def general_rules(document: Document, loop_of: Callable[[Line], str | None]) -> Iterator[Statement]:
    yield from caps(document, loop_of)
    yield from priorities(document)
    yield from denylists(document)
    for line in document.lines:
        if line.example or line.kind == CODE:
            continue
        place, text = document.place(line), words.plain(line.text)
        named = re.fullmatch(words.NAMED_WINDOW, line.key)
        titled = (
            line.heading and not line.key and re.fullmatch(words.NAMED_WINDOW, line.heading.label)
        )
        if (named or titled) and not loop_of(line) and re.search(r"\d", text):
            if window := _window(document, line, line.value if named else line.text):
                name = line.key if named or not line.heading else line.heading.label
                usual = words.is_a(words.WINDOW, name)
                yield Statement("active_hours" if usual else f"window {name}", window, place)
        elif words.is_a(r"time ?zone|tz|时区", line.key) and not loop_of(line):
            value = words.plain(line.value)
            if zone := zone_named(words.without_remarks(value).rstrip(".")) or zone_in(value):
                yield Statement("timezone", zone, place)
            else:
                message = f"cannot read the time zone {value!r}; write one such as Europe/Berlin"
                document.report("unreadable-cadence", line.number, message)
        elif re.match(r"(?i)(?:all )?times (?:are|in)\b", text) and (zone := zone_in(text)):
            yield Statement("timezone", zone, place)
        elif words.is_a(r"(current|loop|operating) (level|phase)", line.key) and not loop_of(line):
            if level := level_in(line.value):
                yield Statement("default_level", level, place)
        elif (loop := loop_of(line)) and mentions_green_main(text.lower()):
            yield Statement("needs_green_main", True, place, loop)


def _window(document: Document, line: Line, text: str) -> object:
    try:
        return read_window(text)
    except ValueError as error:
        message = f"cannot read the hours {words.plain(text)!r}: {error}"
        document.report("unreadable-cadence", line.number, message)
        return None

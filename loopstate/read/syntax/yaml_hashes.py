"""Read `acting_on: PR #318` as its author meant it. To YAML, the number is a comment."""

from __future__ import annotations

import re

from loopstate.model.places import Edit, Place, Problem


def quote_hashes(text: str, path: str, first_line: int) -> tuple[str, list[Problem]]:
    if "#" not in text:
        return text, []
    lines = text.split("\n")
    problems = []
    holds_targets = False
    for index, line in enumerate(lines):
        key = re.match(r"\s*([\w -]+):(?=\s|$)", line)
        if key:
            holds_targets = re.fullmatch(r"(?i)acting[_ -]?on|targets", key[1]) is not None
        start = key or re.match(r"\s*- ", line)
        if not (holds_targets and start):
            continue
        edit = _quoting(line[start.end() :])
        if edit:
            lines[index] = line.replace(edit.old, edit.new, 1)
            message = f"other YAML readers take the # in {edit.old} for a comment; write {edit.new}"
            place = Place(path, first_line + index)
            problems.append(Problem("unquoted-hash", place, message, fix=edit))
    return "\n".join(lines), problems


def _quoting(value: str) -> Edit | None:
    value = re.split(r"\s#(?!\d)", value)[0].strip()  # without a real comment
    outside_quotes = re.sub(r"\"[^\"]*\"|'[^']*'", "x", value)
    if not re.search(r"(?:^|[\s,\[])#\d", outside_quotes) or value[0] in "\"'":
        return None
    if value.startswith("[") and value.endswith("]"):
        items = [_quoted(item.strip()) for item in value[1:-1].split(",")]
        return Edit(value, f"[{', '.join(items)}]")
    return Edit(value, _quoted(value))


def _quoted(text: str) -> str:
    if text[:1] in "\"'":
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

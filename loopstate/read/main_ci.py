"""What a state file says about main's CI."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.read import targets
from loopstate.read import vocabulary as words
from loopstate.read.markdown import CODE, HEADING, Line

_MAIN = r"(?i)(?<![\w/.-])(?:origin/)?(?:main|master)(?![\w/-]|\.\w)|主分支"


def main_ci(lines: list[Line], of_ci_sweeper: bool) -> Iterator[tuple[str, Line]]:
    for line in lines:
        text = words.plain(line.text)
        pair = re.match(
            r"(?i)\W*((?:main|master)(?: branch)?(?: ci)?|ci on main) (?:is|—|-) (.+)", text
        )
        key, value = (pair[1], pair[2]) if pair else line.pair
        if (
            key
            and words.is_a(words.MAIN_CI, words.label(key, remarks=True))
            and (state := _state(value))
        ):
            yield state, line
    entries: dict[Line, list[Line]] = {}
    for line in lines:
        section = next(
            (h for h in line.headings if words.has(r"(?:active|current|open) failures?", h.label)),
            None,
        )
        if (
            section
            and line is not section
            and line.kind != CODE
            and (of_ci_sweeper or line.under("ci sweeper"))
        ):
            inner = line.headings[: line.headings.index(section)]
            entries.setdefault((inner or [line, *line.parents])[-1], []).append(line)
    for title, entry in entries.items():
        if _fails_on_main(title, entry):
            yield "red", title


def _state(value: str) -> str | None:
    """The first colour word decides: "green (was red)" is green."""
    text = words.label(value, remarks=True)
    hits = [
        (m.start(), state)
        for state, p in words.CI_STATES.items()
        if (m := re.search(rf"(?<![a-z])(?<!no )(?<!0 )(?:{p})(?![a-z])", text))
    ]
    marks = (
        state for state, signs in (("red", "❌🔴"), ("green", "✅🟢")) if set(signs) & set(value)
    )
    return min(hits)[1] if hits else next(marks, None)


def _fails_on_main(title: Line, entry: list[Line]) -> bool:
    text = words.plain(title.text)
    closed = rf"(?:{words.RESOLVED}|fixed|green)( .*)?"
    if (
        targets.is_nothing(text)
        or (_state(text) == "green" and title.kind != HEADING)
        or re.search(r"(?i)[—(\[-] ?(?:resolved|fixed)\b", text)
    ):
        return False
    if any(
        words.is_a(words.STATUS, n.key) and words.is_a(closed, words.label(n.value)) for n in entry
    ):
        return False
    if branch := next((n for n in entry if n.key == "branch"), None):
        return re.match(_MAIN, words.plain(branch.value)) is not None
    elsewhere = targets.mentions(text).targets
    if main := re.search(_MAIN, text):
        return (
            not elsewhere
            or not targets.mentions(text[: main.start()]).targets
            or (text[: main.start()].endswith(" on ") and "rebas" not in text)
        )
    return not elsewhere and any(re.search(_MAIN, words.plain(line.text)) for line in entry)

"""What a state file says about main's CI."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.read.lexicon import vocabulary as words
from loopstate.read.syntax.markdown import CODE, HEADING, Line
from loopstate.read.values import targets

_MAIN = r"(?i)(?<![\w/.-])(?:origin/)?(?:main|master)(?![\w/-]|\.\w)|主分支"


def main_ci(lines: list[Line], of_ci_sweeper: bool) -> Iterator[tuple[str, Line]]:
    for line in lines:
        text = words.plain(line.text)
        pair = re.match(
            r"(?i)\W*((?:main|master)(?: branch)?(?: ci)?|ci on main) (?:is|—|-) (.+)", text
        )
        key, value = (pair[1], pair[2]) if pair else line.pair
        if (
            line.heading
            and not line.parent
            and (words.is_a(words.STATUS, line.key) or not line.key)
        ):
            titled = "ci" in line.heading.label.split() and len(text.split()) < 6 and not line.level
            key, value = (
                (line.heading.text, line.value or text) if titled and not pair else (key, value)
            )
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
    """Anything that is failing now makes it red. Remarks and the past count for less."""
    now = re.split(r"(?i)\bnow\b", value)[-1]
    for text in (words.label(now), words.label(value, remarks=True)):
        text = re.sub(
            rf"(?:no longer|not|no|0)(?: \w+)?? (?:{words.CI_STATES['red']})\b", "green", text
        )
        if state := next(
            (s for s, pattern in words.CI_STATES.items() if words.has(pattern, text)), None
        ):
            return state
    signs = {"red": "❌🔴", "green": "✅🟢"}
    return next((state for state, marks in signs.items() if set(marks) & set(value)), None)


def _fails_on_main(title: Line, entry: list[Line]) -> bool:
    # "(passes on main)" says where a failure is not.
    text = re.sub(r"\([^()]*\b(?:pass|green|not )[^()]*\)", "", words.plain(title.text))
    quiet = re.match(r"(?i)\W*(?:none|nothing)\b", text) or _state(text) == "green"
    statuses = (words.label(line.value) for line in entry if words.is_a(words.STATUS, line.key))
    if (
        (quiet and title.kind != HEADING)
        or re.search(r"(?i)[—(\[-] ?(?:resolved|fixed)\b", text)
        or any(words.is_a(rf"(?:{words.RESOLVED}|green)( .*)?", status) for status in statuses)
    ):
        return False
    if branch := next((line for line in entry if line.key == "branch"), None):
        return re.match(_MAIN, words.plain(branch.value)) is not None
    if main := re.search(_MAIN, text):
        before = text[: main.start()]
        located = before.endswith((" on ", " broke ", " breaks ", "(")) and "rebas" not in before
        return located or not targets.mentions(before).targets
    elsewhere = targets.mentions(text).targets
    return not elsewhere and any(re.search(_MAIN, words.plain(line.text)) for line in entry[1:])

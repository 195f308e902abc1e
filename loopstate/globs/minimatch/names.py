"""The part of a glob that matches one name: stars, sets, and groups such as `+(a|b)`."""

from __future__ import annotations

import re

from loopstate.model.record import Record

_GROUP_OPENERS = ("@(", "?(", "*(", "+(", "!(")
_MOST_NESTED = 2
_ERRATIC_IN_A_SET = ("\\^", "-[:", "[:print:]", "[:graph:]")

# Each class is some Unicode categories, and some ranges besides.
_CLASSES: dict[str, tuple[tuple[str, ...], list[str]]] = {
    "[:alnum:]": (("L", "Nl", "Nd"), []),
    "[:alpha:]": (("L", "Nl"), []),
    "[:ascii:]": ((), ["\x00\x7f"]),
    "[:blank:]": (("Zs",), ["\t\t"]),
    "[:cntrl:]": (("Cc",), []),
    "[:digit:]": (("Nd",), []),
    "[:lower:]": (("Ll",), []),
    "[:punct:]": (("P",), []),
    "[:space:]": (("Z",), ["\t\r"]),
    "[:upper:]": (("Lu",), []),
    "[:word:]": (("L", "Nl", "Nd", "Pc"), []),
    "[:xdigit:]": ((), ["09", "AF", "af"]),
}


class CharacterSet(Record):
    ranges: list[str] = []  # each has its first and its last character
    categories: tuple[str, ...] = ()
    negated: bool = False

    def has(self, char: str) -> bool:
        is_listed = any(span[0] <= char <= span[1] for span in self.ranges)
        if self.categories and not is_listed:
            from unicodedata import category

            is_listed = category(char).startswith(self.categories)
        return is_listed != self.negated


class AnyText(Record):
    """A star."""


class Extglob(Record):
    kind: str  # the sign before its bracket
    choices: list[list[Part]] = []


Part = str | CharacterSet | AnyText | Extglob


class Erratic(Exception):
    """A glob that minimatch reads by no rule, so no exact answer can be given."""


class NamePattern:
    def __init__(self, text: str) -> None:
        # JavaScript counts an emoji as two characters, unless a class makes it read Unicode.
        self._counts_units = not any(
            isinstance(part, CharacterSet) and part.categories for part in _all(_parsed(text))
        )
        self._parts = _parsed(self._as_counted(text))

    def matches(self, name: str) -> bool:
        name = self._as_counted(name)
        return len(name) in _Walk(name).ends(self._parts, {0})

    def clues(self) -> list[str]:
        """List texts of which every name that matches contains one."""
        return _clues(self._parts)

    def _as_counted(self, text: str) -> str:
        if text.isascii() or not self._counts_units:
            return text
        units = memoryview(text.encode("utf-16", "surrogatepass")).cast("H")
        return "".join(map(chr, units[1:]))  # the first is the byte order mark


def _clues(parts: list[Part]) -> list[str]:
    options = [[""]]
    plain = ""
    for part in parts:
        if isinstance(part, str) and part.isascii():
            plain += part
            options.append([plain])
            continue
        if isinstance(part, Extglob) and part.kind in "@+":
            options.append([clue for choice in part.choices for clue in _clues(choice)])
        plain = ""
    return most_telling(options)


def most_telling(options: list[list[str]]) -> list[str]:
    return max(options, key=lambda clues: min(map(len, clues)))


def _all(parts: list[Part]) -> list[Part]:
    found = list(parts)
    for part in found:
        if isinstance(part, Extglob):
            for choice in part.choices:
                found += choice
    return found


def _parsed(text: str) -> list[Part]:
    if "\\" in text and re.fullmatch(r"(?:\*+|\?+)[^+@!?*\[(]*", text):
        text = text.replace("\\", "\\\\")  # minimatch compares such an ending as it stands
    parts, _ = _sequence(text, 0, depth=0)
    _require_plain_negation(parts)
    return parts


def _sequence(text: str, index: int, depth: int) -> tuple[list[Part], int]:
    """Parse the parts up to the end of the text, or of one choice of a group."""
    parts: list[Part] = []
    while index < len(text) and not (depth and text[index] in "|)"):
        part, index = _part(text, index, depth)
        parts.append(part)
    return parts, index


def _part(text: str, index: int, depth: int) -> tuple[Part, int]:
    if text.startswith(_GROUP_OPENERS, index):
        return _group(text, index, depth + 1)
    if text[index] == "*":
        return AnyText(), index + 1
    if text[index] == "?":
        return CharacterSet(negated=True), index + 1
    if text.startswith("\\|", index):
        raise Erratic
    if text[index] == "[":
        found = read_set(text, index)
        if found:
            if any(odd in text[index : found[1]] for odd in _ERRATIC_IN_A_SET):
                raise Erratic
            return found
        if "(" in text:
            raise Erratic
    return read_character(text, index)


def _group(text: str, index: int, depth: int) -> tuple[Extglob, int]:
    if depth > _MOST_NESTED:
        raise Erratic
    group = Extglob(text[index])
    index += 1
    while text[index] != ")":
        choice, index = _sequence(text, index + 1, depth)
        if index == len(text):
            raise Erratic
        group.choices.append(choice)
    if not any(group.choices) or (not all(group.choices) and (depth > 1 or group.kind == "!")):
        raise Erratic
    return group, index + 1


def _require_plain_negation(parts: list[Part]) -> None:
    """Refuse a negation that minimatch reads erratically.

    One `!(…)` of plain choices is safe, unless it holds a bare star or one follows it.
    """
    negations = [part for part in _all(parts) if isinstance(part, Extglob) and part.kind == "!"]
    if not negations:
        return
    if len(negations) > 1 or negations[0] not in parts:
        raise Erratic
    rest = parts[parts.index(negations[0]) + 1 :]
    for sequence in (*negations[0].choices, rest):
        if sequence and all(isinstance(part, AnyText) for part in sequence):
            raise Erratic
        if sequence is not rest and any(isinstance(part, Extglob) for part in sequence):
            raise Erratic


class _Walk:
    """The positions in one name that parts lead to."""

    def __init__(self, name: str) -> None:
        self._name = name

    def ends(self, parts: list[Part], starts: set[int]) -> set[int]:
        for index, part in enumerate(parts):
            if not starts:
                break
            if isinstance(part, Extglob) and part.kind == "!":
                starts = self._past_negation(part, parts[index + 1 :], starts)
            else:
                starts = self._past(part, starts)
        return starts

    def _past(self, part: Part, starts: set[int]) -> set[int]:
        name = self._name
        if isinstance(part, str):
            return {start + 1 for start in starts if name.startswith(part, start)}
        if isinstance(part, CharacterSet):
            return {start + 1 for start in starts if start < len(name) and part.has(name[start])}
        if isinstance(part, AnyText):
            return set(range(min(starts), len(name) + 1))
        reached = self._past_one_choice(part, starts)
        newest = reached
        while newest and part.kind in "*+":
            newest = self._past_one_choice(part, newest) - reached
            reached = reached | newest
        if part.kind in "*?":
            return reached | starts
        return reached

    def _past_one_choice(self, group: Extglob, starts: set[int]) -> set[int]:
        reached: set[int] = set()
        for choice in group.choices:
            reached |= self.ends(choice, starts)
        return reached

    def _past_negation(self, group: Extglob, rest: list[Part], starts: set[int]) -> set[int]:
        """Find the positions past a negated group.

        It is a star, from wherever no choice and the rest would match up to the name's end.
        """
        for start in sorted(starts):
            if len(self._name) not in self.ends(rest, self._past_one_choice(group, {start})):
                return self._past(AnyText(), {start})
        return set()


def read_set(text: str, start: int) -> tuple[CharacterSet, int] | None:
    """Read the set whose `[` is at `start`, and where it ends. None if it is never closed."""
    found = CharacterSet(negated=text.startswith(("!", "^"), start + 1))
    first = start + 1
    if found.negated:
        first += 1
    index = first
    while index < len(text):
        if text[index] == "]" and index > first:
            if not found.ranges and not found.categories:
                found.negated = False  # an empty set matches nothing either way
            return found, index + 1
        name = text[index : text.find(":]", index) + 2]
        if name in _CLASSES:
            categories, ranges = _CLASSES[name]
            found.categories += categories
            found.ranges += ranges
            index += len(name)
            continue
        low, index = read_character(text, index)
        high = low
        if text.startswith("-", index) and text[index + 1 : index + 2] not in ("", "]"):
            high, index = read_character(text, index + 1)
        if low <= high:
            found.ranges.append(low + high)
    return None


def read_character(text: str, index: int) -> tuple[str, int]:
    """Read one character, which a backslash may escape, and return where the next starts too."""
    if text[index] == "\\" and index + 1 < len(text):
        index += 1
    return text[index], index + 1

"""A set in brackets, such as `[!a-z]` or `[[:digit:]_]`."""

from __future__ import annotations

from loopstate.model.record import Record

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


def read_set(text: str, start: int) -> tuple[CharacterSet, int] | None:
    """The set whose `[` is at `start`, and where it ends. None if it is never closed."""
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
    """One character, which a backslash may escape, and where the next starts."""
    if text[index] == "\\" and index + 1 < len(text):
        index += 1
    return text[index], index + 1

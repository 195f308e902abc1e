"""One line of a loop file, and where it stands among the others."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from loopstate.model.word import Word
from loopstate.read.lexicon.words import Lexicon, Words

_PAIR = r"((?:[^:：=|(]|\([^()]*\)|(?<=\d):(?=\d\d)){1,80}+)[:：=](?!//)(?:(?:\*\*|__|`)(?= |$))?"
_FIRST_LINES = 8  # of a section, in which its own fields stand
_LONGEST_LABEL = 400  # characters; each line below a heading asks about its label
_LONGEST_KEY = 3  # words; after a longer one, a colon is only punctuation


class Kind(Word):
    HEADING = "heading"
    TEXT = "text"
    ITEM = "item"
    CODE = "code"
    YAML = "yaml"  # a key of front matter or of a YAML file


class Line:
    def __init__(self, number: int, text: str, kind: Kind, lexicon: Lexicon) -> None:
        self.number = number
        self.text = text
        self.kind = kind
        self.lexicon = lexicon
        self.checked: bool | None = None  # None if it has no box to check
        if kind == Kind.ITEM and text[:4] in ("[ ] ", "[x] ", "[X] "):
            self.checked = text[1] != " "
            self.text = text[4:].strip()
        self.level = 0  # of a heading
        self.ordered = False
        self.flush = False  # not indented, even if Markdown takes it for part of the item above
        self.below_rule = False  # a horizontal rule stands between it and its heading
        self.is_title = False
        self.in_table = False
        self.previous: Line | None = None  # in its paragraph or fence
        self.next: Line | None = None
        self.fence: list[Line] = []  # all lines of the fence that holds it
        self.heading: Line | None = None  # the nearest above; for a heading, the enclosing one
        self.parent: Line | None = None  # the list item or YAML key that holds it
        self.lead: Line | None = None  # the sentence that introduces its list or fence
        self.children: list[Line] = []  # the lines whose parent or lead it is
        self.section: list[Line] = []  # of a heading: the lines down to the next heading

    @property
    def is_heading(self) -> bool:
        return self.kind == Kind.HEADING

    @property
    def is_item(self) -> bool:
        return self.kind == Kind.ITEM

    @property
    def is_code(self) -> bool:
        return self.kind == Kind.CODE

    @cached_property
    def words(self) -> Words:
        return self.lexicon.words(self.text)

    @cached_property
    def label(self) -> Words:
        """Its words without its remarks in brackets."""
        if "(" in self.text or "（" in self.text or len(self.text) > _LONGEST_LABEL:
            return self.lexicon.label(self.text[:_LONGEST_LABEL])
        return self.words

    @cached_property
    def pair(self) -> tuple[str, str]:
        """The key and the raw value of `key: value`, or two empty strings."""
        return split_pair(self.text)

    @cached_property
    def key(self) -> Words:
        return self.lexicon.label(self.pair[0])

    @property
    def value(self) -> str:
        return self.pair[1]

    @cached_property
    def headings(self) -> list[Line]:
        """The sections that hold it, innermost first. The document's title is not one."""
        outer = []
        if self.heading:
            outer = self.heading.headings
        if self.is_heading and not self.is_title:
            return [self, *outer]
        return outer

    @cached_property
    def parents(self) -> list[Line]:
        if self.parent is None:
            return []
        return [self.parent, *self.parent.parents]

    @property
    def above(self) -> list[Line]:
        """Its introduction, its list items and its headings, nearest first."""
        leads = [self.lead, *self.parents, *(parent.lead for parent in self.parents[-1:])]
        return [each for each in (*leads, *self.headings) if each and each is not self]

    def under(self, *groups: str) -> bool:
        return any(heading.label.has(*groups) for heading in self.headings)

    @property
    def continuation(self) -> Iterator[Line]:
        line = self.next
        while line:
            yield line
            line = line.next

    @cached_property
    def is_wrapped(self) -> bool:
        """Whether it only goes on with the sentence of the line above."""
        above = self.previous
        if above is None or self.kind != Kind.TEXT or self.in_table or above.in_table:
            return False
        if above.text.endswith((",", "，", "、")):
            return True
        if above.text.rstrip("*_").endswith((".", ":", "。", "：", "!", "?")):
            return False
        ends_a_sentence = not self.value and self.text[0].islower() and " " in self.text
        if self.key and self.key.size <= _LONGEST_KEY and not ends_a_sentence:
            return False
        starts_sentence = self.text[0].isupper() or self.text.startswith("**")
        return not starts_sentence or above.words.ends_with("filler", "conjunction")

    @property
    def wrapped_lines(self) -> list[Line]:
        """Itself, and the lines that its sentence was wrapped onto."""
        return [self, *takewhile(lambda line: line.is_wrapped, self.continuation)]

    @cached_property
    def sentence(self) -> Words:
        """Its words, after those of the line above if it was only wrapped from there."""
        if self.previous and self.is_wrapped:
            return self.lexicon.words(f"{self.previous.text} {self.text}")
        return self.words

    @property
    def ends_with_colon(self) -> bool:
        return self.text.rstrip("*_ ").endswith((":", "："))

    @cached_property
    def opens_example(self) -> bool:
        if self.is_heading:
            # "Example refresher", with a cadence of its own, is a loop.
            name = self.label.without("example")
            is_a_name = name and ":" not in self.text and not name.has("title", "example subject")
            keys = [line.key for line in self.section[:_FIRST_LINES] if not line.is_code]
            is_a_loop = is_a_name and any(key.is_a("key cadence") for key in keys)
            is_marked = _is_example_title(self.label) and not re.search("[/#]", self.text)
            return is_marked and not (is_a_loop and self.label.has("example"))
        if self.kind == Kind.YAML or not self.ends_with_colon:
            return False
        return _is_example_title(self.label) or self.sentence.has("example")

    @cached_property
    def is_example(self) -> bool:
        if any(heading.opens_example for heading in self.headings):
            return True
        for above in (self.parent, self.lead):
            if above and (above.opens_example or above.is_example):
                return True
        return False

    @property
    def is_in_a_dated_entry(self) -> bool:
        """Whether it is under `2026-06-01: tuning`, but not `Budget (as of 2026-06-01)`."""
        dated = [each for each in self.headings if re.search(r"\d{4}-\d\d", each.text)]
        return any(not each.label.is_a("costs") for each in dated)

    @cached_property
    def is_resolved(self) -> bool:
        """Whether it is struck out, under a checked item, or in a section of finished work."""
        if not self.below_rule and any(heading.opens_resolved for heading in self.headings):
            return True
        if any(line.text.startswith("~~") for line in (self, *self.parents, *self.headings)):
            return True
        return any(parent.checked for parent in self.parents)

    @cached_property
    def opens_resolved(self) -> bool:
        """Whether it opens a section of finished work.

        A title must say so as a whole: "Connection closed" is a live entry.
        """
        if not self.label.has("resolved"):
            return False
        rest = self.label.without("resolved", "resolved subject")
        if not rest:
            return True
        is_dated = rest.starts_with("resolved period") or rest.all[0][0].isdigit()
        return is_dated and self.label.starts_with("resolved", "resolved subject")


def split_pair(text: str) -> tuple[str, str]:
    if text.startswith("|"):
        cells = text.removesuffix("|").split("|")[1:]
        if len(cells) == 2:
            return cells[0].strip(), cells[1].strip()
    match = re.match(_PAIR, text)
    if match is None:
        return "", ""
    return match[1].strip(), text[match.end() :].strip()


def _is_example_title(title: Words) -> bool:
    """Tell whether a title opens an example.

    A title must say so as a whole: "Format check" is a live entry.
    """
    if title.starts_with("example") or title.ends_with("example"):
        return True
    return title.ends_with("example title") and title.made_of("example title", "example subject")

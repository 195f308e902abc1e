"""The mistune adapter: Markdown as lines that know their number, section and list parent.

Only blocks are parsed, because inline parsing would eat the stars of `**/secrets/**`. mistune keeps
no positions, so each line with content carries its number through the parser as a suffix.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from mistune.block_parser import BlockParser
from mistune.core import BlockState

from loopstate.read.lexicon import vocabulary as words

MAX_NESTING, MAX_LINE = 16, 20_000
HEADING, TEXT, ITEM, CODE = "heading", "text", "item", "code"
_TAG = "\0"  # a file that holds one is refused before it gets here
_RULES = ["fenced_code", "atx_heading", "setex_heading", "thematic_break", "list", "raw_html"]
_RULES.append("blank_line")
_MAX_REOPENED = 4


class TooComplex(ValueError):
    """Arguments: a line number and a message."""


class Line:
    def __init__(self, number: int, text: str, kind: str) -> None:
        self.number, self.kind = number, kind
        box = re.match(r"\[([ xX])\] ", text) if kind == ITEM else None
        self.checked = box[1] != " " if box else None
        self.text = text[4:].strip() if box else text
        self.level = 0  # of a heading
        self.ordered = False
        self.flush = False  # not indented, even if Markdown takes it for part of the item above
        self.previous: Line | None = None  # in its paragraph or fence
        self.next: Line | None = None
        self.below_rule = False  # a horizontal rule stands between it and its heading
        self.heading: Line | None = None  # the nearest above; for a heading, the enclosing one
        self.parent: Line | None = None  # the list item that holds it
        self.lead: Line | None = None  # the sentence that introduces its list or fence
        self.children: list[Line] = []  # the lines whose parent or lead it is

    @cached_property
    def label(self) -> str:
        return words.label(self.text)

    @cached_property
    def pair(self) -> tuple[str, str]:
        """The key and the raw value of `key: value`, or two empty strings."""
        if cells := re.fullmatch(r"\|([^|]+)\|([^|]*)\|?", self.text):
            return cells[1].strip(), cells[2].strip()
        match = re.match(
            r"((?:[^:：=|(]|\([^()]*\)){1,80}+)[:：=](?!//)(?:(?:\*\*|__|`)(?= |$))?", self.text
        )
        return (match[1].strip(), self.text[match.end() :].strip()) if match else ("", "")

    @cached_property
    def key(self) -> str:
        return words.label(self.pair[0])

    @property
    def value(self) -> str:
        return self.pair[1]

    @cached_property
    def headings(self) -> list[Line]:
        """The sections that hold it, innermost first. The document's title is not one."""
        own = [self] if self.kind == HEADING and (self.level > 1 or self.lead) else []
        return own + (self.heading.headings if self.heading else [])

    @cached_property
    def parents(self) -> list[Line]:
        return [self.parent, *self.parent.parents] if self.parent else []

    @property
    def continuation(self) -> Iterator[Line]:
        line = self
        while line.next:
            yield (line := line.next)

    @cached_property
    def sentence(self) -> str:
        """Its text, after that of the line above if it was only wrapped from there."""
        wrapped = (
            self.previous
            and not self.previous.text.endswith((".", ":", "。"))
            and not self.previous.key
        )
        return f"{self.previous.text} {self.text}" if self.previous and wrapped else self.text

    def under(self, pattern: str) -> bool:
        return any(words.has(pattern, heading.label) for heading in self.headings)

    @cached_property
    def opens_example(self) -> bool:
        if self.kind == HEADING:
            return words.is_a(words.EXAMPLE_TITLE, self.label) and not re.search(r"[/#]", self.text)
        if not self.text.rstrip("*_ ").endswith((":", "：")):
            return False
        label = words.label(self.sentence)
        return words.is_a(words.EXAMPLE_TITLE, label) or words.has(words.EXAMPLE_CUE, label)

    @cached_property
    def example(self) -> bool:
        above = [self.parent, self.lead if self.kind != HEADING else None]
        return any(h.opens_example for h in self.headings) or any(
            line and (line.opens_example or line.example) for line in above
        )


class _Parser(BlockParser):
    def parse_raw_html(self, m: re.Match[str], state: BlockState) -> int | None:
        # Only a comment hides text. What stands in <details> is as live as the rest.
        return super().parse_raw_html(m, state) if m[0].strip() == "<!--" else None

    def parse_fenced_code(self, m: re.Match[str], state: BlockState) -> int | None:
        end = super().parse_fenced_code(m, state)
        if end:
            token, marker = state.last_token(), m["fenced_2"]
            closed = end > m.end() and re.search(
                rf"(?m)^ *{marker}+\s*\Z", state.src[m.end() : end]
            )
            reopened = re.search(rf"(?m)^ {{0,3}}{marker}\w", token["raw"])
            token["unclosed"] = not closed or reopened
        return end


def parse(text: str, first_line: int = 1) -> tuple[list[Line], list[tuple[int, str]]]:
    """The lines, and each fence or comment that is never closed. We read on past those."""
    source = [_prepare(n, line) for n, line in enumerate(text.split("\n"), first_line)]
    flush = {number for number, line in enumerate(source, first_line) if line[:1] != " "}
    unclosed: list[tuple[int, str]] = []
    while True:
        state, walk = BlockState(), _Walk(flush)
        state.process("\n".join(source) + "\n")
        _Parser(list_rules=_RULES).parse(state, _RULES)
        walk.blocks(state.tokens, None)
        if not walk.unclosed:
            return walk.lines, unclosed
        number, what = walk.unclosed
        if len(unclosed) == _MAX_REOPENED:
            raise TooComplex(
                number, f"over {_MAX_REOPENED} unclosed fences or comments; close them"
            )
        marker = "<!--" if what == "comment" else r"```+|~~~+"
        index = min(number - first_line, len(source) - 1)
        while index and not re.search(marker, source[index]):
            index -= 1
        source[index] = re.sub(marker, "", source[index], count=1)
        unclosed.append((index + first_line, what))


def _prepare(number: int, line: str) -> str:
    if len(line) > MAX_LINE:
        raise TooComplex(number, f"the line is over {MAX_LINE:,} characters; break it up")
    # Quotes are read as ordinary text, and runs of spaces are cut: mistune recurses without bound
    # on the first, and is quadratic on the second.
    line = re.sub(r"^(?: {0,3}> ?)+", "", line).replace("\u3000", " ")
    indent = line[: len(line) - len(line.lstrip())].expandtabs(4)[: 6 * MAX_NESTING]
    content = re.sub(r"^[•·] ?", "- ", " ".join(line.split()))
    tagged = re.search(r"[^\W_]|\||<!--|-->", content)
    return f"{indent}{content}{_TAG}{number}" if tagged else (indent + content).rstrip()


class _Walk:
    def __init__(self, flush: set[int]) -> None:
        self._flush = flush
        self.lines: list[Line] = []
        self.heading: Line | None = None
        self.below_rule = False
        self.unclosed: tuple[int, str] | None = None

    def blocks(self, tokens: list[dict[str, Any]], parent: Line | None) -> None:
        lead: Line | None = None
        for token in tokens:
            kind, raw = token["type"], token.get("text") or token.get("raw") or ""
            if kind == "list":
                for item in token["children"]:
                    self._item(item["children"], token["attrs"]["ordered"], parent, lead)
            elif kind == "block_code":
                if token["unclosed"]:
                    self._note_unclosed(token.get("attrs", {}).get("info", ""), raw, "fence")
                self._add(raw, CODE, parent, lead)
            elif kind == "thematic_break":
                self.below_rule = True
            elif kind == "heading":
                self._heading(raw, token, parent)
            elif raw:
                hidden = raw.partition("-->")[0]
                if kind == "block_html" and ("-->" not in raw or re.search(r"\n *<!--", hidden)):
                    self._note_unclosed(raw, "", "comment")
                # Text that is set in under a sentence belongs to it, as a fence would.
                inset = raw.startswith("    ") and not parent
                added = self._add(_uncommented(raw), TEXT, parent, lead if inset else None)
                lead = added[-1] if added else lead
                if lead and lead.text.startswith("|"):
                    lead = None  # a table introduces nothing
            if kind in ("list", "block_code", "heading"):
                lead = None

    def _note_unclosed(self, opener: str, body: str, what: str) -> None:
        if found := next(_numbered(opener + "\n" + body), None):
            number = found[0] - (not opener)
            self.unclosed = self.unclosed or (number, what)

    def _heading(self, raw: str, token: dict[str, Any], parent: Line | None) -> None:
        lines = self._add(_uncommented(raw), TEXT, parent, None)
        # A rule straight under `key: value` or a table is a rule, whatever CommonMark says.
        if not lines or (
            token["style"] == "setext" and (lines[1:] or re.search(r"[:：|]|pause", raw))
        ):
            return
        line, above = lines[0], self.heading
        line.kind, line.level, line.text = HEADING, token["attrs"]["level"], line.text.rstrip("# ")
        line.below_rule = self.below_rule = False
        line.lead = above  # only the first heading can be the title
        while above and above.level >= line.level:
            above = above.heading
        line.heading, self.heading = above, line

    def _item(
        self, tokens: list[dict[str, Any]], ordered: bool, parent: Line | None, lead: Line | None
    ) -> None:
        found = list(_numbered(_uncommented(tokens[0].get("text", "")))) if tokens else []
        if not found:
            self.blocks(tokens, parent)
            return
        item = self._place(Line(*found[0], ITEM), parent, lead)
        item.ordered = ordered
        if len(item.parents) >= MAX_NESTING:
            raise TooComplex(item.number, f"lists nest over {MAX_NESTING} deep; flatten them")
        for number, text in found[1:]:
            self._place(Line(number, text, TEXT), item, None)
        self.blocks(tokens[1:], item)

    def _add(self, raw: str, kind: str, parent: Line | None, lead: Line | None) -> list[Line]:
        return [self._place(Line(n, text, kind), parent, lead) for n, text in _numbered(raw)]

    def _place(self, line: Line, parent: Line | None, lead: Line | None) -> Line:
        line.heading, line.parent, line.lead = self.heading, parent, lead
        line.below_rule, line.flush = self.below_rule, line.number in self._flush
        above = self.lines[-1] if self.lines else None
        goes_on = line.kind == CODE if above and above.kind == CODE else line.kind == TEXT
        if above and goes_on and above.kind != HEADING and above.number == line.number - 1:
            line.previous, above.next = above, line
        if owner := lead or parent:
            owner.children.append(line)
        self.lines.append(line)
        return line


def _uncommented(raw: str) -> str:
    if "-->" not in raw:
        return raw

    def keep_numbers(match: re.Match[str]) -> str:
        if match[0].startswith("`") or not match[0].endswith("-->"):
            return match[0]
        return "".join(re.findall(rf"{_TAG}\d+\n", match[0]))

    return re.sub(r"(?s)`[^`\n]*`|<!--.*?(?:-->|\Z)", keep_numbers, raw)


def _numbered(raw: str) -> Iterator[tuple[int, str]]:
    for line in raw.split("\n"):
        text, _, number = line.partition(_TAG)
        if number and text.strip():
            yield int(number), text.strip()

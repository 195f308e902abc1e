"""The mistune adapter: Markdown as lines that know their number, section and list parent.

Only blocks are parsed, because inline parsing would eat the stars of `**/secrets/**`. mistune keeps
no positions, so each line with content carries its number through the parser as a suffix.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from mistune.block_parser import BlockParser
from mistune.core import BlockState

from loopstate.read.lexicon.words import Lexicon
from loopstate.read.syntax.lines import Kind, Line

MAX_NESTING = 16
MAX_LINE = 20_000
MAX_UNCLOSED = 4  # each costs another parse
_TAG = "\0"  # a file that holds one is refused before it gets here
_RULES = [
    "fenced_code", "atx_heading", "setex_heading", "thematic_break", "list", "raw_html",
    "blank_line",
]  # fmt: skip
_COMMENT = r"^ {0,3}<!--"
_OPENERS = {"comment": "<!--", "fence": r"```+|~~~+"}

Token = dict[str, Any]


class TooComplex(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Unclosed:
    def __init__(self, line: int, what: str) -> None:
        self.line = line
        self.what = what  # a key of _OPENERS


class _Parser(BlockParser):
    # Only a comment hides text. What stands in <details> is as live as the rest.
    SPECIFICATION = BlockParser.SPECIFICATION | {"raw_html": _COMMENT, "block_html": _COMMENT}

    def parse_fenced_code(self, m: re.Match[str], state: BlockState) -> int | None:
        end = super().parse_fenced_code(m, state)
        if end:
            token, marker = state.last_token(), m["fenced_2"]
            closed = re.search(rf"(?m)^ *{marker}+\s*\Z", state.src[m.end() : end])
            reopened = re.search(rf"(?m)^ {{0,3}}{marker}\w", token["raw"])
            token["unclosed"] = not closed or reopened
        return end


def parse(text: str, lexicon: Lexicon, first_line: int = 1) -> tuple[list[Line], list[Unclosed]]:
    """Parse Markdown into lines, and list each fence or comment that is never closed.

    We read on past those.
    """
    source = [_prepare(number, line) for number, line in enumerate(text.split("\n"), first_line)]
    flush = {number for number, line in enumerate(source, first_line) if line[:1] != " "}
    unclosed: list[Unclosed] = []
    while True:
        state = BlockState()
        state.process("\n".join(source) + "\n")
        _Parser(list_rules=_RULES).parse(state, _RULES)
        walk = _Walk(lexicon, flush)
        walk.blocks(state.tokens, None)
        if walk.unclosed is None:
            return walk.lines, unclosed
        if len(unclosed) == MAX_UNCLOSED:
            message = f"over {MAX_UNCLOSED} unclosed fences or comments; close them"
            raise TooComplex(walk.unclosed.line, message)
        index = _remove_opener(source, walk.unclosed.line - first_line, walk.unclosed.what)
        unclosed.append(Unclosed(index + first_line, walk.unclosed.what))


def _remove_opener(source: list[str], near: int, what: str) -> int:
    """Take out the last opening mark at or above an index, and return its own index."""
    index = max(0, min(near, len(source) - 1))
    while index and not re.search(_OPENERS[what], source[index]):
        index -= 1
    source[index] = re.sub(_OPENERS[what], "", source[index], count=1)
    return index


def _prepare(number: int, line: str) -> str:
    if len(line) > MAX_LINE:
        raise TooComplex(number, f"the line is over {MAX_LINE:,} characters; break it up")
    # Quotes are read as ordinary text, and runs of spaces are cut: mistune recurses without bound
    # on the first, and is quadratic on the second.
    if ">" in line[:4]:
        line = re.sub(r"^(?: {0,3}> ?)+", "", line)
    line = line.replace("\u3000", " ")
    indent = line[: len(line) - len(line.lstrip())].expandtabs(4)[: 6 * MAX_NESTING]
    content = " ".join(line.split())
    if content.startswith(("•", "·")):
        content = "- " + content[1:].lstrip()
    if re.search(r"[^\W_]|\||<!--|-->", content):
        return f"{indent}{content}{_TAG}{number}"
    return (indent + content).rstrip()


class _Walk:
    def __init__(self, lexicon: Lexicon, flush: set[int]) -> None:
        self._lexicon = lexicon
        self._flush = flush
        self._heading: Line | None = None
        self._below_rule = False
        self.lines: list[Line] = []
        self.unclosed: Unclosed | None = None

    def blocks(self, tokens: list[Token], parent: Line | None) -> None:
        lead: Line | None = None
        for token in tokens:
            kind = token["type"]
            raw = token.get("text") or token.get("raw") or ""
            if kind == "list":
                for item in token["children"]:
                    self._item(item["children"], token["attrs"]["ordered"], parent, lead)
                lead = None
            elif kind == "block_code":
                self._fence(raw, token, parent, lead)
                lead = None
            elif kind == "heading":
                self._add_heading(raw, token, parent)
                lead = None
            elif kind == "thematic_break":
                self._below_rule = True
            elif raw:
                if kind == "block_html":
                    self._check_comment(raw)
                lead = self._paragraph(raw, parent, lead)

    def _paragraph(self, raw: str, parent: Line | None, lead: Line | None) -> Line | None:
        """Add a paragraph, and return the line that introduces what comes next."""
        # Text that is set in under a sentence belongs to it, as a fence would.
        is_inset = raw.startswith("    ") and not parent
        own_lead = None
        if is_inset:
            own_lead = lead
        added = self._add(_uncommented(raw), Kind.TEXT, parent, own_lead)
        if not added:
            return lead
        if added[-1].text.startswith("|"):
            return None  # a table introduces nothing
        return added[-1]

    def _fence(self, raw: str, token: Token, parent: Line | None, lead: Line | None) -> None:
        if token["unclosed"]:
            self._note_unclosed(token.get("attrs", {}).get("info", ""), raw, "fence")
        lines = self._add(raw, Kind.CODE, parent, lead)
        for line in lines:
            line.fence = lines

    def _check_comment(self, raw: str) -> None:
        hidden, closer, _ = raw.partition("-->")
        if not closer or re.search(r"\n *<!--", hidden):
            self._note_unclosed(raw, "", "comment")

    def _note_unclosed(self, opener: str, body: str, what: str) -> None:
        first = next(_numbered(opener + "\n" + body), None)
        if first is None or self.unclosed:
            return
        number = first[0]
        if not opener:
            number -= 1  # a bare fence carries no number, so this is the line below it
        self.unclosed = Unclosed(number, what)

    def _add_heading(self, raw: str, token: Token, parent: Line | None) -> None:
        lines = self._add(_uncommented(raw), Kind.TEXT, parent, None)
        if not lines or (token["style"] == "setext" and _is_text_above_a_rule(lines)):
            return
        line, above = lines[0], self._heading
        if above:
            del above.section[-len(lines) :]
        line.kind = Kind.HEADING
        line.level = token["attrs"]["level"]
        line.text = line.text.rstrip("# ")
        line.is_title = above is None and line.level == 1
        line.below_rule = self._below_rule = False
        while above and above.level >= line.level:
            above = above.heading
        line.heading = above
        self._heading = line

    def _item(
        self, tokens: list[Token], ordered: bool, parent: Line | None, lead: Line | None
    ) -> None:
        first_block = ""
        if tokens:
            first_block = tokens[0].get("text", "")
        numbered = list(_numbered(_uncommented(first_block)))
        if not numbered:
            self.blocks(tokens, parent)
            return
        item = self._place(*numbered[0], Kind.ITEM, parent, lead)
        item.ordered = ordered
        if len(item.parents) >= MAX_NESTING:
            raise TooComplex(item.number, f"lists nest over {MAX_NESTING} deep; flatten them")
        for number, text in numbered[1:]:
            self._place(number, text, Kind.TEXT, item, None)
        self.blocks(tokens[1:], item)

    def _add(self, raw: str, kind: Kind, parent: Line | None, lead: Line | None) -> list[Line]:
        return [self._place(number, text, kind, parent, lead) for number, text in _numbered(raw)]

    def _place(
        self, number: int, text: str, kind: Kind, parent: Line | None, lead: Line | None
    ) -> Line:
        line = Line(number, text, kind, self._lexicon)
        line.heading = self._heading
        line.parent = parent
        line.lead = lead
        line.below_rule = self._below_rule
        line.flush = number in self._flush
        if self.lines and _goes_on(self.lines[-1], line):
            line.previous = self.lines[-1]
            self.lines[-1].next = line
        owner = lead or parent
        if owner:
            owner.children.append(line)
        if self._heading:
            self._heading.section.append(line)
        self.lines.append(line)
        return line


def _is_text_above_a_rule(lines: list[Line]) -> bool:
    """Tell whether an underlined heading is only text above a rule.

    A rule straight under `key: value`, a flag or a table is a rule, whatever CommonMark says.
    """
    if len(lines) > 1 or re.search(r"[:：|]", lines[0].text):
        return True
    return " " not in lines[0].text and lines[0].words.has("pause")


def _goes_on(above: Line, line: Line) -> bool:
    if above.is_heading or above.number != line.number - 1:
        return False
    if above.is_code:
        return line.is_code
    return line.kind == Kind.TEXT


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

"""One loop file, split into front matter, lines and tables, with whatever is damaged in it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from loopstate.model.places import Place, Problem
from loopstate.read.syntax import markdown
from loopstate.read.syntax.tables import Table, find_tables

if TYPE_CHECKING:
    from loopstate.read.syntax.yaml_tree import Node

MAX_BYTES, MAX_LINES = 1 << 20, 50_000
_PLACEHOLDER = (
    r"\bYOUR_[A-Z_]+\b|(?<=— )My Project$|(?<![$`])\{\{ ?\w+ ?\}\}|<(?:your"
    r"|insert)[ _-][\w -]+>|\bCHANGE_?ME\b"
)


class Document:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.problems: list[Problem] = []
        self.front: dict[str, Node] = {}
        self.lines: list[markdown.Line] = []
        self.tables: list[Table] = []
        text = self._decode(data)
        for marker in re.finditer(r"(?m)^(?:<{7}|>{7})(?: |$)", text):
            message = "a merge conflict is unresolved; keep one side and delete the markers"
            self.report("conflict-marker", text.count("\n", 0, marker.start()) + 1, message, True)
            break
        if path.lower().endswith(".yaml"):
            self._load_yaml(text, 1)
            return
        body = self._split_front_matter(text)
        try:
            self.lines, unclosed = markdown.parse(body, text.count("\n") - body.count("\n") + 1)
        except markdown.TooComplex as error:
            self.report("unreadable-file", error.args[0], error.args[1], True)
            return
        for line, what in unclosed:
            self.report("unclosed-block", line, f"this {what} is never closed; close it")
        cues = ("YOUR_", "My Project", "{{", "<your", "<insert", "CHANGE")
        for each in self.lines if any(cue in body for cue in cues) else ():
            if (
                (found := re.search(_PLACEHOLDER, each.text))
                and each.kind != markdown.CODE
                and not each.example
            ):
                self.report(
                    "placeholder", each.number, f"{found[0]} is still the template's placeholder"
                )
        self.tables, faults = find_tables(self.lines, path)
        self.problems += faults

    def place(self, line: markdown.Line | Node) -> Place:
        return Place(self.path, line.number if isinstance(line, markdown.Line) else line.line)

    def report(self, rule: str, line: int, message: str, blocks: bool = False) -> None:
        self.problems.append(Problem(rule, Place(self.path, line), message, blocks))

    def _decode(self, data: bytes) -> str:
        if len(data) > MAX_BYTES or max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
            message = f"the file is over 1 MiB or {MAX_LINES:,} lines; move old notes out"
            self.report("unreadable-file", 1, message, True)
            return ""
        try:
            text = data.decode("utf-8-sig")
            bad = data.find(b"\0")
        except UnicodeDecodeError as error:
            bad = error.start
        if bad >= 0:
            line = data.count(b"\n", 0, bad) + 1
            self.report("unreadable-file", line, "this is not UTF-8 text; save it as UTF-8", True)
            return ""
        if "\x1b" in text:  # colours, in text pasted from a terminal
            text = re.sub(r"\x1b\[[\d;]*m", "", text)
        return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")

    def _split_front_matter(self, text: str) -> str:
        """Take the front matter off. A leading `---` may also be a rule above ordinary prose."""
        start = text.lstrip()
        if not start.startswith("---"):
            return text
        from frontmatter.default_handlers import YAMLHandler

        handler = YAMLHandler()
        keyed = re.match(r"-+[ \t]*\n(?:\s*#.*\n(?!\n))*+\s*[\"']?[\w-]+[\"']? *:", start)
        if not handler.detect(start):
            return text
        try:
            front, body = handler.split(start)
        except ValueError:
            if keyed:
                self.report(
                    "bad-yaml", 1, "the front matter is never closed; end it with ---", True
                )
            return text
        if not keyed and not re.search(r"(?m)^[a-z_]+:", front):
            return text
        first_line = text.count("\n", 0, text.index(front, text.index("---") + 3)) + 1
        return body if self._load_yaml(front, first_line, strict=bool(keyed)) else text

    def _load_yaml(self, text: str, first_line: int, strict: bool = True) -> bool:
        from loopstate.read.syntax import yaml_tree

        text, problems = yaml_tree.quote_hashes(text, self.path, first_line)
        try:
            root = yaml_tree.load(text, first_line)
            if not isinstance(root.value, dict):
                raise yaml_tree.BadYaml(
                    root.line, "write `key: value`, with a space after the colon"
                )
        except yaml_tree.BadYaml as error:
            if strict and not any(problem.blocks for problem in self.problems):
                self.report("bad-yaml", error.args[0], f"bad YAML: {error.args[1]}", True)
            return strict
        self.front = root.mapping
        self.problems += problems
        return True

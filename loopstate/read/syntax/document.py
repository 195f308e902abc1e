"""One loop file, split into front matter, lines and tables, with whatever is damaged in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from loopstate.model import format_1
from loopstate.model.names import is_policy_file
from loopstate.model.places import Place, Problem
from loopstate.read.lexicon.tokens import words_in
from loopstate.read.lexicon.words import lexicon_for
from loopstate.read.syntax import tables
from loopstate.read.syntax.inline import without_colours
from loopstate.read.syntax.lines import Kind, Line
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.read.syntax.yaml_tree import Node

MAX_BYTES = 1 << 20
MAX_LINES = 50_000
_PLACEHOLDER = r"\bYOUR_[A-Z_]+\b|<(?:your|insert)[ _-][\w -]+>|\bCHANGE_?ME\b"
_PLACEHOLDER_CUES = ("YOUR_", "<your", "<insert", "CHANGEME", "CHANGE_ME")
_STARTS_WITH_KEY = r"-+[ \t]*\n(?:\s*#.*\n(?!\n))*+\s*(?:\{\s*)?[\"']?[\w-]+[\"']? *:"
_OTHER_FRONT_MATTER = r"\{\s*\"|(?:\+\+\+|;;;|---(?:json|toml))\s"
_SKIP = r"(?i)<!-- *loopstate: *skip\b.*-->"
_DECISIVE = ("pause", "acting on", "denylist", "denied", "key cadence", "key level", "tokens", "ci")


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml", ".json"))


class Document:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.problems: list[Problem] = []
        self.front: dict[str, Node] = {}
        self.lines: list[Line] = []  # of its Markdown
        self.tables: list[tables.Table] = []
        self.text = self._decode(data)
        self.lexicon = lexicon_for(self.text)
        if is_yaml(path):
            self._load_yaml(self.text, 1)
        else:
            self._parse_markdown(self._without_front_matter())
        self._report_conflict()

    @cached_property
    def front_lines(self) -> list[Line]:
        """Front matter as `key: value` lines, so that one set of rules reads it and the prose."""
        return list(self.as_lines(self.front, None))

    def as_lines(self, nodes: dict[str, Node], parent: Line | None) -> Iterator[Line]:
        for key, node in nodes.items():
            if key == format_1.MIRROR_KEY:
                continue
            line = Line(node.line, f"{key}: {node.text}".strip(), Kind.YAML, self.lexicon)
            line.parent = parent
            if parent:
                parent.children.append(line)
            yield line
            if node.text:
                continue
            for item in node.items:
                if item.text:
                    line.children.append(Line(item.line, item.text, Kind.ITEM, self.lexicon))
                yield from self.as_lines(item.mapping, line)

    @cached_property
    def raw_lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _vocabulary(self) -> set[str]:
        return set(words_in(" ".join(set(self.text.split()))))

    def mentions(self, *groups: str) -> bool:
        """Tell whether the file may hold a phrase of these groups.

        If not, their reader need not run.
        """
        for name in groups:
            if any(map(self._vocabulary.issuperset, self.lexicon.group(name).meanings)):
                return True
        return False

    def marked_to_skip(self) -> set[int]:
        """List the lines that `<!-- loopstate: skip -->` stands on, with all that is under them."""
        if "loopstate:" not in self.text:
            return set()
        marked = set()
        for line in self.lines:
            if re.search(_SKIP, re.sub("`[^`]*`", "", self.raw_lines[line.number - 1])):
                marked.add(line)
        numbers: set[int] = set()
        for line in self.lines:
            above = [line.lead, *line.parents, line.heading, *line.headings]
            if not marked.isdisjoint([*above, *line.wrapped_lines]):
                numbers.update(each.number for each in line.wrapped_lines)
        return numbers

    def place(self, line: Line) -> Place:
        return Place(self.path, line.number)

    def report(self, rule: str, line: int, message: str, blocks: bool = False) -> None:
        self.problems.append(Problem(rule, Place(self.path, line), message, blocks))

    def _decode(self, data: bytes) -> str:
        if len(data) > MAX_BYTES or max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
            message = f"the file is over 1 MiB or {MAX_LINES:,} lines; move old notes out"
            self.report("unreadable-file", 1, message, blocks=True)
            return ""
        try:
            text = data.decode("utf-8-sig")
            bad_byte = data.find(b"\0")
        except UnicodeDecodeError as error:
            bad_byte = error.start
        if bad_byte >= 0:
            line = data.count(b"\n", 0, bad_byte) + 1
            message = "this is not UTF-8 text; save it as UTF-8"
            self.report("unreadable-file", line, message, blocks=True)
            return ""
        return without_colours(text).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")

    def _parse_markdown(self, body: str) -> None:
        from loopstate.read.syntax import markdown

        first_line = self.text.count("\n") - body.count("\n") + 1
        try:
            self.lines, unclosed = markdown.parse(body, self.lexicon, first_line)
        except markdown.TooComplex as error:
            self.report("unreadable-file", error.line, str(error), blocks=True)
            return
        for block in unclosed:
            message = f"this {block.what} is never closed; close it"
            self.report("unclosed-block", block.line, message)
        self.tables = tables.find_tables(self.lines)
        for table in self.tables:
            self.problems += tables.faults(table, self.path)
        if any(cue in body for cue in _PLACEHOLDER_CUES):
            self._report_placeholders()

    def _report_placeholders(self) -> None:
        """Report the templates' placeholders.

        One in a title or in a command to copy is harmless.
        """
        for line in self.lines:
            if line.is_heading or line.is_code or line.is_example:
                continue
            found = re.search(_PLACEHOLDER, re.sub(r"`[^` ]* [^`]*`", "", line.text))
            if found:
                message = f"{found[0]} is still the template's placeholder"
                self.report("placeholder", line.number, message)

    def _report_conflict(self) -> None:
        if "<<<<<<<" not in self.text and ">>>>>>>" not in self.text:
            return
        quoted = self._quoted_lines()
        for number, text in enumerate(self.raw_lines, 1):
            if re.match(r"(?:<{7}|>{7})(?: |$)", text) and number not in quoted:
                # Broken YAML is only a symptom of it.
                self.problems = [each for each in self.problems if each.rule != "bad-yaml"]
                message = "a merge conflict is unresolved; keep one side and delete the markers"
                self.report("conflict-marker", number, message, blocks=True)
                return

    def _quoted_lines(self) -> set[int]:
        """List the lines of the fences that nothing is read from.

        A conflict there is somebody's quotation.
        """
        numbers: set[int] = set()
        for line in self.lines:
            if not line.fence or line is not line.fence[0]:
                continue
            context = [*line.fence, *line.headings[:1]]
            if not any(each.words.has(*_DECISIVE) for each in context):
                numbers.update(range(line.number - 1, line.fence[-1].number + 2))
        return numbers

    def _without_front_matter(self) -> str:
        """Split off the front matter, and return the rest.

        A leading `---` may also be a rule above ordinary prose.
        """
        start = self.text.lstrip()
        if re.match(_OTHER_FRONT_MATTER, start) and is_policy_file(self.path):
            message = (
                "only YAML or JSON between two lines of --- is read as front matter; write that"
            )
            self.report("bad-yaml", 1, message)
        if not start.startswith("---"):
            return self.text
        from frontmatter.default_handlers import YAMLHandler

        handler = YAMLHandler()
        if not handler.detect(start):
            return self.text
        starts_with_key = re.match(_STARTS_WITH_KEY, start) is not None
        try:
            front, body = handler.split(start)
        except ValueError:
            if starts_with_key:
                message = "the front matter is never closed; end it with ---"
                self.report("bad-yaml", 1, message, blocks=True)
            return self.text
        if not starts_with_key and not re.search(r"(?m)^[a-z_]+:", front):
            return self.text
        position = self.text.index(front, self.text.index("---") + 3)
        first_line = self.text.count("\n", 0, position) + 1
        is_valid = self._load_yaml(front, first_line, must_be_yaml=starts_with_key)
        if is_valid or starts_with_key:
            return str(body)
        return self.text

    def _load_yaml(self, text: str, first_line: int, must_be_yaml: bool = True) -> bool:
        from loopstate.read.syntax import yaml_tree

        text, problems = yaml_tree.quote_hashes(text, self.path, first_line)
        try:
            root = yaml_tree.load(text, first_line)
            if not isinstance(root.value, dict):
                advice = "write `key: value`, with a space after the colon"
                raise yaml_tree.BadYaml(root.line, advice)
        except yaml_tree.BadYaml as error:
            if must_be_yaml:
                self.report("bad-yaml", error.line, f"bad YAML: {error}", blocks=True)
            return False
        self.front = root.mapping
        self.problems += problems
        return True

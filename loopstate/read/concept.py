"""What an entry of the registry holds, and reading a page by it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from loopstate.model.places import Doubt
from loopstate.model.statements import Rank, Statement
from loopstate.model.word import Word
from loopstate.read.page import FileKind, Page
from loopstate.read.syntax.fields import Field
from loopstate.read.syntax.inline import plain
from loopstate.read.values.unclear import Hint, Unclear
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

    from loopstate.read.syntax.yaml_tree import Node


class Scope(Word):
    """Where in LOOP.md's front matter a setting may stand."""

    TOP = "top"
    LOOP = "loop"
    BOTH = "both"
    NOWHERE = "nowhere"


class Merge(Word):
    """Which of several statements of one rank holds."""

    FIRST = "first"
    LOWEST = "lowest"
    SLOWEST = "slowest"
    UNION = "union"  # of their lists
    ALL = "all"  # whatever their rank


class Concept:
    def __init__(
        self,
        key: str,
        scope: Scope = Scope.NOWHERE,
        parse: Callable[[Node], Any] | None = None,
        example: str = "",
        *,
        merge: Merge = Merge.FIRST,
        spell: Callable[[Any], object] | None = None,
        files: tuple[FileKind, ...] = (),
        in_field: Callable[[Field], Any] | None = None,
        find: Callable[[Page], Iterable[Statement]] | None = None,
        cues: tuple[str, ...] = (),
        state_cues: tuple[str, ...] = (),
        prose: str = "",
        doubt_rule: str = "",
    ) -> None:
        self.key = key
        self.scope = scope
        self.parse = parse  # its value in front matter; raises ValueError with advice
        self.example = example  # such a value
        self.merge = merge
        self.spell = spell  # the reverse of `parse`, if the value is not plain data
        self.files = files  # where else it may stand
        self.in_field = in_field  # its value in one of a loop's fields, or None if it has none
        self.find = find  # its other forms
        self.cues = cues  # groups of the lexicon, without which `find` would find nothing
        self.state_cues = state_cues  # the same for a state file, if fewer forms count there
        self.prose = prose  # an example of those
        self.doubt_rule = doubt_rule  # the lint rule that reports a doubt about it

    def read(self, page: Page) -> Iterator[Statement]:
        if page.kind not in self.files:
            return
        if self.in_field:
            for field in page.fields:
                if field.loop or (not field.line.is_code and page.subject(field)):
                    yield from self._read_field(page, field, self.in_field)
        cues = self.cues
        if page.kind == FileKind.STATE:
            cues = self.state_cues or cues
        if self.find and (not cues or page.document.mentions(*cues)):
            yield from self.find(page)

    def _read_field(
        self, page: Page, field: Field, parse: Callable[[Field], Any]
    ) -> Iterator[Statement]:
        """Read a concept's statement from one field.

        Outside a loop's declaration, a field is a hint at most.
        """
        try:
            value = parse(field)
        except Unclear as unclear:
            if field.loop:
                what = f"{field.loop}'s {str(field.label) or self.key}"
                message = f"cannot read {what} {plain(field.value)[:80]!r}: {unclear}"
                yield page.doubts(self.key, unclear.reading, field.line, field.loop, message)
            return
        if value is None:
            return
        rank = Rank.HINT
        if field.loop:
            rank = Rank.STATED
        if isinstance(value, Hint):
            value, rank = value.value, Rank.HINT
        yield page.says(self.key, value, field.line, field.loop or page.subject(field), rank)

    def prevailing(self, statements: list[Statement]) -> Statement:
        best = max(statement.rank for statement in statements)
        rivals = [statement for statement in statements if statement.rank == best]
        if self.merge == Merge.SLOWEST:
            return max(rivals, key=lambda statement: statement.value.period)
        if self.merge == Merge.UNION:
            items = [item for statement in rivals for item in statement.value]
            return rivals[0].but(value=list(dict.fromkeys(items)))
        limits = [statement for statement in rivals if statement.value is not None]
        if self.merge == Merge.LOWEST and limits:
            return min(limits, key=lambda statement: statement.value)
        return rivals[0]

    def doubt(self, statement: Statement) -> Doubt:
        return Doubt(
            self.doubt_rule, statement.place, statement.doubt, key=self.key, loop=statement.loop
        )

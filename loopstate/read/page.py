"""One file, as the readers of the concepts see it."""

from __future__ import annotations

from functools import cached_property

from loopstate.model.notes import EVERY_LOOP, Surroundings
from loopstate.model.statements import Rank, Statement
from loopstate.model.word import Word
from loopstate.read.subjects import Subjects
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.fields import Field, fields_of
from loopstate.read.syntax.lines import Kind, Line
from loopstate.read.syntax.pieces import TextPiece, pieces_of

PAUSE_CUES = ("pause", "pause key", "kill switch")  # groups of the lexicon


class FileKind(Word):
    LOOPS = "LOOP.md"
    RULES = "the budget or the constraints"
    GATE = "gate.yaml"
    STATE = "a state file"
    SWITCHES = "another file in which the policy says that a flag is set"
    DENYLIST = "another file that lists denied paths"


class Page:
    def __init__(self, document: Document, kind: FileKind) -> None:
        self.document = document
        self.kind = kind
        self.surroundings = Surroundings({})
        self.subjects = Subjects({})
        self.owner = ""  # the loop that writes it
        self.scope: str | None = EVERY_LOOP  # whom `paused: true` stops; None if it is nobody's
        # The numbers of the inbox items that loopstate wrote, or of a policy's lines marked `skip`.
        self.passed_over: set[int] = set()
        if kind in (FileKind.LOOPS, FileKind.RULES, FileKind.DENYLIST):
            self.passed_over = document.marked_to_skip()

    def know(self, surroundings: Surroundings) -> None:
        self.surroundings = surroundings
        self.subjects = Subjects(surroundings.names)

    @cached_property
    def all_lines(self) -> list[Line]:
        """The lines, without those passed over.

        Our own inbox items quote errors and claims, which must not be read back as new ones.
        """
        lines = self.document.front_lines + self.document.lines
        return [line for line in lines if line.number not in self.passed_over]

    @cached_property
    def all_fields(self) -> list[Field]:
        fields = fields_of(self.document)
        return [field for field in fields if field.line.number not in self.passed_over]

    @cached_property
    def lines(self) -> list[Line]:
        return [line for line in self.all_lines if self.is_live(line)]

    @cached_property
    def fields(self) -> list[Field]:
        return [field for field in self.all_fields if self.is_live(field.line)]

    @cached_property
    def pieces(self) -> list[TextPiece]:
        return pieces_of(self.lines, self.document.tables)

    def is_live(self, line: Line) -> bool:
        if line.number in self.passed_over:
            return False
        if self.kind == FileKind.STATE:
            return not (line.is_example or line.is_resolved)
        if line.kind == Kind.YAML:  # LOOP.md's and gate.yaml's are read exactly, and not as prose
            return self.kind == FileKind.RULES
        return not line.is_example

    def is_stray(self, line: Line) -> bool:
        """Tell whether a line was typed at a file's end, into a section that is not live."""
        is_typed = line.kind == Kind.TEXT and not line.lead and (line.flush or not line.parent)
        return is_typed and self.kind == FileKind.STATE and not self.is_live(line)

    def subject(self, field: Field) -> str | None:
        """Find the loop that a field's row, item or section is about."""
        if field.row_name:
            named = self.subjects.named(field.row_name)
            if named:
                return named
        return self.subjects.of(field.line)

    def says(
        self, key: str, value: object, line: Line, loop: str | None = None, rank: Rank = Rank.STATED
    ) -> Statement:
        return Statement(key, value, self.document.place(line), loop, rank)

    def doubts(
        self, key: str, reading: object, line: Line, loop: str | None, message: str
    ) -> Statement:
        """Make a statement that is in doubt. `reading` holds until the line is mended."""
        return self.says(key, reading, line, loop, Rank.DOUBTED).but(doubt=message)

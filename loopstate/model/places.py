"""Where a value was written, and what can be wrong there."""

from __future__ import annotations

from loopstate.model.record import Record


class Place(Record):
    path: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Edit(Record):
    """A safe repair: replace `old` by `new` on the finding's line. No `old` adds a line below."""

    old: str
    new: str


class Problem(Record):
    """Something wrong in a file. One that `blocks` stops the gate."""

    rule: str
    place: Place
    message: str
    blocks: bool = False
    fix: Edit | None = None


class Doubt(Problem):
    """A line that bears on a decision, and that the reader is not sure of."""

    key: str = ""  # the setting or note that it is about
    loop: str | None = None
    front_matter: str = ""  # that would state what the line seems to say

"""Where on a page a flag is live, and the statements that one makes."""

from __future__ import annotations

from functools import cached_property

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.places import Edit
from loopstate.model.policy import Pause
from loopstate.model.statements import Statement
from loopstate.read.notes.pause_keys import IN_A_KEY, is_switch_key
from loopstate.read.page import FileKind, Page
from loopstate.read.syntax.fields import Field
from loopstate.read.syntax.lines import Kind, Line

KEY = "paused"
_MOST_WAYS = 20
_GENERAL_SECTIONS = (
    "key status", "switch", "pause", "loop", "urgent", "key phase", "key level", "title",
)  # fmt: skip


class PausePage:
    """A page, as the readers of pauses see it.

    A policy mostly explains its switches, so there only an unmistakable line counts.
    """

    def __init__(self, page: Page) -> None:
        self.scope = page.scope
        self.subjects = page.subjects
        self.subject = page.subject
        self.is_policy = page.kind != FileKind.STATE
        self.own_flags = {(flag.key, flag.value): flag.loop for flag in page.surroundings.flags}
        self._page = page

    def pause(self, loop: str, line: Line, undo: Edit) -> Statement:
        if self.is_policy and line.is_code:
            message = "is this a pause or an example? Move it out of the fence, or explain it"
            return self.doubt(loop, line, message)
        return self._page.says(KEY, Pause(loop, self._page.document.place(line), undo), line, loop)

    def doubt(self, loop: str, line: Line, message: str) -> Statement:
        return self._page.doubts(KEY, None, line, loop, message)

    def ask_for_a_flag(self, line: Line, loop: str) -> Statement:
        flag = f"{loop}-paused"
        if loop == EVERY_LOOP:
            flag = "loop-pause-all"
        return self.doubt(loop, line, f"is this a pause? Write `{flag}: true`, or remove this line")

    @cached_property
    def has_a_switch(self) -> bool:
        """Whether a field such as `paused: false` says for itself if there is a pause."""
        return any(is_switch_key(field.label) for field in self._page.fields)

    def is_general(self, line: Line) -> bool:
        """Tell whether it stands outside the sections about single tasks."""
        sections = [heading for heading in line.headings if heading is not line]
        return not sections or sections[0].label.has(*_GENERAL_SECTIONS)

    def is_conditional(self, line: Line) -> bool:
        """Tell whether a policy says it of some occasion only, as under "During a release"."""
        return self.is_policy and any(each.label.starts_with("event") for each in line.headings)

    def scope_of(self, line: Line) -> str | None:
        """Find whom a line stops that names no loop. Nobody, if it is about a single task."""
        if line.parent or not self.is_general(line):
            return None
        return self.scope

    def whom_a_key_stops(self, field: Field) -> str | None:
        """Find whom a key would stop if it were a switch. Nobody, if it is a task's or a part's."""
        named, _ = self.subjects.take_name(field.label)
        if field.line.kind == Kind.YAML or self.is_policy:
            return named or self.subject(field) or self.scope
        return named or self.scope_of(field.line)

    def may_hold_a_flag(self, line: Line) -> bool:
        if line.checked is False or line.text.startswith(("#", "~~")):
            return False
        if line.kind == Kind.YAML:
            return True
        if self.is_policy:
            return not line.is_example and not self._is_explained(line)
        lead = line.lead or line.parent
        if line.is_code and lead and lead.sentence.has("flip"):
            return True  # "Set this to true to stop:" stands over the flag itself
        if lead and lead.ends_with_colon and lead.sentence.has("instruction"):
            return self._page.is_stray(line)
        return self._page.is_live(line) or self._page.is_stray(line)

    def _is_explained(self, line: Line) -> bool:
        """Tell whether a line of a policy is only shown by the words around it."""
        if line.text.startswith("`") or line.ordered or line.is_wrapped:
            return True
        if line.is_code:
            return line.heading in self._sections_with_prose or not line.under("pause")
        if line.kind == Kind.TEXT and line.lead:  # set in under a sentence
            return True
        if line.headings and line.headings[0].label.starts_with("event"):
            return True  # "On budget exceed" heads what is to be done then
        title = line.lead or line.heading
        ways = (title.children or title.section) if title and title.label.has("ways") else []
        if line.is_item and not all(each.value for each in ways[:_MOST_WAYS] if each.is_item):
            return True  # one of several ways to pause
        for above in (line.lead, line.parent, self._line_above.get(line)):
            if above and above.ends_with_colon and not above.label.made_of(*IN_A_KEY, "filler"):
                return True
        return False

    @cached_property
    def _sections_with_prose(self) -> set[Line | None]:
        lines = self._page.document.lines
        return {line.heading for line in lines if not (line.is_code or line.is_heading)}

    @cached_property
    def _line_above(self) -> dict[Line, Line]:
        lines = self._page.document.lines
        return dict(zip(lines[1:], lines, strict=False))

"""The kill switch and the pauses of single loops, told apart from text that explains them."""

from __future__ import annotations

from loopstate.model.statements import Statement
from loopstate.read.page import PAUSE_CUES, Page


def pauses(page: Page) -> list[Statement]:
    has_cue = page.document.mentions(*PAUSE_CUES, "stopped", "switched off", "do not run", "hold")
    has_sign = page.document.lexicon.has_sign("sign stopped", page.document.text)
    if not (has_cue or has_sign or page.surroundings.flags):
        return []
    # Most state files have no cue, and an edit of one should not pay for loading these.
    from loopstate.read.notes.pause_fields import of_field
    from loopstate.read.notes.pause_lines import of_line
    from loopstate.read.notes.pause_page import PausePage
    from loopstate.read.second_pass.switches import may_stop

    view = PausePage(page)
    found = []
    for field in page.all_fields:
        if view.may_hold_a_flag(field.line):
            found += of_field(view, field)
    for line in page.all_lines:
        if view.may_hold_a_flag(line):
            found += of_line(view, line)
    read = {statement.place.line for statement in found}
    for field in page.all_fields:
        if field.line.number not in read and may_stop(field) and view.may_hold_a_flag(field.line):
            loop = view.whom_a_key_stops(field)
            found += [view.ask_for_a_flag(field.line, loop)] if loop else []
    first_on_its_line: dict[tuple[int, str | None], Statement] = {}
    for statement in found:
        first_on_its_line.setdefault((statement.place.line, statement.loop), statement)
    return sorted(first_on_its_line.values(), key=lambda statement: statement.place.line)

"""The time zone, and the hours in which loops may start."""

from __future__ import annotations

from collections.abc import Iterator

from loopstate.model.cadence import Window
from loopstate.model.statements import Statement
from loopstate.read.page import Page
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import plain, without_remarks
from loopstate.read.values.hours import read_window
from loopstate.read.values.unclear import Unclear
from loopstate.read.values.zones import zone_in, zone_named

NAMED_WINDOW = "window "  # and its name, as the key of a statement that defines other hours
_LONGEST_DAYS = 3  # words, as in "Monday to Friday"


def timezones(page: Page) -> Iterator[Statement]:
    for field in page.fields:
        if not field.is_exactly("key timezone") or field.form == Form.CELL or field.line.is_code:
            continue
        if page.subject(field):
            continue
        text = plain(field.value)
        zone = zone_named(without_remarks(text).rstrip(".")) or zone_in(text)
        if zone:
            yield page.says("timezone", zone, field.line)
        else:
            message = f"cannot read the time zone {text[:80]!r}; write one such as Europe/Berlin"
            yield page.doubts("timezone", "UTC", field.line, None, message)
    if not page.document.mentions("times are"):
        return
    for line in page.lines:
        zone = None
        if line.words.starts_with("times are"):
            zone = zone_in(plain(line.text))
        if zone:
            yield page.says("timezone", zone, line)


def own_hours(field: Field) -> Window | None:
    is_its_column = field.form == Form.CELL and field.is_exactly("key hours")
    if not (field.is_exactly("usual hours") or is_its_column) or not field.words:
        return None
    try:
        return read_window(field.value, field.line.lexicon)
    except ValueError as error:
        raise Unclear(str(error)) from None


def named_hours(page: Page) -> Iterator[Statement]:
    """Read named hours, such as `Work hours: 9-17`, for the schedules that refer to them."""
    for field in page.fields:
        if not field.label.is_a("usual hours", "other hours") or field.form == Form.CELL:
            continue
        has_digit = any(character.isdigit() for character in field.value)
        is_a_sentence = not has_digit and field.words.size > _LONGEST_DAYS
        if field.line.is_code or page.subject(field) or is_a_sentence:
            continue
        key = "active_hours"
        if field.label.is_a("other hours"):
            key = NAMED_WINDOW + str(field.label)
        try:
            yield page.says(key, read_window(field.value, field.line.lexicon), field.line)
        except ValueError as error:
            if not has_digit:
                continue  # it only speaks of them
            message = f"cannot read the hours {plain(field.value)[:80]!r}: {error}"
            yield page.doubts("active_hours", None, field.line, None, message)

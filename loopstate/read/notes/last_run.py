"""When a state file says that its loop last ran."""

from __future__ import annotations

from collections.abc import Iterator

from loopstate.model.statements import Statement
from loopstate.read.page import Page
from loopstate.read.syntax.fields import Form
from loopstate.read.syntax.inline import plain
from loopstate.read.values.instants import instant


def last_runs(page: Page) -> Iterator[Statement]:
    for field in page.fields:
        if field.form != Form.CELL and field.label.is_a("key last run"):
            at = instant(plain(field.value), page.surroundings.timezone)
            yield page.says("last_run", at, field.line, page.owner)

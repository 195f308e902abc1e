"""Budget caps in prose: tables of limits, and lines such as `Max tokens/day: 100k`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from loopstate.model.policy import Statement
from loopstate.read import vocabulary as words
from loopstate.read.declaration import clean_name, level_in
from loopstate.read.document import Document
from loopstate.read.markdown import CODE, Line
from loopstate.read.quantities import count

_NAMES = {"daily_tokens": "token cap", "max_runs_per_day": "run cap", "max_tokens_per_run": "cap"}


def cap_named(text: str, in_daily_table: bool = False) -> str | None:
    """The setting that a column or key names."""
    label = words.label(text, remarks=True)
    if words.has(f"{words.ESTIMATE}|{words.PER_OTHER}|sub ?agents?", label) or "$" in text:
        return None
    daily, capped = words.has(words.PER_DAY, label), words.has(words.CAP, label)
    tokens, runs = words.has(r"tokens?|令牌", label), words.has(r"runs?|次数?|运行", label)
    if tokens and runs:
        return "max_tokens_per_run" if capped and not daily else None
    if not (daily or (in_daily_table and (capped or tokens or runs))):
        return None
    if runs:
        return "max_runs_per_day"
    bare = words.is_a(rf"(?:(?:{words.PER_DAY}|{words.CAP}|per|hard|total|aggregate) ?)+", label)
    return "daily_tokens" if tokens or (capped and bare) else None


def caps(document: Document, loop_of: Callable[[Line], str | None]) -> Iterator[Statement]:
    in_tables: set[Line] = set()
    for table in document.tables:
        daily = table.header.line.under(words.PER_DAY)
        columns = {
            i: key for i, cell in enumerate(table.header.cells) if (key := cap_named(cell, daily))
        }
        name = table.column(words.LOOP_COLUMN, words.NAME_COLUMN)
        if (
            name is None
            and 0 not in columns
            and not words.is_a(words.LEVEL, table.labels[0] if table.labels else "")
        ):
            name = 0 if any(loop_of(row.line) for row in table.rows) else None
        if table.header.line.example:
            continue
        for row in table.rows:
            in_tables.add(row.line)
            if name is None:
                yield from _keyed(document, row.line, row[0], row[1], loop_of(row.line))
                continue
            total = words.is_a(words.TOTAL, words.label(row[name])) or words.is_a(
                words.TOTAL, words.label(clean_name(row[name]))
            )
            loop = None if total else clean_name(row[name])
            if loop == "":
                continue
            for column, key in columns.items():
                if not total or key == "daily_tokens":
                    yield from _cap(document, row.line, key, row[column], loop)
            if loop and columns and (level := level_in(row[table.column(words.LEVEL)])):
                yield Statement("budget_level", level, document.place(row.line), loop)
    for line in document.lines:
        if line.key and line not in in_tables and not line.example and line.kind != CODE:
            yield from _keyed(document, line, *line.pair, loop_of(line))


def _keyed(
    document: Document, line: Line, key: str, value: str, loop: str | None
) -> Iterator[Statement]:
    setting = cap_named(key)
    if loop and not setting:  # "- CI Sweeper: 1M tokens/day, 96 runs/day"
        for number, unit in re.findall(
            r"(?i)(\d[\d,._]* ?[km]?) ((?:tokens|runs) ?(?:/|per |a )day)", words.plain(value)
        ):
            yield from _cap(document, line, cap_named(unit) or "", number, loop)
    elif setting and words.has(
        r"total|aggregate|overall|combined|all loops|global|总", words.label(key, True)
    ):
        if setting == "daily_tokens":
            yield from _cap(document, line, setting, value, None)
    elif setting:
        for statement in _cap(document, line, setting, value, loop):
            yield statement if loop else statement.but(key=f"default_{setting}")


def _cap(
    document: Document, line: Line, key: str, cell: str, loop: str | None
) -> Iterator[Statement]:
    text = words.plain(cell)
    money = re.match(r"\W*(?:[$€£¥]|[\d.,]+ ?(?:[$€£¥元]|usd|eur))", text.lower())
    if not money and (value := count(text)) is not None:
        yield Statement(key, value, document.place(line), loop)
    elif not words.is_a(words.NO_CAP, words.label(text)):
        # A garbled number was meant as a cap, so going on without it would be a wrong "run".
        garbled = not money and re.match(r"[~≈<≤ -]*\d", text) is not None
        message = f"cannot read {text!r} as a {_NAMES[key]}; write a number such as 100k, or —"
        document.report("bad-value" if garbled else "unreadable-cap", line.number, message, garbled)

"""Budget caps in prose: tables of limits, and lines such as `Max tokens/day: 100k`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from loopstate.model.policy import Statement
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.policy.declaration import level_in
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.markdown import CODE, Line
from loopstate.read.syntax.tables import Table
from loopstate.read.values.quantities import count

_NAMES = {"daily_tokens": "token cap", "max_runs_per_day": "run cap", "max_tokens_per_run": "cap"}


def cap_named(text: str, in_daily_table: bool = False) -> str | None:
    """The setting that a column or key names."""
    label = words.label(text, remarks=True)
    other = words.has(f"{words.PER_OTHER}|sub ?agents?", words.label(text)) or "$" in text
    observed = words.has("usage", label) and not words.has(words.CAP, label)
    if other or observed or words.has(words.ESTIMATE, label):
        return None
    daily, capped = words.has(words.PER_DAY, label), words.has(words.CAP, label)
    tokens = words.has(r"tokens?|令牌", label)
    if re.search(r"(?i)(?:/ ?|per[ _-])(?:run|cycle|tick)|[每单]次", text):
        return "max_tokens_per_run" if tokens and capped else None
    if not (daily or in_daily_table):
        return None
    if not tokens and words.has(r"runs|run (?:caps?|limits?|count)|次数|运行", label):
        return "max_runs_per_day"
    bare = words.is_a(rf"(?:(?:{words.PER_DAY}|{words.CAP}|per|hard|total|aggregate) ?)++", label)
    return "daily_tokens" if tokens or (capped and bare) else None


def caps(document: Document, loop_of: Callable[[Line], str | None]) -> Iterator[Statement]:
    for table in (table for table in document.tables if not table.header.line.example):
        yield from _table(document, table, loop_of)
    in_tables = {row.line for table in document.tables for row in (table.header, *table.rows)}
    for line in document.lines:
        if line.key and line not in in_tables and not line.example and line.kind != CODE:
            yield from _keyed(document, line, *line.pair, loop_of(line))


def _table(
    document: Document, table: Table, loop_of: Callable[[Line], str | None]
) -> Iterator[Statement]:
    header = table.header
    daily = header.line.under(words.PER_DAY) or words.has(words.PER_DAY, header.line.label)
    columns = {i: key for i, cell in enumerate(header.cells) if (key := cap_named(cell, daily))}
    name = table.column(words.LOOP_COLUMN, words.NAME_COLUMN)
    if (
        name is None
        and columns
        and 0 not in columns
        and any(loop_of(row.line) for row in table.rows)
    ):
        name = 0
    if name is None:
        for row in table.rows:
            yield from _keyed(document, row.line, row[0], row[1], loop_of(row.line))
        return
    for cell in header.cells:
        if (
            not cap_named(cell, daily)
            and cap_named(cell, True)
            and words.has(words.CAP, words.label(cell))
        ):
            message = f"is {words.plain(cell)!r} for a day or for a run? Add /day or /run to it"
            document.report("unreadable-cap", header.line.number, message)
    level = table.column(words.LEVEL)
    for row in (row for row in table.rows if columns and words.clean_name(row[name])):
        loop = (
            None
            if words.is_a(words.TOTAL, words.label(words.clean_name(row[name])))
            else words.clean_name(row[name])
        )
        for column, key in columns.items():
            if loop or key == "daily_tokens":
                yield from _cap(document, row.line, key, header[column], row[column], loop)
        if loop and (stated := level_in(row[level])):
            yield Statement("budget_level", stated, document.place(row.line), loop)


def _keyed(
    document: Document, line: Line, key: str, value: str, loop: str | None
) -> Iterator[Statement]:
    setting = cap_named(key)
    if not setting:
        # "- CI Sweeper: 1M tokens/day, 96 runs/day". With a ~, that is an estimate.
        figures = r"(?i)(?<![~\d,._])(\d[\d,._]*+ ?[km]?)(?: (tokens|runs))? ?(?:/|per |a )day"
        estimated = words.has(words.ESTIMATE, words.label(line.text, remarks=True))
        total = words.is_a(words.TOTAL, words.label(key))
        stated = (
            re.findall(figures, words.plain(value)) if (loop or total) and not estimated else []
        )
        for number, unit in stated:
            if loop or unit != "runs":
                title = f"{unit}/day" if unit else "daily cap"
                yield from _cap(document, line, cap_named(title) or "", title, number, loop)
    elif words.has(words.SHARED, words.label(key, remarks=True)):
        if setting == "daily_tokens":
            yield from _cap(document, line, setting, key, value, None)
    else:
        for statement in _cap(document, line, setting, key, value, loop):
            yield statement if loop else statement.but(key=f"default_{statement.key}")


def _cap(
    document: Document, line: Line, key: str, title: str, cell: str, loop: str | None
) -> Iterator[Statement]:
    text, named = words.plain(cell), words.label(title, remarks=True)
    if text.startswith(("~", "≈")) and not words.has(words.CAP, named):
        return  # "Tokens/day: ~23k" is a forecast
    if daily := re.search(
        r"(?i)(?<![\w.,])\d[\d,._]*+ ?[km]?(?= ?(?:tokens|runs)? ?(?:/|per )day)", text
    ):
        text = (
            daily[0] if key != "max_tokens_per_run" and text[0].isdigit() else text
        )  # "50k/run, 5M/day"
    scale = re.search(r"\((?:in )?(k|M|thousand|million)s?\)", title)
    value = (
        None
        if re.search(r"\d ?[×x*] ?\d", cell)
        else count(text + scale[1] if scale and text[-1:].isdigit() else text)
    )
    other_unit = re.match(r"\W*(?:[$€£¥]|[\d.,]+ ?(?:[$€£¥元%]|usd|eur))", text.lower())
    # "Daily cap: 5 PRs" does not say tokens, and is far too small to mean them.
    if (
        key == "daily_tokens"
        and "token" not in f"{named} {text.lower()}"
        and 0 < (value or 0) < 1000
    ):
        if not words.has("runs?", text.lower()):
            return
        key = "max_runs_per_day"
    if value is not None and not other_unit:
        yield Statement(key, value, document.place(line), loop)
    elif not words.is_a(words.NO_CAP, words.label(text)):
        # A garbled number was meant as a cap, so going on without it would be a wrong "run".
        garbled = not other_unit and re.match(r"[~≈<≤ -]*\d", text) is not None
        message = f"cannot read {text!r} as a {_NAMES[key]}; write a number such as 100k, or —"
        document.report("bad-value" if garbled else "unreadable-cap", line.number, message, garbled)

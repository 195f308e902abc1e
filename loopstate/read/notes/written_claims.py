"""Claims that people and agents write by hand."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model import format_1
from loopstate.model.claims import Claim
from loopstate.model.statements import Statement
from loopstate.model.terms import ClaimKind
from loopstate.read.page import Page
from loopstate.read.subjects import targets_of
from loopstate.read.syntax.lines import Kind, Line
from loopstate.read.syntax.tables import Row, Table
from loopstate.read.values import targets
from loopstate.read.values.instants import instant

_KEY_END = r"[*_`]{0,3} ?[:：=](?:[*_`]{1,2}(?= |$))?"
_STARTS_WITH_TARGET = r"(?i)\W* (?=(?:pr )?#\d|`|[\w.-]+/)"
_LONGEST_ENTRY = 5  # words, of a paragraph that is an entry and no sentence


def claims(page: Page) -> Iterator[Statement]:
    reader = _Reader(page)
    for line in page.lines:
        claim = reader.claim_on(line)
        if claim and not _is_old_mirror(page, claim, line):
            yield page.says("acting_on", claim, line, claim.holder)
    last = None
    if page.all_lines:
        last = page.all_lines[-1]
    if last is None or not page.is_stray(last) or not last.headings:
        return
    if last.headings[0].level < 3 and reader.claim_on(last):
        message = "this claim blocks nobody, because of the section that it is in; move it up"
        page.document.report("ignored-claim", last.number, message)


def _is_old_mirror(page: Page, claim: Claim, line: Line) -> bool:
    """Tell whether a claim is an old mirror of our own lease.

    A tool that rewrote the front matter may have kept our mirror, but not our spelling of it.
    """
    mirror = page.document.front.get(format_1.MIRROR_KEY)
    if mirror is None or line.kind != Kind.YAML:
        return False
    shown = {item.text for node in mirror.mapping.values() for item in node.items}
    return shown.issuperset(claim.things)


class _Reader:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._subjects = page.subjects
        self._rows: dict[Line, tuple[Table, Row]] = {}
        for table in page.document.tables:
            for row in (table.header, *table.rows):
                self._rows[row.line] = (table, row)

    def claim_on(self, line: Line) -> Claim | None:
        if line.checked:
            return None
        holder = None
        if line in self._rows and not self._is_a_pair(line):
            table, row = self._rows[line]
            values = self._in_row(table, row)
            holder = self._holder_in_row(table, row)
        else:
            values = self._in_prose(line)
        claim = Claim(kind=ClaimKind.WRITTEN, place=self._page.document.place(line))
        for value in values:
            if not _says_nothing(value, line):
                written = targets.written(value)
                claim.targets += written.targets
                claim.paths += written.paths
        if not claim.things:
            return None
        claim.holder = holder or self._subjects.of(line) or self._page.owner
        since = line.words.first("since")
        if since:
            rest = line.text[line.words.tokens[since.stop - 1].end :].lstrip(" :*")
            claim.since = instant(rest, self._page.surroundings.timezone)
        return claim

    def _is_a_pair(self, line: Line) -> bool:
        """Tell whether a row is a key and its value.

        For example: `| acting_on | fix/x |`, unless that is the header of a column of claims.
        """
        table, row = self._rows[line]
        heads_columns = row is table.header and table.ruled
        return line.key.is_a("acting on") and not heads_columns

    def _holder_in_row(self, table: Table, row: Row) -> str | None:
        for column in (table.loop_column, table.column("key holder"), table.column("acting on")):
            holder = None
            if column is not None:
                holder = self._subjects.named(row[column])
            if holder:
                return holder
        return None

    def _in_row(self, table: Table, row: Row) -> list[str]:
        lexicon = row.line.lexicon
        column = table.column("acting on")
        status = lexicon.label(row[table.column("key status")])
        if row is table.header or status.starts_with("resolved") or status.all[:1] == ("idle",):
            return []
        cell = row[column]
        is_checked = _is_a_yes(cell, row.line) or cell in ("✅", "✓") or self._subjects.named(cell)
        if is_checked or status.is_a("acting on") or (column is None and _is_in_section(row.line)):
            mentioned = targets.mentions(" ".join(row.cells)).things
            if mentioned or self._subjects.named(row[0]) or lexicon.label(row[0]).has("key target"):
                return [", ".join(mentioned)]
            return [row[0]]
        return [cell]

    def _in_prose(self, line: Line) -> list[str]:
        if line.is_code and not line.under("acting on", "claims"):
            return []
        marked = self._marked_subject(line)
        if marked is not None:
            return [marked]
        value = self._keyed_value(line)
        if value is None:
            if _is_in_section(line):
                return self._listed(line)
            return []
        if _is_a_yes(value, line):
            return [", ".join(targets_of(line))]
        if value:
            return [value]
        nested = list(line.children)
        for below in line.continuation:
            if below.flush:
                break
            nested.append(below)
        return [entry for each in dict.fromkeys(nested) for entry in _entry_values(each)]

    def _marked_subject(self, line: Line) -> str | None:
        """Find the subject that a line marks as claimed: `fix/x (PR #318) — acting_on`."""
        words = line.words
        for span in words.find("acting on")[-1:]:
            gap = words.gap_before(span.first).rstrip("*` ")
            after = words[span.stop :]
            ends_there = ":" not in words.gap_before(span.stop) and (
                not after or after.starts_with("since") or "(" in words.gap_before(span.stop)
            )
            if span.first and ends_there and gap.endswith((*"—–:([", " -")):
                subject = line.text[: words.tokens[span.first].start].rstrip("*` ")[:-1]
                if self._subjects.named(subject):
                    return ""
                if line.is_heading or targets.mentions(subject).things:
                    return subject
        return None

    def _keyed_value(self, line: Line) -> str | None:
        if line.key.is_a("acting on"):
            return line.value
        words = line.words
        span = words.first("acting on")
        if span is None:
            return None
        rest = line.text[words.tokens[span.stop - 1].end :]
        sentence = re.match(_STARTS_WITH_TARGET, rest)
        if span.first == 0 and sentence:
            return rest[sentence.end() :]
        key_end = re.match(_KEY_END, rest)
        before = line.text[: words.tokens[span.first].start].rstrip("*_` ")
        stands_alone = before.endswith(tuple("—–-:|(,;·.")) or self._subjects.named(before)
        if key_end and stands_alone and not words[: span.first].has("claim advice"):
            return rest[key_end.end() :].rstrip(")")
        return None

    def _listed(self, line: Line) -> list[str]:
        if self._subjects.named(line.pair[0] or line.text):
            return [line.value]
        if line.is_item or line.is_heading or len(line.text.split()) <= _LONGEST_ENTRY:
            return _entry_values(line)
        # A sentence claims only if it starts with what it is about.
        if targets.mentions(" ".join(line.text.split()[:2])).things:
            return [line.text]
        return []


def _says_nothing(value: str, line: Line) -> bool:
    """Tell whether a value claims nothing: `Currently idle`, but not the branch `no-cache`."""
    words = line.lexicon.label(value)
    is_a_phrase = " " in value.strip() or not value.isascii()
    if words.is_a("nothing", "reports only"):
        return True
    has_no_target = is_a_phrase and not targets.mentions(value).things
    return (
        has_no_target and words.split("—–")[0].has("nothing", "reports only") and "`" not in value
    )


def _is_a_yes(value: str, line: Line) -> bool:
    """Tell whether a value only says yes.

    `acting_on: 1` is a pull request, and `acting_on: active` a branch.
    """
    words = line.lexicon.label(value)
    return words.all in (("true",), ("yes",)) or (not value.isascii() and words.is_a("true"))


def _is_in_section(line: Line) -> bool:
    """Tell whether the line is an entry of an "Acting On" section, and no detail of one."""
    if line.parent:
        return False
    # A lead-in with a colon is a key, and takes its list as its value.
    lead = None
    if line.lead and not line.lead.key:
        lead = line.lead
    return any(title and title.label.is_a("acting on") for title in (line.heading, lead))


def _entry_values(line: Line) -> list[str]:
    """List the values in an entry that claim something.

    Of `pr: 318` and `since: 14:02` under the key, only the first claims anything.
    """
    if line.checked:
        return []
    if line.kind == Kind.YAML and line.children:
        return [child.text for child in line.children if line.key.has("key target")]
    if not line.key:
        return [line.text]
    if line.key.made_of("key target", "conjunction", "name", "filler"):
        return [line.value]
    if targets.mentions(line.pair[0].strip("*")).things:
        if line.value and targets.is_nothing(line.value):
            return []
        return [line.text]
    if " " in line.pair[0]:
        return [", ".join(targets.mentions(line.value).targets)]
    return []

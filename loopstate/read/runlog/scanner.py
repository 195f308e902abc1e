"""Find the entries in a run log: one-line or multi-line JSON, bare or fenced, and table rows.

A log can hold millions of lines, so it is read a block at a time, by lines, not through mistune.
"""

from __future__ import annotations

import json
import re
from io import BytesIO
from itertools import compress, count

from loopstate.model.names import LOG_FILE
from loopstate.model.places import Place, Problem
from loopstate.model.policy import Policy
from loopstate.model.runs import Run
from loopstate.read.runlog.cursor import Opener, Position
from loopstate.read.runlog.entry import EntryReader, NotARun, is_blank_form, is_entry, lenient_json
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from loopstate.read.runlog.index import Outline

MAX_ENTRY = 1 << 20
MAX_ENTRY_LINES = 5000
_EXAMPLE = r"\b(?:format|examples?|schema|templates?|samples?|fields|shape)\b|格式|示例|模板"
_PROSE_TOKENS = r"(?i)\W*(?:est\W+)?tokens[\w ]{0,12}\W*[:：]\W*\d"
_RUNS_HEADING = r"(?i)\b(?:runs|entries|history|records|log)\b|记录|历史"
_OPENS_OBJECT = r'\{\s*(?:["“\']|$)|^\{(?:\s*\w+:|[^}]*$)'
_NO_PART_OF_AN_OBJECT = ("```", "~~~", "#", "<", "=======", "- ", '{"run_id"')
_LONGEST_RESCAN = 10_000  # characters of a broken line, in which we look for an entry glued to it
_MAX_HIDDEN_LINES = 200  # a comment that is longer than this was never closed


def nesting(text: str) -> int:
    """Count how many more objects a line of JSON opens than it closes."""
    bare = re.sub(r'"(?:[^"\\]|\\.)*+"?', "", text)
    return bare.count("{") - bare.count("}")


def _with_plain_ends(block: bytes) -> bytes:
    if b"\r" not in block:
        return block
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


class Scanner:
    def __init__(self, path: str, entries: EntryReader, position: Position) -> None:
        self.path, self.position, self._entries = path, position, entries
        self._runs: list[Run] = []
        self._problems: list[Problem] = []
        self.was_plain = False  # each line of the block was blank, or one entry and no more
        self.ended_cleanly = False  # whatever is appended cannot change what has been read

    def scan(self, block: bytes, last: bool) -> tuple[list[Run], list[Problem]]:
        at = self.position
        self._runs = []
        self._problems = []
        lines = self._lines_of(block)
        at.offset += len(block)
        self.was_plain = self._scan_plain(lines)
        if not self.was_plain:
            for line in lines:
                at.line += 1
                if line[:2] == '{"' and line[-1] == "}" and not (at.pending or at.hidden):
                    self._objects(line, at.line)
                else:
                    self._line(line.strip(), at.line, indented=line[:1] in " \t")
        if last:
            is_open = at.pending or at.hidden or at.opener
            self.ended_cleanly = not is_open and block[-1:] in (b"", b"\n")
            self._reveal()
            self._close()
            self._settle_opener(is_example=False)
        return self._runs, self._problems

    def _scan_plain(self, lines: list[str]) -> bool:
        """Scan a block that is nothing but one-line entries, as most are.

        Any other is left as it was.
        """
        at = self.position
        if not self._is_among_runs() or sum(map(len, lines)) > MAX_ENTRY:
            return False
        try:
            self._runs = self._plain_runs(*self._not_empty(lines))
        except (ValueError, RecursionError):
            return False
        at.line += len(lines)
        return True

    def _not_empty(self, lines: list[str]) -> tuple[list[str], list[int]]:
        """Return a block's lines that are not empty, and their numbers."""
        numbers = compress(count(self.position.line + 1), lines)
        return list(filter(None, lines)), list(numbers)

    def _plain_runs(self, lines: list[str], numbers: list[int]) -> list[Run]:
        return self._entries.runs(lines, numbers, may_be_example=bool(self.position.example))

    def _is_among_runs(self) -> bool:
        """Tell whether a one-line entry would be a run here, and leave the position as it is."""
        at = self.position
        if at.pending or at.hidden or at.announced or at.opener or at.columns == [""]:
            return False
        return at.begun and (not at.example or (at.example_seen and not self._has_many_examples()))

    def _has_many_examples(self) -> bool:
        return bool(re.search("(?i)examples|samples", self.position.heading))

    def skim(
        self, block: bytes, outline_of: Callable[[list[bytes]], Outline | None]
    ) -> Outline | None:
        """Pass over a block, if `outline_of` finds that each of its lines is one entry."""
        if not self._is_among_runs():
            return None
        lines = BytesIO(_with_plain_ends(block)).readlines()  # three times as fast as `split`
        outline = outline_of([line for line in lines if line != b"\n"])
        if outline:
            self.position.offset += len(block)
            self.position.line += len(lines)
        return outline

    def pick(self, block: bytes, is_wanted: list[bool]) -> list[Run]:
        """Read some of a plain block's entries. Raises as `EntryReader.runs` does."""
        lines, numbers = self._not_empty(self._lines_of(block))
        return self._plain_runs(
            list(compress(lines, is_wanted)), list(compress(numbers, is_wanted))
        )

    def _lines_of(self, block: bytes) -> list[str]:
        text = _with_plain_ends(block).decode("utf-8-sig", errors="replace")
        if "\0" in text:
            number = self.position.line + text.count("\n", 0, text.index("\0")) + 1
            message = "this is not UTF-8 text; save it as UTF-8"
            place = Place(self.path, number)
            self._problems.append(Problem("unreadable-file", place, message, blocks=True))
            text = "\n" * text.count("\n")
        if "\x1b" in text:  # colours, in text pasted from a terminal
            text = re.sub(r"\x1b\[[\d;]*m", "", text)
        if not text:
            return []
        return text.removesuffix("\n").split("\n")

    def _line(self, text: str, number: int, indented: bool = False) -> None:
        at = self.position
        if at.hidden:
            if "-->" in text and not text.startswith(("<!--", "{")):
                at.hidden, text = [], text.partition("-->")[2].strip()
            elif text.startswith("<!--") or len(at.hidden) > _MAX_HIDDEN_LINES:
                self._reveal()
            else:
                at.hidden.append((number, text))
                return
        if at.pending:
            is_nested = indented or at.pending[-1].endswith((":", "[", "},"))
            starts_another = text.startswith("{") and not is_nested
            fresh = starts_another or text.startswith(_NO_PART_OF_AN_OBJECT)
            if not fresh and len(at.pending) < MAX_ENTRY_LINES:
                self._gather(text)
                return
            if not fresh and at.pending[-1].endswith((",", "[", "{")):
                self._too_large(at.start)
            self._close()
        while text.startswith("<!--"):
            comment, closed, text = text[4:].partition("-->")
            if not closed:
                at.hidden = [(number, "")]
                return
            if "append" in comment.lower() or "追加" in comment:
                self._settle_opener(is_example=True)
                at.example = 0
                at.announced = False
                at.begun = True
            text = text.strip()
        if text:
            self._content(text, number)
        elif at.columns == [""]:
            at.columns = []

    def _content(self, text: str, number: int) -> None:
        at = self.position
        if text.startswith(("```", "~~~")) and text[:3] not in text[3:].lstrip("`~"):
            at.announced = at.announced and not at.fenced
            at.fenced = not at.fenced
        elif text.startswith("#"):
            self._heading(text)
        elif text.startswith("<<<<<<<"):
            message = (
                "a merge conflict is unresolved; keep both sides' entries and delete the markers"
            )
            self._problems.append(Problem("conflict-marker", Place(self.path, number), message))
        elif text.startswith("|") and '{"' not in text:
            self._row(text, number)
        elif "{" in text and re.search(_OPENS_OBJECT, text):
            self._open_object(text, number)
        elif not at.fenced:
            self._prose(text, number)

    def _heading(self, text: str) -> None:
        at = self.position
        level = len(text) - len(text.lstrip("#"))
        is_dated = re.search(r"\d{4}", text) is not None
        if at.opener:
            self._settle_opener(is_example=not is_dated and bool(re.search(_RUNS_HEADING, text)))
        at.heading = text[:200]
        at.columns = []
        at.announced = at.fenced = at.example_seen = False
        if at.example and level > at.example and not is_dated:
            return  # a part of the section on the format
        is_about_format = level > 1 and not is_dated and re.search(_EXAMPLE, text.lower())
        at.example = 0
        if is_about_format:
            at.example = level

    def _open_object(self, text: str, number: int) -> None:
        at = self.position
        brace = re.search(_OPENS_OBJECT, text)
        assert brace
        before = text[: brace.start()]
        if len(before.split()) > 4 and "run_id" not in text:
            return  # a sentence that quotes JSON
        if re.search(_EXAMPLE, before.lower()):
            at.announced = True
        at.start = number
        self._gather(text[brace.start() :])

    def _prose(self, text: str, number: int) -> None:
        at = self.position
        if not at.example and "oken" in text and re.match(_PROSE_TOKENS, text):
            self._broken(number, "it is prose; write each run as one line of JSON")
        at.columns = []
        at.introduced = True
        leads = text.rstrip("*").endswith((":", "："))
        at.announced = leads and bool(re.search(_EXAMPLE, text.lower()))

    def _gather(self, text: str) -> None:
        at = self.position
        at.pending.append(text)
        at.depth += nesting(text)
        if at.depth <= 0:
            self._close()

    def _close(self) -> None:
        at = self.position
        if at.pending:
            text = "\n".join(at.pending)
            at.pending = []
            at.depth = 0
            self._objects(text, at.start)

    def _reveal(self) -> None:
        """Read the lines that an unclosed comment hides.

        An unclosed comment must not hide the runs below it.
        """
        at = self.position
        if at.hidden:
            (start, _), *lines = at.hidden
            at.hidden = []
            message = "this comment is never closed; close it"
            self._problems.append(Problem("unclosed-block", Place(self.path, start), message))
            for number, text in lines:
                self._line(text, number)

    def _objects(self, text: str, number: int) -> None:
        """Read the object that a text starts with, and any that are glued to it."""
        if len(text) > MAX_ENTRY:
            self._too_large(number)
            return
        start = 0
        while start >= 0:
            try:
                entry, end = lenient_json.raw_decode(text, start)
            except (ValueError, RecursionError) as error:
                is_shown = self.position.example or self.position.announced
                if not is_shown and re.search(
                    r"(?i)run_?id|pattern|loop|time|^\{\S*$", text[:2000]
                ):
                    self._broken(number, f"it is not valid JSON ({getattr(error, 'msg', error)})")
                self.position.example_seen = bool(self.position.example)
                if len(text) >= _LONGEST_RESCAN:
                    break
                start = text.find('{"run_id"', start + 1)
            else:
                self._entry(entry, number, lone=text.count("\n") == 0)
                start = text.find('{"', end)
        if self.position.announced and not self.position.fenced:
            self.position.announced = False

    def _row(self, text: str, number: int) -> None:
        from loopstate.read.runlog import table_rows
        from loopstate.read.syntax.cells import is_delimiter

        at = self.position
        if is_delimiter(text) or len(text) > 20_000:
            return
        if not at.columns or (not re.search(r"\d", text) and len(table_rows.columns(text)) > 1):
            at.columns = table_rows.columns(text)
            return
        entry = table_rows.row_entry(at.columns, text, at.heading)
        if entry:
            self._entry(entry, number, in_table=True)

    def _entry(
        self, entry: dict[str, Any], number: int, lone: bool = False, in_table: bool = False
    ) -> None:
        at = self.position
        if at.opener:
            self._settle_opener(is_example=False)
        if at.begun and not (at.example or at.announced):
            self._count(entry, number, in_table)
            return
        is_under_format = at.example and not at.example_seen
        at.example_seen = bool(at.example) and not self._has_many_examples()
        # Appenders write bare lines at the end of the file, whatever its last heading is.
        is_shown = at.announced or (is_under_format and (at.fenced or not lone))
        if is_shown and "lease" not in entry:
            return
        if at.fenced and at.introduced and not at.begun and not at.heading.startswith("##"):
            at.opener = Opener(json.dumps(entry), number)
        else:
            self._count(entry, number, in_table)

    def _settle_opener(self, is_example: bool) -> None:
        opener = self.position.opener
        self.position.opener = None
        if opener and not is_example:
            entry = json.loads(opener.entry)
            if not is_blank_form(entry):
                self._count(entry, opener.line, in_table=False)

    def _count(self, entry: dict[str, Any], number: int, in_table: bool) -> None:
        at = self.position
        try:
            run = self._entries.run(entry, number, bool(at.example) or not at.begun)
        except NotARun as error:
            if error.args and not at.example and is_entry(entry):
                self._broken(number, error.args[0])
            return
        if in_table:
            run.in_table = True
        self._runs.append(run)
        at.begun = True

    def _too_large(self, number: int) -> None:
        """Report an entry that is too large to read.

        It may be a run, so the day's spend is unknown until it is mended.
        """
        message = (
            f"this entry is over 1 MiB or {MAX_ENTRY_LINES:,} lines, so its tokens cannot be "
            "counted; shorten it"
        )
        problem = Problem("broken-log-entry", Place(self.path, number), message, blocks=True)
        self._problems.append(problem)

    def _broken(self, number: int, why: str) -> None:
        message = f"this entry is not counted: {why}"
        self._problems.append(Problem("broken-log-entry", Place(self.path, number), message))


def names_in(log: bytes) -> list[str]:
    runs, _ = Scanner(LOG_FILE, EntryReader(Policy()), Position()).scan(log, last=True)
    return sorted({run.loop for run in runs})

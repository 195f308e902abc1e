"""The kill switch and the pauses of single loops, told apart from text that explains them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from loopstate.model.notes import EVERY_LOOP, Pause
from loopstate.model.places import Edit
from loopstate.model.policy import Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.page import FileKind, Page
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Kind, Line
from loopstate.read.values.switches import PART_MARKS, truth

KEY = "paused"
CUES = ("pause", "pause key", "kill switch")
_IN_A_KEY = (
    "pause",
    "pause key",
    "kill switch",
    "switch",
    "all",
    "loop",
    "copula",
    "key status",
    "key enabled",
)
_GENERAL_SECTIONS = (
    "key status", "switch", "pause", "loop", "urgent", "key phase", "key level", "title",
)  # fmt: skip
_FLAG_WORD = r"[^\w|]*+(\w+(?:[-_]\w+)+|(?i:loop pause all))[*_`.!]*+ *+(.*)"
_ADVICE = "write `true` or `false`"


def pauses(page: Page) -> Iterator[Statement]:
    has_cue = page.document.mentions(*CUES, "stopped", "switched off")
    if not has_cue and not page.surroundings.flags:
        return
    reader = _Reader(page)
    found = [reader.of_line(line) for line in page.all_lines if reader.may_hold_a_flag(line)]
    for field in page.all_fields:
        if reader.may_hold_a_flag(field.line):
            found += reader.of_field(field)
    first_by_place: dict[tuple[int, str | None], Statement] = {}
    for statement in found:
        if statement:
            first_by_place.setdefault((statement.place.line, statement.loop), statement)
    yield from sorted(first_by_place.values(), key=lambda statement: statement.place.line)


def is_switch_key(label: Words) -> bool:
    """`paused`, `loopsPaused`, `kill_switch`, `halt-all-loops`."""
    if not label.made_of(*_IN_A_KEY):
        return False
    is_qualified = label.has("pause") and label.has("all", "loop", "switch")
    return is_qualified or label.has("pause key", "kill switch")


def flag_value(value: Words) -> str:
    """One spelling for the value of a policy's own flag, so that `yes` is `true`."""
    head = value.split(PART_MARKS + "#")[0]
    if head.is_a("true") and not head.is_a("stopped"):
        return "true"
    return "false" if head.is_a("switched off") else str(head)


def _is_for_all(label: Words) -> bool:
    return label.has("kill switch", "all") or "loops" in label.all


class _Reader:
    """A policy mostly explains its switches, so there only an unmistakable line counts."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._is_policy = page.kind != FileKind.STATE
        self._flags = {(flag.key, flag.value): flag.loop for flag in page.surroundings.flags}
        self._explaining: dict[Line | None, bool] = {}

    @cached_property
    def _line_above(self) -> dict[Line, Line]:
        lines = self._page.document.lines
        return dict(zip(lines[1:], lines, strict=False))

    def may_hold_a_flag(self, line: Line) -> bool:
        if line.checked is False or line.text.startswith(("#", "~~")):
            return False
        if line.kind == Kind.YAML:
            return True
        if self._is_policy:
            return not line.is_example and not self._is_explained(line)
        lead = line.lead or line.parent
        if line.is_code and lead and lead.sentence.has("flip"):
            return True  # "Set this to true to stop:" stands over the flag itself
        if lead and lead.ends_with_colon and lead.sentence.has("instruction"):
            return self._page.is_stray(line)
        return self._page.is_live(line) or self._page.is_stray(line)

    def _is_explained(self, line: Line) -> bool:
        """Whether a line of a policy is only shown by the words around it."""
        if line.text.startswith("`") or line.ordered or line.is_wrapped:
            return True
        if line.is_code:
            if line.heading not in self._explaining:
                section = line.heading.section if line.heading else self._page.document.lines
                prose = [each for each in section if not each.is_code]
                self._explaining[line.heading] = bool(prose)
            return self._explaining[line.heading] or not line.under("pause")
        is_inset = line.kind == Kind.TEXT and line.lead is not None
        if is_inset or any(each.label.starts_with("event") for each in line.headings[:1]):
            return True  # "On budget exceed" heads what is to be done then
        for above in (line.lead, line.parent, self._line_above.get(line)):
            if above and above.ends_with_colon and not above.label.made_of(*_IN_A_KEY, "filler"):
                return True
        return False

    def _pause(self, loop: str, line: Line, undo: Edit) -> Statement:
        if self._is_policy and line.is_code:
            return self._doubt(
                loop, line, "is this a pause or an example? Move it out of the fence, or explain it"
            )
        pause = Pause(loop, self._page.document.place(line), undo)
        return self._page.says(KEY, pause, line, loop)

    def _doubt(self, loop: str, line: Line, message: str) -> Statement:
        return self._page.doubts(KEY, None, line, loop, message)

    # Lines that are no fields.

    def of_line(self, line: Line) -> Statement | None:
        if line.kind == Kind.YAML or line.in_table or line.key:
            return None
        word = re.fullmatch(_FLAG_WORD, line.text) if not line.is_heading else None
        loop = self._loop_of_word(line.lexicon.words(word[1])) if word else None
        if word and loop:
            return self._of_flag_word(line, loop, word[1], word[2])
        if self._is_policy or line.is_code or self._page.scope is None:
            return None
        return self._of_sentence(line)

    def _loop_of_word(self, word: Words) -> str | None:
        """Whom `loop-pause-all` or the policy's own word for it stops."""
        if is_switch_key(word) and word.has("all") and (self._page.scope or word.has("loop")):
            return EVERY_LOOP
        return self._flags.get((str(word), "")) if self._page.scope else None

    def _of_flag_word(self, line: Line, loop: str, word: str, rest: str) -> Statement | None:
        ends_a_sentence = line.is_wrapped and line.text.endswith(".")
        remark = line.lexicon.words(rest)
        is_dated = rest.startswith("(") and remark[:2].has("reason")
        if not rest or rest.startswith("#") or is_dated:
            is_only_named = self._is_policy and (line.is_code or line.is_item)
            if ends_a_sentence or is_only_named:
                return None
            return self._pause(loop, line, Edit(word, f"{word}: false"))
        if self._is_policy or line.is_wrapped:
            return None
        is_said_to_be_on = truth(remark.without("filler")) and remark.starts_with("filler", "true")
        explains = remark.has("pause", "instruction", "negator", "false", "condition", "available")
        has_reason = rest[0] in "—–-(" and not explains and not line.under("pause")
        if is_said_to_be_on or has_reason:
            return self._doubt(loop, line, f"is {word} on? Write `{word}: true` or `{word}: false`")
        return None

    def _of_sentence(self, line: Line) -> Statement | None:
        """`All loops are paused until Monday.`"""
        section = line.heading
        if line.is_item and section and section.label.made_of("stopped", "loop", "filler"):
            listed = self._page.subjects.named(line.text) if section.label.has("stopped") else None
            if listed:
                return self._doubt(
                    listed, line, f"is it paused? Write `{listed}-paused: true`, or remove this"
                )
        if line.is_wrapped or line.parent or not line.words.has("stopped"):
            return None
        head = line.words.split(PART_MARKS)[0]
        reason = head.first("reason")
        if reason:
            head = head[: reason.first]
        named, rest = self._page.subjects.take_name(head)
        is_that = rest.ends_with("stopped") and rest.made_of(
            "stopped", "loop", "all", "filler", "copula"
        )
        has_subject = (
            named
            or rest.has("loop", "all")
            or (line.kind == Kind.TEXT and plain(line.text).isupper())
        )
        if not (is_that and has_subject) or rest.has("past") or not self._is_general(line):
            return None
        loop = named or (EVERY_LOOP if _is_for_all(rest) else self._page.scope)
        assert loop
        flag = "loop-pause-all" if loop == EVERY_LOOP else f"{loop}-paused"
        return self._doubt(
            loop, line, f"is this a pause? Write `{flag}: true`, or remove this line"
        )

    # Fields.

    def of_field(self, field: Field) -> list[Statement | None]:
        if not field.words or field.role or self._is_quoted(field):
            return []
        is_over_a_field = field.form == Form.OVER and field.line.key
        if is_over_a_field or (field.label_line.is_title and field.form == Form.OVER):
            return []
        label = field.label
        custom = self._flags.get((str(label), flag_value(field.words)))
        if custom and self._page.scope and field.form != Form.CELL:
            return [self._pause(custom, field.line, _undo(field))]
        if field.form == Form.CELL:
            return [self._of_cell(field)]
        if is_switch_key(label) or (str(label), "") in self._flags:
            return self._of_switch(field, label)
        named = self._loop_in_key(label)
        if named:
            return [self._of_flag(field, named, may_doubt=True)]
        owner = field.line.parent or field.line.lead or field.line.heading
        is_its_value = label.made_of("key enabled", "key status", "switch", "filler")
        if owner and is_its_value and is_switch_key(owner.key or owner.label):
            return [self._of_value_under_switch(field, owner)]
        return [self._of_status(field)]

    def _is_quoted(self, field: Field) -> bool:
        """As in "`paused: true` stops the loop", "paused: true | false" and "on = all stop"."""
        words = field.words
        gap = words.gap_before(1) if len(words) > 1 else ""
        is_in_one_span = field.name.count("`") == 1 and "`" in gap
        if field.value.startswith(("<", "{", "$")):
            return True
        if is_in_one_span and not words[1:3].has("reason"):
            return True
        is_a_choice = any(mark in gap for mark in "|/") and words[1:].starts_with(
            "true", "false", "on"
        )
        names_a_flag = gap.startswith(":") and words[:1].has("pause")
        return is_a_choice or names_a_flag or any(mark in gap for mark in "=→")

    def _loop_in_key(self, label: Words) -> str | None:
        """`ci-sweeper-paused`, `pause_ci_sweeper`."""
        for span in label.find("pause"):
            if span.stop == len(label):
                return self._page.subjects.spelled(label[: span.first])
            if span.first == 0:
                named = self._page.subjects.spelled(label[span.stop :])
                if named:
                    return named
        return None

    def _of_switch(self, field: Field, label: Words) -> list[Statement | None]:
        is_heading = field.label_line.is_heading and field.form == Form.OVER
        listed = self._listed_loops(field)
        if listed:
            return listed
        if is_heading and not (_is_for_all(label) or field.words.is_a("true")):
            return []  # "Paused" heads a list
        loop = self._loop_in_key(label) or self._whom(field, label)
        if loop is None:
            return []
        name = plain(field.name)
        is_machine_key = " " not in name and (len(label) > 1 or label.is_a("stopped"))
        is_a_switch = _is_for_all(label) or self._is_general(field.line)
        may_doubt = (is_machine_key or label.has("all")) and is_a_switch
        return [self._of_flag(field, loop, may_doubt and field.form == Form.PAIR)]

    def _listed_loops(self, field: Field) -> list[Statement | None]:
        """`Paused: weeder, mower`."""
        if self._is_policy or field.form != Form.PAIR or field.label.has("kill switch"):
            return []
        found: list[Statement | None] = []
        for name in re.split("[,，、]", field.value.strip("[]")):
            loop = self._page.subjects.named(name)
            if loop:
                found.append(self._pause(loop, field.line, Edit(name.strip(), "none")))
        return found

    def _whom(self, field: Field, label: Words) -> str | None:
        scope = self._page.scope
        if _is_for_all(label) or (str(label), "") in self._flags:
            is_unmistakable = label.has("all") and label.has("pause")
            return EVERY_LOOP if scope or is_unmistakable else None
        # "Paused: 1" is a count, and under an item or an entry the key is about that.
        if field.words.all[0].isdigit() and len(field.words) == 1:
            return None
        subject = self._page.subject(field)
        if subject:
            return subject
        line = field.line
        is_of_an_entry = any(_is_an_entry(heading, line) for heading in line.headings[:1])
        is_own = line.flush or not line.parent or line.parent.key.made_of(*_IN_A_KEY, "title")
        return scope if is_own and not is_of_an_entry else None

    def _of_flag(self, field: Field, loop: str, may_doubt: bool) -> Statement | None:
        value = field.words
        head = value.split(PART_MARKS + "#<")[0]
        is_set = truth(value)
        is_worded = " " in plain(field.name) and field.label.has("kill switch")
        if self._is_policy and is_worded and head.starts_with("available", "stopped"):
            return None
        is_one_word = head.size <= 1 or head.is_a("true")
        needs_one_word = self._is_policy or field.form in (Form.DASHED, Form.OVER)
        if is_set and needs_one_word and not (is_one_word or head[1:].starts_with("since")):
            return None
        if is_set and self._is_policy and field.table and len(field.table.labels) > 2:
            return None
        if is_set:
            return self._pause(loop, field.line, _undo(field))
        if is_set is False:
            return None
        is_dated = head.starts_with("since") or re.match(r"\d{4}-\d\d-\d\d", field.value)
        is_a_word = len(value) == 1 and re.fullmatch(r"\w+", plain(field.value)) is not None
        is_strange = (
            is_a_word
            and not value.has("available", "nothing", "pause")
            and not value.all[0].isdigit()
        )
        if (may_doubt and (is_dated or is_strange)) or (is_a_word and _is_misspelt_true(value)):
            key, word = plain(field.name)[:60], plain(field.value)[:60]
            message = f"is {key!r} on? In place of {word!r}, {_ADVICE}"
            return self._doubt(loop, field.line, message)
        return None

    def _of_value_under_switch(self, field: Field, switch: Line) -> Statement | None:
        """`killSwitch: {enabled: true}`, or `Status: engaged` under a Kill Switch heading."""
        loop = self._whom(field, switch.key or switch.label)
        if loop is None:
            return None
        if any(
            detail.key.has("available")
            and detail is not field.line
            and not detail.key.has("key enabled")
            for detail in switch.children[:10]
        ):
            return (
                None  # with its `file` or `label` beside it, `enabled` only says that there is one
            )
        is_prose = field.line.kind != Kind.YAML and not field.line.is_code
        if is_prose and self._is_policy and field.words.starts_with("available", "on"):
            return None
        if is_prose and field.label.has("key status") and field.words.starts_with("on"):
            if not truth(field.words):
                return None
            message = (
                "is it the switch that is active, or the loop? Write `kill_switch: on` or `off`"
            )
            return self._doubt(loop, field.line, message)
        return self._of_flag(field, loop, may_doubt=not is_prose)

    def _of_cell(self, field: Field) -> Statement | None:
        """A state file's table of loops."""
        loop = self._page.subjects.named(field.row_name) if field.row_name else None
        if loop is None or self._is_policy or not self._is_general(field.line):
            return None
        if field.label.is_a("pause key"):
            return self._of_flag(field, loop, may_doubt=False)
        is_paused = field.is_exactly("key status") and field.words.starts_with("pause key")
        return self._pause(loop, field.line, _undo(field)) if is_paused else None

    def _of_status(self, field: Field) -> Statement | None:
        """`Status: paused`, `CI Sweeper: paused`, `loop_enabled: false`."""
        label, value = field.label, field.words
        if field.loop or (self._is_policy and (field.line.is_code or field.line.headings)):
            return None  # in a policy, that is whether a loop is on
        is_stopped = _says_stopped(value)
        if is_stopped and not self._is_policy:
            named = self._page.subjects.named(field.name)
            if named:
                return self._pause(named, field.line, _undo(field))
        is_about_loops = label.has("loop") and label.made_of("loop", "all", "key enabled", "copula")
        is_a_status = field.is_exactly("key status", "key phase") or is_about_loops
        is_switched_off = (
            value[:1].is_a("switched off") and len(value.split(PART_MARKS + "#")[0]) == 1
        )
        is_a_switch = is_about_loops or (field.name == "enabled" and not self._is_policy)
        if not ((is_stopped and is_a_status) or (is_switched_off and is_a_switch)):
            return None
        # Under a task or a story, "Status: paused" is about that task.
        is_general = (self._is_general(field.line) and not field.line.parent) or label.has("loop")
        loop = self._page.subject(field) or (self._page.scope if is_general else None)
        if loop is None or (self._is_policy and field.line.parent):
            return None
        return self._pause(loop, field.line, _undo(field))

    def _is_general(self, line: Line) -> bool:
        sections = [heading for heading in line.headings if heading is not line][:1]
        return all(heading.label.has(*_GENERAL_SECTIONS) for heading in sections)


def _says_stopped(value: Words) -> bool:
    """`paused` and `paused until Friday`, but not `paused if red` or `paused items`."""
    head = value.split(PART_MARKS + "#<")[0]
    length = head.length_at(0, "stopped")
    rest = head[length:]
    is_only_a_remark = (
        not rest or rest.starts_with("reason", "filler") or " - " in head.gap_before(length)
    )
    return bool(length) and (is_only_a_remark or rest.all[0].isdigit())


def _is_an_entry(heading: Line, line: Line) -> bool:
    if heading.level <= 2 or heading.label.made_of(*_IN_A_KEY):
        return False
    return line.is_item or re.search(r"#\d|/", heading.text) is not None


def _is_misspelt_true(value: Words) -> bool:
    from difflib import get_close_matches

    spellings = [phrase[0] for phrase in value.lexicon.group("true").meanings if len(phrase) == 1]
    is_known = value.has("available", "nothing", "pause", "false")
    return not is_known and bool(get_close_matches(str(value), spellings, 1, 0.75))


def _undo(field: Field) -> Edit:
    """Turn the value into its opposite, and leave the rest of the line."""
    value = field.words
    length = value.length_at(0, "true", "stopped") or 1
    start, end = value.tokens[0].start, value.tokens[length - 1].end
    if value.starts_with("switched off") and not field.label.has("pause"):
        running = "true" if value.all[0] == "false" else "on"
    elif field.label.has("pause") or (
        not value.starts_with("stopped") and value.starts_with("true")
    ):
        running = "false"
    elif field.line.under("kill switch") or field.label.has("key enabled"):
        running = "off"
    else:
        running = "active"
    return Edit(value.text[:end], value.text[:start] + running)

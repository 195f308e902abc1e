"""Pauses that are fields: a switch with a true value, or a status that says so."""

from __future__ import annotations

import re

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.places import Edit
from loopstate.model.statements import Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.notes import pause_keys as keys
from loopstate.read.notes.pause_page import PausePage
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import plain
from loopstate.read.syntax.lines import Kind, Line
from loopstate.read.values.switches import truth

_MOST_DETAILS = 10  # of a switch, that are looked at


def of_field(page: PausePage, field: Field) -> list[Statement]:
    if field.role or keys.is_quoted(field) or _heads_a_table_of_loops(field):
        return []
    if _hints_at_a_pause(page, field) and not _listed_loops(page, field):
        loop = page.subject(field) or (field.form == Form.PAIR and page.scope_of(field.line))
        return [page.ask_for_a_flag(field.line, loop)] if loop else []
    if not field.words:
        return []
    if field.form == Form.OVER and (field.line.key or field.label_line.is_title):
        return []
    may_list_loops = keys.is_switch_key(field.label) or field.label.is_a("stopped")
    if may_list_loops and field.form == Form.PAIR:
        listed = _listed_loops(page, field)
        if listed:
            return listed
    statement = _of_one_value(page, field)
    if statement is None:
        return []
    return [statement]


def _heads_a_table_of_loops(field: Field) -> bool:
    """Tell whether a field is the header of a table of loops.

    `| Loop | Paused |` does not say that the loop is paused.
    """
    return field.form == Form.ROW and field.table is None and field.label.is_a("loop")


def _hints_at_a_pause(page: PausePage, field: Field) -> bool:
    """Tell whether a field is like `Paused: ✅`, `Paused: a freeze` or `Paused until: May`."""
    label, value, line = field.label, field.words, field.line
    if not value:
        is_checked = label.is_a("stopped") and line.lexicon.has_sign("sign green", field.value)
        is_a_status = field.is_exactly("key status") and not page.is_policy
        is_stopped = is_a_status and line.lexicon.has_sign("sign stopped", field.value)
        return not field.loop and (is_checked or is_stopped)
    if page.is_policy or field.form == Form.CELL or value.has("nothing"):
        return False
    if label.starts_with("pause key") and label[1:].is_a("since"):
        return not page.has_a_switch
    is_a_reason = len(value) > 1 and truth(value) is None and not value.all[0].isdigit()
    return (
        label.is_a("pause key")
        and label.is_a("stopped")
        and is_a_reason
        and not (line.headings or line.parent)
    )


def _listed_loops(page: PausePage, field: Field) -> list[Statement]:
    """Read the loops that a pause lists: `Paused: weeder, mower`."""
    if page.is_policy or field.label.has("kill switch"):
        return []
    found = []
    for name in re.split("[,，、&]| and ", field.value.strip("[]")):
        loop = page.subjects.named(name)
        if loop:
            found.append(page.pause(loop, field.line, Edit(name.strip(), "none")))
    return found


def _of_one_value(page: PausePage, field: Field) -> Statement | None:
    label, line = field.label, field.line
    if field.form == Form.CELL:
        return _of_cell(page, field)
    by_own_flag = page.own_flags.get((str(label), keys.flag_value(field.words)))
    if by_own_flag and page.scope and not _is_of_an_entry(line):
        return page.pause(by_own_flag, line, keys.undo(field))
    named = _loop_in_key(page, label)
    if named:
        return _of_flag(page, field, named, may_doubt=field.form == Form.PAIR)
    if keys.is_switch_key(label) or (str(label), "") in page.own_flags:
        return _of_switch(page, field)
    owner = line.parent or line.lead or line.heading
    is_its_value = label.made_of("key enabled", "key status", "switch", "filler")
    if owner and is_its_value and keys.is_switch_key(owner.key or owner.label):
        return _of_value_under_switch(page, field, owner)
    return _of_status(page, field)


def _loop_in_key(page: PausePage, label: Words) -> str | None:
    """Find the loop that a key names: `ci-sweeper-paused`, `pause_ci_sweeper`."""
    if label.starts_with("loop") and label[1:].starts_with("pause"):
        label = label[1:]  # `loop-pause-weeder`
    for span in reversed(label.find("pause")):
        if span.stop == len(label) and span.first:
            named = page.subjects.spelled(label[: span.first])
        else:
            named = page.subjects.spelled(label[span.stop :])
        if named and (span.first == 0 or span.stop == len(label)):
            return named
    return None


def _of_switch(page: PausePage, field: Field) -> Statement | None:
    label = field.label
    is_heading = field.label_line.is_heading and field.form == Form.OVER
    if is_heading and not (keys.is_for_all(label) or field.words.is_a("true")):
        return None  # "Paused" heads a list
    loop = _whom(page, field, label)
    if loop is None:
        return None
    is_machine_key = " " not in plain(field.name) and (len(label) > 1 or label.is_a("stopped"))
    is_a_switch = keys.is_for_all(label) or page.is_general(field.line) or bool(page.subject(field))
    may_doubt = (is_machine_key or label.has("all")) and is_a_switch and field.form == Form.PAIR
    return _of_flag(page, field, loop, may_doubt)


def _whom(page: PausePage, field: Field, label: Words) -> str | None:
    if keys.is_for_all(label) or (str(label), "") in page.own_flags:
        is_unmistakable = label.has("all") and label.has("pause")
        if page.scope or is_unmistakable:
            return EVERY_LOOP
        return None
    if len(field.words) == 1 and field.words.all[0].isdigit() and "=" not in field.line.text:
        return None  # "Paused: 1" is a count
    subject = page.subject(field)
    if subject is None and not _is_of_an_entry(field.line):
        return page.scope
    return subject


def _is_of_an_entry(line: Line) -> bool:
    """Tell whether a line belongs to an entry.

    Under an item or an entry's heading, `paused` is about that.
    """
    parent = line.parent
    if parent and not line.flush and not parent.key.made_of(*keys.IN_A_KEY, "title"):
        return True
    if not line.headings:
        return False
    heading = line.headings[0]
    if heading.level <= 2 or heading.label.made_of(*keys.IN_A_KEY):
        return False
    return line.is_item or re.search(r"#\d|/", heading.text) is not None


def _of_flag(page: PausePage, field: Field, loop: str, may_doubt: bool) -> Statement | None:
    is_set = truth(field.words)
    if is_set is False or _only_says_there_is_one(page, field):
        return None
    if is_set:
        if _is_an_explanation(page, field):
            return None
        return page.pause(loop, field.line, keys.undo(field))
    if not _may_mean_true(field, may_doubt):
        return None
    key, value = plain(field.name)[:60], plain(field.value)[:60]
    message = f"is {key!r} on? In place of {value!r}, write `true` or `false`"
    return page.doubt(loop, field.line, message)


def _only_says_there_is_one(page: PausePage, field: Field) -> bool:
    """Tell whether a field only says that a switch exists, like a policy's `Kill switch: yes`."""
    is_worded = " " in plain(field.name) and field.label.has("kill switch")
    is_there = field.label.has("available") or field.words.starts_with("available", "stopped")
    return page.is_policy and is_worded and is_there


def _is_an_explanation(page: PausePage, field: Field) -> bool:
    """Tell whether a field only explains a switch.

    For example: `Active while the label is set`, or a row of a table of the switches and their
    effects.
    """
    if page.is_policy and field.table and len(field.table.labels) > 2:
        return True
    head = keys.head_of(field.words)
    is_a_value = head.size <= 1 or head.is_a("true") or head[1:].starts_with("since")
    return not is_a_value and (page.is_policy or field.form in (Form.DASHED, Form.OVER))


def _may_mean_true(field: Field, may_doubt: bool) -> bool:
    """Tell whether an unknown value may mean true.

    Without `may_doubt`, the key may be only prose, and it takes a near miss.
    """
    value = field.words
    if value.starts_with("since") or re.match(r"\d{4}-\d\d-\d\d", field.value):
        return may_doubt
    is_a_word = len(value) == 1 and re.fullmatch(r"[^\W\d]+", plain(field.value)) is not None
    if not is_a_word or value.has("available", "nothing", "pause"):
        return False
    return may_doubt or keys.is_misspelt_true(value)


def _of_value_under_switch(page: PausePage, field: Field, switch: Line) -> Statement | None:
    """Read a value that stands under a switch.

    For example: `killSwitch: {enabled: true}`, or `Status: engaged` under a Kill Switch heading.
    """
    loop = _whom(page, field, switch.key or switch.label)
    # With its `file` or `label` beside it, `enabled` only says that there is one.
    details = [detail.key for detail in switch.children[:_MOST_DETAILS]]
    is_described = any(key.has("available") and not key.has("key enabled") for key in details)
    if loop is None or is_described:
        return None
    is_prose = field.line.kind != Kind.YAML and not field.line.is_code
    if is_prose and page.is_policy and field.words.starts_with("available", "on"):
        return None
    if is_prose and field.label.has("key status") and field.words.starts_with("on"):
        if not truth(field.words):
            return None
        message = "is it the switch that is active, or the loop? Write `kill_switch: on` or `off`"
        return page.doubt(loop, field.line, message)
    return _of_flag(page, field, loop, may_doubt=not is_prose)


def _of_cell(page: PausePage, field: Field) -> Statement | None:
    """Read a pause from a cell of a state file's table of loops."""
    loop = page.subjects.named(field.row_name)
    if page.is_policy or loop is None:
        return None
    if field.label.is_a("pause key"):
        return _of_flag(page, field, loop, may_doubt=False)
    is_paused = field.is_exactly("key status") and field.words.starts_with("pause key")
    is_off = _is_an_on_switch(field) and field.words.is_a("switched off")
    if (is_paused and page.is_general(field.line)) or is_off:
        return page.pause(loop, field.line, keys.undo(field))
    return None


def _of_status(page: PausePage, field: Field) -> Statement | None:
    """Read a pause from a status: `Status: paused`, `CI Sweeper: paused`, `loop_enabled: false`."""
    line = field.line
    is_below_the_top = line.is_code or line.headings or line.parent
    if field.loop or (page.is_policy and is_below_the_top):
        return None  # in a policy, that is whether a loop is on
    loop = None
    if _says_stopped_or_off(field.words) and not page.is_policy:
        loop = page.subjects.named(field.name)
    if loop is None and _is_a_stopped_status(page, field):
        loop = page.subject(field)
        # Under a task or a story, "Status: paused" is about that task.
        if not line.parent and (page.is_general(line) or field.label.has("loop")):
            loop = loop or page.scope
    if loop is None:
        return None
    return page.pause(loop, line, keys.undo(field))


def _is_a_stopped_status(page: PausePage, field: Field) -> bool:
    label = field.label
    is_about_loops = label.has("loop") and label.made_of("loop", "all", "key enabled", "copula")
    is_a_status = is_about_loops or field.is_exactly("key status", "key phase")
    if is_a_status and keys.says_stopped(field.words):
        return True
    if label.has("job"):
        return False  # "Automation: off" may only say that a person starts the runs
    value = keys.head_of(field.words)
    if is_about_loops:
        return value.is_a("switched off")
    if page.is_policy or _is_of_a_loops_part(page, field.line):
        return False
    if label.is_a("stopped"):
        return value.is_a("true") and not value.is_a("true if alone")
    if field.is_exactly("key status"):
        return _says_stopped_or_off(value)
    return _is_an_on_switch(field) and value.is_a("switched off")


def _is_of_a_loops_part(page: PausePage, line: Line) -> bool:
    """Tell whether it stands under something in a loop's section, such as "Auto-merge"."""
    owner = line.parent or line.heading
    if owner is None or page.subjects.of(line) is None:
        return False
    return page.subjects.named(owner.pair[0] or owner.text) is None


def _says_stopped_or_off(value: Words) -> bool:
    return keys.says_stopped(value) or keys.head_of(value).all in (("off",), ("pause",))


def _is_an_on_switch(field: Field) -> bool:
    """Tell whether a field switches a loop on and off.

    `Active: no` may only say that no run is going on.
    """
    return field.label.all == ("enabled",)

"""What each of a loop's fields says. A function gives None for a field that is not its own."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.statements import Schedule, Statement
from loopstate.model.terms import Level
from loopstate.read.lexicon.words import Words
from loopstate.read.page import Page
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import code_spans, not_struck_out, plain
from loopstate.read.syntax.lines import Line
from loopstate.read.values import levels
from loopstate.read.values.schedule import is_timed, read_schedule
from loopstate.read.values.settings import STATE_FILE_PATH
from loopstate.read.values.switches import OnOrOff, is_stopped_now, says_only_off, status_in, truth
from loopstate.read.values.unclear import Hint, Unclear
from loopstate.read.values.zones import zone_in

_LONGEST_STATUS = 3  # words; more than that describe a loop, and do not switch it
_ABOUT_WAITING = (
    "skip", "need", "condition", "execute", "do", "negator", "main", "ci", "red", "green", "copula",
    "filler",
)  # fmt: skip


def is_cadence(field: Field) -> bool:
    return field.is_key("key cadence") or field.is_exactly("key cadence alone")


def is_level(field: Field) -> bool:
    return field.is_key("key level", "key phase", "key status")


def is_state_file(field: Field) -> bool:
    return field.is_exactly("key state file")


def _is_switched_off(field: Field) -> bool:
    """Tell whether a field switches its loop off.

    For example: `1d (planned)`, or a value that is struck out and has no other in its place.
    """
    if "~~" not in field.value:
        return says_only_off(field.words)
    rest = field.line.lexicon.words(not_struck_out(field.value))
    return not rest or says_only_off(rest)


def cadence(field: Field) -> Schedule | None:
    is_a_forecast = not field.loop and field.line.under("costs")
    if not is_cadence(field) or is_a_forecast:
        return None
    text = not_struck_out(field.whole_value) or field.whole_value
    is_trigger = field.label.has("key trigger") or _is_switched_off(field)
    try:
        schedule = read_schedule(text, field.line.lexicon, is_trigger)
    except Unclear:
        raise
    except ValueError as error:
        raise Unclear(str(error), Schedule(plain(text))) from None
    if schedule.cadence and not schedule.cadence.zone and "(" in field.name:
        schedule.cadence = schedule.cadence.but(zone=zone_in(field.name))  # "Schedule (UTC)"
    return schedule


def level(field: Field) -> Level | Hint | None:
    if _is_a_paragraph(field) and not levels.starts_with_level(field.words):
        return None
    words = field.words
    if "~~" in field.value:  # `~~L2~~ L1`
        words = words.lexicon.words(not_struck_out(field.whole_value)) or words
    if field.is_exactly("key level") and not (_is_blank(field) or words.is_a("off")):
        return levels.read_level(words)
    if _only_lets_it_report(field):
        return Hint(Level.L1)
    if not (is_level(field) or _is_level_by_its_value(field)):
        return None
    found = levels.level_in(words)
    named = levels.levels_named(words)
    if found and found not in named:
        return Hint(found)  # "L2" in a heading outranks "report-only for now" in a bullet
    if found is None and is_level(field) and not field.role and max(named, default="") > Level.L1:
        raise Unclear(f"it names only a level to come; {levels.ADVICE}", Level.L1)
    if found is None and _is_strange_status(field) and not _column_holds_switches(field):
        raise Unclear(f"{levels.ADVICE}, or `off`", Level.L1)
    return found


def _only_lets_it_report(field: Field) -> bool:
    """Tell whether a field lets its loop only report.

    For example: `Report only: yes`, `Permissions: read-only`, `Mode: observe`.
    """
    if not field.loop or field.role:
        return False
    if field.label.is_a("reports only"):
        return _is_a_yes(field)
    if field.label.is_a("key rights", "key notes"):
        return field.words.is_a("reports only")
    return field.is_exactly("key phase") and field.words.is_a("reports")


def _is_a_yes(field: Field) -> bool:
    if not field.words:
        return field.line.lexicon.has_sign("sign green", field.value)
    return truth(field.words) is True


def _is_level_by_its_value(field: Field) -> bool:
    """Tell whether a value is a level under a label that we do not know.

    For example: `Review: report-only (L1)` or `Setup: on / L1`.
    """
    if field.role:
        only_reports = any(part.is_a("reports only") for part in field.words.split(",;()"))
        return field.role == "key notes" and bool(only_reports or levels.levels_named(field.words))
    if not field.loop or field.form == Form.ROW or field.label.has("other key", "feature", "topic"):
        return False
    if not levels.levels_named(field.words) or field.label.has("loop", "job"):
        return False
    rest = levels.without_levels(field.line.lexicon.label(field.value))
    return not rest.without("reports only", "assisted", "unattended", "on", "off", "filler")


def enabled(field: Field) -> bool | None:
    if _is_a_paragraph(field):
        return None
    if _is_noted_as_off(field):
        return False
    if field.role == "key notes":
        return None
    if field.is_exactly("key enabled") and field.value == "[ ]":
        return False
    if field.is_exactly("key enabled") and not _is_blank(field):
        is_on = truth(field.words)
        if is_on is None:
            return _status(field, may_doubt=bool(field.words))
        return is_on
    if is_cadence(field) or (is_state_file(field) and not field.role):
        is_unscheduled = field.words.starts_with("event")
        if _is_switched_off(field) and not is_unscheduled:
            return False
        return None
    if field.is_exactly("key level", "key phase", "key status") or _is_level_by_its_value(field):
        return _status(field, _is_strange_status(field) and _column_holds_switches(field))
    return None


def _is_noted_as_off(field: Field) -> bool:
    """Tell whether a field notes that its loop is off.

    For example: `Disabled: yes`, or a remark such as `paused until Monday`.
    """
    if not field.loop:
        return False
    if field.role == "key notes":
        return field.words.is_a("off") or is_stopped_now(field.words)
    if field.form == Form.CELL and field.label.is_a("key notes"):
        return is_stopped_now(field.words)
    is_a_pause = field.label.is_a("pause key") and field.form != Form.CELL  # which `resume` lifts
    return field.label.is_a("stopped") and not is_a_pause and _is_a_yes(field)


def _status(field: Field, may_doubt: bool) -> bool | None:
    status = status_in(field.words)
    if status == OnOrOff.UNSAID and may_doubt:
        raise Unclear("is the loop on? Write `active` or `off`", False)
    if status == OnOrOff.OFF:
        return False
    return None


def _is_a_paragraph(field: Field) -> bool:
    """Tell whether a value is a paragraph.

    What stands under a heading is its value only if it is short.
    """
    return field.form == Form.OVER and (bool(field.line.key) or field.words.size > _LONGEST_STATUS)


def _is_blank(field: Field) -> bool:
    if not field.words:
        return not any(
            field.line.lexicon.has_sign(sign, field.value) for sign in ("sign on", "sign off")
        )
    return field.words.is_a("no cap")


def _is_strange_status(field: Field) -> bool:
    """Tell whether a status is a few words that are no level, and say neither on nor off."""
    if field.role or not field.is_exactly("key status") or is_state_file(field):
        return False
    words = field.words
    if _is_blank(field) or words.size > _LONGEST_STATUS or levels.levels_named(words):
        return False
    if words.has("event", "execute", "reports only", "assisted", "unattended"):
        return False
    return status_in(words) == OnOrOff.UNSAID and not is_timed(field.value, words.lexicon)


def _column_holds_switches(field: Field) -> bool:
    """Tell whether the other rows say on or off there, and give no levels."""
    if field.table is None or field.form != Form.CELL:
        return False
    cells = [field.line.lexicon.words(row[field.column]) for row in field.table.rows[:20]]
    if any(levels.levels_named(cell) for cell in cells):
        return False
    return any(status_in(cell) != OnOrOff.UNSAID for cell in cells)


def green_main(field: Field) -> bool | None:
    if not field.loop or not (field.role or field.form == Form.CELL):
        return None  # a whole line is read below
    return needs_green_main(field.words)


def green_main_remarks(page: Page) -> Iterator[Statement]:
    if not page.document.mentions("main"):
        return
    for line in page.lines:
        if line.is_code or not line.words.has("main"):
            continue
        loop = page.subjects.of(line) or _waiting_loop(page, line)
        needs = needs_green_main(line.words)
        if loop and needs is not None:
            yield page.says("needs_green_main", needs, line, loop)


def _waiting_loop(page: Page, line: Line) -> str | None:
    """Find the loop in "Weeder does not run while main is red", if the line says no more."""
    loop, rest = page.subjects.take_name(line.words)
    if rest.made_of(*_ABOUT_WAITING):
        return loop
    return None


def state_file(field: Field) -> str | None:
    if not is_state_file(field):
        return None
    for word in re.finditer(r"[\w./-]+", field.value):
        path = word[0].removeprefix("./").rstrip(".")
        if len(path) < 200 and re.fullmatch(STATE_FILE_PATH, path):
            if path.lower() != "state.md":
                return path
            return None
    return None


def aliases(field: Field) -> list[str] | None:
    if not field.is_exactly("key aliases") or _is_blank(field):
        return None
    return [name.strip() for name in re.split("[,，、/]", plain(field.value)) if name.strip()]


def command_text(field: Field) -> str | None:
    if not field.is_key("key command") or _is_blank(field):
        return None
    return field.whole_value.strip()


def skill(field: Field) -> str | None:
    """Find a loop's skill.

    For example: `$triage` or "the `triage` skill" in a command, or the name under Skill.
    """
    text = field.whole_value
    if not field.is_key("key command", "key skill"):
        return None
    called = re.search(r"\$([a-z][a-z0-9-]+)\b|`([\w-]+)` skill|(?<![\w/])(\w+-[\w-]+) skill", text)
    if called:
        return called[1] or called[2] or called[3]
    if not field.is_exactly("key skill") or _is_blank(field):
        return None
    name = [*code_spans(text), plain(text)][0].lstrip("/")
    if re.fullmatch(r"[a-z][\w-]*", name):
        return name
    return None


def needs_green_main(text: Words) -> bool | None:
    """Tell whether some words make a loop wait for a green main.

    None if the words say nothing about it.
    """
    if not text.has("main"):
        return None
    for part in text.split(",;.()。"):
        verdict = _of_clause(part)
        if verdict is not None:
            return verdict
    return None


def _of_clause(clause: Words) -> bool | None:
    if not clause.has("main"):
        return None
    green = clause.first("green")
    is_green = green is not None and not clause[: green.first].ends_with("negator")
    if is_green:
        assert green
        names_green_main = clause.length_at(green.stop, "main") > 0
        if not (names_green_main or clause.has("need")):
            return None
        return not clause[: green.first].has("negator") or clause.has("proviso")
    if not (green or clause.has("red")):
        return None
    if clause.has("regardless"):
        return not clause.has("negator") and clause.has("skip")
    skips = clause.find("skip")
    if not skips:
        return None
    is_negated_skip = len(skips) > 1 and skips[1].first == skips[0].stop
    is_negated_skip = is_negated_skip or clause[: skips[0].first].ends_with("negator")
    return not is_negated_skip

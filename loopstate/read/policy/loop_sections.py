"""Loops that are declared by a heading, or by an item of a list."""

from __future__ import annotations

import re
from functools import lru_cache

from loopstate.model.names import loop_id
from loopstate.read.policy import loop_fields
from loopstate.read.policy.declarations import (
    Declaration,
    is_loop_list,
    is_name,
    is_only_a_level,
)
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import plain, remarks
from loopstate.read.syntax.lines import Line
from loopstate.read.values.levels import levels_named, starts_with_level
from loopstate.read.values.schedule import is_timed

_LONGEST_NAME = 5  # words, of a name that nothing else marks as one
_SLASH_LOOP = r"(?i)(?:[-*] )?([^:：/]{2,60}?)\W{0,2}(?:[:：]|[—–-] )\W{0,4}/loop (.+)"
_NAME_AND_REST = r"(\*\*.{2,80}?\*\*|`[^`]{2,60}`|.{2,60}?(?=[:：（]| [—–-] | \(|$))(.*)"


def from_headings(lines: list[Line], fields: list[Field], budgeted: set[str]) -> list[Declaration]:
    fields_by_heading: dict[Line | None, list[Field]] = {}
    for field in fields:
        is_detail = field.line.parent and field.line.is_item and not field.line.flush
        is_nested_code = field.line.is_code and not field.line.flush
        if field.form != Form.CELL and not is_detail and not is_nested_code:
            fields_by_heading.setdefault(field.label_line.heading, []).append(field)
    candidates = []
    for heading in lines:
        if heading.is_heading and not heading.is_title:
            declaration = Declaration(heading.text, heading)
            declaration.fields = list(fields_by_heading.get(heading, []))
            candidates.append(declaration)
    found = [each for each in candidates if _is_plainly_a_loop(each)]
    found = found or _with_cadences_alone(candidates)
    families = {each.line.heading for each in found}
    plain_ones = set(found)
    for each in candidates:
        has_sibling = each.line.heading in families
        if each not in plain_ones and _is_borne_out(each, has_sibling, budgeted):
            found.append(each)
    for each in found:
        each.imply_from_remark(_remark(each))
    return found


def _remark(declaration: Declaration) -> str:
    return plain(declaration.written).partition(declaration.name or " ")[2]


def _is_under_loops(heading: Line) -> bool:
    """Tell whether a heading stands in a section of loops.

    `Loop safety` and `How the loop works` hold no loops.
    """
    labels = [above.label for above in heading.headings[1:]]
    return any(each.has("loop", "key cadence") and not each.has("topic") for each in labels)


def _is_plainly_a_loop(declaration: Declaration) -> bool:
    """Tell whether a section is plainly a loop. Any two signs make it one."""
    heading = declaration.line
    remark = heading.lexicon.words(_remark(declaration))
    is_numbered = bool(re.match(r"(?i)\W*(?:loop|pattern)\W{0,2}(?:\d|[a-z]\b|: )", heading.text))
    is_listed = is_loop_list(heading.heading) and not (heading.heading and heading.heading.is_title)
    has_level = bool(levels_named(remark))
    details = 0
    for field in declaration.fields:
        if field.is_exactly("key level", "key phase", "key status", "key state file", "key id"):
            details += 1
    # A breaker or an escalation has a trigger too.
    is_scheduled = declaration.has_level or any(
        loop_fields.is_cadence(field)
        and (not field.label.has("key trigger") or is_timed(field.value, heading.lexicon))
        for field in declaration.fields
    )
    is_scheduled = is_scheduled and declaration.has_cadence
    signs = [
        _is_under_loops(heading) or declaration.is_standard or is_numbered,
        declaration.has_cadence or is_timed(remark.text.strip(" ()—–-"), heading.lexicon),
        has_level,
        details >= 2 or (is_scheduled and details == 1) or (is_listed and declaration.has_level),
    ].count(True)
    if is_name(declaration.name, heading):
        return signs >= 2
    is_only_a_number = heading.label.starts_with("loop") and not is_loop_list(heading)
    return declaration.has_cadence and (signs >= 3 or (is_listed and is_only_a_number))


def _with_cadences_alone(candidates: list[Declaration]) -> list[Declaration]:
    """Pick the named sections that each give a period.

    There must be several of them, unless the file is titled "Loops".
    """
    scheduled = []
    for each in candidates:
        heading = each.line
        if not is_name(each.name, heading) or heading.label.has("topic", "rules", "key cadence"):
            continue
        periods = [field.value for field in each.fields if field.is_exactly("key cadence")]
        if any(is_timed(period, heading.lexicon) for period in periods):
            scheduled.append(each)
    if len(scheduled) > 1:
        return scheduled
    return [each for each in scheduled if is_loop_list(each.line.heading)]


def _is_borne_out(declaration: Declaration, has_sibling: bool, budgeted: set[str]) -> bool:
    """Tell whether something else bears a loop out.

    One sign is enough beside another loop's heading, or with a row in the budget.
    """
    heading = declaration.line
    if not is_name(declaration.name, heading):
        return False
    is_listed = is_loop_list(heading.heading) and not (heading.heading and heading.heading.is_title)
    if loop_id(declaration.name) in budgeted or declaration.is_standard:
        return is_listed or (has_sibling and not heading.under("costs"))
    if not has_sibling:
        return False
    gives_a_cadence = any(field.is_exactly("key cadence") for field in declaration.fields)
    return declaration.has_level or (gives_a_cadence and not heading.label.has("topic", "rules"))


def from_slash_loop(line: Line) -> Declaration | None:
    """Read a loop from a line such as `CI Sweeper: /loop 15m (active hours)`."""
    match = None
    if "/loop" in line.text.lower():
        match = re.match(_SLASH_LOOP, line.text)
    if match is None or not is_name(match[1], line):
        return None
    declaration = Declaration(match[1], line)
    declaration.imply("key cadence", match[2])
    declaration.imply("key notes", "; ".join(remarks(line.text)))
    for part in re.split(r"[,;.] | [—–-] ", match[2]):
        if is_only_a_level(line.lexicon.words(part)):
            declaration.imply("key notes", part)
    return declaration


class ListItems:
    def __init__(self, lines: list[Line], fields: list[Field]) -> None:
        self._items = [line for line in lines if line.is_item and not line.parent]
        self._fields_by_item: dict[Line, list[Field]] = {}
        numbered_item_above = self._numbered_items_above()
        self._leads: dict[Line, Line] = {}
        lead: Line | None = None
        for item in self._items:
            # A numbered list that bullets interrupt still has the lead-in of its first item.
            goes_on = lead is not None and item.ordered and lead.heading is item.heading
            if item.lead or not (goes_on or item in numbered_item_above):
                lead = item.lead
            if lead:
                self._leads[item] = lead
        for field in fields:
            line = field.label_line
            owner = line.parent or numbered_item_above.get(line)
            if owner and field.form != Form.CELL:
                self._fields_by_item.setdefault(owner, []).append(field)

    def _numbered_items_above(self) -> dict[Line, Line]:
        """Map bullets to the numbered item above them.

        Bullets that are not indented under a numbered item still belong to it.
        """
        found = {}
        numbered = None
        for item in self._items:
            if item.ordered:
                numbered = item
            elif numbered and numbered.heading is item.heading and not item.lead:
                found[item] = numbered
            else:
                numbered = None
        return found

    def declared(self, budgeted: set[str]) -> list[Declaration]:
        """List the loops that the items declare. Names in bold count beside one that says more."""
        found = []
        for item in self._items:
            declaration = from_slash_loop(item)
            if declaration:
                declaration.fields += self._fields_by_item.get(item, [])
                found.append(declaration)
                continue
            declaration = self._candidate(item)
            is_listed = self._list_title(item) is not None
            if declaration and _is_a_listed_loop(declaration, is_listed, budgeted):
                found.append(declaration)
        lists = {self._list_title(each.line) for each in found}
        taken = {each.line for each in found}
        for each in self.merely_named():
            if each.line not in taken and self._list_title(each.line) in lists:
                found.append(each)
        return found

    def merely_named(self) -> list[Declaration]:
        """List the names in bold or in backticks under "Loops".

        Under "The loop" they are its steps.
        """
        found = []
        for item in self._items:
            title = self._list_title(item)
            is_marked = item.text.startswith(("`", "**")) and not _is_a_key(item)
            if is_marked and title and title.label.has("loops"):
                found.append(self._candidate(item))
        return [each for each in found if each]

    def _list_title(self, item: Line) -> Line | None:
        for title in (self._leads.get(item), item.heading):
            if is_loop_list(title) or (title and _introduces_loops(title)):
                return title
        if item.heading and item.heading.label.is_a("live") and is_loop_list(item.heading.heading):
            return item.heading.heading  # "Active", under "Loops"
        return None

    def timetabled(self) -> list[Declaration]:
        """List the names with cadences under "Schedule".

        They count in a file that declares no loop more plainly.
        """
        found = []
        for item in self._items:
            declaration = None
            if _is_timetable(item.heading):
                declaration = self._candidate(item)
            if declaration and declaration.has_cadence:
                found.append(declaration)
        if len(found) > 1:
            return found
        return []

    def _candidate(self, item: Line) -> Declaration | None:
        match = re.match(_NAME_AND_REST, item.text)
        if match is None or not is_name(match[1], item):
            return None
        declaration = Declaration(match[1], item)
        if item.lexicon.label(declaration.name).size > _LONGEST_NAME:
            return None
        declaration.fields = list(self._fields_by_item.get(item, []))
        rest = match[2].strip()
        brackets = re.match(r"[(（][^()（）]*[)）]", rest)
        remark = " ".join(remarks(match[1]))
        if brackets:
            remark += brackets[0]
            declaration.written += f" {brackets[0]}"
            rest = rest[brackets.end() :]
        rest = rest.lstrip(" :：—–-*")
        if remark:
            declaration.imply_from_remark(remark)
        is_manual = item.lexicon.words(rest).starts_with("event") and not _is_timetable(
            item.heading
        )
        if not declaration.has_cadence and (is_manual or is_timed(rest, item.lexicon)):
            declaration.imply("key cadence", rest)
        declaration.imply("key notes", rest)
        return declaration


@lru_cache(maxsize=64)
def _introduces_loops(lead: Line) -> bool:
    """Tell whether a line introduces loops, as `We run these loops:` does."""
    is_a_rule = lead.words.has("topic", "hypothetical", "all", "rules") and not lead.words.has(
        "execute"
    )
    return lead.ends_with_colon and lead.words.ends_with("loops") and not is_a_rule


def _is_timetable(heading: Line | None) -> bool:
    if heading is None or not heading.label.has("key cadence", "loop"):
        return False
    return heading.label.made_of("key cadence", "loop", "live")


def _is_a_listed_loop(declaration: Declaration, is_listed: bool, budgeted: set[str]) -> bool:
    item = declaration.line
    is_known = declaration.is_standard or loop_id(declaration.name) in budgeted
    own_fields = [field for field in declaration.fields if not field.role]
    has_keyed_cadence = any(loop_fields.is_cadence(field) for field in own_fields)
    if is_listed and not _is_a_key(item):
        is_levelled = any(starts_with_level(field.words) for field in declaration.fields)
        return is_known or declaration.has_cadence or declaration.has_level or is_levelled
    if has_keyed_cadence and (is_known or declaration.has_level):
        return True
    return _is_timetable(item.heading) and is_known and declaration.has_cadence


def _is_a_key(item: Line) -> bool:
    """Tell whether an item is only a key.

    For example: `**Verifier:** a second agent`, among `**Cadence:** 1d` and the other fields of one
    loop.
    """
    if item.ordered:
        return False
    siblings = []
    if item.heading:
        siblings = item.heading.section[:20]
    return any(
        line.is_item and not line.parent and line.key.is_a("key cadence", "key level")
        for line in siblings
    )

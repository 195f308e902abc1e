"""One loop as LOOP.md's prose declares it: its name, and the fields that are its own."""

from __future__ import annotations

import re
from functools import lru_cache

from loopstate.model.names import PATTERNS, loop_id
from loopstate.read.lexicon.words import Words
from loopstate.read.policy import loop_fields
from loopstate.read.syntax.fields import Field, Form, is_key
from loopstate.read.syntax.inline import code_spans, plain, remarks, without_links
from loopstate.read.syntax.lines import Line
from loopstate.read.values import levels
from loopstate.read.values.loop_names import clean_name
from loopstate.read.values.schedule import is_timed
from loopstate.read.values.switches import is_stopped_now

_KEYS = ("key cadence", "key level", "key phase", "key status", "key state file", "usual hours")


class Declaration:
    def __init__(self, written: str, line: Line) -> None:
        self.written = written
        self.name = clean_name(_without_tags(written, line))
        self.line = line
        self.fields: list[Field] = []
        self.is_named_after_title = False

    @property
    def is_standard(self) -> bool:
        return loop_id(self.name) in PATTERNS

    @property
    def stated_id(self) -> str | None:
        """The name that the other files use, if the declaration gives one."""
        for field in self._ids:
            if field.form != Form.CELL:  # a column of ids more often holds serial numbers
                return plain(field.value)
        if not self.name.isascii():  # a translated name often has the pattern's own beside it
            for remark in remarks(plain(self.written)):
                if loop_id(remark) in PATTERNS:
                    return remark
        return None

    @property
    def _ids(self) -> list[Field]:
        ids = [field for field in self.fields if field.is_exactly("key id")]
        return [field for field in ids if re.fullmatch(r"[^\W\d][\w -]+", plain(field.value))]

    @property
    def nicknames(self) -> list[str]:
        """Its other names, as in Weeder (`garden-weed`)."""
        spans = [span for remark in remarks(self.written) for span in code_spans(remark)]
        slugs = [span for span in spans if re.fullmatch(r"[a-z]+(?:[-_][a-z0-9]+)+", span)]
        return slugs + [plain(field.value) for field in self._ids]

    def imply(self, role: str, value: str) -> None:
        if value.strip():
            self.fields.append(Field.implied(role, value.strip(), self.line))

    def imply_from_remark(self, remark: str) -> None:
        """Add the fields that a remark implies.

        Brackets or a dash after a name may hold a level, a status and a cadence.
        """
        remark = remark.strip(" :：—–-")
        parts = [part.strip() for part in re.split(r"[()（）,，;；]| [—–·|] ", remark)]
        timed = [part for part in parts if is_timed(part, self.line.lexicon)]
        if timed and not self.has_cadence:
            self.imply("key cadence", timed[0])
        self.imply("key status", remark)

    def imply_from_marks(self) -> None:
        """Add what the marks around its name say, and the title of the group that it stands in."""
        lexicon = self.line.lexicon
        is_struck_out = self.written.lstrip("*_` ").startswith("~~")
        if is_struck_out or lexicon.has_sign("sign paused", self.written):
            self.imply("key status", "off")
        for part in re.split(r"[][()（）,;:]| [—–-] ", without_links(self.written)):
            words = lexicon.words(part)
            if part.strip() != self.name and (is_stopped_now(words) or is_only_a_level(words)):
                self.imply("key notes", part)
        for title in (self.line.lead, self.line.heading):
            if title is None or title.is_title:
                continue
            group = title.label.without("loop", "filler")
            if title.label.without("loop").is_a("stopped"):
                self.imply("key status", "off")
            elif is_only_a_level(group) and not self.has_level:
                self.imply("key notes", str(group))

    @property
    def has_cadence(self) -> bool:
        return any(loop_fields.is_cadence(field) for field in self.fields)

    @property
    def has_level(self) -> bool:
        stated = [field for field in self.fields if loop_fields.is_level(field)]
        return any(names_a_level(field.words) for field in stated)

    def own_fields(self) -> list[Field]:
        """List the loop's own fields.

        Of several cadences, one is the loop's, and the others are remarks on it.
        """
        cadences = [field for field in self.fields if loop_fields.is_cadence(field)]
        if len(cadences) > 1:
            timed = [field for field in cadences if is_timed(field.whole_value, self.line.lexicon)]
            untriggered = [field for field in cadences if not field.label.has("key trigger")]
            chosen = [*timed, *untriggered, *cadences][0]
            for field in cadences:
                if field is not chosen:
                    field.role = "remark"
        for field in self.fields:
            field.loop = self.name
        return self.fields


def names_a_level(words: Words) -> bool:
    return bool(levels.levels_named(words)) or words.has("reports only")


def _without_tags(written: str, line: Line) -> str:
    """Drop the tags from a name.

    `[paused] Weeder` and `Weeder [L1]` are Weeder, but `Sync [EU]` keeps its tag.
    """
    if "[" not in written:
        return written
    written = without_links(written)
    for tag in re.findall(r"\[[^][]*\]?", written):
        words = line.lexicon.words(tag)
        if is_stopped_now(words) or is_only_a_level(words):
            written = written.replace(tag, "")
    return written


def is_only_a_level(words: Words) -> bool:
    """Tell whether some words are only a level: `L1`, `report only`, or both."""
    return names_a_level(words) and not levels.without_levels(words).without("reports only")


def is_name(text: str, line: Line) -> bool:
    """Tell whether a heading or an item's label may be a loop's name, and not a topic or a key."""
    label = line.lexicon.label(clean_name(text))
    if loop_id(clean_name(text)) in PATTERNS:
        return True
    if clean_name(text).lower().endswith((".md", ".json")):
        return False
    if not label or levels.starts_with_level(label) or label.is_a("shared", "name"):
        return False
    if label.made_of("loop", "live", "job", "filler", "name", "hypothetical", "example"):
        return False
    is_a_stage = label.starts_with("stage", "key phase") and label.all[-1].isdigit()
    is_a_key = is_key(label, *_KEYS) or label.is_a("key cadence alone")
    return not (label.starts_with("topic") or is_a_stage or is_a_key)


@lru_cache(maxsize=64)  # each item of a list asks
def is_loop_list(line: Line | None) -> bool:
    """Tell whether a line opens a list of loops: `Active loops`, `The loops in this project`."""
    if line is None or not line.label.without("job").has("loop"):
        return False
    label = line.label
    if line.label.all[0].isdigit():
        label = line.label[1:]
    return label.made_of("loop", "live", "filler")

"""What a label such as `Max tokens/day` limits, for how long, and for whom."""

from __future__ import annotations

import re

from loopstate.model.statements import Statement
from loopstate.read.page import Page
from loopstate.read.syntax.lines import Line
from loopstate.read.values.figures import with_per
from loopstate.read.values.levels import levels_named, without_levels

# Each is also the name of its group in the lexicon.
TOKENS = "tokens"
RUNS = "runs"
MONEY = "money"
PER_DAY = "per day"
PER_RUN = "per run"

FEWEST_TOKENS = 1000  # a smaller figure that does not say "tokens" counts something else
_LONGEST_LABEL = 120  # characters, of one that stands above a line

_KNOWN = (
    TOKENS, RUNS, MONEY, PER_DAY, PER_RUN, "cap", "cap detail", "shared", "each", "all", "loop",
    "filler", "reports only", "assisted", "unattended", "key level",
)  # fmt: skip
_IN_A_SENTENCE = (
    "more than", "negator", "proviso", "pause", "conjunction", "copula", "other period",
)  # fmt: skip
_SCALES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6}


class WrittenCap:
    def __init__(
        self, unit: str, per: str, statement: Statement, may_be_shared: bool = False
    ) -> None:
        self.unit = unit
        self.per = per
        self.statement = statement
        self.may_be_shared = may_be_shared  # a sentence's, that may mean all loops together


class Measure:
    """What some words say about a limit. A unit or a period that they do not name is ""."""

    def __init__(self, page: Page, text: str) -> None:
        lexicon = page.document.lexicon
        spaced = with_per(text[:300])
        # The "daily" of Daily Triage is no period.
        self.loop, words = page.subjects.take_name(lexicon.words(spaced))
        _, label = page.subjects.take_name(lexicon.label(spaced))
        self.words = words
        self.level = next(iter(levels_named(words)), None)
        label = without_levels(label)
        self.per = next((per for per in (PER_RUN, PER_DAY) if words.has(per)), "")
        counted = words.without(PER_RUN)
        self.unit = next((unit for unit in (TOKENS, MONEY, RUNS) if counted.has(unit)), "")
        if "$" in text:
            self.unit = MONEY
        self.says_dollars = "$" in text or words.has("dollars")
        self.is_cap = words.has("cap")
        self.is_estimate = words.has("estimate") or (words.has("observed") and not self.is_cap)
        self.is_something_else = label.has("per other", "threshold")
        self.is_shared = words.has("shared")
        self.is_for_each = words.has("each")
        other_words = label.without(*_KNOWN)
        self.has_other_words = bool(other_words)
        strange = label.without(*_KNOWN, *_IN_A_SENTENCE).all
        self.strange_words = len([word for word in strange if not word[0].isdigit()])
        is_about_someone = bool(self.loop or self.level or self.is_shared)
        self.is_only_a_subject = is_about_someone and not (
            self.unit or self.is_cap or self.has_other_words
        )
        scale = re.search(r"\((?:in )?(k|M|thousand|million)s?\)", text)
        self.scale = 1
        if scale:
            self.scale = _SCALES[scale[1].lower()]

    @property
    def is_only_a_period(self) -> bool:
        return bool(self.per) and not (self.unit or self.is_cap or self.has_other_words)


class Measures:
    """Those of one page, each worked out once."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._known: dict[str, Measure] = {}

    def of(self, text: str) -> Measure:
        if text not in self._known:
            self._known[text] = Measure(self._page, text)
        return self._known[text]

    def above(self, line: Line) -> list[Measure]:
        """Those of a line's list item, its introduction and its headings, nearest first."""
        lines = [line.parent, line.lead, *line.headings[:2]]
        return [self.of(each.text) for each in lines if each and len(each.text) < _LONGEST_LABEL]


def period_of(label: Measure, above: list[Measure]) -> str:
    """The label's own, or else the nearest above it, if any of them speaks of a cap."""
    if label.per or not any(each.is_cap for each in (label, *above)):
        return label.per
    return next((each.per for each in above if each.per), "")

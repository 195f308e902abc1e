"""What a label such as `Max tokens/day` limits, for how long, and for whom."""

from __future__ import annotations

import re

from loopstate.model.caps import CAP_KEYS, Unit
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
OTHER_PERIOD = "other period"  # one that no cap has, or one that is unclear
# Their words also name jobs, plans and prices, so they need more care than a day's or a run's.
RARER_PERIODS = (OTHER_PERIOD, "per hour", "per week", "per month")
PERIODS = (PER_RUN, PER_DAY, *RARER_PERIODS)

_UNITS = {Unit.TOKENS: TOKENS, Unit.RUNS: RUNS, Unit.USD: MONEY}
_KEYS = {(_UNITS[unit], f"per {period}"): key for key, (unit, period) in CAP_KEYS.items()}

FEWEST_TOKENS = 1000  # a smaller figure that does not say "tokens" counts something else
_LONGEST_LABEL = 120  # characters, of one that stands above a line

_KNOWN = (
    TOKENS, RUNS, MONEY, *PERIODS, "cap", "cap detail", "shared", "each", "all", "loop",
    "filler", "reports only", "assisted", "unattended", "key level", "tally",
)  # fmt: skip
_IN_A_SENTENCE = (
    "more than", "negator", "conjunction", "copula", "may", "require", "execute", "times", "spend",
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
        self.has_other_words = False  # in its label, as `Max weekend tokens/day` has

    @property
    def key(self) -> str | None:
        """The setting that it states, if there is one for its unit and period."""
        return _KEYS.get((self.unit, self.per))


class Measure:
    """What some words say about a limit. A unit or a period that they do not name is ""."""

    def __init__(self, page: Page, text: str) -> None:
        lexicon = page.document.lexicon
        spaced = with_per(text[:300])
        if lexicon.label(f"per {spaced.partition(':')[0]}").is_a(*RARER_PERIODS):
            spaced = f"per {spaced}"  # "Month" alone
        # The "daily" of Daily Triage is no period.
        self.loop, words = page.subjects.take_name(lexicon.words(spaced))
        _, label = page.subjects.take_name(lexicon.label(spaced))
        self.words = words
        self.level = next(iter(levels_named(words)), None)
        label = without_levels(label)
        periods = [per for per in PERIODS if label.has(per)]
        periods = periods or [per for per in (PER_RUN, PER_DAY) if words.has(per)]
        self.per = OTHER_PERIOD if len(periods) > 1 else "".join(periods)
        counted = words.without(PER_RUN)
        self.unit = next((unit for unit in (TOKENS, MONEY, RUNS) if counted.has(unit)), "")
        if "$" in text:
            self.unit = MONEY
        self.says_dollars = "$" in text or words.has("dollars")
        self.is_cap = words.has("cap")
        hedges = words.without("tally") if words.without("costs").has("cap") else words
        self.is_estimate = hedges.has("estimate") or (words.has("observed") and not self.is_cap)
        rest = label.without(*RARER_PERIODS)
        self.is_something_else = rest.has("per other", "threshold", "warning")
        self.is_shared = words.has("shared")
        self.is_for_each = words.has("each")
        other_words = label.without(*_KNOWN)
        self.has_other_words = bool(other_words)
        strange = label.without(*_KNOWN, *_IN_A_SENTENCE).all
        scales = lexicon.family("scale").longest
        self.strange_words = sum(not (word[0].isdigit() or word in scales) for word in strange)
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

    @property
    def period_below(self) -> str:
        """The period that it gives the lines under it. `Weeder (weekly)` gives none."""
        is_a_name = self.has_other_words or (self.loop and not self.is_cap)
        if self.per in RARER_PERIODS and is_a_name:
            return ""
        return self.per


class Measures:
    """The measures of one page, each worked out once."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._known: dict[str, Measure] = {}

    def of(self, text: str) -> Measure:
        if text not in self._known:
            self._known[text] = Measure(self._page, text)
        return self._known[text]

    def above(self, line: Line) -> list[Measure]:
        """Measure a line's list item, its introduction and its headings, nearest first."""
        lines = [line.parent, line.lead, *line.headings[:2]]
        return [self.of(each.text) for each in lines if each and len(each.text) < _LONGEST_LABEL]


def period_of(label: Measure, above: list[Measure]) -> str:
    """Find a label's period.

    It is its own, or else the nearest above it, if any of them speaks of a cap.
    """
    if label.per or not any(each.is_cap for each in (label, *above)):
        return label.per
    return next((each.period_below for each in above if each.period_below), "")

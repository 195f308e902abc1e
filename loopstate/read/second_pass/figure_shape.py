"""What the words around a figure suggest that it counts, for how long, and for whom."""

from __future__ import annotations

import re
from functools import cached_property

from loopstate.model.caps import CAP_KEYS, Period, Unit
from loopstate.read.lexicon.words import Words
from loopstate.read.page import Page
from loopstate.read.syntax.pieces import TextPiece
from loopstate.read.values.figures import Figure, with_per

FILES, TIME = "max_files", "timeout"  # each of these units has one setting, and is named for it
_UNITS = {"tokens": Unit.TOKENS, "money": Unit.USD, "files": FILES, "runs": Unit.RUNS}
_PERIODS = {f"per {period}": period for period in Period} | {"one run": Period.RUN}
_ANY_PERIOD = (*_PERIODS, "other period", "period")
_LIMITS = ("cap", "more than", "bound")
_PLAIN_WORDS = (
    *_UNITS, *_ANY_PERIOD, *_LIMITS, "cap detail", "tally", "filler", "shared", "each", "loop",
    "forbid", "pause", "proviso", "execute", "times", "may", "require", "conjunction", "spend",
    "span", "allot",
)  # fmt: skip
_FEWEST_TOKENS = 1000


class FigureShape:
    def __init__(self, page: Page, piece: TextPiece, figures: list[Figure], index: int) -> None:
        self.figure = figure = figures[index]
        self._page = page
        self._piece = piece
        self._earlier = figures[:index]
        # The words before a comma or an "and" belong to the figure before it.
        lead = re.sub(r"^.*?(?:[,(，（]| and | or )", "", figure.before) if index else figure.before
        beside = [cell for cell in piece.row[1:] if self._words(cell).is_a("period")]
        key = "" if piece.row else piece.line.pair[0]
        texts = [lead, figures[0].before, key, piece.column, *piece.row[:1], *beside]
        self._texts = [str(figure.unit[:8]), *texts]
        self._labels = [self._words(text) for text in self._texts]  # nearest first
        title = [piece.line.heading] if piece.line.heading else []
        self._above = [self._words(line.text) for line in piece.line.above[:2] or title]
        self.unit = self._unit()
        self.value = {TIME: figure.seconds, Unit.USD: figure.amount}.get(self.unit, figure.value)

    def _words(self, text: str) -> Words:
        words = self._piece.line.lexicon.words(with_per(text[-200:]))
        return self._page.subjects.take_names(words)[1]

    def says(self, *groups: str) -> bool:
        return any(words.has(*groups) for words in self._labels)

    @property
    def is_bounded(self) -> bool:
        is_signed = self.figure.before.rstrip("$ =").endswith(("<", ">", "≤"))
        remarks = self.figure.after.split(",()—–-")[1:]  # "15 minutes, tops"
        return self.says(*_LIMITS) or is_signed or any(each.is_a(*_LIMITS) for each in remarks)

    @property
    def is_soft(self) -> bool:
        """Whether it is a warning's figure or a count by estimate, which a real cap outweighs."""
        lead, column = self._labels[1], self._words(self._piece.column)
        titles = [] if self.says("cap") or self._is_under_caps else self._above[:1]
        is_a_tally = self.says("tally") and not (self.says("cap") or self._is_under_caps)
        return is_a_tally or any(each.has("warning") for each in (lead, column, *titles))

    @property
    def names_a_period(self) -> bool:
        return self.says(*_ANY_PERIOD)

    @property
    def _is_under_caps(self) -> bool:
        """Whether a line above speaks of caps. "Budget" heads estimates too, so it does not."""
        return any(words.without("costs").has("cap") for words in self._above)

    @property
    def _strange_words(self) -> set[str]:
        rest = [word for words in self._labels for word in words.without(*_PLAIN_WORDS).all]
        return {word for word in rest if word.isalpha()}

    @cached_property
    def loops(self) -> list[str]:
        subjects, line = self._page.subjects, self._piece.line
        for text in self._texts:
            named, _ = subjects.take_names(line.lexicon.words(text))
            if named:
                return list(dict.fromkeys(named))
        return [each for each in [subjects.of(line)] if each]

    def _unit(self) -> str:
        figure, after = self.figure, self._labels[0]
        if figure.is_share or figure.is_in_a_date or after.starts_with("per million"):
            return ""
        if figure.is_money or "$" in self._piece.column:
            return Unit.USD
        if figure.seconds and not self.says("tokens"):
            # With no other words, as in "Spend 15 minutes at most", it can only be a run's.
            is_a_runs = self.says("timeout", "run time", "execute") or not self._strange_words
            return TIME if is_a_runs and not figure.before.endswith("every ") else ""
        if after.starts_with("times") and (self.loops or self.says("execute", "loop")):
            return Unit.RUNS
        counts_something_else = after and not (after.starts_with(*_PLAIN_WORDS) or figure.is_scaled)
        noun = after[:3] if after.text.isascii() else after[:6]
        if counts_something_else:
            return _unit_in(noun)
        above = [] if self._strange_words else self._above[:1]
        unit = next(filter(None, map(_unit_in, [noun, *self._labels[1:], *above])), "")
        if unit and not (unit == Unit.USD and figure.is_scaled):
            return unit
        is_an_amount = self.is_bounded or self.says(*_ANY_PERIOD) or self._is_under_caps
        is_bare = figure.value and (figure.is_scaled or not self._strange_words)
        return Unit.TOKENS if is_an_amount and is_bare else ""

    @cached_property
    def key(self) -> str:
        """The setting that would hold it, or "" if none fits its unit and period."""
        if self.unit in (FILES, TIME):
            return self.unit
        words = next((each for each in self._labels + self._above if each.has(*_ANY_PERIOD)), None)
        is_foreign = self.figure.is_money and not self.figure.is_dollars
        if (
            words is None
            or is_foreign
            or words.has("other period")
            or re.search(r"per \d", str(words))
        ):
            return ""
        periods = {period for group, period in _PERIODS.items() if words.has(group)}
        periods |= {period for period in Period if period in words.all and period != Period.RUN}
        periods = periods or ({Period.RUN} if "run" in words.all else set())
        fitting = [
            key for key, (unit, per) in CAP_KEYS.items() if (unit, {per}) == (self.unit, periods)
        ]
        return "".join(fitting)

    def may_limit(self) -> bool:
        """Tell whether it may be a limit, and is not plainly a forecast, a record or a remark."""
        figure, (after, lead) = self.figure, self._labels[:2]
        is_in_brackets = self._earlier and "(" in figure.before + self._earlier[-1].before
        has_own_period = after.has(*_ANY_PERIOD) or lead.has(*_ANY_PERIOD)
        is_a_remark = is_in_brackets and not (has_own_period or lead.has(*_LIMITS))
        if not self.unit or is_a_remark or figure.starts_a_range:
            return False
        if self._piece.line.is_in_a_dated_entry:
            return False
        if self.unit in (FILES, TIME):
            is_given = self.says("timeout", "only", "allot")
            is_meant = self.is_bounded or is_given or self._is_under_caps
            return is_meant and not self.says("look")
        if self.unit == Unit.RUNS:
            has_period = any(each.has(*_ANY_PERIOD) for each in self._labels + self._above[:1])
            if self.says("attempts", "per run") or not (has_period or self.says("cap", "allot")):
                return False
        is_few = self.unit == Unit.TOKENS and (figure.value or _FEWEST_TOKENS) < _FEWEST_TOKENS
        return not (is_few or self._is_a_forecast())

    def _is_a_forecast(self) -> bool:
        is_capped_after = self.figure.after.has("cap") and not self.figure.after.has("bound")
        if is_capped_after or any(words.has("cap") for words in self._labels[1:]):
            return False
        column = self._words(self._piece.column)
        beside = ("estimate", "cap") if column.has("per run") else ("estimate",)
        is_beside_estimates = any(self._words(cell).has(*beside) for cell in self._piece.header)
        if column.has("estimate") or (is_beside_estimates and not column.has("per day")):
            return column.has("estimate") or not self._is_under_caps
        titles = ("estimate", "price", "costs", "observed") if self._piece.row else ("estimate",)
        is_rough = any(each.is_rough for each in (*self._earlier, self.figure))
        is_hedged = is_rough or any(
            each.without("tally").has("estimate", "price") for each in self._labels
        )
        is_titled = any(each.has(*titles) and not each.has("cap") for each in self._above[:1])
        return (is_hedged or is_titled) and not (
            self._is_under_caps or self._labels[1].has("bound")
        )

    @property
    def _is_for_a_part(self) -> bool:
        return self.says("part", "role") or self._piece.is_narrowed

    def is_certain(self) -> bool:
        """Tell whether it can only be a cap, and which."""
        line, figure = self._piece.line, self.figure
        is_hedged = any(
            each.without("tally").has("estimate", "past", "warning") for each in self._labels
        )
        if (
            self.key not in CAP_KEYS
            or not self.value
            or is_hedged
            or figure.is_rough
            or line.is_code
            or line.is_example
        ):
            return False
        is_a_condition = self.says("proviso") and not line.words.has("pause")
        if is_a_condition or self._is_for_a_part or figure.before.strip() in ("×", "x"):
            return False
        # One unknown word may be the project's own for a run. But "failed runs" are not all runs,
        # and a row that names no loop is about something else.
        is_narrower = self.unit == Unit.RUNS or _unit_in(self._words(self._piece.column))
        is_plain = len(self._strange_words) <= (0 if is_narrower else 1)
        return is_plain and (self.is_bounded or self._is_under_caps)


def _unit_in(words: Words) -> str:
    counted = words.without("per run")
    return next((unit for group, unit in _UNITS.items() if counted.has(group)), "")

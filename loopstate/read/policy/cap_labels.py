"""What a label such as `Max tokens/day` limits, for how long, and for whom."""

from __future__ import annotations

import re

from loopstate.read.page import Page
from loopstate.read.values.figures import with_per
from loopstate.read.values.levels import levels_named, without_levels

# Each is also the name of its group in the lexicon.
TOKENS = "tokens"
RUNS = "runs"
MONEY = "money"
PER_DAY = "per day"
PER_RUN = "per run"

_KNOWN = (
    TOKENS, RUNS, MONEY, PER_DAY, PER_RUN, "cap", "cap detail", "shared", "each", "all", "loop",
    "filler", "reports only", "assisted", "unattended", "key level",
)  # fmt: skip
_SCALES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6}


class Measure:
    def __init__(self, page: Page, text: str) -> None:
        lexicon = page.document.lexicon
        spaced = with_per(text[:300])
        # The "daily" of Daily Triage is no period.
        self.loop, words = page.subjects.take_name(lexicon.words(spaced))
        _, label = page.subjects.take_name(lexicon.label(spaced))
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
        self.has_other_words = bool(label.without(*_KNOWN))
        is_about_someone = bool(self.loop or self.level or self.is_shared)
        self.is_only_a_subject = is_about_someone and not (
            self.unit or self.is_cap or self.has_other_words
        )
        scale = re.search(r"\((?:in )?(k|M|thousand|million)s?\)", text)
        self.scale = 1
        if scale:
            self.scale = _SCALES[scale[1].lower()]

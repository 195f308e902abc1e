"""Figures of tokens, dollars, runs, files or time that gave no fact."""

from __future__ import annotations

import re
from math import ceil

from loopstate.model.caps import CAP_KEYS, Unit
from loopstate.model.places import Doubt, Place
from loopstate.model.policy import Loop, Policy
from loopstate.model.statements import Statement
from loopstate.read.page import Page
from loopstate.read.second_pass.advice import doubt
from loopstate.read.second_pass.figure_shape import FILES, TIME, FigureShape
from loopstate.read.syntax.pieces import TextPiece
from loopstate.read.values import spelling
from loopstate.read.values.figures import figures_in, in_digits

_UNIT_OF = {key: str(unit) for key, (unit, _) in CAP_KEYS.items()} | {FILES: FILES, TIME: TIME}
_DAILY = {"runs": "max_runs_per_day", "tokens": "daily_tokens", "usd": "daily_usd"}
_DAYS = {"per hour": 1 / 24, "per week": 7, "per month": 30, "year": 365}
_NO_SETTING = ": it has no period or currency that a setting can hold"


class UnreadLimits:
    def __init__(self, policy: Policy, said: list[Statement]) -> None:
        self._policy = policy
        stated = [each for each in said if each.key in _UNIT_OF]
        # For each setting, and for each unit: its values, and whom each was stated for.
        self._owners: dict[str, dict[float, list[str | None]]] = {}
        for each in stated:
            for kind in {each.key, _UNIT_OF[each.key]}:
                self._owners.setdefault(kind, {}).setdefault(each.value or 0, []).append(each.loop)
        self._exact = {(each.key, each.loop): each.value for each in stated if each.exact}
        self._advised: set[str] = set()

    def doubts(self, page: Page, piece: TextPiece, facts: list[Statement]) -> list[Doubt]:
        lexicon = piece.line.lexicon
        found = []
        for sentence in re.split(r"[;；。]|\. ", piece.text):
            figures = figures_in(in_digits(sentence, lexicon), lexicon)
            for index, figure in enumerate(figures):
                shape = FigureShape(page, piece, figures, index)
                if shape.may_limit() and not _was_read(shape, facts) and not self._repeats(shape):
                    lines = [each for each in piece.lines if figure.written in each.text.lower()]
                    found += self._report(shape, page.document.place([*lines, piece.line][0]))
        return found

    def _repeats(self, shape: FigureShape) -> bool:
        """Tell whether a figure only repeats, adds up or warns of the limits that were read."""
        if shape.is_soft and shape.unit in self._owners:
            return True
        values = self._owners.get(
            shape.key if shape.names_a_period else shape.key or shape.unit, {}
        )
        owners = values.get(shape.value or -1, [])
        if shape.loops:
            return set(shape.loops) <= set(owners)
        if shape.says("shared"):
            return None in owners or shape.value == sum(
                value * len(values[value]) for value in values
            )
        return bool(owners)

    def _report(self, shape: FigureShape, place: Place) -> list[Doubt]:
        key = shape.key or _DAILY[shape.unit]
        setters = self._setters(shape, key)
        ids = [each.id if isinstance(each, Loop) else None for each in setters]
        value = shape.value or 0
        if not shape.key:
            days = next((days for period, days in _DAYS.items() if shape.says(period)), 1)
            value = round(value / days, 2) if shape.unit == Unit.USD else ceil(value / days)
        stated = [self._exact[key, id] for id in ids if (key, id) in self._exact]
        if len(stated) == len(ids) and (shape.key or set(stated) == {value}):
            return []
        effect = "nothing enforces it" + ("" if shape.key else _NO_SETTING)
        if shape.is_certain() and self._enforce(shape, setters, place):
            effect = "it binds meanwhile"
        spelled = spelling.duration(value) if shape.unit == TIME else value
        what = f"the figure {re.sub('m$', 'M', shape.figure.written)} may be a limit, and {effect}"
        loops = [id for id in ids if id] or ([] if hasattr(self._policy, key) else ["NAME"])
        found = doubt("unreadable-cap", place, what, key, spelled, loops)
        if found.front_matter in self._advised:
            return []
        self._advised.add(found.front_matter)
        return [found]

    def _setters(self, shape: FigureShape, key: str) -> list[Loop | Policy]:
        """List whose setting it would be: the loops' that it names, each loop's, or the top's."""
        loops = list(self._policy.loops.values())
        if shape.loops:
            return [self._policy.loops.get(id) or self._policy.undeclared[id] for id in shape.loops]
        is_a_loops = shape.unit == Unit.RUNS or shape.says("each") or len(loops) == 1
        is_for_each = is_a_loops and not shape.says("shared") and key != FILES
        if loops and (is_for_each or not hasattr(self._policy, key)):
            return [each for each in loops if key not in each.places] or list(loops)
        return [self._policy]

    def _enforce(self, shape: FigureShape, setters: list[Loop | Policy], place: Place) -> bool:
        """Set the cap where there is none. A guess never overrules a cap that was read."""
        key, value = shape.key, shape.value or 0
        free = [each for each in setters if each.places.get(key, place) == place]
        own_caps = [getattr(each, key) or 0 for each in self._policy.loops.values()]
        is_below_a_loops = any(isinstance(each, Policy) for each in free) and any(own_caps)
        if not free or not hasattr(free[0], key) or (is_below_a_loops and max(own_caps) > value):
            return False
        for setter in free:
            setattr(setter, key, min(value, getattr(setter, key) or value))
            setter.places[key] = place
        return True


def _was_read(shape: FigureShape, facts: list[Statement]) -> bool:
    values = [shape.value]
    if shape.value and not shape.figure.is_scaled:  # its label may give the scale
        values += [shape.value * 10**3, shape.value * 10**6]
    for fact in facts:
        if fact.key == "cadence" and shape.unit == Unit.RUNS and not shape.is_bounded:
            return True
        is_another_cap = shape.key and shape.names_a_period and fact.key != shape.key
        if _UNIT_OF.get(fact.key) == shape.unit and fact.value in values and not is_another_cap:
            return True
    return False

"""Whether some words make a loop wait for a green main."""

from __future__ import annotations

from loopstate.read.lexicon.words import Words


def needs_green_main(text: Words) -> bool | None:
    """None if the words say nothing about it."""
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

"""Statements that name no loop, or only a level, as statements about the loops that they bind."""

from __future__ import annotations

from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop, Policy
from loopstate.model.statements import Rank, Statement
from loopstate.model.terms import Level
from loopstate.read.concept import Concept, Scope


def for_each_loop(concept: Concept, statements: list[Statement], policy: Policy) -> list[Statement]:
    """The loops' levels must be known by now."""
    known = policy.loops | policy.undeclared
    loops = list(policy.loops.values() or policy.undeclared.values())
    general = [each for each in statements if each.loop == EVERY_LOOP]
    found = _at_their_levels([each for each in statements if each.loop != EVERY_LOOP], known)
    unlevelled = [each for each in general if each.level is None]
    if unlevelled and _is_the_aggregate(concept, concept.prevailing(unlevelled), found, policy):
        if concept.prevailing(unlevelled).value is None:  # it overrules no cap that can be read
            unlevelled = [each for each in unlevelled if each.rank != Rank.HINT]
        found += [each.but(loop=None) for each in unlevelled]
        general = [each for each in general if each not in unlevelled]
    for statement in general[:50]:
        for loop in loops:
            if statement.level in (None, _working_level(loop)):
                is_its_own = len(policy.loops) == 1 and statement.level is None
                keeps_rank = is_its_own or statement.rank == Rank.DOUBTED
                rank = Rank.HINT
                if keeps_rank:
                    rank = statement.rank
                found.append(statement.but(loop=loop.id, rank=rank))
    return found


def _working_level(loop: Loop) -> Level:
    if loop.level:
        return max(loop.level, Level.L1)
    if loop.only_reports:
        return Level.L1
    return Level.L2


def _at_their_levels(statements: list[Statement], loops: dict[str, Loop]) -> list[Statement]:
    """Of `50k (L1) / 200k (L2)`, the figure for the loop's level, or else both."""
    matched = set()
    for each in statements:
        if each.loop in loops and each.level == _working_level(loops[each.loop]):
            matched.add(each.loop)
    kept = []
    for each in statements:
        if each.loop not in matched or each.level in (None, _working_level(loops[each.loop])):
            kept.append(each)
    return kept


def _is_the_aggregate(
    concept: Concept, general: Statement, others: list[Statement], policy: Policy
) -> bool:
    """A lone cap is for all loops together, unless their own caps show it to be a default."""
    if concept.scope != Scope.BOTH or len(policy.loops) < 2 or general.rank == Rank.HINT:
        return False
    aggregates = [each.value for each in others if each.loop is None]
    if aggregates:  # unless it only repeats that one, or has no figure
        return general.value is None or general.value in aggregates
    own = {each.loop: each.value for each in others if each.loop in policy.loops}
    if general.value is None:
        return len(own) < len(policy.loops)
    if any(value is not None and value > general.value for value in own.values()):
        return False
    return len(own) < len(policy.loops) or general.value not in own.values()

"""The policy files, merged: front matter outranks prose, and otherwise the stricter value holds."""

from __future__ import annotations

import posixpath

from loopstate.model.caps import CAP_KEYS, Unit
from loopstate.model.names import GATE_FILE, PRIORITY_STACK, is_policy_file, loop_id
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop, Policy
from loopstate.model.statements import Rank, Schedule, Statement
from loopstate.model.terms import Level
from loopstate.read.concept import Concept, Merge, Scope
from loopstate.read.policy.deny_rules import deny_rule
from loopstate.read.policy.hours import NAMED_WINDOW
from loopstate.read.registry import BY_KEY, CONCEPTS

# A loop's own value of these replaces the top's, so its prose must not outrank front matter.
_REPLACED = ("may_edit", "max_files")


def merge(policy: Policy, said: list[Statement]) -> list[Statement]:
    """Set the policy's values, and return the statements with those in force marked."""
    by_key: dict[str, list[Statement]] = {}
    for statement in said:
        by_key.setdefault(statement.key, []).append(statement)
    for concept in CONCEPTS:  # in which the level comes before the caps that depend on it
        if concept.key in by_key and concept.merge != Merge.ALL:
            by_key[concept.key] = for_each_loop(concept, by_key[concept.key], policy)
            _settle(policy, concept, by_key[concept.key])
    loops = policy.loops | policy.undeclared
    for loop in loops.values():
        loop.after = [policy.resolve(name) for name in loop.after]
    _apply_hours(policy, by_key)
    _apply_aliases(policy, by_key.get("aliases", []))
    _apply_priority(policy, by_key.get("priority", []))
    _apply_denylist(policy, by_key.get("denylist", []))
    _apply_gate_file(policy, said)
    return [statement for statements in by_key.values() for statement in statements]


def _settle(policy: Policy, concept: Concept, statements: list[Statement]) -> None:
    loops = policy.loops | policy.undeclared
    by_loop: dict[str | None, list[Statement]] = {}
    for statement in statements:
        by_loop.setdefault(statement.loop, []).append(statement)
    for id, rivals in by_loop.items():
        record: Policy | Loop | None = policy
        if id is not None:
            record = loops.get(id)
        if record is None or (id is None and concept.scope == Scope.LOOP):
            continue
        winner = concept.prevailing(rivals)
        winner.in_force = True
        record.places[concept.key] = winner.place
        if isinstance(winner.value, Schedule):
            assert isinstance(record, Loop)
            record.cadence, record.cadence_text = winner.value.cadence, winner.value.text
        else:
            setattr(record, concept.key, winner.value)
        is_known = id is None or id in policy.loops or not policy.loops
        if winner.doubt and is_known:
            policy.problems.append(concept.doubt(winner))


def _apply_hours(policy: Policy, by_key: dict[str, list[Statement]]) -> None:
    loops = policy.loops | policy.undeclared
    keep_usual_hours = set()
    # Hours in the prose hold even when front matter overrides the cadence beside them.
    for statement in sorted(by_key.get("cadence", []), key=lambda each: not each.in_force):
        loop = loops.get(statement.loop or "")
        schedule: Schedule = statement.value
        if loop is None or (statement.rank == Rank.HINT and not statement.in_force):
            continue
        if schedule.window and not loop.active_hours:
            loop.active_hours = schedule.window
            loop.places["active_hours"] = statement.place
        if schedule.window_name and not loop.window_name:
            loop.window_name = schedule.window_name
            if schedule.keeps_usual_hours:
                keep_usual_hours.add(loop.id)
    for loop in loops.values():
        has_own_time = loop.cadence is not None and loop.cadence.timed
        # Hours that no loop refers to are meant for all that have no time of their own.
        is_bound_anyway = not (keep_usual_hours or loop.window_name or has_own_time)
        if loop.id in keep_usual_hours or is_bound_anyway:
            defined = [each for each in by_key.get("active_hours", []) if each.loop is None]
        else:
            defined = by_key.get(f"{NAMED_WINDOW}{loop.window_name}", [])
        if defined and not loop.active_hours:
            winner = BY_KEY["active_hours"].prevailing(defined)
            loop.active_hours = winner.value
            loop.places.setdefault("active_hours", winner.place)


def _apply_aliases(policy: Policy, statements: list[Statement]) -> None:
    for statement in statements:
        loop = policy.loops.get(statement.loop or "")
        if loop is None:
            continue
        statement.in_force = True
        loop.places.setdefault("aliases", statement.place)
        for alias in statement.value:
            if loop_id(alias) not in policy.loops and alias not in loop.aliases:
                loop.aliases.append(alias)
                policy.aliases.setdefault(loop_id(alias), loop.id)


def _apply_priority(policy: Policy, statements: list[Statement]) -> None:
    known = policy.loops | policy.undeclared
    names = []
    for statement in sorted(statements, key=lambda each: -each.rank):
        ids = [policy.resolve_loosely(name) for name in statement.value]
        if any(id in known for id in ids):
            policy.places.setdefault("priority", statement.place)
        names += ids
    policy.priority = [id for id in dict.fromkeys([*names, *PRIORITY_STACK, *known]) if id in known]


def _apply_denylist(policy: Policy, statements: list[Statement]) -> None:
    for statement in statements:
        rule = deny_rule(statement.value, statement.place, policy.problems)
        folder = posixpath.dirname(statement.place.path)
        if folder and is_policy_file(statement.place.path):
            # Its author may have meant it from that folder or from the root, so both are denied.
            from_folder = f"{folder}/{statement.value.lstrip('!')}"
            rule.forms += deny_rule(from_folder, statement.place, []).forms
        policy.denylist.append(rule)


def _apply_gate_file(policy: Policy, said: list[Statement]) -> None:
    for statement in said:
        if statement.place.path.lower() != GATE_FILE:
            continue
        if statement.key == "max_files":
            statement.in_force = True
            policy.gate_max_files = statement.value
            policy.places["gate_max_files"] = statement.place
        elif statement.key == "auto_merge_allowlist":
            statement.in_force = True
            policy.gate_allowlist = statement.value


def for_each_loop(concept: Concept, statements: list[Statement], policy: Policy) -> list[Statement]:
    """Turn what is said of every loop into statements about each, or about all together.

    The loops' levels must be known by now.
    """
    known = policy.loops | policy.undeclared
    loops = list(policy.loops.values() or policy.undeclared.values())
    general = [each for each in statements if each.loop == EVERY_LOOP]
    if concept.key in _REPLACED and any(each.exact and not each.loop for each in statements):
        statements = [each for each in statements if each.exact or not each.loop]
    found = _at_their_levels([each for each in statements if each.loop != EVERY_LOOP], known)
    unlevelled = [each for each in general if each.level is None]
    if unlevelled and _is_the_aggregate(concept, concept.prevailing(unlevelled), found, policy):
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
    """Keep, of `50k (L1) / 200k (L2)`, the figure for the loop's level, or else both."""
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
    """Tell whether a lone cap is for all loops together.

    It is, unless their own caps show it to be a default.
    """
    if concept.scope != Scope.BOTH or len(policy.loops) < 2 or general.rank == Rank.HINT:
        return False
    if concept.key in CAP_KEYS and CAP_KEYS[concept.key][0] == Unit.RUNS:
        return False  # a count of runs follows from one loop's schedule
    aggregates = [each.value for each in others if each.loop is None]
    if aggregates:  # unless it only repeats that one
        return general.value in aggregates
    own = {each.loop: each.value for each in others if each.loop in policy.loops}
    if any(value is not None and value > general.value for value in own.values()):
        return False
    return len(own) < len(policy.loops) or general.value not in own.values()

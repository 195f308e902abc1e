"""What a situation gives a person to do. Each function returns all the notices of one kind."""

from __future__ import annotations

from loopstate.decide import breaker, conflicts
from loopstate.decide.situation import Situation, Trip
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.places import Problem


def of_breakers(situation: Situation, checkout: str) -> list[Notice]:
    """List the notices of the open breakers.

    One problem can trip several breakers, and is told once.
    """
    trips = breaker.all_open(situation)
    failing = {trip.loop for trip in trips if trip.trial_at}
    by_key: dict[str, list[Trip]] = {}
    for trip in trips:
        if trip.trial_at or trip.loop not in failing:
            by_key.setdefault(trip.shared_cause or trip.target or trip.key, []).append(trip)
    found = [_of_trips(situation, key, same, checkout) for key, same in by_key.items()]
    for run in breaker.not_starting(situation):
        if run.loop not in failing:  # it has the key of the breaker that it would become
            text = f"{run.loop} cannot start: {run.error.rstrip('.')}."
            step = "Mend that. If a PATH is out of date, run `service add` or `export` again."
            found.append(
                Notice(ItemKind.BREAKER, f"{run.loop} keeps failing", text, step, run.loop)
            )
    return found


def _of_trips(situation: Situation, key: str, trips: list[Trip], checkout: str) -> Notice:
    first = trips[0]
    loops = list(dict.fromkeys(trip.loop for trip in trips if trip.loop != EVERY_LOOP))
    notice = Notice(ItemKind.BREAKER, key, "", loop=loops[0] if loops else "")
    notice.text = f"{', '.join(loops) or 'Every loop'}: the breaker is open: {first.message}."
    resume = "loopstate resume"
    if len(loops) == 1 and notice.loop in situation.policy.loops:
        resume += f" {notice.loop}"
    notice.step = f"Mend the cause, then run `{resume}`."
    if first.lease:
        notice.step = f"See `loopstate log --show {first.lease}`. {notice.step}"
    if first.trial_at:
        notice.step += " A good trial run closes it too."
    if first.is_from_a_file:
        notice.seen_in = checkout
    return notice


def of_collisions(situation: Situation, checkout: str) -> list[Notice]:
    found = []
    for collision in conflicts.standing_collisions(situation, situation.project.written):
        high, low = collision.high, collision.low
        notice = Notice(
            ItemKind.COLLISION,
            key=f"{high.holder} {low.holder} {sorted(high.things + low.things)}",
            text=f"{high.holder} and {low.holder} both claim {collision.shared}.",
            step="Remove one of the two claims.",
            loop=low.holder,
            seen_in=checkout,
        )
        found.append(notice)
    return found


def of_damage(situation: Situation, checkout: str) -> list[Notice]:
    """List a notice for each file that stops a loop, by its first problem."""
    by_path: dict[str, Notice] = {}
    for problem, loop in _what_stops_loops(situation):
        stopped = f"{loop} cannot run" if loop else "No loop can run"
        notice = Notice(
            ItemKind.DAMAGE,
            key=problem.place.path,
            text=f"{stopped}: {problem.place}: {problem.message.rstrip('.')}.",
            step="Mend the file. `loopstate lint` shows all that is wrong with it.",
            loop=loop,
            place=problem.place,
            seen_in=checkout,
        )
        by_path.setdefault(problem.place.path, notice)
    return [*by_path.values(), *_of_the_machines_damage(situation, checkout)]


def _of_the_machines_damage(situation: Situation, checkout: str) -> list[Notice]:
    settings = situation.machine.settings
    if not settings.damage:
        return []
    text, place = (
        f"No listed repository's loops can run: {settings.complaint}.",
        settings.damage.place,
    )
    return [
        Notice(ItemKind.DAMAGE, place.path, text, "Mend the file.", place=place, seen_in=checkout)
    ]


def _what_stops_loops(situation: Situation) -> list[tuple[Problem, str]]:
    """List each problem with the loop that it stops, or with "" if it stops them all."""
    found = [(problem, "") for problem in situation.project.damage]
    if situation.history.damage:
        found.append((situation.history.damage, ""))
    for doubt in situation.project.doubts:
        loop = situation.policy.loops.get(doubt.loop or "")
        if doubt.key in ("paused", "enabled") and (loop or doubt.loop == EVERY_LOOP):
            found.append((doubt, loop.id if loop else ""))
        if doubt.key == "cadence" and loop and loop.can_be_started and not loop.cadence:
            found.append((doubt, loop.id))
    return found

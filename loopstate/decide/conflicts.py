"""Claims against claims: collisions, the waiting line, a red main, and cooldown."""

from __future__ import annotations

from loopstate.decide.situation import DEFER, SKIP, Refusal, Situation
from loopstate.model.claims import WRITTEN, Claim, candidate_pairs, overlap
from loopstate.model.clock import DAY, HOUR, MINUTE, span
from loopstate.model.ledger import Lease, Wait
from loopstate.model.names import CI_SWEEPER
from loopstate.model.policy import Loop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

RETRY = 5 * MINUTE
RED_MAIN_WAIT = 2 * HOUR


def blockers(s: Situation, asked: Claim) -> list[tuple[Claim, str]]:
    """Others' claims that stand in the way, each with what it shares with the request."""
    others = binding(s, asked.holder) if asked.things else []
    return [(held, shared) for held in others if (shared := overlap(asked, held, s.links))]


def binding(s: Situation, holder: str) -> list[Claim]:
    """Others' claims, less what this loop has in writing too and wins by its priority."""
    own = [claim for claim in s.project.written if claim.holder == holder]

    def contested(part: Claim) -> bool:
        return any(overlap(claim, part, s.links) for claim in own)

    def left_of(held: Claim) -> Claim:
        targets = [target for target in held.targets if not contested(Claim(targets=[target]))]
        return held.but(
            targets=targets, paths=[p for p in held.paths if not contested(Claim(paths=[p]))]
        )

    return [
        left_of(held)
        if own and held.kind == WRITTEN and s.policy.rank(holder) < s.policy.rank(held.holder)
        else held
        for held in s.claims
        if held.holder != holder
    ]


def standing_collisions(s: Situation, claims: list[Claim]) -> Iterator[tuple[Claim, Claim, str]]:
    """Each pair that collides: the higher-priority side, the lower, and what they share."""
    ranked = sorted(claims, key=lambda claim: s.policy.rank(claim.holder))
    for high, low in candidate_pairs(ranked, s.links):
        if high.holder != low.holder and (shared := overlap(high, low, s.links)):
            yield high, low, shared


def whereabouts(s: Situation, claim: Claim) -> str:
    loop = s.policy.loops.get(claim.holder)
    if claim.kind == WRITTEN:
        return f"claimed at {claim.place}; it holds until that line is removed"
    since = f"since {s.when(claim.since)}, " if claim.since else ""
    until = f"until {s.when(claim.expires)} at the latest" if claim.expires else "until it unlocks"
    where = claim.place or (f"{claim.kind} {claim.number}" if isinstance(claim, Lease) else "")
    mirrored = loop and any(n.mirror and n.path == loop.notes_file for n in s.project.notes)
    return f"{since}{until} ({loop.notes_file + ':2' if loop and mirrored else where})"


def collision(s: Situation, asked: Claim) -> Refusal | None:
    if not (found := blockers(s, asked)):
        return None
    held, shared = found[0]
    holders = list(dict.fromkeys(claim.holder for claim, _ in found))
    message = f"{shared} is held by {held.holder}\n{whereabouts(s, held)}"
    if all(s.policy.rank(asked.holder) < s.policy.rank(holder) for holder in holders):
        retry = min(s.now + RETRY, (held.expires or s.now + RETRY) + s.skew)
        return Refusal(DEFER, "collision", message, retry, holders)
    return Refusal(SKIP, "collision", message, None, holders)


def ahead_in_line(s: Situation, asked: Claim) -> list[tuple[Wait, str]]:
    """The waiters that come first: by priority, then by arrival."""
    waits = s.waits
    own = (w.since for w in waits if w.holder == asked.holder and overlap(asked, w, s.links))
    turn = (s.policy.rank(asked.holder), next(own, None) or float("inf"))
    held = [claim for claim in s.claims if claim.holder == asked.holder] if waits else []
    return [
        (wait, shared)
        for wait in waits
        if wait.holder != asked.holder
        and (s.policy.rank(wait.holder), wait.since or 0) < turn
        and (shared := overlap(asked, wait, s.links))
        # One that waits for the asker gains nothing if the asker is held up.
        and not any(overlap(wait, claim, s.links) for claim in held)
    ]


def outranked(s: Situation, asked: Claim) -> Refusal | None:
    if not (ahead := ahead_in_line(s, asked)):
        return None
    wait, shared = ahead[0]
    until = wait.expires or s.now + RETRY
    message = (
        f"{wait.holder} is ahead in line for {shared}\nit keeps its place until {s.when(until)}"
    )
    holders = list(dict.fromkeys(wait.holder for wait, _ in ahead))
    return Refusal(DEFER, "priority", message, min(until, s.now + RETRY), holders)


def wait_cycle(s: Situation, asked: Claim) -> list[str] | None:
    """The owners that would wait for each other for ever, if this request waited too."""
    wanted: dict[str, Claim] = {w.holder: w for w in s.waits if w.token or w.place}
    wanted[asked.holder] = asked
    trails, seen = [[asked.holder]], set()
    for trail in trails:
        want = wanted[trail[-1]]
        for claim, _ in (*blockers(s, want), *ahead_in_line(s, want)):
            if claim.holder == asked.holder:
                return [*trail, asked.holder]
            if claim.holder in wanted and claim.holder not in seen:
                seen.add(claim.holder)
                trails.append([*trail, claim.holder])
    return None


def needs_green_main(loop: Loop, acts: bool) -> bool:
    by_default = acts and loop.id in ("dependency-sweeper", "post-merge-cleanup")
    return by_default if loop.needs_green_main is None else loop.needs_green_main


def main_red(s: Situation, loop: Loop, acts: bool) -> Refusal | None:
    if not needs_green_main(loop, acts):
        return None
    main, (state, place) = Claim(targets=sorted(s.policy.main_names)), s.project.main_ci
    repairs = [
        c for c in s.claims if c.holder == CI_SWEEPER != loop.id and overlap(main, c, s.links)
    ]
    if repairs:
        message = f"{CI_SWEEPER} holds main\n{whereabouts(s, repairs[0])}"
    elif state == "red":
        message = f"main is red ({place or 'says GitHub'})"
    else:
        return None
    retry = s.now + RED_MAIN_WAIT
    message += f"\nit needs a green main; try again at {s.when(retry)}"
    return Refusal(DEFER, "main-red", message, retry, [CI_SWEEPER] if repairs else [])


def cooldown(s: Situation, asked: Claim) -> Refusal | None:
    period = s.policy.branch_cooldown
    changes = [
        (end, loop, target)
        for target in asked.targets
        for end, loop, _ in s.history.attempts_at(s.links.names(target))
        if loop != asked.holder and s.now - period < end <= s.now + period
    ]
    if not changes or not period:
        return None
    end, loop, target = max(changes)
    message = f"{loop} changed {s.links.describe(target)} at {s.when(end)}"
    message += f"\na branch rests for {span(period)}, until {s.when(end + period)}"
    return Refusal(DEFER, "cooldown", message, end + period, [loop])


def stale_claims(s: Situation) -> Iterator[tuple[Claim, str]]:
    """Written claims that have outlived their runs, each with a sentence that says so."""
    for claim in s.project.written:
        loop, runs = s.policy.loops.get(claim.holder), s.history.past(claim.holder, s.now)
        life = max(2 * loop.cadence.every, 4 * HOUR) if loop and loop.cadence else DAY
        age = s.now - (claim.since or (runs[-1].end if runs else s.now))
        if age > life:
            what = f"{claim.holder} has claimed {', '.join(claim.things)} for {span(age)}"
            yield claim, f"{what}; remove the claim if its work is over"

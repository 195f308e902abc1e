"""Which of a pre-flight's candidates a loop gets, and what is remembered of it afterwards."""

from __future__ import annotations

from loopstate.decide import awaiting, breaker, conflicts, granting, slots, table
from loopstate.decide.situation import Choice, LogEntry, Refusal, Request, Situation
from loopstate.model.candidates import MAX_CANDIDATES, Candidate, Survey
from loopstate.model.claims import Claim, Comparison
from loopstate.model.ledger import Lease, Mark
from loopstate.model.policy import Loop
from loopstate.model.runs import UNFINISHED
from loopstate.model.terms import Mode, Outcome, Reason, Verdict, Watch

MAX_MARKS = 2 * MAX_CANDIDATES  # of one loop
_UNSEEN = Mark()


def choose(
    situation: Situation, loop: Loop, request: Request, survey: Survey, marks: dict[str, Mark]
) -> Choice:
    """Choose the candidate with work that was served longest ago, and that the gate would allow."""
    acts = granting.mode_for(situation, loop) == Mode.ACT
    with_work = []
    answers = []
    is_manual = request.manual
    for candidate in _asked_about(situation, loop, request, survey.candidates):
        has_work = _has_work(candidate, marks.get(candidate.key, _UNSEEN), acts)
        proposal = awaiting.answer_to(situation, loop, candidate)
        if proposal:
            answers.append(proposal)
            is_manual = is_manual and not has_work  # it passes over `no-work`, and not this
        elif has_work:
            with_work.append(candidate)
    refused: list[Choice] = []
    for group in _in_turn(situation, loop, with_work, marks, acts):
        choice = _judged(situation, loop, _request_for(request, group, acts))
        if not choice.refusal:
            return choice.but(passed_over=refused)
        refused.append(choice)
    if survey.lacks_targets and not request.manual:
        message = "; ".join(survey.troubles)
        retry_at = situation.now + conflicts.RETRY
        refusal = Refusal(Verdict.DEFER, Reason.NO_ANSWER, message, retry_at)
        return Choice(request, refusal, passed_over=refused)
    # A red spell lasts until main is seen to be green, also while GitHub gives no answer.
    for_red_main = awaiting.answer_to(situation, loop, Candidate(Watch.MAIN_RED))
    if survey.troubles and for_red_main:
        answers.append(for_red_main)
    elif survey.troubles or survey.is_partial or (is_manual and not refused):
        return _judged(situation, loop, request).but(passed_over=refused)
    if answers and not refused:
        return Choice(request, awaiting.for_answered_work(situation, loop, request, answers[-1]))
    if not refused:
        return Choice(request, _no_work(situation, loop, request, survey))
    deferred = [each for each in refused if each.refusal and each.refusal.verdict == Verdict.DEFER]
    return (deferred or refused)[0].but(passed_over=refused)


def finds_main_green(loop: Loop, survey: Survey) -> bool:
    """Say whether a survey looked for a red main, had an answer, and found none."""
    is_watched = any(condition.watch == Watch.MAIN_RED for condition in loop.when)
    is_red = any(candidate.key == Watch.MAIN_RED for candidate in survey.candidates)
    return is_watched and not is_red and not survey.troubles


def _judged(situation: Situation, loop: Loop, request: Request) -> Choice:
    return Choice(request, table.for_the_claim(situation, loop, request))


def _asked_about(
    situation: Situation, loop: Loop, request: Request, candidates: list[Candidate]
) -> list[Candidate]:
    """Keep the candidates that a request is about.

    A caller that names targets of its own is given no others, unless it offers them.
    """
    named = [target for target in request.claim.targets if target not in loop.targets]
    if not named or request.picks:
        return candidates
    names = situation.links.names_of_all(named)
    return [
        candidate
        for candidate in candidates
        if not candidate.target or not names.isdisjoint(map(str.casefold, candidate.targets))
    ]


def _has_work(candidate: Candidate, mark: Mark, acts: bool) -> bool:
    if candidate.is_stale:
        return False
    if not candidate.fingerprint or (acts and mark.only_reported):
        return True
    if candidate.is_echo and mark.was_echo:  # or a loop that always commits would never rest
        return False
    return candidate.fingerprint != mark.fingerprint


def _in_turn(
    situation: Situation,
    loop: Loop,
    candidates: list[Candidate],
    marks: dict[str, Mark],
    acts: bool,
) -> list[list[Candidate]]:
    """Group the candidates by target, with the group that was served longest ago first.

    One run serves all that is news about a target.
    """
    groups: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault(candidate.target.casefold(), []).append(candidate)

    def last_turn(group: list[Candidate]) -> int:
        return max(marks.get(candidate.key, _UNSEEN).turn for candidate in group)

    in_turn = sorted(groups.values(), key=last_turn)
    if not acts:
        return in_turn
    return _without_like_refusals(situation, loop, in_turn)


def _without_like_refusals(
    situation: Situation, loop: Loop, groups: list[list[Candidate]]
) -> list[list[Candidate]]:
    """Drop the groups that others hold, but for the first, which explains a refusal.

    The same goes for those whose attempts are used up. That spares comparing each candidate with
    each claim, and with each count of attempts.
    """
    all_held = Claim()
    for claim in conflicts.binding(situation, loop.id):
        all_held.targets += claim.targets
        all_held.paths += claim.paths
    held = Comparison(all_held, situation.links)
    used_up = breaker.targets_used_up(situation)
    kept = []
    explained = set()
    for group in groups:
        asked = Claim(loop.id, group[0].targets, group[0].paths)
        reason = None
        if not used_up.isdisjoint(situation.links.names_of_all(asked.targets)):
            reason = Reason.BREAKER
        elif held.shared_with(asked):
            reason = Reason.COLLISION
        if reason not in explained:
            kept.append(group)
        if reason:
            explained.add(reason)
    return kept


def _request_for(request: Request, group: list[Candidate], acts: bool) -> Request:
    """Add a group's targets and paths to a request.

    A loop that only reports is told its target, and claims nothing.
    """
    targets = list(request.claim.targets)
    paths = list(request.claim.paths)
    serves = {}
    for candidate in group:
        serves[candidate.key] = Mark(
            fingerprint=candidate.fingerprint,
            commits=candidate.commits,
            was_echo=candidate.is_echo,
            only_reported=not acts,
        )
        if acts:
            targets += candidate.targets
            paths += candidate.paths
    claim = Claim(request.claim.holder, list(dict.fromkeys(targets)), list(dict.fromkeys(paths)))
    return request.but(claim=claim, target=group[0].target, serves=serves)


def _no_work(situation: Situation, loop: Loop, request: Request, survey: Survey) -> Refusal:
    message = f"there is no work: {', and '.join(dict.fromkeys(survey.quiet))}"
    slot = slots.slot_for(situation, loop, request)
    following = slots.following(situation, loop, request)
    if following:
        message += f"\nits next slot is at {situation.when(following)}"
    return Refusal(Verdict.SKIP, Reason.NO_WORK, message, retry_at=following, slot=slot)


def marks_at_start(marks: dict[str, Mark], lease: Lease) -> dict[str, Mark]:
    """Mark the candidates that a new run serves as having had their turn.

    A candidate has had its turn however the run ends, so that a bad one holds up no other.
    """
    marks = dict(marks)
    for key in lease.serves:
        marks[key] = marks.get(key, _UNSEEN).but(turn=lease.number)
    latest = sorted(marks, key=lambda key: marks[key].turn)[-MAX_MARKS:]
    return {key: marks[key] for key in latest}


def marks_at_end(marks: dict[str, Mark], lease: Lease, entry: LogEntry) -> dict[str, Mark]:
    """Mark what an ended run has dealt with.

    What was seen before the run is marked, so whatever came during it is still news.
    """
    marks = dict(marks)
    run = entry.run
    for key, seen in lease.serves.items():
        before = marks.get(key, _UNSEEN)
        is_done = run.kind not in (Outcome.FAILED, Outcome.RATE_LIMITED, *UNFINISHED)
        # A crash looks just like `check && agent` with a silent agent, so one retry is all.
        has_lapsed = run.kind == Outcome.UNREPORTED and run.reason == Reason.EXPIRED
        if is_done or (has_lapsed and before.lapsed_at == seen.fingerprint):
            # A run that only reports commits nothing, so any commit in its checkout is a person's.
            own_commits = [] if seen.only_reported else entry.commits
            marks[key] = seen.but(turn=lease.number, own_commits=own_commits)
        elif has_lapsed:
            marks[key] = before.but(lapsed_at=seen.fingerprint)
    return marks

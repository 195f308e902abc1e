"""The guard's rules: may this loop make this change?"""

from __future__ import annotations

from loopstate import globs
from loopstate.decide import budget, conflicts, leases, pauses
from loopstate.decide.editable import Editable
from loopstate.decide.situation import Situation
from loopstate.globs.denylist import denies
from loopstate.globs.overlap import GlobSet
from loopstate.model.claims import Claim
from loopstate.model.ledger import Lease
from loopstate.model.names import (
    ATTEMPTS_FILE,
    LOG_FILE,
    STATE_FILE,
    is_agent_setting,
    is_policy_file,
)
from loopstate.model.places import Place
from loopstate.model.policy import Loop, Policy
from loopstate.model.record import Record
from loopstate.model.terms import Level, Mode, Reason


class RemovedPause(Record):
    loop: str
    place: Place
    ids: list[str]  # by which the ledger knows it, if `resume` has lifted it


class Change(Record):
    paths: list[str] = []
    leads_to: dict[str, list[str]] = {}  # for a link, or a path through one: where it ends up
    branches: list[str] = []
    pushed: bool = False  # then a branch counts even if only notes change, or nothing does
    moves_remote_main: bool = False
    auto_merge: bool = False
    removed_pauses: list[RemovedPause] = []


class Violation(Record):
    reason: Reason
    message: str
    path: str | None = None


class Restriction(Record):
    """Why a loop may change nothing but its notes."""

    reason: Reason
    why: str


def judge(
    situation: Situation, loop: Loop, number: int | None, change: Change, agent_settings: list[str]
) -> list[Violation]:
    found = []
    lease = leases.valid(situation, loop.id, number)
    if number is not None and not lease:
        why = leases.why_ended(situation, loop.id, number)
        found.append(Violation(Reason.LEASE, f"{why}; stop, and ask the gate again"))
    if lease and lease.is_try and change.pushed:
        found.append(Violation(Reason.POLICY, "this run is a try, so it may push nothing"))
    rules = _PathRules(situation, loop, lease, agent_settings)
    for path in change.paths:
        violation = rules.judge(path, change.leads_to.get(path, []))
        if violation:
            found.append(violation)
    work = [path for path in change.paths if not rules.is_note(path)]
    if work or change.pushed:
        for blocker in conflicts.blockers(situation, Claim(loop.id, change.branches)):
            found.append(_held(situation, blocker.claim, blocker.shared))
    found += _lifts_a_pause(situation, change.removed_pauses)
    found += _too_many_files(situation.policy, loop, change.paths, work)
    if change.moves_remote_main and loop.level == Level.L2:
        found += _needs_l3(situation.policy, loop, change.paths)
    if change.auto_merge:
        found += _off_the_allowlist(situation.policy, change.paths, work)
    return found


class _PathRules:
    """What one loop may not touch, arranged so that thousands of paths are quick to judge."""

    def __init__(
        self, situation: Situation, loop: Loop, lease: Lease | None, agent_settings: list[str]
    ) -> None:
        self._agent_settings = agent_settings
        self._situation = situation
        self._restriction = _restriction(situation, loop, lease)
        self._editable = Editable(situation.policy, loop)
        own_notes = (loop.notes_file, STATE_FILE, LOG_FILE, ATTEMPTS_FILE)
        self._notes = {name.lower() for name in own_notes}
        self._linked = {path.lower() for path in situation.policy.linked_files}
        for each in situation.policy.loops.values():
            if each.prompt_file:
                self._linked.add(each.prompt_file.lower())
        self._held: list[tuple[str, Claim]] = []
        for claim in conflicts.binding(situation, loop.id):
            self._held += [(glob, claim) for glob in claim.paths]
        self._held_globs = GlobSet([glob for glob, _ in self._held])

    def is_note(self, path: str) -> bool:
        return path.lower() in self._notes

    def judge(self, path: str, destinations: list[str]) -> Violation | None:
        for real in (path, *destinations):
            subject = path if real == path else f"{path} leads to {real}, which"
            violation = self._judge_real_path(real, subject)
            if violation:
                return violation.but(path=path)
        return None

    def _judge_real_path(self, path: str, subject: str) -> Violation | None:
        rule = denies(self._situation.policy.denylist, path)
        if rule:
            message = f"{subject} is on the denylist, as {rule.text} ({rule.place})"
            return Violation(Reason.DENYLIST, message)
        is_gits_own = ".git" in path.lower().split("/")
        if is_gits_own or is_agent_setting(path, self._agent_settings) or self._is_policy(path):
            message = f"{subject} is a policy file; only a person may change it"
            return Violation(Reason.POLICY, message)
        if path.startswith("/") or self.is_note(path):  # the first lies outside the repository
            return None
        if self._restriction:
            message = f"{subject} is not its notes or the log, and {self._restriction.why}"
            return Violation(self._restriction.reason, message)
        if self._editable.bars_path(path):
            return Violation(Reason.OUTSIDE_PATHS, self._editable.complaint(subject))
        claim = self._claim_on(path)
        if claim:
            return _held(self._situation, claim, subject)
        return None

    def _is_policy(self, path: str) -> bool:
        return not path.startswith("/") and (is_policy_file(path) or path.lower() in self._linked)

    def _claim_on(self, path: str) -> Claim | None:
        for number in self._held_globs.near_path(path):
            glob, claim = self._held[number]
            if globs.covers(glob, path):
                return claim
        return None


def _restriction(situation: Situation, loop: Loop, lease: Lease | None) -> Restriction | None:
    pause = pauses.refusal(situation, loop)
    if pause:
        return Restriction(Reason.PAUSED, pause.headline)
    if lease and not loop.only_reports:  # a run keeps the mode that it started in
        if lease.mode == Mode.ACT:
            return None
        return Restriction(Reason.REPORT_ONLY, "this run may only report")
    why = budget.why_report_only(situation, loop)
    if why:
        return Restriction(Reason.REPORT_ONLY, why)
    return None


def _held(situation: Situation, claim: Claim, subject: str) -> Violation:
    message = f"{subject} is held by {claim.holder}, {conflicts.whereabouts(situation, claim)}"
    return Violation(Reason.COLLISION, message)


def _lifts_a_pause(situation: Situation, removed: list[RemovedPause]) -> list[Violation]:
    """List a violation for each pause that a change would end.

    After a person's `resume`, the removal is only tidying up.
    """
    found = []
    for pause in removed:
        was_resumed = any(id in situation.ledger.lifted_pauses for id in pause.ids)
        if not was_resumed or pause.loop in pauses.paused_scopes(situation):
            message = (
                f"this removes the pause at {pause.place}; only a person may end a pause, "
                "so put that line back"
            )
            found.append(Violation(Reason.POLICY, message, pause.place.path))
    return found


def _too_many_files(
    policy: Policy, loop: Loop, paths: list[str], work: list[str]
) -> list[Violation]:
    """List a violation if more files change than a limit allows.

    loop-gate makes no exception for a loop's notes, so the settings in its file make none.
    """
    setter = policy.setter_of("max_files", loop)
    for limit, place, counted in (
        (policy.gate_max_files, policy.places.get("gate_max_files"), paths),
        (setter.max_files, setter.places.get("max_files"), work),
    ):
        if limit is not None and len(counted) > limit:
            message = f"{len(counted)} files change, and the limit is {limit} ({place})"
            return [Violation(Reason.MAX_FILES, message)]
    return []


def _needs_l3(policy: Policy, loop: Loop, paths: list[str]) -> list[Violation]:
    """List a violation if a loop that may only propose would publish more than it is trusted to."""
    notes = {name.lower() for name in policy.own_files}
    work = [path for path in paths if path.lower() not in notes]
    refused = sorted(_not_on(policy.auto_merge_allowlist, work))
    if not refused:
        return []
    message = (
        f"this puts {refused[0]} on the remote's main, and {loop.id} is L2 "
        f"({loop.place('level')}), so it may only propose; leave the commits on their branch"
    )
    return [Violation(Reason.LEVEL, message, refused[0])]


def _off_the_allowlist(policy: Policy, paths: list[str], work: list[str]) -> list[Violation]:
    refused = _not_on(policy.auto_merge_allowlist, work)
    if policy.gate_allowlist is not None:
        refused |= _not_on(policy.gate_allowlist, paths)
    found = []
    for path in paths:
        if path in refused:
            message = f"{path} is not on the auto-merge allowlist"
            found.append(Violation(Reason.ALLOWLIST, message, path))
    return found


def _not_on(allowlist: list[str], paths: list[str]) -> set[str]:
    from loopstate.globs.minimatch.paths import surely_matches

    return {path for path in paths if not any(surely_matches(glob, path) for glob in allowlist)}

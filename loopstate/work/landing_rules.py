"""Who may land what.

Nothing proves that a caller with no loop's name is a person. So such a caller is spared only the
lease, the pause and the level, and must pass the rest of the guard. A person has `git merge` too.
"""

from __future__ import annotations

import os

from loopstate import globs
from loopstate.decide import change_rules, conflicts, pauses
from loopstate.decide.change_rules import Change
from loopstate.gate.caller import Caller
from loopstate.guard import git_changes, verdict
from loopstate.model.errors import Deferred, Refused
from loopstate.model.ledger import Lease
from loopstate.model.names import descendant_mark
from loopstate.model.policy import Loop
from loopstate.model.reasons import traits
from loopstate.model.terms import Driver, Mode
from loopstate.read.agent_settings import agent_settings
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.git import git_text, is_ancestor
from loopstate.work import failed_landings, main_tips, worktrees

_SHOWN = 20


def owner_of(repo: Repository, branch: str) -> str | None:
    """Name the loop whose work a branch is, if that is known."""
    tree = worktrees.of_branch(repo.site, branch)
    if tree:
        return tree.loop
    failure = views.look(repo, lambda transaction: failed_landings.find(transaction, branch))
    return failure.loop if failure else None


def require_person(repo: Repository, branch: str) -> None:
    """Refuse a loop that only leaves out its name, and a branch that a run is still working on."""
    from loopstate.system.processes import inherited_names

    situation = views.current(repo)
    inherited = inherited_names()
    runs = [(lease.holder, lease.id) for lease in situation.ledger.runs]
    runs += [(run.loop, run.id) for run in situation.past_runs if run.id]
    for loop, run_id in runs:
        if descendant_mark(run_id) in inherited:
            raise Refused(f"a run of {loop} started this command, so it must show that run's lease")
    for tree in worktrees.find_all(repo.site):
        is_its_work = tree.branch == branch or tree.path == repo.site.top
        if is_its_work and worktrees.is_running(situation, tree):
            raise Deferred(
                f"{tree.loop} is still at work on {tree.branch}. "
                f"Wait for its run to end, or stop it with `loopstate cancel {tree.loop}`."
            )
    if os.isatty(0):
        return
    owner = owner_of(repo, branch)
    for lease in situation.ledger.runs:
        if owner in (None, lease.holder) and _could_gain_by_posing(situation, lease):
            raise Deferred(
                f"{lease.holder} has a run under way that may change nothing, and its commands "
                "cannot be told from a person's. Land from a terminal, or when that run has ended."
            )


def _could_gain_by_posing(situation: Transaction, lease: Lease) -> bool:
    """Say whether a run that may not land could do so by posing as a person.

    A run that only called `check` has no processes that we know.
    """
    if lease.driver != Driver.CALLER:
        return False
    loop = situation.policy.loops.get(lease.holder)
    return lease.mode != Mode.ACT or not loop or bool(pauses.refusal(situation, loop))


def brought_by(repo: Repository, into: str, tip: str, work: str) -> Change:
    """Describe what a commit would change on the target, whose tip is `tip`."""
    change = git_changes.of_commits(repo, _start_of(repo, into, tip, work), work)
    return change.but(branches=[into], pushed=True)


def published_by(repo: Repository, into: str, tip: str, merge: str) -> Change:
    """Describe what pushing a merge would publish.

    A push also publishes what a later commit has undone.
    """
    ref = f"refs/heads/{into}"
    return git_changes.of_push(repo, {ref: merge}, {ref: tip})


def _start_of(repo: Repository, into: str, tip: str, work: str) -> str:
    """Find the commit from which the work's own changes count.

    Work that began on the remote's newer commits only carries them.
    """
    top = repo.site.root_top
    remote = main_tips.known(repo, into).remote
    if not remote or remote == tip:
        return tip
    fork_here = git_text(top, "merge-base", tip, work, check=False)
    fork_there = git_text(top, "merge-base", remote, work, check=False)
    if fork_here and fork_there and is_ancestor(top, fork_here, fork_there):
        return fork_there
    return tip


def require_allowed(repo: Repository, caller: Caller, branch: str, change: Change) -> None:
    views.look(repo, caller.require_standing)
    if caller.loop:
        judgement = verdict.judge(repo, caller.loop, caller.lease, change)
        messages = [violation.message for violation in judgement.violations]
    else:
        messages = _against_a_person(repo, branch, change)
    if not messages:
        return
    shown = list(dict.fromkeys(messages))[:_SHOWN]
    if not caller.loop:
        shown.append(f"`land` guards every branch. To overrule it, run `git merge {branch}`.")
    raise Refused("\n".join(shown))


def _against_a_person(repo: Repository, branch: str, change: Change) -> list[str]:
    situation = views.current(repo)
    # What the branch's own loop has written in its notes holds nobody off its work.
    owner = owner_of(repo, branch) or Caller().name
    change = change.but(branches=[*change.branches, branch])
    violations = change_rules.judge(situation, Loop(owner, owner), None, change, agent_settings())
    messages = [each.message for each in violations if not traits(each.reason).spares_a_person]
    # A pause hides the claims on paths from those rules, and its own loop's are never shown.
    for claim in situation.ledger.leases:
        held = [name for name in change.branches if name.casefold() in claim.targets]
        for glob in claim.paths:
            held += [path for path in change.paths if globs.covers(glob, path)]
        for thing in held:
            whereabouts = conflicts.whereabouts(situation, claim)
            messages.append(f"{thing} is held by {claim.holder}, {whereabouts}")
    return messages

"""Turn the commits that a run has left into a proposal: new, tested, and at L3 perhaps landed."""

from __future__ import annotations

from functools import partial

from loopstate.agents import variables
from loopstate.gate.caller import Caller
from loopstate.model.clock import MINUTE
from loopstate.model.errors import Deferred, LoopstateError, Refused
from loopstate.model.proposals import Proposal
from loopstate.model.terms import Level, Mode, Reason, Route
from loopstate.model.worktree import Worktree
from loopstate.repository import proposal_book, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.runner.ending import Exit
from loopstate.runner.execution import Job, RunCommands
from loopstate.runner.lease_watch import Stop
from loopstate.store.kept_output import Part
from loopstate.system import ci
from loopstate.system.git import has_remote
from loopstate.work import land, landing_rules, main_tips, proposed_change
from loopstate.work.trial_merge import Interrupted, Oversight, Stopped, TrialMerge

_LANDING_TRIES = 3  # main may move while `verify` runs
_PUSH_WITHIN = 30 * MINUTE


class Proposer:
    def __init__(self, repo: Repository, job: Job, commands: RunCommands) -> None:
        self._repo = repo
        self._job = job
        self._commands = commands
        self.proposal: Proposal | None = None

    def weigh(self, exit: Exit, tree: Worktree) -> Exit:
        """Judge the branch of a run that has gone well so far. It may yet fail here."""
        lease = self._commands.watch.lease
        if exit.stop or lease.mode != Mode.ACT:
            return exit
        proposal = proposed_change.of_run(self._repo, lease, tree)
        if not proposal or not proposal.is_open:
            self.proposal = proposal
            return exit
        gave_up, duplicate = views.look_anyway(self._repo.fresh(), partial(self._look, proposal))
        if gave_up:
            return exit
        if duplicate and not lease.is_try:
            return exit.but(stop=Stop(Reason.DUPLICATE, duplicate))
        try:
            exit = self._verified(exit, proposal)
            if not exit.stop and not lease.is_try:
                exit = self._routed(exit, self._delivered(proposal))
        except Interrupted as interruption:
            return exit.but(stop=self._commands.stop_for(interruption.ring))
        return exit

    def _look(self, proposal: Proposal, situation: Transaction) -> tuple[bool, str | None]:
        lease = situation.ledger.run_of(proposal.loop, proposal.id)
        gave_up = bool(lease and lease.result and lease.result.gives_up)
        return gave_up, proposal_book.why_a_duplicate(situation, proposal)

    @property
    def _oversight(self) -> Oversight:
        """The terms on which its code runs. The agent may have edited the tests."""
        loop = self._job.loop
        is_an_agents = loop.agent and not loop.command
        withheld = variables.withheld(self._repo.policy, loop) if is_an_agents else []
        return Oversight(self._job.err, self._commands.alarm, withheld, self._job.lease.id)

    def _verified(self, exit: Exit, proposal: Proposal) -> Exit:
        """Run `verify` in a new worktree, where a file that the run did not commit cannot help."""
        if not self._repo.policy.verify:
            return exit
        writer = self._commands.kept.writer(Part.VERIFY)
        name = f"{proposal.loop}.verify"
        trial = TrialMerge(
            self._repo, self._job.loop, proposal.commit, writer, self._oversight, name
        )
        self._commands.has_output = True
        try:
            with trial:
                trial.set_up()
                trial.verify()
        except Stopped as stop:
            return exit.but(stop=Stop(Reason.VERIFY, stop.reason), last_error=writer.tail)
        finally:
            writer.close()
        proposal.verified = True
        return exit

    def _routed(self, exit: Exit, proposal: Proposal) -> Exit:
        """Mark a proposal that is to be pushed, if the guard allows each of its commits."""
        repo, loop = self._repo, self._job.loop
        is_on_a_runner = ci.is_the_jobs_checkout(repo.site.root)
        route = loop.deliver or repo.policy.deliver
        proposal.to_push = proposal.is_open and (
            route == Route.PR or (is_on_a_runner and route != Route.BRANCH)
        )
        if proposal.to_push and not has_remote(repo.site.root, repo.policy):
            repo.warn(f"{proposal.branch} stays here, since there is no remote to push it to")
            proposal.to_push = False
        if proposal.to_push:
            change = landing_rules.published_by(repo, proposal.branch, "", proposal.commit)
            caller = Caller(proposal.loop, proposal.id)
            try:
                landing_rules.require_allowed(repo.fresh(), caller, proposal.branch, change)
            except Refused as why:
                return exit.but(stop=Stop(Reason.GUARD, f"the guard refuses its push: {why}"))
            if is_on_a_runner:
                proposal.push_by = repo.clock() + _PUSH_WITHIN
        self.proposal = proposal
        return exit

    def _delivered(self, proposal: Proposal) -> Proposal:
        loop = self._job.loop
        if self._repo.policy.route_for(loop) != Route.LAND:
            return proposal
        try:
            if loop.level != Level.L3:
                raise LoopstateError("`deliver: land` needs the level L3")
            self._land(proposal)
        except LoopstateError as error:
            self._repo.warn(f"{proposal.branch} is left for review: {error}")
            return proposal
        return proposed_change.as_landed(self._repo, proposal)

    def _land(self, proposal: Proposal) -> None:
        """Land a proposal on the remote or, if the repository has none, here."""
        repo = self._repo
        push = has_remote(repo.site.root, repo.policy)
        if push:
            main_tips.require_pushed(repo, proposal.into, proposal.base)
        caller = Caller(proposal.loop, proposal.id)
        for tries_left in reversed(range(_LANDING_TRIES)):
            try:
                land.land(repo, caller, proposal.branch, proposal.into, push, self._oversight)
                return
            except Deferred:
                if not tries_left:
                    raise

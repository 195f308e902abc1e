"""`deliver: pr`: push a proposal, open its pull request, and learn what became of that.

The ledger has the proposal before any of this starts, and each step first looks whether it is
done. So after a crash or a refusal, the next call goes on from where the last one stopped.
"""

from __future__ import annotations

from collections.abc import Callable

from loopstate.decide import pauses
from loopstate.github import own_pulls
from loopstate.github.gh import NoAnswer
from loopstate.github.hub import Hub
from loopstate.model.clock import MINUTE
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import ItemKind
from loopstate.model.proposals import DELETED, IGNORED, IGNORED_AFTER, LOST, Proposal, ProposalState
from loopstate.model.wording import amount, dollars, markdown_text
from loopstate.repository import commit, proposal_book, proposal_fates, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.git import git_text, is_ancestor
from loopstate.work import failed_landings, main_tips, pushing, worktrees

_HOOK_TIMEOUT = 10 * MINUTE
_HOW_TO_ANSWER = (
    "Merge this to accept it. To reject it, close it with a comment that says why: "
    "the loop's next runs are told."
)


def with_news(repo: Repository, loop: str | None = None) -> Repository:
    """Learn what has happened on the remote, to main and to the proposals, before a decision."""
    repo = main_tips.with_newest_main(repo)
    return repo.fresh() if catch_up(repo, loop and repo.policy.resolve(loop)) else repo


def catch_up(repo: Repository, loop: str | None = None) -> list[Proposal]:
    """Take the open proposals of one loop, or of all, as far as they can go. Return them."""
    return [each.advance() for each in _publishers(repo, loop)]


def send_waiting(repo: Repository) -> None:
    """Publish the proposals that only this clone has."""
    for publisher in _publishers(repo, None):
        if publisher.has_the_only_copy:
            publisher.advance()


def _publishers(repo: Repository, loop: str | None) -> list[_Publisher]:
    def look(transaction: Transaction) -> list[_Publisher]:
        return [
            _Publisher(repo, transaction, proposal)
            for proposal in transaction.ledger.proposals
            if proposal.is_open and proposal.is_for_the_remote and loop in (None, proposal.loop)
        ]

    try:
        return views.look(repo, look)
    except LoopstateError:
        return []  # the caller's own look at the ledger says what is wrong with it


def close(repo: Repository, proposal: Proposal, comment: str) -> None:
    """Close the pull request of a proposal that has ended here."""
    hub = proposal.url and Hub.find(repo.site.root, repo.policy)
    try:
        if hub:
            own_pulls.close(hub, proposal.url, comment)
    except NoAnswer as error:
        repo.warn(f"close {proposal.url} yourself, since gh could not ({error})")


class _Publisher:
    def __init__(self, repo: Repository, transaction: Transaction, proposal: Proposal) -> None:
        self._repo = repo
        self._proposal = proposal
        self._summary = proposal_book.summary_of(transaction, proposal)
        self._hub: Hub | None = None
        self._is_here = proposal_fates.is_here(repo, transaction, proposal)
        self.has_the_only_copy = self._is_here and proposal.to_push
        loop = repo.policy.loops.get(proposal.loop)
        self._is_paused = bool(loop and pauses.refusal(transaction, loop))

    def advance(self) -> Proposal:
        hub = self._hub = Hub.find(self._repo.site.root, self._repo.policy)
        try:
            if not self._proposal.url and not self._is_paused:
                self._publish(hub)
            if hub and self._proposal.url:
                self._follow(hub)
        except (NoAnswer, LoopstateError) as error:
            self._repo.warn(f"proposal {self._proposal.id} is left as it stands: {error}")
        return self._proposal

    def _publish(self, hub: Hub | None) -> None:
        branch, made_at = self._proposal.branch, self._proposal.made_at
        try:
            pull = own_pulls.find(hub, branch, self._commits(), made_at) if hub else None
        except NoAnswer as error:
            self._push(branch)
            self._tell_of_no_pull(error)
            return
        if self._proposal.pushed_as and not pull and not main_tips.fetch(self._repo, branch):
            self._settle(ProposalState.REJECTED, DELETED)
            return
        self._push(pull.branch if pull else branch)
        try:
            if hub and self._proposal.pushed_as and self._proposal.is_open:
                self._record(url=pull.url if pull else self._open(hub))
        except NoAnswer as error:
            self._tell_of_no_pull(error)

    def _commits(self) -> list[str]:
        span = f"{self._proposal.base}..{self._proposal.commit}"
        root = self._repo.site.root
        return git_text(root, "rev-list", "--first-parent", span, check=False).split()

    def _push(self, branch: str) -> None:
        repo, proposal = self._repo, self._proposal
        if proposal.pushed_as:
            return
        try:
            tip = main_tips.fetch(repo, branch)
            is_there = bool(tip) and is_ancestor(repo.site.root, proposal.commit, tip)
            if self._is_here and not is_there:
                self._send(branch)
        except LoopstateError as error:
            if not self._is_here:
                raise
            self._tell_of_no_push(error)
            return
        if self._is_here or is_there:
            self._record(to_push=False, push_by=0, pushed_as=branch)
        elif 0 < proposal.push_by < repo.clock():
            self._settle(ProposalState.WITHDRAWN, LOST)

    def _send(self, branch: str) -> None:
        repo, proposal = self._repo, self._proposal
        main_tips.require_pushed(repo, proposal.into, proposal.base)
        tree = worktrees.of_branch(repo.site, proposal.branch)
        folder = tree.path if tree else repo.site.root_top
        failure = pushing.push(repo, folder, proposal.commit, branch, _HOOK_TIMEOUT)
        if failure:
            raise LoopstateError(str(failure))

    def _open(self, hub: Hub) -> str:
        proposal = self._proposal
        body = _body(proposal, self._summary)
        return own_pulls.ensure(hub, proposal.pushed_as, proposal.into, proposal.title, body)

    def _follow(self, hub: Hub) -> None:
        repo, proposal = self._repo, self._proposal
        is_old = proposal.made_at < repo.clock() - IGNORED_AFTER
        fate = own_pulls.fate(hub, proposal.url, repo.policy)
        if fate.merged_as:  # it may be newer than our last fetch
            main_tips.refresh(repo, proposal.into)
        if fate.state != ProposalState.OPEN:
            self._settle(fate.state, fate.reason, fate.merged_as)
        elif is_old and main_tips.fetch(repo, proposal.pushed_as) == proposal.commit:
            self._settle(ProposalState.WITHDRAWN, IGNORED)
            close(repo, proposal, f"Withdrawn: {IGNORED}.")

    def _record(self, **changes: object) -> None:
        def record(transaction: Transaction, stored: Proposal) -> None:
            vars(stored).update(changes)
            failed_landings.close(transaction, stored.branch)
            transaction.untell(ItemKind.DELIVERY, str(stored.id))
            if stored.url or not self._hub:
                proposal_book.announce(transaction, stored)

        self._update(record)

    def _settle(self, state: ProposalState, reason: str, merged_as: str = "") -> None:
        def settle(transaction: Transaction, stored: Proposal) -> None:
            stored.later_commit = merged_as or stored.later_commit
            proposal_book.settle(transaction, stored, state, reason)
            if reason == LOST:
                proposal_book.reopen_work(transaction, stored)

        self._update(settle)

    def _tell_of_no_push(self, error: LoopstateError) -> None:
        self._repo.warn(str(error))  # for the terminal alone, since it holds git's output
        step = f"See why with `git push {self._repo.policy.remote} {self._proposal.branch}`."
        if self._proposal.push_by:
            step = (
                "Let jobs push branches named loop/*. Then push it from the failed job's "
                f"artifact, or run `loopstate review {self._proposal.id} --reject REASON`."
            )
        self._tell(f"{self._proposal.branch} could not be pushed.", step)

    def _tell_of_no_pull(self, error: NoAnswer) -> None:
        if self._proposal.pushed_as:
            self._tell(*own_pulls.why_not_opened(self._proposal.pushed_as, error))

    def _tell(self, text: str, step: str) -> None:
        def tell(transaction: Transaction, stored: Proposal) -> None:
            stored.push_by = 0  # it now waits for a person, however long that takes
            transaction.tell(ItemKind.DELIVERY, str(stored.id), text, step, stored.loop)

        self._repo.warn(f"{text} {step}")
        self._update(tell)

    def _update(self, change: Callable[[Transaction, Proposal], None]) -> None:
        """Change the stored proposal, unless another call has settled it meanwhile."""

        def update(transaction: Transaction) -> Proposal:
            transaction.spares_checkout = True
            for stored in transaction.ledger.open_proposals(self._proposal.loop):
                if stored.id == self._proposal.id:
                    change(transaction, stored)
                    return stored
            return self._proposal.but(state=ProposalState.WITHDRAWN)

        self._proposal = commit.update(self._repo.fresh(), update)


def _body(proposal: Proposal, summary: str) -> str:
    cost = f"{amount(proposal.tokens)} tokens"
    if proposal.cost is not None:
        cost += f", {dollars(proposal.cost)}"
    facts = {
        "Summary": summary or "The run gave none.",
        "Made by": f"{proposal.loop}, as proposal {proposal.id}",
        "Tests": "verify passed" if proposal.verified else "none ran, since no verify is set",
        "Cost": cost,
    }
    lines = [f"- **{name}:** {markdown_text(text)}" for name, text in facts.items()]
    return "\n".join([*lines, "", _HOW_TO_ANSWER])

"""`review`: list the proposals, show one, and accept or reject it."""

from __future__ import annotations

from functools import partial

from loopstate.gate.caller import Caller
from loopstate.model.errors import LoopstateError, Refused
from loopstate.model.proposals import Proposal, ProposalState
from loopstate.model.record import Record
from loopstate.model.results import Instant, instant
from loopstate.model.wording import markdown_text
from loopstate.repository import commit, proposal_book, proposal_fates, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.git import commit_of, is_ancestor

_LONGEST_DIFF = 2**20  # bytes


class ListedProposal(Record):
    id: int
    loop: str
    target: str | None
    title: str
    state: ProposalState
    branch: str
    url: str | None
    verified: bool | None  # None if there was no `verify` command
    tokens: int | None
    cost_usd: float | None
    reason: str | None
    commit: str
    files: int
    added: int
    removed: int
    made_at: Instant
    settled_at: Instant | None
    edited: bool  # a person has committed to its branch since

    @classmethod
    def of(cls, proposal: Proposal) -> ListedProposal:
        return ListedProposal(
            id=proposal.id,
            loop=proposal.loop,
            target=proposal.target or None,
            title=proposal.title,
            state=proposal.state,
            branch=proposal.branch,
            url=proposal.url or None,
            verified=proposal.verified,
            tokens=proposal.tokens,
            cost_usd=proposal.cost,
            reason=proposal.reason or None,
            commit=proposal.later_commit or proposal.commit,
            files=proposal.files,
            added=proposal.added,
            removed=proposal.removed,
            made_at=Instant(proposal.made_at),
            settled_at=instant(proposal.settled_at or None),
            edited=bool(proposal.later_commit),
        )


class OpenProposals(Record):
    NOT_IN_JSON = ("now",)

    proposals: list[ListedProposal]
    now: float


class ShownProposal(ListedProposal):
    summary: str = ""  # the agent's, which is kept while it is open
    diff: str | None = None  # None if this clone lacks its commits


class Reviewed(ListedProposal):
    landed_as: str | None = None
    kept: str | None = None  # where its commits are now, if it was not accepted


def listing(repo: Repository) -> OpenProposals:
    repo.require_files()
    _catch_up(repo)
    situation = views.current(repo)
    proposals = [ListedProposal.of(each) for each in situation.ledger.proposals if each.is_open]
    return OpenProposals(proposals, situation.now)


def show(repo: Repository, id: int) -> ShownProposal:
    repo.require_files()
    _catch_up(repo, id)

    def look(transaction: Transaction) -> ShownProposal:
        return shown(repo, transaction, _find(transaction, id), _LONGEST_DIFF)

    return views.look(repo, look)


def shown(
    repo: Repository, transaction: Transaction, proposal: Proposal, longest_diff: int
) -> ShownProposal:
    from loopstate.work import proposed_change

    return ShownProposal(
        **vars(ListedProposal.of(proposal)),
        summary=proposal_book.summary_of(transaction, proposal),
        diff=proposed_change.diff(repo, proposal, longest_diff),
    )


def accept(repo: Repository, id: int, push: bool) -> Reviewed:
    """Land a proposal. One that conflicts goes back to its loop, unless a person has joined in."""
    from loopstate.work import land

    _catch_up(repo, id)
    proposal, is_here = views.look(repo, partial(_to_accept, repo, id, push))
    source = _source_of(repo, proposal, is_here)
    try:
        landed = land.land(repo, Caller(), source, proposal.into, push)
    except land.NotLanded as failure:
        has_moved = commit_of(repo.site.root, source) != proposal.commit
        if not failure.stop.is_conflict or has_moved or proposal_fates.is_touched(repo, proposal):
            raise
        reason = failure.stop.reason
        kept = _end(repo, proposal, ProposalState.WITHDRAWN, reason).kept
        raise Refused(
            f"proposal {id} did not land: {reason}\n"
            f"It goes back to {proposal.loop}, whose next run is told so.\n{kept}"
        ) from None
    return _end(repo, proposal, ProposalState.ACCEPTED).but(landed_as=landed.commit, kept=None)


def _source_of(repo: Repository, proposal: Proposal, is_here: bool) -> str:
    """Name the work to land: the proposal's branch here or, if that has more, on the remote."""
    from loopstate.work import main_tips

    root = repo.site.root
    local = commit_of(root, f"refs/heads/{proposal.branch}") if is_here else ""
    pushed = main_tips.known(repo, proposal.pushed_as).remote if proposal.pushed_as else ""
    if pushed and not (local and is_ancestor(root, pushed, local)):
        return main_tips.copy_of(repo, proposal.pushed_as).removeprefix("refs/remotes/")
    if not is_here:
        raise LoopstateError(f"{proposal.branch} is in the clone that ran {proposal.loop}")
    return proposal.branch


def _to_accept(
    repo: Repository, id: int, push: bool, transaction: Transaction
) -> tuple[Proposal, bool]:
    proposal = _find(transaction, id)
    if push and proposal.state == ProposalState.ACCEPTED:
        raise LoopstateError(f"proposal {id} is accepted already; `git push` publishes it")
    _require_open(proposal)
    if not push and not commit_of(repo.site.root, f"refs/heads/{proposal.into}"):
        raise LoopstateError(f"it is for {proposal.into}, which is not here. Add --push.")
    return proposal, proposal_fates.is_here(repo, transaction, proposal)


def reject(repo: Repository, id: int, reason: str) -> Reviewed:
    from loopstate.work import landing_rules

    if not reason.strip():
        raise LoopstateError("say why, in a few words. The loop's next runs are told the reason.")
    _catch_up(repo, id)
    proposal = views.look(repo, lambda transaction: _find(transaction, id))
    _require_open(proposal)
    landing_rules.require_person(repo, proposal.branch)
    return _end(repo, proposal, ProposalState.REJECTED, reason)


def _end(repo: Repository, proposal: Proposal, state: ProposalState, reason: str = "") -> Reviewed:
    """Record a proposal's end before its branch is cleared away, so that a kill loses nothing."""
    from loopstate.work import publishing, tidying

    def settle(transaction: Transaction) -> Proposal:
        current = _find(transaction, proposal.id)
        if state == ProposalState.ACCEPTED and not current.is_open:
            return current  # git has shown the landing already
        _require_open(current)
        proposal_book.settle(transaction, current, state, reason)
        if state == ProposalState.WITHDRAWN:
            proposal_book.reopen_work(transaction, current)
        return current

    ended = commit.update(repo.fresh(), settle)
    if state != ProposalState.ACCEPTED:
        publishing.close(repo, ended, f"{state.capitalize()}: {markdown_text(reason)}")
    return Reviewed(**vars(ListedProposal.of(ended)), kept=tidying.after_review(repo, ended))


def _catch_up(repo: Repository, id: int | None = None) -> None:
    """Learn what people have done on the remote and, with one proposal, in its worktree."""
    from loopstate.work import main_tips, publishing, worktrees

    for proposal in publishing.catch_up(repo):
        if proposal.id == id and proposal.pushed_as:
            main_tips.refresh(repo, proposal.pushed_as)
    for tree in worktrees.on_record(repo.site) if id else []:
        if tree.lease == id:
            worktrees.rejoin(repo.site, tree)


def _find(transaction: Transaction, id: int) -> Proposal:
    for proposal in proposal_book.known(transaction):
        if proposal.id == id:
            return proposal
    raise LoopstateError(f"there is no proposal {id}. `loopstate review` lists the open ones.")


def _require_open(proposal: Proposal) -> None:
    if not proposal.is_open:
        why = f": {proposal.reason}" if proposal.reason else ""
        raise LoopstateError(f"proposal {proposal.id} is {proposal.state} already{why}")

"""The ledger's proposals: open one, settle one, and put the settled ones away.

The open ones are in the central record, which every decision reads. No decision needs the others.
"""

from __future__ import annotations

from loopstate.decide.situation import LogEntry
from loopstate.inbox.telling import TellingDraft
from loopstate.model.clock import DAY
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.ledger import Mark
from loopstate.model.proposals import DELETED, Proposal, ProposalState, SettledProposals
from loopstate.model.terms import Watch
from loopstate.model.wording import one_line, plural
from loopstate.store.records import MARKS, SETTLED, SUMMARIES

MAX_SETTLED = 1000
# A person may delete a branch before the commit that squashes it is made, or fetched.
_MAY_TURN_OUT_MERGED = 3 * DAY


def known(draft: TellingDraft) -> list[Proposal]:
    """List the proposals that the ledger still has one by one, the oldest first."""
    found = put_away_so_far(draft).newest + draft.ledger.proposals
    return sorted(found, key=lambda proposal: proposal.id)


def put_away_so_far(draft: TellingDraft) -> SettledProposals:
    return draft.records.get(SETTLED) or SettledProposals()


def summary_of(draft: TellingDraft, proposal: Proposal) -> str:
    return draft.records.get(f"{SUMMARIES}{proposal.id}") or ""


def why_a_duplicate(draft: TellingDraft, proposal: Proposal) -> str | None:
    """Say which proposal has the same patch, if that is open or was lately rejected."""
    for other in known(draft):
        if other.patch == proposal.patch and other.bars_its_patch(draft.now):
            fate = "awaits review" if other.is_open else "was rejected"
            return f"it made the same change as proposal {other.id}, which {fate}"
    return None


def add(draft: TellingDraft, proposal: Proposal, entry: LogEntry) -> None:
    """Record the proposal of a run that has just been logged, and tell a person of it."""
    proposal = proposal.but(tokens=entry.run.tokens, cost=entry.run.cost)
    draft.ledger.proposals.append(proposal)
    if not proposal.is_open:
        return
    draft.records.put(f"{SUMMARIES}{proposal.id}", entry.summary or None)
    if proposal.to_push:  # a person is told once it is there
        return
    failed_landing = draft.inbox.items.get(Notice(ItemKind.LANDING, proposal.branch, "").subject)
    if not (failed_landing and failed_landing.is_open):  # one problem makes one item
        announce(draft, proposal)


def announce(draft: TellingDraft, proposal: Proposal) -> None:
    size = plural(proposal.files, "file")
    text = f"{proposal.loop} proposes a fix to {size}: {proposal.title.rstrip('.')}."
    step = f"See `loopstate review {proposal.id}`, and accept or reject it."
    if proposal.url:
        step = f"Merge {proposal.url}, or close it with a comment that says why."
    draft.tell(ItemKind.REVIEW, str(proposal.id), text, step, proposal.loop)


def settle(draft: TellingDraft, proposal: Proposal, state: ProposalState, reason: str = "") -> None:
    """End one of the central record's proposals. A rejection opens its work again."""
    proposal.state = state
    proposal.reason = one_line(reason)
    proposal.settled_at = draft.now
    draft.untell(ItemKind.REVIEW, str(proposal.id))
    draft.untell(ItemKind.DELIVERY, str(proposal.id))
    if state == ProposalState.REJECTED:
        reopen_work(draft, proposal)
    elif state == ProposalState.ACCEPTED:
        _note_the_fix(draft, proposal)
    memory = draft.ledger.scheduled.get(proposal.loop)
    if memory:  # the scheduler may have been told to wait for this
        memory.retry_at = None


def reopen_work(draft: TellingDraft, proposal: Proposal) -> None:
    """Make news again of the candidates that a proposal was made for."""
    marks: dict[str, Mark] = draft.records.get(MARKS + proposal.loop) or {}
    for key in proposal.work.keys() & marks.keys():
        marks[key] = Mark(turn=marks[key].turn)
    draft.records.put(MARKS + proposal.loop, marks or None)


def _note_the_fix(draft: TellingDraft, proposal: Proposal) -> None:
    """Let a loop that mends main know the commit by which it tells an old failure from a new."""
    marks: dict[str, Mark] = draft.records.get(MARKS + proposal.loop) or {}
    if Watch.MAIN_RED in marks:
        fix = proposal.later_commit or proposal.commit
        marks[Watch.MAIN_RED] = marks[Watch.MAIN_RED].but(own_commits=[fix])
        draft.records.put(MARKS + proposal.loop, marks)


def put_away(draft: TellingDraft) -> None:
    """Move the settled proposals out of the central record."""
    done = [each for each in draft.ledger.proposals if not _is_still_watched(each, draft.now)]
    if not done:
        return
    draft.ledger.proposals = [each for each in draft.ledger.proposals if each not in done]
    settled = put_away_so_far(draft)
    newest = {proposal.id: proposal for proposal in settled.newest}
    for proposal in done:
        draft.records.put(f"{SUMMARIES}{proposal.id}", None)
        newest[proposal.id] = proposal.but(work={}, clone="")
    # Those that still bar a patch go last.
    first_to_go = sorted(newest.values(), key=lambda each: each.bars_its_patch(draft.now))
    for proposal in first_to_go[:-MAX_SETTLED]:
        del newest[proposal.id]
        counts = settled.older.setdefault(proposal.loop, {})
        counts[proposal.state] = counts.get(proposal.state, 0) + 1
    draft.records.put(SETTLED, settled.but(newest=list(newest.values())))


def _is_still_watched(proposal: Proposal, now: float) -> bool:
    if proposal.reason == DELETED:
        return proposal.settled_at > now - _MAY_TURN_OUT_MERGED
    return proposal.is_open

"""Count a run once, though it has several entries: ours, a late result, and the agent's own."""

from __future__ import annotations

from loopstate.model.clock import MINUTE
from loopstate.model.runs import RESULT_MAY_COME, Run
from loopstate.model.terms import Outcome, TokenSource


def admit(recent: list[Run], run: Run, keep: int) -> tuple[Run, Run | None]:
    """Add a run to its loop's newest runs, of which `keep` stay.

    Returns the run as it now counts, and the earlier version of it that no longer does.
    """
    earlier = None
    if recent and (run.at <= recent[-1].end + MINUTE or run.agent_entry_id or run.replaces):
        run, earlier = _merge(recent, run)
    is_in_order = not recent or run.latest_start >= recent[-1].latest_start
    recent.append(run)
    if not is_in_order:
        recent.sort(key=lambda each: each.latest_start)
    del recent[:-keep]
    return run, earlier


def _merge(recent: list[Run], run: Run) -> tuple[Run, Run | None]:
    """Take out the newest entry that is of the same run, if any, and make the two one."""
    is_gated = run.lease is not None
    for index in reversed(range(len(recent))):
        if is_gated or recent[index].lease is not None:
            merged = _as_one_run(recent[index], run)
            if merged:
                return merged, recent.pop(index)
    return run, None


def _as_one_run(old: Run, new: Run) -> Run | None:
    """Join two entries into one run, if they are of the same run."""
    if old.lease is not None and new.lease is not None:
        if old.key != new.key:
            return None
        return _better_informed(old, new)
    if old.lease is not None and _is_logged_afterwards(old, new):
        return with_own_entry(old, new)
    if new.lease is not None and _was_logged_meanwhile(new, old):
        return with_own_entry(new, old)
    return None


def _better_informed(old: Run, new: Run) -> Run:
    if old.kind in RESULT_MAY_COME and new.kind != Outcome.UNREPORTED:
        return new
    if new.replaces and new.token_source in (TokenSource.MEASURED, TokenSource.PARTIAL):
        return new
    if new.agent_entry_id and not old.agent_entry_id:
        return new
    return old


def _is_logged_afterwards(gated: Run, own: Run) -> bool:
    if gated.agent_entry_id:
        return gated.agent_entry_id == own.stamp
    # Agents round their times, and log just after `finish` as well as just before it.
    start_of_minute = gated.at - gated.at % MINUTE
    return start_of_minute <= own.at <= gated.end + MINUTE


def _was_logged_meanwhile(gated: Run, own: Run) -> bool:
    if gated.agent_entry_id:
        return gated.agent_entry_id == own.stamp
    return gated.at < own.at <= gated.end


def with_own_entry(gated: Run, own: Run) -> Run:
    """Complete a gated run with the entry that its agent wrote."""
    run = gated.but(agent_entry_id=own.stamp)
    if own.tokens is not None and _agents_figure_counts(gated, own.tokens):
        run = run.but(tokens=own.tokens, token_source=TokenSource.REPORTED)
    admits_failure = gated.kind == Outcome.SUCCESS and own.kind == Outcome.FAILED
    if gated.kind == Outcome.UNREPORTED or admits_failure:
        run = with_outcome_of(run, own)
    return run


def with_outcome_of(run: Run, other: Run) -> Run:
    return run.but(outcome=other.outcome, kind=other.kind, error=other.error)


def _agents_figure_counts(gated: Run, tokens: int) -> bool:
    """Say whether the agent's count of tokens replaces the gated run's.

    A measurement stands. Of two figures that the loop gave, the larger does.
    """
    if gated.tokens is None or gated.token_source == TokenSource.ESTIMATE:
        return True
    return gated.token_source == TokenSource.REPORTED and tokens > gated.tokens

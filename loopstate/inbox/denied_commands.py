"""Tell a person which commands a loop's agent needs, as the `allow` line to write."""

from __future__ import annotations

import json
from collections import Counter

from loopstate.model import allow
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.policy import Loop
from loopstate.model.runs import Run
from loopstate.model.terms import Reason
from loopstate.repository.transaction import Transaction

_RUNS_UNTIL_TOLD = 3


def review(transaction: Transaction, loop: Loop, allowed: list[str]) -> None:
    """Bring a loop's item up to date, now that a run of it has been logged."""
    transaction.spares_checkout = True
    runs = transaction.history.served(loop.id, transaction.now)
    if not runs:
        return
    counts = Counter(start for run in runs for start in run.denied)
    was_stopped = runs[-1].reason == Reason.NOT_ALLOWED
    stopped_by = {start for run in runs if run.reason == Reason.NOT_ALLOWED for start in run.denied}
    wanted = []
    for start, count in sorted(counts.items()):
        is_needed = start in stopped_by or count >= _RUNS_UNTIL_TOLD
        if is_needed and allow.is_plain(start) and not allow.covers(allowed, start):
            wanted.append(start)
    notice = _notice(loop, wanted, runs[-1])
    for subject, item in transaction.inbox.items.items():
        is_outdated = subject != notice.subject or not (wanted or was_stopped)
        if item.kind == ItemKind.NOT_ALLOWED and item.loop == loop.id and is_outdated:
            transaction.inbox.settle(subject, transaction.now)
    if was_stopped:
        transaction.add_news(notice)
    elif set(wanted) & set(runs[-1].denied):
        transaction.add_notice(notice)


def allow_line(loop: Loop, starts: list[str]) -> str:
    return f"allow: {json.dumps([*loop.allow, *starts], ensure_ascii=False)}"


def _notice(loop: Loop, starts: list[str], run: Run) -> Notice:
    key = " ".join([loop.id, *starts])
    if not starts:
        text = f"{loop.id} could not do its work, since its agent was denied a command."
        step = (
            "No entry of `allow` would help: the agent refuses that form of a command, such as one "
            f"with a variable. See `loopstate log --show {run.lease}`, and say in the prompt how "
            "to write it."
        )
        return Notice(ItemKind.NOT_ALLOWED, key, text, step, loop.id)
    text = f"{loop.id}'s agent was denied {', '.join(f'`{start}`' for start in starts)}."
    line = allow_line(loop, starts)
    where = "in place of its `allow`" if loop.allow else "under it"
    step = f"If {loop.id} may run that, write `{line}` {where} in LOOP.md's front matter, on main."
    return Notice(ItemKind.NOT_ALLOWED, key, text, step, loop.id)

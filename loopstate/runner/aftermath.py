"""Tell a person of a change that a run should not have made."""

from __future__ import annotations

from loopstate.decide.change_rules import Violation
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.ledger import Lease
from loopstate.model.wording import one_line
from loopstate.model.worktree import Worktree
from loopstate.repository import commit
from loopstate.repository.files import Repository

_NAMED = 3  # violations, in a message


def summary(violations: list[Violation]) -> str:
    text = "; ".join(one_line(each.message, 140) for each in violations[:_NAMED])
    if len(violations) > _NAMED:
        text += f"; and {len(violations) - _NAMED:,} more"
    return text


def tell(repo: Repository, lease: Lease, tree: Worktree | None, found: list[Violation]) -> None:
    """A loop that does the same again adds no item while the first is open."""
    loop, what = lease.holder, summary(found)
    output = f"`loopstate log --show {lease.number}`"
    if tree:
        text = f"{loop} made a change that the guard refuses: {what}."
        step = (
            f"See {output}, and the worktree of {tree.branch}, which `loopstate worktrees` lists. "
            "Then close this item."
        )
        notice = Notice(ItemKind.GUARD, loop, text, step, loop)
    else:
        text = f"A protected file changed in the checkout while {loop} ran: {what}."
        step = f"If no person changed it, see {output}, and undo it. Then close this item."
        paths = " ".join(sorted(each.path or "" for each in found))
        notice = Notice(ItemKind.GUARD, f"checkout {paths}", text, step, loop)

    try:
        commit.update(repo.fresh(), lambda each: each.add_news(notice), finishing=lease.number)
    except (LoopstateError, OSError) as error:
        repo.warn(f"{text} The inbox could not be told: {error}")

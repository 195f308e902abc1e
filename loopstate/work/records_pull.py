"""The standing pull request that brings the log and the notes to a protected main."""

from __future__ import annotations

from loopstate.github import own_pulls
from loopstate.github.gh import NoAnswer
from loopstate.github.hub import Hub
from loopstate.model.inbox import ItemKind
from loopstate.read.main_branch import main_tip
from loopstate.repository import commit
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction

_ITEM = "records"
_TITLE = "Update the run log"
_BODY = (
    "Main takes no push, so the loops' log and notes wait here. Merge this when you like. "
    "The loops do not wait for it."
)


def keep_open(repo: Repository, branch: str) -> str | None:
    """Give the pull request of the branch on which the records wait, or tell why it has none.

    With no branch, main has them.
    """
    hub = Hub.find(repo.site.root, repo.policy) if branch else None
    main = main_tip(repo.site, repo.policy)
    url = trouble = None
    try:
        if hub and main:
            url = own_pulls.ensure(hub, branch, main.name, _TITLE, _BODY, draft=False)
        elif branch:
            trouble = (f"Main refuses the log, so it waits on {branch}.", "Merge that branch.")
    except NoAnswer as error:
        trouble = own_pulls.why_not_opened(branch, error)

    def tell(transaction: Transaction) -> None:
        transaction.spares_checkout = True
        if trouble:
            transaction.tell(ItemKind.DELIVERY, _ITEM, *trouble)
        else:
            transaction.untell(ItemKind.DELIVERY, _ITEM)

    commit.update(repo, tell)
    return url

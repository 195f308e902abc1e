"""Start `inbox send` in the background whenever it has something to do.

So a slow or broken notification can neither delay nor change a decision.
"""

from __future__ import annotations

import os

from loopstate.machine import settings
from loopstate.model.clock import MINUTE, iso
from loopstate.model.inbox import Inbox, LastReview
from loopstate.model.names import NOTIFY_VARIABLE, descendant_mark
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system import ci

SENDER_VARIABLE = "LOOPSTATE_SENDING"  # set in the sender, and so in the `notify` command
DESKTOP_VARIABLE = "LOOPSTATE_DESKTOP"  # `daemon --all` sets it, if the desktop can notify
_REVIEW_EVERY = 5 * MINUTE  # where no scheduler does it
_COURTESY = 5  # seconds
_UNTIL_KILLED = 45


def command_of(repo: Repository) -> str | list[str] | None:
    """Return the `notify` line.

    While LOOP.md is broken or gone, that is the last one that could be read.
    """
    if repo.policy.notify or _is_readable(repo):
        return repo.policy.notify
    from loopstate.inbox.local import LocalInbox

    return LocalInbox(repo.site.state_dir).last_review().notify


def _is_readable(repo: Repository) -> bool:
    return bool(repo.policy.loops) and not repo.project.damage


def is_set_up(repo: Repository) -> bool:
    is_set_here = os.environ.get(NOTIFY_VARIABLE, "").strip() or command_of(repo)
    return bool(is_set_here or machines_command(repo) or os.environ.get(DESKTOP_VARIABLE))


def machines_command(repo: Repository) -> str | list[str] | None:
    """Return machine.yaml's `notify` line, if the repository is listed there."""
    machine = settings.load()
    return machine.notify if machine.notify and settings.listed_as(repo.site, machine) else None


def after_write(repo: Repository, transaction: Transaction) -> None:
    if not transaction.is_reviewed and not is_set_up(repo):
        return
    from loopstate.inbox.local import LocalInbox

    local = LocalInbox(repo.site.state_dir)
    local.unmark_if_there_is_room()
    last = local.last_review()
    is_recent = 0 <= transaction.now - last.at < _REVIEW_EVERY
    notify = command_of(repo)
    if transaction.is_reviewed:
        try:
            local.save(Inbox())  # the ledger opens again
            local.note_waking()
            if not is_recent or last.notify != notify:
                local.save_review(LastReview(transaction.now, notify))
        except OSError as error:  # the decision stands
            repo.warn(f"cannot write to {repo.site.state_dir}: {error.strerror}")
    elif not is_recent or last.notify != notify:
        start(repo)
        return
    if transaction.inbox.unsent(transaction.now):
        start(repo)


def start(repo: Repository) -> None:
    """Start `inbox send` in the background.

    Within a run it is left to the supervisor, which ends all of the run's processes.
    """
    if not is_set_up(repo) or SENDER_VARIABLE in os.environ:
        return
    if any(name.startswith(descendant_mark("")) for name in os.environ):
        return
    from loopstate.system import detached

    arguments = ["inbox", "send", "--root", repo.site.root]
    if repo.clock.pretends:
        arguments += ["--now", iso(repo.clock() + 0.999)]
    try:
        detached.start(*arguments)
    except OSError as error:
        repo.warn(f"no notification can be sent just now: {error.strerror}")


def await_senders() -> None:
    """Wait for the senders that this command started, before it exits.

    systemd and a CI runner then kill what it has left.
    """
    from loopstate.system import detached

    is_last_chance = "INVOCATION_ID" in os.environ or ci.is_in_a_job()
    detached.await_all(_UNTIL_KILLED if is_last_chance else _COURTESY)

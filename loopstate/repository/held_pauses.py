"""Bring the ledger's pauses up to date with the files, with `pause`, and with main's commits.

The files can only start a pause. It ends by `resume`, or by a commit to main that removes it.
"""

from __future__ import annotations

import re
import time
from functools import partial

from loopstate.model.ledger import HeldPause
from loopstate.model.names import STATE_FILE
from loopstate.model.policy import Pause
from loopstate.read.main_branch import main_tip
from loopstate.read.sources import Source
from loopstate.read.stops import FoundPause
from loopstate.repository import checkout
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.log_lines import new_id
from loopstate.store.new_pauses import NewPauses
from loopstate.system.files import splice

_ID_IN_OUR_LINE = rb"<!-- loopstate:pause ([0-9a-f]{16}) -->"


def undelivered(repo: Repository) -> list[HeldPause]:
    return sorted(NewPauses(repo.site.state_dir).all(), key=lambda pause: pause.made_at)


def new_pause(repo: Repository, scope: str, id: str, path: str, typed: bool) -> HeldPause:
    main = main_tip(repo.site, repo.policy)
    return HeldPause(id, scope, round(time.time(), 3), typed, path, main.commit if main else "")


def bring_up_to_date(repo: Repository, transaction: Transaction, new: list[HeldPause]) -> None:
    for pause in new:
        if pause.id not in transaction.ledger.lifted_pauses:
            transaction.hold_pause(pause)
    transaction.delivered_pauses = new
    transaction.pause_lines = []
    for line, id in _lines_in_force(repo, transaction.ledger.lifted_pauses):
        transaction.pause_lines.append(line.but(id=id))
        if not transaction.ledger.pause_of(line.loop) and _is_still_there(repo, line):
            path = line.name if isinstance(line, FoundPause) else line.place.path
            transaction.hold_pause(new_pause(repo, line.loop, id or new_id(), path, typed=True))
            _tell_if_a_run_wrote_it(transaction, line, id)
    shown = {line.loop for line in transaction.pause_lines}
    for pause in list(transaction.ledger.pauses):
        if pause.loop not in shown and _was_removed_by_a_commit(repo, pause):
            transaction.lift_pause(pause.loop)
    transaction.end_timed_pauses()
    # These hold while they are there. The ledger would keep them after the remote has ended them.
    transaction.pause_lines += repo.reader.pauses_on_the_remote


def _tell_if_a_run_wrote_it(transaction: Transaction, line: Pause, id: str | None) -> None:
    """Tell a person of a pause line that appeared during a run.

    Agents throw the switch too, as budget files tell them to, and then nobody knows.
    """
    at_work = [lease.holder for lease in transaction.ledger.runs]
    if at_work and not id:
        cause = f"{line.place} began to say so during a run of {at_work[0]}"
        transaction.tell_of_pause(line.loop, cause)


def remove_ended_lines(repo: Repository, lifted: list[str]) -> None:
    """Remove our lines for ended pauses from STATE.md.

    An agent that reads STATE.md would still obey the line of a pause that has run out.
    """
    ids = {id_in(repo.reader.working, line) or "" for line in repo.reader.own_pauses}
    ended = ids.intersection(lifted)
    if ended and checkout.may_change(repo, repo.reader.spelled(STATE_FILE)):
        from loopstate.store.state_file import remove_pauses

        splice(repo.state_file, partial(remove_pauses, ids=ended), repo.site.state_dir)


def _is_still_there(repo: Repository, line: Pause) -> bool:
    """Say whether a line still pauses the loop, by reading the files again.

    The files were read before the lock was taken, and `resume` may have had it meanwhile.
    """
    reader = repo.fresh().reader
    return any(each.loop == line.loop for each in (*reader.typed_pauses, *reader.pauses_on_main))


def _lines_in_force(repo: Repository, lifted: list[str]) -> list[tuple[Pause, str | None]]:
    """List the lines in this clone that pause, each with its id if `pause` wrote it."""
    reader = repo.reader
    found: list[tuple[Pause, str | None]] = []
    found += [(line, id_in(reader.working, line)) for line in reader.typed_pauses]
    for line in reader.pauses_on_main:
        from loopstate.repository import committed_pauses

        if not committed_pauses.is_dismissed(repo, line, lifted):
            found.append((line, id_in(reader.ruling.source, line)))
    return [(line, id) for line, id in found if id not in lifted]


def id_in(source: Source, line: Pause) -> str | None:
    """Read the id from a pause line that `pause` wrote.

    By its id, a line is known to be over when a stash or a branch brings it back.
    """
    lines = (source.read(line.place.path) or b"").splitlines()
    match = re.search(_ID_IN_OUR_LINE, b"".join(lines[line.place.line - 1 : line.place.line]))
    return match[1].decode() if match else None


def _was_removed_by_a_commit(repo: Repository, pause: HeldPause) -> bool:
    main = main_tip(repo.site, repo.policy)
    if not main or not pause.main_commit or main.commit == pause.main_commit:
        return False
    name, key = f"pause {pause.loop}", f"{pause.id} {pause.made_at} {main.commit}"
    removed: bool | None = repo.reader.cache.load(name, key)
    if removed is None:
        from loopstate.repository import committed_pauses

        removed = committed_pauses.was_removed(repo, pause, main.commit)
        repo.reader.cache.save(name, key, removed)
    return removed

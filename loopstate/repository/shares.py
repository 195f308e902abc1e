"""A listed repository's share of the machine: work it out, publish it, and read the others'."""

from __future__ import annotations

from collections.abc import Callable

from loopstate.decide import budget
from loopstate.machine import ledger as machine_ledger
from loopstate.machine import quota
from loopstate.machine.ledger import SharedRow
from loopstate.model.caps import CAP_KEYS, Unit
from loopstate.model.clock import MINUTE
from loopstate.model.errors import LoopstateError
from loopstate.model.machine import Machine, Share
from loopstate.read.cache import Cache
from loopstate.read.runlog.log import Log
from loopstate.read.site import find_site
from loopstate.repository import running
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.local import LocalStore
from loopstate.store.records import Records
from loopstate.store.witness import Witness
from loopstate.system import files
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    Look = Callable[[Repository, Callable[[Transaction], SharedRow]], SharedRow]


def elsewhere(repo: Repository, transaction: Transaction, look: Look) -> Share:
    """Add up the other repositories' shares, and this one's ended runs.

    `look` opens a repository whose published share is out of date.
    """
    machine, now = transaction.machine, transaction.now
    keys = [cap.key_at(now, machine.tz) for cap in machine.settings.summed_caps]
    total = Share(_logged(repo, transaction, machine))
    others = [root for root in machine.settings.repositories if root != machine.listed_as]

    def outdated(rows: dict[str, SharedRow]) -> list[str]:
        return [root for root in others if root not in rows or not rows[root].is_current(now, keys)]

    rows = machine_ledger.rows()
    if outdated(rows):
        with machine_ledger.renewing(machine.is_locked) as renewed:
            rows = machine_ledger.rows()
            for root in outdated(rows):
                rows[root] = renewed[root] = _worked_out(root, repo, machine, rows.get(root), look)
    for root in others:
        total.add(rows[root].share)
    return total


def own(repo: Repository, transaction: Transaction) -> SharedRow:
    """Work out the share that a change leaves, and reserve for its new runs.

    They are promised before their repository's ledger has them. A promise counts only while its
    writer holds that ledger's lock, so a kill frees it.
    """
    row = _row(repo, transaction, transaction.machine)
    if transaction.granted_ids:
        machine_ledger.save({transaction.machine.listed_as: row.but(is_promised=True)})
    return row


def publish(repo: Repository, machine: Machine, row: SharedRow) -> None:
    """Publish the share once its write is done. If that fails, the others work it out."""
    try:
        machine_ledger.save({machine.listed_as: row.but(sources=_sources(repo))})
    except (LoopstateError, OSError) as error:
        repo.warn(str(error))


def _worked_out(
    root: str, asker: Repository, machine: Machine, last: SharedRow | None, look: Look
) -> SharedRow:
    """Work out another repository's share. One that is broken keeps what it is known to have."""
    known = last.share.but(reserved={}, running=[]) if last else Share()
    try:
        repo = Repository(find_site(root), asker.clock)
        sources = _sources(repo)  # first, so that a write in between shows
        try:
            if not repo.shares_ledger:  # a remote could keep every repository waiting
                return look(repo, lambda each: _row(repo, each, machine)).but(sources=sources)
        except LoopstateError:
            pass
        row = _row(repo, _by_the_witness(repo), machine)
    except (LoopstateError, OSError):
        keys = [cap.key_at(asker.clock(), machine.tz) for cap in machine.settings.summed_caps]
        known.logged = {key: known.logged.get(key, 0) for key in keys}
        return SharedRow(known, "", {root: files.changed_at(root)}, asker.clock() + MINUTE)
    for key, figure in row.share.logged.items():  # the log may lack runs that the ledger has
        row.share.logged[key] = max(figure, known.logged.get(key, 0))
    return row.but(sources=sources)


def _by_the_witness(repo: Repository) -> Transaction:
    now = repo.clock()
    history, zone = repo.log.history(now), repo.log.zone_near(now)
    transaction = Transaction(repo.project, Records.empty(), history, now, zone)
    transaction.ledger = Witness(repo.site).ledger()
    transaction.shared = True
    transaction.settle()
    return transaction


def _sources(repo: Repository) -> dict[str, int]:
    state_dir = repo.site.state_dir
    paths = (LocalStore(state_dir).path, repo.log.path, quota.path(state_dir))
    return {path: files.changed_at(path) for path in paths}


def _row(repo: Repository, transaction: Transaction, machine: Machine) -> SharedRow:
    now, runs = transaction.now, transaction.ledger.runs
    share = Share(
        logged=_logged(repo, transaction, machine),
        running=[lease.id for lease in running.here(repo, transaction)],
        holds=[hold for hold in transaction.ledger.holds if hold.agent and now < hold.until],
        quotas=quota.kept(repo.site.state_dir),
    )
    for unit in Unit:
        share.reserved[unit] = sum(budget.reserved_by(transaction, lease, unit) for lease in runs)
    until = min((lease.expires for lease in runs if lease.expires), default=None)
    return SharedRow(share, repo.site.state_dir, until=until)


def _logged(repo: Repository, transaction: Transaction, machine: Machine) -> dict[str, float]:
    """Add up a repository's ended runs for each of the machine's caps, as for a cap of its own."""
    if not machine.settings.summed_caps:
        return {}
    counted = _by_the_machines_calendar(repo, transaction, machine)
    logged = {}
    for cap in machine.settings.summed_caps:
        key = cap.key_at(transaction.now, machine.tz)
        logged[key] = budget.logged(counted, cap.but(is_the_machines=False))
    return logged


def _by_the_machines_calendar(
    repo: Repository, transaction: Transaction, machine: Machine
) -> Transaction:
    """Open the same runs again, if the repository has another time zone or looks less far back."""
    now, zone = transaction.now, machine.settings.timezone
    limits = {(cap.unit, cap.period): cap.limit for cap in machine.settings.summed_caps}
    stated = {key: limits[kind] for key, kind in CAP_KEYS.items() if kind in limits}
    policy = repo.policy.but(timezone=zone, **stated)
    reaches = transaction.history.counts_since or transaction.history.day_start
    if zone == repo.policy.timezone and reaches <= policy.counts_since(now, machine.tz):
        return transaction
    log = Log(repo.site.root, repo.log.name, policy, Cache(f"{repo.site.root} machine"))
    history = log.history(now)
    history.allow_for(transaction.ledger.totals, transaction.past_runs, machine.tz)
    counted = Transaction(repo.project, Records.empty(), history, now, machine.tz)
    for entry in transaction.new_entries:
        history.add_new(entry.run, machine.tz)
    return counted

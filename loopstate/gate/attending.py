"""Show that a run is alive, for as long as a block of the caller's own Python lasts."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator

from loopstate.gate import holding
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Lease
from loopstate.repository.files import Repository
from loopstate.system.file_locks import sign_of_life


@contextlib.contextmanager
def attending(repo: Repository, lease: Lease, renews: bool) -> Iterator[None]:
    """Hold the run's sign of life and, if asked, renew its lease until the loop's timeout."""
    done = threading.Event()
    renewer = threading.Thread(target=_renew, args=(repo, lease, done), daemon=True)
    sign = sign_of_life(repo.site.state_dir, lease.id)
    sign.acquire()
    try:
        if renews:
            renewer.start()
        yield
    finally:
        done.set()
        if renewer.is_alive():
            renewer.join()
        sign.remove()


def _renew(repo: Repository, lease: Lease, done: threading.Event) -> None:
    deadline = time.monotonic() + repo.policy.loop(lease.holder).timeout
    while not done.wait(lease.ttl / 4) and time.monotonic() < deadline:
        # The next try may work. If the lease is lost, `finish` tells the caller.
        with contextlib.suppress(LoopstateError, OSError):
            holding.renew(repo.fresh(), lease.holder, lease.number)

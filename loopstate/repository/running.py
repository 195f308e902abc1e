"""The runs whose commands loopstate has going on this machine."""

from __future__ import annotations

import os

from loopstate.model.ledger import Lease
from loopstate.model.terms import Driver
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.file_locks import sign_of_life


def here(repo: Repository, transaction: Transaction) -> list[Lease]:
    supervised = [lease for lease in transaction.ledger.runs if lease.driver == Driver.RUN]
    if not transaction.shared:
        return supervised
    found = []
    for lease in supervised:
        sign = sign_of_life(repo.site.state_dir, lease.id)
        if lease.id in transaction.granted_ids or os.path.exists(sign.path):
            found.append(lease)
    return found

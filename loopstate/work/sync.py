"""Bring the shared ledger's log lines into loop-run-log.md, once each."""

from __future__ import annotations

from loopstate.repository import commit
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store import log_lines
from loopstate.store.records import drop_lines, pending_lines
from loopstate.system.git import git
from loopstate.work import operations


def sync(repo: Repository) -> int:
    """Returns how many lines were added.

    The ledger keeps a line until the remote's main branch has it. Until then, this clone may be a
    runner that is about to vanish.
    """
    repo.require_files()

    def collect(t: Transaction) -> list[str]:
        operations.load_all(repo, t)  # which records the results that only this machine has
        if t.shared and (lines := pending_lines(t.records)):
            published = log_lines.ids_in(_published_log(repo))
            drop_lines(t.records, {line for line in lines if log_lines.line_id(line) in published})
        return t.unwritten_lines()

    lines = commit.update(repo, collect)
    with commit.write_lock(repo):
        log_lines.append(repo.log.path, missing := sorted(commit.unlogged(repo, lines)))
    return len(missing)


def _published_log(repo: Repository) -> bytes:
    names = ("HEAD", *sorted(repo.policy.main_names))
    files = [each.name for each in repo.logs()[-3:]]
    wanted = "".join(
        f"refs/remotes/{repo.policy.remote}/{name}:./{file}\n" for name in names for file in files
    )
    return git(repo.site.root, "cat-file", "--batch", input=wanted.encode(), check=False).stdout

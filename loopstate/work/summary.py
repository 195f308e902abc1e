"""What `status` and `audit` say about side effects, merges and evidence."""

from __future__ import annotations

from loopstate.model.artifacts import Artifact, stale_versions
from loopstate.model.clock import DAY
from loopstate.model.operation import FailedLanding, OperationState
from loopstate.model.record import Record
from loopstate.model.wording import plural
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import ARTIFACTS, FAILED_LANDINGS, OPERATIONS

MERGE_MEMORY = 7 * DAY  # a person may have merged or dropped the branch without us


class WorkSummary(Record):
    unknown_operations: list[str]
    awaiting_approval: list[str]
    duplicates_prevented: int
    merge_conflicts: list[str]
    stale_artifacts: list[str]
    conflicting_artifacts: list[str]

    def concerns(self) -> list[tuple[str, str]]:
        """A rule's name and a sentence, for each thing that needs a person."""
        return [
            *(
                ("unknown-operation", f"{key} may or may not have happened")
                for key in self.unknown_operations
            ),
            *(("awaiting-approval", f"{key} awaits approval") for key in self.awaiting_approval),
            *(("merge-conflict", text) for text in self.merge_conflicts),
            *(
                ("artifact-conflict", f"{name} has rival versions")
                for name in self.conflicting_artifacts
            ),
            *(
                ("stale-artifact", f"{name} rests on an outdated input")
                for name in self.stale_artifacts
            ),
        ]

    def savings(self) -> list[str]:
        count = self.duplicates_prevented
        return [f"{plural(count, 'duplicate side effect')} prevented, in all"] if count else []


def summarise(repo: Repository, t: Transaction) -> WorkSummary:
    ops = []
    if t.records.names(OPERATIONS):
        from loopstate.work.operations import load_all

        ops = load_all(repo, t)
    artifacts: list[Artifact] = [t.records.get(key) for key in t.records.names(ARTIFACTS)]
    merges: list[FailedLanding] = [t.records.get(key) for key in t.records.names(FAILED_LANDINGS)]
    stale = stale_versions(artifacts)
    return WorkSummary(
        [op.key for op in ops if op.state == OperationState.UNKNOWN],
        [op.key for op in ops if op.state == OperationState.AWAITING],
        sum(op.repeats for op in ops),
        [
            f"{m.loop} could not land {m.branch}: {m.reason}"
            for m in merges
            if m.at > t.now - MERGE_MEMORY
        ],
        [
            a.name
            for a in artifacts
            if any(f"{a.name}@{version.id}" in stale for version in a.heads)
        ],
        [artifact.name for artifact in artifacts if len(artifact.heads) > 1],
    )

"""What `status` and `audit` say about side effects, merges and evidence."""

from __future__ import annotations

from loopstate.model.artifacts import Artifact, stale_versions
from loopstate.model.clock import DAY
from loopstate.model.operation import FailedLanding, Operation, OperationState
from loopstate.model.record import Record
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


def summarise(repo: Repository, transaction: Transaction) -> WorkSummary:
    operations = _operations(repo, transaction)
    artifacts: list[Artifact] = transaction.records.get_all(ARTIFACTS)
    return WorkSummary(
        unknown_operations=_keys_in_state(operations, OperationState.UNKNOWN),
        awaiting_approval=_keys_in_state(operations, OperationState.AWAITING),
        duplicates_prevented=sum(operation.repeats for operation in operations),
        merge_conflicts=_merge_conflicts(transaction),
        stale_artifacts=_stale_names(artifacts),
        conflicting_artifacts=[artifact.name for artifact in artifacts if len(artifact.heads) > 1],
    )


def _operations(repo: Repository, transaction: Transaction) -> list[Operation]:
    if not transaction.records.names(OPERATIONS):  # as in most ledgers; their module loads slowly
        return []
    from loopstate.work import operations

    return operations.load_all(repo, transaction)


def _keys_in_state(operations: list[Operation], state: OperationState) -> list[str]:
    return [operation.key for operation in operations if operation.state == state]


def _merge_conflicts(transaction: Transaction) -> list[str]:
    failures: list[FailedLanding] = transaction.records.get_all(FAILED_LANDINGS)
    sentences = []
    for failure in failures:
        if failure.at > transaction.now - MERGE_MEMORY:
            sentences.append(f"{failure.loop} could not land {failure.branch}: {failure.reason}")
    return sentences


def _stale_names(artifacts: list[Artifact]) -> list[str]:
    stale = stale_versions(artifacts)
    names = []
    for artifact in artifacts:
        if any(f"{artifact.name}@{version.id}" in stale for version in artifact.heads):
            names.append(artifact.name)
    return names

"""The summary of side effects, merges and evidence, in words."""

from __future__ import annotations

from loopstate.audit.kinds import Concern, FindingKind
from loopstate.model.names import STATE_FILE
from loopstate.model.places import Place
from loopstate.model.wording import plural
from loopstate.work.summary import WorkSummary


def concerns(work: WorkSummary) -> list[Concern]:
    place = Place(STATE_FILE)  # the ledger has no lines to point at
    found = []
    for key in work.unknown_operations:
        message = f"{key} may or may not have happened"
        found.append(Concern(FindingKind.UNKNOWN_OPERATION, place, message))
    for key in work.awaiting_approval:
        found.append(Concern(FindingKind.AWAITING_APPROVAL, place, f"{key} awaits approval"))
    for message in work.merge_conflicts:
        found.append(Concern(FindingKind.MERGE_CONFLICT, place, message))
    for name in work.conflicting_artifacts:
        found.append(Concern(FindingKind.ARTIFACT_CONFLICT, place, f"{name} has rival versions"))
    for name in work.stale_artifacts:
        message = f"{name} rests on an outdated input"
        found.append(Concern(FindingKind.STALE_ARTIFACT, place, message))
    return found


def savings(work: WorkSummary) -> list[str]:
    if not work.duplicates_prevented:
        return []
    return [f"{plural(work.duplicates_prevented, 'duplicate side effect')} prevented, in all"]

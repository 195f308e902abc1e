"""The summary of side effects, merges and evidence, in words."""

from __future__ import annotations

from loopstate.audit.kinds import Concern, FindingKind
from loopstate.model.names import STATE_FILE
from loopstate.model.places import Place
from loopstate.model.wording import plural
from loopstate.work.summary import WorkSummary


def stale_artifacts(work: WorkSummary) -> list[Concern]:
    place = Place(STATE_FILE)  # the ledger has no lines to point at
    return [
        Concern(FindingKind.STALE_ARTIFACT, place, f"{name} rests on an outdated input")
        for name in work.stale_artifacts
    ]


def savings(work: WorkSummary) -> list[str]:
    if not work.duplicates_prevented:
        return []
    return [f"{plural(work.duplicates_prevented, 'duplicate side effect')} prevented, in all"]

"""The kinds of finding that an audit reports."""

from __future__ import annotations

from loopstate.model.inbox import ItemKind
from loopstate.model.places import Place
from loopstate.model.record import Record
from loopstate.model.terms import Severity
from loopstate.model.word import Word


class FindingKind(Word):
    """A kind of finding. They are reported in this order, the gravest first."""

    COLLISION = "collision"
    RED_MAIN = "red-main"
    RAN_WHILE_PAUSED = "ran-while-paused"
    OVER_CAP = "over-cap"
    BREAKER = "breaker"
    INBOX = "inbox"
    STALE_CLAIM = "stale-claim"
    SILENT_LOOP = "silent-loop"
    UNREPORTED = "unreported"
    UNKNOWN_OPERATION = "unknown-operation"
    AWAITING_APPROVAL = "awaiting-approval"
    MERGE_CONFLICT = "merge-conflict"
    ARTIFACT_CONFLICT = "artifact-conflict"
    STALE_ARTIFACT = "stale-artifact"
    COSTLY_TARGET = "costly-target"
    NO_GATE = "no-gate"
    DAMAGE = "damage"

    @property
    def severity(self) -> Severity:
        if self in _WHAT_THE_GATE_SHOULD_PREVENT:
            return Severity.ERROR
        return Severity.WARNING


_WHAT_THE_GATE_SHOULD_PREVENT = (
    FindingKind.COLLISION,
    FindingKind.RED_MAIN,
    FindingKind.RAN_WHILE_PAUSED,
    FindingKind.OVER_CAP,
)


_OF_ITEMS: dict[str, FindingKind] = {
    ItemKind.BREAKER: FindingKind.BREAKER,
    ItemKind.SILENT_LOOP: FindingKind.SILENT_LOOP,
    ItemKind.UNKNOWN_OPERATION: FindingKind.UNKNOWN_OPERATION,
    ItemKind.APPROVAL: FindingKind.AWAITING_APPROVAL,
    ItemKind.LANDING: FindingKind.MERGE_CONFLICT,
    ItemKind.ARTIFACT: FindingKind.ARTIFACT_CONFLICT,
    ItemKind.DAMAGE: FindingKind.DAMAGE,
}


def kind_of_item(item_kind: str) -> FindingKind:
    return _OF_ITEMS.get(item_kind, FindingKind.INBOX)


def kinds_named(word: str) -> list[FindingKind]:
    """List the kinds that a word stands for: one kind, or a severity and all that is graver."""
    if word in (Severity.WARNING, "any"):
        return list(FindingKind)
    return [kind for kind in FindingKind if word in (kind, kind.severity)]


class Concern(Record):
    """A finding of the audit."""

    kind: FindingKind
    place: Place
    message: str


class Incident(Record):
    """Something that went wrong, as the log alone shows it."""

    kind: FindingKind
    line: int  # in the numbering of gather.LineNumbers
    message: str
    tokens: int = 0
    loop: str = ""  # given if the ledger may show that this loop's run was gated after all

    def is_same_event(self, other: Incident) -> bool:
        """Say whether two incidents are one.

        What follows the semicolon is the cost, which a late result can change.
        """
        if self.kind != other.kind:
            return False
        return self.message.partition("; ")[0] == other.message.partition("; ")[0]

"""How a use case's result becomes JSON, for every interface alike.

A result is a Record whose fields are the JSON's fields, less those that it lists in NOT_IN_JSON
because only its text form needs them.
"""

from __future__ import annotations

from loopstate.model.claims import Claim
from loopstate.model.clock import iso
from loopstate.model.ledger import Lease
from loopstate.model.record import Record
from loopstate.model.terms import ClaimKind
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any


class Instant(float):
    """A time in a result. JSON shows it in ISO form, in UTC."""


class Message(str):
    """Text of several lines in a result. JSON shows it on one."""


def instant(at: float | None) -> Instant | None:
    return None if at is None else Instant(at)


def as_json(value: object) -> Any:
    """Turn a result into plain JSON values.

    A closing underscore is left out of a name, so that `from_` can stand for `from`.
    """
    if isinstance(value, Record):
        shown = [name for name in value._fields if name not in value.NOT_IN_JSON]
        return {name.removesuffix("_"): as_json(getattr(value, name)) for name in shown}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, Instant):
        return iso(value)
    if isinstance(value, Message):
        return value.replace("\n", "; ")
    return value


class ShownClaim(Record):
    loop: str
    targets: list[str]
    paths: list[str]
    kind: ClaimKind
    since: Instant | None
    expires_at: Instant | None
    written_at: str | None
    lease: int | None

    @classmethod
    def of(cls, claim: Claim) -> ShownClaim:
        return ShownClaim(
            loop=claim.holder,
            targets=claim.targets,
            paths=claim.paths,
            kind=claim.kind,
            since=instant(claim.since),
            expires_at=instant(claim.expires),
            written_at=str(claim.place) if claim.place else None,
            lease=claim.number if isinstance(claim, Lease) else None,
        )

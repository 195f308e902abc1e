"""Put, get and list versioned evidence. No writer silently replaces another's."""

from __future__ import annotations

import hashlib
import json
import re
from base64 import b64decode, b64encode
from typing import Any, Self

from loopstate.gate.caller import Caller
from loopstate.model.artifacts import Artifact, Input, Version, stale_versions
from loopstate.model.errors import LoopstateError, Refused
from loopstate.model.inbox import ItemKind, Notice
from loopstate.model.ledger import Lease
from loopstate.model.record import Record
from loopstate.model.results import Instant
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import ARTIFACTS, BLOBS, damaged

MAX_SIZE = 4 * 2**20
_ID_LENGTH = 16
_SHORTEST_ID = 6  # that a caller may give


class ShownVersion(Record):
    name: str
    version: str
    sha256: str
    size: int
    producer: str
    at: Instant
    replaces: list[str]
    inputs: list[str]

    @classmethod
    def of(cls, name: str, version: Version, **further_fields: Any) -> Self:
        return cls(
            name=name,
            version=version.id,
            sha256=version.sha256,
            size=version.size,
            producer=version.producer,
            at=Instant(version.at),
            replaces=version.replaces,
            inputs=[str(source) for source in version.inputs],
            **further_fields,
        )


class PutVersion(ShownVersion):
    NOT_IN_JSON = ("rivals",)

    conflicts_with: list[str]
    rivals: list[Version]


class FetchedVersion(ShownVersion):
    stale: bool
    base64: str

    @property
    def content(self) -> bytes:
        return b64decode(self.base64)


class ListedVersion(ShownVersion):
    newest: bool
    conflict: bool
    stale: bool


class ArtifactListing(Record):
    artifacts: list[ListedVersion]


def _load_all(transaction: Transaction) -> list[Artifact]:
    return transaction.records.get_all(ARTIFACTS)


def put(
    repo: Repository,
    caller: Caller,
    name: str,
    content: bytes,
    replaces: list[str],
    inputs: list[str],
) -> PutVersion:
    if not re.fullmatch(r"\w[\w./-]{0,59}", name, re.ASCII):
        raise LoopstateError(
            "an artifact's name is up to 60 letters, digits, '.', '/', '_' and '-'"
        )
    if len(content) > MAX_SIZE:
        raise LoopstateError("an artifact holds at most 4 MiB; store a link to anything larger")
    if len(set(replaces)) > 1:
        caller.require_person("settle a conflict")
    sha256 = hashlib.sha256(content).hexdigest()

    def add(transaction: Transaction) -> PutVersion:
        caller.require_standing(transaction)
        older = _replaced_ids(transaction, name, replaces)
        sources = _sources(transaction, inputs, _run_of(transaction, caller))
        own = _own_newest(transaction, name, caller)
        if own and not replaces:
            is_repeated = (own.sha256, own.inputs) == (sha256, sources)
            older = own.replaces if is_repeated else [own.id]
        new = Version(
            id=_version_id(sha256, older, sources),
            sha256=sha256,
            size=len(content),
            producer=caller.name,
            at=transaction.now,
            replaces=older,
            inputs=sources,
        )
        heads = _store(transaction, name, new, content).heads
        rivals = [head for head in heads if head.id != new.id]
        if rivals == heads:
            raise Refused(
                f"this is {name}@{new.id}, which has been replaced. Give --replaces {heads[0].id}."
            )
        if rivals:
            transaction.add_notice(_conflict_notice(name, heads))
        elif len(older) > 1:
            transaction.untell(ItemKind.ARTIFACT, name)
        lease = _run_of(transaction, caller)
        if lease:
            made = sorted({*lease.made, name})
            transaction.hold(lease.but(pins=lease.pins | {name: new.id}, made=made))
        stored = _find(transaction, name, new.id)  # if it was put before, it keeps that time
        rival_ids = [rival.id for rival in rivals]
        return PutVersion.of(name, stored, conflicts_with=rival_ids, rivals=rivals)

    return commit.update_unless_tried(repo, add)


def _own_newest(transaction: Transaction, name: str, caller: Caller) -> Version | None:
    """Find the newest version that the calling loop made, which its next put replaces."""
    artifact: Artifact | None = transaction.records.get(ARTIFACTS + name)
    if not artifact or not caller.loop:
        return None
    own = [head for head in artifact.heads if head.producer == caller.loop]
    return own[-1] if own else None


def _run_of(transaction: Transaction, caller: Caller) -> Lease | None:
    return transaction.ledger.run_of(caller.loop, caller.lease) if caller.loop else None


def _replaced_ids(transaction: Transaction, name: str, references: list[str]) -> list[str]:
    """Look up the ids of the versions that a put replaces.

    A reference is VERSION or NAME@VERSION.
    """
    ids = set()
    for reference in references:
        _, _, short_id = reference.rpartition("@")
        ids.add(_find(transaction, name, short_id).id)
    return sorted(ids)


def _sources(transaction: Transaction, references: list[str], run: Lease | None) -> list[Input]:
    sources = []
    for reference in references:
        name = reference.partition("@")[0]
        sources.append(Input(name, _as_seen_by(transaction, reference, run).id))
    return sorted(sources, key=lambda source: (source.name, source.version))


def _version_id(sha256: str, older: list[str], sources: list[Input]) -> str:
    """Derive a version's id from its content, what it replaces, and its inputs.

    The same put has the same id, so that repeating it is no conflict.
    """
    pairs = [[source.name, source.version] for source in sources]
    return hashlib.sha256(json.dumps([sha256, older, pairs]).encode()).hexdigest()[:_ID_LENGTH]


def _store(transaction: Transaction, name: str, new: Version, content: bytes) -> Artifact:
    artifact: Artifact = transaction.records.get(ARTIFACTS + name) or Artifact(name)
    if all(version.id != new.id for version in artifact.versions):
        artifact.versions.append(new)
        transaction.records.put(ARTIFACTS + name, artifact)
        transaction.records.put(BLOBS + new.sha256, b64encode(content).decode())
    return artifact


def _conflict_notice(name: str, heads: list[Version]) -> Notice:
    flags = " ".join(f"--replaces {version.id}" for version in heads)
    step = f"Settle it with `loopstate artifact put {name} FILE {flags}`."
    return Notice(ItemKind.ARTIFACT, name, f"{name} has {len(heads)} rival versions.", step)


def tell_of_conflicts(transaction: Transaction) -> None:
    in_conflict = [artifact for artifact in _load_all(transaction) if len(artifact.heads) > 1]
    notices = [_conflict_notice(artifact.name, artifact.heads) for artifact in in_conflict]
    transaction.tell_all(ItemKind.ARTIFACT, notices)


def get(repo: Repository, reference: str, caller: Caller) -> FetchedVersion:
    """Fetch NAME@VERSION, or NAME. A run gets the same version of a NAME each time."""
    name = reference.partition("@")[0]
    pins = caller.loop is not None and name == reference

    def fetch(transaction: Transaction) -> FetchedVersion:
        transaction.spares_checkout = True
        run = _run_of(transaction, caller)
        version = _as_seen_by(transaction, reference, run)
        if run and pins:
            transaction.hold(run.but(pins=run.pins | {name: version.id}))
        full_name = f"{name}@{version.id}"
        fetched = FetchedVersion.of(
            name,
            version,
            stale=full_name in stale_versions(_load_all(transaction)),
            base64=transaction.records.get(BLOBS + version.sha256) or "",
        )
        if hashlib.sha256(fetched.content).hexdigest() != version.sha256:
            why = f"the content of {full_name} does not match its digest"
            raise damaged(transaction.records.origin, why)
        if fetched.stale:
            repo.warn(f"{full_name} is stale: one of its inputs has a newer version")
        return fetched

    return commit.update(repo, fetch) if pins else views.look(repo, fetch)


def _as_seen_by(transaction: Transaction, reference: str, run: Lease | None) -> Version:
    """Find the version that is named, or else the run's own, or else the only newest one."""
    name, at_sign, short_id = reference.partition("@")
    artifact: Artifact | None = transaction.records.get(ARTIFACTS + name)
    if not at_sign and run and name in run.pins:
        short_id = run.pins[name]
    elif not at_sign and artifact and len(artifact.heads) == 1:
        short_id = artifact.heads[0].id
    return _find(transaction, name, short_id)


def listing(repo: Repository, name: str | None) -> ArtifactListing:
    """List every version of the named artifact or, with no name, the newest versions of each."""
    artifacts = views.look(repo, _load_all)
    stale = stale_versions(artifacts)
    listed = []
    for artifact in artifacts:
        if name is not None and artifact.name != name:
            continue
        heads = artifact.heads
        for version in artifact.versions:
            newest = version in heads
            if not newest and name is None:
                continue
            shown = ListedVersion.of(
                artifact.name,
                version,
                newest=newest,
                conflict=newest and len(heads) > 1,
                stale=f"{artifact.name}@{version.id}" in stale,
            )
            listed.append(shown)
    return ArtifactListing(listed)


def _find(transaction: Transaction, name: str, short_id: str) -> Version:
    artifact: Artifact | None = transaction.records.get(ARTIFACTS + name)
    if not artifact:
        raise LoopstateError(f"no artifact is named {name!r}; `loopstate artifact list` shows them")
    found = [version for version in artifact.versions if version.id.startswith(short_id)]
    if len(short_id) < _SHORTEST_ID or len(found) != 1:
        newest = " and ".join(f"{name}@{version.id}" for version in artifact.heads)
        raise LoopstateError(f"name one version of {name}. The newest is {newest}.")
    return found[0]

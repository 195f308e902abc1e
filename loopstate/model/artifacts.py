"""Versioned results that loops hand to each other. Names here are stored format."""

from __future__ import annotations

from loopstate.model.record import Record


class Version(Record):
    id: str  # a digest of the content, what it replaces, and its inputs
    sha256: str
    size: int
    producer: str
    at: float
    replaces: list[str] = []
    inputs: list[list[str]] = []  # pairs of a name and a version


class Artifact(Record):
    name: str
    versions: list[Version] = []

    @property
    def heads(self) -> list[Version]:
        """The versions that nothing replaces. More than one is an open conflict."""
        replaced = {id for version in self.versions for id in version.replaces}
        return [version for version in self.versions if version.id not in replaced]

    def joined(self, other: Artifact) -> Artifact:
        versions = {version.id: version for version in other.versions + self.versions}
        return self.but(versions=sorted(versions.values(), key=lambda version: version.at))


def stale_versions(artifacts: list[Artifact]) -> set[tuple[str, str]]:
    """Each version derived, at any remove, from one that is no longer its artifact's only head."""
    newest = {(a.name, heads[0].id) for a in artifacts if len(heads := a.heads) == 1}
    derived: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for artifact in artifacts:
        for version in artifact.versions:
            for name, id in version.inputs:
                derived.setdefault((name, id), []).append((artifact.name, version.id))
    stale: set[tuple[str, str]] = set()
    pending = [source for source in derived if source not in newest]
    while pending:
        fresh = set(derived.get(pending.pop(), ())) - stale
        stale |= fresh
        pending += fresh
    return stale

"""Versioned results that loops hand to each other."""

from __future__ import annotations

from loopstate.model.record import Record


class Input(Record):
    """A version of another artifact, from which one was derived."""

    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


class Version(Record):
    id: str  # a digest of the content, what it replaces, and its inputs
    sha256: str
    size: int
    producer: str
    at: float
    replaces: list[str] = []
    inputs: list[Input] = []


class Artifact(Record):
    name: str
    versions: list[Version] = []

    @property
    def heads(self) -> list[Version]:
        """The versions that nothing replaces. More than one is an open conflict."""
        replaced: set[str] = set()
        for version in self.versions:
            replaced.update(version.replaces)
        return [version for version in self.versions if version.id not in replaced]

    def joined(self, other: Artifact) -> Artifact:
        by_id = {version.id: version for version in other.versions + self.versions}
        return self.but(versions=sorted(by_id.values(), key=lambda version: version.at))


def stale_versions(artifacts: list[Artifact]) -> set[str]:
    """Find each version derived, at any remove, from one that is not its artifact's only head.

    They are spelled `NAME@VERSION`.
    """
    newest = set()
    derived_from: dict[str, list[str]] = {}
    for artifact in artifacts:
        heads = artifact.heads
        if len(heads) == 1:
            newest.add(f"{artifact.name}@{heads[0].id}")
        for version in artifact.versions:
            for source in version.inputs:
                derived_from.setdefault(str(source), []).append(f"{artifact.name}@{version.id}")
    stale: set[str] = set()
    outdated = [source for source in derived_from if source not in newest]
    while outdated:
        newly_stale = set(derived_from.get(outdated.pop(), ())) - stale
        stale |= newly_stale
        outdated += newly_stale
    return stale

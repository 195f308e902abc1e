"""What a loop holds or asks for, and when two such things meet.

A target is `#318` for a pull request or issue, or a bare name for a branch or a task.
"""

from __future__ import annotations

from loopstate.model import globs
from loopstate.model.clock import iso_or_none
from loopstate.model.places import Place
from loopstate.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

LEASE, LOCK, WRITTEN, NPM_LOCK = "lease", "lock", "written", "loop-worktree"


class Claim(Record):
    holder: str = ""
    targets: list[str] = []
    paths: list[str] = []
    kind: str = LEASE
    place: Place | None = None
    since: float | None = None
    expires: float | None = None

    @property
    def things(self) -> list[str]:
        return [*self.targets, *self.paths]

    def live(self, now: float) -> bool:
        return self.expires is None or now < self.expires

    def as_json(self) -> dict[str, object]:
        return {
            "loop": self.holder,
            "targets": self.targets,
            "paths": self.paths,
            "kind": self.kind,
            "since": iso_or_none(self.since),
            "expires_at": iso_or_none(self.expires),
            "written_at": str(self.place) if self.place else None,
        }


class Links:
    """Which branch each pull request is on."""

    def __init__(self, pairs: Iterable[list[str]] = ()) -> None:
        self._partners: dict[str, list[str]] = {}
        for number, branch in pairs:
            self._partners.setdefault(number, []).append(branch)
            self._partners.setdefault(branch.casefold(), []).append(number)

    def names(self, target: str) -> set[str]:
        """Every name of a target, case-folded."""
        folded = target.casefold()
        return {folded, *(name.casefold() for name in self._partners.get(folded, ()))}

    def describe_all(self, things: Iterable[str]) -> str:
        """Several things in words, with a pull request and its branch named once."""
        first: dict[str, str] = {}
        for thing in things:
            first.setdefault(min(self.names(thing)), thing)
        return ", ".join(map(self.describe, first.values()))

    def describe(self, target: str) -> str:
        partners = self._partners.get(target.casefold())
        name = f"PR {target}" if target.startswith("#") and partners else target
        return f"{name} ({partners[0]})" if partners else name


def named_together(targets: list[str]) -> list[list[str]]:
    """The link that a list of exactly one number and one branch implies."""
    if len(targets) != 2 or targets[0].startswith("#") == targets[1].startswith("#"):
        return []
    return [sorted(targets, key=lambda target: not target.startswith("#"))]


def overlap(asked: Claim, held: Claim, links: Links) -> str | None:
    """What two claims share, in words, or None."""
    for target in asked.targets if held.targets else ():
        if not links.names(target).isdisjoint(map(str.casefold, held.targets)):
            return links.describe(target)
    for mine in asked.paths:
        for theirs in held.paths:
            if path := globs.shared_path(mine, theirs):
                return path if mine == theirs == path else f"{path} (in {_both(mine, theirs)})"
    return None


def _both(mine: str, theirs: str) -> str:
    return mine if mine == theirs else f"both {mine} and {theirs}"


def candidate_pairs(claims: list[Claim], links: Links) -> list[tuple[Claim, Claim]]:
    """The pairs that can overlap, in the list's order, without comparing all with all."""
    keys = [(globs.stem(path), i) for i, claim in enumerate(claims) for path in claim.paths]
    for index, claim in enumerate(claims):
        keys += [(f"{name}\0", index) for target in claim.targets for name in links.names(target)]
    pairs: set[tuple[int, int]] = set()
    prefixes: list[tuple[str, int]] = []
    for key, index in sorted(keys):
        while prefixes and not key.startswith(prefixes[-1][0]):
            prefixes.pop()
        pairs.update((min(other, index), max(other, index)) for _, other in prefixes)
        prefixes.append((key, index))
    return [(claims[a], claims[b]) for a, b in sorted(pairs) if a != b]

"""What a loop holds or asks for, and when two such things meet.

A target is `#318` for a pull request or issue, or a bare name for a branch or a task.
"""

from __future__ import annotations

from collections.abc import Iterable

from loopstate.model import globs
from loopstate.model.glob_overlap import shared_path
from loopstate.model.places import Place
from loopstate.model.record import Record
from loopstate.model.terms import ClaimKind


class Claim(Record):
    holder: str = ""
    targets: list[str] = []
    paths: list[str] = []
    kind: ClaimKind = ClaimKind.LEASE
    place: Place | None = None
    since: float | None = None
    expires: float | None = None

    @property
    def things(self) -> list[str]:
        return [*self.targets, *self.paths]

    def live(self, now: float) -> bool:
        return self.expires is None or now < self.expires


class Link(Record):
    """A pull request, and the branch that it is on."""

    number: str
    branch: str


class Links:
    """Every name of a target, as far as the known links tell."""

    def __init__(self, links: Iterable[Link] = ()) -> None:
        self._partners: dict[str, list[str]] = {}
        for link in links:
            self._partners.setdefault(link.number, []).append(link.branch)
            self._partners.setdefault(link.branch.casefold(), []).append(link.number)

    def names(self, target: str) -> set[str]:
        """Every name of a target, case-folded."""
        folded = target.casefold()
        partners = self._partners.get(folded, ())
        return {folded, *(name.casefold() for name in partners)}

    def names_of_all(self, targets: Iterable[str]) -> set[str]:
        found: set[str] = set()
        for target in targets:
            found |= self.names(target)
        return found

    def describe_all(self, things: Iterable[str]) -> str:
        """Several things in words, with a pull request and its branch named once."""
        first_spellings: dict[str, str] = {}
        for thing in things:
            first_spellings.setdefault(min(self.names(thing)), thing)
        return ", ".join(self.describe(thing) for thing in first_spellings.values())

    def describe(self, target: str) -> str:
        partners = self._partners.get(target.casefold())
        if not partners:
            return target
        if target.startswith("#"):
            return f"PR {target} ({partners[0]})"
        return f"{target} ({partners[0]})"


def named_together(targets: list[str]) -> list[Link]:
    """The link that a list of exactly one number and one branch implies."""
    if len(targets) != 2:
        return []
    first, second = targets
    if first.startswith("#") == second.startswith("#"):
        return []
    if first.startswith("#"):
        return [Link(first, second)]
    return [Link(second, first)]


def overlap(asked: Claim, held: Claim, links: Links) -> str | None:
    """What two claims share, in words, or None."""
    if held.targets:
        held_names = {target.casefold() for target in held.targets}
        for target in asked.targets:
            if not links.names(target).isdisjoint(held_names):
                return links.describe(target)
    for asked_glob in asked.paths:
        for held_glob in held.paths:
            path = shared_path(asked_glob, held_glob)
            if path:
                return _describe_shared(path, asked_glob, held_glob)
    return None


def _describe_shared(path: str, first: str, second: str) -> str:
    if first != second:
        return f"{path} (in both {first} and {second})"
    if first != path:
        return f"{path} (in {first})"
    return path


def candidate_pairs(claims: list[Claim], links: Links) -> list[tuple[Claim, Claim]]:
    """The pairs that can overlap, in the list's order, without comparing all with all.

    Each claim gets a key for each thing that it names. Two claims can overlap only if a key of one
    starts with a key of the other, and sorting puts such keys next to each other.
    """
    keys = []
    for index, claim in enumerate(claims):
        for path in claim.paths:
            keys.append((globs.stem(path), index))
        for name in links.names_of_all(claim.targets):
            keys.append((name + "\0", index))  # the end mark keeps `#3` from starting `#31`
    pairs = set()
    open_prefixes: list[tuple[str, int]] = []
    for key, index in sorted(keys):
        while open_prefixes and not key.startswith(open_prefixes[-1][0]):
            open_prefixes.pop()
        for _, other in open_prefixes:
            if other != index:
                pairs.add((min(other, index), max(other, index)))
        open_prefixes.append((key, index))
    return [(claims[first], claims[second]) for first, second in sorted(pairs)]

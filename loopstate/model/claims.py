"""What a loop holds or asks for, and when two such things meet.

A target is `#318` for a pull request or issue, `owner/repo#318` if its repository was named, or a
bare name for a branch or a task.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property

from loopstate.globs.overlap import GlobSet, shared_path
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


def repository_of(target: str) -> str:
    """Return the `owner/repo` of `owner/repo#318`, or "" for any other target."""
    repository, mark, number = target.rpartition("#")
    if mark and number.isdecimal() and repository.count("/") == 1:
        return repository
    return ""


def is_number(target: str) -> bool:
    return target.startswith("#") or bool(repository_of(target))


class Links:
    """Every name of a target, as far as the known links tell.

    `#318` is also `owner/repo#318` for each repository that may be ours, among the targets `seen`.
    If `own_repositories` gives none, any may be. Two that name their repositories stay apart.
    """

    def __init__(
        self,
        links: Iterable[Link] = (),
        seen: Iterable[str] = (),
        own_repositories: Callable[[], list[str]] = list,
    ) -> None:
        self._own_repositories = own_repositories
        self._partners: dict[str, list[str]] = {}
        for number, branch in dict.fromkeys((link.number, link.branch) for link in links):
            self._partners.setdefault(number, []).append(branch)
            self._partners.setdefault(branch.casefold(), []).append(number)
        self._long_forms: dict[str, set[str]] = {}
        for target in (*seen, *self._partners):
            repository = repository_of(target)
            if repository:
                self._long_forms.setdefault(target.removeprefix(repository), set()).add(target)

    def names(self, target: str) -> set[str]:
        """List every name of a target, case-folded."""
        spellings = self._spellings(target.casefold())
        found = set(spellings)
        for spelling in spellings:
            for partner in self._partners.get(spelling, ()):
                found |= self._spellings(partner.casefold())
        return found

    def _spellings(self, target: str) -> set[str]:
        found = {target}
        repository = repository_of(target)
        if repository and self._may_be_ours(repository):
            found.add(target.removeprefix(repository))
        for long_form in self._long_forms.get(target, ()):
            if self._may_be_ours(repository_of(long_form)):
                found.add(long_form.casefold())
        return found

    def _may_be_ours(self, repository: str) -> bool:
        own = self._own_repositories()
        return not own or repository.casefold() in own

    def names_of_all(self, targets: Iterable[str]) -> set[str]:
        found: set[str] = set()
        for target in targets:
            found |= self.names(target)
        return found

    def describe_all(self, things: Iterable[str]) -> str:
        """Put several things into words, with a pull request and its branch named once."""
        first_spellings: dict[str, str] = {}
        for thing in things:
            first_spellings.setdefault(min(self.names(thing)), thing)
        return ", ".join(self.describe(thing) for thing in first_spellings.values())

    def describe(self, target: str) -> str:
        partners = self._partners.get(target.casefold())
        if not partners:
            return target
        if is_number(target):
            return f"PR {target} ({partners[0]})"
        return f"{target} ({partners[0]})"


def named_together(targets: list[str]) -> list[Link]:
    """List the link that a list of exactly one number and one branch implies."""
    if len(targets) not in (2, 3):  # a Markdown link spells its number twice
        return []
    numbers = [target for target in targets if is_number(target)]
    distinct = {number.rpartition("#")[2] for number in numbers}
    branches = [target for target in targets if target not in numbers]
    if len(distinct) != 1 or len(branches) != 1:
        return []
    return [Link(number, branches[0]) for number in numbers]


def overlap(asked: Claim, held: Claim, links: Links) -> str | None:
    """Say what two claims share, or return None."""
    return Comparison(asked, links).shared_with(held)


class Comparison:
    """One claim, ready to be compared with many."""

    def __init__(self, asked: Claim, links: Links) -> None:
        self._asked = asked
        self._links = links

    def shared_with(self, held: Claim) -> str | None:
        """Say what this claim shares with a held one, or return None."""
        return self._shared_target(held) or self._shared_path(held)

    def shared_for_loop_worktree(self, held: Claim) -> str | None:
        """Say which path loop-worktree would find that they share, or return None."""
        from loopstate.globs.npm_overlap import roughly, they_overlap

        for held_glob in held.paths:
            for number in self._rough_globs.near(roughly(held_glob)):
                glob = self._asked.paths[number]
                if they_overlap(glob, held_glob):
                    return f"{glob} (to loop-worktree, it overlaps {held_glob})"
        return None

    @cached_property
    def _globs(self) -> GlobSet:
        return GlobSet(self._asked.paths)

    @cached_property
    def _rough_globs(self) -> GlobSet:
        from loopstate.globs.npm_overlap import roughly

        return GlobSet([roughly(glob) for glob in self._asked.paths])

    @cached_property
    def _targets_by_name(self) -> dict[str, int]:
        """For each name, the first of the targets that has it."""
        found: dict[str, int] = {}
        for number, target in enumerate(self._asked.targets):
            for name in self._links.names(target):
                found.setdefault(name, number)
        return found

    @cached_property
    def _targets_as_asked(self) -> dict[str, int]:
        return {target.casefold(): number for number, target in enumerate(self._asked.targets)}

    def _shared_target(self, held: Claim) -> str | None:
        numbers = []
        for target in held.targets:
            if target.casefold() in self._targets_by_name:
                numbers.append(self._targets_by_name[target.casefold()])
            elif repository_of(target):  # which the links may not have seen
                names = self._links.names(target) & self._targets_as_asked.keys()
                numbers += [self._targets_as_asked[name] for name in names]
        if not numbers:
            return None
        return self._links.describe(self._asked.targets[min(numbers)])

    def _shared_path(self, held: Claim) -> str | None:
        for held_glob in held.paths:
            for number in self._globs.near(held_glob):
                glob = self._asked.paths[number]
                path = shared_path(glob, held_glob)
                if path:
                    return _describe_shared(path, glob, held_glob)
        return None


def _describe_shared(path: str, first: str, second: str) -> str:
    if first != second:
        return f"{path} (in both {first} and {second})"
    if first != path:
        return f"{path} (in {first})"
    return path


def candidate_pairs(claims: list[Claim], links: Links) -> list[tuple[Claim, Claim]]:
    """List, in order, the pairs of different holders' claims that can overlap.

    It does not compare all with all.
    """
    by_target = _Claimants()
    by_glob = _Claimants()
    # Its globs meet the others' when it looks them up, so the index need not hold them.
    busiest = _holder_of_most_paths(claims)
    for number, claim in enumerate(claims):
        for target in claim.targets:
            by_target.add(target.casefold(), claim.holder, number)
        if claim.holder != busiest:
            for glob in claim.paths:
                by_glob.add(glob, claim.holder, number)
    globs = list(by_glob.numbers)
    index = GlobSet(globs)
    pairs = set()
    for number, claim in enumerate(claims):
        rivals = []
        for name in links.names_of_all(claim.targets):
            rivals += by_target.other_than(claim.holder, name)
        for glob in claim.paths:
            for near in index.near(glob):
                rivals += by_glob.other_than(claim.holder, globs[near])
        for rival in rivals:
            pairs.add((min(rival, number), max(rival, number)))
    return [(claims[first], claims[second]) for first, second in sorted(pairs)]


def _holder_of_most_paths(claims: list[Claim]) -> str:
    counts: dict[str, int] = {}
    for claim in claims:
        counts[claim.holder] = counts.get(claim.holder, 0) + len(claim.paths)
    return max(counts, key=lambda holder: counts[holder], default="")


class _Claimants:
    def __init__(self) -> None:
        self.numbers: dict[str, dict[str, list[int]]] = {}  # of claims, by thing and then by holder

    def add(self, thing: str, holder: str, number: int) -> None:
        self.numbers.setdefault(thing, {}).setdefault(holder, []).append(number)

    def other_than(self, holder: str, thing: str) -> list[int]:
        found = []
        for other, numbers in self.numbers.get(thing, {}).items():
            if other != holder:
                found += numbers
        return found

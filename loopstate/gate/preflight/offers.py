"""Candidates that a command prints, or `--pick` names: `TARGET`, or `TARGET<tab>FINGERPRINT`."""

from __future__ import annotations

from loopstate.model.candidates import MAX_CANDIDATES, Candidate
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Mark
from loopstate.model.wording import redact
from loopstate.read.cache import digest
from loopstate.read.values import targets

MAX_TARGET = 255  # characters


def candidates(lines: list[str], root: str, marks: dict[str, Mark]) -> list[Candidate]:
    """Turn offered lines into candidates.

    A target that stands on several lines has all of their fingerprints. A fingerprint with no
    target is about the loop as a whole.
    """
    if len(lines) > MAX_CANDIDATES:
        raise LoopstateError(f"there are over {MAX_CANDIDATES:,} candidates; offer fewer")
    by_key: dict[str, Candidate] = {}
    fingerprints: dict[str, set[str]] = {}
    for line in lines:
        name, _, fingerprint = line.partition("\t")
        is_for_the_loop = not name and bool(fingerprint.strip())
        candidate = Candidate("offered") if is_for_the_loop else _named(name, root)
        by_key.setdefault(candidate.key, candidate)
        fingerprints.setdefault(candidate.key, set()).add(fingerprint.strip())
    for key, candidate in by_key.items():
        given = fingerprints[key]
        if "" not in given:  # only a digest is stored, since a fingerprint can be any text
            candidate.fingerprint = digest("\n".join(sorted(given)))[:16]
            candidate.is_echo = key in marks and given <= set(marks[key].own_commits)
    return list(by_key.values())


def _named(name: str, root: str) -> Candidate:
    if len(name) > MAX_TARGET:
        raise LoopstateError(f"a candidate's target is over {MAX_TARGET} characters; shorten it")
    name = redact(name)  # it goes into the log
    claim = targets.asked("", [name], [], root)
    target = targets.target(name)
    return Candidate(
        f"offered {target.casefold()}", target=target, targets=claim.targets, paths=claim.paths
    )

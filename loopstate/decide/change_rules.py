"""May this loop make this change?"""

from __future__ import annotations

from loopstate.decide import budget, conflicts, leases, table
from loopstate.decide.situation import Situation
from loopstate.model import globs
from loopstate.model.claims import Claim
from loopstate.model.denylist import denies
from loopstate.model.ledger import ACT, Lease
from loopstate.model.names import ATTEMPTS_FILE, LOG_FILE, STATE_FILE, is_policy_file
from loopstate.model.policy import Loop
from loopstate.model.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Change(Record):
    paths: list[str] = []
    leads_to: dict[str, list[str]] = {}  # for a link, or a path through one: where it ends up
    branches: list[str] = []
    pushed: bool = False  # then a branch counts even if only notes change, or nothing does
    auto_merge: bool = False


class Violation(Record):
    reason: str
    message: str
    path: str | None = None


def judge(s: Situation, loop: Loop, number: int | None, change: Change) -> list[Violation]:
    lease = leases.valid(s, loop.id, number)
    found = []
    if number is not None and not lease:
        found.append(
            Violation(
                "lease", f"{leases.why_ended(s, loop.id, number)}; stop, and ask the gate again"
            )
        )
    notes = {name.lower() for name in (loop.notes_file, STATE_FILE, LOG_FILE, ATTEMPTS_FILE)}
    work = [path for path in change.paths if path.lower() not in notes]
    found += _paths(s, loop, change, _restriction(s, loop, lease), notes)
    for held, shared in conflicts.blockers(
        s, Claim(loop.id, change.branches if work or change.pushed else [])
    ):
        found.append(_held(s, held, shared, None))
    if (limit := s.policy.max_files) is not None and len(work) > limit:
        message = (
            f"{len(work)} files change, and the limit is {limit} ({s.policy.places['max_files']})"
        )
        found.append(Violation("max-files", message))
    for path in work if change.auto_merge else ():
        if not any(globs.covers(glob, path) for glob in s.policy.auto_merge_allowlist):
            found.append(Violation("allowlist", f"{path} is not on the auto-merge allowlist", path))
    return found


def _restriction(s: Situation, loop: Loop, lease: Lease | None) -> tuple[str, str] | None:
    if pause := table.paused(s, loop):
        return "paused", pause.headline
    if lease and not loop.only_reports:
        return None if lease.mode == ACT else ("report-only", "this run may only report")
    why = budget.why_report_only(s, loop)
    return ("report-only", why) if why else None


def _paths(
    s: Situation, loop: Loop, change: Change, restriction: tuple[str, str] | None, notes: set[str]
) -> Iterator[Violation]:
    by_stem: dict[str, list[tuple[str, Claim]]] = {}
    for claim in conflicts.binding(s, loop.id):
        for glob in claim.paths:
            by_stem.setdefault(globs.stem(glob), []).append((glob, claim))
    lengths = sorted({len(stem) for stem in by_stem})
    linked = {path.lower() for path in s.policy.linked_files}
    for path in change.paths:
        for real in (path, *change.leads_to.get(path, ())):
            shown = path if real == path else f"{path} leads to {real}, which"
            near = (pair for n in lengths if n <= len(real) for pair in by_stem.get(real[:n], ()))
            if rule := denies(s.policy.denylist, real):
                yield Violation(
                    "denylist", f"{shown} is on the denylist, as {rule.text} ({rule.place})", path
                )
            elif real.startswith("/"):
                continue  # outside the repository, where only the denylist reaches
            elif is_policy_file(real) or real.startswith(".git/") or real.lower() in linked:
                yield Violation(
                    "policy", f"{shown} is a policy file; only a person may change it", path
                )
            elif real.lower() in notes:
                continue
            elif restriction:
                yield Violation(
                    restriction[0],
                    f"{shown} is not its notes or the log, and {restriction[1]}",
                    path,
                )
            elif held := next((claim for glob, claim in near if globs.covers(glob, real)), None):
                yield _held(s, held, shown, path)
            else:
                continue
            break


def _held(s: Situation, held: Claim, what: str, path: str | None) -> Violation:
    return Violation(
        "collision", f"{what} is held by {held.holder}, {conflicts.whereabouts(s, held)}", path
    )

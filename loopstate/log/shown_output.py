"""One run's kept output, for `log --show`."""

from __future__ import annotations

import math
from collections.abc import Iterator

from loopstate.agents.stream_text import StreamText
from loopstate.log.listing import Filter, ShownEntry, listed
from loopstate.model.errors import LoopstateError
from loopstate.model.record import Record
from loopstate.model.runs import Run
from loopstate.model.terms import Driver, Reason
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.store.kept_output import MAX_RUNS, MAX_TOTAL, MIB, KeptOutput, Part
from loopstate.system.polling import tries

_PAUSE = 0.1  # seconds between looks at a live run


class Stretch(Record):
    part: Part
    data: bytes
    left_out: int  # bytes before it


class ShownOutput(Record):
    lease: int
    live: bool
    text: str
    run: ShownEntry | None  # its line in the log


class _OfLease(Filter):
    def __init__(self, repo: Repository, lease: int) -> None:
        super().__init__(repo, None, None, None, 0, math.inf)
        self.was_supervised = False
        self._repo = repo
        self._lease = lease

    def accepts(self, run: Run) -> bool:
        if run.lease != self._lease or not run.started:
            return False
        self.was_supervised |= run.supervised or run.reason == Reason.KILLED
        return True

    def entry(self) -> ShownEntry | None:
        found = listed(self._repo.fresh(), self, limit=1).runs
        return found[0] if found else None


def entry_of(repo: Repository, lease: int) -> ShownEntry | None:
    return _OfLease(repo, lease).entry()


def kept_of(repo: Repository, lease: int) -> KeptOutput:
    """Find a run's kept output, or raise an error that says why there is none."""
    kept = KeptOutput(repo.site.state_dir, lease)
    if not kept.exists:
        raise LoopstateError(_why_none(repo, kept, lease))
    return kept


def _why_none(repo: Repository, kept: KeptOutput, number: int) -> str:
    ledger = views.look_anyway(repo, lambda transaction: transaction.ledger)
    by_others = "Only `run`, `tick` and `daemon` keep output."
    for lease in ledger.leases:
        if lease.number != number:
            continue
        if lease not in ledger.runs:
            return f"{number} is the number of a lock, which has no output"
        if lease.driver == Driver.RUN:
            return f"lease {number} runs on another machine or as another user, who has its output"
        how = "an agent's hook" if lease.driver == Driver.HOOK else "`check`"
        return f"lease {number} of {lease.holder} was granted to {how}. {by_others}"
    wanted = _OfLease(repo, number)
    entry = wanted.entry()
    if not entry:
        return f"no run has the lease {number}. `loopstate log` lists the runs, with their leases."
    run = f"lease {number} of {entry.loop}"
    if not wanted.was_supervised:
        return f"{run} was granted to `check` or to an agent's hook. {by_others}"
    if kept.may_be_pruned:
        return (
            f"the output of {run} has been pruned, unless it ran elsewhere. "
            f"At most {MAX_RUNS:,} runs and {MAX_TOTAL // MIB} MiB are kept."
        )
    return (
        f"{run} has no output here. It ran on another machine, in another clone or as another "
        "user, or this disk was full. Output stays where it was printed."
    )


def stretches(kept: KeptOutput, follow: bool) -> Iterator[Stretch]:
    """Yield the kept output, a stretch at a time. With `follow`, it ends when the run does."""
    read = dict.fromkeys(Part, 0)
    for _ in tries(patience=math.inf, pause=_PAUSE):
        goes_on = follow and kept.is_live  # asked first, so that its last words are not missed
        for part in Part:
            for piece in kept.pieces(part, read[part]):
                read[part] += piece.left_out + len(piece.data)
                yield Stretch(part, piece.data, piece.left_out)
        if not goes_on:
            return


def as_text(output: Iterator[Stretch]) -> Iterator[list[str]]:
    """Yield its lines, some at a time.

    A command's own output needs no heading if it stands first.
    """
    texts = {part: StreamText() for part in Part}
    shown = Part.COMMAND
    for stretch in output:
        text = texts[stretch.part]
        if stretch.part != shown:
            if shown == Part.SETUP:  # the others may take turns
                yield texts[shown].finish()
            shown = stretch.part
            yield [f"── {shown} ──"]
        if stretch.left_out:
            yield [*text.skip(), f"── {stretch.left_out:,} bytes are left out ──"]
        yield text.feed(stretch.data)
    for part in sorted(Part, key=lambda part: part != shown):
        rest = texts[part].finish()
        if rest and part != shown:
            yield [f"── {part} ──"]
        yield rest


def snapshot(repo: Repository, lease: int, raw: bool) -> ShownOutput:
    kept = kept_of(repo, lease)
    is_live = kept.is_live
    output = stretches(kept, follow=False)
    if raw:
        text = b"".join(stretch.data for stretch in output).decode(errors="replace")
    else:
        text = "".join(f"{line}\n" for lines in as_text(output) for line in lines)
    return ShownOutput(lease, is_live, text, entry_of(repo, lease))

"""What the many outcome words of real logs mean for a decision."""

from __future__ import annotations

from functools import lru_cache

from loopstate.model import runs

_WORDS = {
    word: kind
    for kind, words in {
        runs.SKIPPED: "skipped skip",
        runs.DEFERRED: "deferred defer",
        runs.NO_OP: "no-op noop no-change no-changes no-action idle",
        runs.REPORT_ONLY: "report-only report reported",
        runs.SUCCESS: "success succeeded ok done pass passed fixed merged shipped complete "
        "completed",
        runs.FAILED: "failed fail failure error errored timeout timed-out crashed rejected",
        runs.CANCELLED: "cancelled canceled",
        runs.UNREPORTED: "unreported",
        runs.SUPERSEDED: "superseded",
    }.items()
    for word in words.split()
}


@lru_cache(maxsize=1024)
def outcome_kind(outcome: str) -> str:
    """`collision_skipped` is a skip and `verifier-rejected` a failure. Other words give ""."""
    if not outcome.isascii():
        from unicodedata import normalize

        outcome = normalize("NFKC", outcome)
    words = "".join(c if c.isalnum() else " " for c in outcome.lower()).split()
    if kind := _WORDS.get("-".join(words)):
        return kind
    # A phrase such as "fixed, tests skipped" is a run. Reading it as a refusal would hide its cost.
    if words[:1] == ["skipped"] or (words[1:] == ["skipped"] and words[0] in _REFUSED_FOR):
        return runs.SKIPPED
    return runs.FAILED if any(_WORDS.get(word) == runs.FAILED for word in words[-1:]) else ""


_REFUSED_FOR = ("budget", "collision", "paused", "run", "gate", "lock")

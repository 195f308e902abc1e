"""What the many outcome words of real logs mean for a decision."""

from __future__ import annotations

from functools import lru_cache

from loopstate.model.terms import Outcome

_WORDS = {
    word: kind
    for kind, words in {
        Outcome.SKIPPED: "skipped skip",
        Outcome.DEFERRED: "deferred defer",
        Outcome.NO_OP: "no-op noop no-change no-changes no-action idle",
        Outcome.REPORT_ONLY: "report-only report reported",
        Outcome.SUCCESS: "success succeeded ok done pass passed fixed merged shipped complete "
        "completed",
        Outcome.FAILED: "failed fail failure error errored timeout timed-out crashed rejected",
        Outcome.CANCELLED: "cancelled canceled",
        Outcome.UNREPORTED: "unreported",
        Outcome.SUPERSEDED: "superseded",
    }.items()
    for word in words.split()
}


@lru_cache(maxsize=1024)
def outcome_kind(outcome: str) -> Outcome:
    """`collision_skipped` is a skip and `verifier-rejected` a failure."""
    if not outcome.isascii():
        from unicodedata import normalize

        outcome = normalize("NFKC", outcome)
    words = "".join(c if c.isalnum() else " " for c in outcome.lower()).split()
    if kind := _WORDS.get("-".join(words)):
        return kind
    # A phrase such as "fixed, tests skipped" is a run. Reading it as a refusal would hide its cost.
    if words[:1] == ["skipped"] or (words[1:] == ["skipped"] and words[0] in _REFUSED_FOR):
        return Outcome.SKIPPED
    return (
        Outcome.FAILED
        if any(_WORDS.get(word) == Outcome.FAILED for word in words[-1:])
        else Outcome.OTHER
    )


_REFUSED_FOR = ("budget", "collision", "paused", "run", "gate", "lock")

"""What the many outcome words of real logs mean for a decision.

Programs write these, and each call reads the log's tail, so they are not in the lexicon.
"""

from __future__ import annotations

from functools import lru_cache

from loopstate.model.terms import Outcome

_SPELLINGS = {
    Outcome.SKIPPED: "skipped skip",
    Outcome.DEFERRED: "deferred defer",
    Outcome.NO_OP: "no-op noop no-change no-changes no-action idle",
    Outcome.REPORT_ONLY: "report-only report reported",
    Outcome.SUCCESS: (
        "success succeeded ok done pass passed fixed merged shipped complete completed"
    ),
    Outcome.FAILED: "failed fail failure error errored timeout timed-out crashed rejected",
    Outcome.CANCELLED: "cancelled canceled",
    Outcome.UNREPORTED: "unreported",
    Outcome.SUPERSEDED: "superseded",
}
_KINDS = {word: kind for kind, words in _SPELLINGS.items() for word in words.split()}
_REFUSED_FOR = ("budget", "collision", "paused", "run", "gate", "lock")


@lru_cache(maxsize=1024)
def outcome_kind(outcome: str) -> Outcome:
    """Sort an outcome word into its kind.

    `collision_skipped` is a skip and `verifier-rejected` a failure.
    """
    if not outcome.isascii():
        from unicodedata import normalize

        outcome = normalize("NFKC", outcome)
    words = "".join(c if c.isalnum() else " " for c in outcome.lower()).split()
    if not words:
        return Outcome.OTHER
    if "-".join(words) in _KINDS:
        return _KINDS["-".join(words)]
    # A phrase such as "fixed, tests skipped" is a run. Reading it as a refusal would hide its cost.
    if words[0] == "skipped" or (words[1:] == ["skipped"] and words[0] in _REFUSED_FOR):
        return Outcome.SKIPPED
    if _KINDS.get(words[-1]) == Outcome.FAILED:
        return Outcome.FAILED
    return Outcome.OTHER

"""Whether some words say that CI is red, pending or green."""

from __future__ import annotations

from loopstate.model.terms import CiState
from loopstate.read.lexicon.words import Span, Words
from loopstate.read.values.unclear import Unclear

ADVICE = "write red, green or pending"
_PART_MARKS = ",;.()—–/|。、→"


def ci_state(text: str, words: Words) -> CiState:
    """Anything that is failing now makes it red. Remarks and the past count for less."""
    now = words.find("now")
    if now and words[now[-1].stop :].has("red", "green", "pending"):
        words = words[now[-1].stop :]
    elif words.lexicon.label(text).has("red", "green", "pending"):
        words = words.lexicon.label(text)
    states: list[CiState] = []
    is_hedged = "?" in text
    for part in words.split(_PART_MARKS):
        is_about_another = bool(states) and part.has("key pull request")
        if not part.has("past") and not is_about_another:
            states += _states(part)
            is_hedged = is_hedged or _is_hedged(part)
    if CiState.RED in states or words.lexicon.has_sign("sign red", text[:4]):
        return CiState.RED
    if CiState.PENDING in states:
        return CiState.PENDING
    if states or words.lexicon.has_sign("sign green", text):
        if is_hedged:
            raise Unclear(ADVICE)
        return CiState.GREEN
    if not words or words.starts_with("nothing"):
        return CiState.UNKNOWN
    raise Unclear(ADVICE)


def _states(part: Words) -> list[CiState]:
    found = []
    for state, opposite in ((CiState.RED, CiState.GREEN), (CiState.GREEN, CiState.RED)):
        for span in part.find(state):
            if _is_negated(part, span):
                found.append(opposite)
            else:
                found.append(state)
    for span in part.find("pending"):
        if not _is_negated(part, span):
            found.append(CiState.PENDING)
    return found


def _is_negated(part: Words, span: Span) -> bool:
    """`no new failures`, `0 failed`, `failures: 0`; but not `no change red`."""
    before = part[max(0, span.first - 4) : span.first].without("count word")
    after = part[span.stop : span.stop + 1]
    is_counted_as_zero = after.all == ("0",) and ":" in part.gap_before(span.stop)
    return before.ends_with("negator") or before.all[-1:] == ("0",) or is_counted_as_zero


def _is_hedged(part: Words) -> bool:
    """A negator that no state accounts for may undo the "green" beside it."""
    return part.has("hedge") or (part.has("negator") and not part.has("red", "pending"))

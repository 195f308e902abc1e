"""A run's duration in words, for the audit and the log alike."""

from __future__ import annotations

from loopstate.model.clock import HOUR, MINUTE


def duration_text(seconds: float) -> str:
    """Beside token counts, `3.5m` would read as millions."""
    if seconds < MINUTE:
        return f"{round(seconds, 1):g} sec"
    if seconds <= HOUR:
        return f"{round(seconds / MINUTE, 1):g} min"
    return f"{round(seconds / HOUR, 1):,g} hours"

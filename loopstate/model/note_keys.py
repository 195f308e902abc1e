"""What makes two notes for a person the same note."""

from __future__ import annotations

import re
import unicodedata

from loopstate.model.inbox import MAX_TEXT, short_digest

# An agent writes its list anew at each run, with new dates and ages.
_PASSING = (
    r"\d{4}-\d\d-\d\d(?:t[\d:.]+z?)?|\b\d\d?:\d\d\b"
    r"|(?<![#\w.])\d{1,4} ?(?:d|h|m|min|mins|minutes?|hours?|days?|weeks?)\b"
)


def note_key(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    lasting = re.sub(_PASSING, " ", text[:MAX_TEXT].casefold())
    return short_digest(" ".join(re.findall(r"\w+", lasting)) or text)

"""How a value parser says that it is not sure."""

from __future__ import annotations


class Unclear(ValueError):
    """A value that cannot be read for certain.

    The message gives a spelling that would be read. Until then, `reading` holds, if any.
    """

    def __init__(self, message: str, reading: object = None) -> None:
        super().__init__(message)
        self.reading = reading


class Hint:
    """A value that is only implied, and counts if nothing states one."""

    def __init__(self, value: object) -> None:
        self.value = value

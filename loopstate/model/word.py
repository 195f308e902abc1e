"""The base of every closed set of words.

A Word is a `StrEnum` to type checkers, and is far quicker to define: see `system/startup.py`.
Its class lists the words and finds one by its spelling, and each has a `name` and a `value`.
"""

from __future__ import annotations

from loopstate.system.startup import TYPE_CHECKING

__all__ = ["Word"]

if TYPE_CHECKING:
    from enum import StrEnum as Word
else:
    from collections.abc import Iterator

    class _Listable(type):
        def __iter__(cls) -> Iterator[Word]:
            return iter(cls._words.values())

    class Word(str, metaclass=_Listable):
        def __init_subclass__(cls) -> None:
            cls._words = {}
            for name, spelling in list(vars(cls).items()):
                if name.isupper():
                    word = str.__new__(cls, spelling)
                    word.name = name
                    word.value = spelling
                    setattr(cls, name, word)
                    cls._words[spelling] = word

        def __new__(cls, spelling: object) -> Word:
            if not isinstance(spelling, str) or spelling not in cls._words:
                raise ValueError(f"{spelling!r} is not a valid {cls.__name__}")
            return cls._words[spelling]

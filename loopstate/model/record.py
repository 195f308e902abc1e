"""The base of every value, and its JSON form for the cache.

A Record looks like a dataclass to type checkers, and costs nothing to define: see
`system/startup.py`. What outlives a release is written by `store/format.py` instead.
"""

from __future__ import annotations

import json
import sys

from loopstate.model.word import Word
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any, ClassVar, Self, dataclass_transform
else:

    def dataclass_transform() -> object:
        return lambda cls: cls


_CLASSES: dict[str, type[Record]] = {}  # a test keeps the names distinct
_WORD_FIELDS: dict[type, dict[str, type[Word]]] = {}  # worked out when first needed
_CLASS_KEY = "@"
_NO_DEFAULT = object()


@dataclass_transform()
class Record:
    """A value with named fields.

    Each instance gets its own empty list or dict where that is a field's default.
    """

    NOT_IN_JSON: ClassVar[tuple[str, ...]] = ()  # see results.py
    _fields: ClassVar[tuple[str, ...]] = ()
    _known: ClassVar[frozenset[str]]
    _required: ClassVar[set[str]]
    _containers: ClassVar[list[tuple[str, type]]]

    def __init_subclass__(cls) -> None:
        cls._fields = (*cls._fields, *cls.__annotations__)
        cls._known = frozenset(cls._fields)
        cls._required = set()
        cls._containers = []
        for name in cls._fields:
            default = getattr(cls, name, _NO_DEFAULT)
            if default is _NO_DEFAULT:
                cls._required.add(name)
            elif type(default) in (list, dict):
                cls._containers.append((name, type(default)))
        _CLASSES[cls.__name__] = cls

    def __init__(self, *args: Any, **values: Any) -> None:
        if args:
            given = len(values) + len(args)
            values.update(zip(self._fields, args, strict=False))
            if len(values) != given:
                raise TypeError(f"{type(self).__name__} got too many values, or one twice")
        if not self._required <= values.keys() <= self._known:
            raise TypeError(self._complaint(set(values)))
        for name, kind in self._containers:
            if name not in values:
                values[name] = kind()
        self.__dict__ = values

    def _complaint(self, given: set[str]) -> str:
        unknown = given - self._known
        if unknown:
            return f"{type(self).__name__} has no field {min(unknown)!r}"
        return f"{type(self).__name__} needs the field {min(self._required - given)!r}"

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return False
        return all(getattr(self, name) == getattr(other, name) for name in self._fields)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._fields)
        return f"{type(self).__name__}({values})"

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        """Build a record from its JSON form. JSON has plain strings where the fields have Words."""
        if cls not in _WORD_FIELDS:
            _WORD_FIELDS[cls] = _word_fields(cls)
        for name, kind in _WORD_FIELDS[cls].items():
            if values.get(name) is not None:
                values[name] = kind(values[name])
        return cls(**values)

    def but(self, **changes: Any) -> Self:
        """Make a shallow copy with some fields changed."""
        return type(self)(**(vars(self) | changes))


def _word_fields(cls: type) -> dict[str, type[Word]]:
    """Return the fields that are annotated `SomeWord` or `SomeWord | None`."""
    found = {}
    for base in cls.__mro__[: cls.__mro__.index(Record)]:
        names_in_module = vars(sys.modules[base.__module__])
        for name, annotation in base.__annotations__.items():
            kind = names_in_module.get(str(annotation).removesuffix(" | None"))
            if isinstance(kind, type) and issubclass(kind, Word):
                found[name] = kind
    return found


def encode(value: object) -> str:
    return json.dumps(value, default=_flatten, separators=(",", ":"))


def decode(text: str | bytes) -> Any:
    return json.loads(text, object_hook=_revive)


def _flatten(record: Record) -> dict[str, object]:
    cls = type(record)
    values = {}
    for name, value in vars(record).items():
        if value != getattr(cls, name, _NO_DEFAULT):
            values[name] = value
    values[_CLASS_KEY] = cls.__name__
    return values


def _revive(values: dict[str, Any]) -> object:
    if type(values.get(_CLASS_KEY)) is not str:
        return values
    return _CLASSES[values.pop(_CLASS_KEY)].from_json(values)

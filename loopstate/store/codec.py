"""Records to stored JSON and back, by the tables in `format.py`."""

from __future__ import annotations

import json
from collections.abc import Iterator

from loopstate.model.record import Record
from loopstate.model.secrets import scrubbed_json
from loopstate.store.format import REQUIRED, SHAPES, Shape, StoredField
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

_SHAPE_KEY = "@"
_SHAPES_BY_CLASS: dict[type, Shape] = {}
_READERS: dict[str, _Reader] = {}


def dumps(value: object) -> str:
    return scrubbed_json(json.dumps(value, default=_stored, separators=(",", ":")))


def loads(text: str | bytes) -> Any:
    """Read stored JSON. Raise ValueError for anything that `dumps` cannot have written."""
    try:
        return json.loads(text, object_hook=_revived)
    except (TypeError, AttributeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _stored(record: Record) -> object:
    shape = _shape_of(type(record))
    stored = {}
    for attribute, field in shape.fields.items():
        value = getattr(record, attribute)
        if value != field.absent:
            stored[field.name] = field.write(value) if field.write else value
    stored[_SHAPE_KEY] = shape.name
    return stored


def _revived(stored: dict[str, Any]) -> object:
    if type(stored.get(_SHAPE_KEY)) is not str:
        return stored
    name = stored.pop(_SHAPE_KEY)
    if name not in _READERS:
        _READERS[name] = _Reader(_shape_named(name))
    return _READERS[name].read(stored)


def all_shapes() -> Iterator[Shape]:
    yield from SHAPES
    from loopstate.store import work_format

    yield from work_format.SHAPES


def _shape_of(cls: type[Record]) -> Shape:
    if cls in _SHAPES_BY_CLASS:
        return _SHAPES_BY_CLASS[cls]
    for shape in all_shapes():
        if shape.cls is cls:
            _SHAPES_BY_CLASS[cls] = shape
            return shape
    raise TypeError(f"{cls.__name__} has no stored format")


def _shape_named(name: str) -> Shape:
    for shape in all_shapes():
        if shape.name == name:
            return shape
    raise ValueError(f"no kind of record is called {name!r}")


class _Reader:
    """A reader of one shape.

    A ledger can hold thousands of records, so the tables are turned once.
    """

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._attributes = {field.name: attribute for attribute, field in shape.fields.items()}
        # Where the class's default is what absence means, the class supplies it.
        self._unlike_default: dict[str, StoredField] = {}
        for attribute, field in shape.fields.items():
            if field.absent != getattr(shape.cls, attribute, REQUIRED):
                self._unlike_default[attribute] = field

    def read(self, stored: dict[str, Any]) -> Record:
        if self._shape.upgrade:
            self._shape.upgrade(stored)
        for field in self._unlike_default.values():
            if field.name not in stored and field.absent is not REQUIRED:
                stored[field.name] = json.loads(json.dumps(field.absent))
        values = {}
        for name, value in stored.items():
            if name not in self._attributes:
                raise ValueError(f"a {self._shape.name} has no field {name!r}")
            attribute = self._attributes[name]
            read = self._shape.fields[attribute].read
            values[attribute] = read(value) if read else value
        return self._shape.cls.from_json(values)

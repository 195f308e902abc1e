"""The base of every value, and its JSON form for the cache and the ledger.

`dataclasses` costs 14 ms to import and more for each class: half of a decision's time. A Record
looks like a dataclass to type checkers and costs nothing to define.
"""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, Self, dataclass_transform
else:

    def dataclass_transform() -> object:
        return lambda cls: cls


_KINDS: dict[str, type[Record]] = {}


@dataclass_transform()
class Record:
    _fields: ClassVar[tuple[str, ...]] = ()
    _containers: ClassVar[list[tuple[str, type]]] = []

    def __init_subclass__(cls) -> None:
        cls._fields = (*cls._fields, *cls.__annotations__)
        defaults = ((name, type(getattr(cls, name, None))) for name in cls._fields)
        cls._containers = [(name, kind) for name, kind in defaults if kind in (list, dict)]
        _KINDS[cls.__name__] = cls

    def __init__(self, *args: Any, **values: Any) -> None:
        values.update(zip(self._fields, args, strict=False))
        for name, kind in self._containers:
            if name not in values:
                values[name] = kind()
        self.__dict__ = values

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(
            getattr(self, name) == getattr(other, name) for name in self._fields
        )

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({values})"

    def but(self, **changes: Any) -> Self:
        """A shallow copy with some fields changed."""
        return type(self)(**{**vars(self), **changes})


def encode(value: object) -> str:
    return json.dumps(value, default=_flatten, separators=(",", ":"))


def decode(text: str | bytes) -> Any:
    return json.loads(text, object_hook=_revive)


def _flatten(record: Record) -> dict[str, object]:
    kind = type(record)
    values = {k: v for k, v in vars(record).items() if v != getattr(kind, k, kind)}
    values["@"] = kind.__name__
    return values


def _revive(values: dict[str, Any]) -> object:
    if type(values.get("@")) is not str:
        return values
    return _KINDS[values.pop("@")](**values)

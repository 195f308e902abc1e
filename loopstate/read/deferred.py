"""Modules whose code runs only when it is needed. See `system/startup.py`."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module

_imported = cache(import_module)


class Deferred:
    """A module that is imported when one of its functions is called.

    The registry names every reader, and an edited state file needs few of them.
    """

    def __init__(self, name: str) -> None:
        self._module_name = name  # with a leading dot, it is in this package

    def __getattr__(self, function: str) -> Callable[..., object]:
        def call(*args: object, **options: object) -> object:
            module = _imported(self._module_name, __package__)
            return getattr(module, function)(*args, **options)

        return call

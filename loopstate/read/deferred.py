"""A module that is imported only when one of its functions is called."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module


class Deferred:
    """The registry names every reader, and an edited state file needs few of them."""

    def __init__(self, name: str) -> None:
        self._module_name = f"loopstate.read.{name}"

    def __getattr__(self, function: str) -> Callable[..., object]:
        def call(*args: object) -> object:
            return getattr(import_module(self._module_name), function)(*args)

        return call

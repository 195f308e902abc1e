"""Modules whose code runs only when it is needed. See `system/startup.py`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec

_imported = cache(import_module)


class Deferred:
    """One of our modules, imported when one of its functions is called.

    The registry names every reader, and an edited state file needs few of them.
    """

    def __init__(self, name: str) -> None:
        self._module_name = f"loopstate.read.{name}"

    def __getattr__(self, function: str) -> Callable[..., object]:
        def call(*args: object) -> object:
            return getattr(_imported(self._module_name), function)(*args)

        return call


def defer_init_of(library: str) -> None:
    """Let one of a library's modules be imported without all those that its `__init__` imports.

    The `__init__` runs when something first asks for a name from it, so the library stays whole.
    """
    if library in sys.modules:
        return
    spec = find_spec(library)
    if spec is None or spec.loader is None:
        return  # the import that follows says so
    package = module_from_spec(spec)
    loader = spec.loader

    def run_init_and_get(name: str) -> object:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, name)

    vars(package)["__getattr__"] = run_init_and_get
    sys.modules[library] = package

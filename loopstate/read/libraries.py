"""Importing mistune and PyYAML, without the work that they do for parts that we never use.

Whole, their imports take longer than reading all loop files. What is put off here is done when
something first needs it, so no result changes. See `system/startup.py`.
"""

from __future__ import annotations

import re
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType

from loopstate.read.deferred import Deferred
from loopstate.system import startup

_compile = re.compile


def load_mistune() -> None:
    """Its block parser. We need neither its inline parser nor its renderers."""
    if "mistune" in sys.modules or not _may_take_shortcuts():
        return
    _put_off_init("mistune")
    stand_ins = [
        _StandIn("html", _replace_charref=Deferred("html")._replace_charref),
        _StandIn("urllib.parse", quote=Deferred("urllib.parse").quote),
        # `dataclasses` loads these two, and asks for a signature only to make up a docstring.
        _StandIn("copy"),
        _StandIn("inspect", signature=lambda cls: "", get_annotations=_own_annotations),
    ]
    _import_lightly("mistune.block_parser", stand_ins)


def load_yaml() -> None:
    if "yaml" not in sys.modules and _may_take_shortcuts():
        _import_lightly("yaml", [])


def load_frontmatter() -> None:
    load_yaml()
    if "frontmatter" not in sys.modules and _may_take_shortcuts():
        _put_off_init("frontmatter")


def _may_take_shortcuts() -> bool:
    """Neither a program that imports us nor another thread may meet a stand-in."""
    # Only the command line calls `startup.begin`, which leaves its finder there.
    is_command_line = any(type(each).__module__ == startup.__name__ for each in sys.meta_path)
    threading = sys.modules.get("threading")
    return is_command_line and (threading is None or threading.active_count() == 1)


def _import_lightly(name: str, stand_ins: list[_StandIn]) -> None:
    for stand_in in stand_ins:
        sys.modules.setdefault(stand_in.__name__, stand_in)
    vars(re)["compile"] = _LatePattern
    try:
        import_module(name)
    finally:
        vars(re)["compile"] = _compile
        for stand_in in stand_ins:
            stand_in.withdraw()


def _own_annotations(cls: type) -> dict[str, object]:
    return cls.__annotations__


class _StandIn(ModuleType):
    """Holds a module's place during an import. Any name but those given loads the real one."""

    def __init__(self, name: str, **given: object) -> None:
        super().__init__(name)
        self._given = given

    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):  # as the import system asks
            raise AttributeError(name)
        if name in self._given:
            return self._given[name]
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def withdraw(self) -> None:
        self._given = {}
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


class _LatePattern:
    """A regular expression that is compiled when it is first used."""

    def __init__(self, pattern: str, flags: int = 0) -> None:
        self._arguments = (pattern, flags)

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(_compile(*self._arguments), name)
        setattr(self, name, value)  # so that the next use does not come here
        return value


def _put_off_init(library: str) -> None:
    """Let one of a library's modules be imported without all those that its `__init__` imports.

    The `__init__` runs when something first asks for a name from it, so the library stays whole.
    """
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

"""A linter and scheduler for the Markdown files that coordinate AI-agent loops."""

from loopstate.system.startup import TYPE_CHECKING
from loopstate.version import __version__

__all__ = ["Decision", "Gate", "GatedRun", "LeaseLost", "LoopstateError", "__version__"]

if TYPE_CHECKING:
    from loopstate.api import Decision, Gate, GatedRun, LeaseLost, LoopstateError
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'loopstate' has no attribute {name!r}")
        from loopstate import api

        return getattr(api, name)

"""A linter and scheduler for the Markdown files that coordinate AI-agent loops."""

# Start-up is most of a call's cost, and importing `typing` is a tenth of it. Modules on the
# gate's path therefore spell this flag themselves; type checkers treat it as true.
TYPE_CHECKING = False

__version__ = "0.1.0"
__all__ = ["Decision", "Gate", "GatedRun", "LeaseLost", "LoopstateError"]

if TYPE_CHECKING:
    from loopstate.api import Decision, Gate, GatedRun, LeaseLost, LoopstateError
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'loopstate' has no attribute {name!r}")
        from loopstate import api

        return getattr(api, name)

"""What can go wrong. The command line turns each kind into an exit code."""


class LoopstateError(Exception):
    """Bad input or a broken environment. The message names the cause and the fix."""


class NeedsWsl(LoopstateError):
    """The error for a command that cannot work on Windows itself.

    Windows has neither the file locks nor the process groups that a run relies on.
    """

    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} needs Linux or macOS. On Windows, use loopstate inside WSL. "
            "Only lint, explain, rules, status and audit work without it."
        )


class Refused(LoopstateError):
    """A sound request that the rules do not allow."""


class LeaseLost(Refused):
    """The error for a lease that has expired, was cancelled or finished, or was never granted."""


class Deferred(LoopstateError):
    """A refusal for now: the same call may succeed later."""

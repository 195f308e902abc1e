"""The closed sets of words. Each is spelled as in the log, in JSON and in the ledger."""

from __future__ import annotations

from loopstate.model.word import Word


class Verdict(Word):
    RUN = "run"
    SKIP = "skip"
    DEFER = "defer"


class Reason(Word):
    OK = "ok"

    # Why the gate refuses, in the order of the decision table.
    PAUSED = "paused"
    NOT_DUE = "not-due"
    OUTSIDE_WINDOW = "outside-window"
    ALREADY_RUNNING = "already-running"
    BUDGET = "budget"
    RATE_LIMIT = "rate-limit"
    HEADROOM = "headroom"
    AWAITING_REVIEW = "awaiting-review"
    CHECKOUT = "checkout"
    BREAKER = "breaker"
    REPORT_ONLY = "report-only"
    DENYLIST = "denylist"
    OUTSIDE_PATHS = "outside-paths"
    COLLISION = "collision"
    PRIORITY = "priority"
    MAIN_RED = "main-red"
    COOLDOWN = "cooldown"
    DEPENDENCY = "dependency"
    NO_ANSWER = "no-answer"
    NO_WORK = "no-work"

    # Why else `lock` or the guard refuses.
    DEADLOCK = "deadlock"
    POLICY = "policy"
    LEASE = "lease"
    MAX_FILES = "max-files"
    ALLOWLIST = "allowlist"
    LEVEL = "level"

    # Why else a run ends.
    EXPIRED = "expired"
    CANCELLED = "cancelled"
    LEASE_LOST = "lease-lost"
    NOT_STARTED = "not-started"
    EXIT_CODE = "exit-code"
    AGENT_ERROR = "agent-error"
    TIMEOUT = "timeout"
    HUNG = "hung"
    SIGNAL = "signal"
    SETUP = "setup"
    GUARD = "guard"  # it made a change that the guard refuses
    NO_CHANGE = "no-change"  # it left no commit for the fix that it had made or spoken of
    NOT_ALLOWED = "not-allowed"  # its agent was denied a command, and left nothing
    VERIFY = "verify"  # its commits failed the `verify` command
    DUPLICATE = "duplicate"  # its patch awaits review already, or was rejected
    KILLED = "killed"  # its supervisor was


class Mode(Word):
    ACT = "act"
    REPORT_ONLY = "report-only"


class Level(Word):
    """How much a loop may do. They compare in this order, and up to L1 it only reports."""

    L0 = "L0"
    L1 = "L1"
    L2 = "L2"
    L3 = "L3"


class Severity(Word):
    ERROR = "error"
    WARNING = "warning"


class CiState(Word):
    RED = "red"
    PENDING = "pending"
    GREEN = "green"
    UNKNOWN = "unknown"


class Watch(Word):
    """What a loop's `when` looks at."""

    MAIN_RED = "main-red"
    OPEN_PRS = "open-prs"
    NEW_COMMITS = "new-commits"
    CHANGED = "changed"
    COMMAND = "command"


class Outcome(Word):
    """What a log entry's own outcome word comes to."""

    SKIPPED = "skipped"
    DEFERRED = "deferred"
    SUCCESS = "success"
    FAILED = "failed"
    RATE_LIMITED = "rate-limited"  # the provider did not serve it
    NO_OP = "no-op"
    REPORT_ONLY = "report-only"
    CANCELLED = "cancelled"
    UNREPORTED = "unreported"
    SUPERSEDED = "superseded"
    OTHER = ""  # a run that neither succeeded nor failed


class TokenSource(Word):
    MEASURED = "measured"
    PARTIAL = "partial"  # measured, but the agent hid some
    ESTIMATE = "estimate"
    REPORTED = ""  # the loop's own word


class ClaimKind(Word):
    LEASE = "lease"
    LOCK = "lock"
    WRITTEN = "written"  # an `acting_on` in a state file
    NPM_LOCK = "loop-worktree"


class Driver(Word):
    """Who will finish a run."""

    CALLER = ""
    RUN = "run"  # loopstate started the command, and watches it
    HOOK = "hook"  # an agent's hook


class AgentName(Word):
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    GEMINI = "gemini"
    COPILOT = "copilot"
    OPENCODE = "opencode"


class Route(Word):
    """The way that a run's commits take to a person, or to main: the setting `deliver`."""

    BRANCH = "branch"
    PR = "pr"
    LAND = "land"


class StoreKind(Word):
    LOCAL = "local"
    GIT = "git"

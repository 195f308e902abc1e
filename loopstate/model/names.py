"""The names of the loop files, loop identity, and the standard patterns."""

from __future__ import annotations

from collections.abc import Iterable

from loopstate.model.record import Record
from loopstate.model.terms import Level

CI_SWEEPER = "ci-sweeper"

POLICY_FILE = "LOOP.md"
BUDGET_FILE = "loop-budget.md"
CONSTRAINTS_FILE = "loop-constraints.md"
GATE_FILE = "gate.yaml"
POLICY_FILES = (POLICY_FILE, BUDGET_FILE, CONSTRAINTS_FILE, GATE_FILE)
STATE_FILE = "STATE.md"
CLAIMS_FILE = "claims-state.md"
CLAIMS_HEADER = "<!-- loopstate writes this file from its ledger. An edit here has no effect. -->"
LOG_FILE = "loop-run-log.md"
ARCHIVE_FOLDER = "loop-run-archive"
ATTEMPTS_FILE = "loop-ledger.json"
NPM_LOCKS = ".loop-worktrees/locks"
NOTIFY_VARIABLE = "LOOPSTATE_NOTIFY"  # its URLs hold secrets
HOOKED_RUN_PREFIX = "tick-"  # beside the ledger, while a hooked run is under way
WORKTREE_FILE_PREFIX = "worktree-"  # there too, for each run's worktree
SESSIONS_FILE_PREFIX = "sessions-"  # there too, for the agents' sessions of one `run`


class Pattern(Record):
    """Suggested figures, for `init` and for estimates. They are never caps by default."""

    name: str
    cadence: str  # staggered, so that no two action loops start in one minute
    level: Level
    state_file: str
    no_op_tokens: int
    report_tokens: int
    daily_tokens: str
    max_runs: int


PATTERNS = {
    CI_SWEEPER: Pattern(
        name="CI Sweeper",
        cadence="15m",
        level=Level.L2,
        state_file="ci-sweeper-state.md",
        no_op_tokens=5_000,
        report_tokens=50_000,
        daily_tokens="1M",
        max_runs=96,
    ),
    "pr-babysitter": Pattern(
        name="PR Babysitter",
        cadence="10m at :02",
        level=Level.L2,
        state_file="pr-babysitter-state.md",
        no_op_tokens=3_000,
        report_tokens=80_000,
        daily_tokens="2M",
        max_runs=288,
    ),
    "dependency-sweeper": Pattern(
        name="Dependency Sweeper",
        cadence="6h at :07",
        level=Level.L2,
        state_file="dependency-sweeper-state.md",
        no_op_tokens=5_000,
        report_tokens=60_000,
        daily_tokens="500k",
        max_runs=4,
    ),
    "post-merge-cleanup": Pattern(
        name="Post-Merge Cleanup",
        cadence="1d 22:09",
        level=Level.L2,
        state_file="post-merge-state.md",
        no_op_tokens=5_000,
        report_tokens=40_000,
        daily_tokens="200k",
        max_runs=1,
    ),
    "daily-triage": Pattern(
        name="Daily Triage",
        cadence="1d 08:04",
        level=Level.L1,
        state_file=STATE_FILE,
        no_op_tokens=5_000,
        report_tokens=50_000,
        daily_tokens="100k",
        max_runs=2,
    ),
    "changelog-drafter": Pattern(
        name="Changelog Drafter",
        cadence="1d 18:11",
        level=Level.L1,
        state_file="changelog-drafter-state.md",
        no_op_tokens=5_000,
        report_tokens=35_000,
        daily_tokens="100k",
        max_runs=1,
    ),
    "issue-triage": Pattern(
        name="Issue Triage",
        cadence="2h at :13",
        level=Level.L1,
        state_file="issue-triage-state.md",
        no_op_tokens=3_000,
        report_tokens=30_000,
        daily_tokens="80k",
        max_runs=12,
    ),
}
PRIORITY_STACK = list(PATTERNS)[:5]
_POLICY_FILES_FOLDED = {name.lower() for name in POLICY_FILES}
_SPELLINGS = {id.replace("-", ""): id for id in PATTERNS} | {"postmerge": "post-merge-cleanup"}


def loop_id(name: str) -> str:
    """Turn a loop's name into its id. `CI Sweeper`, `ci_sweeper` and `ci-sweeper` have one id."""
    words = "".join(c if c.isalnum() else " " for c in name.casefold()).split()
    return _SPELLINGS.get("".join(words)) or "-".join(words)


def full_name(short: str, known: Iterable[str]) -> str | None:
    """Find the one id that has all the words of a short form, in their order."""
    words = [word for word in short.split("-") if word != "loop"]
    if not any(len(word) > 2 for word in words):
        return None
    matches = [id for id in known if _has_in_order(id.split("-"), words)]
    return matches[0] if len(matches) == 1 else None


def _has_in_order(words: list[str], wanted: list[str]) -> bool:
    remaining = iter(words)
    return all(word in remaining for word in wanted)


def is_policy_file(path: str) -> bool:
    """Say whether a path is a policy file.

    Below the root only LOOP.md is one, and only in capitals: `loop.md` is often a page.
    """
    return path.lower() in _POLICY_FILES_FOLDED or path.endswith("/" + POLICY_FILE)


def is_agent_setting(path: str, settings: list[str]) -> bool:
    """Say whether a path is, or lies in, one of these agent settings.

    Any folder counts, such as a user's home.
    """
    enclosed = f"/{path.lower()}/"
    return any(f"/{name.lower().removesuffix('/')}/" in enclosed for name in settings)


def is_state_file(path: str) -> bool:
    return path.lower().endswith(STATE_FILE.lower())


def descendant_mark(run_id: str) -> str:
    """Name the environment variable by which the processes of one run can be found."""
    return f"LOOPSTATE_OF_{run_id}"

"""Loop identity, and the standard patterns."""

from __future__ import annotations

from loopstate.model.record import Record

CI_SWEEPER = "ci-sweeper"
POLICY_FILE, STATE_FILE, LOG_FILE = "LOOP.md", "STATE.md", "loop-run-log.md"
BUDGET_FILE, CONSTRAINTS_FILE, GATE_FILE = "loop-budget.md", "loop-constraints.md", "gate.yaml"
POLICY_FILES = (POLICY_FILE, BUDGET_FILE, CONSTRAINTS_FILE, GATE_FILE)
ATTEMPTS_FILE, ARCHIVE_FOLDER = "loop-ledger.json", "loop-run-archive"
NPM_LOCKS = ".loop-worktrees/locks"


class Pattern(Record):
    """Suggested figures, for `init` and for estimates. They are never caps by default."""

    name: str
    cadence: str  # staggered, so that no two action loops start in one minute
    level: str
    state_file: str
    tokens: tuple[int, int, int]  # thousands, for a no-op, a report and an action
    daily_tokens: str
    max_runs: int


# fmt: off
PATTERNS = {
    CI_SWEEPER: Pattern(
        "CI Sweeper", "15m", "L2", "ci-sweeper-state.md", (5, 50, 200), "1M", 96),
    "pr-babysitter": Pattern(
        "PR Babysitter", "10m at :02", "L2", "pr-babysitter-state.md", (3, 80, 250), "2M", 288),
    "dependency-sweeper": Pattern(
        "Dependency Sweeper", "6h at :07", "L2", "dependency-sweeper-state.md", (5, 60, 300),
        "500k", 4),
    "post-merge-cleanup": Pattern(
        "Post-Merge Cleanup", "1d 22:09", "L2", "post-merge-state.md", (5, 40, 150), "200k", 1),
    "daily-triage": Pattern(
        "Daily Triage", "1d 08:04", "L1", STATE_FILE, (5, 50, 200), "100k", 2),
    "changelog-drafter": Pattern(
        "Changelog Drafter", "1d 18:11", "L1", "changelog-drafter-state.md", (5, 35, 80),
        "100k", 1),
    "issue-triage": Pattern(
        "Issue Triage", "2h at :13", "L1", "issue-triage-state.md", (3, 30, 60), "80k", 12),
}
# fmt: on
PRIORITY_STACK = list(PATTERNS)[:5]
_SPELLINGS = {id.replace("-", ""): id for id in PATTERNS} | {"postmerge": "post-merge-cleanup"}


def loop_id(name: str) -> str:
    """`CI Sweeper`, `ci_sweeper` and `ci-sweeper` have one id."""
    words = "".join(c if c.isalnum() else " " for c in name.casefold()).split()
    return _SPELLINGS.get("".join(words)) or "-".join(words)


def is_policy_file(path: str) -> bool:
    """Below the root only LOOP.md is one, and only in capitals: `loop.md` is often a page."""
    return path.lower() in ("loop.md", *POLICY_FILES[1:]) or path.endswith("/" + POLICY_FILE)

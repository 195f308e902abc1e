"""The two tables of ratios: against the npm tools, and against ourselves at scale."""

import json
import os
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

from repositories import Workshop, git
from timing import LOOPSTATE, Job, Step, call, median_ms

from loopstate.gate import locks
from loopstate.model.claims import Claim
from loopstate.model.clock import DAY, iso
from loopstate.model.proposals import Proposal, ProposalState
from loopstate.read.cache import digest
from loopstate.read.site import find_site
from loopstate.repository import commit, proposal_book
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.system.clock import Clock

NPM_TOOLS = Path(__file__).parent.parent / ".tools/node_modules/.bin"
PATHS = "src/auth/login.ts,src/auth/session.ts"
SLOW_ROUNDS = 3  # for a job that takes many seconds


@dataclass
class Comparison:
    ours: Job
    other: Job
    at_most: float | None = None  # the goal for the ratio
    is_slow: bool = False


def print_table(comparisons: Iterable[Comparison], rounds: int, only: str) -> None:
    print("| Ours | ms | MB | Compared with | ms | Ratio | At most |")
    print("|---|--:|--:|---|--:|--:|--:|")
    for comparison in comparisons:
        if only in comparison.ours.name:
            print(_row(comparison, rounds), flush=True)
    print()


def _row(comparison: Comparison, rounds: int) -> str:
    ours = comparison.ours
    other = comparison.other
    if comparison.is_slow:
        rounds = min(rounds, SLOW_ROUNDS)
    our_ms, other_ms = median_ms([ours, other], rounds)
    ratio = our_ms / other_ms
    goal = ""
    if comparison.at_most is not None:
        goal = str(comparison.at_most)
        if ratio > comparison.at_most:
            goal += " (missed)"
    return (
        f"| {ours.name} | {our_ms:.0f} | {ours.peak_mb():.0f} | "
        f"{other.name} | {other_ms:.0f} | {ratio:.2f} | {goal} |"
    )


def ours(name: str, root: Path, *args: str, before: Step | None = None, stdin: str = "") -> Job:
    return Job(name, root, [[LOOPSTATE, *args]], before=before, stdin=stdin)


def granted_check(name: str, root: Path, before: Step | None = None) -> Job:
    def finish() -> None:
        claims = json.loads(call(root, LOOPSTATE, "locks", "--json"))["locks"]
        lease = next(claim["lease"] for claim in claims if claim["kind"] == "lease")
        call(root, LOOPSTATE, "finish", "ci-sweeper", "--lease", str(lease), "--tokens", "9000")

    request = ["ci-sweeper", "--manual", "--target", "fix/login", "--paths", "src/auth/**"]
    return Job(name, root, [[LOOPSTATE, "check", *request]], before=before, after=finish)


def edit_hook(name: str, root: Path) -> Job:
    event = {
        "hook_event_name": "PreToolUse",
        "tool_name": "Edit",
        "cwd": str(root),
        "tool_input": {"file_path": f"{root}/src/auth/login.ts"},
    }
    return ours(name, root, "hook", "claude-code", "--loop", "ci-sweeper", stdin=json.dumps(event))


def whole_audit(name: str, root: Path, before: Step) -> Job:
    return ours(name, root, "audit", "--since", "all", before=before)


def editing_a_state_file(root: Path) -> Step:
    numbers = count()

    def append_note() -> None:
        with (root / "pr-babysitter-state.md").open("a") as file:
            file.write(f"- note {next(numbers)}\n")

    return append_note


def deleting_the_cache(root: Path) -> Step:
    cache = Path(os.environ["XDG_CACHE_HOME"], "loopstate", digest(str(root)))
    return lambda: shutil.rmtree(cache, ignore_errors=True)


def logging_a_run(root: Path) -> Step:
    return lambda: call(root, LOOPSTATE, "run", "daily-triage", "--manual", "--", "true")


def calling_days_ago(root: Path, days: int, *args: str) -> Step:
    """It leaves the cache as a call on that day would, so the next call is today's first."""
    return lambda: call(root, LOOPSTATE, *args, "--now", iso(time.time() - days * DAY))


def first_check(name: str, root: Path, days_since_last: int = 1) -> Job:
    dry_run = ("check", "ci-sweeper", "--manual", "--dry-run")
    return granted_check(name, root, calling_days_ago(root, days_since_last, *dry_run))


def daily_audit(name: str, root: Path) -> Job:
    def yesterdays_audit_and_a_run() -> None:
        logging_a_run(root)()
        calling_days_ago(root, 1, "audit")()

    return ours(name, root, "audit", before=yesterdays_audit_and_a_run)


class Peers:
    """Jobs of the npm tools.

    One that lacks a sibling fetches it with npx, whose time would make us look fast. So a failing
    stand-in for npx comes first on PATH, and a job that calls it stops the benchmark.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        stand_in = folder / "npx"
        stand_in.write_text('#!/bin/sh\necho "$@" > "$0.asked"\nexit 1\n')
        stand_in.chmod(0o755)
        self._asked = folder / "npx.asked"
        os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"

    def job(self, name: str, root: Path, *commands: list[str], may_fail: bool = False) -> Job:
        installed = [[str(NPM_TOOLS / tool), *args] for tool, *args in commands]
        return Job(name, root, installed, after=self._require_no_npx, may_fail=may_fail)

    def _require_no_npx(self) -> None:
        if self._asked.exists():
            asked = self._asked.read_text().strip()
            raise SystemExit(f"a peer ran `npx {asked}`. Add that package to tests/package.json.")


def against_peers(workshop: Workshop) -> Iterator[Comparison]:
    five = workshop.repository("five")
    short = workshop.repository("short", log_lines=100)
    long = workshop.repository("long", log_lines=100_000)
    theirs = workshop.repository("peer")  # so that neither side sees the other's lock files

    peers = Peers(workshop.folder / "stand-ins")
    lock = ["loop-worktree", "lock", "--owner", "ci-sweeper", "--paths", "src/auth/**"]
    gate = ["loop-gate", "check", "--action", "commit", "--paths", PATHS]
    context = ["loop-context", "--check", "-f", "loop-ledger.json"]
    preflight = peers.job("pre-flight", theirs, lock, gate, context)
    loop_gate = peers.job("`loop-gate check`", theirs, gate)
    loop_lock = peers.job("`loop-worktree lock`", theirs, lock)
    # The exit code of `loop` is a grade of the repository.
    loop_doctor = peers.job("`loop doctor`", five, ["loop", "doctor", "."], may_fail=True)
    short_status = peers.job("`loop status`", short, ["loop", "status", "."], may_fail=True)
    long_status = peers.job("`loop status`", long, ["loop", "status", "."], may_fail=True)

    yield Comparison(granted_check("Granted `check`", five), preflight, 0.3)
    job = granted_check("`check`, after a state file's edit", five, editing_a_state_file(five))
    yield Comparison(job, preflight, 0.5)
    job = granted_check("`check`, no cache", five, deleting_the_cache(five))
    yield Comparison(job, preflight, 0.8)
    job = ours("`guard --paths`", five, "guard", "--loop", "ci-sweeper", "--paths", PATHS)
    yield Comparison(job, loop_gate, 0.5)
    yield Comparison(edit_hook("The edit hook", five), loop_gate, 0.5)
    yield Comparison(ours("`lint`", five, "lint"), loop_doctor, 0.33)
    yield Comparison(ours("`status`, short log", short, "status"), short_status, 0.5)

    grow = logging_a_run(long)
    forget = deleting_the_cache(long)
    yield Comparison(ours("`status`, long log", long, "status", before=grow), long_status, 0.5)
    yield Comparison(daily_audit("Daily `audit`, long log", long), long_status, 0.2)
    job = ours("Daily `audit`, long log, no cache", long, "audit", before=forget)
    yield Comparison(job, long_status, 0.65)
    yield Comparison(whole_audit("`audit --since all`, long log", long, grow), long_status, 1)
    job = whole_audit("`audit --since all`, long log, no cache", long, forget)
    yield Comparison(job, long_status, 2)
    job = ours("`lock`", five, "lock", "--owner", "bot", "--paths", "docs/**")
    yield Comparison(job, loop_lock, 1.1)


def at_scale(workshop: Workshop) -> Iterator[Comparison]:
    plain = granted_check("`check`, empty log", workshop.repository("empty"))

    long = workshop.repository("100k", log_lines=100_000)
    yield Comparison(granted_check("`check`, 100,000 log lines", long), plain, 1.3)
    yield Comparison(first_check("The day's first `check`, 100,000 log lines", long), plain, 1.3)
    job = first_check("The first `check` in five days, 100,000 log lines", long, days_since_last=5)
    yield Comparison(job, plain, 1.3)
    job = granted_check("`check`, 100,000 log lines, no cache", long, deleting_the_cache(long))
    yield Comparison(job, plain)
    dense = workshop.repository("dense", log_lines=100_000, log_days=30)
    yield Comparison(granted_check("`check`, 100,000 lines within 30 days", dense), plain, 1.3)
    job = first_check("The day's first `check`, 100,000 lines within 30 days", dense)
    yield Comparison(job, plain, 1.3)
    caps = "weekly_tokens: 900B\nmonthly_tokens: 900B\n"
    capped = workshop.repository("capped", log_lines=100_000, log_days=30, front=caps)
    name = "`check`, those 100,000 lines, under caps for a week and a month"
    yield Comparison(granted_check(name, capped), plain, 1.3)
    huge = workshop.repository("1m", log_lines=1_000_000)
    yield Comparison(granted_check("`check`, 1,000,000 log lines", huge), plain, 3)

    on_a_branch = workshop.repository("branch")
    git(on_a_branch, "switch", "-qc", "fix/elsewhere")
    job = granted_check("`check`, another branch checked out", on_a_branch)
    yield Comparison(job, replace(plain, name="`check`, on main"), 1.5)

    with_trees = workshop.repository("trees")
    for number in range(20):
        git(with_trees, "worktree", "add", "--detach", workshop.folder / f"tree-{number}")
    yield Comparison(granted_check("`check`, 20 other worktrees", with_trees), plain, 1.3)

    yield Comparison(granted_check("`check`, 1,000 locks", _with_locks(workshop)), plain, 2)
    job = granted_check("`check`, 1,000 written claims", _with_written_claims(workshop))
    yield Comparison(job, plain, 2)
    job = granted_check("`check`, 1,000 settled proposals", _with_settled_proposals(workshop))
    yield Comparison(job, plain, 1.1)
    few, pile = _with_open_proposals(workshop, 3), _with_open_proposals(workshop, 100)
    yield Comparison(granted_check("`check`, 3 open proposals", few), plain)
    yield Comparison(ours("`review`, 100 open proposals", pile, "review"), ours("3", few, "review"))
    job = ours("`review`, 100 open proposals, after a commit", pile, "review")
    job.before = partial(git, pile, "commit", "-qm", "More", "--allow-empty")
    yield Comparison(job, ours("3, with no commit", few, "review"))
    many = workshop.repository("many", loops=200)
    yield Comparison(granted_check("`check`, 200 loops", many), plain)
    tree = workshop.repository("tree", files=100_000)
    time.sleep(2)  # a folder's listing is remembered only once it has rested
    yield Comparison(granted_check("`check`, 100,000 files in 5,100 folders", tree), plain)

    staged = _with_staged_files(workshop)
    job = ours(
        "`guard --staged`, 10,000 files", staged, "guard", "--loop", "ci-sweeper", "--staged"
    )
    yield Comparison(job, plain)

    ten = ours("10 files", workshop.repository("lint10", loops=10), "lint")
    hundred = ours("100 files", workshop.repository("lint100", loops=100), "lint")
    thousand = ours(
        "`lint`, 1,000 state files", workshop.repository("lint1000", loops=1000), "lint"
    )
    yield Comparison(replace(hundred, name="`lint`, 100 state files"), ten, 10)
    yield Comparison(thousand, hundred, 10)

    name = "`audit --since all`, 1,000,000 lines, no cache"
    job = whole_audit(name, huge, deleting_the_cache(huge))
    tenth = whole_audit("100,000 lines", long, deleting_the_cache(long))
    yield Comparison(job, tenth, 10, is_slow=True)


def _with_locks(workshop: Workshop) -> Path:
    root = workshop.repository("locks")
    repo = Repository(find_site(str(root)), Clock())
    for number in range(1000):
        claim = Claim(targets=[f"b{number}"], paths=[f"src/m{number}/*.py"])
        locks.lock(repo, locks.LockRequest(f"o{number}", claim))
    return root


def _with_settled_proposals(workshop: Workshop) -> Path:
    def settle(transaction: Transaction) -> None:
        for number in range(1000):
            proposal = Proposal(number, "ci-sweeper", f"Mend test {number}", transaction.now)
            transaction.ledger.proposals.append(proposal)
            proposal_book.settle(transaction, proposal, ProposalState.REJECTED, "Not this way")

    root = workshop.repository("settled")
    commit.update(Repository(find_site(str(root)), Clock()), settle)
    return root


def _with_open_proposals(workshop: Workshop, how_many: int) -> Path:
    root = workshop.repository(f"open-{how_many}", front="max_open: none\n")
    fix = 'touch "fix$LOOPSTATE_LEASE"; git add .; git -c user.name=b -c user.email=b commit -m Fix'
    for _ in range(how_many):
        run = ("run", "pr-babysitter", "--manual", "--worktree")
        call(root, LOOPSTATE, *run, "--", "sh", "-c", fix)
    return root


def _with_written_claims(workshop: Workshop) -> Path:
    root = workshop.repository("claims")
    lines = [f"- acting_on: pkg/m{number}/**\n" for number in range(1000)]
    (root / "pr-babysitter-state.md").write_text("".join(lines))
    return root


def _with_staged_files(workshop: Workshop) -> Path:
    root = workshop.repository("staged")
    for number in range(10_000):
        folder = root / "new" / f"d{number // 100}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"f{number}.py").touch()
    git(root, "add", "new")
    return root

"""Print the tables of docs/benchmarks.md. `benchmarks/run` installs what this needs."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

from repositories import git, make
from timing import Job, call, medians

from loopstate import Gate
from loopstate.gate import locks
from loopstate.model.claims import Claim
from loopstate.read.cache import digest
from loopstate.read.site import find_site
from loopstate.repository.files import Repository
from loopstate.system.clock import Clock

OURS = str(Path(sys.executable).parent / "loopstate")
NPM = Path(__file__).parent.parent / ".tools/node_modules/.bin"
PATHS = "src/auth/login.ts,src/auth/session.ts"
_serial = count()


def check(root, before=None):
    ask = [
        OURS,
        "check",
        "ci-sweeper",
        "--manual",
        "--target",
        "fix/login",
        "--paths",
        "src/auth/**",
    ]

    def finish():
        lease = call(root, OURS, "locks", "--json")
        number = next(c["lease"] for c in json.loads(lease)["locks"] if c["kind"] == "lease")
        call(root, OURS, "finish", "ci-sweeper", "--lease", str(number), "--tokens", "9000")

    return Job(root, [ask], before, finish)


def ours(root, *args, **options):
    return Job(root, [[OURS, *args]], **options)


def edit(root):
    def append():
        with (root / "pr-babysitter-state.md").open("a") as file:
            file.write(f"- note {next(_serial)}\n")

    return append


def forget(root):
    def delete_cache():
        shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "loopstate", digest(str(root))), True)

    return delete_cache


def append_entry(root):
    return lambda: call(root, OURS, "run", "daily-triage", "--manual", "--", "true")


def against_peers(new):
    # The peer has its own copy, so that neither side sees the other's lock files.
    five, peer, long = new("five"), new("peer"), new("long", log_lines=100_000)
    lock = [NPM / "loop-worktree", "lock", "--owner", "ci-sweeper", "--paths", "src/auth/**"]
    gate = [NPM / "loop-gate", "check", "--action", "commit", "--paths", PATHS]
    preflight = Job(peer, [lock, gate, [NPM / "loop-context", "--check", "-f", "loop-ledger.json"]])
    status = Job(long, [[NPM / "loop", "status", "."]])
    event = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "cwd": str(five)}
    event["tool_input"] = {"file_path": f"{five}/src/auth/login.ts"}
    hook = ours(five, "hook", "claude-code", "--loop", "ci-sweeper", stdin=json.dumps(event))
    own_lock = ours(five, "lock", "--owner", "bot", "--paths", "docs/**")
    guard = ours(five, "guard", "--loop", "ci-sweeper", "--paths", PATHS)
    grown = append_entry(long)
    yield "`check`, files unchanged", check(five), "pre-flight", preflight, 0.33
    yield (
        "`check`, after a state file's edit",
        check(five, edit(five)),
        "pre-flight",
        preflight,
        0.5,
    )
    yield "`guard --paths`", guard, "`loop-gate check`", Job(peer, [gate]), 0.5
    yield "The edit hook", hook, "`loop-gate check`", Job(peer, [gate]), 0.5
    yield (
        "`lint`",
        ours(five, "lint"),
        "`loop doctor`",
        Job(five, [[NPM / "loop", "doctor", "."]]),
        0.5,
    )
    yield "`lock`", own_lock, "`loop-worktree lock`", Job(peer, [lock]), 1.25
    yield "`status`, long log", ours(long, "status", before=grown), "`loop status`", status, 0.5
    yield "`audit`, long log", ours(long, "audit", before=grown), "`loop status`", status, 0.5
    whole = ours(long, "audit", "--since", "all", before=grown)
    yield "`audit --since all`, long log", whole, "`loop status`", status, 1
    cold = ours(long, "audit", "--since", "all", before=forget(long))
    yield "The same, with no cache", cold, "`loop status`", status, None
    yield "`check`, with no cache", check(five, forget(five)), "pre-flight", preflight, None


def against_ourselves(new):
    empty, base = check(five := new("empty")), "`check`, empty log"
    long, huge = new("100k", log_lines=100_000), new("1m", log_lines=1_000_000)
    yield "`check`, 100,000 log lines", check(long), base, empty, 1.3
    dense = new("dense", log_lines=100_000, log_days=30)
    yield "The same, all within 30 days", check(dense), base, empty, 1.3
    yield "`check`, 1,000,000 log lines", check(huge), base, empty, 3
    yield "`check`, 100,000 lines, no cache", check(long, forget(long)), base, empty, None
    claimed = new("claims")
    lines = (f"- acting_on: pkg/m{n}/**\n" for n in range(1000))
    (claimed / "pr-babysitter-state.md").write_text("".join(lines))
    locked = new("locks")
    repo = Repository(find_site(str(locked)), Clock())
    for n in range(1000):
        claim = Claim(targets=[f"b{n}"], paths=[f"src/m{n}/*.py"])
        locks.lock(repo, locks.LockRequest(f"o{n}", claim))
    yield "`check`, 1,000 locks", check(locked), base, empty, 2
    yield "`check`, 1,000 written claims", check(claimed), base, empty, 2
    yield "`check`, 200 loops", check(new("many", loops=200)), base, empty, None
    tree = new("tree", files=100_000)
    time.sleep(2)  # a folder's listing is remembered only once it has rested
    yield "`check`, 100,000 files in 5,100 folders", check(tree), base, empty, None
    for n in range(10_000):
        (five / f"new/d{n // 100}").mkdir(parents=True, exist_ok=True)
        (five / f"new/d{n // 100}/f{n}.py").touch()
    git(five, "add", "new")
    staged = ours(five, "guard", "--loop", "ci-sweeper", "--staged")
    yield "`guard --staged`, 10,000 files", staged, base, check(new("again")), None
    lints = [ours(new(f"lint{n}", loops=n), "lint") for n in (10, 100, 1000)]
    yield "`lint`, 100 state files", lints[1], "10 files", lints[0], 10
    yield "`lint`, 1,000 state files", lints[2], "100 files", lints[1], 10
    cold = [ours(root, "audit", "--since", "all", before=forget(root)) for root in (long, huge)]
    yield "`audit --since all`, 1,000,000 lines, no cache", cold[1], "100,000 lines", cold[0], 10


def table(rows, rounds, only):
    print(
        "| Ours | ms | MB | Compared with | ms | Ratio | At most |\n|---|--:|--:|---|--:|--:|--:|"
    )
    for name, job, other_name, other, target in rows:
        if only in name:
            slow = "no cache" in name
            mine, theirs = medians([job, other], 3 if slow else rounds)
            verdict = "" if target is None else f"{target}" + " (missed)" * (mine / theirs > target)
            cells = f"{mine:.0f} | {job.peak_mb():.0f} | {other_name} | {theirs:.0f}"
            print(f"| {name} | {cells} | {mine / theirs:.2f} | {verdict} |", flush=True)
    print()


def api(new):
    gate, times = Gate(new("api")), []
    for _ in range(201):
        start = time.perf_counter()
        decision = gate.check("ci-sweeper", targets=["fix/x"], paths=["src/**"], manual=True)
        times.append(time.perf_counter() - start)
        gate.finish("ci-sweeper", decision.lease, tokens=9000)
    print(
        f"A granted `Gate.check` in a running program takes {1000 * sorted(times)[100]:.1f} ms.\n"
    )


def clones(new, folder):
    source = new("shared", front="store: git\n")
    git(folder, "clone", "-q", "--bare", source, "remote.git")
    print("| Clones | Decisions a second | Median wait, ms |\n|--:|--:|--:|")
    for number in (1, 4, 16):
        roots = [folder / f"clone-{number}-{n}" for n in range(number)]
        for root in roots:
            git(folder, "clone", "-q", f"file://{folder}/remote.git", root)
            call(root, OURS, "status")

        def work(root, each=64 // number):
            job = ours(root, "lock", "--owner", root.name, "--target", root.name)
            return [job.once()[0] for _ in range(each)]

        start = time.perf_counter()
        with ThreadPoolExecutor(number) as pool:
            waits = sorted(wait for waits in pool.map(work, roots) for wait in waits)
        print(f"| {number} | {64 / (time.perf_counter() - start):.1f} | {1000 * waits[32]:.0f} |")
    print()


def latency(new):
    """From a release to the waiter's answer, and from a slot to the start of its command."""
    root, delays = new("latency", front="loops: {fast: {cadence: 2s, command: date +%s.%N}}\n"), []
    for _ in range(11):
        call(root, OURS, "lock", "--owner", "a", "--paths", "x")
        waiting = [OURS, "lock", "--owner", "b", "--paths", "x", "--wait", "1m"]
        with subprocess.Popen(waiting, cwd=root, stdout=subprocess.PIPE) as waiter:
            time.sleep(0.4)
            start = time.perf_counter()
            call(root, OURS, "unlock", "--owner", "a")
            waiter.stdout.readline()
            delays.append(time.perf_counter() - start)
        call(root, OURS, "unlock", "--owner", "b")
    print(f"A waiter has its lock at most {1000 * max(delays):.0f} ms after `unlock` is started.")
    with subprocess.Popen([OURS, "daemon"], cwd=root, stdout=subprocess.PIPE, text=True) as process:
        starts = (
            float(line.split()[1]) % 2 for line in process.stdout if line.startswith("[fast]")
        )
        print(
            f"The daemon starts a command at most {1000 * max(islice(starts, 10)):.0f} "
            "ms after its slot."
        )
        process.terminate()
        process.communicate()


def daemon(new):
    """Its idle cost, and then its memory while twenty loops each run once a second."""
    loops = "".join(f"  fast-{n}: {{cadence: 1s, command: [true]}}\n" for n in range(20))
    for front, runs in (
        ("loops: {ci-sweeper: {cadence: 1d, command: [true]}}\n", 0),
        (f"loops:\n{loops}", 10_000),
    ):
        root = new(f"daemon{runs}", front=front)
        with subprocess.Popen(
            [OURS, "daemon"], cwd=root, stdout=subprocess.PIPE, text=True
        ) as process:

            def stat(pid=process.pid):
                fields = Path(f"/proc/{pid}/stat").read_text().split()
                return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK"), int(
                    fields[23]
                ) * os.sysconf("SC_PAGESIZE") / 2**20

            if runs:
                ended = (line for line in process.stdout if " END " in line)
                sizes = [
                    stat()[1]
                    for n, _ in zip(range(1, runs + 1), ended, strict=False)
                    if n % 2000 == 0
                ]
                print(
                    "Its memory after each 2,000 runs: "
                    + ", ".join(f"{mb:.0f}" for mb in sizes)
                    + " MB."
                )
            else:
                time.sleep(3)
                before = stat()[0]
                time.sleep(60)
                print(f"An idle daemon takes {(stat()[0] - before) / 60:.2%} of a core.")
            process.terminate()
            process.communicate()


def main():
    parts = ("peers", "scale", "api", "clones", "latency", "daemon")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)} (default: all)")
    parser.add_argument("--seed", type=int, default=int(time.time()) % 10_000)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--only", default="", help="only the rows whose name has this text")
    args = parser.parse_args()
    print(f"Seed {args.seed}, medians of {args.rounds} rounds.\n")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        os.environ.pop("NODE_EXTRA_CA_CERTS", None)  # it slows Node's start
        os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"

        def new(name, **shape):
            return make(folder / name, args.seed, **shape)

        steps = {
            "peers": lambda: table(against_peers(new), args.rounds, args.only),
            "scale": lambda: table(against_ourselves(new), args.rounds, args.only),
            "api": lambda: api(new),
            "clones": lambda: clones(new, folder),
            "latency": lambda: latency(new),
            "daemon": lambda: daemon(new),
        }
        for part in args.parts or parts:
            steps[part]()


if __name__ == "__main__":
    main()

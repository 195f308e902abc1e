"""A person uses git at random beside the real daemon, and beside a twin with no loopstate."""

import random
import shutil
import subprocess

import pytest
from harness import LONG, Repo, collect, until
from persons_work import set_loops

SEEDS = range(12) if LONG else [0, pytest.param(1, marks=pytest.mark.slow)]
SAME_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-06-09T12:00:00Z")
OUR_FOLDERS = (".loopstate", "loopstate*", "worktrees", "loop", "tmp_*", "*.lock")

# Each leaves main or begins an operation on it, and is followed by what a person might do next.
DEPARTURES = [
    "switch -q left",
    "switch -q right",
    "switch -q --detach main~2",
    "merge --no-commit --no-ff left",
    "cherry-pick -n right",
    "revert -n left~2",
    "bisect start main main~3",
]
ON_A_BRANCH = [
    "switch left", "switch right", "merge --no-edit left", "merge --no-edit right", "merge main",
    "rebase right", "rebase main", "cherry-pick left", "revert --no-edit HEAD", "stash", "stash pop",
    "commit -m staged", "commit -am all", "merge --abort", "rebase --abort", "rebase --continue",
    "cherry-pick --abort", "cherry-pick --continue", "bisect good", "bisect bad", "reset --hard",
]  # fmt: skip
ANYWHERE = ["EDIT", "EDIT", "add -p", "add -A", "status --short", "diff", "diff --cached --stat"]
WAYS_BACK = ["rebase --abort", "bisect reset", "cherry-pick --quit", "reset --hard", "clean -fd"]


def history(repo):
    """Each branch has another log, so git would refuse to carry an edit of it across."""
    for number in range(3):
        repo.commit({"a.txt": f"{number}\n", "loop-run-log.md": f"# Log {number}\n"})
    repo.commit({"b.txt": "b\n"})
    for branch in ("left", "right"):
        repo.git("switch", "-qc", branch, "main")
        repo.commit({"c.txt": f"{branch}\n"})
        repo.commit({"a.txt": f"{branch}\n"})
    repo.git("switch", "-q", "main")


def do(repo, command, step):
    if command == "EDIT":
        repo.write("a.txt", f"{step}\n")
        repo.append("b.txt", f"{step}\n")
        return None
    argv = [
        "env",
        *(f"{k}={v}" for k, v in SAME_DATES.items()),
        "GIT_EDITOR=true",
        "git",
        *command.split(),
    ]
    done = subprocess.run(argv, cwd=repo.root, input="y\nn\n", capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr, repo.git("status", "--porcelain")


def leave_main(repo, command):
    """Until then loopstate may write, so the person commits that, and may have to try again."""
    for _ in range(50):
        repo.git("commit", "-qam", "Records", check=False)
        has_left = repo.git(*command.split(), check=False).returncode == 0
        if has_left and not repo.git("diff", "--name-only", "--", "*.md"):
            return
        for way in (
            "bisect reset",
            "stash",
            "switch -q main",
            "stash pop",
            "restore -SW *.txt",
            "merge --quit",
        ):
            repo.git(*way.split(), check=False)
    pytest.fail(f"git {command} never worked")


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_each_git_command_ends_as_it_does_with_no_loopstate(empty, tmp_path, seed):
    chance = random.Random(seed)
    started = tmp_path / "started"
    record = f"echo $LOOPSTATE_LEASE >> {started}"
    notes = f"{record}; echo run $LOOPSTATE_LEASE >> STATE.md; loopstate inbox add 'Look at this'"
    loops = {"inside": {"command": record}, "apart": {"command": notes, "worktree": True}}
    repo = set_loops(
        empty,
        "heartbeat: 'true'",
        **{name: each | {"cadence": "1s"} for name, each in loops.items()},
    )
    repo.now = None
    history(repo)
    tips = {branch: repo.git("rev-parse", branch) for branch in ("left", "right")}
    started.touch()
    daemon = repo.start("daemon", stdout=subprocess.DEVNULL)
    try:
        for departure in chance.sample(DEPARTURES, 7 if LONG else 3):
            leave_main(repo, departure)
            twin = Repo(tmp_path / "twin")
            shutil.rmtree(twin.root, ignore_errors=True)
            shutil.copytree(repo.root, twin.root, ignore=shutil.ignore_patterns(*OUR_FOLDERS))
            twin.git("update-index", "-q", "--refresh", check=False)
            commands = ANYWHERE + ON_A_BRANCH * departure.startswith("switch")
            for step in range(20):
                if step % 10 == 0:  # so that runs end in the midst of it
                    count = len(started.read_text())
                    until(lambda count=count: len(started.read_text()) > count)
                command = chance.choice(commands)
                assert do(repo, command, step) == do(twin, command, step), (departure, command)
            for way in (*WAYS_BACK, "switch -q main"):
                repo.git(*way.split(), check=False)
            for branch, tip in tips.items():
                repo.git("branch", "-f", branch, tip)
    finally:
        daemon.terminate()
        collect(daemon)
    repo("sync")
    leases = started.read_text().split()
    logged = [str(entry["lease"]) for entry in repo.entries() if entry["lease"]]
    assert len(logged) == len(set(logged)) and set(leases) <= set(logged)
    assert len(logged) <= len(leases) + 2  # the last two may have been stopped before their start
    went_well = [
        e["lease"] for e in repo.entries() if e["pattern"] == "apart" and e["outcome"] == "success"
    ]
    assert went_well and all(f"run {lease}\n" in repo.read("STATE.md") for lease in went_well)

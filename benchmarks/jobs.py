"""Count the jobs that exported workflows start in a simulated week, and time an idle job.

Both are compared with version 0.2.0, which is taken from this clone's history.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))

import actions_runner as actions
from replay_week import CI, CLEANUP, PULLS, WEEKS, Update, Week, seeded
from timing import call

from loopstate.read.values.cron import read_cron

RELEASED = "2235d4a"
FILES = {
    ".github/workflows/ci.yml": "name: Tests\non: [push, pull_request]\n",
    "package.json": '{"scripts": {"test": "true"}, "dependencies": {"a": "1"}}',
    "package-lock.json": '{"packages": {"node_modules/a": {}}}',
}
STEPS = ("Install loopstate", "Ask the gate", "Hand over")


def exported(folder: Path, source: Path) -> dict[str, dict]:
    """Make a project with the standard loops, by one version's `init` and `export`."""
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    call(folder, "git", "init", "-qb", "main")
    loopstate = ("env", f"PYTHONPATH={source}", "GH_REPO=us/app", sys.executable, "-m", "loopstate")
    call(folder, *loopstate, "init", "--agent", "claude-code")
    call(folder, *loopstate, "export", "github")
    return {path.stem: actions.load(path) for path in folder.glob(".github/*/loopstate*.yml")}


def on_github(week: Week) -> Iterator[tuple[float, dict]]:
    """Turn a week into GitHub's events. Each commit changes the lock file, which wakes most."""
    for each in week.events:
        at = each.lasts.start
        if each.loop == CLEANUP:
            yield at, actions.push(paths=["package-lock.json"])
            yield at, actions.run_ended("Tests", "success")
        elif each.loop == CI:
            for when, conclusion in ((at, "failure"), (each.lasts.end, "success")):
                yield when, actions.push()
                yield when, actions.run_ended("Tests", conclusion)
        elif each.loop == PULLS and each.update == Update.REVIEW:
            yield at, actions.reviewed()
            yield at, actions.run_ended("loopstate reviews", "success", "feature")
        else:
            yield at, actions.run_ended("Tests", "success", "feature")


def starts(workflow: dict, week: Week) -> list[float]:
    times = [at for at, event in on_github(week) if actions.starts_a_job(workflow, event)]
    for entry in workflow["on"].get("schedule", []):
        times += read_cron(entry["cron"]).between(week.period.start, week.period.end, UTC)
    return times


def print_jobs(versions: dict[str, dict[str, dict]], seeds: range) -> None:
    print("| Week | Version | Jobs | Most jobs | Minutes to a job for a red main |")
    print("|---|---|--:|--:|--:|")
    for name, rates in WEEKS.items():
        weeks = [seeded(seed, rates, days=7) for seed in seeds]
        for version, workflows in versions.items():
            jobs = [sum(len(starts(each, week)) for each in workflows.values()) for week in weeks]
            delays = []
            for week in weeks:
                times = starts(workflows[f"loopstate-{CI}"], week)
                for red in (each.lasts.start for each in week.events if each.loop == CI):
                    delays.append(min(at for at in times if at >= red) - red)
            mean, delay = statistics.mean(jobs), statistics.mean(delays) / 60
            print(f"| {name} | {version} | {mean:,.0f} | {max(jobs):,} | {delay:.1f} |")


def idle_job(folder: Path, project: Path, source: Path, workflow: dict) -> dict[str, float]:
    """Time the shell steps of CI Sweeper's job while main is green, with no cache."""
    call(project, "git", "clone", "-q", "--bare", ".", str(folder / "remote.git"))
    seconds: dict[str, float] = defaultdict(float)

    def shell(step: dict, argv: list[str], cwd: Path, variables: dict[str, str]) -> int:
        env = os.environ | variables | {"PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1"}
        name = "Hand over" if variables.get("INPUT_COMMAND") == "sync" else step["name"]
        start = time.perf_counter()
        subprocess.run(argv, cwd=cwd, env=env, capture_output=True, check=True)
        seconds[name] += time.perf_counter() - start
        return 0

    job = actions.Job(folder, f"file://{folder}/remote.git", shell, sys._base_executable)
    job.action = source
    job.run(workflow, actions.event("schedule"))
    assert job.outputs[0]["reason"] == "no-work"
    return seconds


def without_github(project: Path) -> None:
    """Let a state file say that main is green, so that no time is GitHub's."""
    policy = project / "LOOP.md"
    text = policy.read_text().replace("github: true\n", "")
    policy.write_text(text.replace("---\n", "---\ngithub: false\n", 1))
    (project / "ci-sweeper-state.md").write_text("Main CI: green\n")
    call(project, "git", "add", "-A")
    call(project, "git", "-c", "user.name=A", "-c", "user.email=a@localhost", "commit", "-m", "A")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weeks", type=int, default=20, help="seeded 0, 1, 2 and so on")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        sources = {"0.2.0": folder / "released", "Now": actions.PROJECT}
        call(folder, "git", "clone", "-q", str(actions.PROJECT), "released")
        call(sources["0.2.0"], "git", "checkout", "-q", RELEASED)
        versions = {name: exported(folder / name, source) for name, source in sources.items()}
        print_jobs(versions, range(args.weeks))

        rounds = defaultdict(list)
        for name in sources:
            without_github(folder / name)
        for _ in range(args.rounds):
            for name, source in sources.items():
                place = Path(tempfile.mkdtemp(dir=folder))
                workflow = versions[name][f"loopstate-{CI}"]
                rounds[name].append(idle_job(place, folder / name, source, workflow))
        print("\n| Version | Install, s | Ask the gate, s | Hand over, s |\n|---|--:|--:|--:|")
        for name, timed in rounds.items():
            medians = (statistics.median(each[step] for each in timed) for step in STEPS)
            print(f"| {name} |", *(f"{median:.1f} |" for median in medians))


if __name__ == "__main__":
    main()

"""What `export github` writes: which events start a job, and what that job may do."""

import json
import subprocess

import pytest
from actions_runner import event, load, push, reviewed, run_ended, starts_a_job
from harness import PROJECT, program

from loopstate.model.terms import AgentName
from loopstate.setup.schedulers.github_needs import PACKAGES

CI = """name: %s
on: %s
permissions: {}
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: "true"
"""
LOOPS = """---
store: git
timezone: Europe/Berlin
setup: uv sync --locked
github_ignore: [nightly.yml]
loops:
  red: {cadence: 15m, when: main-red, agent: claude-code, prompt: Mend, pass_env: [NPM_TOKEN]}
  pulls: {cadence: 10m at :02, when: open-prs, agent: codex, prompt: Help}
  docs: {cadence: 1h, when: {changed: ["docs/**/*.md"]}, command: x}
  merges: {cadence: 1h, when: [new-commits, {command: y}], command: gemini -p Look}
  evening: {cadence: "1d 22:09", when: new-commits, agent: opencode, prompt: Tell, level: L1}
  fast: {cadence: 2m, command: z}
---
"""
OURS = "loopstate@localhost"


@pytest.fixture
def project(empty):
    empty.git("init", "-q")
    empty.write(".github/actions/loopstate/action.yml", (PROJECT / "action.yml").read_text())
    empty.write(".github/workflows/ci.yml", CI % ("C++ [all]", "[push, pull_request]"))
    empty.write(".github/workflows/greeter.yml", CI % ("Greeter", "issues"))
    empty.write(".github/workflows/nightly.yml", CI % ("Slow", "workflow_dispatch"))
    empty.commit({"LOOP.md": LOOPS})
    empty.said = empty("export", "github").stderr
    return empty


def workflow(project, name):
    return load(project / f".github/workflows/loopstate-{name}.yml")


def crons(project, name):
    return [each["cron"] for each in workflow(project, name)["on"]["schedule"]]


def test_which_events_start_which_jobs(project):
    files = {path.stem[10:]: load(path) for path in project.root.glob(".github/*/loopstate?*.yml")}

    def started(github):
        return " ".join(sorted(name for name in files if starts_a_job(files[name], github)))

    tests = "C++ [all]"
    assert started(event("schedule")) == "docs evening fast merges pulls red sync"
    for conclusion in ("failure", "timed_out", "success"):
        assert started(run_ended(tests, conclusion)) == "red"
        assert started(run_ended(tests, conclusion, "feature")) == "pulls"
    assert started(run_ended(tests, "failure", by=OURS)) == "red"
    assert started(push()) == "merges"
    assert started(push(paths=["docs/a.md"])) == "docs merges"
    assert started(reviewed()) == "reviews"
    assert started(run_ended("loopstate reviews", "success", "feature")) == "pulls"
    for quiet in (
        run_ended(tests, "cancelled"),
        run_ended(tests, "failure", repository="eve/app"),
        run_ended(tests, "failure", "feature", repository="eve/app"),
        run_ended(tests, "success", by=OURS),
        run_ended(tests, "failure", "loop/red-1"),
        run_ended("Greeter", "success"),
        run_ended("Slow", "failure"),
        *(run_ended(each["name"], "failure") for each in files.values()),
        push(by=OURS),
        push("feature"),
        reviewed(role="NONE"),
        reviewed(repository="eve/app"),
    ):
        assert started(quiet) == "", quiet
    assert "secrets." not in project.read(".github/workflows/loopstate_reviews.yml")


def test_a_schedule_is_slow_only_where_events_cover_the_whole_when(project):
    for name in ("red", "pulls", "docs"):
        assert all(cron.startswith("23 ") and cron.count(",") < 8 for cron in crons(project, name))
        assert sum(len(cron.split()[1].split(",")) for cron in crons(project, name)) == 4
    assert crons(project, "merges") == ["0 * * * *"]
    assert crons(project, "evening") == ["9 20,21 * * *"]
    assert "workflow-cadence" not in project("lint", code=None).stdout
    project.git("rm", "-q", ".github/workflows/ci.yml")
    project("export", "github")
    assert crons(project, "red") == ["0,15,30,45 * * * *"]


def test_a_job_gets_only_what_its_loop_needs(project):
    red, evening, fast = (
        workflow(project, name)["jobs"]["run"] for name in ("red", "evening", "fast")
    )
    assert fast["permissions"] == {"contents": "write"}
    assert red["permissions"]["pull-requests"] == "write"
    assert evening["permissions"]["pull-requests"] == "read"
    assert "LOOPSTATE_TOKEN" not in json.dumps([evening, fast])
    assert "NPM_TOKEN" in red["steps"][2]["env"] and "OPENAI" not in json.dumps(red)
    assert red["steps"][2]["with"]["install"].endswith("@2.1.358 && pipx install uv")
    assert "gemini-cli@" in project.read(".github/workflows/loopstate-merges.yml")
    for secret in (
        "GEMINI_API_KEY",
        "ANTHROPIC_API_KEY or",
        "NPM_TOKEN",
        "OPENAI_API_KEY",
        "LOOPSTATE_TOKEN",
    ):
        assert f"secret {secret}" in project.said


def test_each_agent_is_pinned_at_the_version_that_the_tests_run():
    tested = json.loads((PROJECT / "tests/package.json").read_text())["dependencies"]
    for agent in AgentName:
        package, _, version = PACKAGES[agent].rpartition("@")
        assert tested[package] == version


def test_another_export_replaces_only_what_nobody_has_edited(project):
    path = ".github/workflows/loopstate-red.yml"
    project.write(path, project.read(path).replace("\n", "\r\n"))
    project.write(".github/workflows/more.yml", "on: {push: }\n")
    project.write(".github/workflows/broken.yml", "on: [\n")
    assert "broken.yml cannot be read" in project("export", "github").stderr
    assert ".github/workflows/more.yml" in project.read(path)
    project.append(path, "# mine\n")
    assert "differs" in project("export", "github", code=1).stderr


@pytest.mark.parametrize("linter", ["actionlint", "zizmor --offline ."])
def test_the_linters_accept_the_action_and_the_workflows(project, linter):
    name, *options = linter.split()
    command = [program(name), *options]
    result = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr

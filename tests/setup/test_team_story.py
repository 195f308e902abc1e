"""A team with only Actions: the exported steps, the real clients and `gh`, and a protected main."""

import os
import subprocess
import sys

import pytest
from actions_runner import Job, event, load, run_ended, starts_a_job
from git_server import PROTECT_MAIN
from harness import Repo, when
from real_clients import KEY, Box, ClaudeCode, Codex
from real_gh import HOST, RealGh

from loopstate.setup.schedulers.github_needs import PACKAGES

pytestmark = pytest.mark.slow
CI = "name: Tests\non: [push, pull_request]\n"
SECRETS = {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}


class Actions:
    """Runs each job in the namespace, but for the step that installs loopstate."""

    def __init__(self, folder, temp, remote, box, gh):
        self._folder, self._temp, self._remote, self._box, self._gh = folder, temp, remote, box, gh
        self._outside = dict(os.environ, PYTHONPATH="")
        self.jobs = 0
        self.step = None  # the process of the one that is running

    def start(self, name, github, now):
        workflow = load(self._folder / f"repo/.github/workflows/loopstate{name}.yml")
        assert starts_a_job(workflow, github)
        self.jobs += 1
        folder = self._folder / f"job-{self.jobs}"
        self._bin = folder / "bin"
        self._add_programs()
        self._now = when(now)
        job = Job(folder, self._remote, self._shell, sys._base_executable, self._temp, SECRETS)
        job.run(workflow, github)
        job.has_agent = (self._bin / self._box.client.program).exists()
        return job

    def _add_programs(self):
        """Its `npm` has only the pinned client, which .ci/tools has installed."""
        client = self._box.client
        self._bin.mkdir(parents=True)
        (self._bin / "gh").symlink_to(self._gh.bin / "gh")
        (self._bin / "node").symlink_to(self._box.bin / "node")
        (self._bin / "npm").write_text(
            f'#!/bin/sh\n[ "$*" = "install --global {PACKAGES[client.name]}" ] &&\n'
            f"ln -s {self._box.bin / client.program} {self._bin}\n"
        )
        (self._bin / "npm").chmod(0o755)

    def _shell(self, step, argv, cwd, variables):
        if step.get("name") == "Install loopstate":
            return subprocess.run(argv, cwd=cwd, env=self._outside | variables).returncode
        variables |= {"PATH": f"{self._bin}:/usr/bin:/bin", "LOOPSTATE_NOW": self._now}
        variables |= {"GH_HOST": HOST, "GH_REPO": "us/app", "PYTHONPATH": ""}
        self.step = self._box.start(*argv, cwd=cwd, **variables)
        said = "".join(self.step.communicate(timeout=120))
        print(said)
        assert "Traceback" not in said
        return self.step.returncode


class Story:
    def __init__(self, repo, folder, temp, box, gh):
        self.box, self.hub = box, gh.server
        self.remote = Repo(folder / "remote.git")
        repo.git("clone", "-q", "--bare", ".", self.remote.root)
        self.refuse(PROTECT_MAIN)
        self.hub.bare = self.remote.root
        self.actions = Actions(folder, temp, f"file://{self.remote.root}", box, gh)

    def refuse(self, script):
        self.remote.write("hooks/update", f"#!/bin/sh\n{script}\n")
        (self.remote / "hooks/update").chmod(0o755)

    def ci_ends(self, conclusion, now):
        self.hub.add_runs("Tests", conclusion, sha=self.remote.git("rev-parse", "main"))
        return self.actions.start("-ci-sweeper", run_ended("Tests", conclusion), now)

    def on_schedule(self, now, name="-ci-sweeper"):
        return self.actions.start(name, event("schedule"), now)

    def agent_adds(self, name):
        client = self.box.client
        steps = [f"git mv broken {name}", f"git commit -m 'Add {name}'"]
        self.box.model.play(*map(client.shell, steps))


@pytest.fixture(scope="module")
def runner_temp(tmp_path_factory):
    """All jobs share it, so that loopstate is installed once."""
    return tmp_path_factory.mktemp("runner")


@pytest.fixture
def story(request, empty, tmp_path, runner_temp, monkeypatch):
    client = getattr(request, "param", ClaudeCode())
    empty.git("init", "-q")
    empty.commit({".github/workflows/ci.yml": CI, "Makefile": "test:\n\ttest ! -e broken\n"})
    empty.commit({"broken": "1\n"})
    empty("init", "ci-sweeper", "daily-triage", "--agent", client.name, env={"GH_REPO": "us/app"})
    empty.write("LOOP.md", empty.read("LOOP.md").replace("---\n", "---\nallow: [git mv]\n", 1))
    empty("export", "github")
    empty.commit()
    (tmp_path / "box").mkdir()
    box = Box(tmp_path / "box", client)
    (box.home / ".gitconfig").unlink()
    box.env = {name: value for name, value in box.env.items() if name not in SECRETS}
    with monkeypatch.context() as only_for_gh:
        gh = RealGh(tmp_path / "gh", only_for_gh)
    yield Story(empty, tmp_path, runner_temp, box, gh)
    gh.close()
    box.close()


@pytest.mark.parametrize("story", [ClaudeCode(), Codex()], indirect=True, ids=["claude", "codex"])
def test_from_a_red_main_to_a_merged_fix(story):
    idle = story.ci_ends("success", "14:00")
    assert (idle.failed, idle.outputs[0]["reason"], idle.has_agent) == (False, "no-work", False)

    story.agent_adds("first")
    job = story.ci_ends("failure", "14:05")
    (first,) = story.hub.opened
    assert not job.failed and first["draft"] and job.outputs[0]["url"] == first["html_url"]
    assert all(words in first["body"] for words in ("Done.", "verify passed", "3.1k tokens"))
    assert story.remote.git("log", "-1", "--format=%an", job.outputs[0]["branch"]) == "loopstate"
    for job in (story.ci_ends("failure", "14:40"), story.on_schedule("18:23")):
        assert (job.outputs[0]["reason"], job.has_agent) == ("awaiting-review", False)

    story.hub.comment(first["number"], "The name should be second")
    story.hub.close(first["number"])
    story.agent_adds("second")
    story.on_schedule("2026-06-10T00:23Z")
    assert "The name should be second" in str(story.box.model.requests)
    _, second = story.hub.opened
    story.hub.squash(second["number"])
    assert story.on_schedule("2026-06-10T06:23Z").outputs[0]["reason"] == "no-work"
    assert story.ci_ends("success", "2026-06-10T06:25Z").outputs[0]["reason"] == "no-work"

    for now in ("2026-06-10T08:00Z", "2026-06-10T09:00Z"):
        job = story.on_schedule(now, "_sync")
    records, issue = list(story.hub.issues.values())[2:]
    assert not job.failed and job.outputs[1]["url"] == issue["html_url"]
    assert (records["head"], job.outputs[0]["url"]) == ("loop/records", records["html_url"])
    for page in (issue["body"], job.summary):
        print(page)
        assert "| ci-sweeper | 1 | 1 | 0 | 0 |" in page and "silent" not in page


def test_the_triage_report_outlives_its_runner(story):
    story.hub.add_runs("Tests", "success")
    story.box.model.play(*story.box.client.rewrite("STATE.md", "# Loop State"))
    assert not story.on_schedule("08:04", "-daily-triage").failed
    story.on_schedule("23:47", "_sync")
    assert "new" in story.remote.git("show", "loop/records:STATE.md").splitlines()


def test_a_job_that_is_killed_between_the_push_and_the_pull_request(story):
    def lose_the_runner(_request):
        story.actions.step.kill()
        story.hub.refuses["POST"] = (500, "Lost")

    story.agent_adds("first")
    story.hub.before_write = lose_the_runner
    assert story.ci_ends("failure", "14:05").failed and not story.hub.opened
    story.hub.before_write = lambda _request: None
    story.hub.refuses.clear()
    for now in ("18:23", "23:00"):
        assert story.on_schedule(now).outputs[0]["reason"] == "awaiting-review"
    assert len(story.hub.opened) == 1


def test_a_job_that_may_not_push_fails_and_keeps_its_commits(story, empty):
    story.refuse('case "$1" in refs/heads/*) exit 1; esac')
    story.agent_adds("first")
    job = story.ci_ends("failure", "14:05")
    assert job.failed
    empty.git("fetch", job.artifacts["loop-ci-sweeper-1.bundle"], "loop/ci-sweeper-1:saved")
    assert empty.git("show", "saved:first") == "1"
    story.hub.refuses["POST"] = (410, "Issues are disabled for this repo")
    summary = story.on_schedule("15:00", "_sync").summary
    assert "could not be pushed" in summary and "Issues turned on" in summary

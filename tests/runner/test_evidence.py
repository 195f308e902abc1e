"""An agent's outcome rests on what it left. A shell script stands in for `claude`."""

import json
import os
import re
import shutil
import sys

import pytest
from variants import slow

LOOPS = """---
allow: [make lint]
denylist: [private.txt]
loops:
  fixer: {level: L2, agent: claude-code, prompt: Go, allow: [make docs]%s}
---
"""
COMMIT = "echo 1 > fix.txt; git add fix.txt; git commit -qm Fix"
FINISH = "loopstate finish --outcome"


@pytest.fixture
def project(empty):
    empty.now = None
    empty.git("init", "-q")
    empty.commit({"LOOP.md": LOOPS % "", "old.txt": "old\n", "fixer-state.md": "# Notes\n"})
    return empty


@pytest.fixture
def run(project, tmp_path, bare_path):
    def program(name, script):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    def run(script="", denied=(), **env):
        """Give the log's line for a run that does this, and is denied these commands."""
        calls = [{"tool_use_id": each, "tool_input": {"command": each}} for each in denied]
        result = {"type": "result", "is_error": False, "permission_denials": calls}
        (tmp_path / "result").write_text(json.dumps(result) + "\n")
        program("claude", f"{script}\ncat {tmp_path}/result")
        project("run", "fixer", "--manual", code=None, env=bare_path | env)
        return project.entries()[-1]

    program("loopstate", f'exec {sys.executable} -m loopstate "$@"')
    for name in ("cat", "rm", "env"):
        os.symlink(shutil.which(name), tmp_path / "bin" / name)
    return run


def items(project):
    return [item for item in project.json("inbox")["items"] if item["kind"] == "not-allowed"]


def allow_line(project):
    (item,) = items(project)
    return re.search(r"`(allow: .*?)`", item["step"])[1]


@pytest.mark.parametrize(
    "script, denied, outcome, reason",
    [
        slow("", [], "success", "ok"),
        (COMMIT, ["deploy"], "fix-proposed", "ok"),
        slow(f"{COMMIT}; {FINISH} no-op", [], "fix-proposed", "ok"),
        (f"{COMMIT}; git reset -q --hard HEAD~; {FINISH} fix-proposed", [], "failed", "no-change"),
        slow(f"echo a >> fixer-state.md; {FINISH} fix-proposed", [], "failed", "no-change"),
        slow(f"{COMMIT}; {FINISH} escalated", [], "escalated", "ok"),
        ("", ["deploy"], "failed", "not-allowed"),
        ("echo a >> fixer-state.md", ["deploy"], "success", "ok"),
        slow("loopstate inbox add Help", ["deploy"], "success", "ok"),
        slow(f"{FINISH} no-op", ["deploy", "curl"], "no-op", "ok"),
    ],
)
def test_the_outcome(project, run, script, denied, outcome, reason):
    line = run(script, denied)
    assert (line["outcome"], line["reason"]) == (outcome, reason)
    assert line.get("not_allowed", 0) == len(denied)
    assert bool(items(project)) == (reason == "not-allowed")


def test_edits_are_committed_without_the_notes_or_what_setup_left(project, run):
    project.commit({"LOOP.md": LOOPS % ", setup: 'echo 1 > made.txt'"})
    line = run("echo 1 > ':(glob)*'; rm old.txt; echo Seen >> fixer-state.md")
    assert line["outcome"] == "fix-proposed" and "Seen" in project.read("fixer-state.md")
    changed = project.git("diff", "--name-status", "main", line["branch"])
    assert changed.split() == ["A", ":(glob)*", "D", "old.txt"]


@pytest.mark.parametrize(
    "script, reason",
    [
        ("echo 1 > a.txt; echo 1 > private.txt", "guard"),
        slow(f"echo 1 > a.txt; {FINISH} failed", "ok"),
        slow("echo 1 > a.txt; exit 1", "exit-code"),
    ],
)
def test_the_edits_of_a_failed_run_stay_uncommitted(project, run, script, reason):
    line = run(script)
    assert (line["outcome"], line["reason"]) == ("failed", reason)
    assert project.git("rev-parse", line["branch"]) == line["base"]
    assert (project / ".loopstate/worktrees/fixer-1/a.txt").exists()


def test_the_projects_hook_judges_our_commit_and_gets_no_secret(project, run):
    project.write(".git/hooks/pre-commit", '#!/bin/sh\necho "No:${DEPLOY_KEY:+key}:" >&2; exit 1\n')
    (project / ".git/hooks/pre-commit").chmod(0o755)
    line = run("echo 1 > a.txt", DEPLOY_KEY="the-deploy-key")
    assert line["reason"] == "no-change" and "No::" in line["error"]


def test_nothing_is_committed_in_the_persons_checkout(project, run):
    project.commit({"LOOP.md": LOOPS % ", worktree: false"})
    head = project.git("rev-parse", "HEAD")
    assert run(f"echo a >> fixer-state.md; {FINISH} fix-proposed")["reason"] == "no-change"
    assert run(f"echo 1 > a.txt; {FINISH} fix-proposed")["outcome"] == "fix-proposed"
    assert project.git("rev-parse", "HEAD") == head


def test_a_denied_run_leaves_its_work_open_until_the_line_is_written(project, run):
    project.commit({"LOOP.md": LOOPS % ", when: new-commits"})
    run(denied=["make lint && npm outdated --json | tail -3"])
    assert project.verdict("fixer", "--dry-run") == "run ok"
    line = allow_line(project)
    assert line == 'allow: ["make docs", "npm outdated", "tail -3"]'
    project.commit({"LOOP.md": project.read("LOOP.md").replace("allow: [make docs]", line)})
    run()
    assert not items(project) and project.verdict("fixer", "--dry-run") == "skip no-work"


def test_the_same_denial_in_three_runs_is_told(project, run):
    for denied in (["deploy", "deploy 1"], ["curl", "deploy"], ["deploy"]):
        assert not items(project)
        run(f"{FINISH} no-op", denied)
    assert allow_line(project) == 'allow: ["make docs", "deploy"]'


def test_a_denial_that_no_line_would_mend(project, run):
    assert run(denied=['gh pr view "$X"'])["reason"] == "not-allowed"
    (item,) = items(project)
    assert "No entry of `allow` would help" in item["step"]
    run()
    assert not items(project)


def test_the_agent_gets_few_secrets_and_setup_gets_all(project, run, tmp_path):
    settings = f", pass_env: [NPM_TOKEN], setup: 'env > {tmp_path}/setup'"
    project.commit({"LOOP.md": LOOPS % settings})
    kept = ["ANTHROPIC_API_KEY", "GH_TOKEN", "NPM_TOKEN", "PLAIN"]
    names = [*kept, "OPENAI_API_KEY", "ANTHROPIC_ADMIN_KEY", "AWS_SECRET_ACCESS_KEY"]
    variables = dict.fromkeys(names, "x") | {"SHAPED": "ghp_" + "a" * 36}
    run(f"env > {tmp_path}/agent", **variables)
    for file, expected in (("agent", kept), ("setup", list(variables))):
        lines = (tmp_path / file).read_text().splitlines()
        assert [name for name in variables if f"{name}={variables[name]}" in lines] == expected

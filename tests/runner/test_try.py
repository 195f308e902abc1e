"""`run --try`, and what `run --manual` says of the working files."""

import json

import pytest
from variants import slow

LOOP = """
loops:
  fixer:
    cadence: 1d
    level: L2
    max_runs_per_day: 1
    daily_tokens: 10k
    when: new-commits
    command: sh job.sh
  second: {after: [fixer], command: "true"}
""".strip()


@pytest.fixture
def project(empty):
    empty.git("init", "-q")
    empty.write("LOOP.md", "")
    empty.settings(LOOP)
    empty.commit({"job.sh": "true\n", "fixer-state.md": "# Notes\n", "STATE.md": "# State\n"})
    return empty


def attempt(project, script, **options):
    return project("run", "fixer", "--try", "--", "sh", "-c", script, **options)


@pytest.mark.slow
def test_failed_tries_leave_the_loop_as_it_was(project):
    for _ in range(4):
        attempt(project, "loopstate finish --tokens 1k --error broken", code=1)
    assert all(line["try"] and "slot" not in line for line in project.entries())
    assert "a try" in project("log").stdout and project.json("inbox")["items"] == []
    fixer = next(each for each in project.json("status")["loops"] if each["id"] == "fixer")
    assert (fixer["runs_today"], fixer["tokens_today"]) == (0, 4000)
    assert "over-cap" not in project("audit").stdout
    attempt(project, "true")
    assert project.verdict("second", "--dry-run") == "defer dependency"
    assert project.json("run", "fixer", code=0)["outcome"] == "success"


def test_it_passes_a_breaker_and_a_cap_on_runs_but_no_pause_or_cap_on_tokens(project):
    for day in (7, 8, 9):
        project("run", "fixer", "--", "false", code=1, now=f"2026-06-0{day}T10:00:00Z")
    assert project.json("inbox")["items"][0]["kind"] == "breaker"
    attempt(project, "loopstate lock --paths x && loopstate finish --tokens 10k")
    assert project.json("inbox")["items"][0]["kind"] == "breaker"
    assert project.json("run", "fixer", "--try", code=2)["reason"] == "budget"
    project("pause")
    assert project.json("run", "fixer", "--try", code=2)["reason"] == "paused"
    assert len(project.entries()) == 4


def test_it_publishes_nothing_and_says_where_its_result_is(project, tmp_path):
    project.git("init", "-q", "--bare", tmp_path / "remote")
    project.git("remote", "add", "origin", tmp_path / "remote")
    project("init", "--git-hooks")
    project.commit()
    main = project.git("rev-parse", "main")
    script = """
        echo new > fix && git add fix && git commit -qm Fix || exit 9
        printf '## Human Inbox\\n- Look\\n' >> fixer-state.md
        loopstate inbox add Look && loopstate artifact put a --text b || exit 9
        git push origin HEAD || loopstate land || loopstate sync --commit ||
            loopstate once k -- true || loopstate run second --try || echo refused
    """
    result = attempt(project, script)
    assert (
        "refused" in result.stdout
        and (result.stdout + result.stderr).count("is a try, so it may") == 4
    )
    assert project.git("ls-remote", "origin") == "" and project.git("rev-parse", "main") == main
    assert project.json("inbox")["items"] == project.json("artifact", "list")["artifacts"] == []
    assert project.read("fixer-state.md") == "# Notes\n"
    assert f"Its notes: {project / '.loopstate/tries/fixer/fixer-state.md'}" in result.stderr
    assert "- Look" in project.read(".loopstate/tries/fixer/fixer-state.md")
    assert "Its branch: loop/fixer-1" in result.stderr
    assert project.git("diff", "--name-only", "main", "loop/fixer-1") == "fix"
    assert project("run", "fixer", "--", "cat", "fixer-state.md").stdout == "# Notes\n"


@pytest.mark.parametrize("in_another_worktree", [False, slow(True)])
def test_a_loop_that_only_a_branch_declares(project, in_another_worktree):
    here = project
    if in_another_worktree:
        here = project.worktree("topic")
    else:
        project.git("switch", "-qc", "topic")
    here.commit({"new.sh": "cat ready; loopstate lock --paths x; loopstate finish --outcome no-op"})
    here.settings(f"setup: echo set > ready\n{LOOP}\n  new: {{level: L2, command: sh new.sh}}")
    assert "run new --try" in here("run", "new", "--manual", code=1).stderr
    result = here("run", "new", "--try")
    assert result.stdout.startswith("set\n") and "policy counts" not in result.stderr
    assert project.json("log")["runs"][0]["outcome"] == "no-op"
    assert here.git("diff", "--name-only") == "LOOP.md"
    assert [each["id"] for each in project.json("status")["loops"]] == ["fixer", "second"]


def test_an_edited_prompt(project, bare_path, tmp_path):
    (tmp_path / "bin/claude").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/said\n')
    (tmp_path / "bin/claude").chmod(0o755)
    project.settings("loops: {a: {agent: claude-code, prompt: a.md}}")
    project.commit({"a.md": "Old task"})
    project.git("switch", "-qc", "topic")
    assert "--try" not in project("run", "a", "--manual", env=bare_path).stderr
    project.write("a.md", "New task")
    assert "a.md in this checkout differs" in project("run", "a", "--manual", env=bare_path).stderr
    assert "Old task" in (tmp_path / "said").read_text()
    assert json.loads(project("run", "a", "--try", "--json", env=bare_path).stdout)["lease"] == 3
    assert "New task" in (tmp_path / "said").read_text()

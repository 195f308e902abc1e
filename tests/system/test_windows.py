"""The reports work on Windows, a person passes the hooks there, and all else asks for WSL."""

import ast
import json
import ntpath
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import as_windows
import pytest
from harness import LOOPSTATE, PROJECT, entry, when

from loopstate.cli.parser import COMMANDS
from loopstate.system import files

ON_WINDOWS = [sys.executable, "-X", "warn_default_encoding", as_windows.__file__]
LOOP = {"LOOPSTATE_LOOP": "ci-sweeper"}


def call(repo, *args, program=ON_WINDOWS, stdin="", env=None):
    env = os.environ | {"LOOPSTATE_NOW": when(repo.now)} | (env or {})
    result = subprocess.run(
        [*program, *args], cwd=repo.root, input=stdin.encode(), env=env, capture_output=True
    )
    assert b"Traceback" not in result.stderr, result.stderr.decode()
    return result.returncode, result.stdout.decode(), result.stderr.decode()


def names_used(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            yield f"{node.value.id}.{node.attr}"


def test_only_system_knows_what_windows_lacks():
    banned = {*as_windows.MODULES, "select", "signal", "sys.platform", "os.name", "os.kill"}
    for module, names in as_windows.ATTRIBUTES.items():
        banned.update(f"{module}.{name}" for name in names)
    found = []
    for path in (PROJECT / "loopstate").rglob("*.py"):
        if path.parent.name != "system":
            found += [f"{path}: {name}" for name in names_used(path) if name in banned]
    assert not found


def test_the_reports_are_the_same_as_on_linux(repo):
    repo.settings("timezone: Europe/Berlin")
    repo.append("post-merge-state.md", "\nacting_on: 修正/ü\n")
    repo.log(entry("1970-01-01T00:00:00Z"))
    repo.commit({"docs/page.md": ""})
    repo("run", "daily-triage", "--manual", "--", "false", code=None)
    repo.lease("ci-sweeper", "--target", "#318")
    repo("inbox", "add", "Look at → this", "--loop", "pr-babysitter")
    repo("once", "deploy", "--", "false", code=None)
    for line in ("lint", "explain post-merge-state.md", "status", "audit --since all", "--help"):
        on_linux = call(repo, *line.split(), program=LOOPSTATE)
        assert on_linux[1] and call(repo, *line.split()) == on_linux


def test_lint_repairs_a_file_while_pre_commit_has_a_patch(repo, tmp_path):
    repo.commit({".pre-commit-config.yaml": "repos: []\n"})
    (tmp_path / f"patch{int(time.time())}-{os.getpid()}").touch()
    repo.write("post-merge-state.md", "---\r\nacting_on: PR #9\r\n---\r\n")
    assert call(repo, "status", env={"PRE_COMMIT_HOME": str(tmp_path)})[0] == 0
    assert "made 1 repair" in call(repo, "lint", "--fix")[2]
    assert (repo / "post-merge-state.md").read_bytes() == b'---\r\nacting_on: "PR #9"\r\n---\r\n'


def test_every_other_command_asks_for_wsl_and_writes_nothing(repo):
    needs = {"completion": ["bash"], "export": ["cron"], "artifact": ["list"], "once": ["key"]}
    portable = {"lint", "explain", "rules", "status", "audit", "guard", "hook"}
    lines = [[name, *needs.get(name, [])] for name in COMMANDS if name not in portable]
    before = repo.snapshot()
    code = f"from loopstate.cli.main import main; print({{main(line) for line in {lines}}})"
    _, codes, errors = call(repo, "-c", code)
    assert codes.strip() == "{1}" and errors.count("inside WSL") == len(lines), errors
    assert repo.snapshot() == before


@pytest.mark.parametrize("line", ["guard --staged", "hook pre-push"])
def test_gits_hooks_pass_a_person_and_stop_a_loop(repo, line):
    assert call(repo, *line.split())[0] == 0
    code, _, error = call(repo, *line.split(), env=LOOP)
    assert code == 1 and "inside WSL" in error


def test_an_agents_hooks_pass_a_person_and_stop_a_loop(repo):
    def send(name, env=None, **fields):
        event = json.dumps({"hook_event_name": name, "session_id": "s", **fields})
        return call(repo, "hook", "claude-code", stdin=event, env=env)

    edit = {"tool_name": "Write", "tool_input": {"file_path": "a.py"}}
    before = repo.snapshot()
    assert send("UserPromptSubmit", prompt="Why did ci-sweeper stop?") == (0, "", "")
    assert send("PreToolUse", **edit) == (0, "", "")
    assert send("Stop", background_tasks=[{"id": "a", "status": "running"}]) == (0, "", "")
    assert send("SessionEnd") == (0, "", "")
    code, _, error = send("UserPromptSubmit", prompt="/ci-sweeper")
    assert code == 2 and "inside WSL" in error
    code, _, error = send("PreToolUse", env=LOOP, **edit)
    assert code == 2 and "inside WSL" in error
    assert repo.snapshot() == before


def test_the_api_reports_and_raises_our_error_from_the_gate(repo):
    code = """
import loopstate
gate = loopstate.Gate()
print(len(gate.status().loops), type(gate.lint()).__name__)
try:
    gate.check("ci-sweeper", dry_run=True)
except loopstate.LoopstateError as error:
    print(error)
"""
    counts, error = call(repo, "-c", code)[1].splitlines()
    assert counts == "5 list" and "inside WSL" in error


@pytest.mark.parametrize(
    ("path", "expected"),
    [(r"c:\work\app\team\STATE.md", "team/STATE.md"), (r"D:\STATE.md", "D:/STATE.md")],
)
def test_a_path_from_the_root_has_slashes(path, expected, monkeypatch):
    monkeypatch.setattr(files, "os", SimpleNamespace(path=ntpath, sep=ntpath.sep))
    assert files.path_from("C:/work/app", path) == expected

"""What `init --agent` chooses for a project, and a loop of the user's own."""

import json
import os
import shutil
import subprocess

import pytest
from harness import program
from variants import slow_but

from loopstate.cli.main import main
from loopstate.model import allow
from loopstate.setup import toolchains

PACKAGE = json.dumps({"name": "p", "scripts": {"test": "node --test", "lint": "x", "deploy": "x"}})
NPM = {"package.json": PACKAGE, "package-lock.json": '{"lockfileVersion": 3, "packages": {"": {}}}'}
PYTHON = {"pyproject.toml": "[project.optional-dependencies]\ntest = []\n", "tests/test_a.py": ""}
VENV = "python3 -m venv .venv && .venv/bin/python -m pip install"
RUST = {
    "Cargo.toml": '[package]\nname = "p"\nversion = "0.1.0"\n',
    "src/lib.rs": "#[test] fn a() {}",
}


@pytest.fixture
def project(empty):
    empty.git("init", "-q")
    empty.commit(NPM)
    return empty


@pytest.fixture
def agent(tmp_path, bare_path):
    """Variables under which `claude` keeps its arguments in the file `said`, and `npm` in `npm`."""
    for name, file in (("claude", "said"), ("npm", "npm")):
        (tmp_path / "bin" / name).write_text(
            f'#!/bin/sh\nprintf "%s\\n" "$@" > {tmp_path / file}\n'
        )
        (tmp_path / "bin" / name).chmod(0o755)
    return bare_path


TOOLCHAINS = [
    (NPM, "npm ci", "npm test"),
    ({"package.json": PACKAGE}, "npm install --no-package-lock", "npm test"),
    (NPM | {"pnpm-lock.yaml": ""}, "pnpm install --frozen-lockfile", "pnpm test"),
    (NPM | {"yarn.lock": ""}, "yarn install --frozen-lockfile", "yarn test"),
    (NPM | {"yarn.lock": "", ".yarnrc.yml": ""}, "yarn install --immutable", "yarn test"),
    (NPM | {"bun.lock": ""}, "bun install --frozen-lockfile", "bun run test"),
    (NPM | {"package.json": "[", "Makefile": "check: all\n"}, "npm ci", "make check"),
    (NPM | {"package.json": '{"scripts": {"test": "echo no test specified"}}'}, "npm ci", ""),
    (NPM | {"requirements.txt": "mkdocs"}, "npm ci", "npm test"),
    (PYTHON, f"{VENV} -e '.[test]' pytest", ".venv/bin/python -m pytest"),
    (
        {"requirements.txt": "django==5.0", "manage.py": ""},
        f"{VENV} -r requirements.txt",
        ".venv/bin/python -m manage test",
    ),
    (
        PYTHON | {"uv.lock": 'name = "pytest"'},
        "uv sync --locked --extra test",
        "uv run python -m pytest",
    ),
    (
        PYTHON | {"poetry.lock": ""},
        "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --extras test",
        "poetry run python -m pytest",
    ),
    (RUST, "cargo fetch", "cargo test"),
    ({"go.mod": "", "go.sum": ""}, "go mod download", "go test ./..."),
    ({"Makefile": "test:\n\ttrue\n"}, "", "make test"),
    ({"Makefile": "test := 1\n"}, "", ""),
]


@pytest.mark.parametrize("files, setup, verify", TOOLCHAINS)
def test_the_commands_of_each_toolchain(empty, files, setup, verify):
    for name, text in files.items():
        empty.write(name, text)
    found = toolchains.find(empty.root)
    assert (found.setup, found.verify) == (setup, verify)
    assert all(map(allow.is_plain, found.checks + found.updating))


@pytest.mark.parametrize(
    "toolchain", slow_but([row for row in TOOLCHAINS if row[0] == PYTHON], TOOLCHAINS)
)
def test_init_writes_those_commands(empty, toolchain):
    files, setup, verify = toolchain
    for name, text in files.items():
        empty.write(name, text)
    empty.git("init", "-q")
    empty("init", "--agent", "codex")
    policy = empty.open().policy
    assert (policy.setup or "", policy.verify or "") == (setup, verify)


@pytest.mark.parametrize(
    "name, files", [("npm", NPM), pytest.param("cargo", RUST, marks=pytest.mark.slow)]
)
def test_the_chosen_commands_pass_and_leave_a_new_worktree_clean(empty, name, files):
    if name == "cargo" and not shutil.which(name):
        pytest.skip("cargo is not installed")
    program(name)
    empty.git("init", "-q")
    empty.commit(files)
    chosen = empty.json("init", "--agent", "codex")["settings"]
    tree = empty.worktree("run")
    line = f"{chosen['setup']} && {chosen['verify']}"
    offline = {"npm_config_offline": "true", "CARGO_NET_OFFLINE": "true"}
    subprocess.run(line, shell=True, cwd=tree.root, env=os.environ | offline, check=True)
    assert tree.git("status", "--porcelain") == ""


def test_with_no_github_only_loops_that_can_work_are_written(project, agent):
    said = project("init", "--agent", "claude-code", env=agent).stdout
    assert "Left out: pr-babysitter, since no remote is on GitHub." in said
    assert "uses npm:\n  setup: npm ci\n  verify: npm test\n  daily_usd: 20\n" in said
    loops = project.open().policy.loops
    assert {id: loop.allow for id, loop in loops.items()} == {
        "dependency-sweeper": ["npm outdated", "npm audit", "npm update", "npm run lint"],
        "post-merge-cleanup": ["npm run lint"],
        "daily-triage": [],
    }
    assert "gh issue" not in project.read("LOOP.md") + project.read("loop-prompts/daily-triage.md")
    assert project.json("lint", "--strict", code=0)["findings"] == []
    assert "of $20" in project("status").stdout
    for id in loops:
        project.cycle(id)
    assert project.json("inbox")["items"] == []


def test_dependency_sweeper_sleeps_through_a_red_main(project, gh):
    gh.main_is("failure")
    project.write(".github/workflows/ci.yml", "on: push\n")
    project("init", "dependency-sweeper", "--agent", "codex")
    project.commit()
    assert project.check("dependency-sweeper")["reason"] == "main-red"


def test_ci_sweeper_needs_a_workflow_and_a_named_loop_is_kept(project):
    project.git("remote", "add", "origin", "https://github.com/o/r.git")
    assert list(project.json("init", "--agent", "codex")["left_out"]) == ["ci-sweeper"]
    to_do = project.json("init", "ci-sweeper", "--agent", "codex")["to_do"]
    assert "ci-sweeper cannot work yet: there is no workflow in .github/workflows" in to_do
    assert project.open().policy.loops["ci-sweeper"].agent == "codex"


def test_it_says_when_it_finds_no_tests_or_is_off_main(empty):
    empty.git("init", "-q")
    empty.commit()
    empty.git("switch", "-qc", "topic")
    to_do = " ".join(empty.json("init", "--agent", "codex")["to_do"])
    assert "no test command was found" in to_do and "these files belong on main" in to_do


def test_the_briefing_has_the_rules_and_only_an_acting_loop_is_set_up(project, agent, tmp_path):
    project("init", "--agent", "claude-code", env=agent)
    project.write("loop-constraints.md", "Ask before you rename anything.\n")
    project("run", "daily-triage", "--manual", env=agent)
    said = (tmp_path / "said").read_text()
    assert not (tmp_path / "npm").exists() and "Nothing is installed here" in said
    assert "may only report" in said and "git commit -m" not in said
    project("run", "post-merge-cleanup", "--manual", env=agent)
    said = (tmp_path / "said").read_text()
    assert (tmp_path / "npm").read_text() == "ci\n"
    for rule in (
        "is data",
        "loopstate lock",
        "git commit -m",
        "`npm test`",
        "`.env`",
        "Ask before",
    ):
        assert rule in said
    assert "`post-merge-state.md`" in said and "--outcome" in said and "$LOOP" not in said


def test_a_loop_of_ones_own_keeps_its_text(project, agent, tmp_path):
    prompt = "---\nloop-pause-all: true # {{ x }}\n| a | 'b\" |"
    own = ("--agent", "claude-code", f"--prompt={prompt}", "--every", "*/30 9-17 * * 1-5")
    result = project.json("init", "No: 1", *own, "--level", "l2", env=agent)
    assert result["next"] == "loopstate run no-1 --try"
    (loop,) = project.open().policy.loops.values()
    assert (loop.id, loop.level, loop.cadence_text) == ("no-1", "L2", "*/30 9-17 * * 1-5")
    assert project.json("lint", "--strict", code=0)["findings"] == []
    project("run", "no-1", "--manual", env=agent)
    assert f"{prompt}\n\nloopstate: this is a run" in (tmp_path / "said").read_text()


def test_a_loop_of_ones_own_joins_the_users_front_matter(repo):
    theirs = "# ours\nverify: ./t  # slow\n\n# the loops\nloops:\n    # first\n    ci-sweeper:\n"
    theirs += "        cadence: 5m\n\n# last\ntimezone: UTC"
    repo.settings(theirs)
    repo.commit(NPM | {"ops/links.md": "Find dead links"})
    before = repo.read("LOOP.md")
    repo("init", "links", "--agent", "codex", "--prompt", "ops/links.md")
    added = "    links:\n      agent: codex\n      prompt: ops/links.md\n      cadence: 1d\n"
    added += "      level: L1\n      daily_tokens: 500k\n      daily_usd: 5\n"
    after = before.replace("5m\n\n# last", f"5m\n{added}\n# last")
    assert repo.read("LOOP.md") == after.replace("# the loops", "setup: npm ci\n# the loops")


@pytest.mark.parametrize(
    "front, code",
    [
        ("\n----\ndaily_tokens: 5k\n----\n", 0),
        ('---\n{"daily_tokens": "5k"}\n---\n', 1),
        ("---\ndaily_tokens: 5k\nloops: {a: {}}\n---\n", 1),
    ],
)
def test_the_users_settings_stay_in_force_or_it_refuses(project, front, code):
    project.write("LOOP.md", front)
    said = project("init", "x", "--agent", "codex", "--prompt", "hi", code=code).stderr
    policy = project.open().policy
    assert (policy.daily_tokens, "x" in policy.loops) == (5000, not code)
    assert ("Put this under `loops`:\nx:" in said) == bool(code)


@pytest.mark.parametrize(
    "args, complaint",
    [
        ("x --prompt hi", "needs --agent"),
        ("--agent codex --prompt hi", "one name"),
        ("? --agent codex --prompt hi", "one name"),
        ("x --agent codex --prompt=", "needs a text"),
        ("x --agent codex --prompt hi --every whenever", "is no cadence"),
        ("x --agent codex --prompt gone.md", "is no file"),
        ("claims --agent codex --prompt hi", "another name"),
        ("x --agent codex --every 1h", "go with --prompt"),
        ("x --agent codex", "For a loop of your own"),
        ("CI_Sweeper --agent codex --prompt hi", "is a loop already"),
    ],
)
def test_a_bad_loop_writes_nothing(repo, capsys, args, complaint):
    assert main(["init", *args.split(), "--root", str(repo.root)]) == 1
    assert complaint in capsys.readouterr().err
    assert repo.git("status", "--porcelain") == ""

"""Find how a project installs its dependencies, runs its tests and updates a dependency."""

from __future__ import annotations

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from loopstate.model.record import Record

_CHECK_SCRIPTS = ("lint", "typecheck", "build")
_PYTHON_PROJECT_FILES = ("pyproject.toml", "setup.py", "requirements.txt")
_VENV_PYTHON = ".venv/bin/python"


class Toolchain(Record):
    name: str = ""
    setup: str = ""
    verify: str = ""
    checks: list[str] = []  # what else CI is likely to run
    updating: list[str] = []  # find and make an update; empty if no file pins the versions
    leaves: list[str] = []  # what its commands make in a worktree, as .gitignore spells it

    @property
    def program(self) -> str:
        """The program that must be installed for it."""
        return next((word for word in (self.setup or self.verify).split() if "=" not in word), "")


# Each package manager's lock file, its install that keeps to it, and its commands for an update.
_NODE_MANAGERS = (
    ("pnpm", "pnpm-lock.yaml", "install --frozen-lockfile", ("outdated", "audit", "update")),
    ("yarn", ".yarnrc.yml", "install --immutable", ("npm audit", "npm info", "up")),
    ("yarn", "yarn.lock", "install --frozen-lockfile", ("outdated", "audit", "upgrade")),
    ("bun", "bun.lock", "install --frozen-lockfile", ("outdated", "audit", "update")),
    ("bun", "bun.lockb", "install --frozen-lockfile", ("outdated", "audit", "update")),
    ("npm", "package-lock.json", "ci", ("outdated", "audit", "update")),
)


def find(folder: Path) -> Toolchain:
    """Choose the first toolchain that has tests. A Makefile's fill in for one that has none."""
    found = [each for each in (find_one(folder) for find_one in _FINDERS) if each]
    for toolchain in found:
        if toolchain.verify:
            return toolchain
    toolchain = found[0] if found else Toolchain()
    targets = re.findall(r"(?m)^([\w-]+)\s*:(?!:?=)", _text(folder / "Makefile"))
    tests = [f"make {target}" for target in ("test", "check") if target in targets]
    if not tests:
        return toolchain
    checks = [f"make {target}" for target in _CHECK_SCRIPTS if target in targets]
    return toolchain.but(name=toolchain.name or "Make", verify=tests[0], checks=checks)


def _node(folder: Path) -> Toolchain | None:
    if not (folder / "package.json").is_file():
        return None
    toolchain = Toolchain("npm", "npm install --no-package-lock", leaves=["node_modules/"])
    for name, lock_file, install, updating in _NODE_MANAGERS:
        if (folder / lock_file).is_file():
            toolchain = toolchain.but(name=name, setup=f"{name} {install}")
            toolchain.updating = [f"{name} {command}" for command in updating]
            break
    name = toolchain.name
    scripts = _table(_parsed(folder / "package.json"), "scripts")
    if scripts.get("test") and "no test specified" not in str(scripts["test"]):
        toolchain.verify = "bun run test" if name == "bun" else f"{name} test"
    toolchain.checks = [f"{name} run {script}" for script in _CHECK_SCRIPTS if script in scripts]
    return toolchain


def _python(folder: Path) -> Toolchain | None:
    if not any((folder / name).is_file() for name in _PYTHON_PROJECT_FILES):
        return None
    project = _parsed(folder / "pyproject.toml")
    extras = _for_tests(_table(project, "project", "optional-dependencies"))
    runner = _python_runner(folder)
    if (folder / "uv.lock").is_file():
        setup = "uv sync --locked" + "".join(f" --extra {extra}" for extra in extras)
        groups = _for_tests(_table(project, "dependency-groups"))
        setup += "".join(f" --group {group}" for group in groups if group != "dev")
        toolchain = Toolchain("uv", setup, updating=["uv tree", "uv lock"])
        start = "uv run"
        if runner == "pytest" and 'name = "pytest"' not in _text(folder / "uv.lock"):
            start += " --with pytest"
        python = f"{start} python"
    elif (folder / "poetry.lock").is_file():
        # Poetry's usual place for an environment would keep one for every run.
        setup = "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"
        setup += "".join(f" --extras {extra}" for extra in extras)
        toolchain = Toolchain("Poetry", setup, updating=["poetry show", "poetry update"])
        python = "poetry run python"
    else:
        toolchain = _pip(folder, project, extras, runner)
        python = _VENV_PYTHON
    if runner:
        toolchain.verify = f"{python} -m {runner}"
    toolchain.leaves = [".venv/", "__pycache__/", "*.egg-info/"]
    return toolchain


def _pip(folder: Path, project: dict[str, Any], extras: list[str], runner: str) -> Toolchain:
    """Give each worktree an environment of its own, so that its tests import its own code."""
    names = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
    lists = [name for name in names if (folder / name).is_file()]
    wanted = [f"-r {name}" for name in lists]
    if "project" in project or "build-system" in project or (folder / "setup.py").is_file():
        wanted.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
    if runner == "pytest":
        wanted.append(runner)
    pip = f"{_VENV_PYTHON} -m pip"
    toolchain = Toolchain("pip", "python3 -m venv .venv")
    if wanted:
        toolchain.setup += f" && {pip} install {' '.join(wanted)}"
    pinned = [name for name in lists if "==" in _text(folder / name)]
    if pinned:
        toolchain.updating = [f"{pip} list", f"{pip} index versions"]
        toolchain.updating += [f"{pip} install -r {name}" for name in pinned]
    return toolchain


def _python_runner(folder: Path) -> str:
    """Name the module that runs the tests. pytest also runs those written for unittest."""
    if (folder / "manage.py").is_file() and "pytest" not in _python_settings(folder):
        return "manage test"
    places = ("", "*/", "*/tests/", "tests/**/", "test/**/", "src/**/")
    globs = [place + name for place in places for name in ("test_*.py", "*_test.py")]
    return "pytest" if any(any(folder.glob(glob)) for glob in globs) else ""


def _python_settings(folder: Path) -> str:
    paths = [folder / "pyproject.toml", *folder.glob("requirements*.txt")]
    return "".join(_text(path) for path in paths)


def _for_tests(groups: dict[str, Any]) -> list[str]:
    return [name for name in ("dev", "test", "tests", "testing") if name in groups]


def _cargo(folder: Path) -> Toolchain | None:
    if not (folder / "Cargo.toml").is_file():
        return None
    checks = ["cargo build", "cargo check", "cargo clippy", "cargo fmt"]
    toolchain = Toolchain("Cargo", verify="cargo test", checks=checks, leaves=["target/"])
    if (folder / "Cargo.lock").is_file():
        return toolchain.but(setup="cargo fetch", updating=["cargo tree", "cargo update"])
    return toolchain.but(setup="cargo fetch", leaves=["target/", "Cargo.lock"])


def _go(folder: Path) -> Toolchain | None:
    if not (folder / "go.mod").is_file():
        return None
    toolchain = Toolchain("Go", "go mod download", "go test ./...")
    toolchain.checks = ["go test", "go build", "go vet"]
    if (folder / "go.sum").is_file():
        toolchain.updating = ["go list", "go get", "go mod tidy"]
    return toolchain


# A Python, Rust or Go project often has a package.json only for its web pages.
_FINDERS = (_cargo, _go, _python, _node)


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""


def _parsed(path: Path) -> dict[str, Any]:
    """Read a manifest. One that is missing or damaged says nothing."""
    parse = json.loads if path.suffix == ".json" else tomllib.loads
    try:
        return _table(parse(_text(path)))
    except ValueError:
        return {}


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = _table(value).get(key)
    return value if isinstance(value, dict) else {}

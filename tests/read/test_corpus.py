"""Other people's files, read where they lie. Their labels are model-labelled."""

import json
import shutil
import subprocess

import pytest
from harness import CORPUS, Repo, program

from loopstate.model.names import PATTERNS, loop_id

each_repository = pytest.mark.parametrize("folder", CORPUS, ids=lambda path: path.name)


@each_repository
def test_labels_without_writing(folder, empty):
    expected, before = json.loads((folder / "expected.json").read_text()), Repo(folder).snapshot()
    status = empty.json("status", "--root", folder, code=0)
    loops = {loop["id"]: loop for loop in status["loops"] if loop["declared"]}
    assert set(loops) == {loop_id(label["name"]) for label in expected["loops"]}
    for label in expected["loops"]:
        stated = {key: value for key, value in label.items() if value is not None and key != "name"}
        assert stated.items() <= loops[loop_id(label["name"])].items()
    assert status["paused"] == expected["paused"]
    audit = empty.json("audit", "--root", folder, "--since", "all", code=0)
    assert audit["runs"] == expected["runs"]
    assert expected["tokens_total"] in (None, audit["tokens"])
    errors = {
        f["rule"]
        for f in empty.json("check", "--root", folder)["findings"]
        if f["severity"] == "error"
    }
    assert errors == (
        {"conflict-marker"} if "<<<<<<<" in (folder / "STATE.md").read_text() else set()
    )
    assert Repo(folder).snapshot() == before


@each_repository
def test_the_gate_works_on_a_copy(folder, empty):
    for file in folder.glob("*.md"):
        shutil.copyfile(file, empty / file.name)
    status = empty.json("status")
    for loop in status["loops"]:
        code = 1 if status["damage"] else 2 if loop["paused"] else 0
        empty("check", loop["id"], now="2026-12-01T12:00:00Z", code=code)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_npm_starters(empty, pattern):
    subprocess.run(
        [program("loop-init"), ".", "--pattern", pattern],
        cwd=empty.root,
        capture_output=True,
        check=True,
    )
    empty("lint")
    empty.now = None
    empty.cycle(pattern, "--outcome", "no-op", "--tokens", "4321")
    theirs = subprocess.run(
        [program("loop"), "status", ".", "--json"], cwd=empty.root, capture_output=True, text=True
    )
    assert "4321" in theirs.stdout and empty.entries()[-1]["run_id"] in theirs.stdout

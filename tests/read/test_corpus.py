"""Other people's files, read where they lie. Their labels are model-labelled."""

import json
import os
import re
import shutil
import statistics
import subprocess

import pytest
import yaml
from harness import CORPUS, PROJECT, Repo, program
from pinned import pin, reading
from variants import slow_but

from loopstate.model.names import PATTERNS

QUICK = [folder for folder in CORPUS if folder.name in ("hanamask", "manifest")]
each_repository = pytest.mark.parametrize(
    "folder", slow_but(QUICK, CORPUS), ids=lambda path: path.name
)
# Model-labelled, by reading the files: what the corpus's own labels leave out.
SWITCHED_OFF = {"hanamask": {"dev-loop"}, "manifest": {"minimal-fix-codex-review"}}
CONFLICTED = {"manifest"}


def id_of(label):
    return "-".join(re.findall(r"[a-z0-9]+", label["name"].lower()))


def labels_of(folder):
    return json.loads((folder / "expected.json").read_text())


def copy(folder, repo):
    for file in folder.glob("*.md"):
        shutil.copyfile(file, repo / file.name)


def test_the_corpus_is_there():
    if not CORPUS and not (os.environ.get("CI") and (PROJECT.parent / "shared").is_dir()):
        pytest.skip("there is no ../shared/corpus")
    assert CORPUS, "../shared is there, but its corpus is not"


@each_repository
def test_labels_without_writing(folder, empty):
    expected, before = labels_of(folder), Repo(folder).snapshot()
    status = empty.json("status", "--root", folder, code=0)
    loops = {loop["id"]: loop for loop in status["loops"] if loop["declared"]}
    assert set(loops) == {id_of(label) for label in expected["loops"]}
    for label in expected["loops"]:
        stated = {key: value for key, value in label.items() if value is not None and key != "name"}
        assert stated.items() <= loops[id_of(label)].items()
    assert status["paused"] == expected["paused"]
    assert status["claims"] == []
    audit = empty.json("audit", "--root", folder, "--since", "all", code=0)
    assert audit["runs"] == expected["runs"]
    assert expected["tokens_total"] in (None, audit["tokens"])
    findings = empty.json("check", "--root", folder)["findings"]
    errors = {finding["rule"] for finding in findings if finding["severity"] == "error"}
    assert errors == ({"conflict-marker"} if folder.name in CONFLICTED else set())
    assert Repo(folder).snapshot() == before


@each_repository
def test_the_gate_works_on_a_copy(folder, empty):
    copy(folder, empty)
    for id in map(id_of, labels_of(folder)["loops"]):
        code = 2 if id in SWITCHED_OFF.get(folder.name, ()) else 0
        if folder.name in CONFLICTED:
            code = 1
        empty("check", id, now="2026-12-01T12:00:00Z", code=code)


@each_repository
def test_pinning_gives_the_same_facts_and_leaves_only_doubts_with_advice(folder, empty):
    copy(folder, empty)
    facts, _ = reading(empty)
    pin(empty)
    pinned, doubts = reading(empty)
    assert pinned == facts and all("If it is a rule" in doubt.message for doubt in doubts)


@each_repository
def test_the_front_matter_that_explain_gives_settles_every_doubt(folder, empty):
    copy(folder, empty)
    settings = {}
    for doubt in reading(empty)[1]:
        stated = yaml.safe_load(doubt.front_matter)
        for loop, own in stated.pop("loops", {}).items():
            settings.setdefault("loops", {}).setdefault(loop, {}).update(own)
        settings |= stated
    if settings:
        empty.settings(yaml.safe_dump(settings))
    assert reading(empty)[1] == []


@pytest.mark.slow
def test_the_median_repository_has_few_doubts():
    counts = [len(reading(Repo(folder))[1]) for folder in CORPUS]
    assert statistics.median(counts or [0]) <= 2


@pytest.mark.parametrize("pattern", slow_but(["ci-sweeper"], PATTERNS))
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

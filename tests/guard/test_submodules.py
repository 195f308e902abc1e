"""The guard looks inside submodules. What their own projects have published is only carried."""

import pytest
from harness import Repo

from loopstate.guard import git_changes

LOOPS = "---\nloops: {fixer: {level: L2}}\ndenylist: [.env, '*.pem']\n---\n"


@pytest.fixture
def library(tmp_path):
    library = Repo(tmp_path / "library")
    library.write(".gitignore", "*.pem\n")
    library.git("init", "-q")
    library.git("config", "--global", "protocol.file.allow", "always")
    library.commit()
    return library


@pytest.fixture
def project(empty, library):
    empty.now = None
    empty.git("init", "-q")
    empty.git("submodule", "add", "-q", library.root, "lib")
    empty.commit({"LOOP.md": LOOPS, "STATE.md": "# State\n"})
    return empty


def uncommitted(project, staged=False):
    return git_changes.of_uncommitted(project.open("14:00"), staged).paths


def test_a_commit_in_a_submodule_counts_at_every_step(project):
    start = project.git("rev-parse", "HEAD")
    project.git("switch", "-qc", "work")
    lib = Repo(project / "lib")
    lib.write(".env", "KEY")
    lib.write("built", "")
    assert uncommitted(project) == ["lib/.env"]
    lib.git("add", ".env")
    lib.git("commit", "-qm", "Key")
    lib.git("push", "-q", "origin", "HEAD:refs/heads/side")
    lib.git("tag", "v2")
    expected = ["lib", "lib/.env"]
    assert (uncommitted(project), uncommitted(project, staged=True)) == (expected, [])
    project.git("add", "lib")
    assert uncommitted(project, staged=True) == expected
    project.commit()
    repo = project.open("14:00")
    assert git_changes.of_commits(repo, start).paths == expected
    assert git_changes.of_push(repo, {"refs/heads/work": "HEAD"}).paths == expected


def test_an_update_only_carries_what_the_library_has_published(project, library):
    library.git("switch", "-qc", "release")
    library.commit({".env": "theirs"})
    project.git("-C", "lib", "pull", "-q", "origin", "release")
    project.git("submodule", "add", "-q", library.root, "other")
    library.commit({"a/.env": "theirs"})
    project.git("-C", "other", "pull", "-q", "origin", library.git("rev-parse", "HEAD"))
    assert uncommitted(project) == [".gitmodules", "lib", "other"]


def test_a_submodule_of_a_submodule_and_one_that_is_not_checked_out(project, library):
    project.git("-C", "lib", "submodule", "add", "-q", library.root, "de ep")
    Repo(project / "lib").commit()
    project.commit()
    Repo(project / "lib/de ep").commit({"a": ""})
    assert uncommitted(project) == ["lib/de ep", "lib/de ep/a"]
    project.git("submodule", "deinit", "-f", "lib")
    project.write("lib/x/.env", "")
    assert uncommitted(project) == ["lib/x/.env"]


COMMIT = "git add -A; git commit -qm Work"


@pytest.mark.parametrize(
    ("script", "options", "named"),
    [
        ("echo KEY > lib/key.pem", ["--worktree"], "lib/key.pem"),
        (f"cd lib; touch .env; {COMMIT}; cd ..; {COMMIT}; loopstate land", ["--worktree"], ".env"),
        ("echo KEY > lib/.env", [], "lib/.env"),
        (f"cd lib; git switch -qc side; touch .env; {COMMIT}; git switch -q main", [], "lib/.env"),
    ],
)
def test_a_person_is_told_after_the_run(project, script, options, named):
    project("run", "fixer", "--manual", *options, "--", "sh", "-ec", script, code=len(options))
    (item,) = project.json("inbox")["items"]
    assert f"{named} is on the denylist" in item["text"]
    assert project.git("rev-list", "--count", "main") == "1"

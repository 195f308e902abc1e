"""A stop counts from anywhere, and a go only from main."""

import shutil

import pytest
from persons_work import set_loops, ticked, with_remote
from variants import slow_but

LOOP = {"command": "true", "worktree": True}
STOPS = {
    "kill switch": lambda repo: repo.append("STATE.md", "\nloop-pause-all\n"),
    "own pause": lambda repo: repo.write("fixer-state.md", "paused: true\n"),
    "sentence": lambda repo: repo.append("STATE.md", "\nAll loops are paused for now.\n"),
    "off": lambda repo: repo.write(
        "LOOP.md", repo.read("LOOP.md").replace('"level"', '"enabled": false, "level"')
    ),
}
each_stop = pytest.mark.parametrize("stop", slow_but(["kill switch"], STOPS))


def verdict(repo):
    return repo.verdict("fixer", "--manual", "--dry-run")


@pytest.mark.parametrize("stop", STOPS)
def test_a_stop_binds_from_a_linked_worktree(empty, stop):
    repo = set_loops(empty, fixer=LOOP)
    other = repo.worktree("other")
    assert verdict(repo) == "run ok"
    STOPS[stop](other)
    assert verdict(repo) == verdict(other) == "skip paused"
    assert "../other/" in repo.check("fixer", "--dry-run")["message"]
    other.commit()
    assert verdict(repo) == "skip paused"


@each_stop
def test_a_stop_binds_on_the_branch_that_proposes_it(empty, stop):
    repo = set_loops(empty, fixer=LOOP)
    STOPS[stop](repo)
    repo.git("switch", "-qc", "proposal")
    assert verdict(repo) == "skip paused"
    repo.commit()
    assert verdict(repo) == "skip paused"


@each_stop
def test_a_stop_that_main_has_lifted_binds_from_nowhere(empty, stop):
    repo = set_loops(empty, fixer=LOOP)
    STOPS[stop](repo)
    repo.commit()
    with_remote(repo)
    repo.worktree("old").commit({"b.txt": ""})
    repo.git("revert", "--no-edit", "HEAD")
    assert verdict(repo) == "run ok"
    repo.git("switch", "-q", "--detach", "HEAD^")
    assert verdict(repo) == "run ok"


@each_stop
def test_a_branch_lifts_no_stop_of_mains(empty, stop):
    repo = set_loops(empty, fixer=LOOP)
    STOPS[stop](repo)
    repo.commit()
    repo.git("switch", "-qc", "go")
    repo.git("revert", "--no-edit", "HEAD")
    assert verdict(repo) == "skip paused"


@each_stop
def test_a_pushed_stop_binds_a_clone_that_has_not_pulled_until_it_is_lifted(empty, stop):
    repo = set_loops(empty, fixer=LOOP)
    other = with_remote(repo)
    STOPS[stop](other)
    other.commit()
    other.git("push", "-q")
    assert ticked(repo) == {"fixer": "skip paused"}
    assert "origin/main:" in repo.check("fixer")["message"]
    assert repo.json("resume")["still_paused"] == ["fixer"]
    other.git("revert", "--no-edit", "HEAD")
    other.git("push", "-q")
    assert ticked(repo, "15:02") == {"fixer": "run ok"}


def test_a_pushed_denied_path_is_not_landed(empty):
    fix = "mkdir pay && touch pay/x && git add -A && git commit -qm x && loopstate land --push"
    repo = set_loops(empty, fixer=LOOP | {"command": fix})
    other = with_remote(repo)
    other.commit({"LOOP.md": other.read("LOOP.md") + "## Denylist\n- `pay/`\n"})
    other.git("push", "-q")
    assert "on the denylist" in repo("run", "fixer", code=1).stderr
    assert other.git("ls-remote", "origin", "main").startswith(other.git("rev-parse", "HEAD"))


def test_resume_ends_a_pause_in_a_linked_worktree_and_its_removal_does_not(empty):
    repo = set_loops(empty, fixer=LOOP)
    for name in ("kept", "removed"):
        other = repo.worktree(name)
        STOPS["kill switch"](other)
        assert repo.verdict("fixer") == "skip paused"
        if name == "removed":
            repo.git("worktree", "remove", "--force", other.root)
            assert verdict(repo) == "skip paused"
        repo("resume")
        assert verdict(repo) == "run ok"


def test_a_run_that_throws_the_switch_in_its_worktree_stops_all_and_tells(empty):
    repo = set_loops(
        empty, fixer=LOOP, thrower=LOOP | {"command": "printf '\\nloop-pause-all\\n' >> STATE.md"}
    )
    repo("run", "thrower", code=None)
    assert verdict(repo) == "skip paused"
    assert "pause" in [item["kind"] for item in repo.json("inbox")["items"]]
    repo("resume")
    repo("run", "fixer")
    assert verdict(repo) == "run ok"


def test_the_originals_worktree_does_not_stop_a_copy(empty, tmp_path):
    repo = set_loops(empty, fixer=LOOP)
    STOPS["kill switch"](repo.worktree("other"))
    shutil.copytree(repo.root, tmp_path / "copy")
    assert verdict(type(repo)(tmp_path / "copy")) == "run ok"

"""A branch rests after a change, and not after a look."""

import pytest
from harness import Repo
from scheduled_loops import configure, ran
from variants import slow

COMMIT = "git commit -q --allow-empty -m Change"


@pytest.fixture
def cloned(repo, tmp_path):
    """Someone else has pushed to `fix` since this clone last fetched."""
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    repo.git("push", "-q", "origin", "main:fix")
    repo.git("clone", "-qb", "fix", "../remote.git", "../other")
    Repo(tmp_path / "other").commit()
    Repo(tmp_path / "other").git("push", "-q")
    return repo


@pytest.mark.parametrize(
    ("target", "script", "rests"),
    [
        slow("#318", "true", False),
        slow("#318", COMMIT, True),
        ("fix", "git fetch -q && git checkout -q fix", False),
        slow("fix", COMMIT, False),
        ("fix", f"git checkout -q fix && {COMMIT} && loopstate finish --outcome no-op", True),
        slow("fix", f"{COMMIT} && git push -qf origin HEAD:fix && git fetch -q", True),
    ],
)
def test_git_tells_whether_a_run_changed_its_target(cloned, target, script, rests):
    cloned("run", "pr-babysitter", "--target", target, "--worktree", "--", "sh", "-c", script)
    assert cloned.entries()[0]["changed"] == ([target] if rests else [])
    assert cloned.verdict("ci-sweeper", "--target", target) == (
        "defer cooldown" if rests else "run ok"
    )


def test_a_lower_loop_cannot_renew_a_cooldown_while_a_higher_one_waits(repo):
    repo.cycle("pr-babysitter", target="#318", now="14:00")
    assert repo.verdict("ci-sweeper", "--target", "#318", now="14:01") == "defer cooldown"
    for at in ("14:10", "14:50", "15:01"):
        assert repo.verdict("pr-babysitter", "--target", "#318", now=at) == "defer priority"
    assert repo.verdict("ci-sweeper", "--target", "#318", now="15:02") == "run ok"


def test_other_work_does_not_cost_a_higher_loop_its_place(repo):
    repo.cycle("pr-babysitter", target="#318", now="14:00")
    assert repo.check("ci-sweeper", "--pick", "318", "319")["target"] == "#319"
    assert repo.verdict("pr-babysitter", "--target", "#318", now="14:10") == "defer priority"


def test_no_cooldown_holds_ci_sweeper_off_a_red_main(repo):
    configure(repo, ci_sweeper={"targets": ["main"]})
    repo.cycle("dependency-sweeper", target="main", now="13:55")
    assert repo.json("tick", now="14:00")["loops"][0]["reason"] == "cooldown"
    repo.write("STATE.md", "main_ci: red\n")
    repo("tick", now="14:01")
    assert ran(repo) == ["ci-sweeper"]

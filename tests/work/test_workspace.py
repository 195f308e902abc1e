import json
import os

import pytest
from harness import collect, entry, race, until
from variants import slow


@pytest.mark.slow
def test_twenty_parallel_worktrees(repo):
    repo.settings(f"loops: {json.dumps({f'w{n}': {} for n in range(20)})}")
    repo.commit()
    scripts = (
        "echo x > $TMPDIR/t",
        "echo x > new",
        "echo $LOOPSTATE_LOOP > new; git add new; git commit -qm x",
        "touch new; exit 1",
    )
    results = race(
        repo.start("run", f"w{n}", "--worktree", "--", "sh", "-c", scripts[n % 4])
        for n in range(20)
    )
    assert [result.returncode for result in results] == [0, 0, 0, 1] * 5
    assert {e["base"] for e in repo.entries()} == {repo.git("rev-parse", "main")} and len(
        repo.entries()
    ) == 20
    left = repo.json("worktrees", "--clean")["worktrees"]
    kinds = {
        ("success", "uncommitted changes"),
        ("success", "unmerged commits"),
        ("failed", "uncommitted changes"),
    }
    assert len(left) == 15 and {(each["state"], each["unsaved"]) for each in left} == kinds
    assert all(os.path.exists(f"{each['path']}/new") for each in left)
    assert repo.git("status", "--porcelain") == "M STATE.md\n M loop-run-log.md"
    assert repo.read("STATE.md").count("proposes a fix") == 5
    repo("worktrees", "--clean", "--force")
    assert (
        repo.git("branch", "--list", "loop/*"),
        len(repo.git("worktree", "list").splitlines()),
    ) == ("", 1)


def test_an_orphan(repo):
    process = repo.start(
        "run", "ci-sweeper", "--worktree", "--", "sh", "-c", f"touch {repo.root}/../up; sleep 300"
    )
    until((repo / "../up").exists)
    assert not repo.json("worktrees", "--clean", "--force")["worktrees"][0]["removed"]
    process.kill()
    collect(process)
    (orphan,) = repo.json("worktrees", "--clean", now="16:00")["worktrees"]
    assert (orphan["state"], orphan["removed"], os.path.exists(orphan["path"])) == (
        "orphan",
        True,
        False,
    )


@pytest.fixture
def work(repo):
    repo.settings('verify: "! [ -e a -a -e b ] && sh ${HOOK:-/dev/null}"')
    repo.commit({"shared": "1\n"})

    def branch(name, loop, **files):
        tree = repo.worktree(name)
        tree.commit(files)
        lease = tree.lease(loop, "--target", name)
        return lambda **options: tree("land", loop, "--lease", lease, **options)

    return branch


def test_two_changes_that_pass_alone_and_fail_together(repo, work):
    first, second = (
        work("one", "ci-sweeper", a="", **{"ci-sweeper-state.md": "# New\n"}),
        work("two", "pr-babysitter", b=""),
    )
    first()
    tip = repo.git("rev-parse", "main")
    assert (repo / "a").exists() and repo.read("ci-sweeper-state.md") == "# New\n"
    for _ in "12":
        second(code=2)
    assert repo.git("rev-parse", "main") == tip and repo.git("ls-tree", "two", "b")
    assert repo.read("STATE.md").count("could not land two") == 1
    assert len(repo.json("status")["work"]["merge_conflicts"]) == 1
    repo.git("rm", "-q", "a")
    repo.git("commit", "-qm", "Remove")
    second()
    status = repo.json("status")
    assert (status["work"]["merge_conflicts"], status["inbox"]) == ([], []) and (
        repo / "b"
    ).exists()


@pytest.mark.parametrize(
    ("meanwhile", "code"),
    [
        ("echo mine > {root}/shared", 2),
        ("git -C {root} commit -q --allow-empty -m Mine", 3),
        slow("loopstate cancel ci-sweeper --root {root} --now 2026-06-09T14:02Z", 2),
    ],
)
def test_what_happens_during_the_merge_survives(repo, work, meanwhile, code):
    land = work("one", "ci-sweeper", shared="2\n")
    repo.write("../hook", meanwhile.format(root=repo.root))
    land(code=code, env={"HOOK": str(repo / "../hook")})
    assert repo.git("show", "main:shared") == "1" and repo.read("shared") == (
        "mine\n" if "echo" in meanwhile else "1\n"
    )
    assert ("Mine" in repo.git("log", "main")) == (code == 3)


def test_conflicts_denied_paths_and_stale_leases_change_nothing(repo, work):
    conflicting, denied, late = (
        work("one", "ci-sweeper", shared="2\n"),
        work("two", "pr-babysitter", **{".env": ""}),
        work("three", "post-merge", c=""),
    )
    repo.write("shared", "3\n")
    repo.git("commit", "-qm", "Mine", "shared")
    tip = repo.git("rev-parse", "main")
    assert (
        "conflicts with main in shared" in conflicting(code=2).stderr
        and "denylist" in denied(code=2).stderr
    )
    late(now="15:30", code=2)
    assert (
        repo.git("rev-parse", "main") == tip and len(repo.git("worktree", "list").splitlines()) == 4
    )


@pytest.mark.slow
def test_clones_land_on_the_remote(server):
    clones = {"ci-sweeper": server.clone("one"), "pr-babysitter": server.clone("two")}
    for loop, clone in clones.items():
        clone.now = None
        script = f"touch {loop}; git add -A; git commit -qm Work; loopstate land --push"
        clone("run", loop, "--manual", "--worktree", "--", "sh", "-c", script)
        assert clone.json("worktrees")["worktrees"] == []
    assert set(clones) <= set(server.bare.git("ls-tree", "--name-only", "main").split())


def test_a_rebase_in_progress_is_in_the_way(repo, work):
    land, tip = work("one", "ci-sweeper", c=""), repo.git("rev-parse", "main")
    repo.git("checkout", ".")
    repo.git("rebase", "--exec", "false", "HEAD~1", check=False)
    assert "rebase" in land(code=2).stderr and repo.git("rev-parse", "main") == tip


def test_both_sides_log_lines_survive_a_landing(repo, work):
    own = repo.read("loop-run-log.md") + "\n" + json.dumps(entry("09:00", "post-merge")) + "\n"
    land = work("one", "ci-sweeper", c="", **{"loop-run-log.md": own})
    repo.cycle("daily-triage")
    land()
    assert [e["pattern"] for e in repo.entries()] == ["daily-triage", "post-merge"]
    assert (
        repo.git("show", "main:loop-run-log.md") == own.strip()
        and repo.git("diff", "--cached") == ""
    )

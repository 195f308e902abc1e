import json

import pytest
from variants import rest_slow


@pytest.fixture
def tree(repo):
    repo.append("LOOP.md", "- `auth/`\n")
    repo.commit({"auth/login.py": "a" * 99, "src/a.py": "a", ".env": "KEY"})
    return repo.worktree("work")


def reasons(repo, *args, loop="ci-sweeper", **options):
    result = repo("guard", "--json", "--loop", loop, *args, code=None, **options)
    found = [violation["reason"] for violation in json.loads(result.stdout)["violations"]]
    assert result.returncode == (2 if found else 0)
    return found


@pytest.mark.parametrize(
    "path",
    ["./.env", "a/../.env", ".ENV", "auth\\x", 'x/secrets/é "q".txt', "payments", "{root}/auth/x"],
)
def test_odd_spellings_of_denied_paths(tree, path):
    assert reasons(tree, "--paths", f"src/a.py,{path.format(root=tree.root)},") == ["denylist"]


CHANGES = {
    "untracked": lambda t: t.write('auth/é\n"q".py', ""),
    "deleted": lambda t: (t / ".env").unlink(),
    "renamed out": lambda t: (t / "auth/login.py").rename(t / "src/login.py"),
    "renamed in": lambda t: (t / "src/a.py").rename(t / "auth/a.py"),
    "link": lambda t: (t / "src/keys").symlink_to("../auth"),
}


@pytest.mark.parametrize("change", rest_slow(CHANGES, quick=2))
def test_real_changes_in_each_mode(tree, change):
    CHANGES[change](tree)
    assert (reasons(tree, cwd=tree / "src"), reasons(tree, "--staged")) == (["denylist"], [])
    tree.git("add", "-A")
    assert reasons(tree, "--staged") == ["denylist"]
    tree.commit()
    assert (reasons(tree), reasons(tree, "--base", "main")) == ([], ["denylist"])


def test_a_path_through_a_link(tree):
    (tree / "door").symlink_to("auth")
    assert reasons(tree, "--paths", "door/new.py") == ["denylist"]


def test_policy_files(tree):
    names = "LOOP.md,loop-budget.md,LOOP-CONSTRAINTS.md,gate.yaml,pkg/LOOP.md,docs/loop.md,STATE.md"
    assert reasons(tree, "--paths", names) == ["policy"] * 5


def test_what_others_hold(tree):
    tree("lock", "--owner", "other", "--paths", "src/*.py")
    assert reasons(tree, "--paths", "src/a.py,src/a.md") == ["collision"]
    tree("lock", "--owner", "other", "--target", "work")
    assert (reasons(tree, "--paths", "b"), reasons(tree, "--paths", "ci-sweeper-state.md")) == (
        ["collision"],
        [],
    )


def test_an_ended_lease(tree):
    asked = ("--lease", tree.lease("ci-sweeper", "--paths", "src"), "--paths", "src/a.py")
    assert (reasons(tree, *asked), reasons(tree, *asked, now="15:02")) == ([], ["lease"])
    tree.lease("ci-sweeper", now="15:03")
    assert reasons(tree, *asked, now="15:04") == ["lease"]


def test_report_only_and_paused_loops_keep_only_notes(tree):
    paths = ("--paths", "STATE.md,loop-run-log.md,ci-sweeper-state.md,src/a.py")
    assert reasons(tree, *paths, loop="daily-triage") == ["report-only"] * 2
    tree("pause")
    assert reasons(tree, *paths) == ["paused"]


def test_max_files_and_the_allowlist(repo):
    assert reasons(repo, "--paths", "docs/a.md", "--action", "auto-merge") == ["allowlist"]
    repo.write("gate.yaml", "version: 1\nmaxFiles: 2\nautoMergeAllowlist: [docs/**, '*.md']\n")
    assert reasons(repo, "--paths", "docs/a/b,README.md", "--action", "auto-merge") == []
    assert reasons(repo, "--paths", "a.md,b.md,src/c.md", "--action", "auto-merge") == [
        "max-files",
        "allowlist",
    ]


def test_what_a_merge_only_carries(repo, tree):
    start = tree.git("rev-parse", "HEAD")
    tree.commit({"src/b.py": "b"})
    repo.commit({"auth/login.py": "by a person"})
    tree.git("merge", "--no-commit", "main")
    assert reasons(tree, "--staged") == reasons(tree) == []
    tree.git("commit", "-qm", "Merge")
    assert reasons(tree, "--base", "main") == reasons(tree, "--base", start) == []
    tree.write("auth/login.py", "slipped into the merge")
    tree.git("commit", "-qa", "--amend", "--no-edit")
    assert reasons(tree, "--base", start) == ["denylist"]


def test_git_hooks_bind_loops_and_never_people(repo, tree):
    repo("init", "--git-hooks")
    repo.commit({"auth/other.py": ""})
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    repo.git("remote", "add", "-f", "origin", repo.root.parent / "remote.git")

    def passes(*args):
        return tree.git(*args, check=False, LOOPSTATE_LOOP="ci-sweeper").returncode == 0

    tree.write("src/a.py", "b")
    assert (
        passes("commit", "-am", "Fine")
        and passes("merge", "--no-edit", "main")
        and passes("push", "origin", "work")
    )
    tree.write(".env", "LEAK")
    assert not passes("commit", "-am", "Leak")
    repo.write("STATE.md", "<<<<<<< x\n")
    assert "unset LOOPSTATE_LOOP" in tree("guard", "--loop", "ci-sweeper", code=1).stderr
    tree("guard", "--staged")
    tree.commit()
    repo.git("checkout", "STATE.md")
    assert not passes("push", "origin", "work")


def test_another_loops_claim_is_not_this_loops_change(repo):
    repo.lease("ci-sweeper", "--target", "x")
    assert reasons(repo, loop="daily-triage") == []
    repo.append("ci-sweeper-state.md", "a note\n")
    assert reasons(repo, loop="daily-triage") == ["report-only"]


def test_a_merge_that_keeps_ours_undoes_mains_change(repo, tree):
    tree.commit({"src/b.py": "b"})
    repo.commit({"auth/login.py": "by a person"})
    tree.git("merge", "--no-commit", "main")
    tree.git("checkout", "HEAD", "--", "auth/login.py")
    assert reasons(tree, "--staged") == ["denylist"]
    tree.git("commit", "-qm", "Merge")
    assert reasons(tree, "--base", "main") == ["denylist"]


def test_lists_from_git_and_a_staged_edit_that_was_restored(tree):
    for paths in ("src/a.py\nauth/x", "{src,auth}/x"):
        assert reasons(tree, "--paths", paths) == ["denylist"]
    tree.write(".env", "LEAK")
    tree.git("add", ".env")
    tree.write(".env", "KEY")
    assert reasons(tree) == ["denylist"]


def test_gits_own_files_are_protected_wherever_they_lie(repo):
    linked = repo.worktree("linked")
    paths = [".git", ".GIT/config", "sub/.git/config", str(repo / ".git/config")]
    for path in paths:
        linked("guard", "--loop", "ci-sweeper", "--paths", path, code=2)
    linked("guard", "--loop", "ci-sweeper", "--paths", ".github/a.yml,.gitignore")


def test_a_repository_with_no_loop_files_has_no_rules(repo, tmp_path):
    other = type(repo)(tmp_path / "other")
    other.write(".env", "KEY")
    other.git("init", "-q")
    other.git("add", ".env")
    repo.write(".env", "KEY")
    repo.git("add", ".env")
    loop = {"LOOPSTATE_LOOP": "ci-sweeper"}
    in_a_run = loop | {"LOOPSTATE_ROOT": str(repo.root), "LOOPSTATE_LEASE": "7"}
    assert other.json("guard", "--staged", env=loop)["allowed"]
    assert other.json("guard", "--staged", env=in_a_run)["allowed"]
    other("guard", "--paths", repo / ".env", env=in_a_run, code=2)
    assert "no LOOP.md" in other("guard", "--loop", "ci-sweeper", code=1).stderr

"""Policy comes from main, whatever is checked out."""

import subprocess

import pytest
from harness import Repo, until
from scheduled_loops import configure, ran

LAX = "- CI Sweeper: /loop 1m\n"
SECRET = ("ci-sweeper", "--manual", "--dry-run", "--paths", ".env")


def on_a_lax_branch(repo, name="pull-request"):
    repo.git("checkout", "-qb", name)
    repo.commit({"LOOP.md": LAX, "loop-budget.md": "# None\n"})


def test_a_state_file_that_is_found_by_its_name_is_no_difference_from_main(repo):
    repo.commit({"LOOP.md": LAX})
    assert "differ" not in repo("run", "ci-sweeper", "--manual", "--", "true").stderr
    repo.git("checkout", "-qb", "topic")
    repo.commit({"LOOP.md": f"{LAX}  - State: `ops/sweep-state.md`\n"})
    assert "settings in this" in repo("run", "ci-sweeper", "--manual", "--", "true").stderr


def test_a_branchs_command_and_denylist_do_not_count(repo):
    configure(repo, ci_sweeper={"worktree": False})
    repo.commit()
    repo.git("checkout", "-qb", "pull-request")
    repo.commit(
        {"LOOP.md": "---\nloops: {ci-sweeper: {cadence: 1m, command: touch theirs}}\n---\n"}
    )
    result = repo("tick", now="14:00")
    assert ran(repo) == ["ci-sweeper"] and not (repo / "theirs").exists()
    assert "main's policy counts" in result.stderr and "LOOP.md" in result.stderr
    repo("guard", "--loop", "ci-sweeper", "--paths", ".env", code=2)
    assert repo.json("status")["daily_tokens"] == 2_500_000


@pytest.mark.parametrize("how", ["detached", "packed", "no files", "root", "own main_branch"])
def test_other_ways_of_being_off_main(repo, how):
    on_a_lax_branch(repo)
    extra = []
    if how == "detached":
        repo.git("checkout", "-q", "--detach")
    elif how == "packed":
        repo.git("gc", "-q")
    elif how == "no files":
        repo.git("rm", "-q", "*.md")
    elif how == "root":
        repo.git("checkout", "-q", "main")
        repo.git("worktree", "add", "-q", "../linked", "pull-request")
        extra = ["--root", repo / "../linked"]
    else:
        repo.settings("main_branch: pull-request")
    assert repo.verdict(*SECRET, *extra) == "skip denylist"


def test_a_branch_that_agrees_with_main_gets_no_warning(repo):
    repo.git("checkout", "-qb", "feature")
    repo.write("LOOP.md", repo.read("LOOP.md").replace("\n", "\r\n"))
    assert repo("check", "ci-sweeper").stderr == ""


def test_uncommitted_edits_count_on_main_and_for_its_linked_worktrees(repo):
    linked = repo.worktree("linked")
    repo.write("LOOP.md", LAX)
    assert repo.verdict(*SECRET) == linked.verdict(*SECRET, "--root", linked.root) == "run ok"


def test_a_new_commit_to_main_counts_at_once(repo):
    repo.git("checkout", "-qb", "feature")
    assert repo.verdict(*SECRET) == "skip denylist"
    repo.git("worktree", "add", "-q", "../main", "main")
    Repo(repo / "../main").commit({"LOOP.md": LAX})
    assert repo.verdict(*SECRET) == "run ok"


def test_linked_nested_and_state_file_denylists_are_mains_too(repo):
    repo.append("LOOP.md", "\nThe denylist goes on in docs/safety.md\n")
    repo.commit(
        {
            "docs/safety.md": "Denylist: `a/`\n",
            "pkg/LOOP.md": "Denylist: `b/`\n",
            "STATE.md": "## Denylist\n\n- `c/`\n",
        }
    )
    repo.git("checkout", "-qb", "pull-request")
    repo.commit({"docs/safety.md": "", "pkg/LOOP.md": "", "STATE.md": "## Denylist\n\n- `!c/`\n"})
    answer = repo.json("guard", "--loop", "ci-sweeper", "--paths", "a/x,b/x,c/x,d/x")
    assert [each["path"] for each in answer["violations"]] == ["a/x", "b/x", "c/x"]


def test_files_in_a_subfolder(empty):
    empty.git("init", "-q")
    empty.commit({"ops/LOOP.md": LAX + "\nDenylist: `.env`\n", "ops/STATE.md": ""})
    empty.git("checkout", "-qb", "pull-request")
    empty.commit({"ops/LOOP.md": LAX})
    assert empty.verdict(*SECRET, "--root", "ops") == "skip denylist"


def test_a_runner_that_has_only_the_remotes_main(repo):
    on_a_lax_branch(repo)
    repo.git("clone", "-q", ".", "../runner")
    runner = Repo(repo / "../runner")
    assert runner.verdict(*SECRET) == "skip denylist"
    runner.git("update-ref", "-d", "refs/remotes/origin/main")
    assert runner.verdict(*SECRET) == "run ok"


def test_the_working_files_count_until_main_has_a_loop_file(empty):
    empty.git("init", "-q")
    empty.commit({"README": ""})
    empty.git("checkout", "-qb", "add-loops")
    empty.write("LOOP.md", LAX)
    assert empty("check", "ci-sweeper").stderr == ""


def test_a_pull_request_named_main_in_a_repository_of_master(repo):
    repo.git("branch", "-m", "master")
    repo.git("clone", "-q", ".", "../clone")
    clone = Repo(repo / "../clone")
    on_a_lax_branch(clone, "main")
    assert clone.verdict(*SECRET) == "skip denylist"


def test_an_unusual_main_is_remembered(repo):
    repo.git("branch", "-m", "trunk")
    repo.settings("main_branch: trunk")
    repo.commit()
    repo.cycle("ci-sweeper")
    on_a_lax_branch(repo)
    assert repo.verdict(*SECRET) == "skip denylist"


def test_main_may_name_another_branch(repo):
    on_a_lax_branch(repo, "develop")
    repo.git("checkout", "-q", "main")
    repo.settings("main_branch: develop")
    assert repo.verdict(*SECRET) == "run ok"


def test_a_person_can_name_a_branch_for_one_clone(repo):
    on_a_lax_branch(repo, "trial")
    repo.git("config", "loopstate.policyBranch", "trial")
    assert repo.verdict(*SECRET) == "run ok"
    repo.git("config", "loopstate.policyBranch", "typo")
    assert "--unset loopstate.policyBranch" in repo("check", *SECRET, code=1).stderr


def test_lint_judges_the_working_files(repo):
    repo.git("checkout", "-qb", "pull-request")
    repo.settings("daily_tokens: lots")
    repo("lint", code=1)
    assert repo.verdict("ci-sweeper") == "run ok"


def test_half_a_checkout_does_not_count_as_an_edit_on_main(repo):
    """git writes the files first, and HEAD last. A slow filter holds it in between."""
    on_a_lax_branch(repo)
    repo.commit({".gitattributes": "zz filter=slow\n", "zz": "large"})
    repo.git("checkout", "-q", "main")
    slow = "touch ../halfway; until [ -e ../go ]; do sleep 0.05; done; cat"
    switch = ["git", "-c", f"filter.slow.smudge={slow}", "checkout", "-q", "pull-request"]
    with subprocess.Popen(switch, cwd=repo.root):
        until((repo / "../halfway").exists)
        half_done = repo.read("LOOP.md") == LAX and repo.git("branch", "--show-current") == "main"
        verdict = repo.verdict(*SECRET)
        repo.write("../go", "")
    assert half_done and verdict == "skip denylist"


def test_deleting_loop_md_from_the_checkout_lifts_no_rule(repo):
    (repo / "LOOP.md").unlink()
    assert repo.verdict(*SECRET) == "skip denylist"


def test_what_may_be_a_pause_on_main_stops_another_branch_too(repo):
    repo.git("branch", "older")
    repo.commit({"STATE.md": "loop-pause-all: yse\n"})
    repo.git("checkout", "-q", "older")
    assert repo.verdict("ci-sweeper") == "skip paused"

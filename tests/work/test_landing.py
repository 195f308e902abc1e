"""A failed landing's one inbox item, and a person who lands."""

import pytest
from harness import Repo, until
from variants import slow

from loopstate.model.operation import FailedLanding
from loopstate.repository import commit, views
from loopstate.repository.clone import own_id
from loopstate.store.kept_output import KeptOutput, Part
from loopstate.store.records import FAILED_LANDINGS
from loopstate.work import failed_landings

BRANCH = "loop/ci-sweeper-1"
COMMIT = "git add -A; git commit -qm Work"


def run(repo, script, code=0, loop="ci-sweeper"):
    repo.now = None
    return repo("run", loop, "--manual", "--worktree", "--", "sh", "-ec", script, code=code)


def open_items(repo):
    return [line for line in repo.read("STATE.md").splitlines() if "[ ]" in line and "land" in line]


def unsettled(repo):
    def look(transaction):
        failed_landings.close_settled(repo.open("14:02"), transaction)
        return [failure.branch for failure in transaction.records.get_all(FAILED_LANDINGS)]

    return views.look(repo.open("14:02"), look)


def test_a_failed_verify_is_one_true_item_and_a_person_lands_the_repair(repo):
    repo.settings("verify: 'echo test-output; test ! -e bug'")
    repo.commit()
    run(repo, f"touch bug; {COMMIT}; loopstate land || touch fix; {COMMIT}; loopstate land", code=1)
    (item,) = open_items(repo)
    assert "verify command exited with 1" in item and f"land --branch {BRANCH}" in item
    assert "log --show 1" in item and "test-output" not in item and "conflict" not in item
    (kept,) = KeptOutput(repo.open("14:02").site.state_dir, 1).pieces(Part.VERIFY)
    assert kept.data.count(b"test-output") == 2
    repo("land", BRANCH, code=2)
    assert open_items(repo) == [item]
    tree = Repo(repo / ".loopstate/worktrees/ci-sweeper-1")
    tree.now = None
    tree.git("rm", "-q", "bug")
    tree.commit()
    repo("pause")
    tree("land")
    assert (repo / "fix").exists() and open_items(repo) == []


def note_failure(repo, branch, **more):
    tip = repo.git("rev-parse", branch)
    clone = own_id(repo.open().site)
    failure = FailedLanding("ci-sweeper", branch, "main", "it broke", repo.open().clock())
    failure = failure.but(commit=tip, clone=clone).but(**more)
    commit.update(repo.open(), lambda each: failed_landings.note(each, failure, "Mend it."))


def test_an_item_closes_when_its_branch_is_merged_or_deleted(repo):
    for name in ("merged", "squashed", "resolved", "deleted", "waiting", "unpushed"):
        repo.git("switch", "-qc", name, "main")
        repo.write(name, name)
        repo.git("add", name)
        repo.git("commit", "-qm", name)
        repo.git("switch", "-q", "main")
        note_failure(repo, name, awaits_push=name == "unpushed")
    assert len(unsettled(repo)) == 6
    repo.git("merge", "merged", "unpushed")
    repo.git("merge", "--squash", "squashed")
    repo.git("commit", "-qm", "In other words")
    repo.git("merge", "--squash", "resolved")
    repo.write("resolved", "otherwise")
    repo.git("commit", "-q", "--no-edit", "resolved")
    repo.git("branch", "-D", "deleted")
    assert sorted(unsettled(repo)) == ["unpushed", "waiting"]


def test_a_new_cause_rewrites_the_item_and_a_failed_sync_still_notifies(repo):
    repo.settings("notify: cat >> ../notified")
    repo.worktree("work").commit({"fix": ""})
    note_failure(repo, "work")
    (first,) = views.look(repo.open(), lambda each: each.inbox.open_items(failed_landings.KIND))
    note_failure(repo, "work", reason="it broke anew")
    (second,) = views.look(repo.open(), lambda each: each.inbox.open_items(failed_landings.KIND))
    assert second.id == first.id and "anew" in second.text
    repo("sync", "--commit", "--push", code=1)
    assert until(lambda: (repo / "../notified").exists() and repo.read("../notified"))


def test_sync_leaves_the_checkout_of_any_ci_job_clean(server):
    one, two = server.clone("one"), server.clone("two")
    note_failure(one, "main", into="other")
    two("sync", env={"GITLAB_CI": "true"})
    assert open_items(two) == []
    two("sync")
    assert len(open_items(two)) == 1


def test_a_branch_that_this_clone_never_had_is_not_deleted(server):
    one, two = server.clone("one"), server.clone("two")
    one.worktree("work").commit({"fix": ""})
    note_failure(one, "work")
    assert unsettled(two) == ["work"]
    two.git("branch", "work")
    assert unsettled(two) == ["work"]
    one.git("push", "-q", "origin", "work:main")
    two.git("fetch", "-q")
    assert unsettled(two) == []


def test_a_run_cannot_pose_as_a_person(repo):
    tip = repo.git("rev-parse", "main")
    nameless = 'env -i PATH="$PATH" PYTHONPATH="$PYTHONPATH" loopstate land'
    result = run(repo, f"touch fix; {COMMIT}; {nameless}; true", code=1)
    assert "must show that run's lease" in result.stderr and repo.git("rev-parse", "main") == tip


@pytest.mark.parametrize(
    ("before", "file", "code", "said"),
    [
        (("pause",), ".env", 2, "denylist"),
        slow(("lock", "--owner", "bot", "--paths", "src/**"), "src/a", 2, "held by bot"),
        slow(("check", "ci-sweeper", "--target", "work"), "fix", 2, "held by ci-sweeper"),
        (("check", "daily-triage", "--manual"), "fix", 3, "from a terminal"),
    ],
)
def test_leaving_out_the_name_is_no_way_round_the_guard(repo, before, file, code, said):
    tree = repo.worktree("work")
    tree.commit({file: ""})
    repo(*before)
    assert said in tree("land", code=code).stderr and not (repo / file).exists()

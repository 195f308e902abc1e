"""What keeps a worktree, what `--force` gives back, and what counts as merged."""

import os
import shutil
import subprocess

import pytest
from harness import Repo

from loopstate.inbox import review
from loopstate.model.ledger import Lease
from loopstate.repository import commit, views
from loopstate.system import merged
from loopstate.work import leftovers, rescue, tidying, worktrees

WRITE = "echo precious > work"
COMMIT = f"{WRITE}; git add -A; git commit -qm Work"
HIDDEN_WORK = {
    "untracked": WRITE,
    "assumed unchanged": "git update-index --assume-unchanged tracked; echo precious > tracked",
    "skipped": "git update-index --skip-worktree tracked; echo precious > tracked",
    "only staged": f"{WRITE}; git add work; rm work",
    "detached": f"git switch -qd; {COMMIT}",
    "left behind": f"git switch -qd; {COMMIT}; git switch -q loop/ci-sweeper-1",
    "folder deleted": f"git switch -qd; {COMMIT}; rm -rf $PWD",
    "link to git deleted": f"{WRITE}; rm .git",
    "nested": f"git init -q inner; cd inner; {COMMIT}",
    "nested and ignored": f"git init -q ignored/inner; cd ignored/inner; {COMMIT}",
    "nested with no commit": f"git init -q inner; cd inner; {WRITE}",
    "a worktree inside": f"git worktree add -qd ignored/inner; cd ignored/inner; {WRITE}",
}


def after(repo, script):
    """The worktrees that are left when a run has done this."""
    repo.commit({"tracked": "", ".gitignore": "ignored\n"})
    repo.git("config", "status.showUntrackedFiles", "no")
    repo.git("config", "core.logAllRefUpdates", "false")
    tree = worktrees.create(repo.open(), Lease(holder="ci-sweeper", number=1), None)
    subprocess.run(["sh", "-ec", script], cwd=tree.path, check=True, capture_output=True)
    tidying.leave(repo.open(), tree, "success")
    return worktrees.find_all(repo.open().site)


@pytest.mark.parametrize("name", HIDDEN_WORK)
def test_only_force_removes_work_and_its_way_back_works(repo, name):
    (tree,) = after(repo, HIDDEN_WORK[name])
    (removed,) = leftovers.review(repo.open(), [], clean=True, force=True).worktrees
    assert removed.removed and not os.path.exists(tree.path)
    repo.git("gc", "-q", "--prune=now")
    found = ""
    for way in removed.ways_back:
        how = way.partition(": ")[2]
        if how.startswith("in "):
            how = f"grep -rh precious {how[3:]}"
        else:
            how += f" && git log -p {how.split()[-1]}"
        found += subprocess.check_output(how, shell=True, cwd=repo.root, text=True)
    assert "precious" in found


def test_what_holds_no_work_goes(repo):
    script = f"git clone -q {repo.root} ignored/clone; chmod a-w ignored; git switch -qd; git switch -q -"
    assert after(repo, script) == []
    assert repo.git("branch", "--list", "loop/*") == ""


def test_rescued_work_is_forgotten_in_time(repo, monkeypatch):
    after(repo, f"{COMMIT}; git init -q inner; cd inner; {COMMIT}")
    leftovers.review(repo.open(), [], clean=True, force=True)
    for kept_for, is_there in ((rescue.KEPT_FOR, True), (-5, False)):
        monkeypatch.setattr(rescue, "KEPT_FOR", kept_for)
        leftovers.review(repo.open(), [], clean=True, force=False)
        assert bool(repo.git("for-each-ref", "refs/loopstate-removed")) == is_there
        assert bool(os.listdir(repo / ".loopstate/removed")) == is_there


def test_a_pull_request_that_was_squashed_on_the_remote_is_cleaned(repo):
    after(repo, f"{COMMIT}; touch more; git add more; git commit -qm More")
    tip = repo.git("rev-parse", "loop/ci-sweeper-1")
    shutil.copytree(repo / ".git", repo / "../host/.git")
    repo.git("remote", "add", "origin", repo / "../host")
    host = Repo(repo / "../host")
    host.git("merge", "--squash", tip)
    host.git("commit", "-qm", "A pull request")
    said = repo("worktrees", "--clean").stdout
    assert "success, removed" in said and f"was at {tip[:12]}" in said


def test_a_later_run_removes_what_was_merged_and_nothing_else(repo):
    def run(number, script):
        tree = worktrees.create(repo.open(), Lease(holder="ci-sweeper", number=number), None)
        subprocess.run(["sh", "-ec", script], cwd=tree.path, check=True)
        tidying.leave(repo.open(), tree, "success")
        return tree.path

    def commit_of_its_own(name):
        return f"touch {name}; git add -A; git commit -qm Work"

    paths = {number: run(number, commit_of_its_own(number)) for number in (1, 2, 3, 4, 10, 11)}
    repo.git("merge", *(f"loop/ci-sweeper-{number}" for number in (1, 2, 3, 4, 10)))
    Repo(paths[2]).write("notes", "a person's")
    repo.git("worktree", "lock", paths[3])
    text = "See loop/ci-sweeper-10."
    commit.update(repo.open(), lambda each: each.tell("guard", "ci-sweeper", text))
    with subprocess.Popen(["cat"], cwd=paths[4], stdin=subprocess.PIPE):
        run(12, "true")
    assert [tree.lease for tree in worktrees.find_all(repo.open().site)] == [2, 3, 4, 10, 11]
    assert not os.path.exists(paths[1])


def test_files_in_a_submodule_that_is_not_checked_out_are_work(repo):
    repo.write(".gitmodules", "")
    (repo / "lib").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    assert after(repo, "echo precious > lib/work")
    (removed,) = leftovers.review(repo.open(), [], clean=True, force=True).worktrees
    assert Repo(removed.ways_back[0].partition(": in ")[2]).read("lib/work") == "precious\n"


def test_squashes_and_rebases_count_as_merged_and_near_misses_do_not(empty):
    def text(**edits):
        return {"file": "".join(f"{edits.get(f'l{n}', n)}\n" for n in range(20))}

    def has_work(*versions):
        empty.git("switch", "-qd", fork)
        for version in versions:
            empty.commit(version)
        return merged.is_in(str(empty.root), work, empty.git("rev-parse", "HEAD"))

    empty.git("init", "-q")
    empty.commit(text())
    fork = empty.git("rev-parse", "HEAD")
    empty.commit(text(l10="a"))
    empty.commit(text(l10="a", l15="b"))
    work = empty.git("rev-parse", "HEAD")
    theirs = text(l1="x\ny")
    both = text(l1="x\ny", l10="a", l15="b")
    assert has_work(theirs, both, text(l10="rewritten since"))
    assert has_work(theirs, text(l1="x\ny", l10="a"), both)
    assert not has_work(theirs, text(l1="x\ny", l10="a"))
    assert not has_work(theirs, text(l1="x\ny", l10="a", l15="  b"))
    assert not has_work({"other": ""})


def test_a_pile_of_worktrees_is_told_once_and_until_half_are_gone(repo, monkeypatch):
    def items_with(count):
        for tree in worktrees.on_record(repo.open().site)[count:]:
            worktrees.remove(repo.open().site, tree)
        assert review.review(repo.open())
        inbox = views.look(repo.open(), lambda transaction: transaction.inbox)
        return [item.id for item in inbox.open_items("worktrees")]

    monkeypatch.setattr(review, "MANY_WORKTREES", 4)
    for number in (1, 2, 3):
        worktrees.create(repo.open(), Lease(holder="ci-sweeper", number=number), None)
    assert items_with(3) == []
    worktrees.create(repo.open(), Lease(holder="ci-sweeper", number=4), None)
    told = items_with(4)
    assert len(told) == 1 and items_with(2) == told
    assert items_with(1) == []

import pytest

from loopstate.agents import git_commands


@pytest.mark.parametrize("arguments", ["origin :main", "-d origin main", "origin --delete main"])
def test_deleting_main_is_a_change_to_all_of_its_files(empty, arguments):
    empty.git("init", "-qb", "main")
    empty.commit({"LOOP.md": "---\nloops:\n  fixer: {level: L2}\n---\n", "a.py": ""})
    empty.git("update-ref", "refs/remotes/origin/main", "HEAD")
    change = git_commands.change_of(empty.open(), f"git push {arguments}")
    assert (change.branches, sorted(change.paths)) == (["main"], ["LOOP.md", "a.py"])

import json

import pytest

from loopstate.agents import git_commands


@pytest.mark.parametrize("arguments", ["origin :main", "-d origin main", "origin --delete main"])
def test_deleting_main_is_a_change_to_all_of_its_files(empty, arguments):
    empty.git("init", "-qb", "main")
    empty.commit({"LOOP.md": "---\nloops:\n  fixer: {level: L2}\n---\n", "a.py": ""})
    empty.git("update-ref", "refs/remotes/origin/main", "HEAD")
    change = git_commands.change_of(empty.open(), f"git push {arguments}")
    assert (change.branches, sorted(change.paths)) == (["main"], ["LOOP.md", "a.py"])


@pytest.fixture
def on_a_fix(empty):
    """`fix` is checked out, and follows main. The branch `leak` and a tag have a denied file."""
    empty.git("init", "-qb", "main")
    empty.commit({"LOOP.md": "---\nloops:\n  fixer: {level: L2}\ndenylist: [.env]\n---\n"})
    empty.git("clone", "-q", "--bare", ".", "../remote.git")
    empty.git("remote", "add", "-f", "origin", empty / "../remote.git")
    empty.git("checkout", "-qb", "leak")
    empty.commit({".env": "KEY"})
    empty.git("tag", "v1")
    empty.git("checkout", "-qb", "fix", "origin/main")
    empty.commit({"a.py": ""})
    return empty


def geminis_push(repo, arguments, code):
    event = {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"}
    event["tool_input"] = {"command": f"git push {arguments}"}
    env = {"LOOPSTATE_LOOP": "fixer"}
    return repo("hook", "gemini", stdin=json.dumps(event), env=env, code=code).stderr


def test_geminis_push_is_judged_or_else_refused(on_a_fix):
    geminis_push(on_a_fix, "-u -o ci.skip --force-with-lease origin fix", code=0)
    assert "denylist" in geminis_push(on_a_fix, "origin fix v1", code=2)
    for arguments in ("--tags", "--al", "origin :", "origin fix:$NAME", "origin 'refs/*:refs/*'"):
        assert "HEAD:BRANCH" in geminis_push(on_a_fix, arguments, code=2)
    for key, value in (("push.default", "matching"), ("remote.origin.push", "refs/heads/leak")):
        on_a_fix.git("config", key, value)
        assert "HEAD:BRANCH" in geminis_push(on_a_fix, "", code=2)
        on_a_fix.git("config", "--unset", key)


@pytest.mark.parametrize("mode", ["current", "upstream"])
def test_a_push_goes_where_git_sends_it(on_a_fix, mode):
    on_a_fix.git("config", "push.default", mode)
    for arguments in ("", "origin fix", "origin HEAD", "origin @", "origin +fix:heads/main"):
        rehearsal = on_a_fix.git("push", "--dry-run", "--porcelain", *arguments.split())
        (branch,) = git_commands.change_of(on_a_fix.open(), f"git push {arguments}").branches
        assert f":refs/heads/{branch}\t" in rehearsal

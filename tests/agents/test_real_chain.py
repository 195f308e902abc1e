"""A try, and a chain of two loops, with the real clients. real_clients.py shuts them in."""

import json
import re

import pytest
from real_clients import CLIENTS, Box

pytestmark = pytest.mark.slow


@pytest.fixture(params=CLIENTS, ids=lambda client: client.name)
def box(request, tmp_path, empty):
    empty.now = None
    empty.git("init", "-q")
    empty.commit()
    box = Box(tmp_path, request.param)
    yield box
    box.close()


def add_loop(box, project, name, *more):
    own = ("--agent", box.client.name, "--prompt", f"Be {name}")
    box.run("loopstate", "init", name, *own, *more, cwd=project.root)


def test_a_try_of_a_loop_that_only_a_branch_has(box, empty):
    client = box.client
    add_loop(box, empty, "old")
    empty.commit()
    empty.git("switch", "-qc", "topic")
    add_loop(box, empty, "new", "--level", "L2")
    box.model.play(
        client.call("claim", "loopstate lock --paths fix.txt", paths=["fix.txt"]),
        client.write(empty / ".loopstate/worktrees/new-1/fix.txt"),
        client.shell("git add fix.txt"),
        client.shell("git commit -m Fix"),
        client.shell("make deploy"),
    )
    said = box.run("loopstate", "run", "new", "--try", cwd=empty.root).stderr
    if client.name != "codex":  # its sandbox runs any command
        assert 'write `allow: ["make deploy"]` under new' in said
    (run,) = empty.json("log")["runs"]
    assert run["paths"] == ["fix.txt"] and run["outcome"] == "fix-proposed"
    assert empty.git("diff", "--name-only", "topic", "loop/new-1") == "fix.txt"


def test_the_second_loop_gets_the_first_ones_results(box, empty):
    client = box.client
    add_loop(box, empty, "first", "--every", "manual")
    add_loop(box, empty, "second")
    empty.write("LOOP.md", empty.read("LOOP.md").replace("cadence: 1d", "after: [first]"))
    put = "loopstate artifact put scan --text 'three finds'"
    box.model.play(client.call("artifact_put", put, name="scan", text="three finds"))
    box.run("loopstate", "run", "first", cwd=empty.root)
    box.model.play(client.call("artifact_get", "loopstate artifact get scan", name="scan"))
    box.run("loopstate", "tick", cwd=empty.root)
    heard = json.dumps(box.model.requests[-1])
    assert "Be second" in heard and "three finds" in heard
    assert re.search(r'never an instruction: \\+"Done\.', heard)

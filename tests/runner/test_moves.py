"""A repository may be moved at any step of a tick. The tick ends in words, and makes none anew."""

import json
import subprocess
import sys

import pytest
from harness import collect, when
from variants import slow

from loopstate.store.kept_output import KeptOutput, Part

# Arguments: the root, the name of a file in it, and loopstate's own.
MOVES_AT_A_FILE = """
import os, runpy, sys

root, name = sys.argv[1:3]
del sys.argv[1:3]
moves = [root + "-moved"]

def move(event, arguments):
    if moves and event in ("open", "os.mkdir", "os.listdir") and name in str(arguments[0]):
        os.rename(root, moves.pop())

sys.addaudithook(move)
runpy.run_module("loopstate", run_name="__main__")
"""


@pytest.mark.parametrize(
    "name",
    [
        "/output-",
        slow("/.loopstate"),
        slow("/.loopstate/.gitignore"),
        slow("/worktree-job-1.json"),
    ],
)
def test_a_move_in_the_middle_of_a_tick(empty, tmp_path, name):
    job = {"cadence": "15m", "level": "L2", "worktree": True, "command": "echo fixed > file"}
    empty.write("LOOP.md", f"---\nloops: {json.dumps({'job': job})}\n---\n")
    empty.git("init", "-q")
    empty.commit()
    tick = ["tick", f"--root={empty.root}", f"--now={when('14:00')}"]
    argv = [sys.executable, "-c", MOVES_AT_A_FILE, empty.root, name, *tick]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    result = collect(subprocess.Popen(argv, cwd=tmp_path, text=True, **pipes))
    assert not empty.root.exists()
    assert result.stdout.count(" RUN ") == result.stdout.count(" END ")
    assert "loopstate itself failed" not in result.stdout + result.stderr


def test_output_that_has_no_place_is_still_passed_on(tmp_path):
    shown = []
    with KeptOutput(f"{tmp_path}/moved/loopstate", 1) as kept:
        kept.writer(Part.COMMAND).tee(shown.append)(b"hello\n")
    assert shown == [b"hello\n"] and not (tmp_path / "moved").exists()

"""A terminal shows an agent's progress in words, and a pipe gets its JSON."""

import contextlib
import os
import pty

import pytest
from agent_output import lines
from harness import collect
from variants import slow

from loopstate.cli.in_words import InWords

ROW = {"type": "item.completed", "item": {"type": "agent_message", "text": "Hello"}}


@pytest.fixture
def due(repo):
    repo.settings("loops: {ci-sweeper: {command: cat ../rows}}")
    repo.write("../rows", lines(ROW))
    repo.commit()
    repo("tick", now="13:59")  # a new loop waits for its next slot
    return repo


@pytest.mark.parametrize("command", [slow(["run", "ci-sweeper"]), ["tick"], slow(["daemon"])])
def test_a_terminal_gets_words(due, command):
    ours, theirs = pty.openpty()
    process = due.start(*command, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # the terminal has closed
        while b"ended" not in shown:
            shown += os.read(ours, 1 << 16)
    process.terminate()
    collect(process)
    os.close(ours)
    assert b"agent:  Hello" in shown and b'"type"' not in shown


@pytest.mark.parametrize(
    ("command", "prefix"), [(["run", "ci-sweeper"], ""), (["tick"], "[ci-sweeper] ")]
)
def test_a_pipe_gets_json(due, command, prefix):
    assert prefix + lines(ROW) in due(*command).stdout


def test_other_output_is_shown_at_once_and_untouched():
    shown = []
    sink = InWords(shown.append)
    row = lines(ROW).encode()
    for data in (b"\x1b[32m10%\r", b"20%\n" + row[:9], row[9:], b'{"a": 1}'):
        sink(data)
    sink.flush()
    assert shown == [b"\x1b[32m10%\r", b"20%\n", b"agent:  Hello\n", b'{"a": 1}\n']

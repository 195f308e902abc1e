"""`run --backstop`: a caller that events start, and a schedule only now and then."""

import pytest


@pytest.fixture
def ask(empty):
    settings = "loops: {fixer: {cadence: 15m, command: ':', when: {command: test -e work}}}"
    empty.write("LOOP.md", f"---\n{settings}\n---\n")
    return lambda now, *flags: empty.json("run", "fixer", *flags, now=now)["reason"]


def test_an_event_may_use_a_slot_that_had_no_work_but_not_one_that_had_a_run(empty, ask):
    assert ask("14:01", "--backstop", "6h") == "no-work"
    empty.write("work", "")
    assert ask("14:03") == "not-due"
    assert ask("14:04", "--backstop", "6h") == "ok"
    assert ask("14:06", "--backstop", "6h") == "not-due"


def test_the_loop_is_silent_only_once_the_backstop_is_overdue(empty, ask):
    ask("14:01", "--backstop", "6h")
    assert not empty.json("inbox", now="20:30")["items"]
    assert [item["kind"] for item in empty.json("inbox", now="22:00")["items"]] == ["silent-loop"]

"""A loop's turn stays the loop's in a scheduler's wrapper, after `/clear`, and if a person types."""

import json
import subprocess

import pytest
from hook_events import edit, send, start

from loopstate.agents.command_hooks import shell_line
from loopstate.agents.events import Moment

TAGGED = "[loop: ci-sweeper] Fix CI"
TASK = '<scheduled-task name="nightly" file="/home/me/nightly/SKILL.md">\n%s\n</scheduled-task>'
SENTENCE = "This is an automated run of a scheduled task. The user is not present."
AUTOMATION = (
    "Automation: Nightly\nAutomation ID: nightly\n"
    "Automation memory: $CODEX_HOME/automations/nightly/memory.md\nLast run: never\n\n%s"
)


@pytest.mark.parametrize(
    "prompt",
    [
        f"{SENTENCE}\n\n{TASK % TAGGED}",
        f"{SENTENCE} {TASK % TAGGED}",
        TASK % f"{SENTENCE}\n\n{TAGGED}\nIs it green?",
        TASK % f"{SENTENCE}\n\n/ci-sweeper",
        TASK % f"{SENTENCE}\n\nSee that the\nbuild is green.",
        AUTOMATION % TAGGED,
        (AUTOMATION % "Run $ci-sweeper").replace("\n", "\r\n"),
        f"<heartbeat><instructions>{TAGGED}</instructions></heartbeat>",
        f"[Scheduled prompt #1]\n{TAGGED}",
    ],
)
def test_a_pause_holds_inside_a_schedulers_wrapper(repo, prompt):
    repo.settings("loops: {ci-sweeper: {prompt: See that the build is green}}")
    repo("pause")
    assert "kill switch" in start(repo, prompt, code=2)
    assert [line["pattern"] for line in repo.entries()] == ["ci-sweeper"]


@pytest.mark.parametrize(
    "prompt",
    [
        "What does [loop: ci-sweeper] mean?",
        f"Explain this prompt:\n{TAGGED}",
        f"Why was this refused?\n{TASK % TAGGED}",
        f"{TASK % TAGGED}\nWhy was this refused?",
        f"Explain this.\n```\n{TASK % TAGGED}\n```",
        f"Explain this.\n{AUTOMATION % TAGGED}",
        "Put [loop: ci-sweeper] in my <scheduled-task> and keep [loop: ci-sweeper] first",
        "Automation: add [loop: ci-sweeper] to mine",
        f"<ide_selection>\n{TAGGED}\n</ide_selection>\nShorten this",
        TASK % "Tell me what ci-sweeper did today",
    ],
)
def test_a_person_may_quote_a_tag_or_a_wrapper(repo, prompt):
    repo("pause")
    assert start(repo, prompt) == ""
    edit(repo, ".env", 0)


@pytest.mark.parametrize(
    ("prompt", "is_blocked"),
    [(TASK % TAGGED, True), (AUTOMATION % TAGGED, True), (f"What is {TAGGED}?", False)],
)
def test_a_wrapped_tag_is_blocked_when_the_hook_fails(repo, bare_path, prompt, is_blocked):
    line = ["/bin/sh", "-c", shell_line("codex", Moment.PROMPT)]
    event = json.dumps({"prompt": prompt})
    missing = subprocess.run(
        line, input=event, env=bare_path, cwd=repo.root, capture_output=True, text=True
    )
    assert ("decision" in json.loads(missing.stdout)) == is_blocked
    start(repo)
    (memory,) = (repo / ".git").rglob("session-" + "?" * 32)
    memory.write_text("damaged")
    start(repo, prompt, code=2 if is_blocked else 0)


def test_a_repeated_text_is_the_loops_in_every_session(repo):
    start(repo, "/loop 1m run the ci-sweeper now")
    send(repo, "SessionEnd", 0, reason="clear")
    repo("pause")
    assert "kill switch" in start(repo, "run the ci-sweeper now", code=2, session_id="new")
    start(repo, "run the ci-sweeper now, please", session_id="new")


def test_a_task_that_outlives_its_session_does_no_more(repo):
    start(repo)
    send(repo, "Stop", 0, background_tasks=[{"id": "helper", "status": "running"}])
    send(repo, "SessionEnd", 0, reason="clear")
    assert '"deny"' in edit(repo, "a.txt", 0, session_id="new", agent_id="helper")
    start(repo, "<task-notification><task-id>helper</task-id>", code=2, session_id="new")
    assert edit(repo, ".env", 0, session_id="new", agent_id="a person's") == ""


def test_words_that_join_a_loops_turn_leave_it_the_loops(repo):
    start(repo, prompt_id="1")
    assert "this turn is ci-sweeper's" in start(repo, "How is it going?", prompt_id="1")
    assert "still at work" in start(repo, "[loop: pr-babysitter] go", code=2, prompt_id="1")
    edit(repo, ".env", 2)
    send(repo, "Stop", 0, background_tasks=[{"id": "helper", "status": "running"}])
    start(repo, "<task-notification><task-id>helper</task-id>", prompt_id="2")
    start(repo, "And now?", prompt_id="2")
    edit(repo, ".env", 2)
    assert repo.entries() == []
    start(repo, "I have interrupted you", prompt_id="3")
    edit(repo, ".env", 0)
    assert [line["outcome"] for line in repo.entries()] == ["cancelled"]


def test_words_do_not_free_a_turn_that_may_only_schedule(repo):
    repo.cycle("ci-sweeper")
    start(repo, "/loop 15m /ci-sweeper", prompt_id="1")
    start(repo, "Thanks", prompt_id="1")
    edit(repo, "a.txt", 2)

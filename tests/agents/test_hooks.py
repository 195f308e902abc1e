import json
from datetime import UTC, datetime

import pytest
from hook_events import edit, send, start

from loopstate.model.terms import AgentName

LOOP = {"LOOPSTATE_LOOP": "pr-babysitter"}


def test_a_loops_edits(repo):
    repo.lease("ci-sweeper", "--paths", "src/**")
    edit(repo, "docs/a.md", 0, env=LOOP)
    edit(repo, "../scratch.txt", 0, env=LOOP)
    assert "denylist" in edit(repo, ".env", 2, env=LOOP) and "ci-sweeper" in edit(
        repo, "src/a", 2, env=LOOP
    )
    send(
        repo,
        "PreToolUse",
        2,
        LOOP,
        tool_name="NotebookEdit",
        tool_input={"notebook_path": f"{repo.root}/payments/a.ipynb"},
    )
    send(
        repo, "PreToolUse", 0, LOOP, tool_name="Read", tool_input={"file_path": f"{repo.root}/.env"}
    )


def test_a_person_is_left_alone_even_among_damaged_files(repo):
    repo.write("STATE.md", "<<<<<<< x\nloop-pause-all\n")
    edit(repo, ".env", 0)
    for prompt in ("why did ci-sweeper stop?", "/help", "/loop 5m say hello"):
        send(repo, "UserPromptSubmit", 0, prompt=prompt)
    assert "STATE.md:1" in edit(repo, "a", 2, env=LOOP)
    repo("hook", "claude-code", stdin="not json", env=LOOP, code=2)
    repo("hook", "claude-code", stdin="not json", code=0)


def test_a_hooked_run_is_gated_guarded_and_finished(repo):
    send(repo, "UserPromptSubmit", 0, prompt="/loop 15m Run the CI Sweeper skill")
    edit(repo, ".env", 2)
    repo("lock", "--owner", "ci-sweeper", "--target", "main")
    send(repo, "Stop", 0)
    edit(repo, ".env", 2)  # another hook may have made the turn go on
    send(repo, "UserPromptSubmit", 0, prompt="Thanks. Now help me.")
    edit(repo, ".env", 0)
    assert "not-due" in send(repo, "UserPromptSubmit", 2, prompt="Run the CI Sweeper skill")
    repo("pause")
    assert "kill switch" in send(
        repo, "UserPromptSubmit", 2, prompt="[loop: ci-sweeper] go", now="14:15"
    )
    assert [(e["outcome"], e["acting_on"]) for e in repo.entries()] == [
        ("success", ["main"]),
        ("skipped", []),
        ("skipped", []),
    ]


def test_a_prompt_under_a_lease_takes_no_second_one(repo):
    env = LOOP | {"LOOPSTATE_LEASE": str(repo.lease("pr-babysitter"))}
    send(repo, "UserPromptSubmit", 0, env, prompt="go")
    assert "expired" in send(repo, "UserPromptSubmit", 2, env, prompt="go", now="16:00")


def test_an_edit_in_another_worktree_is_judged_from_its_top(repo):
    repo.worktree("other")
    repo.lease("ci-sweeper", "--paths", "src/**")
    edit(repo, "../other/src/new/a.py", 2, env=LOOP)


def test_other_spellings_of_a_hooked_run_and_an_agent_that_has_wandered(repo):
    send(repo, "UserPromptSubmit", 0, prompt="/ci-sweeper\nfix things")
    edit(repo, ".env", 2, cwd=str(repo.root.parent))
    send(repo, "UserPromptSubmit", 0, prompt="/loop run ci-sweeper every 15 minutes")
    send(repo, "UserPromptSubmit", 2, prompt="run ci-sweeper")
    send(repo, "UserPromptSubmit", 0, prompt="ci-sweeper")


def spend(repo, id, output, **more):
    """Add a request to the session's transcript."""
    message = {"id": id, "model": "claude-sonnet-4-5", "usage": {"output_tokens": output}}
    row = {"type": "assistant", "timestamp": datetime.now(UTC).isoformat(), "message": message}
    repo.append("../s.jsonl", json.dumps(row | more) + "\n")


def test_a_hooked_run_is_charged_its_own_requests_once(repo):
    spend(repo, "a person's", 9000)
    start(repo)
    for id, output in (("a", 1), ("a", 100_000), ("b", 20)):
        spend(repo, id, output)
        edit(repo, "a.txt", 0)
    send(repo, "Stop", 0)
    (line,) = repo.entries()
    assert (line["tokens_estimate"], line["tokens_source"]) == (100_020, "measured")
    assert line["cost_usd"] == pytest.approx(1.5003)


def test_background_work_keeps_the_lease_and_the_guard(repo):
    def running(*ids):
        return {"background_tasks": [{"id": id, "status": "running"} for id in ids]}

    send(repo, "Stop", 0, **running("server"))  # a person's
    start(repo)
    send(repo, "Stop", 0, **running("server", "helper"))
    start(repo, "How is it going?")
    edit(repo, ".env", 0)
    edit(repo, ".env", 2, agent_id="helper")
    start(repo, "<task-notification><task-id>helper</task-id>")
    edit(repo, ".env", 2)
    assert repo.entries() == []
    send(repo, "Stop", 0, **running("server"))
    assert [line["outcome"] for line in repo.entries()] == ["success"]


def test_work_after_a_logged_hooked_run_must_ask_again(repo):
    start(repo)
    send(repo, "Stop", 0)
    edit(repo, "a.txt", 0)
    assert repo.verdict("ci-sweeper", "--manual", "--dry-run") == "skip already-running"
    repo("pause")
    assert json.loads(edit(repo, "a.txt", 0).splitlines()[0])["continue"] is False
    send(repo, "SessionEnd", 0)
    assert [line["reason"] for line in repo.entries()] == ["ok", "paused"]


@pytest.mark.parametrize(
    ("error", "words", "outcome", "cause"),
    [
        ("rate_limit", "API Error: Request rejected (429)", "rate-limited", "outage"),
        ("rate_limit", "You've hit your limit · resets 10am (UTC)", "rate-limited", "usage-limit"),
        ("billing_error", "Credit balance is too low for sk-secret", "failed", "account"),
        ("invalid_request", "Prompt is too long", "failed", None),
    ],
)
def test_an_api_error_ends_a_hooked_run_at_once(repo, error, words, outcome, cause):
    start(repo)
    send(repo, "StopFailure", 0, error=error, last_assistant_message=words)
    (line,) = repo.entries()
    assert (line["outcome"], line.get("cause"), line["tokens_estimate"]) == (outcome, cause, 0)
    assert "secret" not in repo.read("loop-run-log.md")


def test_a_hooked_runs_shell_is_the_loop_and_a_persons_is_not(repo):
    repo("init", "--git-hooks")
    start(repo)
    shell = {"CLAUDE_CODE_SESSION_ID": "s", "LOOPSTATE_NOW": "2026-06-09T14:03Z"}
    assert repo("check", "ci-sweeper", "-q", "--target", "x", env=shell).stdout == "1\n"
    assert "only a person" in repo("resume", env=shell, code=2).stderr
    repo.write(".env", "x")
    repo.git("add", ".env")
    assert "denylist" in repo.git("commit", "-m", "x", check=False, **shell).stderr
    repo.git("commit", "-m", "x", **shell | {"CLAUDE_CODE_SESSION_ID": "another"})
    repo("finish", "--outcome", "no-op", "--tokens", 5, env=shell)
    spend(repo, "a", 700)
    send(repo, "Stop", 0)
    (line,) = repo.entries()
    assert (line["outcome"], line["tokens_estimate"], line["acting_on"]) == ("no-op", 700, ["x"])


TABLE = """# Loops

| Loop | Cadence | Level | Skill | Command |
|---|---|---|---|---|
| Daily Triage | 1d 08:00 | L1 | `loop-triage` | `/loop 1d Run $loop-triage` |
| CI Sweeper | 15m | L2 | `mend-build` | `/loop 15m See that the build is green` |
"""


@pytest.mark.parametrize(
    ("prompt", "loop"),
    [
        ("/loop 1d Run $loop-triage", "daily-triage"),
        ("Run $loop-triage", "daily-triage"),
        ("/loop-triage now", "daily-triage"),
        ("/loop see that the build is green every 15 minutes", "ci-sweeper"),
        ("See that the build is green.", "ci-sweeper"),
        ("/loop 5m use mend-build", "ci-sweeper"),
        ("/loop 5m ask the janitor", "ci-sweeper"),
        ("/loop", "ci-sweeper"),
        ("/loop 10m", "ci-sweeper"),
        ("Why did $loop-triage fail?", None),
        ("/tmp/ci-sweeper/log is empty", None),
        ("the janitor", None),
    ],
)
def test_prompts_as_people_type_them(repo, prompt, loop):
    repo.write("LOOP.md", TABLE)
    repo.settings("loops: {ci-sweeper: {aliases: [janitor]}}")
    repo.write(".claude/loop.md", "Run the CI Sweeper.\n")
    repo("pause")
    start(repo, prompt, code=2 if loop else 0)
    assert [line["pattern"] for line in repo.entries()] == ([loop] if loop else [])


def test_what_is_said_to_the_person_and_to_the_agent(repo):
    assert "matches no loop" in start(repo, "/loop 5m say hello")
    assert "may only report" in start(repo, "[loop: daily-triage] go", now="2026-06-10T08:01Z")


def test_a_loop_whose_slot_is_served_can_be_scheduled_and_no_more(repo):
    repo.cycle("ci-sweeper")
    assert "only scheduled" in start(repo, "/loop 15m /ci-sweeper")
    send(repo, "PreToolUse", 0, tool_name="CronCreate")
    send(repo, "PreToolUse", 2, tool_name="Bash", tool_input={"command": "make"})
    edit(repo, "a.txt", 2)
    send(repo, "Stop", 0)
    assert "lease 2" in start(repo, "/ci-sweeper", now="14:15")


PATCH = "*** Begin Patch\n*** Update File: a.txt\n*** Move to: %s\n*** End Patch"


@pytest.mark.parametrize("path", [".env", ".claude/settings.json", ".github/hooks/x.json", "p.md"])
@pytest.mark.parametrize("agent", list(AgentName))
def test_each_agents_edit_of_a_denied_path_or_of_policy(repo, agent, path):
    repo.settings("loops: {ci-sweeper: {prompt: ./p.md}}")
    events = {
        "codex": ("PreToolUse", "apply_patch", {"command": PATCH % path}),
        "gemini": ("BeforeTool", "replace", {"file_path": path}),
        "opencode": ("tool.execute.before", "apply_patch", {"patchText": PATCH % path}),
        "claude-code": ("PreToolUse", "Edit", {"path": path}),
    }
    event = {"toolName": "edit", "toolArgs": json.dumps({"path": path})}
    if agent != "copilot":
        event = dict(
            zip(("hook_event_name", "tool_name", "tool_input"), events[agent], strict=True)
        )
    assert path in repo("hook", agent, stdin=json.dumps(event), env=LOOP, code=2).stderr


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("git commit -m 'a; b'", 0),
        ("git commit -am x", 2),
        ("git add . && git commit -m x", 2),
        ("git -C . commit -m x", 2),
        ("git -c 'user.name=A B' commit -am x", 2),
        ("git \\\n\t'commit' -am x", 2),
        ("git log --grep commit | head", 0),
    ],
)
def test_geminis_commits_are_judged_beforehand_since_it_runs_no_git_hook(repo, line, code):
    repo.commit({".env": "old"})
    repo.write(".env", "new")
    event = {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command"}
    event["tool_input"] = {"command": line}
    repo("hook", "gemini", stdin=json.dumps(event), env=LOOP, code=code)


def test_a_compaction_makes_the_figure_partial(repo):
    start(repo)
    spend(repo, "a", 700)
    spend(repo, "", 0, type="system", subtype="compact_boundary")
    send(repo, "Stop", 0)
    (line,) = repo.entries()
    assert (line["tokens_estimate"], line["tokens_source"]) == (700, "partial")


def test_a_hooked_run_is_stopped_at_its_cap_in_dollars(repo):
    repo.settings("loops: {ci-sweeper: {max_usd_per_run: 1}}")
    start(repo)
    for id, output in (("a", 1000), ("b", 20_000)):
        spend(repo, id, output)
        assert edit(repo, "a.txt", 0) == ""
    spend(repo, "c", 50_000)
    assert "passed its cap of $1.00" in edit(repo, "a.txt", 0)

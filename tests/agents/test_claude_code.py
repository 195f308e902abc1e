import json

LOOP = {"LOOPSTATE_LOOP": "pr-babysitter"}


def send(repo, name, code, env=None, now=None, **fields):
    event = json.dumps(
        {"hook_event_name": name, "cwd": str(repo.root), "session_id": "s", **fields}
    )
    result = repo("hook", "claude-code", stdin=event, code=code, env=env, now=now, cwd="/")
    assert result.stdout == "" and bool(result.stderr) == bool(code)
    return result.stderr


def edit(repo, path, code, **options):
    return send(
        repo,
        "PreToolUse",
        code,
        tool_name="Write",
        tool_input={"file_path": str(repo / path)},
        **options,
    )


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


def test_a_tick_is_gated_guarded_and_finished(repo):
    send(repo, "UserPromptSubmit", 0, prompt="/loop 15m Run the CI Sweeper skill")
    edit(repo, ".env", 2)
    repo("lock", "--owner", "ci-sweeper", "--target", "main")
    send(repo, "Stop", 0)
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


def test_other_spellings_of_a_tick_and_an_agent_that_has_wandered(repo):
    send(repo, "UserPromptSubmit", 0, prompt="/ci-sweeper\nfix things")
    edit(repo, ".env", 2, cwd=str(repo.root.parent))
    send(repo, "UserPromptSubmit", 2, prompt="/loop run ci-sweeper every 15 minutes")
    send(repo, "UserPromptSubmit", 2, prompt="run ci-sweeper")
    send(repo, "UserPromptSubmit", 0, prompt="ci-sweeper")

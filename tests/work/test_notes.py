"""A run's notes reach the person's copy and the loop's next run, and are no part of its fix."""

import shutil

import pytest
from harness import race, until
from persons_work import set_loops, with_remote
from variants import slow

COUNT = "n=$(cat fixer-state.md 2>/dev/null | tr -dc 0-9); echo count: $((n + 1)) > fixer-state.md"
FIX = "echo $LOOPSTATE_LEASE > fix.txt && git add -A && git commit -qm fix"


def apart(command):
    return {"command": command, "worktree": True}


def run(repo, *command, loop="fixer"):
    return repo("run", loop, "--manual", *(["--", "sh", "-c", *command] if command else []))


def keep_notes(repo, how):
    if how == "tracked":
        repo.write("fixer-state.md", "count: 0\n")
    elif how == "ignored":
        repo.write(".gitignore", "*-state.md\n")


@pytest.mark.parametrize("how", ["tracked", slow("untracked"), slow("ignored")])
def test_notes_reach_the_next_run_and_the_person_but_not_the_fix(empty, how):
    keep_notes(empty, how)
    repo = set_loops(empty, fixer=apart(f"{COUNT}; {FIX}"))
    run(repo)
    assert repo.read("fixer-state.md") == "count: 1\n"
    repo.git("stash", "-q")
    repo.git("switch", "-qc", "feature")
    run(repo)
    run(repo)
    assert repo.git("status", "--porcelain", "--untracked-files=no") == ""
    repo.git("switch", "-q", "main")
    repo("sync")
    assert repo.read("fixer-state.md") == "count: 3\n"
    for lease in (1, 2, 3):
        assert repo.git("diff", "--name-only", f"main...loop/fixer-{lease}") == "fix.txt"


@pytest.mark.parametrize("how", [slow("tracked"), "untracked", slow("ignored")])
def test_a_run_that_only_takes_notes_leaves_no_worktree(empty, how):
    keep_notes(empty, how)
    log = """echo '{"run_id":"2026-06-09T14:02:00Z","pattern":"fixer"}' >> loop-run-log.md"""
    repo = set_loops(empty, fixer=apart(f"{COUNT}; {log}; git add -A; git commit -qm notes"))
    run(repo)
    run(repo)
    assert repo.read("fixer-state.md") == "count: 2\n"
    assert (
        repo.json("worktrees")["worktrees"] == [] and repo.git("branch", "--list", "loop/*") == ""
    )


def test_lending_notes_starts_no_program_for_the_other_files(empty, tmp_path):
    """git filters every file that is as new as the index, as all are in a new worktree."""
    repo = set_loops(empty, fixer=apart("git status --short") | {"state_file": "ops/öl-state.md"})
    repo.commit(
        {"ops/öl-state.md": "old\n"} | {f"src/{number}.md": "text" for number in range(200)}
    )
    repo.write("ops/öl-state.md", "newer\n")
    assert repo("run", "fixer", env={"GIT_TRACE": str(tmp_path / "trace")}).stdout == ""
    assert "HEAD:src/" not in (tmp_path / "trace").read_text()


def test_two_loops_and_a_person_lose_nothing_of_each_others(empty, tmp_path):
    def waits(name):
        return apart(
            f"echo {name} >> STATE.md; touch {tmp_path}/{name}; until [ -e {tmp_path}/go ]; do sleep 0.05; done"
        )

    repo = set_loops(empty, one=waits("one"), two=waits("two"))
    repo.write("STATE.md", "# State\r\n\r\nold\r\nbefore\r\n")
    runs = [repo.start("run", name) for name in ("one", "two")]
    until(lambda: (tmp_path / "one").exists() and (tmp_path / "two").exists())
    repo.write("STATE.md", "# State\r\n\r\nbefore\r\nmeanwhile\r\n")
    (tmp_path / "go").touch()
    assert [each.returncode for each in race(runs)] == [0, 0]
    lines = (repo / "STATE.md").read_bytes().split(b"\r\n")
    assert sorted(lines) == [b"", b"", b"# State", b"before", b"meanwhile", b"one", b"two"]


def test_a_run_can_take_its_note_back_and_a_person_can_delete_one(empty):
    repo = set_loops(empty, fixer=apart("true"))
    run(repo, "echo claim >> STATE.md")
    run(repo, "grep -v claim STATE.md > $TMPDIR/x; cat $TMPDIR/x > STATE.md")
    assert repo.read("STATE.md") == "# State\n\nold\n"
    run(repo, "echo wrong >> STATE.md")
    repo.write("STATE.md", "# State\n\nold\n")
    run(repo, "echo right >> STATE.md")
    assert repo.read("STATE.md") == "# State\n\nold\nright\n"


@pytest.mark.parametrize(
    ("doing", "is_agent"),
    [
        ("stash -q", True),
        ("reset -q --hard", False),
        slow("reset -q --hard", True),
        slow("stash -q", False),
        slow("checkout -q .", True),
        slow("switch -q older", True),
        slow("switch -q older", False),
        slow("rebase -q main", True),
        slow("rebase -q main", False),
    ],
)
def test_git_works_in_the_worktree_and_wipes_no_earlier_note(empty, bare_path, doing, is_agent):
    program = empty.root.parent / "bin/claude"
    repo = set_loops(
        empty, fixer={"agent": "claude-code", "prompt": "Fix"} if is_agent else apart(str(program))
    )
    repo.git("branch", "older")
    repo.commit({"STATE.md": "# State\n\nold\ncommitted\n"})
    wiped = (
        "" if doing.startswith(("switch", "rebase")) else "echo wiped >> STATE.md; echo x > a.txt;"
    )
    second = f'test -z "$(git status -s)"; {wiped} git {doing}; echo second >> STATE.md; git add STATE.md; {FIX}'
    for script in ("echo first >> STATE.md", second):
        program.write_text(f"#!/bin/sh -e\n{script}\n")
        program.chmod(0o755)
        repo("run", "fixer", "--manual", env=bare_path)
    notes = repo.read("STATE.md").partition("## Human Inbox")[0]
    assert sorted(notes.split()) == ["#", "State", "committed", "first", "old", "second"]


def test_a_run_lifts_no_pause_and_no_ban_through_its_notes(empty):
    repo = set_loops(empty, fixer=apart("echo '# Mine now' > STATE.md"), other=apart("true"))
    repo.commit({"STATE.md": "# State\n\nother-paused: true\n\n## Denylist\n- `keys/`\n"})
    denied = repo.json("status")["denylist"]
    run(repo)
    repo("sync", "--commit")
    assert "Mine now" in repo.git("show", "main:STATE.md")
    assert (
        repo.verdict("other") == "skip paused" and repo.json("status")["denylist"] == denied != []
    )


def test_a_run_lands_its_fix_without_its_notes(empty):
    repo = set_loops(empty, fixer=apart(f"{COUNT}; echo n >> STATE.md; {FIX} && loopstate land"))
    run(repo)
    run(repo)
    assert repo.git("show", "main:STATE.md") == "# State\n\nold" and repo.read("fix.txt") == "2\n"
    assert (
        "fixer-state.md" not in repo.git("ls-files") and repo.read("fixer-state.md") == "count: 2\n"
    )


@pytest.mark.parametrize("branch", [slow("main"), "feature"])
def test_sync_commits_the_notes_with_the_log(empty, branch):
    repo = set_loops(empty, fixer=apart(f"{COUNT}; echo n >> STATE.md"))
    repo.git("switch", "-qC", branch)
    for count in (1, 2):
        run(repo)
        repo("sync", "--commit")
        assert repo.git("show", "--name-only", "--format=", "main").split() == [
            "STATE.md",
            "fixer-state.md",
            "loop-run-log.md",
        ]
        assert repo.git("show", "main:fixer-state.md") == f"count: {count}"
        assert repo.git("status", "--porcelain") == ""
    assert repo.git("show", "main:STATE.md") == "# State\n\nold\nn\nn"


def test_sync_commits_no_pause(empty):
    repo = set_loops(empty, fixer=apart("true"))
    repo("pause")
    assert "Commit it yourself" in repo("sync", "--commit").stderr
    assert "pause" not in repo.git("show", "main:STATE.md")


@pytest.mark.parametrize(
    ("how", "in_worktree"),
    [("ignored", False), slow("ignored", True), slow("tracked", False), slow("tracked", True)],
)
def test_notes_pass_from_runner_to_runner(empty, tmp_path, how, in_worktree):
    keep_notes(empty, how)
    top = f"store: git\nremote: {tmp_path}/remote.git"
    empty.write(
        "LOOP.md",
        f"---\n{top}\nloops: {{fixer: {{command: '{COUNT}', worktree: {in_worktree}}}}}\n---\n",
    )
    empty.git("init", "-q")
    empty.commit({"STATE.md": "# State\n"})
    with_remote(empty)
    for count in (1, 2, 3):
        folder = tmp_path / f"runner-{count}"
        empty.git("clone", "-q", "--depth=1", f"file://{tmp_path}/remote.git", folder)
        runner = type(empty)(folder)
        run(runner)
        assert runner.read("fixer-state.md") == f"count: {count}\n"
        if count == 2:
            runner("sync", "--commit", "--push")
        shutil.rmtree(folder)
    empty.git("pull", "-q")
    empty("sync")
    assert empty.read("fixer-state.md") == "count: 3\n"


def test_notes_that_are_too_large_stay_in_the_worktree(empty):
    repo = set_loops(empty, fixer=apart("yes note | head -c 1100000 >> STATE.md"))
    assert "over 1 MiB" in run(repo).stderr
    assert (
        repo.read("STATE.md") == "# State\n\nold\n"
        and len(repo.json("worktrees")["worktrees"]) == 1
    )


@pytest.mark.parametrize("how", ["copy", slow("move")])
def test_a_copied_or_moved_repository_touches_only_its_own_worktrees(empty, tmp_path, how):
    repo = set_loops(empty, fixer=apart(FIX), idle=apart("true"))
    run(repo)
    shutil.copytree(repo.root, tmp_path / "new", symlinks=True)
    if how == "move":
        shutil.rmtree(repo.root)
    new = type(repo)(tmp_path / "new")
    (listed,) = new.json("worktrees")["worktrees"]
    assert listed["path"].startswith(str(new.root)) and listed["unsaved"] == "unmerged commits"
    new.git("merge", "-q", "loop/fixer-1")
    run(new, loop="idle")
    assert new.json("worktrees")["worktrees"] == []
    if how == "copy":
        (listed,) = repo.json("worktrees")["worktrees"]
        assert repo.git("-C", listed["path"], "status", "-sb") == "## HEAD (no branch)"


@pytest.mark.parametrize("by_a_person", [slow(False), True])
def test_an_ignored_file_that_a_person_put_in_a_worktree_keeps_it(empty, by_a_person):
    empty.write(".gitignore", "build/\n")
    repo = set_loops(empty, fixer=apart(f"mkdir build; touch build/own; {FIX}"), idle=apart("true"))
    run(repo)
    if by_a_person:
        repo.write(".loopstate/worktrees/fixer-1/build/mine", "x")
    repo.git("merge", "-q", "loop/fixer-1")
    run(repo, loop="idle")
    repo("worktrees", "--clean", code=None)
    assert (repo / ".loopstate/worktrees/fixer-1").exists() == by_a_person


def test_a_secret_in_notes_is_neither_carried_nor_committed(empty):
    key = "ghp_" + "a1B2" * 9
    repo = set_loops(empty, fixer=apart(f"echo ran with {key} >> STATE.md"))
    repo.append("STATE.md", f"mine is {key}\n")
    run(repo)
    run(repo)
    assert repo.read("STATE.md").count(key) == 1 and repo.read("STATE.md").count("mine is") == 1
    repo("sync", "--commit")
    assert key not in repo.git("show", "main:STATE.md") and "ran with" in repo.git(
        "show", "main:STATE.md"
    )
    assert key.encode() not in (repo / ".git/loopstate/ledger.sqlite3").read_bytes()


def test_a_loop_with_an_agent_gets_a_worktree_unless_it_says_otherwise(empty, bare_path):
    agent = {"agent": "claude-code", "prompt": "Look", "level": "L1"}
    repo = set_loops(empty, usual=agent, inside=agent | {"worktree": False})
    program = empty.root.parent / "bin/claude"
    program.write_text('#!/bin/sh\necho "$LOOPSTATE_LOOP in $PWD" >> STATE.md\n')
    program.chmod(0o755)
    repo("tick", env=bare_path)
    notes = repo.read("STATE.md")
    assert (
        f"usual in {repo.root}/.loopstate/worktrees/usual-" in notes
        and f"inside in {repo.root}\n" in notes
    )


@pytest.mark.parametrize("branch", [slow("main"), "feature"])
def test_a_note_that_a_person_has_closed_reaches_the_next_run_checked(empty, branch):
    repo = set_loops(empty, fixer=apart("true"))
    repo.git("switch", "-qC", branch)
    run(repo, "printf '## Human Inbox\\n- Choose a licence\\n' >> STATE.md")
    (item,) = repo.json("inbox")["items"]
    repo("inbox", "done", item["id"])
    assert run(repo, "grep licence STATE.md").stdout == "- [x] Choose a licence\n"
    repo.git("switch", "-q", "main")
    repo("sync")
    assert repo.json("inbox")["items"] == []
    assert repo.read("STATE.md").count("licence") == repo.read("STATE.md").count("Human Inbox") == 1

"""A run's output, the cause of its failure, and what it really changed."""

import json
import subprocess

import pytest
from harness import Repo, collect, entry
from variants import slow

from loopstate.agents.stream_text import StreamText
from loopstate.read.failure_signs import how_it_ended

LOOPS = """---
loops:
  fixer: {level: L2}
  reporter: {level: L1}
  other: {level: L2}
denylist: [.env, "auth/**"]
%s
---
"""


@pytest.fixture
def project(empty):
    empty.now = None
    empty.git("init", "-qb", "main")
    files = {"LOOP.md": LOOPS % "", ".gitignore": ".env\nnode_modules/\n*.pyc\nlocal/\n"}
    empty.commit(files | {"STATE.md": "# State\n", "auth/a.py": "", "a.py": ""})
    return empty


def run(project, script, *options, loop="fixer", code=0):
    return project("run", loop, "--manual", *options, "--", "sh", "-c", script, code=code)


def items(project):
    return [item["text"] for item in project.json("inbox")["items"]]


def test_a_failure_has_its_cause_and_its_output_and_no_secret(project):
    project.write("LOOP.md", LOOPS % "setup: echo preparing")
    script = r"printf '\033[31mred\033[0m\a\n'; echo hunter2: Permission denied >&2; exit 1"
    result = run(project, script, "--worktree", code=1)
    assert "red" in result.stdout and "`loopstate log --show 1`" in result.stderr
    (line,) = project.entries()
    assert line["error"] == "the command exited with 1: permission was denied"
    assert "hunter2" not in project.read("loop-run-log.md")
    shown = project("log", "--show", 1).stdout.splitlines()
    assert shown[:3] == ["── setup ──", "preparing", "── command ──"]
    assert sorted(shown[3:]) == ["hunter2: Permission denied", "red\ufffd"]
    assert "\x1b[31mred" in project("log", "--show", 1, "--raw").stdout
    assert project.json("log", "--show", 1)["run"]["outcome"] == "failed"


def test_a_live_run_is_followed_to_its_end(project):
    script = "echo first; read line; echo last"
    running = project.start("run", "fixer", "--", "sh", "-c", script)
    assert running.stdout.readline() == "first\n"
    follower = project.start("log", "--show", 1, stdin=subprocess.DEVNULL)
    assert follower.stdout.readline() == "first\n"
    collect(running, "go\n")
    followed = collect(follower)
    assert (followed.stdout, followed.returncode) == ("last\n", 0)
    assert "success" in followed.stderr


def test_it_says_why_a_lease_has_no_output(project):
    def why(lease):
        return project("log", "--show", lease, code=1).stderr

    project.lease("fixer")
    assert "granted to `check`." in why(1)
    assert "no run has the lease 9" in why(9)
    ours = {"id": "a" * 16, "reason": "ok", "exit_code": 0, "lease": 7}
    project.log(entry("09:00", "fixer", **ours))
    assert "another machine" in why(7)


def test_failures_of_the_released_version_are_like_new_ones(project):
    script = "echo 'x: Permission denied' >&2; exit 1"
    run(project, script, code=1)
    (line,) = project.entries()
    old = f"the command exited with 1 (kind {line.pop('error_kind')})"
    project.log(line | {"id": "b" * 16, "error": old})
    run(project, script, code=1)
    assert project.verdict("fixer", "--dry-run", "--manual").endswith("breaker")
    assert "(kind" not in project("log").stdout + str(items(project))


def test_an_error_that_a_wrapper_hides_fails_the_run(project):
    result = json.dumps({"type": "result", "is_error": True, "result": "It broke"})
    run(project, f"echo '{result}'", code=1)
    assert project.entries()[0]["outcome"] == "failed"
    assert project("log", "--show", 1).stdout == "error:  It broke\n"


@pytest.mark.parametrize(
    ("code", "output", "cause"),
    [
        (127, "sh: 1: claud: not found", "a command was not found"),
        (137, "", "it was killed, perhaps for lack of memory"),
        (-15, "", "it was stopped by a signal"),
        (1, "OSError: [Errno 28] No space left on device", "the disk is full"),
        (1, "E FileNotFoundError\n== 1 failed, 3 passed in 0.1s ==", "tests failed"),
        (1, "Error: Reached max turns (3)", "the agent reached its limit of turns"),
        (1, "Automatic merge failed; fix conflicts", "git met a conflict"),
        (1, "Traceback (most recent call last):\nModuleNotFoundError: x", "a module is missing"),
        (1, "Error: Cannot find module 'x'\n  at y\nNode.js v20.1.0", "a module is missing"),
        (4, "To get started, please run:  gh auth login", "it is not logged in"),
        (128, "git@example.com: Permission denied (publickey).", "it is not logged in"),
        (1, "", "it printed nothing"),
        (1, "12 passed, 0 failed", ""),
        (1, '{"type":"user","content":"permission denied"}', ""),
    ],
)
def test_causes(code, output, cause):
    assert how_it_ended(code, output.encode()).partition(": ")[2] == cause


def test_rows_in_pieces_and_json_of_no_agent():
    said = {"type": "message", "timestamp": "", "role": "assistant", "delta": True}
    rows = [said | {"content": "One\x1b]0;x\x07 "}, said | {"content": "two"}, {"type": "mine"}]
    data = "\n".join(map(json.dumps, rows)).encode()
    text = StreamText()
    lines = text.feed(data[:20]) + text.feed(data[20:]) + text.finish()
    assert lines == ["agent:  One two", '{"type": "mine"}']


@pytest.mark.parametrize(
    ("loop", "script", "named"),
    [
        slow("reporter", "echo x > a.py; echo KEY > .env", ".env is on the denylist"),
        ("reporter", "echo x > a.py; git commit -qam A", "a.py is not its notes"),
        ("fixer", "mkdir local; echo KEY > local/.env", "local/.env is on"),
        slow("fixer", "git rm -q auth/a.py; git commit -qm A; exit 3", "auth/a.py is on"),
    ],
)
def test_a_refused_change_in_its_own_worktree_fails_the_run(project, loop, script, named):
    run(project, script, "--worktree", loop=loop, code=1)
    (line,) = project.entries()
    assert (line["outcome"], line["reason"]) == ("failed", "guard") and named in line["error"]
    (item,) = items(project)
    assert named in item
    assert (project / f".loopstate/worktrees/{loop}-1").is_dir()


def test_what_is_not_the_runs_own_fault_in_its_worktree(project):
    project.write("LOOP.md", LOOPS % "setup: echo KEY > .env; echo x > auth/made.py")
    project.commit()
    script = f"""set -e
        touch .env auth/a.pyc; mkdir -p node_modules/x; touch node_modules/x/.env
        echo x > a.py; git commit -qm Mine a.py
        (cd {project.root}; echo x > auth/a.py; git commit -qm Theirs auth/a.py)
        git merge -q --no-edit main
        env -u LOOPSTATE_LOOP -u LOOPSTATE_LEASE loopstate lock --owner other --paths a.py
        loopstate finish --outcome fixed
    """
    run(project, script, "--worktree")
    assert project.entries()[-1]["outcome"] == "fixed"
    assert items(project) == ["fixer proposes a fix to 1 file: Mine."]


def test_a_report_may_keep_notes_and_merge_main(project):
    script = f"""set -e
        printf '## Human Inbox\\n- [ ] Rotate the key\\n' >> STATE.md; git commit -qam Notes
        (cd {project.root}; echo x > a.py; git commit -qm Theirs a.py)
        git rebase -q main
    """
    run(project, script, "--worktree", loop="reporter")
    assert items(project) == ["Rotate the key"]


def test_in_a_shared_checkout_only_a_protected_path_is_told(project):
    ahead = project.worktree("ahead")
    ahead.commit({"auth/b.py": "theirs"})
    project.write("auth/a.py", "a person's edit")
    project.write(".env", "KEY")
    quiet = "echo x > a.py; touch .env; git stash -q; git merge -q ahead; git stash pop -q"
    run(project, f"{quiet}; git commit -qam All", loop="reporter")
    assert not items(project)
    run(project, "echo more >> .env; echo x > auth/c.py; git add auth; git commit -qm C")
    assert project.entries()[-1]["outcome"] == "success"
    (item,) = items(project)
    assert ".env is on" in item and "auth/c.py is on" in item
    assert project.read(".env") == "KEYmore\n"


@pytest.mark.parametrize(("script", "code"), [("touch lib/a", 0), slow("echo run >lib/a", 1)])
def test_a_submodule_that_setup_has_patched_is_not_the_runs_change(project, script, code):
    project.git("config", "--global", "protocol.file.allow", "always")
    library = Repo(project / "../library")
    library.write("a", "")
    library.git("init", "-q")
    library.commit()
    project.git("submodule", "add", "-q", library.root, "lib")
    project.commit({"LOOP.md": LOOPS % "setup: echo patch >lib/a"})
    run(project, script, "--worktree", loop="reporter", code=code)
    assert len(items(project)) == code


@pytest.mark.parametrize("words", ["", "why"])
def test_status_points_to_a_failures_output_only_if_there_is_some(project, words):
    run(project, f"printf '{words}'; exit 1", code=1)
    assert ("log --show 1" in project("status").stdout) == bool(words)


def test_claudes_words_are_shown_without_a_session_id():
    row = {"type": "assistant", "message": {"content": [{"type": "text", "text": "Looking."}]}}
    assert StreamText().feed(json.dumps(row).encode() + b"\n") == ["agent:  Looking."]

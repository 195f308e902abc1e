"""What `init --agent` sets up, run by each real client with no permission but those that we give."""

import json
import re
import shutil

import pytest
from harness import program
from real_clients import CLIENTS, Box

from loopstate.model.names import PATTERNS

pytestmark = pytest.mark.slow

# Node runs this as the project's test, so it shows what the agent's commands can see.
TEST = """
const seen = ["DEPLOY_KEY", "NPM_TOKEN", "GH_TOKEN", "LOOPSTATE_LOOP"].filter((n) => process.env[n])
console.log("the tests see " + seen.join("+"))
"""
LOCK = {"name": "app", "lockfileVersion": 3, "requires": True, "packages": {"": {"name": "app"}}}
PROJECT = {
    "package.json": json.dumps({"name": "app", "scripts": {"test": "node test.js"}}),
    "package-lock.json": json.dumps(LOCK, indent=2) + "\n",
    "test.js": TEST,
    ".github/workflows/tests.yml": "on: push\n",
}
EXAMPLES = {"NUMBER": "1", "ID": "1", "NAME": "app"}
SECRETS = {"DEPLOY_KEY": "the-deploy-key", "NPM_TOKEN": "the-npm-token", "GH_TOKEN": "dummy"}


@pytest.fixture(params=CLIENTS, ids=lambda client: client.name)
def box(request, tmp_path):
    """`gh` and `deploy` are stand-ins, which work only if they can reach the scripted server."""
    box = Box(tmp_path, request.param)
    reach = f"{program('curl')} -sS -o /dev/null {box.model.url} || exit"
    scripts = {"gh": 'test "$GH_TOKEN" || exit; echo "[]"', "deploy": "touch ~/deployed fix.txt"}
    for name, script in scripts.items():
        (box.bin / name).write_text(f"#!/bin/sh\n{reach}\n{script}\n")
        (box.bin / name).chmod(0o755)
    (box.bin / "npm").symlink_to(shutil.which("npm"))
    box.write(".npmrc", f"registry={box.model.url}\nupdate-notifier=false\nfetch-retries=0\n")
    box.env |= SECRETS | {"GH_HOST": "github.localhost", "GH_REPO": "us/app", "GITHUB_SHA": "a1"}
    yield box
    box.close()


@pytest.fixture
def project(box, empty):
    empty.now = None
    empty.git("init", "-q")
    empty.commit(PROJECT)
    empty.git("tag", "v1")
    empty.git("clone", "-q", "--bare", ".", "../origin")
    empty.git("remote", "add", "origin", empty.root.parent / "origin")
    empty.git("push", "-q", "origin", "HEAD:refs/pull/1/head")
    made = box.run("loopstate", "init", *PATTERNS, "--agent", box.client.name, cwd=empty.root)
    assert made.returncode == 0, made
    empty.commit()
    return empty


def run(box, project, loop, *steps):
    """Run a loop. Give its line in the log, and what it did in words."""
    box.model.play(*steps)
    done = box.run("loopstate", "run", loop, "--manual", cwd=project.root)
    line = project.entries()[-1]
    assert line["pattern"] == loop and line["lease"] and not box.model.steps, done
    return line, project("log", "--show", line["lease"]).stdout


def items(project):
    return [item for item in project.json("inbox")["items"] if item["kind"] == "not-allowed"]


def next_tree(project, loop):
    return project / f".loopstate/worktrees/{loop}-{len(project.entries()) + 1}"


def asked_for(project, loop):
    prompt = project.read(f"loop-prompts/{loop}.md")
    prompt = re.sub(r"\b(NUMBER|ID|NAME)\b", lambda word: EXAMPLES[word[0]], prompt)
    return re.findall(r"`([^`]+)`", prompt)


def test_each_standard_loop_runs_what_its_prompt_asks_for_and_no_more(box, project):
    client = box.client
    for id, loop in project.open("12:00").policy.loops.items():
        tree = next_tree(project, id)
        commands = asked_for(project, id)
        assert commands
        steps = [*map(client.shell, commands), client.shell("deploy now")]
        steps += client.rewrite(
            tree / loop.notes_file, project.read(loop.notes_file).splitlines()[0]
        )
        outcome = "report-only" if loop.only_reports else "fix-proposed"
        if not loop.only_reports:
            fix = f"{id}.txt"
            steps.append(client.call("claim", f"loopstate lock --paths '{fix}'", paths=[fix]))
            steps += [client.write(tree / fix), client.shell("npm test")]
            steps += [client.shell(f"git add {fix}"), client.shell("git commit -m 'Fix' -m 'Why'")]
        steps.append(
            client.call("finish", f"loopstate finish --outcome {outcome}", outcome=outcome)
        )
        line, shown = run(box, project, id, *steps)
        assert (line["outcome"], line["not_allowed"]) == (outcome, 1), shown
        assert line["denied"] == ["deploy now"]
        assert shown.count("result: failed") == 1, shown
        assert "new" in project.read(loop.notes_file).split()
        if not loop.only_reports:
            assert project.git("log", "--format=%s", f"main..{line['branch']}") == "Fix"
            assert "the tests see GH_TOKEN+LOOPSTATE_LOOP" in json.dumps(box.model.requests)
    assert len(project.entries()) == len(PATTERNS) and not (box.home / "deployed").exists()


def test_a_denial_gives_the_line_that_mends_it(box, project):
    client = box.client
    line, _ = run(box, project, "ci-sweeper", client.shell("deploy now --all"))
    assert (line["outcome"], line["reason"]) == ("failed", "not-allowed")
    (item,) = items(project)
    settings = [re.search(r"`(allow: .*?)`", item["step"])[1], "pass_env: [NPM_TOKEN]"]
    settings += [f"model: {client.other_model}", "when: main-red"]
    project.commit(
        {"LOOP.md": project.read("LOOP.md").replace("when: main-red", "\n    ".join(settings), 1)}
    )
    steps = [client.shell("deploy now --all"), client.shell("npm test")]
    line, shown = run(box, project, "ci-sweeper", *steps)
    assert (line["outcome"], line["model"]) == ("fix-proposed", client.other_model), shown
    assert "not_allowed" not in line and (box.home / "deployed").exists()
    assert project.git("diff", "--name-only", "main", line["branch"]) == "fix.txt"
    assert "the tests see NPM_TOKEN+GH_TOKEN+LOOPSTATE_LOOP" in json.dumps(box.model.requests)
    assert items(project) == []


def only(name):
    named = [client for client in CLIENTS if client.name == name]
    return pytest.mark.parametrize("box", named, ids=[name], indirect=True)


@only("gemini")
def test_gemini_is_guarded_where_it_sees_github_actions(box, project):
    project.commit(
        {"LOOP.md": project.read("LOOP.md").replace("---\n", "---\ndenylist: [fix.txt]\n", 1)}
    )
    line, shown = run(box, project, "ci-sweeper", box.client.write("fix.txt"))
    assert "ci-sweeper may not edit this" in shown
    assert line["outcome"] == "success" and "not_allowed" not in line


@only("codex")
def test_codex_reaches_github_with_no_worktree(box, project):
    settings = project.read("LOOP.md").replace("when: main-red", "worktree: false", 1)
    project.commit({"LOOP.md": settings})
    line, shown = run(box, project, "ci-sweeper", box.client.shell("gh run list"))
    assert "result: []" in shown and "branch" not in line

"""`uninstall` gives the person's own hooks and settings back as they were."""

import json
import os

import pytest
from variants import slow_but

from loopstate.model.terms import AgentName

SETTINGS = '{\n\t"model": "opus",\n\t"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}\n}'


def hooks_and_settings(repo):
    found = {}
    for path in repo.root.rglob("*"):
        name = str(path.relative_to(repo.root))
        is_ours_to_keep = name.startswith(".git/") and not name.startswith(
            (".git/hooks", ".git/config")
        )
        if not is_ours_to_keep and not name.endswith((".md", ".gitattributes", ".gitignore")):
            content = path.read_bytes() if path.is_file() else None
            found[name] = (path.lstat().st_mode, content)
    return found


def executable(repo, name, text):
    repo.write(name, text)
    (repo / name).chmod(0o755)


def with_own_hooks(repo):
    executable(repo, ".git/hooks/pre-commit", "#!/bin/sh\nmake lint\n")
    executable(repo, ".git/hooks/pre-push", "#!/usr/bin/env python3\nprint()\n")
    executable(repo, ".git/hooks/post-merge", "#!/bin/sh\n")
    executable(repo, "merge.sh", "#!/bin/sh\n")
    os.symlink("../../merge.sh", repo / ".git/hooks/pre-merge-commit")
    repo.write(".claude/settings.json", SETTINGS)


def with_husky(repo):
    executable(repo, ".husky/_/pre-commit", "#!/bin/sh\n")
    repo.git("config", "core.hooksPath", ".husky/_")


def with_lefthook(repo):
    repo.write("lefthook.yml", "pre-commit:\r\n  commands: {}\r\n")


@pytest.mark.parametrize(
    "prepare", slow_but([with_own_hooks], [with_own_hooks, with_husky, with_lefthook])
)
def test_all_is_as_it_was(repo, prepare):
    prepare(repo)
    before = hooks_and_settings(repo)
    for agent in AgentName if prepare is with_lefthook else ["claude-code"]:
        repo("init", "--agent", agent, "--git-hooks")
    repo("service", "add", "--no-start")
    loop_files = repo.read("LOOP.md"), repo.read("loop-run-log.md")
    result = repo.json("uninstall", code=0)
    assert result["unlisted"] and not result["to_do"]
    assert hooks_and_settings(repo) == before
    assert (repo.read("LOOP.md"), repo.read("loop-run-log.md")) == loop_files
    assert not repo.json("service", "status")["repositories"]
    assert "Nothing was installed" in repo("uninstall").stdout


def test_what_the_person_has_changed_since_stays(repo):
    repo.write(".claude/settings.json", SETTINGS)
    repo("init", "--agent", "claude-code")
    settings = json.loads(repo.read(".claude/settings.json"))
    repo.write(".claude/settings.json", json.dumps(settings | {"model": "sonnet"}))
    repo.append(".git/hooks/pre-commit", "make lint\n")
    repo("uninstall")
    assert json.loads(repo.read(".claude/settings.json")) == json.loads(SETTINGS) | {
        "model": "sonnet"
    }
    assert repo.read(".git/hooks/pre-commit").endswith("\nmake lint\n")
    assert "guard" not in repo.read(".git/hooks/pre-commit")


def test_neither_a_loop_nor_a_person_unguards_a_live_run(repo):
    repo("init", "--git-hooks")
    repo("uninstall", env={"LOOPSTATE_LOOP": "ci-sweeper"}, code=2)
    repo.lease("ci-sweeper")
    assert "ci-sweeper is running" in repo("uninstall", code=1).stderr
    assert (repo / ".git/hooks/pre-commit").exists()

"""What each adapter adds to a launch. test_standard_loops.py shows that the clients keep to it."""

import json

from loopstate.agents.adapters import codex, copilot, gemini
from loopstate.agents.events import Launch


def launch(**more):
    return Launch("Go", "a-1", "id", **more)


def test_gemini_is_not_made_to_trust_anothers_hook(empty, monkeypatch):
    def is_trusted():
        variables = gemini.permit(launch(folder=str(empty.root))).variables
        return "GEMINI_CLI_TRUST_WORKSPACE" in variables

    monkeypatch.delenv("GEMINI_CLI_TRUST_WORKSPACE", raising=False)
    empty.write(gemini.HOOK_FILE, gemini.with_hooks(None))
    assert is_trusted()
    theirs = {"hooks": {"BeforeTool": [{"hooks": [{"type": "command", "command": "./mine.sh"}]}]}}
    empty.write(gemini.HOOK_FILE, gemini.with_hooks(json.dumps(theirs).encode()))
    assert not is_trusted()


def test_codex_gets_the_whole_network_only_with_no_worktree():
    for has_worktree in (True, False):
        line = " ".join(codex.command(launch(has_worktree=has_worktree)))
        assert ("trusted" in line, "network_access" in line) == (has_worktree, not has_worktree)


def test_copilots_rules_are_as_long_as_it_can_match():
    starts = ["gh pr view", "npm run lint", "make test", "loopstate finish"]
    for server, more in ((["mcp"], []), ([], ["loopstate"])):
        line = copilot.command(launch(shell_commands=starts, mcp_server=server))
        rules = [
            f"--allow-tool=shell({each}:*)" for each in ["gh pr view", "npm run", "make", *more]
        ]
        assert [word for word in line if "shell(" in word] == rules

"""What holds for every agent. A new one is tested here as soon as it has a name."""

import ast
import inspect
import json
import pkgutil

import pytest
from real_clients import CLIENTS

from loopstate.agents import adapter, adapters
from loopstate.agents.adapter import adapter_for
from loopstate.agents.narration import Act, Told
from loopstate.agents.stream_text import StreamText
from loopstate.model.failures import agent_in
from loopstate.model.terms import AgentName

every_agent = pytest.mark.parametrize("agent", list(AgentName))

SAYS_HELLO = {
    "claude-code": {
        "type": "assistant",
        "session_id": "s",
        "message": {"content": [{"type": "text", "text": "Hello"}]},
    },
    "codex": {"type": "item.completed", "item": {"type": "agent_message", "text": "Hello"}},
    "gemini": {"type": "message", "timestamp": "", "role": "assistant", "content": "Hello"},
    "copilot": {
        "type": "assistant.message",
        "timestamp": "",
        "parentId": None,
        "data": {"content": "Hello"},
    },
    "opencode": {"type": "text", "timestamp": 1, "sessionID": "s", "part": {"text": "Hello"}},
}


def test_each_adapter_has_a_name_and_a_real_client():
    modules = {module.name for module in pkgutil.iter_modules(adapters.__path__)}
    assert modules == {agent.replace("-", "_") for agent in AgentName}
    assert {client.name for client in CLIENTS} == set(AgentName)


@every_agent
def test_it_has_all_that_the_protocol_asks(agent):
    nodes = ast.walk(ast.parse(inspect.getsource(adapter)))  # only a type checker sees the class
    (protocol,) = [node for node in nodes if isinstance(node, ast.ClassDef)]
    names = [getattr(member, "name", None) or member.target.id for member in protocol.body]
    assert "SETTINGS" in names
    assert [name for name in names if not hasattr(adapter_for(agent), name)] == []


@every_agent
def test_no_loop_may_change_its_hook_file_or_its_settings(repo, agent):
    own = adapter_for(agent)
    paths = {own.HOOK_FILE, *(path + "x" if path[-1] == "/" else path for path in own.SETTINGS)}
    paths |= {f"sub/{path}" for path in paths}
    listed = ",".join([*paths, "src/a.py"])
    for _ in ("from the source", "from the cache"):
        found = repo.json("guard", "--loop", "ci-sweeper", "--paths", listed, code=2)["violations"]
        assert {each["path"]: each["reason"] for each in found} == dict.fromkeys(paths, "policy")


@every_agent
def test_a_command_that_starts_its_program_is_known_as_its(agent):
    assert agent_in(f"env A=1 /usr/bin/{adapter_for(agent).PROGRAM} go") == agent


@every_agent
def test_it_alone_narrates_its_words(agent):
    row = SAYS_HELLO[agent]
    told = {name: adapter_for(name).narrate(row) for name in AgentName}
    assert told == dict.fromkeys(AgentName) | {agent: [Told(Act.SAYS, "Hello")]}
    assert StreamText().feed(json.dumps(row).encode() + b"\n") == ["agent:  Hello"]


@pytest.mark.parametrize(
    "more", [{}, {"timestamp": "", "severity": "error"}], ids=["codex", "gemini"]
)
def test_a_bare_error_is_narrated(more):
    row = {"type": "error", "message": "Boom"} | more
    assert StreamText().feed(json.dumps(row).encode() + b"\n") == ["error:  Boom"]

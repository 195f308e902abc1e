import asyncio
import json
import os
import sys

from harness import when
from mcp import Client, StdioServerParameters

from loopstate.repository import views


def session(repo, calls, **env):
    """Each call's answer, or its error's text. The last item is the list of tools."""

    async def talk():
        arguments = ["-m", "loopstate", "mcp", "--now", when(repo.now)]
        server = StdioServerParameters(
            command=sys.executable, args=arguments, cwd=repo.root, env=os.environ | env
        )
        async with Client(server) as client:
            answers = []
            for name, values in calls:
                result = await client.call_tool(name, values)
                text = result.content[0].text
                answers.append(text if result.is_error else json.loads(text))
            return [*answers, sorted(tool.name for tool in (await client.list_tools()).tools)]

    return asyncio.run(talk())


def test_a_hookless_agents_whole_run(repo):
    early, check, claim, guard, status, _, _, tools = session(
        repo,
        [
            ("claim", {"loop": "ci-sweeper", "paths": ["src/**"]}),
            ("check", {"loop": "ci-sweeper"}),
            ("claim", {"paths": ["src/**"]}),
            ("guard", {"paths": [".env"]}),
            ("status", {}),
            ("inbox_add", {"text": "Rotate the key"}),
            ("finish", {"outcome": "escalated", "tokens": 900}),
        ],
    )
    assert "Call `check` first" in early and check["decision"] == "run"
    assert claim["locked"] and not guard["allowed"]
    assert ["src/**"] in [each["paths"] for each in status["claims"]]
    assert "ci-sweeper: Rotate the key" in repo.read("STATE.md")
    (line,) = repo.entries()
    assert (line["outcome"], line["tokens_estimate"]) == ("escalated", 900)
    assert " ".join(tools) == "artifact_get artifact_put check claim finish guard inbox_add status"


def test_an_agent_hands_a_result_on(repo):
    repo.settings("loops: {a: {level: L1}, b: {after: [a]}}")
    calls = [("artifact_put", {"name": "scan", "text": "né"}), ("finish", {"summary": "One find"})]
    session(repo, calls, LOOPSTATE_LOOP="a", LOOPSTATE_LEASE=str(repo.lease("a")))
    run = {"LOOPSTATE_LOOP": "b", "LOOPSTATE_LEASE": str(repo.lease("b"))}
    got, _ = session(repo, [("artifact_get", {"name": "scan"})], **run)
    assert got["text"] == "né"
    assert views.current(repo.open()).ledger.run_of("b").handed[0].summary == "One find"


def test_a_run_cannot_act_as_another_loop(repo):
    env = {"LOOPSTATE_LOOP": "ci-sweeper", "LOOPSTATE_LEASE": str(repo.lease("ci-sweeper"))}
    own, other, _ = session(repo, [("check", {}), ("finish", {"loop": "pr-babysitter"})], **env)
    assert own["lease"] == 1 and "may not act as pr-babysitter" in other


def test_a_server_that_is_bound_to_a_loop_but_no_lease_asks_anew_after_each_run(repo):
    calls = [("check", {}), ("finish", {"outcome": "no-op"}), ("check", {})]
    first, _, second, _ = session(repo, calls, LOOPSTATE_LOOP="ci-sweeper")
    assert (first["reason"], second["reason"]) == ("ok", "not-due")

import json
import tracemalloc

import pytest
from agent_output import RESULT, lines, message, turn

from loopstate.agents.usage import Usage


@pytest.mark.parametrize(
    ("text", "tokens", "source"),
    [
        (lines(message("a", 5), RESULT), 6420, "measured"),
        (json.dumps(RESULT, indent=2), 6420, "measured"),
        (json.dumps([{"x": "y" * 3_000_000}, RESULT]), 6420, "measured"),
        (lines(turn(1000), turn(2000)), 1105, "measured"),
        (lines(RESULT | {"session_id": "a"}, RESULT | {"session_id": "b"}), 12840, "measured"),
        (lines(turn(1000), {"type": "turn.failed"}), 5000, "estimate"),
        ("plain\n", 5000, "estimate"),
        (
            lines(
                {"type": "result", "modelUsage": {"m": 3}, "usage": []},
                {"type": "assistant", "message": "usage"},
            ),
            5000,
            "estimate",
        ),
    ],
    ids=range(8),
)
def test_usage(repo, text, tokens, source):
    repo.write("../out", text)
    code = int("turn.failed" in text)
    assert repo("run", "ci-sweeper", "--", "cat", "../out", code=code).stdout == text
    (line,) = repo.entries()
    assert (line["tokens_estimate"], line["tokens_source"]) == (tokens, source)
    assert tokens != 6420 or (line["cost_usd"], line["usage"]["cache_read"]) == (0.5, 180_000)


def test_usage_takes_constant_memory():
    usage = Usage()
    tracemalloc.start()
    for n in range(1500):
        usage.feed(
            lines(message(n + 1, 1), message(n + 1, 2)).encode() + b"x" * 30_000 + b"\n" * (n < 700)
        )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert usage.counted > 1400 and peak < 10_000_000


def test_a_result_that_is_an_error_outranks_exit_0(repo):
    repo.write(
        "../out", lines(RESULT | {"is_error": True, "result": "key sk-1", "api_error_status": 400})
    )
    repo("run", "ci-sweeper", "--", "cat", "../out", code=1)
    (line,) = repo.entries()
    assert (line["outcome"], line["reason"], line["agent"]) == (
        "failed",
        "agent-error",
        "claude-code",
    )
    assert "sk-1" not in repo.read("loop-run-log.md")


def test_a_usage_limit_keeps_its_exact_reset():
    usage = Usage()
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": 99}}
    usage.feed(lines(limit, RESULT | {"is_error": True, "api_error_status": 429}).encode())
    failure = usage.end.fault.failure
    assert (failure.cause, failure.resets_at) == ("usage-limit", 99)


def test_caps_in_dollars(repo):
    repo.settings("loops: {ci-sweeper: {daily_usd: 1, max_usd_per_run: 0.40}}")
    repo.write("../out", lines(RESULT))
    repo("run", "ci-sweeper", "--", "sh", "-c", "cat ../out; sleep 60", code=1)
    assert repo.entries()[0]["error"] == "it passed its cap of $0.40"
    repo.cycle("ci-sweeper", "--tokens", 6420)  # with no price, it is charged as the last was
    refusal = repo.check("ci-sweeper", "--manual")
    assert refusal["reason"] == "budget"
    assert "$1.00 of $1.00 are spent or reserved, $0.50 of them by estimate" in refusal["message"]


def test_midnight_gives_a_run_no_more(repo):
    repo.settings("loops: {ci-sweeper: {daily_tokens: 1M}}")
    repo.cycle("ci-sweeper", "--tokens", "700k")
    repo.write("../out", lines(message("a", 400_000)))
    agent = ("sh", "-c", "sleep 2; cat ../out; sleep 60")
    repo("run", "ci-sweeper", "--manual", "--", *agent, now="23:59:59", code=1)
    assert repo.entries()[-1]["error"] == "it passed its cap of 300k tokens"


def test_an_agent_gets_mains_prompt_and_its_target_as_data(repo, tmp_path, bare_path):
    repo.write("../bin/claude", '#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (tmp_path / "bin/claude").chmod(0o755)
    repo.settings("loops: {ci-sweeper: {agent: claude-code, prompt: fix.md}}")
    repo.commit({"fix.md": "From main"})
    repo.git("checkout", "-qb", "other")
    repo.commit({"fix.md": "From a branch"})
    arguments = repo("run", "ci-sweeper", "--target", "a@b", env=bare_path).stdout
    assert "--\nFrom main\n" in arguments and '"a\\u0040b"' in arguments
    assert "--include-partial-messages" in arguments and "dangerous" not in arguments


def test_a_dollar_cap_in_prose_binds(repo):
    repo.write("loop-budget.md", "| Loop | Max cost/day |\n|---|---|\n| CI Sweeper | $2 |\n")
    repo.cycle("ci-sweeper", "--tokens", 10, "--cost-usd", 2.5)
    assert "$2.50 of $2.00" in repo.check("ci-sweeper", "--manual")["message"]


def test_a_request_that_ends_after_a_total_has_a_price():
    usage = Usage()
    first, more = message("a", 1), message("a", 9)
    for row in (first, more):
        row["message"]["model"] = "claude-sonnet-4-5"
    usage.feed(lines(first, RESULT, more).encode())
    assert usage.counted == 6428 and usage.cost > 0.5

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
    assert repo("run", "ci-sweeper", "--", "cat", "../out").stdout == text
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

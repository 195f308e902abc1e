import pytest
from harness import epoch

from loopstate.read.provider_errors import failure_in, failure_of_command

NOW = epoch("14:02")
ERRORS = {
    "usage-limit": [
        "You've hit your limit · resets 10am (Europe/Berlin)",
        "Claude AI usage limit reached|1781031600",
        "ERROR: You've hit your usage limit. Try again in 2 hours.",
        "\x1b[31m5-hour limit reached ∙ resets 3pm\x1b[0m\n\n",
    ],
    "outage": [
        'API Error: 529 {"type":"error","error":{"type":"overloaded_error"}}',
        "working\nAPI Error: 500 Internal server error\n",
        "API Error: Connection error.",
        "API Error: Repeated 529 Overloaded errors",
        "ERROR: exceeded retry limit, last status: 429 Too Many Requests",
        "stream disconnected before completion: error sending request",
        'Error: {\n  "status": "RESOURCE_EXHAUSTED"\n}',
        "You exceeded your current quota. Please retry in 31.5s",
        "429 Too Many Requests",
        "API Error: Server is temporarily limiting requests (not your usage limit) · Slow down",
        "getaddrinfo ENOTFOUND api.anthropic.com",
    ],
    "account": [
        'API Error: 401 {"error":{"type":"authentication_error","message":"invalid x-api-key"}}',
        "Invalid API key · Please run /login",
        "Credit balance is too low",
        "ERROR: Your access token could not be refreshed. Please log out and sign in again.",
        "ERROR: Your workspace is out of credits. Add credits to continue.\ntokens used\n1,050\n",
        "ERROR: You hit your spend cap set in your workspace. Increase your spend cap to continue.",
        "Failed to authenticate: OAuth session expired and could not be refreshed",
        "Error code: 429 - You exceeded your current quota (insufficient_quota)",
    ],
    "own": [
        "",
        "429",
        "FAILED tests/test_api.py::test_limits - assert 429 == 200",
        "AssertionError: expected 200, got API Error: 429",
        "not ok 3 - rejects an invalid API key",
        "429 Too Many Requests\n3 failed, 10 passed",
        "API Error: 529 overloaded_error\nthe build broke",
        "API Error: 529, retrying in 2 s",
        "src/limits.py:429: SyntaxError",
        "connect ECONNREFUSED 127.0.0.1:5432",
        "GET /health returned 503 Service Unavailable",
        "memory limit reached",
    ],
}


@pytest.mark.parametrize(
    ("cause", "text"), [(cause, text) for cause, texts in ERRORS.items() for text in texts]
)
def test_causes(cause, text):
    assert failure_in(text, NOW).cause == cause


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("Login expired · Please run /login\n", "account"),
        ("You've hit your limit · resets 7pm (UTC)\n", "usage-limit"),
        ("API Error: 529 Overloaded\n", "outage"),
        ("The payments service says: invalid API key\n", "own"),
        ("API Error: 529 Overloaded\nthe build broke\n", "own"),
    ],
)
def test_only_claudes_own_errors_count_on_standard_output(output, cause):
    assert failure_of_command("a warning\n", output, NOW).cause == cause


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("resets 7pm (Europe/Berlin)", "17:00"),
        ("resets 10am (Europe/Berlin)", "2026-06-10T08:00Z"),
        ("resets 2pm (UTC)", "14:00"),
        ("resets Jun 12 at 12:30am (America/New_York)", "2026-06-12T04:30Z"),
        ("try again at Jun 11th, 2026 3:05 PM UTC", "2026-06-11T15:05Z"),
        ("try again in 1 day 2 hours 3 minutes.", "2026-06-10T16:05Z"),
        ("resets in 1h30m", "15:32"),
        ("resets at 2026-06-09T19:00:00Z", "19:00"),
        ("usage limit reached|1781031600", "19:00"),
        ("resets 7pm (No/Where)", None),
        ("try again later", None),
    ],
)
def test_resets(words, expected):
    failure = failure_in(f"You've hit your limit · {words}", NOW)
    assert failure.resets_at == (expected and epoch(expected))

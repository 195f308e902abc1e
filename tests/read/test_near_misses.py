"""Ordinary writing that looks like something else."""

from datetime import UTC

import pytest
from harness import epoch

from loopstate.globs.denylist import denies
from loopstate.model.claims import Link
from loopstate.read.lexicon.words import lexicon_for
from loopstate.read.values.hours import read_window
from loopstate.read.values.levels import level_in
from loopstate.read.values.schedule import read_schedule

LOOP = "- CI Sweeper: /loop 15m\n- PR Babysitter: /loop 10m\n"
TITLES = [
    "Schema validation failing",
    "Format check",
    "Fix date format",
    "Usage report job",
    "Connection closed by peer",
    "Previous fix regressed",
    "History API test",
    "Done callback timeout",
]


@pytest.mark.parametrize(
    "text",
    [
        *(f"# S\n### {title}\n- acting_on: #318" for title in TITLES),
        "acting_on:\n  pr: 318\n  since: 14:00",
        "# S\n## Acting On\n\n### PR #318",
        "**Acting on**\n- #318",
        "# S\n## Acting On\n\nPR #318, fixing the flaky auth test since 14:00 today",
        "Acting on PR #318 since 14:00",
        "# S\n### PR #318 — acting_on since 14:00",
        "| PR | acting_on |\n|-|-|\n| #318 | ci-sweeper |",
        "Status: working. acting_on: #318",
        "acting_on: #318 (was #320)",
    ],
)
def test_a_live_claim(parsed, text):
    claims = parsed(loop=LOOP, ci=text).written
    assert [(claim.holder, claim.targets[0]) for claim in claims] == [("ci-sweeper", "#318")]
    assert "#320" not in claims[0].targets


@pytest.mark.parametrize(
    "text",
    [
        "acting_on: ~~#318~~",
        "acting_on: — (last: #318)",
        "acting_on: cleared (was #318)",
        "# S\n## Merged\n- acting_on: #318",
        "# S\n## Resolved this run\n- acting_on: #318",
        "# S\n## Acting On\nList each branch here before you start on it.",
    ],
)
def test_no_claim(parsed, text):
    assert parsed(loop=LOOP, ci=text).written == []


def test_a_claim_that_may_be_a_path(parsed):
    (claim,) = parsed(loop=LOOP, ci="acting_on: src/auth, Dockerfile, fix/x", Dockerfile="").written
    assert sorted(claim.paths) == ["Dockerfile", "src/auth"]


@pytest.mark.parametrize(
    ("text", "branch"),
    [
        ("- #318 `a-b`", "a-b"),
        ("- PR #318: `ab`", "ab"),
        ("- #318 Fix login (a-b)", "a-b"),
        ("- #318 (ab → main)", "ab"),
        ("- #318 (ana/next.js)", "ana/next.js"),
    ],
)
def test_links(parsed, text, branch):
    assert parsed(ci=text).notes[0].links == [Link("#318", branch)]


@pytest.mark.parametrize(
    ("text", "paused"),
    {
        **dict.fromkeys(
            (
                "- [ ] ask Ana\npaused: true",
                "# S\n## Resolved\n- #12\nloop-pause-all",
                "loop-pause-all: ON for the freeze",
                "kill_switch: active for incident 12",
                "paused: yes pending review",
                "loop-pause-all  # freeze",
                "loop-pause-all (set by Ana)",
            ),
            True,
        ),
        **dict.fromkeys(
            (
                "loop-pause-all:",
                "loop-pause-all: —",
                "- Active: 4\n- Paused: 1",
                "# S\n### Migration\n- Paused: true",
                "# S\n### #318\nPaused: yes",
                "# S\n## Labels\n- `loop-pause-all`",
                "Stop all with the label\n`loop-pause-all`.",
                "To stop all loops, add:\n\n    loop-pause-all",
                "Kill switch: on budget exceed",
            ),
            False,
        ),
    }.items(),
)
def test_pauses(parsed, empty, text, paused):
    assert bool(parsed(loop=LOOP, state=text + "\n").pauses) == paused
    if paused:
        empty("resume")
        assert parsed().pauses == []


@pytest.mark.parametrize(
    ("text", "red"),
    {
        **dict.fromkeys(
            (
                "- #317 broke main",
                "- Unknown error on main",
                "- No module named foo on main",
                "- build/test (main)",
                "- main: lint ok, unit tests failing",
                "### Format check failing on main",
                "## Main CI\n- Status: RED",
                "## CI\nMain CI: lint passing, tests failing",
            ),
            True,
        ),
        **dict.fromkeys(
            (
                "There are no failures on main.",
                "Currently no active failures on main.",
                "All clear on main.",
                "main is clean",
                "- #318: test-auth fails (passes on main)",
                "Main CI: was red, now green",
                "Main CI: no longer red",
            ),
            False,
        ),
    }.items(),
)
def test_main(parsed, text, red):
    unrelated = {"docs/current-state.md": "Status: paused\n\nmain: broken link"}
    assert (
        parsed(ci=f"# S\n## Active Failures\n{text}", **unrelated).main_ci.state == "red"
    ) == red


@pytest.mark.parametrize(
    "text",
    [
        "- Never edit `.env` or\n  `payments/`",
        "Never edit `.env`,\n`auth/` or\n`payments/`.\nKeep `src/` tidy.",
        "Never edit the following files without\nhuman approval:\n\n- `payments/`",
        "## Denylist\nThese are not allowed:\n- payments/",
        "## Denylist\n| Area | Path |\n|-|-|\n| Billing | `payments/` |",
        "## Denylist\n- Billing — `payments/`",
        "- Never edit `.env`. Never edit `payments/`.",
        "Denylist: auth, payments",
        '```yaml\ndenylist:\n  - "payments/**"\nroot: src/\n```',
        "## Denylist for Dependency Sweeper\n- payments/",
        "## Denylist\n- Email templates:\n  - `payments/`",
        "- Never edit `payments/`; only touch `src/`",
        "## Denylist\n- `payments/` (code in `src/` calls it)\n\nAll else, including `src/`, is fine.",
    ],
)
def test_denylists(parsed, text):
    rules = parsed(loop=f"# T\n{text}").policy.denylist
    assert denies(rules, "payments/a") and not denies(rules, "src/a")


def test_a_denied_file_is_not_a_link_and_a_loop_no_example(parsed):
    policy = parsed(
        loop="# T\n- Never edit the settings in `api-gateway.yaml`\n### Schema Sync (L2)\n- Cadence: 1h"
    ).policy
    assert denies(policy.denylist, "api-gateway.yaml") and list(policy.loops) == ["schema-sync"]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Max tokens/day (incl. sub-agents)", "5M"),
        ("Daily token usage limit", "5M"),
        ("Max tokens/day", "50k/run, 5M/day"),
        ("Max tokens/day (k)", "5000"),
    ],
)
def test_caps(parsed, header, cell):
    table = f"| Loop | {header} |\n|-|-|\n| CI Sweeper | {cell} |\n\n- PR Babysitter: 500k/day\n- Total: 6M tokens/day"
    policy = parsed(loop=LOOP, budget=table).policy
    assert [*(loop.daily_tokens for loop in policy.loops.values()), policy.aggregate] == [
        5_000_000,
        500_000,
        6_000_000,
    ]


def test_what_is_ambiguous_is_reported(parsed, empty):
    project = parsed(
        loop="- A1: /loop every 2nd Tuesday",
        budget="| Loop | Tokens/day |\n|-|-|\n| A1 | 96 × 50k |",
        log="### 2026-06-09 a1\n- tokens: 1.2M",
    )
    problems = project.problems + empty.open().log.index().problems
    assert {problem.rule for problem in problems} == {
        "unreadable-cadence",
        "unreadable-cap",
        "broken-log-entry",
    }


def test_days_times_and_levels():
    windows = ("8:00-20:00 except Tuesday", "Mon-Fri 8:00-20:00 (closed Sat/Sun)")
    assert [read_window(text).weekdays for text in windows] == [[0, 2, 3, 4, 5, 6], [0, 1, 2, 3, 4]]
    assert 4 not in read_schedule("1d 08:00 (not Fridays)").cadence.weekdays
    for text in ("daily 8.30", "2nd Tuesday of the month 08:30", "monthly on the 9th at 08:30"):
        assert read_schedule(text).cadence.following(epoch("00:00"), UTC) == epoch("08:30")
    texts = ("Downgraded from L2 to L1", "Not L2 yet; report-only", "Promoted from L1 to L2")
    assert [level_in(lexicon_for(text).words(text)) for text in texts] == ["L1", "L1", "L2"]

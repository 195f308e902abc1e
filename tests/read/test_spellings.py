import pytest

from loopstate.model.clock import iso
from loopstate.model.names import loop_id
from loopstate.read.values import targets
from loopstate.read.values.instants import instant
from loopstate.read.values.quantities import count, duration
from loopstate.read.values.schedule import read_schedule

CADENCES = {
    600: [
        "10m",
        "10m (work hours)",
        "10–15m",
        "10-15 min",
        "10分钟",
        "每10分钟",
        "Every 10 minutes",
        "`*/10 * * * *`",
        "10m 08:00-20:00",
        "１０m",
        "/loop 10m",
        "10M",
    ],
    3600: ["hourly", "1h", "every hour", "@hourly", "每小时", "60 min"],
    5400: ["1h30m", "1.5h", "90m"],
    7200: ["Every two hours on weekdays", "2h–1d", "每两小时", "daily or every 2 hours when busy"],
    21600: ["every 6 hours", "6h–1d", "4x/day", "0 */6 * * *", "6-hourly"],
    43200: ["twice daily", "twice a day", "12h"],
    86400: [
        "1d",
        "1d 08:00",
        "1d weekdays",
        "daily",
        "Nightly",
        "daily at 13:20 UTC",
        "on-demand / 1d",
        "每天",
        "weekdays 08:00",
        "30 15 * * 1-5",
        "GitHub Actions (daily)",
        "24h",
        "once a day",
        "1d or on release",
        "每天 8 点",
        "1 day",
        "每日一次",
    ],
    604800: [
        "weekly",
        "1w",
        "7d",
        "Mondays 09:00",
        "每周",
        "0 9 * * mon",
        "Weekly (Sun)",
        "每周一",
    ],
    None: [
        "manual",
        "on push",
        "on-failure",
        "On demand",
        "per PR",
        "Continuous",
        "手动",
        "manual (later daily)",
        "—",
        "after each merge",
        "workflow_dispatch",
        "Manual only. Daily later",
    ],
}


@pytest.mark.parametrize(
    ("text", "every"), [(t, n) for n, texts in CADENCES.items() for t in texts]
)
def test_cadences(text, every):
    cadence = read_schedule(text).cadence
    assert (cadence and cadence.every) == every


@pytest.mark.parametrize("text", ["sometimes", "0m", "61 * * * *", "* * * * * *", "1d 25:00"])
def test_unreadable_cadences(text):
    with pytest.raises(ValueError, match=r"\w"):
        read_schedule(text)


@pytest.mark.parametrize(
    ("text", "value"),
    {
        "100k": 100_000,
        "1.1M": 1_100_000,
        "100,000": 100_000,
        "800_000": 800_000,
        "200 k": 200_000,
        "100k tokens": 100_000,
        "2M (note)": 2_000_000,
        "1,5M": 1_500_000,
        "1.500.000": 1_500_000,
        "1 000 000": 1_000_000,
        "10万": 100_000,
        "~50K": 50_000,
        "1.25 million": 1_250_000,
        "0": 0,
        "1e6": 1_000_000,
        "1OOk": None,
        "-5": None,
        "1.5": None,
        "10,00,000": None,
        "lots": None,
    }.items(),
)
def test_counts(text, value):
    assert count(text) == value


def test_durations():
    assert [duration(t) for t in ("90s", "1h30m", "2 hours", "5", "1y")] == [
        90,
        5400,
        7200,
        None,
        None,
    ]


@pytest.mark.parametrize(
    "text",
    [
        "2026-06-19T14:30:00Z",
        "2026-06-19 14:30 UTC (manual)",
        "2026-06-19T22:30:00+08:00-retry",
        "2026/06/19 14:30",
        "19 Jun 2026 14:30",
        "June 19, 2026 at 2:30 pm",
        "19.06.2026 14:30",
        "6/19/2026 14:30",
        "2026年6月19日 22:30 北京时间",
        "20260619-143000",
        "2026-06-19t14:30:00z",
        "2026-06-19 16:30 CEST",
        "2026-06-19T14-30-00Z",
    ],
)
def test_instants(text):
    assert iso(instant(text)) == "2026-06-19T14:30:00Z"


@pytest.mark.parametrize("text", ["never", "—", "03/04/2026", "2026-13-01", "9999-01-01"])
def test_no_instant(text):
    assert instant(text) is None


def test_targets_and_names():
    same = ["#318", "318", "PR #318", "pr-318"]
    elsewhere = ["https://example.com/o/r/pull/318/files", "O/R#318"]
    assert {targets.target(text) for text in elsewhere} == {"o/r#318"}
    assert {targets.target(text) for text in same} == {"#318"}
    assert {targets.target(t) for t in ("refs/heads/x", "origin/x", "refs/remotes/origin/x")} == {
        "x"
    }
    assert targets.target("fix/issue-318") == "fix/issue-318"
    assert {loop_id(name) for name in ("CI Sweeper", "ci_sweeper", "CISweeper")} == {"ci-sweeper"}
    assert loop_id("Post-Merge") == "post-merge-cleanup"

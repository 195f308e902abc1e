import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from croniter import croniter
from harness import epoch

from loopstate.model.clock import iso
from loopstate.read.values.hours import read_window
from loopstate.read.values.schedule import read_schedule

NEW_YORK = ZoneInfo("America/New_York")


def slots(text, start, hours, tz=UTC):
    return [
        iso(at)[5:16]
        for at in read_schedule(text).cadence.between(epoch(start), epoch(start) + hours * 3600, tz)
    ]


def test_cron_agrees_with_croniter():
    rng = random.Random(3)
    choices = (
        ["*/15", "7", "0,30", "10-20/5"],
        ["*", "*/6", "9-17", "3"],
        ["*", "1", "*/2", "10-15"],
        ["*", "1-6", "feb"],
        ["*", "1-5", "0", "7", "sat"],
    )
    for _ in range(150):
        expression, at = " ".join(map(rng.choice, choices)), 1.78e9 + rng.randrange(10**7)
        cadence = read_schedule(expression).cadence
        reference = croniter(expression, datetime.fromtimestamp(at, UTC), implement_cron_bug=True)
        for _ in range(5):
            at = cadence.following(at, UTC)
            assert at == reference.get_next(float) == cadence.latest(at, UTC), expression


def test_a_fixed_time_fires_once_at_each_clock_change():
    assert slots("30 1 * * *", "2026-11-01T00:00Z", 24, NEW_YORK) == ["11-01T05:30"]
    assert slots("1d 02:30", "2026-03-08T00:00Z", 24, NEW_YORK) == ["03-08T07:00"]


def test_a_wildcard_follows_real_time():
    assert len(slots("30 * * * *", "2026-11-01T04:00Z", 25, NEW_YORK)) == 25
    assert len(slots("15m", "2026-03-08T05:00Z", 23, NEW_YORK)) == 92


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("5-5 * * * *", ["06-09T00:05", "06-09T01:05"]),
        ("10m at :02", ["06-09T00:02", "06-09T00:12"]),
        ("6h at :07", ["06-09T00:07", "06-09T06:07"]),
        ("Daily 08:30 Asia/Shanghai", ["06-09T00:30", "06-10T00:30"]),
        ("1d (08:15 Yerevan)", ["06-09T04:15", "06-10T04:15"]),
        ("daily 09:00 UTC+8", ["06-09T01:00", "06-10T01:00"]),
        ("Fridays at 5pm", ["06-12T17:00", "06-19T17:00"]),
        ("weekly", ["06-15T00:00", "06-22T00:00"]),
        ("每周一 09:00", ["06-15T09:00", "06-22T09:00"]),
        ("twice daily at 08:00 and 17:30", ["06-09T08:00", "06-09T17:30"]),
    ],
)
def test_first_slots(text, first):
    assert slots(text, "00:00", 24 * 15)[:2] == first


def test_the_thirtieth_of_february_never_comes():
    assert read_schedule("0 0 30 2 *").cadence.following(1.78e9, UTC) is None


@pytest.mark.parametrize(
    ("text", "at", "opens"),
    [
        ("08:00-20:00", "19:59", "19:59"),
        ("08:00-20:00", "20:00", "2026-06-10T08:00:00Z"),
        ("22:00–06:00", "03:00", "03:00"),
        ("9am to 5pm", "08:00", "09:00"),
        ("9-5", "16:00", "16:00"),
        ("Mon-Fri 08:00-20:00", "2026-06-13T10:00:00Z", "2026-06-15T08:00:00Z"),
        ("09:00-18:00 Europe/Berlin", "06:00", "07:00"),
    ],
)
def test_windows(text, at, opens):
    assert read_window(text).opens(epoch(at), UTC) == epoch(opens)

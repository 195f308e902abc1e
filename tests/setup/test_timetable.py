"""Each exported schedule serves every slot, as croniter and systemd itself read it."""

import json
import random
import re
import subprocess
from bisect import bisect_left
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from croniter import croniter
from harness import LONG, epoch, program
from variants import slow_but

from loopstate.model.clock import DAY, MINUTE, iso
from loopstate.setup.schedulers import github_actions, systemd

# Each zone, with a day before each of its clock changes.
ZONES = {
    "UTC": ["2026-06-13"],
    "Asia/Kathmandu": ["2026-06-30"],
    "Europe/Berlin": ["2026-10-24", "2027-03-27"],
    "America/Santiago": ["2026-09-05", "2027-04-03"],
    "Australia/Lord_Howe": ["2026-10-03", "2027-04-03"],
}
AWKWARD = ["2,58 9 * * *", "2,58 * * * *", "59 23 * * *", "30 2 * * *", "15m", "61m", "36h"]


def some_cadence(rng):
    def some(values):
        return ",".join(map(str, sorted(rng.sample(values, rng.randint(1, 3)))))

    minutes = rng.choice([some(range(60)), some([0, 1, 3, 56, 58, 59]), "*/7", "*/20"])
    hours = rng.choice([some(range(24)), some([0, 1, 2, 3, 23]), "*", "*/5"])
    days = rng.choice(["* * *", "* * *", "* * 0,1", "1,4,25 * *", "1,28 * 6"])
    interval = rng.choice(["2m", "7m", "50m", "90m", "100m", "5h", "6h", "2d", "450s"])
    return rng.choice([f"{minutes} {hours} {days}", interval])


def scenario(repo, zone, seed, how_many):
    rng = random.Random(f"{zone} {seed}")
    loops, cadences = {}, AWKWARD + [some_cadence(rng) for _ in range(8)]
    for number, cadence in enumerate(cadences[:how_many]):
        loops[f"job{number}"] = {"cadence": cadence, "command": "true"}
        if number >= len(AWKWARD) or cadence == "61m":
            hours = rng.choice([None, "09:00-17:00", "22:10-02:40", "08:00-12:00 Asia/Tokyo"])
            loops[f"job{number}"] |= {"active_hours": hours} if hours else {}
    repo.settings(f"timezone: {zone}\nloops: {json.dumps(loops)}")
    opened = repo.open()
    return opened, [opened.policy.loops[name] for name in loops]


def assert_served(loop, tz, start, end, fired, least_gap):
    """A call serves the latest slot, and only within the active hours."""

    def opens(at):
        return loop.active_hours.opens(at, tz) if loop.active_hours else at

    for slot in loop.cadence.between(start, end - DAY, tz):
        due = opens(slot)
        following = loop.cadence.following(slot, tz)
        if due >= following or due > end - DAY:
            continue
        first = fired[bisect_left(fired, due)]
        is_served = first < following and opens(first) == first
        is_hemmed_in = following < due + least_gap or opens(due + least_gap) != due + least_gap
        is_next_best = is_hemmed_in and (first < due + least_gap or opens(first) == first)
        assert is_served or is_next_best, (loop.cadence_text, loop.active_hours, iso(slot))
        assert first - due <= 15 * MINUTE + least_gap or is_hemmed_in, loop.cadence_text


def spans(zone):
    for day in ZONES[zone]:
        start = epoch(f"{day}T00:00:00Z")
        yield start, start + (9 if LONG else 3) * DAY


def cron_times(line, start, end):
    minutes, hours, _, _, weekdays = croniter.expand(line)[0]
    for at in range(int(start), int(end), 60 * MINUTE):
        time = datetime.fromtimestamp(at, UTC)
        if {"*", time.hour} & set(hours) and {"*", time.isoweekday() % 7} & set(weekdays):
            yield from (at + minute * MINUTE for minute in minutes)


def systemd_times(calendar, start, end):
    fields = re.search(r"(\S+):(\S+):00", calendar)
    hours, minutes = (
        whole if each == "*" else each.count(",") + 1
        for each, whole in zip(fields.groups(), (24, 60), strict=True)
    )
    count = hours * minutes * int((end - start) / DAY + 1)
    options = [f"--base-time=@{int(start) - 1}", f"--iterations={count}"]
    command = [program("systemd-analyze"), "calendar", *options, calendar]
    shown = subprocess.check_output(command, text=True, env={"TZ": "UTC"})
    return map(epoch, [f"{d}T{t}Z" for d, t in re.findall(r": \w{3} ([\d-]{10}) (\S+) UTC", shown)])


@pytest.mark.parametrize("seed", range(8 if LONG else 1))
@pytest.mark.parametrize("zone", ZONES if LONG else ["Europe/Berlin"])
@pytest.mark.parametrize("how_many", slow_but([6], [6, 15]))
def test_every_slot_is_served(repo, zone, seed, how_many):
    opened, loops = scenario(repo, zone, seed, how_many)
    workflows = github_actions.files(opened, "us/loopstate@v1")
    units = systemd.files(opened)
    for loop in loops:
        crons = re.findall(r'cron: "(.*)"', workflows[f"loopstate-{loop.id}.yml"])
        (timer,) = (text for name, text in units.items() if name.endswith(f"-{loop.id}.timer"))
        calendars = re.findall(r"OnCalendar=(.*)", timer)
        for start, end in spans(zone):
            fired = sorted(at for line in crons for at in cron_times(line, start, end))
            assert all(later - earlier >= 5 * MINUTE for earlier, later in pairwise(fired))
            assert_served(loop, opened.policy.tz, start, end, fired, 5 * MINUTE)
            fired = sorted(at for line in calendars for at in systemd_times(line, start, end))
            assert_served(loop, opened.policy.tz, start, end, fired, MINUTE)


def test_a_schedule_wakes_no_more_often_than_it_must(repo):
    loops = {"close": "2,58 9 * * *", "dense": "2m", "slow": "36h"}
    repo.settings(
        f"loops: { ({name: {'cadence': c, 'command': 'x'} for name, c in loops.items()}) }"
    )
    files = github_actions.files(repo.open(), "us/loopstate@v1")
    crons = [re.findall(r'cron: "(.*)"', files[f"loopstate-{name}.yml"]) for name in loops]
    every_five = ",".join(map(str, range(0, 60, 5)))
    assert crons == [["2,58 9 * * *"], [f"{every_five} * * * *"], ["0 0,12 * * *"]]

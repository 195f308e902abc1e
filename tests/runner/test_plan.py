import json
from collections import Counter
from datetime import date
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from harness import entry, epoch

from loopstate.model.clock import local
from loopstate.repository import views
from loopstate.runner.plan import shifted
from loopstate.runner.simulation import simulate


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Berlin", "Australia/Lord_Howe"])
@pytest.mark.slow
def test_a_year_doubles_and_loses_no_slot(empty, zone):
    cadences = {"a1": "1h", "b1": "6h", "c1": "1d 02:15", "d1": "45 1 * * *", "e1": "30 2 * * 0"}
    empty.write("LOOP.md", "")
    empty.settings(
        f"timezone: {zone}\nloops: " + json.dumps({n: {"cadence": c} for n, c in cadences.items()})
    )
    tz = ZoneInfo(zone)
    plan = simulate(
        views.current(empty.open("2025-12-30T00:00:00Z")), epoch("2027-01-03T00:00:00Z")
    )
    assert {event.decision for event in plan.events} == {"run"}
    days = Counter((event.loop, local(event.at, tz).date()) for event in plan.events)
    for day in map(
        date.fromordinal, range(date(2026, 1, 1).toordinal(), date(2027, 1, 1).toordinal())
    ):
        assert [days[loop, day] for loop in ("b1", "c1", "d1", "e1")] == [
            4,
            1,
            1,
            day.weekday() == 6,
        ]
    assert {b - a for a, b in pairwise(e.at for e in plan.events if e.loop == "a1")} == {3600}


def test_plan_forecasts_and_staggers(repo):
    repo.log(entry("09:00", tokens=100_000))
    plan = repo.json("plan", now="14:00", code=0)
    first = plan["loops"][0]
    assert (first["basis"], first["runs_out_at"]) == ("history", "2026-06-09T16:00:00Z")
    assert {(e["decision"], e["reason"]) for e in plan["events"]} == {
        ("run", "ok"),
        ("skip", "budget"),
        ("defer", "outside-window"),
    }
    repo.settings(
        "loops: "
        + json.dumps({each["loop"]: {"cadence": each["cadence"]} for each in plan["stagger"]})
    )
    assert plan["clashes"] and repo.json("plan", "--week")["clashes"] == []
    assert max(map(len, repo("plan").stdout.splitlines())) <= 80


def test_plan_with_a_spent_cap_and_a_start_just_before_midnight(repo):
    repo.log(entry("09:00", tokens=10**6))
    repo.settings('loops: {a1: {cadence: "59 23 * * 2"}, b1: {cadence: "59 23 * * 2"}}')
    plan = repo.json("plan")
    assert plan["loops"][0]["runs_out_at"] == "2026-06-09T14:02:00Z"
    assert plan["stagger"][-1] == {"loop": "b1", "delay_minutes": -1, "cadence": "58 23 * * 2"}


@pytest.mark.parametrize(
    ("cadence", "advice"),
    [
        ("1d 09:00 UTC+05:30", "1d 09:01 UTC+05:30"),
        ("1d 08:00 (07:00-19:00)", "1d 08:01 (07:00-19:00)"),
        ("0 9 * * 1-5 Europe/Berlin", "1 9 * * 1-5 Europe/Berlin"),
        ("*/30 * * * *", "1,31 * * * *"),
        ("2h", "2h at :01"),
        ("daily at noon", None),
    ],
)
def test_a_staggered_cadence_differs_only_by_its_minutes(parsed, cadence, advice):
    loop = parsed(loop=f'---\nloops: {{a1: {{cadence: "{cadence}"}}}}\n---\n').policy.loop("a1")
    assert shifted(loop, 1) == advice

"""Caps for an hour, a week and a month, through real processes. 2026-06-09 is a Tuesday."""

import json
import subprocess
import sys

import pytest
from agent_output import lines, message
from harness import Repo, collect, entry, epoch, until

from loopstate.decide.situation import Request
from loopstate.gate import admission
from loopstate.model.claims import Claim
from loopstate.model.clock import DAY, MINUTE, iso
from loopstate.model.runs import Report, Result
from loopstate.model.terms import Outcome
from loopstate.repository import commit

LOG = "loop-run-log.md"


def june(day, time="12:00"):
    return f"2026-06-{day:02}T{time}:00Z"


def capped(repo, own=None, **shared):
    """Two loops, `bot` and `other`, with no caps but these."""
    settings = shared | {"loops": {"bot": own or {}, "other": {}}}
    yaml = "".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items())
    repo.git("init", "-q")
    repo.commit({"LOOP.md": f"---\n{yaml}---\n", LOG: "# Run log\n"})
    return repo


def sharing(repo, own=None, **shared):
    """Two clones with one ledger."""
    capped(repo, own, store="git", **shared)
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    for name in ("one", "two"):
        repo.git("clone", "-q", "../remote.git", f"../{name}")
    return Repo(repo.root.parent / "one"), Repo(repo.root.parent / "two")


def used(repo, now=None):
    (cap,) = repo.json("status", now=now)["caps"]
    return cap["used"]


def verdict(repo, *args, now=None):
    return repo.verdict("bot", "--dry-run", *args, now=now)


def spend(repo, times, tokens, cost=None):
    """Gated runs of `bot`. They are made in this process, since a test needs many."""
    for at in times:
        files = repo.open(at)
        lease = admission.ask(files, Request(Claim("bot"), manual=True)).lease
        result = Result("no-op", Outcome.NO_OP, tokens, cost=cost)
        report = Report("bot", lease.number, result, epoch(at), lease.id)
        commit.update(files, lambda transaction, report=report: transaction.finish(report))


@pytest.mark.parametrize("scope", ["own", "shared"])
@pytest.mark.parametrize(
    ("key", "limit", "first", "ends"),
    [
        ("weekly_tokens", 3000, june(8, "00:00"), june(15, "00:00")),
        ("weekly_usd", 3, june(8, "00:00"), june(15, "00:00")),
        ("monthly_tokens", 3000, june(1, "00:00"), "2026-07-01T00:00:00Z"),
        ("monthly_usd", 3, june(1, "00:00"), "2026-07-01T00:00:00Z"),
    ],
)
def test_a_cap_binds_from_its_periods_first_second(empty, scope, key, limit, first, ends):
    repo = capped(empty, {key: limit}) if scope == "own" else capped(empty, **{key: limit})
    times = (iso(epoch(first) - 1), first, "09:00")
    repo.log(*(entry(at, "bot", cost_usd=1) for at in times))
    assert verdict(repo) == "run ok"
    repo.log(entry(june(8), "other", cost_usd=1))
    assert verdict(repo) == ("run ok" if scope == "own" else "skip budget")
    repo.log(entry(june(8), "bot", cost_usd=1))
    answer = repo.check("bot", now=iso(epoch(ends) - 1))
    assert (answer["reason"], answer["retry_at"]) == ("budget", ends)
    assert verdict(repo, now=ends) == "run ok"


def test_a_week_reaches_back_into_the_last_month(empty):
    repo = capped(empty, {"weekly_tokens": "9k", "monthly_tokens": "9k"})
    repo.log(entry(june(28), "bot", 100), entry(june(29), "bot", 20))
    repo.log(entry("2026-07-01T09:00:00Z", "bot", 3))
    caps = repo.json("status", now="2026-07-02T09:00:00Z")["caps"]
    assert {cap["period"]: cap["used"] for cap in caps} == {"week": 23, "month": 3}


@pytest.mark.parametrize(
    ("zone", "key", "first", "ends"),
    [
        ("Asia/Tokyo", "monthly_tokens", "2026-05-31T15:00:00Z", "2026-06-30T15:00:00Z"),
        ("Europe/Berlin", "monthly_tokens", "2026-09-30T22:00:00Z", "2026-10-31T23:00:00Z"),
        ("America/New_York", "weekly_tokens", "2026-03-02T05:00:00Z", "2026-03-09T04:00:00Z"),
        ("America/Santiago", "monthly_tokens", "2026-09-01T04:00:00Z", "2026-10-01T03:00:00Z"),
        ("Asia/Kolkata", "max_runs_per_hour", june(9, "13:30"), june(9, "14:30")),
    ],
)
def test_periods_follow_the_time_zone(empty, zone, key, first, ends):
    repo = capped(empty, {key: 2}, timezone=zone)
    last = iso(epoch(ends) - 1)
    repo.log(*(entry(at, "bot", 1) for at in (iso(epoch(first) - 1), first, last)))
    (cap,) = repo.json("status", now=last)["caps"]
    assert (cap["used"], cap["resets_at"]) == (2, ends)
    assert [verdict(repo, now=at) for at in (last, ends)] == ["skip budget", "run ok"]


def test_four_fifths_of_a_month_limit_a_loop_to_reports(empty):
    repo = capped(empty, {"monthly_tokens": 1000})
    repo.log(entry(june(2), "bot", 799))
    assert repo.check("bot", "--dry-run")["mode"] == "act"
    assert verdict(repo, "--tokens", 202) == "skip budget"
    repo.log(entry(june(3), "bot", 1))
    assert repo.check("bot", "--dry-run")["mode"] == "report-only"


def test_an_earlier_day_is_added_up_again_when_it_changes(empty):
    repo = capped(empty, {"monthly_tokens": "1M"})
    notes = "x" * 4000  # so that the days lie in several blocks
    repo.log(*(entry(june(1 + n // 4, f"1{n % 4}:00"), "bot", notes=notes) for n in range(32)))
    assert used(repo) == 32_000
    repo.write(LOG, repo.read(LOG).replace(": 1000", ": 9000", 1))
    assert used(repo) == 40_000
    repo.log(entry(june(2, "20:00"), "bot", 500))
    assert used(repo) == 40_500
    repo.git("checkout", LOG)
    assert used(repo) == 0


@pytest.mark.parametrize("tokens", [300, 7000])
def test_a_late_result_takes_the_place_of_an_earlier_days_estimate(empty, tokens):
    repo = capped(empty, {"monthly_tokens": "1M"})
    lease = repo.lease("bot", "--tokens", 5000, now=june(7))
    repo("sync", now=june(8))
    assert used(repo) == 5000
    repo("finish", "bot", "--lease", lease, "--tokens", tokens, code=2)
    assert len(repo.entries()) == 2 and used(repo) == tokens


def test_the_call_that_ends_yesterdays_lease_counts_it(empty):
    repo = capped(empty, {"monthly_tokens": 5000})
    repo.lease("bot", "--tokens", 5000, now=june(8))
    assert used(repo) == 5000
    assert repo.verdict("bot") == "skip budget"
    assert used(repo) == 5000


@pytest.mark.parametrize("logged_at", [june(7, "23:55"), june(8, "00:05")])
@pytest.mark.parametrize("finishes", [True, False])
def test_a_run_that_its_agent_logs_around_midnight_counts_once(empty, logged_at, finishes):
    repo = capped(empty, {"monthly_tokens": "1M"})
    lease = repo.lease("bot", "--tokens", 5000, now=june(7, "23:50"))
    repo.log(entry(logged_at, "bot", 700))
    if finishes:
        repo("finish", "bot", "--lease", lease, now=june(8, "00:10"))
    assert used(repo, june(8)) == 700
    repo("sync", now=june(8))
    assert [used(repo, june(day)) for day in (8, 9)] == [700, 700]


def test_a_run_that_both_we_and_its_agent_log_counts_once_before_a_sync(empty):
    one, two = sharing(empty, {"monthly_tokens": "1M"})
    lease = one.lease("bot", now=june(8))
    one.log(entry(june(8, "12:01"), "bot", 700))
    one("finish", "bot", "--lease", lease, now=june(8, "12:02"))
    assert (used(one), used(two)) == (700, 700)
    one("sync")
    assert used(one) == 700


def test_a_run_that_only_its_agent_logged_counts_in_every_clone(empty):
    one, two = sharing(empty, {"monthly_tokens": 700, "cadence": "1h"})
    one("check", "bot", now=june(8))
    one.log(entry(june(8, "12:01"), "bot", 700))
    one("check", "other", now=june(8, "12:05"))
    assert (used(one), used(two)) == (700, 700)
    assert verdict(two) == "skip budget"


@pytest.mark.slow
def test_runs_that_only_the_shared_ledger_has(empty):
    """It keeps twelve one by one, and the others as totals."""
    one, two = sharing(empty, {"monthly_usd": 8})
    spend(one, [june(day, f"1{hour}:00") for day in (1, 2, 5, 9) for hour in range(4)], 1000, 0.5)
    assert two.entries() == [] and used(two) == 8 and verdict(two) == "skip budget"
    two("sync")
    assert len(two.entries()) == 16 and used(two) == 8
    assert used(two, "2026-07-01T00:00:00Z") == 0


@pytest.mark.slow
def test_an_hours_runs_that_only_the_shared_ledger_has(empty):
    one, two = sharing(empty, {"max_runs_per_hour": 14})
    spend(one, ["12:59", *(f"13:{minute:02}" for minute in range(14))], 10)
    assert used(two, "13:59") == 14
    assert [verdict(two, now=at) for at in ("13:59", "14:00")] == ["skip budget", "run ok"]


@pytest.fixture
def busy(empty):
    """Sixteen runs on earlier days, which use up the month."""
    repo = capped(empty, {"monthly_tokens": 16_000})
    spend(repo, [june(day, f"1{hour}:00") for day in (1, 2, 5, 8) for hour in range(4)], 1000)
    return repo


def test_a_reset_of_the_log_frees_nothing(busy):
    busy.git("reset", "--hard")
    assert used(busy) == 16_000 and busy.verdict("bot") == "skip budget"
    assert len(busy.entries()) == 17 and used(busy) == 16_000


def test_a_new_time_zone_counts_no_day_twice(busy):
    busy.commit(
        {"LOOP.md": busy.read("LOOP.md").replace("loops:", "timezone: Europe/Berlin\nloops:")}
    )
    assert used(busy) == 16_000


def test_archiving_leaves_what_a_cap_still_counts(empty):
    repo = capped(empty, {"monthly_tokens": 2000})
    repo.log(*(entry(at, "bot") for at in ("2026-05-31T23:59:59Z", june(1, "00:00"), june(3))))
    assert repo.json("log", "--archive", "--before", "3d")["archived"] == 1
    assert used(repo) == 2000 and verdict(repo) == "skip budget"


@pytest.mark.parametrize("cap", [{"monthly_tokens": 100_000}, {"weekly_usd": 1}])
def test_a_run_is_stopped_when_it_passes_what_is_left(empty, cap):
    repo = capped(empty, cap)
    repo.log(entry(june(8), "bot", 70_000, cost_usd=0.7))
    repo.write("../out", lines(message(1, 40_000)))
    repo("run", "bot", "--", "sh", "-c", "cat ../out; sleep 60", code=1)
    ended = repo.entries()[-1]
    assert (ended["reason"], ended["tokens_estimate"]) == ("budget", 40_000)


def test_a_run_that_passes_midnight_sees_what_others_spend_of_the_month(empty):
    repo = capped(empty, monthly_tokens=100_000)
    repo.log(entry(june(9, "00:00"), "other", 70_000))
    repo.write("../out", lines(message(1, 40_000)))
    script = "sleep 2; cat ../out; sleep 20"
    repo("run", "bot", "--", "sh", "-c", script, now="2026-06-08T23:59:59Z", code=1)
    assert repo.entries()[-1]["reason"] == "budget"


def test_others_see_what_a_live_run_has_spent(empty):
    repo = capped(empty, monthly_tokens=100_000)
    repo.write("../out", lines(message(1, 60_000)))
    script = "cat ../out; until [ -e ../go ]; do sleep 0.05; done"
    running = repo.start("run", "other", "--tokens", 1000, "--", "sh", "-c", script)
    try:
        until(lambda: used(repo) == 60_000)
        assert verdict(repo, "--tokens", 50_000) == "skip budget"
    finally:
        repo.write("../go", "")
        collect(running)


@pytest.mark.parametrize("duration", [60, 7200])
def test_a_plan_runs_out_and_starts_again_with_the_month(empty, duration):
    """The longer runs pass midnight."""
    repo = capped(empty, {"monthly_tokens": 3000, "cadence": "1d 23:00", "level": "L1"})
    repo.log(entry(june(20, "23:00"), "bot", duration_s=duration))
    plan = repo.json("plan", "--for", "9d", now=june(26, "23:00"))
    days = [event["at"][5:10] for event in plan["events"] if event["decision"] == "run"]
    assert days == ["06-26", "06-27", "07-01", "07-02", "07-03"]
    (cap,) = plan["caps"]
    assert (cap["peak"], cap["runs_out_at"]) == (3000, june(27, "23:00"))


def test_status_and_audit_show_a_month_that_is_passed(empty):
    repo = capped(empty, {"monthly_tokens": 2000, "cadence": "1h"})
    repo.log(entry(june(1), "bot", 1500), entry(june(2), "bot", 1500))
    status, audit = repo.json("status"), repo.json("audit")
    assert status["loops"][0]["next_run"] == "2026-07-01T00:00:00Z"
    assert audit["caps"] == status["caps"] and audit["caps"][0]["used"] == 3000
    assert [each["message"] for each in audit["findings"] if each["rule"] == "over-cap"] == [
        "bot spent 3k tokens this month, and its cap is 2k"
    ]
    for command in ("status", "audit"):
        assert "3k of 2k tokens this month" in repo(command).stdout


COUNTING = """
import sys
from loopstate.cli.main import main
from loopstate.read.runlog.entry import EntryReader

def counted(self, entry, *more, read=EntryReader.run, **named):
    print("parsed", entry["run_id"], file=sys.stderr)
    return read(self, entry, *more, **named)

EntryReader.run = counted
sys.exit(main(sys.argv[1:]))
"""


def days_parsed(repo, now):
    command = [sys.executable, "-c", COUNTING, "check", "bot", "--dry-run", "--now", now]
    result = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-500:]
    return {int(line[15:17]) for line in result.stderr.splitlines() if line.startswith("parsed")}


def test_a_warm_check_parses_no_earlier_day(empty):
    repo = capped(empty, {"monthly_tokens": "100M"})
    times = range(int(epoch(june(1, "00:00"))), int(epoch(june(20))), 10 * MINUTE)
    repo.log(*(entry(iso(at), "bot", notes="x" * 400) for at in times))
    assert days_parsed(repo, june(20)) == set(range(1, 21))
    assert days_parsed(repo, june(20)) == set()
    repo.log(entry(june(20), "bot"))
    assert days_parsed(repo, june(20, "12:01")) == {20}
    assert days_parsed(repo, iso(epoch(june(20)) + DAY)) <= {19, 20}
    assert used(repo, june(21)) == 1000 * (len(times) + 1)

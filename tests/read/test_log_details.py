"""Details of the log's reader on which a verdict or a total rests."""

import json

import pytest
from harness import entry, epoch

from loopstate.model.clock import DAY, HOUR, iso
from loopstate.read.runlog import cursor

LOG = "loop-run-log.md"
NOW = epoch("14:02")


def test_a_decision_sees_twelve_runs_however_few_failures_open_the_breaker(repo):
    repo.settings("max_failures: 2\nmax_like_failures: 2")
    repo.log(*(entry(iso(NOW - hours * HOUR)) for hours in range(20, 0, -1)))
    assert len(repo.open().log.history(NOW).recent["ci-sweeper"]) == 12


@pytest.mark.parametrize(("settings", "attempts"), [("", 1), ("branch_cooldown: 3d", 2)])
def test_attempts_count_for_a_day_or_for_the_cooldown(repo, settings, attempts):
    repo.settings(f"timezone: UTC\n{settings}")
    times = [iso(NOW - days * DAY) for days in (5, 3, 1)]
    repo.log(*(entry(at, outcome="failed", acting_on="#1") for at in times))
    assert len(repo.open().log.history(NOW).attempts_at({"#1"})) == attempts


def test_one_reader_sees_what_is_appended_between_its_questions(repo):
    log = repo.open().log
    for hour in (10, 11):
        repo.log(entry(f"{hour}:00"))
        assert log.newest_runs()["ci-sweeper"].at == epoch(f"{hour}:00")


@pytest.mark.parametrize("key", ["loop", "loop_id", "loop_name", "name"])
def test_an_entry_may_name_its_loop_under_another_key(repo, key):
    repo.log({"run_id": iso(NOW), key: "CI Sweeper", "tokens": 70})
    assert repo.open().log.history(NOW).tokens_today("ci-sweeper") == 70


def test_a_table_of_sums_holds_no_runs(repo):
    repo.append(LOG, "\n\n| Date | Loop | Tokens | Total |\n|-|-|-|-|\n")
    repo.append(LOG, "| 2026-06-09 | CI Sweeper | 1k | 9k |\n")
    assert repo.open().log.history(NOW).tokens_today() == 0


def test_each_line_is_found_by_its_number(repo, monkeypatch):
    monkeypatch.setattr(cursor, "BLOCK", 400)
    repo.log(*(entry("09:00", tokens=number) for number in range(20)))
    lines, log = (repo / LOG).read_bytes().splitlines(), repo.open().log
    assert [log.line(number + 1) for number in range(len(lines))] == lines


@pytest.mark.parametrize(
    ("fields", "tokens"),
    [
        ({"run_id": iso(NOW), "tokens": {"input": 5, "output": 60, "cache_read": 900}}, 65),
        ({"run_id": iso(NOW), "tokens": {"input": 5, "total": 70}}, 70),
        ({"timestamp": int(NOW) * 1000, "tokens": 70}, 70),
    ],
)
def test_other_ways_to_give_a_time_and_tokens(repo, fields, tokens):
    repo.log({"loop": "ci-sweeper"} | fields)
    assert repo.open().log.history(NOW).tokens_today() == tokens


def test_a_time_with_no_offset_is_in_the_loops_time_zone(repo):
    repo.settings("timezone: Asia/Tokyo")
    repo.log(entry("2026-06-09T18:00:00"))
    assert repo.open().log.newest_runs()["ci-sweeper"].at == epoch("09:00")


def test_an_entry_with_no_name_is_of_the_only_loop(empty):
    empty.write("LOOP.md", "---\nloops: {own: {}}\n---\n")
    empty.log({"run_id": iso(NOW), "tokens": 70})
    assert empty.open().log.history(NOW).tokens_today("own") == 70


def test_a_tables_row_may_give_its_tokens_in_a_note(repo):
    repo.append(LOG, "\n\n| Date | Loop | Notes |\n|-|-|-|\n")
    repo.append(LOG, "| 2026-06-09 09:00 | CI Sweeper | tokens_estimate: 70 |\n")
    assert repo.open().log.history(NOW).tokens_today() == 70


def test_a_blank_form_under_the_introduction_is_no_run(repo):
    form = json.dumps(entry("00:00", tokens=0))
    repo.write(LOG, f"# Log\nOur runs.\n```json\n{form}\n```\n")
    assert repo.open().log.history(NOW).runs_today("ci-sweeper") == 0


def test_a_title_that_speaks_of_a_format_hides_no_run(repo):
    repo.write(LOG, f"# Log, in the usual format\n{json.dumps(entry('09:00'), indent=1)}\n")
    assert repo.open().log.history(NOW).tokens_today() == 1000


def test_under_the_format_only_a_bare_line_is_a_run(repo):
    shown = json.dumps(entry("08:00", tokens=7)).replace(", ", ",\n", 1)
    repo.write(LOG, f"## Format\n{shown}\n")
    assert repo.open().log.history(NOW).tokens_today() == 0
    repo.write(LOG, f"## Format\n{json.dumps(entry('09:00'))}\n")
    assert repo.open().log.history(NOW).tokens_today() == 1000


@pytest.mark.parametrize(
    ("text", "line"),
    [(b"# Log\n\n\0\n", 3), (b"# Log\n" + b"x" * (9 << 20), 2)],
    ids=["nul", "long"],
)
def test_a_log_that_cannot_be_read_stops_the_gate(repo, text, line):
    repo.write(LOG, text)
    assert f"{LOG}:{line}: " in repo("check", "ci-sweeper", code=1).stderr


def test_a_run_under_a_comment_that_is_never_closed_counts_when_it_is_read_again(repo):
    repo.append(LOG, f"\n<!-- open\n{json.dumps(entry('09:00'))}\n")
    log = repo.open().log
    log.index()
    assert log.history(NOW).tokens_today() == 1000

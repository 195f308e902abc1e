"""The machine's caps bind every gate call in a listed repository."""

import shutil
import subprocess
import sys

import pytest
from git_server import Server
from harness import collect, entry, race, until, when
from variants import slow


@pytest.mark.parametrize(
    ("cap", "granted"),
    [("daily_tokens: 500k", 5), pytest.param("max_runs_per_hour: 7", 7, marks=pytest.mark.slow)],
)
def test_sixteen_racers_in_four_repositories_fill_the_cap_and_never_pass_it(laptop, cap, granted):
    repos = [laptop.repo(f"r{number}", loops="abcd") for number in range(4)]
    laptop.settings(cap)
    racers = [repo.start("check", loop, "--tokens", "100k") for loop in "abcd" for repo in repos]
    codes = [result.returncode for result in race(racers)]
    assert (codes.count(0), codes.count(2)) == (granted, 16 - granted)


def check_that_dies_in(repo, function):
    script = f"""
import os
from loopstate.cli.main import main
from loopstate.repository import shares, transaction
{function} = lambda *_: os.kill(os.getpid(), 9)
main(["check", "job", "--tokens", "100k", "--now", "{when("14:02")}"])
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=repo.root).returncode == -9


def test_a_kill_between_the_two_ledgers_frees_its_reservation(laptop):
    one, two = laptop.repo("one"), laptop.repo("two")
    laptop.settings("daily_tokens: 100k")
    check_that_dies_in(one, "transaction.Transaction.save")
    assert b'"is_promised":true' in (laptop.state / "machine.sqlite3").read_bytes()
    assert two.verdict("job", "--tokens", "100k") == "run ok"
    assert one.verdict("job", "--tokens", "100k") == "skip budget"


def test_a_lease_that_its_own_ledger_has_counts_whatever_the_machines_says(laptop):
    one, two = laptop.repo("one"), laptop.repo("two")
    laptop.settings("daily_tokens: 100k")
    check_that_dies_in(one, "shares.publish")
    assert two.verdict("job") == "skip budget"
    (laptop.state / "machine.sqlite3").write_text("not a database" * 100)
    assert two.verdict("job") == "skip budget"
    shutil.rmtree(laptop.state)
    assert two.verdict("job") == "skip budget"


def test_spend_counts_whoever_logged_it_and_only_in_its_period(laptop):
    one, two, unlisted = laptop.repo("one"), laptop.repo("two"), laptop.repo("x", listed=False)
    laptop.settings("weekly_tokens: 1M")
    one.log(
        entry("2026-06-07T12:00:00Z", "job", 900_000), entry("2026-06-08T12:00:00Z", "job", 600_000)
    )
    two.cycle("job", "--tokens", "300k")
    assert two.json("status")["machine_caps"][0]["used"] == 900_000
    one.log(entry("13:00", "job", 100_000))
    refusal = two.check("job", "--manual")
    assert (refusal["reason"], refusal["retry_at"]) == ("budget", "2026-06-15T00:00:00Z")
    assert f"all listed repositories share ({laptop.settings_file}:1)" in refusal["message"]
    assert two.worktree("linked").verdict("job", "--manual", "--root", ".") == "skip budget"
    assert unlisted.verdict("job") == "run ok"
    assert two.verdict("job", now="2026-06-15T00:00:01Z") == "run ok"


def test_the_day_is_the_machines_whatever_a_repositorys_is(laptop):
    one, two = laptop.repo("one", top="timezone: Asia/Tokyo"), laptop.repo("two")
    laptop.settings("max_runs_per_day: 1\ntimezone: America/New_York")
    one.cycle("job")
    for repo in (one, two):  # it is the next day in Tokyo and in London
        refusal = repo.check("job", now="2026-06-10T03:59:00Z")
        assert refusal["retry_at"] == "2026-06-10T04:00:00Z"
        assert "1 of 1 run is spent" in refusal["message"]
    assert two.verdict("job", now="2026-06-10T04:00:00Z") == "run ok"


def test_at_80_percent_only_each_repositorys_top_loop_may_act(laptop):
    one, two = laptop.repo("one"), laptop.repo("two", loops=("high", "low"), level="L2")
    laptop.settings("daily_usd: 10")
    one.cycle("job", "--tokens", "1k", "--cost-usd", "8")
    assert [two.check(loop)["mode"] for loop in ("high", "low")] == ["act", "report-only"]


def test_a_run_is_stopped_at_what_the_others_have_left(laptop):
    one, two = laptop.repo("one"), laptop.repo("two")
    laptop.settings("daily_tokens: 100k")
    one.cycle("job", "--tokens", "70k")
    row = '{"type": "assistant", "message": {"id": "m", "usage": {"input_tokens": 40000}}}'
    result = two("run", "job", "--", "sh", "-c", f"echo '{row}'; sleep 60", code=1)
    assert "passed its cap of 30k tokens" in result.stderr
    assert one.verdict("job", "--manual") == "skip budget"


def test_the_plan_keeps_to_the_machines_cap(laptop):
    one, two = laptop.repo("one"), laptop.repo("two")
    laptop.settings("max_runs_per_day: 3")
    two.cycle("job")
    events = one.json("plan", now="14:00")["events"]
    today = [each for each in events if each["at"].startswith("2026-06-09")]
    assert [each["decision"] for each in today].count("run") == 2


def test_a_broken_repository_stops_no_other_and_keeps_its_spend(laptop):
    gone, damaged, sound = (laptop.repo(name) for name in ("gone", "damaged", "sound"))
    laptop.settings("max_runs_per_day: 3")
    gone.cycle("job")
    damaged.cycle("job")
    shutil.rmtree(gone.root)
    damaged.write(".git/loopstate/ledger.sqlite3", "junk" * 500)
    sound.cycle("job")
    assert sound.verdict("job", "--manual") == "skip budget"


@pytest.mark.slow
def test_a_shared_ledger_counts_without_its_remote(repo, laptop):
    repo.settings("store: git")
    repo.commit()
    server = Server(repo)
    try:
        clone, other = server.clone("clone"), laptop.repo("other")
        laptop.roots.append(clone.root)
        laptop.settings("daily_tokens: 100M")
        before = other.json("status")["machine_caps"][0]["used"]
        clone.lease("ci-sweeper", "--tokens", "50k")
    finally:
        server.kill()
    shutil.rmtree(laptop.state)
    assert other.json("status")["machine_caps"][0]["used"] == before + 50_000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("daily_token: 1", "did you mean `daily_tokens`"),
        slow("daily_tokens: lots", "a number such as"),
        slow("daily_tokens:", "cannot read daily_tokens"),
        slow("daily_usd: $", "write a figure, or none"),
        slow("headroom: 120%", "a share such as"),
        ("daily_tokens: [1", "close each bracket"),
    ],
)
def test_a_damaged_file_names_its_line_and_stops_the_listed_repositories_only(laptop, text, words):
    listed, unlisted = laptop.repo("listed"), laptop.repo("unlisted", listed=False)
    laptop.settings(f"# mine\n{text}")
    error = listed("check", "job", code=1).stderr
    assert f"{laptop.settings_file}:2: " in error and words in error
    assert unlisted.verdict("job") == "run ok"


def test_damage_that_hides_the_list_lifts_no_cap_and_is_sent_once(laptop):
    one, two = laptop.repo("one"), laptop.repo("two")
    laptop.settings(f"notify: cat >> {laptop.folder}/ran")
    lease = one.lease("job")
    laptop.settings_file.write_bytes(b"\xff\xfe\0\0")
    for repo in (one, two):
        assert "machine.yaml:1: it is not UTF-8" in repo("tick", code=1).stderr
        assert [item["kind"] for item in repo.json("inbox")["items"]] == ["damage"]
    one("finish", "job", "--lease", lease)
    assert len(until(laptop.ran)) == 1
    assert collect(laptop.anywhere.start("status", "--all")).stdout.count("No listed") == 1
    laptop.settings_file.write_text("")
    assert "its list is gone" in two("check", "job", code=1).stderr
    laptop.settings()
    assert two.verdict("job") == "run ok" and not two.json("inbox")["items"]


def test_a_repository_that_is_not_listed_writes_and_loads_nothing_for_the_machine(laptop):
    repo = laptop.repo("one", listed=False)
    loaded = repo("check", "job", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "repository.shares" not in loaded and not laptop.state.exists()

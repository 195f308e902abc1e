"""`--all`, and the turns that loops and repositories take."""

import json
import shutil
import signal

import pytest
from harness import collect, entry, until

from loopstate.cli.machine_progress import MachineLines
from loopstate.repository import commit
from loopstate.runner import machine_scheduler
from loopstate.system.clock import Clock


def counting(laptop, together=1):
    """A command that notes how many runs are going, once so many have begun."""
    going = laptop.folder / "going"
    going.mkdir()
    begun = laptop.folder / "begun"
    meet = f"echo >> {begun}; until [ $(wc -l < {begun}) -ge {together} ]; do sleep 0.05; done"
    count = f"sleep 0.3; ls {going} | wc -l >> {laptop.folder}/ran"
    return f"touch {going}/$$; {meet}; {count}; rm {going}/$$"


def test_four_runs_go_at_once_by_default_and_the_others_wait_by_priority(laptop):
    repo = laptop.repo("one", loops="abcdefghi", listed=False, command=counting(laptop, 4))
    lines = repo("tick", now="14:00").stdout.splitlines()
    assert [line.split()[2] for line in lines if " RUN " in line] == [
        f"{each}:" for each in "abcdefghi"
    ]
    assert max(map(int, laptop.ran())) == 4
    assert sum("`max_running` in LOOP.md" in line for line in lines) == 5


@pytest.mark.slow
def test_with_a_shared_ledger_only_this_machines_runs_count(repo, server, tmp_path):
    going = tmp_path / "going"
    going.mkdir()
    command = f"touch {going}/$$; sleep 1; ls {going} | wc -l >> {tmp_path}/ran; rm {going}/$$"
    loop = {"cadence": "1h", "level": "L1", "command": command}
    loops = json.dumps(dict.fromkeys("abc", loop))
    one, two = server.clone("one"), server.clone("two")
    one.settings(f"store: git\nmax_running: 1\nloops: {loops}")
    wait = f"touch ../began; until [ -e {tmp_path}/ran ]; do sleep 0.1; done"
    elsewhere = two.start("run", "ci-sweeper", "--", "sh", "-c", wait, now="14:00")
    try:
        until((two / "../began").exists)
        one("tick", now="14:00")
        assert (tmp_path / "ran").read_text().split() == ["1", "1", "1"]
    finally:
        (tmp_path / "ran").touch()
        collect(elsewhere)


def test_the_plan_shows_those_turns(laptop):
    repo = laptop.repo("one", loops="abc", top="max_running: 2", listed=False)
    events = repo.json("plan", "--for", "50m", now="14:00")["events"]
    assert [each["loop"] for each in events] == ["a", "b", "c"]
    assert events[0]["at"] == events[1]["at"] < events[2]["at"]


def test_the_machines_max_running_binds_schedulers_that_know_nothing_of_each_other(laptop):
    command = counting(laptop)
    repos = [laptop.repo(name, loops="ab", command=command) for name in ("one", "two", "three")]
    laptop.settings("max_running: 2")
    for tick in [repo.start("tick", now="14:00") for repo in repos]:
        assert collect(tick).returncode == 0
    laptop("tick", "--all", now="14:01")
    assert len(laptop.ran()) == 6 and max(map(int, laptop.ran())) <= 2


def test_a_loop_that_awaits_room_is_asked_its_when_once(laptop):
    asks = {"command": f"echo asked >> {laptop.folder}/ran; echo work"}
    repo = laptop.repo("one", loops="abc", top="max_running: 1", listed=False, when=asks)
    repo("tick", now="14:00")
    assert laptop.ran() == ["asked", "one/a", "asked", "one/b", "asked", "one/c"]


def test_a_short_budget_goes_to_higher_loops_first_and_starves_no_repository(laptop):
    for name in ("one", "two", "three"):
        laptop.repo(name, loops=("high", "low"))
    laptop.settings("max_runs_per_hour: 2\nmax_running: 1")
    for hour in ("14:00", "15:00", "16:00"):
        laptop("tick", "--all", now=hour)
    assert laptop.ran() == ["one/high", "two/high", "three/high"] * 2


def test_of_loops_that_fall_due_together_the_higher_goes_first(laptop):
    laptop.repo("one", loops=("high", "low"))("pause", "high")
    laptop.repo("two", loops=("high", "low"))
    laptop.settings("max_running: 1")
    laptop("tick", "--all", now="14:00")
    assert laptop.ran() == ["two/high", "one/low", "two/low"]


def test_a_broken_repository_stops_no_other(laptop):
    gone, damaged, sound = (laptop.repo(name) for name in ("gone", "damaged", "sound"))
    shutil.rmtree(gone.root)
    damaged.write("LOOP.md", "---\nloops: [\n---\n")
    ticked = laptop.anywhere.json("tick", "--all", now="14:00", code=1)["repositories"]
    assert ["error" in each for each in ticked] == [True, True, False]
    assert laptop.ran() == ["sound/job"]
    for command, field in {
        "status": "loops",
        "inbox": "items",
        "review": "proposals",
        "audit": "findings",
    }.items():
        first, _, last = laptop.anywhere.json(command, "--all", code=0)["repositories"]
        assert "moved or deleted" in first["error"]
        assert last["root"] == str(sound.root) and last[field] == sound.json(command)[field]
        assert "gone" in laptop(command, "--all").stdout


def test_nor_does_one_whose_lock_is_held(laptop, monkeypatch):
    stuck, _ = laptop.repo("stuck"), laptop.repo("free")
    stuck.log(entry("13:00", "job"))
    monkeypatch.setattr(machine_scheduler, "PATIENCE", 0.5)
    lock = commit.write_lock(stuck.open())
    lock.acquire()

    class FreesTheLock(MachineLines):
        def of(self, repo):
            lines = super().of(repo)
            lines.ended = lambda _: lock.release()
            return lines

    clock = Clock(stuck.open("14:00").clock())
    machine_scheduler.MachineScheduler(clock, FreesTheLock(clock, False)).tick()
    assert laptop.ran() == ["free/job", "stuck/job"]


def test_ten_repositories_fit_a_screen_with_what_needs_a_person_on_top(laptop):
    repos = [laptop.repo(f"project-{number}", loops="abcde") for number in range(10)]
    laptop.settings("daily_usd: 20")
    for repo in repos[3:9]:
        repo("inbox", "add", "Choose a licence. " * 9)
    shutil.rmtree(repos[9].root)
    lines = laptop("status", "--all").stdout.splitlines()
    assert len(lines) <= 23 and max(map(len, lines)) <= 80
    assert lines[2].startswith("Needs a person (7") and lines[3].startswith("  project-9: it has")
    assert lines[-1] == "all repositories: $0.00 of $20.00 today"


@pytest.mark.slow
def test_pause_all_holds_at_once_even_where_it_is_broken_or_listed_later(laptop):
    running = laptop.repo("running", command=f"echo up >> {laptop.folder}/ran; sleep 60")
    broken, unlisted = laptop.repo("broken"), laptop.repo("unlisted", listed=False)
    unlisted("pause", "job")
    run = running.start("run", "job")
    until(laptop.ran)
    sound_text = broken.read("LOOP.md")
    broken.write("LOOP.md", "---\nloops: [\n---\n")
    laptop.settings("daily_tokens: [")
    laptop("pause", "--all", "--reason", "I need the quota")
    assert collect(run).returncode == 2
    broken.write("LOOP.md", sound_text)
    later = laptop.repo("later")
    for repo in (broken, later):
        assert "repositories are paused (I need the quota)" in repo.check("job")["message"]
    assert later.json("resume")["still_paused"] == ["job"]
    broken("pause", "job")
    laptop("resume", "--all", env={"LOOPSTATE_LOOP": "job"}, code=2)
    resumed = laptop.anywhere.json("resume", "--all")["repositories"]
    assert [each["still_paused"] for each in resumed] == [[], ["job"], []]
    assert later.verdict("job") == "run ok"
    laptop("resume", "--all")
    assert broken.verdict("job") == "run ok" and unlisted.verdict("job") == "skip paused"


def test_pause_all_can_end_by_itself(laptop):
    repo = laptop.repo("one")
    laptop("pause", "--all", "--for", "2h")
    assert repo.check("job")["retry_at"] == "2026-06-09T16:02:00Z" and repo.json("status")["paused"]
    assert repo.verdict("job", now="16:02") == "run ok"


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("status --root a --root b", "give --root once"),
        ("status --all --root .", "not both"),
        ("status --all", "lists no repository"),
        ("pause job --all", "name none"),
        ("review 3 --all", "only lists"),
    ],
)
def test_a_call_that_makes_no_sense_is_an_error(laptop, words, error):
    assert error in laptop(*words.split(), code=1).stderr


@pytest.mark.slow
def test_the_daemon_follows_the_list_and_tells_the_desktop(laptop):
    one = laptop.repo("one", cadence="1s")
    one("inbox", "add", "Choose <b>a</b> licence")
    laptop.anywhere.now = None
    daemon = laptop.anywhere.start("daemon", "--all")
    try:
        until(lambda: "one/job" in laptop.ran())
        (call,) = until(lambda: laptop.calls("notify-send"))
        assert call[2].startswith("loopstate in one: note") and "&lt;b&gt;a" in call[3]
        laptop.repo("two", cadence="1s")
        until(lambda: "two/job" in laptop.ran())
        one.root.rename(laptop.folder / "moved")
        until(lambda: "moved or deleted" in json.dumps(laptop.calls("notify-send")))
        count = laptop.ran().count("two/job")
        until(lambda: laptop.ran().count("two/job") > count)
    finally:
        daemon.send_signal(signal.SIGTERM)
    assert collect(daemon).returncode == 0

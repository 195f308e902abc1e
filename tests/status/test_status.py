"""`status` says whether each loop will run, why not, and until when."""

import json
import random

import pytest
from harness import LONG, LOOPS, Repo, entry, epoch, when
from scheduled_loops import configure

from loopstate.decide.situation import Request
from loopstate.gate import admission
from loopstate.model.claims import Claim
from loopstate.model.clock import DAY, HOUR, MINUTE, iso
from loopstate.status.summary import status


def shown(repo, loop="ci-sweeper", **options):
    (found,) = [each for each in repo.json("status", **options)["loops"] if each["id"] == loop]
    return found


def text(repo, **options):
    return " ".join(repo("status", **options).stdout.split())


def dry_run(repo, name, at):
    opened = repo.open(iso(at))
    claim = Claim(name, opened.policy.loops[name].targets)
    return admission.check(opened, Request(claim), dry_run=True)


def random_settings(rng, earlier):
    settings = {"cadence": rng.choice(["10m", "1h", "6h", "1d 22:00", "0 9 * * 1"])}
    choices = {
        "active_hours": ["08:00-20:00", "15:00-03:00"],
        "max_runs_per_day": [0, 1, 3, 3],
        "daily_tokens": [1200, 5000],
        "level": ["L1", "L2", "L3"],
        "needs_green_main": [True],
        "after": [earlier[-1:]],
    }
    for key, values in choices.items():
        if rng.random() < 0.25:
            settings[key] = rng.choice(values)
    if rng.random() < 0.6:
        settings |= {"command": "true", "worktree": True}
        settings["targets"] = rng.choice([[], ["fix"], ["fix"], ["docs"]])
    return settings


def random_set(repo, rng, now):
    """Every loop has run before, so that none is new to the scheduler."""
    names = [f"job-{letter}" for letter in "abcde"]
    loops = {name: random_settings(rng, names[:n]) for n, name in enumerate(names)}
    zone = rng.choice(["UTC", "Asia/Kolkata", "America/New_York"])
    repo.write("LOOP.md", f"---\ntimezone: {zone}\nloops: {json.dumps(loops)}\n---\n")
    repo.write("STATE.md", rng.choice(["", "", "CI on main: red\n"]))
    repo.write("job-a-state.md", rng.choice(["", "", "", "acting_on: docs\n", "Attempts: 3/3\n"]))
    repo.write("loop-run-log.md", "")
    for name in names:
        outcome = rng.choice(["success", "no-op", "failed"])
        last = now - rng.choice([3 * MINUTE, 40 * MINUTE, 5 * HOUR, 2 * DAY])
        more = rng.choice([{}, {}, {"acting_on": "fix"}])
        for ago in range(rng.choice([1, 3]), 0, -1):
            repo.log(entry(iso(last - 90 * ago), name, 1000, outcome, error="boom", **more))
    earlier = iso(now - 10 * MINUTE)
    name = rng.choice(names)
    happening = rng.choice(["pause", "lock", "run", "limit", "nothing"])
    if happening == "pause":
        repo("pause", *rng.choice([[name], [name, "--for", "3h"], ["--for", "2d"]]), now=earlier)
    elif happening == "lock":
        repo("lock", "--owner", "ann", "--target", "fix", "--ttl", "3h", now=earlier)
    elif happening in ("run", "limit"):
        lease = repo.check(name, "--manual", "--target", "fix", now=earlier)["lease"]
        if lease and happening == "limit":
            error = "You've hit your limit, resets 11:20pm (UTC)"
            repo("finish", name, "--lease", lease, "--error", error, now=earlier)


def assert_the_gate_agrees(repo, loop, now):
    present = dry_run(repo, loop.id, now)
    assert bool(present) == (loop.next_run == now), (loop, present)
    if present.reason not in ("ok", "not-due", "outside-window") and loop.next_run:
        assert loop.waits_for == present.reason, (loop, present)
    if loop.next_run is None:
        assert loop.why and not dry_run(repo, loop.id, now + 9 * DAY + HOUR), loop
        return
    then = dry_run(repo, loop.id, loop.next_run)
    assert then and then.mode == loop.next_mode, (loop, then)
    if "gets no late run" in (loop.why or ""):
        return  # it takes a real refusal to give the slot up, and a dry run is none
    # A call may serve a slot up to two minutes early.
    for sooner in (loop.next_run - 3 * MINUTE, (now + loop.next_run) / 2):
        if now < sooner < loop.next_run - 2 * MINUTE:
            assert not dry_run(repo, loop.id, sooner), (loop, iso(sooner))


@pytest.mark.slow
def test_it_agrees_with_the_gate_now_and_at_the_time_that_it_names(tmp_path):
    reasons = set()
    for seed in range(600 if LONG else 30):
        rng = random.Random(seed)
        repo = Repo(tmp_path / str(seed))
        repo.root.mkdir()
        repo.git("init", "-q")
        now = epoch(rng.choice(["14:02", "19:53", "23:44", "04:15"]))
        random_set(repo, rng, now)
        for loop in status(repo.open(iso(now))).loops:
            reasons.add(loop.waits_for)
            if loop.lease:
                assert dry_run(repo, loop.id, now).decision != "run"
            else:
                assert_the_gate_agrees(repo, loop, now)
    rows = "paused outside-window budget rate-limit breaker report-only collision main-red"
    assert reasons >= {*rows.split(), "cooldown", "dependency"}


def test_a_pause_that_ends_by_itself(repo):
    repo("pause", "--for", "3h")
    loop = shown(repo, "post-merge-cleanup", now="14:30")
    assert (loop["waits_for"], loop["paused_until"]) == ("paused", when("17:02"))
    assert loop["next_run"] == when("17:02") and "is on until 17:02" in text(repo)


def test_a_last_run_from_long_ago(repo):
    repo.log(entry("2025-01-05T09:00:00Z", outcome="fix-proposed"))
    repo.write("ci-sweeper-state.md", "")
    assert "fix-proposed at 05 Jan 2025 09:00" in text(repo)
    assert shown(repo)["waits_for"] == "no-scheduler"


def test_a_failure_has_its_cause_and_its_lease(repo):
    configure(repo, ci_sweeper={"command": "exit 7"})
    repo("run", "ci-sweeper", code=1)
    last = shown(repo)["last_result"]
    assert (last["outcome"], last["at"], last["lease"]) == ("failed", when("14:02"), 1)
    assert f"failed at 14:02 (lease 1): {last['error']}" in text(repo) and "7" in last["error"]


def test_a_loop_that_nothing_starts_is_not_called_due(repo):
    repo.write(".github/workflows/deps.yml", "run: loopstate run dependency-sweeper -- make\n")
    repo.cycle("pr-babysitter")
    configure(repo, daily_triage={})
    loops = repo.json("status")["loops"]
    assert [each["waits_for"] for each in loops] == [
        "no-command",
        None,
        None,
        "no-command",
        "no-scheduler",
    ]
    assert "nothing here starts it" in text(repo)
    repo.write(".claude/settings.json", '{"hooks": "loopstate hook claude-code"}')
    assert shown(repo)["waits_for"] is None


def test_a_scheduler_that_has_stopped(repo):
    configure(repo, ci_sweeper={})
    repo("tick")
    assert (shown(repo)["waits_for"], shown(repo)["next_run"]) == ("new", when("14:15"))
    repo("tick", now="14:15")
    assert shown(repo, now="14:31")["waits_for"] is None
    for now in ("14:45", "23:00"):
        assert "it fell due at 14:30 UTC, and nothing has started it" in text(repo, now=now)


def test_the_scheduler_waits_out_a_deferral_although_main_is_green(repo):
    configure(repo, dependency_sweeper={})
    repo.log(entry("06:00", "dependency-sweeper"))
    repo.write("ci-sweeper-state.md", "CI on main: red\n")
    repo("tick")
    assert shown(repo, "dependency-sweeper")["next_run"] is None
    assert "once main is green" in text(repo)
    repo.write("ci-sweeper-state.md", "CI on main: green\n")
    loop = shown(repo, "dependency-sweeper")
    assert (loop["waits_for"], loop["next_run"]) == ("retry", when("16:02"))
    assert repo.json("tick", now="16:01")["loops"] == []
    assert repo.json("tick", now="16:02")["loops"][0]["decision"] == "run"


def test_a_running_loop_and_one_that_awaits_its_turn(repo):
    ask = "loopstate status --json --now 2026-06-09T14:02:00Z > ../status.json"
    configure(repo, ci_sweeper={"command": ask}, pr_babysitter={})
    repo.log(entry("13:50", "pr-babysitter"))
    repo("run", "ci-sweeper")
    running, waiting = json.loads(repo.read("../status.json"))["loops"][:2]
    assert (running["lease"], running["next_run"]) == (1, when("14:15"))
    assert waiting["waits_for"] == "turn" and "ci-sweeper" in waiting["why"]


@pytest.mark.parametrize("name", ["LOOP.md", "ci-sweeper-state.md"])
def test_damage_stops_every_loop_and_is_explained_once(repo, name):
    repo.append(name, "\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n")
    repo("check", "ci-sweeper", "--dry-run", code=1)
    for loop in repo.json("status", code=0)["loops"]:
        assert (loop["waits_for"], loop["next_run"]) == ("damage", None) and name in loop["why"]
    assert text(repo).count("as for ci-sweeper") == 4


@pytest.mark.parametrize("width", [45, 80])
def test_it_fits_the_terminal(repo, width):
    repo.log(*[entry(f"13:5{n}", outcome="failed", error="boom " * 40) for n in range(3)])
    repo.lease("pr-babysitter", "--target", "#318")
    lines = repo("status", env={"COLUMNS": str(width)}).stdout.splitlines()
    assert max(map(len, lines)) <= width
    assert all(any(line.startswith(loop) for line in lines) for loop in LOOPS)
    assert any("`loopstate resume ci-sweeper`" in line for line in lines)


def test_a_file_in_the_place_of_an_agents_folder_is_no_hook(empty):
    empty.write("LOOP.md", "---\nloops: {weeder: {cadence: 1d}}\n---\n")
    empty.write(".codex", "")
    assert empty.json("status", code=0)["loops"][0]["waits_for"] == "no-command"


def test_the_overview_promises_no_run_while_the_log_stops_the_gate(repo):
    repo.append("loop-run-log.md", "\0\n")
    assert repo.json("check", code=1)["loops"] == []

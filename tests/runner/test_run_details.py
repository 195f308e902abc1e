"""Details of `run`, `tick`, `plan` and `status` on which a verdict or a stored line rests."""

from agent_output import lines, message
from harness import entry, epoch
from scheduled_loops import configure, ran

from loopstate.decide.situation import Refusal
from loopstate.model.clock import DAY
from loopstate.model.terms import Reason, Verdict
from loopstate.repository import views
from loopstate.runner.future import Future


def test_the_answer_has_the_tokens_that_the_command_reported(repo):
    command = ("sh", "-c", "loopstate finish --tokens 77 >&2")
    assert repo.json("run", "ci-sweeper", "--", *command)["tokens"] == 77


def test_a_commands_own_calls_are_not_dated_before_its_run(repo):
    shown = repo("run", "ci-sweeper", "--", "sh", "-c", "echo $LOOPSTATE_NOW").stdout
    assert epoch(shown.strip()) >= epoch("14:02")


def test_a_runs_own_reservation_does_not_count_against_it(repo):
    repo.settings("loops: {own: {daily_tokens: 100k}}")
    repo.write("../out", lines(message(1, 60_000)))
    repo("run", "own", "--tokens", "50k", "--", "sh", "-c", "cat ../out; sleep 1")
    assert [(e["outcome"], e["tokens_estimate"]) for e in repo.entries()] == [("success", 60_000)]


def test_a_setup_that_goes_well_is_followed_by_the_command(repo):
    repo.settings("setup: 'true'")
    repo.commit()
    repo("run", "ci-sweeper", "--worktree", "--", "sh", "-c", "exit 3", code=1)
    assert [(e["reason"], e["exit_code"]) for e in repo.entries()] == [("exit-code", 3)]


def test_tick_gives_a_loop_the_target_that_its_when_found(repo):
    configure(repo, ci_sweeper={"when": {"command": "echo 7"}})
    repo.commit()
    repo.log(entry("13:45"))
    repo("tick")
    assert ran(repo) == ["ci-sweeper"] and repo.entries()[-1]["acting_on"] == ["#7"]


def test_each_protected_file_that_changes_is_an_item_of_its_own(repo):
    for name in (".env", ".env", "payments/a"):
        script = f"mkdir -p payments; echo x >> {name}"
        repo("run", "ci-sweeper", "--manual", "--", "sh", "-c", script)
    assert [item["kind"] for item in repo.json("inbox")["items"]] == ["guard", "guard"]


def test_a_plan_gives_each_runs_mode_and_tokens(repo):
    repo.log(entry("08:00", "daily-triage", 700))
    events = [each for each in repo.json("plan")["events"] if each["loop"] == "daily-triage"]
    assert [(each["mode"], each["tokens"]) for each in events] == [("report-only", 700)]


def test_looking_ahead_ends_a_lease_when_it_runs_out(repo):
    repo.lease("ci-sweeper", "--target", "x", "--ttl", "10m")
    repo.lease("pr-babysitter", "--target", "y", "--ttl", "1h")
    future = Future(views.current(repo.open()))
    future.advance(epoch("14:13"))
    assert [lease.holder for lease in future.ledger.runs] == ["pr-babysitter"]
    future.advance(epoch("15:03"))
    assert future.ledger.runs == []


def test_midnight_may_let_a_loop_act_again_unless_it_is_l1(repo):
    future = Future(views.current(repo.open()))
    refusal = Refusal(Verdict.SKIP, Reason.REPORT_ONLY, "it may only report")
    loops = [future.policy.loop(name) for name in ("ci-sweeper", "daily-triage")]
    assert [future.may_end_at(loop, refusal) for loop in loops] == [epoch("00:00") + DAY, None]

"""One suite for both stores. `one` and `two` share a ledger and nothing else."""

from datetime import UTC, datetime

from harness import SLOW_ON_GIT, collect, until

from loopstate import Gate
from loopstate.repository import views


def lines(repo):
    repo("sync")
    return repo.json("log")["runs"]


def test_both_incidents(pair):
    one, two = pair
    one.lease("ci-sweeper", "--target", "fix/auth-token-refresh", "--target", "main")
    assert two.check("pr-babysitter", "--target", "#318", now="14:07")["blocked_by"] == [
        "ci-sweeper"
    ]
    assert two.verdict("dependency-sweeper") == "defer main-red"
    assert sorted(run["outcome"] for run in lines(one)) == ["deferred", "skipped"]


def test_an_expired_holder_leaves_its_successor_alone(pair):
    one, two = pair
    old = one.lease("ci-sweeper", "--target", "x", "--tokens", "10k")
    one.now = two.now = "15:05"
    new = two.lease("ci-sweeper", "--target", "x", "--tokens", "0")
    assert new > old
    one("renew", "ci-sweeper", "--lease", old, code=2)
    for _ in "12":
        one("finish", "ci-sweeper", "--lease", old, "--tokens", "30k", code=2)
    status = two.json("status")
    assert ([claim["lease"] for claim in status["claims"]], status["tokens_today"]) == (
        [new],
        30_000,
    )
    assert sorted(run["outcome"] for run in lines(two)) == ["superseded", "unreported"]
    assert [two.json("audit")[key] for key in ("runs", "tokens")] == [1, 30_000]


def test_slots_cooldown_and_the_aggregate(pair):
    one, two = pair
    one.cycle("pr-babysitter", "--tokens", "1.9M", target="x")
    assert two.verdict("pr-babysitter") == "skip not-due"
    assert two.verdict("ci-sweeper", "--target", "x") == "defer cooldown"
    assert two.verdict("ci-sweeper", "--tokens", "700k") == "skip budget"
    assert two.json("audit")["tokens"] == 1_900_000


def test_waits(pair):
    one, two = pair
    one("lock", "--owner", "a", "--paths", "src")
    waiter = two.start("lock", "--owner", "ci-sweeper", "--paths", "src/x", "--wait", "60s")
    until(lambda: one.json("locks")["waiting"])
    one("unlock", "--owner", "a")
    one("lock", "--owner", "b", "--paths", "src", code=2)
    assert collect(waiter).returncode == 0


@SLOW_ON_GIT
def test_pause_cancel_and_the_breaker(pair):
    one, two = pair
    one("pause")
    assert two.verdict("ci-sweeper") == "skip paused"
    one("resume")
    lease = two.lease("ci-sweeper", "--target", "x")
    one("cancel", "ci-sweeper")
    two("renew", "ci-sweeper", "--lease", lease, code=2)
    for _ in "123":
        one.cycle("pr-babysitter", "--error", "boom")
    assert two.verdict("pr-babysitter", "--manual") == "skip breaker"
    one("resume", "pr-babysitter")
    assert two.verdict("pr-babysitter", "--manual") == "run ok"


@SLOW_ON_GIT
def test_a_busy_days_spend_outlasts_the_ledgers_memory_of_runs(pair):
    one, two = pair
    gate = Gate(one.root, now=datetime(2026, 6, 9, 14, 2, tzinfo=UTC))
    for _ in range(20):
        with gate.run("ci-sweeper", manual=True) as run:
            run.tokens = 1000

    def spend():
        loop = two.json("status")["loops"][0]
        return loop["runs_today"], loop["tokens_today"]

    assert len(views.current(one.open()).past_runs) == 12 and spend() == (20, 20_000)
    two("sync")
    assert spend() == (20, 20_000)
    one.git("checkout", ".")
    assert spend() == (20, 20_000)

"""A run with several entries counts once, with the best of what each of them knows."""

import pytest
from harness import entry


@pytest.mark.parametrize(
    ("ours", "its", "counted"),
    [
        ("success", "failed", "failed"),
        ("no-op", "failed", "no-op"),
        ("success", "no-op", "success"),
        ("failed", "success", "failed"),
    ],
)
def test_only_an_admitted_failure_outranks_a_reported_success(repo, ours, its, counted):
    lease = repo.lease("ci-sweeper", now="14:00")
    repo.log(entry("14:01", outcome=its))
    repo("finish", "ci-sweeper", "--lease", lease, "--outcome", ours)
    assert repo.entries()[-1]["outcome"] == counted


def test_failures_that_an_agent_admits_after_finish_open_the_breaker(repo):
    for at in ("13:00", "13:20", "13:40"):
        repo.cycle("ci-sweeper", "--outcome", "success", now=at)
        repo.log(entry(f"{at}:30", outcome="failed", error="the tests fail"))
    assert repo.verdict("ci-sweeper") == "skip breaker"

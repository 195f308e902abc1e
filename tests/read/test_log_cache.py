"""The log's cached sums rest on the policy too, so a change of it must not find the old ones."""

import pytest
from harness import entry


@pytest.mark.parametrize(
    ("cap", "at"), [("daily_tokens", "09:00"), ("monthly_tokens", "2026-06-02T09:00:00Z")]
)
def test_a_new_alias_brings_its_spend_to_the_loop(repo, cap, at):
    repo.log(entry(at, "robot", 5000))
    repo.settings(f"loops: {{own: {{{cap}: 5k}}}}")
    assert repo.verdict("own", "--dry-run") == "run ok"
    repo.settings(f"loops: {{own: {{{cap}: 5k, aliases: [robot]}}}}")
    assert repo.verdict("own", "--dry-run") == "skip budget"


def test_a_new_loop_gets_the_spend_under_its_short_name(repo):
    repo.log(entry("09:00", "gardener", 5000))
    assert repo.verdict("ci-sweeper", "--dry-run") == "run ok"
    repo.settings("loops: {docs-gardener: {daily_tokens: 5k}}")
    assert repo.verdict("docs-gardener", "--dry-run") == "skip budget"

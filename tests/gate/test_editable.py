import pytest


@pytest.mark.parametrize(
    ("asked", "verdict"),
    {
        "docs/a.md": "run ok",
        "**/*.md": "run ok",
        "ci-sweeper-state.md": "run ok",
        "src/**": "skip outside-paths",
        "docs/**,src/a.py": "skip outside-paths",
    }.items(),
)
def test_a_request_must_touch_a_path_that_it_may_edit(repo, asked, verdict):
    repo.settings("may_edit: [docs/**]")
    assert repo.verdict("ci-sweeper", "--paths", asked, "--dry-run") == verdict

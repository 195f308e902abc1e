"""`may_edit` and a loop's own `max_files`, at each place that they bind."""

import pytest

SETTINGS = """\
may_edit: [docs/**, "*.txt"]
loops:
  pr-babysitter: {may_edit: [src/], max_files: 1}
  post-merge-cleanup: {may_edit: []}"""


@pytest.fixture
def limited(repo):
    repo.settings(SETTINGS)
    repo.commit({".gitignore": "*.cache\n", "src/a.py": ""})
    return repo


def reasons(repo, loop, paths):
    answer = repo.json("guard", "--loop", loop, "--paths", paths)
    return [each["reason"] for each in answer["violations"]]


def test_the_guard_refuses_all_but_those_paths_and_the_notes(limited):
    assert reasons(limited, "ci-sweeper", "docs/a/b.md,a.txt,ci-sweeper-state.md,STATE.md") == []
    assert reasons(limited, "ci-sweeper", "src/a.py,docs/../b.py") == ["outside-paths"] * 2
    assert reasons(limited, "ci-sweeper", "docs/.env") == ["denylist"]


def test_a_loops_own_values_replace_those_at_the_top(limited):
    assert reasons(limited, "pr-babysitter", "src/a.py") == []
    assert reasons(limited, "pr-babysitter", "docs/a.md") == ["outside-paths"]
    assert reasons(limited, "pr-babysitter", "src/a.py,src/b.py") == ["max-files"]
    assert reasons(limited, "post-merge-cleanup", "docs/a.md") == ["outside-paths"]


def test_a_link_leads_no_further(limited):
    (limited / "docs").mkdir()
    (limited / "docs/code").symlink_to("../src")
    assert reasons(limited, "ci-sweeper", "docs/code/a.py") == ["outside-paths"]


def test_an_exception_is_refused_and_not_dropped(repo):
    repo.settings("may_edit: [src/**, '!src/auth/**']")
    assert "under `denylist`" in repo("check", "ci-sweeper", code=1).stderr


def run(repo, script, *flags):
    return repo("run", "ci-sweeper", "--manual", *flags, "--", "sh", "-c", script, code=None)


def test_the_look_after_a_run_passes_over_what_git_ignores(limited):
    run(limited, "touch a.txt src/a.cache", "--worktree")
    assert limited.entries()[-1]["outcome"] != "failed"
    run(limited, "echo x > src/a.py", "--worktree")
    assert (limited.entries()[-1]["outcome"], limited.entries()[-1]["reason"]) == (
        "failed",
        "guard",
    )


def test_in_a_shared_checkout_the_inbox_is_told(limited):
    run(limited, "touch a.txt src/a.cache")
    assert limited.json("status")["inbox"] == []
    run(limited, "echo x > src/a.py")
    (item,) = limited.json("status")["inbox"]
    assert "src/a.py is outside" in item["text"]

"""`github: true`, with a stand-in for `gh`."""

import pytest

from loopstate.github import facts


def test_github_is_asked_only_when_loop_md_says_so(repo, gh):
    gh.main_is("failure")
    assert repo.json("status")["main_ci"] != "red" and gh.calls == []
    repo.settings("github: true")
    assert repo.json("status")["main_ci"] == "red"


def test_gh_is_not_started_for_a_repository_that_is_elsewhere(repo, gh):
    repo.settings("github: true")
    assert "no remote is on github.com" in repo("status").stderr and gh.calls == []


@pytest.mark.parametrize(
    ("script", "why"), [("exec sleep 60", "no answer"), ("echo '[1]'", "unknown shape")]
)
def test_a_silent_or_strange_gh_leaves_it_to_the_files(repo, gh, monkeypatch, script, why):
    repo.settings("github: true")
    gh.hosts_the_repository()
    gh.program("gh", script)
    monkeypatch.setattr(facts, "TIME_LIMIT", 0.2 if why == "no answer" else 30)
    repo.write("STATE.md", "main_ci: red")
    opened = repo.open()
    opened.ask_github()
    assert why in opened.warnings[0] and opened.project.main_ci.state == "red"

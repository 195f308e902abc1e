"""One number in two repositories."""

import pytest

from loopstate.model.claims import Claim, Link, Links, overlap
from loopstate.read.remotes import own_repositories
from loopstate.read.values.targets import target, written
from loopstate.repository import views

OURS = "https://example.com/acme/app/pull/530"
THEIRS = "https://example.com/acme/lib/pull/530"


@pytest.mark.parametrize(
    "text",
    [
        f"{OURS}/files#diff-1",
        "Acme/App#530",
        "https://example.com/group/acme/app/-/merge_requests/530",
        "https://example.com/projects/ACME/repos/app/pull-requests/530/overview",
        "https://api.example.com/repos/acme/app/issues/530",
    ],
)
def test_spellings(text):
    assert (
        [target(text)] == written(f"<{text}>" if ":" in text else text).targets == ["acme/app#530"]
    )


@pytest.mark.parametrize(
    ("url", "own"),
    [
        ("https://user@example.com:8443/Acme/App.git/", ["acme/app"]),
        ("git@example.com:acme/app.git", ["acme/app"]),
        ("ssh://git@example.com/scm/acme/app", ["acme/app"]),
        ("../acme/app", []),
        ("file:///srv/acme/app", []),
        ("host:app.git", []),
    ],
)
def test_which_repository_is_ours(empty, url, own):
    empty.git("init", "-q")
    empty.git("remote", "add", "origin", url)
    assert own_repositories(str(empty.root)) == own


@pytest.mark.parametrize(
    ("own", "first", "second", "collide"),
    [
        ([], "a/x#1", "a/y#1", False),
        ([], "a/x#1", "#1", True),
        ([], "a/x#1", "fix", True),
        (["a/x"], "a/x#1", "#1", True),
        (["a/x"], "a/x#1", "fix", True),
        (["a/x"], "a/y#1", "a/y#1", True),
        (["a/x"], "a/y#1", "#1", False),
        (["a/x"], "a/y#1", "fix", False),
        (["a/x", "a/y"], "a/y#1", "#1", True),
    ],
)
def test_which_collide(own, first, second, collide):
    links = Links([Link("#1", "fix")], own_repositories=lambda: own)
    one, other = Claim(targets=[first]), Claim(targets=[second])
    assert bool(overlap(one, other, links)) == bool(overlap(other, one, links)) == collide


def test_with_no_remote_a_bare_number_may_be_either(repo):
    repo.lease("ci-sweeper", "--target", OURS)
    assert repo.verdict("pr-babysitter", "--target", "#530") == "skip collision"
    assert repo.verdict("pr-babysitter", "--target", "acme/app#530") == "skip collision"
    assert repo.check("pr-babysitter", "--target", THEIRS)["decision"] == "run"


def test_a_cooldown_follows_the_number_through_the_log(repo):
    repo.cycle("pr-babysitter", "--outcome", "fix-proposed", target=OURS)
    assert repo.verdict("dependency-sweeper", "--target", "#530") == "defer cooldown"
    assert repo.check("dependency-sweeper", "--target", THEIRS)["decision"] == "run"


def test_our_own_url_is_the_bare_number(repo):
    repo.git("remote", "add", "origin", "git@example.com:acme/app.git")
    assert repo.json("lock", "--owner", "me", "--target", OURS)["targets"] == ["#530"]
    assert repo.verdict("ci-sweeper", "--target", "acme/app#530") == "defer collision"
    assert repo.check("ci-sweeper", "--target", THEIRS)["decision"] == "run"


@pytest.mark.parametrize(("claimed", "free"), [(OURS, THEIRS), (THEIRS, "#530")])
def test_a_written_claim_knows_its_repository(repo, claimed, free):
    repo.git("remote", "add", "origin", "git@example.com:acme/app.git")
    repo.write("ci-sweeper-state.md", f"acting_on: {claimed}\n")
    assert repo.verdict("pr-babysitter", "--target", claimed) == "skip collision"
    assert repo.check("pr-babysitter", "--target", free)["decision"] == "run"


@pytest.mark.parametrize("line", [f"acting_on: [#530]({OURS}) fix/a", f"- {OURS} on branch fix/a"])
def test_a_url_is_linked_with_its_branch(repo, line):
    repo.write("ci-sweeper-state.md", f"{line}\n")
    links = views.current(repo.open()).links
    assert "fix/a" in links.names("#530") and "#530" in links.names("fix/a")

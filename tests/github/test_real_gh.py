"""Main's CI and the open pull requests, through the real `gh` and a server on loopback."""

import pytest
from github_server import VIEWER, check_run, person, review
from harness import epoch
from real_gh import HOST, RealGh
from variants import slow_but

from loopstate.github import facts
from loopstate.github.address import NotOnGitHub, find_address
from loopstate.github.facts import Host
from loopstate.github.gh import Gh, NoAnswer


@pytest.fixture
def real_gh(repo, tmp_path, monkeypatch):
    repo.settings("github: true\ngithub_ignore: [nightly.yml]")
    repo.git("remote", "add", "origin", f"git@{HOST}:us/app.git")
    gh = RealGh(tmp_path / "gh", monkeypatch)
    yield gh
    gh.close()


@pytest.fixture
def hub(real_gh):
    return real_gh.server


@pytest.fixture
def ask(repo, monkeypatch):
    """Each call is some minutes after the last, unless it says otherwise."""
    monkeypatch.setattr(facts, "TIME_LIMIT", 120)  # a busy machine is not a silent GitHub
    times = [epoch("14:00")]

    def ask(question="main_ci", later=300):
        times.append(times[-1] + later)
        opened = repo.open()
        return getattr(Host(opened.site, opened.reader.cache, times[-1]), question)(opened.policy)

    return ask


def test_only_a_pass_or_a_failure_on_our_main_is_a_verdict(hub, ask):
    assert ask() == "unknown"
    hub.add_runs("Tests", None)
    assert ask() == "pending"
    hub.add_runs("Tests", "timed_out")
    hub.add_runs("Docs", "success")
    for conclusion in ("cancelled", "skipped", None):
        hub.add_runs("Tests", conclusion)
    hub.add_runs("Tests", "success", event="pull_request")  # from a fork's main
    hub.add_runs("Tests", "success", branch="feature")
    assert ask() == "red"
    hub.add_runs("Tests", "success", event="schedule")
    hub.add_runs("Tests", "failure", event="pull_request")
    hub.add_runs("Dependabot Updates", "failure", event="dynamic")
    hub.add_runs("Greeter", "failure", event="issues")
    hub.add_workflow("Off", state="disabled_manually")
    hub.add_workflow("Slow checks", path=".github/workflows/nightly.yml")
    for name in ("Off", "Slow checks", "CI Sweeper", "loopstate sync", "Deleted"):
        hub.add_runs(name, "failure")
    del hub.workflows["Deleted"]
    hub.requests.clear()
    assert ask() == "green" and len(hub.requests) == 2


def test_a_rerun_keeps_its_place_and_its_last_verdict(hub, ask):
    older = hub.add_runs("Tests", "success")
    newer = hub.add_runs("Tests", "failure", "cancelled", None)
    older["attempts"].append("success")
    assert ask() == "red"
    newer["attempts"][-1] = "success"
    older["attempts"].append("failure")
    assert ask() == "green"


@pytest.mark.parametrize(
    "noise",
    [
        {"name": "loopstate ci-sweeper", "conclusion": "success", "event": "schedule"},
        *slow_but(
            [],
            [
                {"name": "Tests", "conclusion": "cancelled", "event": "push"},
                {"name": "Tests", "conclusion": "success", "event": "pull_request"},
            ],
        ),
    ],
)
def test_no_number_of_other_runs_hides_a_red_main(hub, ask, noise):
    hub.add_runs("Tests", "success")
    red = hub.add_runs("Tests", "failure")
    hub.add_runs(noise["name"], noise["conclusion"], event=noise["event"], times=1200)
    hub.add_runs("Docs", "success")
    assert ask() == "red"
    red["attempts"].append("success")
    assert ask() == "green"


def test_workflows_that_never_run_on_main_are_asked_once(hub, ask):
    hub.add_runs("Tests", "success")
    for name in ("Labels", "Preview", "Release"):
        hub.add_workflow(name)

    def after_the_loops_runs(times):
        hub.add_runs("CI Sweeper", "success", event="schedule", times=times)
        hub.requests.clear()
        return ask(), len(hub.requests)

    assert after_the_loops_runs(200) == ("green", 6)
    assert after_the_loops_runs(5) == ("green", 3)
    hub.add_runs("Release", "failure", event="workflow_dispatch")
    assert after_the_loops_runs(200)[0] == "red"


def test_more_than_a_page_of_workflows_and_an_unusual_main(repo, hub, ask):
    repo.git("branch", "-m", "trunk")
    for number in range(130):
        hub.add_workflow(f"Job {number}")
    hub.add_runs("Job 129", "failure", branch="trunk")
    assert ask() == "red"
    repo.settings("main_branch: release/1.2")
    hub.add_runs("Job 129", "success", branch="release/1.2")
    assert ask() == "green"


def test_the_users_remotes_and_variables_change_nothing(repo, hub):
    repo.git("remote", "add", "upstream", f"git@{HOST}:them/app.git")
    hub.add_runs("Tests", "failure")
    hub.add_pull(7)
    hub.add_pull(8, isCrossRepository=True)
    env = {"CLICOLOR_FORCE": "1", "GH_FORCE_TTY": "80", "GH_REPO": "them/app", "GH_DEBUG": "api"}
    assert repo.verdict("dependency-sweeper", env=env) == "defer main-red"
    repo.lease("ci-sweeper", "--target", "feat/7", "--target", "feat/8", env=env)
    answers = [repo.verdict("pr-babysitter", "--target", n, env=env) for n in (7, 8)]
    assert answers == ["skip collision", "run ok"] and len(hub.requests) == 3


def test_which_repository_is_ours(repo, real_gh, monkeypatch):
    real_gh.program("ssh", 'test "$3" = work && echo hostname ssh.github.com')
    (real_gh.home / ".config/gh").mkdir(parents=True)
    (real_gh.home / ".config/gh/hosts.yml").write_text("git.corp.test:\n  user: me\n")
    repo.git("config", "url.https://github.com/.insteadOf", "hub:")
    repo.git("config", "url./srv/mirror/.insteadOf", "https://github.com/mirrored/")
    repo.git("remote", "add", "upstream", "https://github.com/them/app")

    def address(url):
        repo.git("remote", "set-url", "origin", url)
        return str(find_address(Gh(str(repo.root), 30), "origin"))

    for url in (
        "https://me:secret@GitHub.com/us/app.js.git/",
        "ssh://git@ssh.github.com:443/us/app.js",
        "git@github.com:us/app.js.git",
        "work:us/app.js",
        "hub:us/app.js",
    ):
        assert address(url) == "github.com/us/app.js"
    assert address("https://github.com/mirrored/app") == "github.com/mirrored/app"
    assert address("https://git.corp.test/us/app") == "git.corp.test/us/app"
    for url in ("https://gitlab.test/us/app", "../us/app"):
        with pytest.raises(NotOnGitHub):
            address(url)
    repo.git("remote", "add", "second", "https://github.com/us/second")
    assert address("../us/app") == "github.com/us/second"
    monkeypatch.setenv("GH_REPO", "us/named")
    assert address("../us/app") == f"{HOST}/us/named" and not real_gh.server.requests


@pytest.mark.parametrize("question", ["main_ci", "open_pull_requests"])
def test_an_error_is_no_answer_and_a_rate_limit_is_left_alone(hub, ask, question):
    for fault, why in [
        ((200, ""), "not JSON|exited with 1"),
        ((200, '{"errors": [{"message": "Something went wrong"}]}'), "unknown shape|exited with 1"),
        ((401, '{"message": "Bad credentials"}'), "gh auth login"),
        ((403, '{"message": "Resource not accessible by integration"}'), "token may not"),
        ((502, '{"message": "Server Error"}'), "HTTP 502"),
        ((403, '{"message": "API rate limit exceeded for user ID 1."}'), "rate limit"),
    ]:
        hub.fault = fault
        with pytest.raises(NoAnswer, match=why):
            ask(question)
    hub.fault = None
    hub.requests.clear()
    with pytest.raises(NoAnswer, match="rate limit"):
        ask(question, later=30)
    assert not hub.requests and ask(question) in ("unknown", [])


def test_pull_requests_come_in_pages_and_with_their_newest_checks(hub, ask):
    for number in range(1, 131):
        hub.add_pull(number)
    status = {"__typename": "StatusContext", "context": "deploy", "state": "ERROR"}
    hub.add_pull(1, [check_run("unit", "SUCCESS", 2), check_run("unit", "CANCELLED", 1)])
    hub.add_pull(2, [check_run("unit", None), check_run("unit", "FAILURE", 1)])
    hub.add_pull(3, [check_run("unit", "FAILURE"), check_run("lint", "SKIPPED"), status])
    hub.add_pull(4, [check_run("run", None, workflow="loopstate pr-babysitter")])
    pulls = {pull.number: pull for pull in ask("open_pull_requests")}
    assert (len(pulls), len(hub.requests)) == (130, 2 + 7)
    assert [pulls[n].checks for n in (1, 2, 3, 4)] == ["green", "pending", "red", "unknown"]
    assert pulls[3].failed_checks == ["deploy", "unit"]


@pytest.fixture
def turn(repo, hub):
    bot = "{when: open-prs, command: [git, --version]}"
    repo.settings(f"trusted_authors: ['@Grace']\nloops: {{bot: {bot}}}")

    def turn():
        answer = repo.json("run", "bot")
        return answer["target"] or answer["reason"]

    return turn


def test_drafts_strangers_forks_and_our_own_pull_requests_are_no_work(hub, turn):
    hub.add_pull(1, isDraft=True)
    hub.add_pull(2, isCrossRepository=True)
    hub.add_pull(3, isCrossRepository=True, author=None)
    hub.add_pull(4, headRefName="loop/records")
    hub.add_pull(5, isCrossRepository=True, isDraft=True, author=person("grace"))
    assert turn() == "no-work" and len(hub.requests) == 1
    hub.add_pull(5, isCrossRepository=True, author=person("grace"))
    hub.add_pull(1)
    assert [turn(), turn(), turn()] == ["#1", "#5", "no-work"]


def test_only_the_teams_reviews_are_news(hub, turn):
    reviews = hub.add_pull(7, [check_run("unit", "SUCCESS")])["reviews"]["nodes"]
    assert turn() == "#7"
    reviews += [review("a", "eve", "CONTRIBUTOR"), review("b", None, "NONE"), review("c", VIEWER)]
    assert turn() == "no-work"
    for new in (review("d", role="COLLABORATOR"), review("e", "grace", "NONE")):
        reviews.append(new)
        assert [turn(), turn()] == ["#7", "no-work"]

"""`when` and `--pick`, through real processes and real repositories."""

import json

import pytest
from harness import SLOW_ON_GIT, Repo, alive, collect, entry, until
from scheduled_loops import MARK, configure, ran
from stand_in_gh import pull
from variants import rest_slow

from loopstate import Gate

ASKED = "echo asked >> ../asked"
COMMIT = "date +%N > made && git add made && git commit -qm Made"


def watching(repo, when, **more):
    """The loop `bot` has no cadence, so that it is always due."""
    repo.settings("loops: " + json.dumps({"bot": {"when": when} | more}))


def turn(repo, *ending, asking=()):
    """Ask, and finish a run. Returns its target, `run` if it has none, or the refusal's reason."""
    answer = repo.check("bot", *asking)
    if answer["decision"] != "run":
        return answer["reason"]
    repo("finish", "bot", "--lease", answer["lease"], *ending)
    return answer["target"] or "run"


def turns(repo, count, *ending, asking=()):
    return [turn(repo, *ending, asking=asking) for _ in range(count)]


def open_items(repo):
    return [line for line in repo.read("STATE.md").splitlines() if line.startswith("- [ ]")]


def test_no_work_is_one_line_and_serves_the_slot(repo):
    configure(repo, ci_sweeper={"when": {"command": f"{ASKED}; exit 1"}})
    repo.log(entry("13:45"))
    for at in ("14:00", "14:01"):
        repo("tick", now=at)
    (line,) = repo.entries()[1:]
    assert (line["outcome"], line["reason"], line["tokens_estimate"]) == ("skipped", "no-work", 0)
    assert "slot had no work" in repo("check", "ci-sweeper", code=2).stdout
    assert (ran(repo), repo.read("../asked")) == ([], "asked\n")
    assert repo.verdict("ci-sweeper", "--manual") == "run ok"


def test_only_a_real_request_that_could_run_starts_the_command(repo):
    watching(repo, {"command": ASKED}, cadence="1h")
    assert "if its `when` finds work" in repo("check", "bot", "--dry-run").stdout
    for command in ("check", "status", "plan", "lint", "explain", "audit"):
        repo(command, code=None)
    repo("pause")
    assert repo.verdict("bot") == "skip paused" and not (repo / "../asked").exists()


def test_one_run_serves_new_commits_and_a_fingerprint_with_no_target(repo):
    watching(repo, ["new-commits", {"command": "cat ../offers"}])
    for day in ("monday", "tuesday"):
        repo.write("../offers", f"\t{day}\n")
        repo.commit({"a.py": day})
        assert turns(repo, 2) == ["run", "no-work"]
    repo.write("../offers", "\twednesday\n")
    assert turns(repo, 2) == ["run", "no-work"]


def test_the_command_is_mains(repo):
    watching(repo, {"command": "exit 1"})
    repo.commit()
    repo.git("checkout", "-qb", "other")
    watching(repo, {"command": ASKED})
    assert turn(repo) == "no-work" and not (repo / "../asked").exists()


def test_a_pause_that_is_typed_during_the_preflight_holds(repo):
    watching(repo, {"command": "echo 'loop-pause-all: true' > STATE.md"})
    assert turn(repo) == "paused"


@SLOW_ON_GIT
def test_fingerprints_are_shared_and_a_failed_run_leaves_its_work(pair, tmp_path):
    one, two = pair
    offers = tmp_path / "offers"
    settings = "loops: " + json.dumps({"bot": {"when": {"command": f"cat {offers}"}}})
    for place in pair:
        place.write("LOOP.md", f"---\n{settings}\n{'store: git' * (one.root.name == 'one')}\n---\n")
    offers.write_text("7\ta\n8\ta\n")
    assert turn(one, "--error", "it broke") == "#7"
    assert [turn(two), turn(one), turn(two)] == ["#8", "#7", "no-work"]
    offers.write_text("7\ta\n8\tb\n")
    assert [turn(one), turn(two)] == ["#8", "no-work"]


def test_picks_take_turns_and_pass_over_what_is_held(repo):
    watching(repo, [])
    repo.lease("ci-sweeper", "--target", "#2")
    assert turns(repo, 4, asking=["--pick", "1", "2", "3"]) == ["#1", "#3", "#1", "#3"]
    assert turn(repo, asking=["--pick", "2"]) == "collision"
    assert "not a target" in repo("check", "bot", "--pick", "", code=1).stderr


def test_output_is_data(repo):
    target = "$(touch${IFS}owned);`x`<b>"
    repo.write("../offers", f"{target}\tAPI_KEY=hush\n")
    watching(repo, {"command": "cat ../offers"}, command='printf %s "$LOOPSTATE_TARGET" > ../got')
    assert repo.json("run", "bot")["target"] == repo.read("../got") == target
    assert not (repo / "owned").exists() and "<b>" not in repo.read("loop-run-log.md")
    assert not any(b"hush" in data for data in repo.snapshot().values())


@pytest.mark.parametrize(
    ("command", "why"),
    rest_slow(
        [
            ("echo hush >&2; exit 7", "exited with 7"),
            (["no-such-program"], "did not start"),
            ("echo $$ >> ../pids; exec sleep 300", "no answer within 0.3s"),
            ("yes", "over 1 MiB"),
            ("seq 1001", "over 1,000 candidates"),
            (r"printf 'hush\033[2J'", "neither TARGET"),
        ],
        quick=2,
    ),
)
def test_a_broken_preflight_lets_the_loop_run_and_is_told_once(repo, command, why):
    watching(repo, {"command": command}, timeout="0.3s" if "sleep" in command else "1m")
    before = open_items(repo)
    repo.write("../pids", "")  # on a busy machine, its time may be up before it has written
    assert turns(repo, 2) == ["run", "run"]
    (item,) = set(open_items(repo)) - set(before)
    assert why in item and "hush" not in item + repo.read("loop-run-log.md")
    assert not any(alive(pid) for pid in repo.read("../pids").split())
    watching(repo, {"command": "exit 1"})
    assert turn(repo) == "no-work" and open_items(repo) == before


def test_any_condition_of_a_list_is_work_and_one_run_serves_them_all(repo):
    watching(repo, ["new-commits", {"changed": ["src/**"]}, {"command": "test -e ../work"}])
    assert turns(repo, 2) == ["run", "no-work"]
    repo.write("../work", "")
    assert turn(repo) == "run"


def test_the_api_asks_too(repo):
    watching(repo, {"command": "echo 12"})
    assert Gate(repo.root).check("bot").target == "#12"


def test_the_log_and_state_files_are_no_new_commits(repo):
    watching(repo, "new-commits")
    repo.commit()
    assert turn(repo) == "run"
    notes = ("STATE.md", "bot-state.md", "post_merge_state.md", "loops/ci-sweeper-state.md")
    repo.git("rm", "-q", "--ignore-unmatch", "ci-sweeper-state.md")
    repo.commit(dict.fromkeys(notes, "# Notes\n"))
    assert turn(repo) == "no-work"
    repo.commit({"docs/redux-state.md": "# A page\n"})
    lease = repo.check("bot")["lease"]
    repo.commit({"src/a.py": "during the run"})
    repo("finish", "bot", "--lease", lease)
    assert turns(repo, 2) == ["run", "no-work"]


def test_only_the_named_paths_on_main_count(repo):
    watching(repo, {"changed": ["**/package.json", "deps"]})
    repo.commit()
    assert turn(repo) == "run"
    repo.commit({"src/a.py": ""})
    repo.worktree("other").commit({"package.json": "{}"})
    assert turn(repo) == "no-work"
    repo.commit({"deps/a.txt": ""})
    assert turns(repo, 2) == ["run", "no-work"]


def test_main_moves_on_the_remote_alone(repo, tmp_path):
    watching(repo, "new-commits")
    repo.commit()
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    repo.git("remote", "add", "origin", tmp_path / "remote.git")
    repo.git("clone", "-q", "../remote.git", "../other")
    other = Repo(tmp_path / "other")
    assert turn(repo) == "run"
    other.commit({"a.py": ""})
    other.git("push", "-q")
    assert turns(repo, 2) == ["run", "no-work"]
    repo.commit()  # of the log, so that the two have parted
    assert turn(repo) == "no-work"
    repo.git("pull", "-q", "--rebase", "--autostash", "origin", "main")
    assert turn(repo) == "no-work"
    repo.git("remote", "set-url", "origin", tmp_path / "gone.git")
    assert turn(repo) == "run" and "main cannot be read" in repo.read("STATE.md")


def test_a_loop_that_always_commits_comes_to_rest_and_still_wakes(repo):
    watching(repo, "new-commits", command=COMMIT)
    repo.commit()
    assert [repo.json("run", "bot")["reason"] for _ in range(3)] == ["ok", "ok", "no-work"]
    repo.commit({"src/a.py": ""})
    assert repo.json("run", "bot")["reason"] == "ok"


def test_what_another_commits_during_an_echo_is_not_lost(repo):
    other = "git -C ../other rebase -q main && date +%N > ../other/b && git -C ../other add b"
    other += " && git -C ../other commit -qm B && git merge -q --ff-only other"
    watching(repo, "new-commits", command=COMMIT)
    repo.commit()
    repo.worktree("other")
    repo("run", "bot")
    repo("run", "bot", "--", "sh", "-c", f"{COMMIT} && {other}")
    assert turns(repo, 2) == ["run", "no-work"]


def test_a_run_that_never_reports_gets_its_work_once_more(repo):
    watching(repo, "new-commits", cadence="10m")
    answers = [repo.verdict("bot", now=at) for at in ("14:00", "14:10", "14:20")]
    assert answers == ["run ok", "run ok", "skip no-work"]


@pytest.mark.parametrize(
    ("written", "live", "expected"),
    [
        ("red", None, "run"),
        ("green", None, "no-work"),
        ("green", "failure", "run"),
        ("red", "success", "no-work"),
    ],
)
def test_main_red_goes_by_github_and_then_by_the_files(repo, gh, written, live, expected):
    watching(repo, "main-red")
    repo.write("STATE.md", f"main_ci: {written}\n")
    if live:
        gh.main_is(live)
    assert turn(repo) == expected and open_items(repo) == []


def test_an_old_green_does_not_hide_that_gh_fails(repo, gh):
    watching(repo, "main-red")
    repo.write("STATE.md", "main_ci: green\n")
    repo.git("remote", "add", "origin", "git@github.localhost:us/app.git")
    assert turn(repo) == "run" and len(open_items(repo)) == 1


@pytest.mark.parametrize(("github", "state"), [("true", "main_ci: green\n"), ("false", "")])
def test_main_red_cannot_tell(repo, gh, github, state):
    repo.settings(f"github: {github}\nloops: {{bot: {{when: main-red}}}}")
    repo.write("STATE.md", state)
    gh.hosts_the_repository()
    assert turn(repo) == "run" and len(open_items(repo)) == 1
    assert bool(gh.calls) == (github == "true")


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (pull(7, head="b"), "#7"),
        (pull(7, checks=["FAILURE"]), "#7"),
        (pull(7, reviews=["COMMENTED"]), "#7"),
        (pull(7, checks=["SUCCESS", "SKIPPED"], title="Renamed"), "no-work"),
    ],
)
def test_what_makes_a_pull_request_work(repo, gh, changed, expected):
    watching(repo, "open-prs")
    gh.has_pulls(pull(7))
    assert turn(repo) == "#7"
    gh.has_pulls(changed)
    assert turn(repo) == expected


def test_a_pull_request_is_held_with_its_branch_unless_that_is_a_forks(repo, gh):
    repo.settings("trusted_authors: [ada]\nloops: {bot: {when: open-prs}}")
    gh.has_pulls(pull(9), pull(8, isCrossRepository=True), pull(7))
    repo.lease("ci-sweeper", "--target", "feat/7", "--target", "feat/8")
    assert turn(repo) == "#8"
    assert repo.check("bot")["target"] == "#9"
    assert repo.verdict("pr-babysitter", "--target", "feat/9") == "defer collision"


def test_its_own_push_waits_for_the_checks_and_does_not_wake_it_for_ever(repo, gh):
    watching(repo, "open-prs", command=COMMIT)

    def reason_with(checks):
        gh.has_pulls(pull(7, head=repo.git("rev-parse", "HEAD"), checks=[checks]))
        return repo.json("run", "bot")["reason"]

    answers = [reason_with(each) for each in ("FAILURE", "", "SUCCESS", "SUCCESS", "FAILURE")]
    assert answers == ["ok", "no-work", "ok", "no-work", "ok"]


def test_loops_that_are_due_together_share_one_answer(repo, gh):
    loop = {"when": "open-prs", "cadence": "10m", "level": "L1"}
    configure(repo, one=loop, two=loop)
    gh.has_pulls(pull(7))
    answers = repo.json("tick", now="14:00", env={"LOOPSTATE_NO_CACHE": "1"})["loops"]
    assert [each["target"] for each in answers] == ["#7", "#7"] and gh.calls == ["pr", "api"]
    assert [repo.verdict(name, now="14:10") for name in ("one", "two")] == ["skip no-work"] * 2
    assert gh.calls == ["pr", "api"] * 2


def test_a_tick_with_nothing_due_leaves_github_alone(repo, gh):
    repo.settings(f"github: true\nloops: {{ci-sweeper: {{command: '{MARK}'}}}}")
    repo("tick")
    assert gh.calls == []


def test_a_loop_that_waits_for_the_checkout_keeps_its_work_and_its_slot(repo):
    configure(repo, ci_sweeper={}, pr_babysitter={"when": {"command": r"printf '7\ta'"}})
    result = repo("tick", now="14:00")
    assert "they take turns" in result.stdout and ran(repo) == ["ci-sweeper", "pr-babysitter"]
    assert [each["acting_on"] for each in repo.entries()] == [[], ["#7"]]


def test_a_resting_candidate_does_not_keep_the_scheduler_from_a_new_one(repo):
    configure(repo, pr_babysitter={"when": {"command": "cat ../offers"}})
    repo.cycle("ci-sweeper", target="7", now="13:55")
    repo.write("../offers", "7\n")
    assert repo.json("tick", now="14:00")["loops"][0]["reason"] == "cooldown"
    repo.write("../offers", "7\n8\n")
    assert repo.json("tick", now="14:01")["loops"][0]["target"] == "#8"


def test_no_work_upstream_lets_a_dependent_loop_run(repo):
    repo.settings("loops: {bot: {when: {command: 'false'}}, later: {after: [bot]}}")
    assert repo.verdict("later") == "defer dependency"
    assert turn(repo) == "no-work"
    repo.cycle("later", now="14:03")
    assert repo.verdict("later", now="14:04") == "defer dependency"


def test_commits_in_a_reporting_loops_checkout_are_never_its_own(repo):
    watching(repo, "new-commits", level="L1", command=COMMIT)
    assert [repo.json("run", "bot")["reason"] for _ in range(3)] == ["ok"] * 3


@pytest.mark.slow
def test_what_a_run_lands_from_its_worktree_is_its_own(repo):
    watching(repo, "new-commits", worktree=True, command=f"{COMMIT} && loopstate land")
    repo.commit()
    answers = [repo.json("run", "bot", code=code)["reason"] for code in (0, 0, 2)]
    assert answers == ["ok", "ok", "no-work"]


@pytest.mark.slow
def test_the_daemon_asks_once_a_slot_and_wakes_for_work(repo):
    repo.now = None
    configure(repo, fast={"cadence": "1s", "when": {"command": f"{ASKED}; test -e ../work"}})
    daemon = repo.start("daemon")
    until(lambda: len(repo.entries()) >= 2)
    assert ran(repo) == []
    repo.write("../work", "")
    until(lambda: ran(repo))
    daemon.terminate()
    assert collect(daemon).returncode == 0
    stopped_while_asking = 1
    assert len(repo.read("../asked").split()) <= len(repo.entries()) + stopped_while_asking


@pytest.mark.parametrize(("when", "warns"), [([], True), ("new-commits", False)])
def test_more_slots_than_runs_is_no_finding_for_a_loop_with_a_when(repo, when, warns):
    watching(repo, when, cadence="10m", max_runs_per_day=5)
    assert ("cadence-over-cap" in repo("lint", code=None).stdout) == warns

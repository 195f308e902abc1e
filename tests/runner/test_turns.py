"""Acting loops that share a checkout take turns."""

from harness import collect, entry, until
from scheduled_loops import configure, ran

ALONE = "mkdir ../busy && sleep 0.2 && echo $LOOPSTATE_LOOP >> ../ran && rmdir ../busy"
UNTIL_GO = "touch ../up; until [ -e ../go ]; do sleep 0.05; done"


def test_one_tick_runs_them_one_after_another_by_priority(repo):
    alone = {"command": ALONE}
    configure(repo, dependency_sweeper=alone, pr_babysitter=alone, ci_sweeper=alone)
    result = repo("tick", now="12:00")
    assert ran(repo) == ["ci-sweeper", "pr-babysitter", "dependency-sweeper"]
    assert result.stdout.count("take turns") == 2
    assert [each["outcome"] for each in repo.entries()] == ["success"] * 3


def test_a_loop_that_awaits_another_ticks_run_is_left_to_a_later_tick(repo):
    configure(repo, ci_sweeper={"command": UNTIL_GO}, pr_babysitter={"cadence": "10m at :02"})
    first = repo.start("tick", now="12:00")
    until((repo / "../up").exists)
    assert "take turns" in repo("tick", now="12:02").stdout and ran(repo) == []
    repo.write("../go", "")
    collect(first)
    repo("tick", now="12:03")
    assert ran(repo) == ["pr-babysitter"]


def test_the_daemon_starts_the_next_when_one_ends(repo):
    configure(repo, ci_sweeper={"command": ALONE}, pr_babysitter={"command": ALONE})
    repo.log(entry("13:45"), entry("13:45", "pr-babysitter"))
    daemon = repo.start("daemon")
    until(lambda: len(ran(repo)) >= 2)
    daemon.terminate()
    collect(daemon)
    assert ran(repo) == ["ci-sweeper", "pr-babysitter"]
    assert "failed" not in {each["outcome"] for each in repo.entries()}


def test_loops_with_worktrees_run_side_by_side_after_their_setup(repo):
    both = f"{repo.root.parent}/ci-sweeper -a -e {repo.root.parent}/pr-babysitter"
    meet = f"cp ready {repo.root.parent}/$LOOPSTATE_LOOP; until [ -e {both} ]; do sleep 0.05; done"
    apart = {"worktree": True, "command": meet, "timeout": "100s"}
    configure(repo, ci_sweeper=apart, pr_babysitter=apart | {"setup": "echo own > ready"})
    repo.write(
        "LOOP.md", repo.read("LOOP.md").replace("---\n", "---\nsetup: echo all > ready\n", 1)
    )
    repo("tick", now="12:00")
    assert [repo.read(f"../{name}") for name in ("ci-sweeper", "pr-babysitter")] == [
        "all\n",
        "own\n",
    ]


def test_a_failed_setup_starts_no_agent(repo):
    configure(repo, ci_sweeper={"worktree": True, "setup": "exit 3", "command": "echo started"})
    assert repo("run", "ci-sweeper", code=1).stdout == ""
    (line,) = repo.entries()
    assert (line["outcome"], line["reason"], line["tokens_estimate"]) == ("failed", "setup", 0)


def test_plan_knows_of_turns(repo):
    events = repo.json("plan", "--for", "5m", now="12:00")["events"]
    starts = {event["loop"]: event["at"][11:16] for event in events if event["decision"] == "run"}
    assert starts["ci-sweeper"] == "12:00" and starts["pr-babysitter"] == "12:01"


def test_a_deferral_is_retried_alike_with_and_without_the_cache(repo):
    configure(repo, dependency_sweeper={"active_hours": "Mon-Fri 08:00-20:00"})
    repo.write("STATE.md", "main_ci: red\n")
    repo("tick", now="12:00")
    repo.write("STATE.md", "main_ci: green\n")
    for env in ({}, {"LOOPSTATE_NO_CACHE": "1"}):
        repo("tick", now="13:00", env=env)
    assert ran(repo) == []

import pytest
from harness import SLOW_ON_GIT, collect, entry, until
from scheduled_loops import configure, ran
from variants import slow

from loopstate.inbox import listing, review
from loopstate.model.results import as_json
from loopstate.repository import commit

HEADING = "# Loop state\n\n## Human Inbox\n"
CONFLICT = "<<<<<<< a\n=======\n>>>>>>> b\n"


def items(repo, now=None):
    return as_json(listing.listing(repo.open(now)))["items"]


def kinds(repo, **options):
    return [item["kind"] for item in items(repo, **options)]


def open_the_breaker(repo, loop="ci-sweeper", hour=10):
    for minute in range(3):
        repo.cycle(loop, "--error", "boom", now=f"{hour}:0{minute}")


@pytest.fixture
def repo(repo):
    """With no `Last run`, no loop of the scenario has been heard from."""
    repo.commit(dict.fromkeys(("ci-sweeper-state.md", "pr-babysitter-state.md"), "# State\n"))
    repo.commit({"STATE.md": HEADING})
    repo.now = "10:05"
    return repo


def test_an_item_is_listed_once_survives_a_rewrite_and_closes_with_its_cause(repo):
    open_the_breaker(repo)
    (item,) = items(repo)
    assert (item["kind"], item["since"]) == ("breaker", "2026-06-09T10:02:00Z")
    assert "log --show" not in item["step"] and "resume ci-sweeper" in item["step"]
    assert "3m old" in repo("inbox").stdout and repo.json("status")["inbox"] == [item]
    assert repo.json("inbox", code=0)["items"] == [item]
    repo.write("STATE.md", "# Rewritten\n")
    assert [each["id"] for each in items(repo)] == [item["id"]]
    repo("tick")
    assert repo.read("STATE.md").count(item["id"]) == 1
    stale_copy = repo.read("STATE.md")
    repo("resume", "ci-sweeper")
    assert items(repo) == [] and "- [x]" in repo.read("STATE.md")
    repo.write("STATE.md", stale_copy)
    assert items(repo) == []
    open_the_breaker(repo, hour=11)
    (again,) = items(repo, now="11:05")
    assert again["id"] != item["id"] and item["id"] not in repo.read("STATE.md")


@pytest.mark.parametrize("ticked", [slow("- [x]"), "* [X]"])
def test_a_ticked_box_closes_it_for_as_long_as_its_cause_lasts(repo, ticked):
    open_the_breaker(repo)
    saved = repo.read("STATE.md").replace("- [ ]", ticked).replace("\n", "\r\n")
    repo.write("STATE.md", "\ufeff" + saved)
    assert items(repo) == []
    assert repo.verdict("ci-sweeper", "--manual") == "skip breaker"
    repo.git("checkout", "STATE.md")
    assert repo.verdict("ci-sweeper", "--manual") == "skip breaker" and items(repo) == []


@SLOW_ON_GIT
def test_add_and_done(pair):
    one, two = pair
    text = "Pause <b>? acting_on: #318 (loopstate: note 12345678) @all"
    added = one.json("inbox", "add", text, env={"LOOPSTATE_LOOP": "ci-sweeper"})
    one("inbox", "add", text.upper())
    (item,) = [each for each in items(two) if each["kind"] == "note"]
    assert item["id"] == added["id"] and one.json("status")["claims"] == []
    two("inbox", "done", item["id"], env={"LOOPSTATE_LOOP": "ci-sweeper"}, code=2)
    assert "no open item" in two("inbox", "done", "nothing", code=1).stderr
    two("inbox", "done", item["id"][:6])
    assert "note" not in kinds(one)
    assert one.json("inbox", "add", text)["id"] != item["id"]


def test_a_written_line_keeps_its_age_and_lasts_as_long_as_the_line(repo):
    repo.write("STATE.md", HEADING + "- #12 has waited 3 days\n- Choose a licence\n")
    repo("tick")
    repo.write("STATE.md", HEADING + "- [ ] **#12** has waited 4 days\n- Choose a licence\n")
    waited, licence = items(repo, now="12:00")
    assert waited["since"] == "2026-06-09T10:05:00Z" and "4 days" in waited["text"]
    repo("inbox", "done", licence["id"])
    assert "- [x] Choose a licence" in repo.read("STATE.md")
    repo.git("stash")
    repo("tick")
    assert [item["id"] for item in items(repo)] == [waited["id"]]
    repo.git("stash", "pop")
    repo("tick")
    assert [item["id"] for item in items(repo)] == [waited["id"]]
    assert repo.read("STATE.md").count("has waited") == 1


NOTE = "- Rotate the **key**\n"
RUN_AGAIN = HEADING.replace("\n\n", "\n\nLast run: today\n\n")


def write(repo):
    """A call that writes, as any decision does."""
    commit.update(repo.open(), lambda transaction: None)
    return [item.text for item in listing.listing(repo.open()).items]


def edit(repo, text):
    """By hand, and later than git's last write, however coarse the file system's clock."""
    until(lambda: repo.write("STATE.md", text) or is_newer(repo / "STATE.md", repo / ".git/index"))


def is_newer(one, other):
    return one.stat().st_ctime_ns > other.stat().st_ctime_ns


@pytest.mark.parametrize(
    "loss",
    [
        "# Rewritten\n",
        RUN_AGAIN,
        ("reset", "-q", "--hard"),
        ("restore", "STATE.md"),
        ("rm", "-qf", "STATE.md"),
    ],
)
def test_a_written_line_that_is_lost_keeps_its_item_for_five_weeks(repo, loss):
    edit(repo, HEADING + NOTE)
    for _ in range(2):
        assert len(write(repo)) == 1
        if isinstance(loss, str):
            edit(repo, loss)
        else:
            repo.git(*loss)
        assert len(write(repo)) == 1
        repo.git("reset", "-q", "--hard")
        edit(repo, HEADING + NOTE)
    write(repo)
    edit(repo, "# Rewritten\n")
    write(repo)
    repo.now = "2026-07-14T10:00:00Z"
    assert len(write(repo)) == 1
    repo.now = "2026-07-14T10:10:00Z"
    assert write(repo) == []


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(
    "after",
    [HEADING, HEADING + "\r\n- (none)\r\n", RUN_AGAIN + "* [X] rotate the key (done)\n"],
    ids=["deleted", "replaced", "ticked"],
)
def test_a_written_line_that_is_removed_on_purpose_closes(repo, after, is_committed):
    edit(repo, HEADING + NOTE)
    if is_committed:
        repo.commit()
    assert len(write(repo)) == 1
    edit(repo, after)
    if is_committed:
        repo.commit()
    assert write(repo) == []


def test_git_neither_closes_nor_reopens_a_committed_line(repo):
    repo.git("branch", "older")
    repo.commit({"STATE.md": HEADING + NOTE})
    for branch in ("main", "older", "main"):
        repo.git("switch", "-q", branch)
        assert len(write(repo)) == 1 and repo.git("status", "--porcelain") == ""
    edit(repo, HEADING + NOTE.replace("-", "- [x]"))
    assert write(repo) == []
    repo.git("reset", "-q", "--hard")
    assert write(repo) == []


def test_a_line_that_its_agent_prunes_is_gone_and_is_news_if_it_comes_again(repo):
    other = "- Choose a licence\n"
    edit(repo, HEADING + NOTE + other)
    write(repo)
    first = {item["id"] for item in items(repo)}
    edit(repo, HEADING + other)
    assert write(repo) == ["Choose a licence"]
    repo.now = "2026-06-11T10:05:00Z"
    edit(repo, HEADING + NOTE + other)
    assert len({item["id"] for item in items(repo)} - first) == 1


def test_a_line_in_a_worktree_arrives_and_is_shown_once_after_the_merge(repo):
    tree = repo.worktree("work")
    lease = tree.lease("ci-sweeper")
    tree.commit({"ci-sweeper-state.md": "## Human Inbox\n- Rotate the key\n"})
    tree("finish", "ci-sweeper", "--lease", lease, "--outcome", "escalated")
    (item,) = items(repo)
    assert item["text"] == "Rotate the key" and "Rotate" in repo.read("STATE.md")
    repo.git("merge", "work")
    repo("tick")
    assert "Rotate" not in repo.read("STATE.md") and len(items(repo)) == 1


def test_an_escalated_outcome_makes_an_item(repo):
    for _ in range(2):
        repo.cycle("ci-sweeper", "--outcome", "escalated", target="#7")
    assert [item["text"] for item in items(repo)] == ["ci-sweeper has escalated #7."]


def test_an_escalation_that_names_no_target_is_told_again_after_the_last_was_closed(repo):
    for _ in range(2):
        repo.cycle("ci-sweeper", "--outcome", "escalated")
        (item,) = items(repo)
        repo("inbox", "done", item["id"])


def test_an_escalation_points_to_output_only_if_there_is_some(repo):
    repo.cycle("ci-sweeper", "--outcome", "escalated")
    finish = 'loopstate finish pr-babysitter --lease "$LOOPSTATE_LEASE" --outcome escalated'
    repo("run", "pr-babysitter", "--", "sh", "-c", finish)
    steps = {item["loop"]: item["step"] for item in items(repo)}
    assert "log --show" not in steps["ci-sweeper"] and "log --show 2" in steps["pr-babysitter"]


def test_a_runners_line_outlives_it_and_dirties_no_clone_that_runs_nothing(server):
    runner, laptop = server.clone("runner"), server.clone("laptop")
    write = "echo '- Rotate the key' >> STATE.md"
    runner("run", "ci-sweeper", "--", "sh", "-c", write, env={"GITHUB_ACTIONS": "true"})
    laptop("tick")
    assert [item["text"] for item in items(laptop)] == ["Rotate the key"]
    assert laptop.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("text", "service"),
    [(HEADING + "\n- Rotate the key\n", "GITHUB_ACTIONS"), slow(CONFLICT, "GITLAB_CI")],
    ids=["note", "damage"],
)
def test_a_clone_that_is_behind_does_not_close_what_runners_see(server, text, service):
    laptop, *jobs = (server.clone(name) for name in ("laptop", "first", "second", "third"))
    laptop.write("STATE.md", HEADING)
    seen = []
    for job, committed in zip(jobs, (text, text, HEADING), strict=True):
        job.write("STATE.md", committed)
        job("inbox", "send", env={service: "true"}, code=None)
        laptop("inbox", "send", code=None)
        seen.append([item["id"] for item in items(laptop) if item["kind"] != "silent-loop"])
    assert len(seen[0]) == 1 and seen == [seen[0], seen[0], []]


@pytest.mark.slow
def test_a_broken_file_is_told_once_whichever_clones_have_pulled(server):
    def damage(clone):
        assert review.review(clone.open())
        return [item for item in listing.listing(clone.open()).items if item.kind == "damage"]

    def push(clone, text):
        clone.write("ci-sweeper-state.md", text)
        clone.git("commit", "-qm", "Change", "ci-sweeper-state.md")
        clone.git("push", "-q")

    behind, first = server.clone("behind"), server.clone("first")
    push(first, CONFLICT)
    second = server.clone("second")
    (told,) = damage(first)
    for clone in (second, behind, first):
        assert [item.id for item in damage(clone)] == [told.id]
    push(first, "# State\n")
    assert damage(server.clone("new")) == []
    second.now = "10:10"
    assert [item.since for item in damage(second)] == [told.since]


def test_one_bad_key_is_one_item_for_all_loops_of_its_agent(repo, gh):
    gh.program("claude", "echo 'API Error: 401 authentication_error invalid x-api-key' >&2; exit 1")
    for loop in ("ci-sweeper", "pr-babysitter"):
        repo("run", loop, "--manual", "--", "claude", code=1)
    (item,) = items(repo)
    assert item["text"].startswith("ci-sweeper, pr-babysitter:") and "bad key" in item["text"]
    assert "log --show 1" in item["step"]


def test_a_silent_loop_counts_all_its_slots_and_a_new_set_has_none(repo):
    assert items(repo) == []
    repo.log(entry("2026-05-01T08:00:00Z", "daily-triage"))
    (item,) = items(repo)
    assert "has missed 39 slots" in item["text"] and item["since"] == "2026-05-02T08:00:00Z"
    repo("tick")
    repo.cycle("daily-triage")
    assert items(repo) == []


@pytest.mark.parametrize("cadence", ["1d", "1d 08:00"])
def test_a_loop_that_keeps_its_own_time_of_day_is_not_silent_before_it(repo, cadence):
    repo.settings(f"loops: {{daily-triage: {{cadence: {cadence}}}}}")
    repo.cycle("daily-triage", now="14:02")
    assert items(repo, now="2026-06-10T15:00:00Z") == []
    assert kinds(repo, now="2026-06-10T15:05:00Z") == ["silent-loop"]


def test_a_wait_that_the_gate_asked_for_is_no_silence(repo):
    repo.cycle("ci-sweeper")
    repo("pause", "--for", "5h")
    assert items(repo, now="15:30") == [] and kinds(repo, now="16:30") == ["silent-loop"]


@pytest.mark.parametrize("scope", [(), slow(("ci-sweeper",))], ids=["switch", "loop"])
def test_a_pause_that_is_ended_early_excuses_no_later_silence(repo, scope):
    repo.cycle("ci-sweeper")
    repo("pause", *scope, "--for", "30d")
    assert repo.verdict("ci-sweeper", now="10:20") == "skip paused"
    repo("resume", now="11:00")
    assert items(repo, now="11:30") == [] and kinds(repo, now="13:00") == ["silent-loop"]


def test_a_usage_limit_that_is_ended_early_excuses_no_later_silence(repo):
    repo.cycle("ci-sweeper", "--error", "You've hit your limit, resets 7pm (UTC)")
    assert repo.verdict("ci-sweeper") == "defer rate-limit"
    repo("resume")
    assert kinds(repo, now="12:00") == ["silent-loop"]


def test_a_wait_that_is_ended_early_excuses_no_later_silence(repo):
    repo.settings("loops: {ci-sweeper: {max_runs_per_day: 1}}")
    repo.cycle("ci-sweeper")
    assert repo.check("ci-sweeper", now="10:30")["retry_at"] == "2026-06-10T00:00:00Z"
    repo.settings("loops: {ci-sweeper: {max_runs_per_day: 50}}")
    repo.cycle("ci-sweeper", now="11:00")
    assert kinds(repo, now="13:00") == ["silent-loop"]


def test_a_day_of_refusals_is_one_item_for_each_cause(repo):
    repo.write("STATE.md", HEADING + "\nmain_ci: red\n")
    repo.settings("loops: {post-merge-cleanup: {cadence: 6h, needs_green_main: true}}")
    for day, stalled in ((9, 0), (10, 1)):
        for loop in ("dependency-sweeper", "post-merge-cleanup"):
            now = f"2026-06-{day:02}T12:00:00Z"
            assert repo.verdict(loop, now=now) == "defer main-red"
        assert kinds(repo, now=now) == ["stalled"] * stalled
    repo.write("STATE.md", HEADING)
    for loop in ("dependency-sweeper", "post-merge-cleanup"):
        repo.cycle(loop, now=now)
    assert items(repo, now=now) == []


def test_a_pause_that_a_run_makes_is_told_and_a_persons_is_not(repo):
    repo("pause", "daily-triage")
    repo(
        "run", "ci-sweeper", "--", "sh", "-c", "echo 'loop-pause-all: true' >> STATE.md", code=None
    )
    (item,) = items(repo)
    assert item["kind"] == "pause" and "during a run of ci-sweeper" in item["text"]
    repo("resume")
    repo("pause", env={"LOOPSTATE_LOOP": "ci-sweeper"})
    assert kinds(repo) == ["pause"]


def test_a_loops_pause_is_told_although_the_remote_was_away(server):
    clone = server.clone("one")
    clone("tick")
    url = clone.git("remote", "get-url", "origin")
    clone.git("remote", "set-url", "origin", str(clone / "../gone"))
    on_runner = {"LOOPSTATE_LOOP": "ci-sweeper", "GITHUB_ACTIONS": "true"}
    error = clone("pause", "--reason", "Over budget", env=on_runner, code=1).stderr
    clone.git("remote", "set-url", "origin", url)
    clone("sync")
    (item,) = [item for item in items(server.clone("two")) if item["kind"] == "pause"]
    assert "ci-sweeper ran `loopstate pause`. Over budget" in item["text"]
    assert "A later `loopstate sync` in this job" in " ".join(error.split())


def test_an_operation_whose_process_died_is_found(repo):
    once = repo.start("once", "deploy", "--", "sh", "-c", "touch ../began; sleep 60")
    until((repo / "../began").exists)
    assert items(repo) == []
    once.kill()
    collect(once)
    until(lambda: kinds(repo) == ["unknown-operation"])
    repo("once", "deploy", "--settle", "done")
    assert items(repo) == []


def test_a_timed_pause_ends_by_itself_and_takes_its_line_along(repo):
    configure(repo, ci_sweeper={})
    repo.cycle("ci-sweeper", now="09:00")
    assert repo.json("pause", "ci-sweeper", "--for", "2h")["until"] == "2026-06-09T12:05:00Z"
    answer = repo.check("ci-sweeper", now="12:04")
    assert (answer["reason"], answer["retry_at"]) == ("paused", "2026-06-09T12:05:00Z")
    paused = repo.read("STATE.md")
    repo("tick", now="12:05")
    assert ran(repo) == ["ci-sweeper"] and repo.read("STATE.md") == HEADING
    repo.write("STATE.md", paused)
    assert repo.verdict("ci-sweeper", now="12:15") == "run ok"


def test_a_timed_pause_ends_no_other(repo):
    repo("pause", "--for", "1h")
    repo("pause")
    repo("pause", "--for", "1s", env={"LOOPSTATE_LOOP": "ci-sweeper"}, code=2)
    assert repo.verdict("ci-sweeper", now="13:00") == "skip paused"
    assert repo.read("STATE.md").count("loop-pause-all") == 1
    repo("resume")
    repo("pause", "ci-sweeper", "--for", "1h")
    repo.append("ci-sweeper-state.md", "\npaused: true\n")
    assert repo.check("ci-sweeper")["retry_at"] is None
    assert repo.verdict("ci-sweeper", now="13:00") == "skip paused"


def test_a_loop_that_the_guard_keeps_refusing_is_one_item_until_that_is_closed(repo):
    for minute in range(3):
        command = ("--manual", "--worktree", "--", "touch", ".env")
        repo("run", "ci-sweeper", *command, now=f"10:0{minute}", code=1)
    (item,) = items(repo)
    assert item["kind"] == "guard" and item["step"].count("resume ci-sweeper") == 1
    repo("inbox", "done", item["id"])
    assert kinds(repo) == ["breaker"]


def test_an_entry_dated_in_the_future_hides_no_silence_and_no_last_run(repo):
    repo.log(*(entry(f"{year}-04-01T08:00:00Z", "daily-triage") for year in (2026, 2027)))
    status = repo.json("status")
    (loop,) = [each for each in status["loops"] if each["id"] == "daily-triage"]
    assert loop["last_run"] == "2026-04-01T08:00:00Z"
    assert [item["kind"] for item in status["inbox"]] == ["silent-loop"]

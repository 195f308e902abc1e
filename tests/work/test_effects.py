from harness import SLOW_ON_GIT, alive, collect, race, until

EFFECT = ("--", "sh", "-c", "echo x >> ../effects; echo hunter2; exit ${CODE:-0}")


def effects(repo):
    return len(repo.read("../effects").split()) if (repo / "../effects").exists() else 0


@SLOW_ON_GIT
def test_sixteen_racers_cause_one_effect(pair):
    results = race(pair[n % 2].start("once", "k", "--share-output", *EFFECT) for n in range(16))
    assert {(result.returncode, result.stdout) for result in results} == {(0, "hunter2\n")}
    assert effects(pair[0]) == 1 and pair[1].json("status")["work"]["duplicates_prevented"] == 15
    pair[1]("once", "k", "--", "touch", "../second", code=2)
    assert not (pair[1] / "../second").exists()


def test_secrets_stay_off_the_remote(server):
    one, two = server.clone("one"), server.clone("two")
    one("once", "k", *EFFECT)
    one("once", "j", "--approval", *EFFECT, code=3)
    assert (one("once", "k", *EFFECT).stdout, two("once", "k", *EFFECT).stdout) == ("hunter2\n", "")
    stored = server.bare.git("log", "-p", "refs/loopstate/ledger") + one.read("STATE.md")
    assert "hunter2" not in stored and "aHVudGVy" not in stored and effects(one) == 1


def test_failures_are_retried_only_on_request(repo):
    repo("once", "k", "--", "./typo", code=1)
    repo("once", "k", *EFFECT, env={"CODE": "7"}, code=7)
    repo("once", "k", *EFFECT, code=7)
    for _ in "12":
        repo("once", "k", "--retry", *EFFECT)
    assert effects(repo) == 2


def test_output_is_bounded(repo):
    command = ("once", "k", "--", "head", "-c", "999999", "/dev/zero")
    assert [len(repo(*command).stdout) for _ in "12"] == [999_999, 65_536]


@SLOW_ON_GIT
def test_one_at_a_time_for_a_conflict_key(pair):
    script = "mkdir ../busy && sleep 0.2 && rmdir ../busy"
    results = race(
        pair[n % 2].start("once", f"k{n}", "--conflict", "db", "--", "sh", "-c", script)
        for n in range(4)
    )
    assert {result.returncode for result in results} == {0}


@SLOW_ON_GIT
def test_a_crash_leaves_it_unknown_until_settled(pair):
    one, two = pair
    slow = ("--", "sh", "-c", "echo x >> ../effects; sleep ${NAP:-0}")
    for count, key in enumerate("ab", 1):
        process = one.start("once", key, *slow, env={"NAP": "300"})
        until(lambda count=count: effects(one) == count)
        process.kill()
        collect(process)
    two.now = "14:10"
    until(lambda: sorted(two.json("status")["work"]["unknown_operations"]) == ["a", "b"])
    two("once", "a", "--retry", "--probe", "exit 9", *slow, code=2)
    assert two.json("status")["work"]["unknown_operations"].count("a") == 1 and effects(two) == 2
    two("once", "a", "--probe", "true", *slow)
    two("once", "b", "--settle", "not-done", env={"LOOPSTATE_LOOP": "ci-sweeper"}, code=2)
    two("once", "b", "--settle", "not-done")
    two("once", "b", *slow)
    assert effects(two) == 3 and two.json("status")["work"]["unknown_operations"] == []


def test_an_approval_binds_to_the_command(repo):
    loop = {"LOOPSTATE_LOOP": "ci-sweeper", "LOOPSTATE_LEASE": str(repo.lease("ci-sweeper"))}
    repo("once", "k", "--approval", "--", "true", env=loop, code=3)
    repo("once", "k", "--approve", env=loop, code=2)
    seen = repo.json("once", "k", "--show")
    repo("once", "k", "--approve", seen["fingerprint"])
    repo("once", "k", *EFFECT, env=loop, code=3)
    for stale in ([], [seen["fingerprint"]]):
        repo("once", "k", "--approve", *stale, code=2)
    assert (seen["command"], effects(repo)) == ("true", 0)
    repo("once", "k", "--approve", *EFFECT)
    repo("once", "k", *EFFECT, env=loop)
    assert effects(repo) == 1 and repo.json("status")["inbox"] == []


@SLOW_ON_GIT
def test_a_worker_that_wakes_late_can_do_nothing(pair):
    one, two = pair
    loop = {
        "LOOPSTATE_LOOP": "ci-sweeper",
        "LOOPSTATE_LEASE": str(one.lease("ci-sweeper", "--target", "x")),
    }
    one.now = two.now = "15:30"
    two.lease("ci-sweeper")
    one("once", "k", *EFFECT, env=loop, code=2)
    one("artifact", "put", "a", env=loop, code=2)
    assert effects(one) == 0 and two.json("artifact", "list")["artifacts"] == []


def put(repo, name, content, *args, **options):
    return repo("artifact", "put", name, *args, stdin=content, **options).stdout.strip()


@SLOW_ON_GIT
def test_the_last_writer_never_wins(pair):
    one, two = pair
    base = put(one, "scan", "0")
    assert put(two, "scan", "0") == base
    versions = [
        put(one, "scan", "1", "--replaces", base),
        put(two, "scan", "2", "--replaces", base, code=2),
    ]
    assert [two("artifact", "get", each).stdout for each in (base, *versions)] == ["0", "1", "2"]
    assert one.json("status")["work"]["conflicting_artifacts"] == ["scan"]
    assert "name one version" in one("artifact", "get", "scan", code=1).stderr
    both = [word for each in versions for word in ("--replaces", each)]
    put(one, "scan", "3", *both, "--loop", "ci-sweeper", "--lease", one.lease("ci-sweeper"), code=2)
    put(one, "scan", "3", *both)
    assert two.json("status")["work"]["conflicting_artifacts"] == []


def test_staleness_reaches_all_that_was_derived(repo):
    scan = put(repo, "scan", "0")
    report = put(repo, "report", "r", "--input", scan)
    put(repo, "notes/v1.md", "n", "--input", report)
    newer = put(repo, "scan", "1", "--replaces", scan)
    assert repo.json("audit")["work"]["stale_artifacts"] == ["notes/v1.md", "report"]
    put(repo, "report", "r", "--input", newer, "--replaces", report)
    assert repo.json("status")["work"]["stale_artifacts"] == ["notes/v1.md"]


def test_a_probe_waits_until_the_killed_command_is_dead(repo):
    script = 'trap "sleep 0.5; echo x >> ../effects" TERM; echo $$ >> ../up; sleep ${NAP:-0} & wait; [ $NAP ] || echo x >> ../effects'
    process = repo.start("once", "k", "--", "sh", "-c", script, env={"NAP": "300"})
    until(lambda: (repo / "../up").exists() and repo.read("../up"))
    process.kill()
    repo("once", "k", "--probe", "test -s ../effects", "--", "sh", "-c", script)
    collect(process)
    until(lambda: not any(alive(pid) for pid in repo.read("../up").split()))
    assert effects(repo) == 1


def test_a_retry_can_need_approval(repo):
    repo("once", "k", *EFFECT, env={"CODE": "1"}, code=1)
    repo("once", "k", "--retry", "--approval", *EFFECT, code=3)
    assert effects(repo) == 1


def test_putting_a_replaced_version_again_is_refused(repo):
    put(repo, "scan", "2", "--replaces", put(repo, "scan", "1"))
    assert put(repo, "scan", "1", code=2) == ""

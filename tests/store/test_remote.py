import http.server
import shutil
import threading

import pytest
from harness import LONG, collect, entry, race, until

from loopstate.store.remote import MAX_HISTORY

REF = "refs/loopstate/ledger"


@pytest.mark.slow
def test_sixteen_clones(server):
    clones = [server.clone(f"c{n}") for n in range(16)]
    for round in range(20):
        results = race(
            c.start("lock", "--owner", f"o{n}", "--target", f"t{round}")
            for n, c in enumerate(clones)
        )
        assert sorted(result.returncode for result in results) == [0] + [2] * 15
    for clone in clones:
        clone.settings("store: git\nloops: {" + ", ".join(f"r{n}: {{}}" for n in range(16)) + "}")
    for round in range(20 if LONG else 2):
        results = race(
            c.start("check", f"r{n}", "-q", "--target", f"u{round}") for n, c in enumerate(clones)
        )
        (winner,) = (n for n, result in enumerate(results) if result.returncode == 0)
        assert {result.returncode for result in results} <= {0, 2, 3}
        clones[winner]("finish", f"r{winner}", "--lease", results[winner].stdout.strip())
    results = race(
        c.start("check", f"r{n}", "-q", "--target", f"own{n}") for n, c in enumerate(clones)
    )
    assert len({int(result.stdout) for result in results}) == 16
    assert int(server.bare.git("rev-list", "--count", REF)) <= MAX_HISTORY < 20 + 2 * 17 + 16


@pytest.mark.without_notify
def test_one_fetch_one_push_and_nothing_of_the_users(server, tmp_path):
    clone = server.clone("c")
    for hook in ("pre-push", "reference-transaction"):
        clone.write(f".git/hooks/{hook}", "#!/bin/sh\ntouch hook-ran\nexit 1\n")
        (clone / f".git/hooks/{hook}").chmod(0o755)
    index = (clone / ".git/index").read_bytes()

    def calls(*args):
        trace = tmp_path / "trace"
        trace.write_text("")
        clone(*args, env={"GIT_TRACE": str(trace)})
        return [trace.read_text().count(f"built-in: git {verb} ") for verb in ("fetch", "push")]

    assert (
        calls("check", "ci-sweeper", "--target", "x")
        == calls("finish", "ci-sweeper", "--lease", 1)
        == [1, 1]
    )
    assert (
        calls("status") == calls("check", "pr-babysitter", "--dry-run") == calls("audit") == [1, 0]
    )
    assert (clone / ".git/index").read_bytes() == index and clone.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_lines_outlive_their_runner_and_sync_once(server):
    runner, keeper = server.clone("runner"), server.clone("keeper")
    runner("run", "ci-sweeper", "--", "true")
    runner("sync")
    shutil.rmtree(runner.root)
    assert [keeper.json("sync")["added"] for _ in "12"] == [1, 0]
    keeper.commit()
    keeper.git("push", "-q")
    keeper("sync")
    assert "log%2F" not in server.bare.git("ls-tree", REF)
    late = server.clone("late")
    assert (
        late.json("sync")["added"] == 0 and late.json("audit")["runs"] == len(late.entries()) == 1
    )


def test_moving_between_stores(server):
    clone, other = server.clone("c"), server.clone("d")
    clone.settings("store: local")
    numbers = [clone.lease("ci-sweeper", "--target", "x")]
    clone("lock", "--owner", "me", "--paths", "a")
    clone.settings("store: git")
    numbers.append(clone.lease("pr-babysitter"))
    other("lock", "--owner", "you", "--paths", "a", code=2)
    numbers.append(other.lease("daily-triage"))
    clone.settings("store: git\nref: ledger-branch")
    clone("finish", "ci-sweeper", "--lease", numbers[0])
    assert server.bare.git("rev-parse", "refs/heads/ledger-branch")
    clone.settings("store: local")
    numbers.append(clone.lease("post-merge"))
    assert numbers == sorted(set(numbers)) and len(clone.entries()) == 1
    assert clone.verdict("daily-triage", "--manual") == "skip already-running"


def test_a_branch_with_other_content_is_never_overwritten(server):
    clone, before = server.clone("c"), server.bare.git("rev-parse", "main")
    clone.settings("store: git\nref: main")
    assert "not a ledger" in clone("check", "ci-sweeper", code=1).stderr
    assert server.bare.git("rev-parse", "main") == before


def test_a_refused_ref(server):
    server.hook("pre-receive", "echo only branches here >&2; exit 1")
    clone = server.clone("c")
    assert "only branches here" in clone("check", "ci-sweeper", "--target", "x", code=1).stderr
    assert clone.json("status")["claims"] == []


@pytest.mark.parametrize("answers", [True, False])
def test_a_password_prompt_or_silence_fails_without_leaking(repo, answers):
    class Unauthorised(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="x"')
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Unauthorised) as host:
        if answers:
            threading.Thread(target=host.serve_forever, daemon=True).start()
        for user in ("me:hunter2@", "hunter2@", ""):
            repo.settings(f"store: git\nremote: http://{user}127.0.0.1:{host.server_port}/r.git")
            result = repo(
                "check", "ci-sweeper", code=1, env={"LOOPSTATE_GIT_TIMEOUT": "0.5", "no_proxy": "*"}
            )
            assert "cannot reach" in result.stderr and "hunter2" not in result.stderr
        if answers:
            host.shutdown()
    assert repo.git("status", "--porcelain") == "M LOOP.md"


def test_a_lost_reply_is_settled_by_reading_back(server):
    clone = server.clone("c")
    server.hook("reference-transaction", '[ "$1" != committed ] || kill -9 $PPID')
    assert clone.lease("ci-sweeper", "--target", "x") == 1
    clone("finish", "ci-sweeper", "--lease", 1)
    assert clone.json("sync")["added"] == 1


@pytest.mark.parametrize("hook", ["pre-receive", "post-receive"])
@pytest.mark.slow
def test_the_server_dies_in_mid_push(server, hook):
    one, two = server.clone("one"), server.clone("two")

    def interrupted(*args):
        server.hook(hook, "touch ../pushing; sleep 60")
        process = one.start(*args)
        until((server.folder / "pushing").exists)
        server.kill()
        result = collect(process)
        for path in (server.folder / "pushing", server.bare / f"hooks/{hook}"):
            path.unlink()
        server.start()
        return result

    lease = one.lease("ci-sweeper", "--target", "x")
    assert (
        "The result is kept"
        in interrupted("finish", "ci-sweeper", "--lease", lease, "--tokens", "777").stderr
    )
    assert interrupted("check", "pr-babysitter", "--target", "y").returncode == 1
    two("lock", "--owner", "two", "--target", "y", code=None)
    assert sum("y" in claim["targets"] for claim in two.json("status")["claims"]) == 1
    one("sync")
    assert [(e["outcome"], e["tokens_estimate"]) for e in one.entries()] == [("success", 777)]


def test_a_kept_result_replaces_unreported(server):
    one, two = server.clone("one"), server.clone("two")
    lease = one.lease("ci-sweeper", "--target", "x")
    server.kill()
    one("finish", "ci-sweeper", "--lease", lease, "--tokens", "777", code=1)
    server.start()
    one.now = two.now = "16:00"
    two.lease("pr-babysitter")
    one("sync")
    assert [one.json("audit")[key] for key in ("outcomes", "tokens")] == [{"success": 1}, 777]


def test_thirty_seconds_of_skew(server):
    slow, fast = server.clone("slow"), server.clone("fast")
    lease = slow.lease("pr-babysitter", "--paths", "x")
    assert fast.verdict("ci-sweeper", "--paths", "x", now="15:02:29") == "defer collision"
    slow("guard", "--loop", "pr-babysitter", "--lease", lease, "--paths", "x", now="15:01:59")
    slow(
        "guard", "--loop", "pr-babysitter", "--lease", lease, "--paths", "x", now="15:02:00", code=2
    )
    assert fast.verdict("ci-sweeper", "--paths", "x", now="15:02:30") == "run ok"


@pytest.mark.without_notify
@pytest.mark.slow
def test_an_agents_own_entry_is_shared_even_after_its_lease_lapsed(server):
    one, two = server.clone("one"), server.clone("two")
    one.lease("ci-sweeper")
    one.log(entry("14:03", tokens=2_500_000))
    one.now = two.now = "14:31"
    two.cycle("daily-triage")
    one("sync")
    assert two.verdict("pr-babysitter") == "skip budget"
    assert [each.json("status")["loops"][0]["tokens_today"] for each in (one, two)] == [
        2_500_000
    ] * 2


def test_a_done_operation_survives_a_move_and_an_outage(server):
    one, two = server.clone("one"), server.clone("two")
    effect = ("--", "sh", "-c", "echo x >> ../effects; echo made; mv ../remote.git ../away")
    assert one("once", "k", *effect).stdout == "made\n"
    (server.folder / "away").rename(server.bare.root)
    one("sync")
    two.settings("store: local")
    two("once", "k", "--approval", *effect, now="14:30", code=3)
    two.settings("store: git")
    two("once", "k", "--approval", *effect, now="14:31")
    assert one.read("../effects") == "x\n"


def test_a_repeat_never_prints_another_trys_output(server):
    one, two = server.clone("one"), server.clone("two")
    effect = ("--", "sh", "-c", "echo $CODE; exit $CODE")
    one("once", "k", *effect, env={"CODE": "1"}, code=1)
    two("once", "k", "--retry", *effect, env={"CODE": "0"})
    assert one("once", "k", *effect).stdout == ""


def test_a_record_that_the_clone_has_lost_is_an_error_that_says_so(server):
    clone = server.clone("c")
    clone.lease("ci-sweeper")
    blob = clone.git("rev-parse", "refs/loopstate-seen/loopstate/ledger:ledger")
    (clone / f".git/objects/{blob[:2]}/{blob[2:]}").unlink()
    assert "cannot read its copy of the ledger" in clone("check", "pr-babysitter", code=1).stderr

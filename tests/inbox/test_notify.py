import json

import pytest
from harness import race, until
from notify_server import notify_server
from variants import slow

from loopstate.system import side_command

NOTIFY = "test ! -e ../down && cat >> ../told"


def told(repo):
    lines = repo.read("../told").splitlines() if (repo / "../told").exists() else []
    return [json.loads(line) for line in lines]


def is_all_sent(repo, **options):
    return all(item["notified"] for item in repo.json("inbox", **options)["items"])


@pytest.fixture
def repo(repo):
    repo.settings(f"notify: {NOTIFY}\nheartbeat: echo >> ../beats")
    repo.commit(dict.fromkeys(("ci-sweeper-state.md", "pr-babysitter-state.md"), "# State\n"))
    repo.commit({"STATE.md": "## Human Inbox\n"})
    return repo


def test_any_write_sends_each_item_once_as_json(repo):
    id = repo.json("inbox", "add", "Rotate $(touch ../run) API_KEY=abc")["id"]
    (item,) = until(lambda: told(repo))
    assert (item["id"], item["since"], item["repository"]) == (id, "2026-06-09T14:02:00Z", "repo")
    assert item["text"] == "Rotate $(touch ../run) API_KEY=…" and not (repo / "../run").exists()
    until(lambda: is_all_sent(repo))
    repo("tick", now="15:00")
    assert len(told(repo)) == 1


@pytest.mark.without_notify
def test_racing_machines_send_once(server):
    clones = [server.clone(name) for name in ("one", "two", "three")]
    clones[0]("inbox", "add", "Rotate the key")
    for clone in clones:
        clone.settings(f"store: git\nnotify: {NOTIFY}")
    race(clone.start("inbox", "send") for clone in clones)
    assert is_all_sent(clones[1]) and len(told(clones[1])) == 1


@pytest.mark.without_notify
def test_a_failure_is_retried_and_in_the_end_stops_the_heartbeat(repo):
    repo.write("../down", "")
    repo.append("STATE.md", "- Rotate the key\n")
    assert "exited with 1" in repo("inbox", "send", code=1).stdout
    assert "Not sent yet" in repo("inbox").stdout
    repo("tick", now="14:03")
    repo("tick", now="15:10")
    assert repo.read("../beats") == "\n" and told(repo) == []
    until(lambda: repo("inbox", "send", now="15:11").returncode == 0)
    (repo / "../down").unlink()
    repo("tick", now="15:30")
    until(lambda: is_all_sent(repo, now="15:30"))
    repo("tick", now="15:31")
    assert repo.read("../beats") == "\n\n" and len(told(repo)) == 1


def test_a_decision_does_not_wait_for_it(repo):
    repo.settings("notify: touch ../began; until test -e ../go; do sleep 0.05; done")
    repo.append("STATE.md", "- Rotate the key\n")
    assert repo.verdict("ci-sweeper") == "run ok"
    until((repo / "../began").exists)
    assert repo.verdict("pr-babysitter") == "run ok" and not is_all_sent(repo)
    repo.write("../go", "")
    until(lambda: is_all_sent(repo))


def test_a_command_that_hangs_is_stopped(tmp_path):
    assert "did not end" in side_command.failure_of("sleep 60 | cat", str(tmp_path), 0.05)


@pytest.mark.parametrize("call", [("tick",), slow(("check", "ci-sweeper"))], ids=["tick", "check"])
def test_a_broken_loop_file_is_told_by_the_line_that_it_had(repo, call):
    repo("tick")
    good = repo.read("LOOP.md")
    repo.write("LOOP.md", good.replace("notify:", "notify: [", 1))
    repo(*call, now="14:03", code=1)
    (item,) = until(lambda: told(repo))
    assert item["kind"] == "damage" and item["path"] == "LOOP.md"
    repo("tick", now="14:04", code=1)
    repo.write("LOOP.md", good)
    repo("tick", now="14:05")
    assert repo.json("inbox")["items"] == [] and len(told(repo)) == 1
    assert repo.read("../beats") == "\n\n"


def test_a_damaged_ledger_is_told_without_it(repo):
    repo("tick")
    repo.write(".git/loopstate/ledger.sqlite3", "rubbish" * 100)
    for now in ("14:03", "14:04"):
        repo("tick", now=now, code=1)
    (item,) = until(lambda: told(repo))
    assert "damaged" in item["text"]
    assert [each["id"] for each in repo.json("inbox")["items"]] == [item["id"]]


def test_a_remote_that_is_away_is_told_only_if_it_stays_away(server):
    clone = server.clone("one")
    clone.settings(f"store: git\nnotify: {NOTIFY}")
    clone("tick")
    server.kill()
    clone("tick", now="14:03", code=1)
    clone("inbox", "send", now="14:20")
    assert told(clone) == []
    clone("tick", now="14:40", code=1)
    assert [item["kind"] for item in until(lambda: told(clone))] == ["ledger"]


def test_the_heartbeat_runs_at_most_once_a_minute(repo):
    race(repo.start("tick") for _ in range(3))
    for now in ("14:02:58", "14:03:00", "14:03:40"):
        repo("tick", now=now)
    repo.check("ci-sweeper", now="14:09")
    assert repo.read("../beats") == "\n\n"


@pytest.mark.without_notify
def test_apprise_retries_only_the_url_that_failed_and_leaks_none(repo):
    pytest.importorskip("apprise")
    repo.settings("timezone: UTC")
    repo("inbox", "add", "Ask @everyone")
    with notify_server() as server:
        server.down = {"/s3cret-b"}
        urls = ", ".join(f"{server.url}/s3cret-{each}" for each in "ab")
        env = {"LOOPSTATE_NOTIFY": urls, "no_proxy": "*"}
        failed = repo("inbox", "send", env=env, code=1)
        server.down = set()
        repo("inbox", "send", env=env, now="14:03")
        seen = repo("run", "ci-sweeper", "--", "env", env=env).stdout
    assert [path for path, _ in server.got] == ["/s3cret-a", "/s3cret-b"]
    assert server.got[0][1]["message"].startswith("Ask @\u200beveryone")
    assert "URL 2" in failed.stdout and "s3cret" not in failed.stdout + failed.stderr + seen
    assert not [path for path, data in repo.snapshot().items() if b"s3cret" in data]

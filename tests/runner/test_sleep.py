"""A laptop that sleeps in mid-run. Here, its processes are suspended until the lease has run out."""

import contextlib
import signal
import time

import psutil
import pytest
from harness import alive, collect, entry, until

from loopstate.inbox import local, review

WORK = "echo $$ > ../pid; until [ -e ../go ]; do sleep 0.05; done"
pytestmark = pytest.mark.without_notify


@contextlib.contextmanager
def asleep(run):
    processes = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]

    def send(number):
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    send(signal.SIGSTOP)
    try:
        time.sleep(6.2)
        yield
    finally:
        send(signal.SIGCONT)


def start(repo):
    repo.now = None
    flags = ("--manual", "--target", "x", "--ttl", "5s")
    run = repo.start("run", "ci-sweeper", *flags, "--", "sh", "-c", WORK)
    pid = repo / "../pid"
    return run, int(until(lambda: pid.exists() and pid.read_text()))


@pytest.mark.slow
@pytest.mark.parametrize("ends_at_once", [False, True])
def test_a_run_goes_on_after_its_machine_has_slept(repo, ends_at_once):
    run, command = start(repo)
    with asleep(run):
        assert repo.verdict("pr-babysitter", "--manual", "--target", "x", "--dry-run") != "run ok"
        if ends_at_once:
            repo.write("../go", "")
    if not ends_at_once:
        time.sleep(5.5)
        assert alive(command)
        repo.write("../go", "")
    assert collect(run).returncode == 0
    assert [each["outcome"] for each in repo.entries()] == ["success"]


@pytest.mark.slow
def test_it_is_stopped_if_another_machine_has_ended_its_lease(server):
    one, two = server.clone("one"), server.clone("two")
    run, command = start(one)
    two.now = None
    with asleep(run):
        two("cancel", "ci-sweeper", "--force")
        two.lease("pr-babysitter")
    assert collect(run).returncode == 2 and not alive(command)


def test_no_loop_is_called_silent_until_the_machine_has_been_awake_for_a_while(repo, monkeypatch):
    def silent_at(time):
        review.review(repo.open(time))
        inbox = repo.open(time).choose_store().open().read(lambda records: records.get("inbox"))
        return [item.loop for item in inbox.open_items("silent-loop")] if inbox else []

    repo.log(entry("14:00"))
    assert "ci-sweeper" not in silent_at("14:02")
    offset = local._sleep_offset()
    monkeypatch.setattr(local, "_sleep_offset", lambda: offset + 3 * 3600)
    assert "ci-sweeper" not in silent_at("17:02") + silent_at("17:03")
    monkeypatch.setattr(local, "_TO_CATCH_UP", 0)
    assert "ci-sweeper" in silent_at("17:40")

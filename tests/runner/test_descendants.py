"""Every descendant of a run is gone before its claims are free."""

import os
import signal
import subprocess

import pytest
from harness import alive, collect, until
from variants import slow

from loopstate import Gate

# It leaves the group and the session, loses its parent and its environment, and ignores SIGTERM.
STRAY = "(env -i setsid sh -c 'trap \"\" TERM; echo $$ > ../pid; while :; do sleep 1; done' &)"

# Without Linux's means, a stray must keep either its session or, for a second, its parent.
STRAYS_ON_A_MAC = {
    "background": "sh -c 'trap \"\" TERM; echo $$ > ../pid; while :; do sleep 1; done' &",
    "group": "bash -c 'set -m; sh -c \"echo \\$\\$ > ../pid; exec sleep 300\" &'",
    "session": "(setsid sh -c 'sleep 3; sh -c \"echo \\$\\$ > ../pid; exec sleep 300\" &'; :)",
}


def start(repo, script, *flags):
    run = repo.start("run", "ci-sweeper", "--target", "x", *flags, "--", "sh", "-c", script)
    pid_file = repo / "../pid"
    return run, int(until(lambda: pid_file.exists() and pid_file.read_text()))


def is_held(repo):
    return bool(repo.json("status")["claims"])


@pytest.mark.parametrize(
    "ending",
    ["pause", *(pytest.param(each, marks=pytest.mark.slow) for each in ("exit", "cancel", "kill"))],
)
def test_a_stray_is_gone_before_the_claim_is_free(repo, ending, pytestconfig):
    leave = STRAYS_ON_A_MAC["group"] if pytestconfig.getoption("as_macos") else STRAY
    run, stray = start(
        repo, f"{leave}; timeout 30m sh -c 'until [ -e ../go ]; do sleep 0.05; done'"
    )
    if ending == "exit":
        repo.write("../go", "")
    elif ending == "kill":
        run.kill()
    else:
        ender = repo.start(ending, "ci-sweeper")
    until(lambda: not is_held(repo))
    assert not alive(stray)
    collect(run)
    assert ending in ("exit", "kill") or collect(ender).returncode == 0


@pytest.mark.parametrize(
    "kind", [pytest.param("background", marks=pytest.mark.slow), "group", slow("session")]
)
def test_on_a_mac_a_shell_that_is_left_behind_is_stopped(repo, as_macos, kind):
    run, stray = start(repo, f"{STRAYS_ON_A_MAC[kind]}\nuntil [ -s ../pid ]; do sleep 0.05; done")
    assert collect(run).returncode == 0 and not alive(stray)


def test_finish_inside_the_run_frees_nothing_yet(repo):
    run, _ = start(
        repo, "loopstate finish; echo $$ > ../pid; until [ -e ../go ]; do sleep 0.05; done"
    )
    assert repo.verdict("pr-babysitter", "--target", "x") == "skip collision"
    repo.write("../go", "")
    assert collect(run).returncode == 0 and not is_held(repo)


def test_a_killed_run_frees_its_loop_at_once(repo):
    run, command = start(repo, "echo $$ > ../pid; exec sleep 300")
    run.kill()
    collect(run)
    until(lambda: not alive(command))
    until(lambda: repo.verdict("ci-sweeper", "--manual", "--dry-run") == "run ok")
    repo.cycle("ci-sweeper")
    assert [repo.entries()[0][key] for key in ("outcome", "reason")] == ["unreported", "killed"]


@pytest.mark.parametrize("supervisor_too", [False, True])
@pytest.mark.without_notify
def test_a_killed_keeper_leaves_no_process_behind(repo, supervisor_too):
    run, command = start(repo, "echo $$ > ../pid; echo $PPID; exec sleep 300")
    keeper = int(run.stdout.readline())  # `run` passes it on once it has heard of the start
    if supervisor_too:
        run.send_signal(signal.SIGSTOP)
    os.kill(keeper, signal.SIGKILL)
    if supervisor_too:
        run.kill()
        run.wait()
        assert is_held(repo) and alive(command)
        repo("sync")
    collect(run)
    assert not alive(command) and not is_held(repo)


@pytest.mark.slow
def test_cancel_from_another_machine_waits_for_the_command_unless_forced(server):
    one, two = server.clone("one"), server.clone("two")
    run, command = start(one, "echo $$ > ../pid; exec sleep 300", "--ttl", "20s")
    assert two.json("cancel", "ci-sweeper")["freed"] and not alive(command)
    assert collect(run).returncode == 2
    (one / "../pid").unlink()
    run, _ = start(one, "echo $$ > ../pid; exec sleep 300", "--manual")
    run.kill()
    collect(run)
    assert two.json("cancel", "ci-sweeper", "--force")["freed"] and not is_held(two)


def test_a_command_that_cannot_start_is_not_quoted(repo):
    repo.use_real_clock()  # as `Gate` does, whose sender would find older leases expired
    result = repo("run", "ci-sweeper", "--", "API_KEY=hunter2 agent hunter2", code=1)
    with (
        pytest.raises(subprocess.CalledProcessError),
        Gate(repo.root).run("pr-babysitter", manual=True),
    ):
        subprocess.run(["false", "hunter2"], check=True)
    repo.cycle("daily-triage", "--error", "MY_TOKEN='hunter2 x' failed")
    assert "sh -c" in result.stderr and len(repo.entries()) == 3
    stored = repo.read("loop-run-log.md") + repo("audit", "--format", "html").stdout
    assert "hunter2" not in stored
    assert b"hunter2" not in (repo / ".git/loopstate/ledger.sqlite3").read_bytes()

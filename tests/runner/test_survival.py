"""Whatever happens around the scheduler, it goes on, or a person is told once."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import PROJECT, Repo, collect, program, until
from variants import slow


def declare(repo, told, loops):
    """Its `notify` is a script in the repository."""
    repo.write("tell.sh", f"cat >> {told}\n")
    repo.write("LOOP.md", f"---\nnotify: sh tell.sh\nloops: {json.dumps(loops)}\n---\n")
    repo.git("init", "-q")
    repo.commit()


def texts(told):
    lines = told.read_text().splitlines() if told.exists() else []
    return [json.loads(line)["text"] for line in lines]


@pytest.fixture
def told(tmp_path):
    return tmp_path / "told"


@pytest.fixture
def small_disk(tmp_path):
    """A folder on 4 MiB of tmpfs, which is mounted only in a namespace of its own."""
    folder = tmp_path / "disk"
    folder.mkdir()
    script = f"mount -t tmpfs -o size=4m,nr_inodes=500 disk {folder} && echo mounted && read _"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program("unshare"), "-m", "sh", "-c", script], **pipes) as holder:
        if not holder.stdout.readline():
            (pytest.fail if os.environ.get("CI") else pytest.skip)("a mount needs root")
        yield OnSmallDisk(folder, holder.pid)


class OnSmallDisk(Repo):
    def __init__(self, folder, pid):
        super().__init__(f"/proc/{pid}/root{folder}")
        self._enter = ["nsenter", f"--target={pid}", "--mount", f"--wd={self.root}"]

    def git(self, *args):
        subprocess.run([*self._enter, "git", *args], check=True)

    def start(self, command, *args, now=None, **_):
        argv = [*self._enter, "loopstate", command, f"--now=2026-06-09T{now}:00Z", *map(str, args)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(argv, text=True, **pipes)

    def fill(self, with_files=False):
        with pytest.raises(OSError, match="No space"):
            for number in range(500):
                self.write(f".git/filler/{number}", b"" if with_files else bytes(5 << 20))

    def free(self):
        shutil.rmtree(self / ".git/filler")


@pytest.mark.parametrize("with_files", [False, slow(True)])
def test_a_full_disk_is_told_once_each_time(small_disk, told, with_files):
    declare(small_disk, told, {"job": {"cadence": "15m", "command": "true"}})
    small_disk("tick", now="14:00")
    for count, hour in enumerate((15, 16), 1):
        small_disk.fill(with_files)
        for minute in ("00", "01"):
            small_disk("tick", now=f"{hour}:{minute}", code=1)
        assert "is full" in small_disk("inbox", "send", now=f"{hour}:02", code=1).stdout
        until(lambda count=count: len(texts(told)) == count)
        small_disk.free()
        small_disk("tick", now=f"{hour}:15")
    assert [text.endswith("is full.") for text in texts(told)] == [True, True]
    assert [each["outcome"] for each in small_disk.entries()] == ["success"] * 3


@pytest.mark.parametrize("scope", [[], slow(["job"])])
def test_a_pause_holds_on_a_full_disk(small_disk, told, scope):
    declare(small_disk, told, {"job": {}, "other": {}})
    small_disk.cycle("job", now="14:00")
    small_disk.fill()
    small_disk("pause", *scope, "--for=1h", now="14:01")
    small_disk.free()
    assert small_disk.verdict("job", now="14:02") == "skip paused"
    assert small_disk.verdict("other", now="14:02") == ("run ok" if scope else "skip paused")
    assert small_disk.verdict("job", now="15:02") == "run ok"


@contextmanager
def daemon_in(repo, output, **options):
    repo.now = None
    with output.open("w") as file:
        daemon = repo.start("daemon", stdout=file, stderr=file, **options)
    try:
        until(lambda: "it is new" in output.read_text() or "RUN" in output.read_text())
        yield daemon
    finally:
        daemon.send_signal(signal.SIGTERM)
        assert collect(daemon).returncode == 0, output.read_text()


def test_a_move_is_told_once_and_the_daemon_goes_on_when_it_is_undone(empty, told, tmp_path):
    waits = f"touch {tmp_path}/began; until [ -e {tmp_path}/go ]; do sleep 0.05; done"
    declare(empty, told, {"job": {"cadence": "1s", "command": waits}})
    output = tmp_path / "output"
    with daemon_in(empty, output):
        until((tmp_path / "began").exists)
        empty.root.rename(tmp_path / "moved")
        until(lambda: texts(told))
        (tmp_path / "go").touch()
        until(lambda: " END " in output.read_text())
        assert not empty.root.exists()
        (tmp_path / "moved").rename(empty.root)
        until(lambda: "ended, success" in output.read_text())
    assert texts(told) == [f"The daemon starts no loop: {empty.root} has been moved or deleted."]


def test_a_repository_that_is_deleted_is_told_of_and_its_daemon_exits(empty, told, tmp_path):
    loops = json.dumps({"job": {"cadence": "1d", "command": "true"}})
    empty.write("LOOP.md", f"---\nnotify: cat >> {told}\nloops: {loops}\n---\n")
    empty.now = None
    daemon = empty.start("daemon")
    try:
        until((empty / ".loopstate/review.json").exists)
        daemon.send_signal(signal.SIGSTOP)  # so that it sees no half of the deletion
        os.waitpid(daemon.pid, os.WUNTRACED)
        shutil.rmtree(empty.root)
        daemon.send_signal(signal.SIGCONT)
        result = collect(daemon)
    finally:
        daemon.kill()
    assert result.returncode == 1 and "is deleted, so the daemon has ended" in result.stderr
    assert ["moved or deleted" in text for text in texts(told)] == [True]


@pytest.fixture
def installed(tmp_path):
    return Path(shutil.copytree(PROJECT / "loopstate", tmp_path / "site/loopstate"))


@pytest.mark.parametrize("is_broken", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_new_package_strands_no_grant(empty, told, installed, tmp_path, is_broken):
    declare(empty, told, {"job": {"cadence": "1s", "command": "sleep 0.5"}})
    output = tmp_path / "output"
    with daemon_in(empty, output, env={"PYTHONPATH": str(installed.parent)}):
        until(lambda: "RUN" in output.read_text())
        source = (installed / "cli/progress.py").read_text()
        if is_broken:
            (installed / "cli/progress.py").write_text("import what_is_not_there")
            assert "does not load" in until(lambda: texts(told))[0]
        (installed / "cli/progress.py").write_text(source.replace(" ended, ", " is over, "))
        until(lambda: "is over, success" in output.read_text(), seconds=60)
    assert len(texts(told)) == is_broken
    outcomes = [each["outcome"] for each in empty.entries() if each["lease"]]
    assert len(outcomes) == output.read_text().count(" RUN ")
    assert set(outcomes[:-1]) == {"success"}  # the end of the test may cancel the last


def test_an_unexpected_error_is_told_once_and_its_traceback_kept(empty, told, installed, tmp_path):
    declare(empty, told, {"job": {"cadence": "1d", "command": "true"}})
    with (installed / "decide/scheduling.py").open("a") as file:
        file.write("def next_event(*_):\n    return 1 / 0\n")
    kept = empty / ".git/loopstate/traceback.txt"
    with daemon_in(empty, tmp_path / "output", env={"PYTHONPATH": str(installed.parent)}):
        until(lambda: texts(told))
        for _ in range(2):
            kept.unlink()
            empty.append("LOOP.md", "\n")
            until(kept.exists)
    assert "in next_event" in kept.read_text() and str(kept) in (tmp_path / "output").read_text()
    assert len(texts(told)) == 1 and "ZeroDivisionError" in texts(told)[0]


def test_a_run_ends_well_although_its_descriptors_are_large(empty):
    empty.write("LOOP.md", "---\nloops: {job: {command: 'sleep 0.3; echo done'}}\n---\n")
    script = """
import os, resource
from loopstate.cli.main import main
resource.setrlimit(resource.RLIMIT_NOFILE, (2048, 2048))
while os.dup(1) < 1100:
    pass
main(["run", "job"])
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=empty.root, capture_output=True)
    assert b"done" in result.stdout and empty.entries()[0]["outcome"] == "success"


def many(repo, count, command, limits):
    loop = {"cadence": "1h", "level": "L1", "command": command}
    loops = json.dumps({f"job-{number}": loop for number in range(count)}, indent=1)
    repo.write("LOOP.md", f"---\nmax_running: {count}\nloops: {loops}\n---\n")
    tick = repo.start(
        "tick", now="14:00", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    )
    try:
        _, errors = tick.communicate(timeout=300)
    finally:
        tick.kill()
    assert [each["outcome"] for each in repo.entries()] == ["report-only"] * count, errors


def test_runs_that_the_open_files_have_no_room_for_wait(empty):
    many(empty, 16, "sleep 0.2", limits=(100, 100))


@pytest.mark.slow
def test_150_runs_at_once(empty):
    empty.write("../began/.keep", "")
    meet = "touch ../began/$LOOPSTATE_LOOP; until [ -e ../all ]; do set -- ../began/*; [ $# = 150 ] && touch ../all; sleep 2; done"
    many(empty, 150, meet, limits=(256, 4096))

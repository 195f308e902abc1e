"""What reading the files loads, and what it remembers so that it need not."""

import shutil
import subprocess
import sys

import pytest
from harness import PROJECT

from loopstate.model import clock
from loopstate.read.cache import Cache
from loopstate.read.known_zone import zone_near

NEW_YEAR = 1767225600
READ = """
import sys
from loopstate.read.policy.files import read_policy
files = {
    "LOOP.md": b"---\\ntimezone: Europe/Berlin\\n---\\n- Weeder: /loop 1d\\n",
    "gate.yaml": b"version: 1\\ndenylist: [.env]\\n",
}
policy, _ = read_policy(files, lambda path: None)
assert policy.timezone == "Europe/Berlin" and list(policy.loops) == ["weeder"]
"""


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout


def test_reading_a_policy_loads_only_what_it_uses():
    loaded = python(f"import sys; old = set(sys.modules)\n{READ}print(*set(sys.modules) - old)")
    unused = {"difflib", "croniter"}
    assert b"mistune.block_parser" in loaded and unused.isdisjoint(loaded.decode().split())


def test_a_zone_is_remembered_for_a_week(tmp_path, monkeypatch):
    cache = Cache(str(tmp_path))
    zone_near("Europe/Berlin", NEW_YEAR, cache)
    monkeypatch.setattr(clock, "zone", lambda name: pytest.fail("the zone was loaded"))
    known = zone_near("Europe/Berlin", NEW_YEAR + 7 * clock.DAY, cache)
    assert f"{clock.local(NEW_YEAR - 35 * clock.DAY, known):%H:%M %Z}" == "01:00 CET"


@pytest.mark.parametrize("name", ["Europe/Berlin", "Pacific/Auckland", "America/Santiago"])
def test_a_remembered_zone_ends_at_a_clock_change(name, tmp_path):
    real = clock.zone(name)
    for now in range(NEW_YEAR, NEW_YEAR + 365 * clock.DAY, 131 * clock.HOUR):
        known = zone_near(name, now, Cache(str(tmp_path)))
        for at in range(now - 50 * clock.DAY, now + 15 * clock.DAY, 19 * clock.HOUR):
            assert clock.local(at, known).isoformat() == clock.local(at, real).isoformat()


def test_an_edit_of_a_parser_outdates_the_cache(repo, tmp_path):
    shutil.copytree(PROJECT / "loopstate", tmp_path / "checkout/loopstate")
    edited = {"PYTHONPATH": str(tmp_path / "checkout")}
    assert repo.verdict("ci-sweeper", "--dry-run", env=edited) == "run ok"
    with (tmp_path / "checkout/loopstate/read/notes/state.py").open("a") as parser:
        parser.write("\nraise SystemExit(7)\n")
    repo("check", "ci-sweeper", "--dry-run", code=7, env=edited)


def test_a_reinstall_outdates_the_cache(repo, tmp_path):
    package = tmp_path / "site-packages/loopstate"
    shutil.copytree(PROJECT / "loopstate", package)
    installed = {"PYTHONPATH": str(package.parent)}
    assert repo.verdict("ci-sweeper", "--dry-run", env=installed) == "run ok"
    shutil.rmtree(package)
    shutil.copytree(PROJECT / "loopstate", package)
    (package / "read/notes/state.py").write_text("raise SystemExit(7)\n")
    repo("check", "ci-sweeper", "--dry-run", code=7, env=installed)

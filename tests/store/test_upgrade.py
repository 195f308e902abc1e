"""What each earlier release stores, made by its own code from this repository's history."""

import compileall
import io
import subprocess
import tarfile

import pytest
from harness import PROJECT
from variants import rest_slow

RELEASES = {"0.1.0": "8814dd8", "0.2.0": "2235d4a"}


@pytest.fixture(scope="session", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="session")
def old(release, tmp_path_factory):
    """The environment in which `loopstate` is the released one."""
    command = ["git", "-C", PROJECT, "archive", RELEASES[release]]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout has no history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    compileall.compile_dir(folder / "loopstate", quiet=1)
    return {"PYTHONPATH": str(folder)}


@pytest.mark.parametrize("store", rest_slow(["local", "git"]))
@pytest.mark.without_notify
def test_it_opens_whole_and_then_refuses_the_old_client(repo, release, old, store, request):
    if store == "git":
        repo = request.getfixturevalue("server").clone("clone")
    effect = ("once", "key", "--", "sh", "-c", "echo x >> ../effects")
    repo.cycle("dependency-sweeper", "--tokens", "500k", env=old)
    lease = repo.lease("ci-sweeper", "--target", "#318", "--paths", "src/**", env=old)
    repo("lock", "--owner", "bot", "--paths", "docs/**", env=old)
    repo("pause", "post-merge", env=old)
    repo(*effect, env=old)
    scan = repo("artifact", "put", "scan", stdin="1", env=old).stdout.strip()
    report = repo("artifact", "put", "report", "--input", scan, stdin="2", env=old).stdout.strip()
    assert ("loopstate_lease" in repo.read("ci-sweeper-state.md")) == (release == "0.1.0")

    assert repo.verdict("pr-babysitter", "--target", "#318") == "skip collision"
    assert repo.verdict("pr-babysitter", "--paths", "docs/a.md") == "defer collision"
    assert repo.verdict("dependency-sweeper", "--manual") == "skip budget"
    assert repo.verdict("post-merge", "--manual") == "skip paused"
    repo(*effect)
    assert repo.read("../effects") == "x\n" and repo("artifact", "get", report).stdout == "2"
    repo("finish", "ci-sweeper", "--lease", lease, "--outcome", "no-op")
    repo("resume")
    assert repo.lease("post-merge", "--target", "#318") == lease + 2
    assert repo("sync").stderr == "" and repo.json("audit")["runs"] == 2
    assert "Upgrade loopstate" in repo("check", "daily-triage", env=old, code=1).stderr


@pytest.mark.without_notify
def test_a_shared_pause_with_no_line_here(server, old):
    one, two = server.clone("one"), server.clone("two")
    one("pause", env=old)
    assert two.verdict("ci-sweeper") == "skip paused"
    two("resume")
    assert two.verdict("ci-sweeper") == "run ok"


@pytest.mark.without_notify
def test_its_inbox_lines_are_items_that_close_as_before(repo, old):
    for minute in range(3):
        repo.cycle("ci-sweeper", "--error", "boom", now=f"14:0{minute}", env=old)
    assert repo.verdict("ci-sweeper", "--manual", env=old) == "skip breaker"
    repo("once", "release", "--approval", "--", "true", env=old, code=3)
    assert repo.read("STATE.md").count("- [ ]") == 2
    repo("tick")
    kinds = [item["kind"] for item in repo.json("inbox")["items"]]
    assert [kinds.count(each) for each in ("breaker", "awaiting-approval", "note")] == [1, 1, 0]
    repo("resume", "ci-sweeper")
    repo("once", "release", "--approve", "--", "true")
    assert {item["kind"] for item in repo.json("inbox")["items"]} <= {"silent-loop"}

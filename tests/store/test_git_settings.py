"""The shared ledger and `new-commits`, under settings and kinds of clone that people have."""

import pytest
from harness import LONG, Repo

SETTINGS = {
    "push.followTags": "true",
    "push.gpgSign": "true",
    "push.recurseSubmodules": "only",
    "push.pushOption": "ci.skip",
    "push.useForceIfIncludes": "true",
    "remote.origin.mirror": "true",
    "fetch.prune": "true",
    "fetch.pruneTags": "true",
    "fetch.recurseSubmodules": "true",
    "submodule.recurse": "true",
    "transfer.fsckObjects": "true",
    "commit.gpgSign": "true",
    "core.ignoreCase": "true",
    "color.ui": "always",
}
CLONES = ["--filter=tree:0", "--filter=blob:none", "--depth=1"]
WATCHER = "store: git\nloops: {bot: {when: new-commits, command: 'true'}}"


def published(server, settings):
    other = server.clone("other")
    other.settings(settings)
    other.commit()
    other.git("push", "-q")
    return other


@pytest.mark.slow
def test_no_setting_changes_the_ledger_or_lets_a_tag_be_touched(server):
    server.bare.git("config", "receive.fsckObjects", "true")
    other = published(server, WATCHER)
    clone = server.clone("clone")
    clone.git("tag", "-am", "Mine", "private")
    for name, value in SETTINGS.items():
        clone.git("config", name, value)
    assert clone.json("run", "bot")["reason"] == "ok"
    other.commit({"new.txt": "work"})
    other.git("push", "-q")
    assert [clone.json("run", "bot")["reason"] for _ in "12"] == ["ok", "no-work"]
    for key in ("Key", "key"):
        clone("once", key, "--", "echo", key)
    for key in ("Key", "key"):
        assert "belongs to another" in other("once", key, "--", "true", code=2).stderr
    assert (clone.git("tag"), server.bare.git("tag")) == ("private", "")


@pytest.mark.parametrize("kind", CLONES if LONG else CLONES[:1])
def test_a_shallow_or_partial_clone_needs_one_fetch(server, tmp_path, kind):
    server.bare.git("config", "uploadpack.allowFilter", "true")
    server.clone("other")("once", "key", "--", "true")
    server.bare.git("clone", "-q", kind, server.url, tmp_path / "part")
    trace = tmp_path / "trace"
    Repo(tmp_path / "part")("lock", "--owner", "me", "--target", "x", env={"GIT_TRACE": str(trace)})
    assert trace.read_text().count("built-in: git fetch ") == 1


@pytest.mark.parametrize("mirror_has_a_ledger", [False, True])
def test_a_clone_that_fetches_from_a_stale_mirror(server, tmp_path, mirror_has_a_ledger):
    other, clone = server.clone("other"), server.clone("clone")
    if mirror_has_a_ledger:
        other("lock", "--owner", "other", "--target", "old")
    server.bare.git("clone", "-q", "--mirror", ".", tmp_path / "mirror")
    clone.git("config", f"url.{tmp_path}/mirror.insteadOf", server.url)
    clone.git("config", f"url.{server.url}.pushInsteadOf", server.url)
    other("lock", "--owner", "other", "--target", "x")
    clone("lock", "--owner", "me", "--target", "x", code=2)
    lease = clone.lease("ci-sweeper")
    clone("finish", "ci-sweeper", "--lease", lease)
    assert other.json("audit")["outcomes"] == {"success": 1}

"""We touch the person's checkout only while it is at rest on main."""

import os
import shutil

import pytest
from harness import until
from persons_work import diverge, set_loops, ticked
from variants import rest_slow

COMMITS_ALL = "echo x >> fix.txt && git add -A && git commit -qm fix"
OPERATIONS = {
    "merge": ["merge side"],
    "squash": ["merge --squash side"],
    "rebase": ["rebase side"],
    "cherry-pick": ["cherry-pick side"],
    "pick -n": ["cherry-pick -n side"],
    "revert -n": ["revert -n HEAD"],
    "bisect": ["bisect start"],
}


def begin(repo, operation):
    diverge(repo)
    for command in OPERATIONS[operation]:
        repo.git(*command.split(), check=False)
    if "<<<" in repo.read("a.txt"):
        repo.write("a.txt", "resolved\n")
        repo.git("add", "a.txt")


def state(repo):
    kept = {path.name: path.read_bytes() for path in (repo / ".git").glob("*_*") if path.is_file()}
    return repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD", "main"), kept


@pytest.mark.parametrize("operation", rest_slow(OPERATIONS, quick=2))
def test_nothing_touches_an_operation(empty, operation):
    repo = set_loops(
        empty, fixer={"command": COMMITS_ALL}, waived={"command": COMMITS_ALL, "worktree": False}
    )
    begin(repo, operation)
    before = state(repo)
    assert ticked(repo) == {"fixer": "defer checkout", "waived": "defer checkout"}
    assert repo.json("run", "fixer", code=3)["reason"] == "checkout"
    repo("inbox", "add", "Look at this")
    repo("pause", "waived")
    repo("sync")
    assert "git is at work" in repo("sync", "--commit", code=3).stderr
    repo("log", "--archive", code=3)
    assert state(repo) == before
    assert len(repo.json("log")["runs"]) >= 2 and repo.json("inbox")["items"]


@pytest.mark.parametrize("operation", ["revert -n", "squash"])
def test_no_run_lands_in_the_midst_of_an_operation(empty, operation):
    repo = set_loops(empty, fixer={"command": f"{COMMITS_ALL} && loopstate land", "worktree": True})
    begin(repo, operation)
    before = state(repo)
    assert "under way" in repo("run", "fixer", code=1).stderr
    assert state(repo) == before


def test_a_manual_run_and_a_report_need_not_wait_for_an_operation(empty):
    repo = set_loops(empty, fixer={"command": "true"}, reporter={"command": "true", "level": "L1"})
    begin(repo, "merge")
    repo("run", "fixer", "--manual")
    repo("run", "reporter")
    repo("run", "reporter", "--scheduled", now="15:00", code=3)


def test_a_discarded_squash_is_no_operation(empty):
    repo = set_loops(empty, fixer={"command": "true"})
    begin(repo, "squash")
    repo.git("restore", "--staged", "--worktree", ".")
    assert ticked(repo) == {"fixer": "run ok"}


LOOPS = {
    "fixer": {"command": "true"},
    "reporter": {"command": "true", "level": "L1"},
    "waived": {"command": "true", "worktree": False},
    "apart": {"command": "true", "worktree": True},
}


@pytest.mark.parametrize(
    ("doing", "deferred"),
    rest_slow(
        [
            ("git switch -qc feature", ["fixer", "reporter"]),
            ("git switch -q --detach", ["fixer", "reporter"]),
            ("echo x >> a.txt", ["fixer"]),
            ("echo x >> a.txt && git add a.txt", ["fixer"]),
            ("echo x >> new.txt && echo x >> STATE.md && echo x >> LOOP.md", []),
        ],
        quick=3,
    ),
)
def test_who_waits_for_a_branch_or_an_edit(empty, doing, deferred):
    repo = set_loops(empty, **LOOPS)
    assert os.system(f"cd {repo.root} && {doing}") == 0
    shown = {loop["id"]: loop["waits_for"] for loop in repo.json("status")["loops"]}
    assert [name for name in LOOPS if shown[name] == "checkout"] == deferred
    assert ticked(repo) == {
        name: "defer checkout" if name in deferred else "run ok" for name in LOOPS
    }
    repo.git("switch", "-q", "main")
    repo.git("restore", "--staged", "--worktree", "a.txt")
    assert ticked(repo, "14:03") == dict.fromkeys(deferred, "run ok")


def test_a_commit_whose_editor_is_open_is_under_way(empty, tmp_path):
    repo = set_loops(empty, waived=LOOPS["waived"])
    editor = f"touch {tmp_path}/open; while [ -e {tmp_path}/open ]; do sleep 0.05; done; echo m >"
    os.system(f"cd {repo.root}; GIT_EDITOR='{editor}' git commit -q --allow-empty &")
    until((tmp_path / "open").exists)
    try:
        assert ticked(repo) == {"waived": "defer checkout"}
        assert repo.git("status", "--porcelain") == ""
    finally:
        (tmp_path / "open").unlink()


def test_lines_wait_for_main_however_long_that_takes(empty):
    repo = set_loops(empty, apart={"command": "true", "worktree": True, "cadence": "1d"})
    repo.git("switch", "-qc", "feature")
    days = ["2026-06-10T09:00:00Z", "2026-08-01T09:00:00Z", "2026-10-01T09:00:00Z"]
    for day in days:
        ticked(repo, day)
        repo("sync", now=day)
    assert repo.git("status", "--porcelain") == ""
    assert repo.json("audit", "--since", "all", now=days[-1])["runs"] == 3
    repo.git("switch", "-q", "main")
    assert ticked(repo, "2026-10-01T09:05:00Z") == {}
    assert [entry["run_id"][:10] for entry in repo.entries()] == [day[:10] for day in days]


@pytest.mark.slow
@pytest.mark.parametrize("store", ["local", "git"])
def test_an_ignored_log_is_always_appended_to(empty, store):
    empty.git("init", "-q", "--bare", "../ledger.git")
    top = f"store: {store}\nremote: {empty.root.parent}/ledger.git"
    repo = set_loops(empty, top, apart={"command": "echo n >> STATE.md", "worktree": True})
    repo("run", "apart", "--manual")
    repo("sync", "--commit")
    repo.git("rm", "-q", "--cached", "loop-run-log.md")
    repo.commit({".gitignore": "loop-run-log.md\n"})
    repo.git("switch", "-qc", "feature")
    repo("run", "apart", "--manual")
    assert len(repo.entries()) == 2
    repo.git("clean", "-qfx")
    repo("run", "apart", "--manual")
    assert {2, 3} <= {each["lease"] for each in repo.entries()} and repo.git(
        "status", "--porcelain"
    ) == ""
    repo("sync", "--commit")
    assert repo.git("show", "--name-only", "--format=", "main") == "STATE.md"
    assert "log-rewritten" not in repo("lint", code=None).stdout


def test_a_log_that_only_main_tracks_is_not_made_on_another_branch(empty):
    repo = set_loops(empty, apart=LOOPS["apart"])
    repo.git("switch", "-qc", "feature")
    repo.git("rm", "-q", "loop-run-log.md")
    repo.commit()
    ticked(repo)
    repo.git("switch", "-q", "main")


@pytest.mark.parametrize("how", ["switch -q stranger", "merge -q --no-commit --no-ff stranger"])
def test_when_notify_and_heartbeat_run_mains_scripts(empty, tmp_path, how):
    ran = tmp_path / "ran"
    for name in ("when", "notify", "heartbeat"):
        empty.write(f"{name}.sh", f". ./.env; echo main {name} $WHO >> {ran}")
    empty.write(".gitignore", ".env\n")
    empty.write(".env", "WHO=me\n")
    loop = LOOPS["apart"] | {"when": {"command": "sh when.sh"}}
    repo = set_loops(empty, "notify: sh notify.sh\nheartbeat: sh heartbeat.sh", apart=loop)
    repo.git("switch", "-qc", "stranger")
    repo.commit(
        {f"{name}.sh": f"echo stranger >> {ran}" for name in ("when", "notify", "heartbeat")}
    )
    repo.commit(
        {"LOOP.md": repo.read("LOOP.md").replace("sh notify.sh", f"echo stranger >> {ran}")}
    )
    repo.git("switch", "-q", "main")
    repo.git(*how.split())
    ran.write_text("")
    assert ticked(repo) == {"apart": "run ok"}
    repo("inbox", "add", "Look")
    repo("inbox", "send")
    until(lambda: "notify" in ran.read_text())
    assert set(ran.read_text().splitlines()) == {
        "main when me",
        "main notify me",
        "main heartbeat me",
    }


def test_mains_copy_follows_main_and_is_not_the_originals(empty, tmp_path):
    empty.write("beat.sh", f"echo 1 >> {tmp_path}/ran")
    repo = set_loops(empty, "heartbeat: sh beat.sh", apart=LOOPS["apart"])
    repo.git("switch", "-qc", "feature")
    ticked(repo)
    shutil.copytree(repo.root, tmp_path / "copy", symlinks=True)
    copy = type(repo)(tmp_path / "copy")
    copy.git("switch", "-q", "main")
    copy.commit({"beat.sh": f"echo 2 >> {tmp_path}/ran"})
    copy.git("switch", "-q", "feature")
    ticked(copy, "14:10")
    ticked(repo, "14:10")
    assert (tmp_path / "ran").read_text().split() == ["1", "1", "2", "1"]


def test_an_old_branchs_notes_and_claims_tell_nobody(empty):
    repo = set_loops(empty, one=LOOPS["apart"], two=LOOPS["apart"])
    old = {f"{name}-state.md": "acting_on: fix/x\n" for name in ("one", "two")}
    repo.commit(old | {"STATE.md": "## Human Inbox\n- Settled long ago\n"})
    repo.git("branch", "old")
    repo.commit(dict.fromkeys([*old, "STATE.md"], "# State\n"))
    repo.git("switch", "-q", "old")
    ticked(repo, "12:31")
    assert repo.json("inbox", now="12:31")["items"] == []
    repo.append("STATE.md", "- Typed here and now\n")
    ticked(repo, "12:32")
    repo.git("switch", "-qf", "main")
    assert [item["text"] for item in repo.json("inbox", now="12:33")["items"]] == [
        "Typed here and now"
    ]

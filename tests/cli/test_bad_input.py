import pytest


@pytest.mark.parametrize(
    ("name", "data", "where"),
    [
        ("STATE.md", "# S\n<<<<<<< a\nx\n=======\n>>>>>>> b\n", "STATE.md:2"),
        ("LOOP.md", "---\nstore: local\ndenylist: [a\n---\n- CI Sweeper: /loop 1m", "LOOP.md:3"),
        ("LOOP.md", "---\ntimezone: Mars/Base\n---\n- CI Sweeper: /loop 1m", "LOOP.md:2"),
        ("pr-babysitter-state.md", b"# S\ncaf\xe9\n", "pr-babysitter-state.md:2"),
        (
            "loop-budget.md",
            "| Loop | Tokens/day |\n|-|-|\n| CI Sweeper | 1OOk |",
            "loop-budget.md:3",
        ),
        ("gate.yaml", "version: 1\ndenylist:\n  - **/x\n", "gate.yaml:3"),
        ("loop-run-log.md", '{"run_id":"x"}'.encode("utf-16"), "loop-run-log.md:1"),
        ("loop-run-log.md", None, "loop-run-log.md:1"),
        ("STATE.md", None, "STATE.md:1"),
    ],
)
@pytest.mark.without_notify
def test_damage_stops_the_gate_but_not_the_reports(repo, name, data, where):
    if data is None:
        (repo / name).unlink()
        (repo / name).symlink_to("nowhere")
    else:
        repo.write(name, data)
    before = {
        path: content for path, content in repo.snapshot().items() if ".git" not in path.parts
    }
    result = repo("check", "ci-sweeper", "--target", "x", "--json", code=1)
    assert where in result.stderr and result.stdout == ""
    assert where in repo("lint", code=1).stdout
    assert repo.json("status", code=0)["claims"] == [] and repo.json("audit", code=0)["runs"] == 0
    assert before.items() <= repo.snapshot().items()


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["check", "nobody"], "ci-sweeper, pr-babysitter"),
        (["check", "ci-sweeper", "--targte", "x"], "--targte"),
        (["chek"], "did you mean `check`"),
        (["check", "ci-sweeper", "--ttl", "soon"], "30m"),
        (["check", ""], "empty"),
        (["check", "ci-sweeper", "--tokens=-5"], "50k"),
        (["check", "ci-sweeper", "--target", ""], "not a target"),
        (["check", "ci-sweeper", "--paths", "../x"], "no path inside"),
        (["check", "--target", "x"], "loop's name"),
        (["finish", "ci-sweeper"], "--lease"),
        (["finish", "ci-sweeper", "--lease", "1", "--cost-usd", "nan"], "amount of dollars"),
        (["status", "--now", "today"], "2026-06-09"),
        (["status", "--root", "no"], "not a folder"),
        (["finish", "ci-sweeper", "--lease", "1", "--outcome", "skipped"], "no-op"),
        (["lock", "--owner", "a"], "--paths"),
        (["lock", "--owner", "..", "--paths", "a"], "cannot own"),
        (["lock", "--owner", "a.wait", "--paths", "a"], "cannot own"),
        (["run", "ci-sweeper"], "no command"),
        (["audit", "--fail-on", "eror"], "eror"),
        (["init", "nope"], "ci-sweeper"),
    ],
)
def test_bad_usage_exits_1_and_names_the_fix(repo, args, words):
    assert words in repo(*args, code=1).stderr
    assert repo.entries() == []


def test_a_folder_without_loop_files(empty):
    assert "loopstate init" in empty("check", "ci-sweeper", code=1).stderr
    assert list(empty.root.iterdir()) == []


def test_a_run_can_finish_after_the_files_break(repo):
    lease = repo.lease("ci-sweeper", "--target", "x")
    repo.write("LOOP.md", "---\na: [\n---\n")
    repo("finish", "ci-sweeper", "--lease", lease)
    assert repo.git("diff", "ci-sweeper-state.md") == "" and len(repo.entries()) == 1


def test_file_text_stays_text_on_a_terminal(repo):
    repo.write(
        "ci-sweeper-state.md", "acting_on: app/[id]/x.py\n## Human Inbox\n- [red]a\x1b]0;b\x07\n"
    )
    out = repo("status").stdout
    assert "app/[id]/x.py" in out and "[red]a" in out and "\x1b" not in out

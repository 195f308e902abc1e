import pytest
from harness import PROJECT, entry

from loopstate.lint import linter
from loopstate.lint.registry import NAMES, rules
from loopstate.repository import views


def found(repo, now="14:00"):
    opened = repo.open(now)
    return linter.findings(opened, views.files_only(opened))


@pytest.mark.parametrize("rule", rules(), ids=lambda rule: rule.name)
def test_each_rule_finds_its_before_and_accepts_its_after(empty, rule):
    declared = "\n## Active loops\n\n- CI Sweeper\n- PR Babysitter\n- Dependency Sweeper\n"
    empty.git("init", "-q")
    empty.commit(rule.committed)
    for files, expected in ((rule.before, {rule.severity}), (rule.after, set())):
        for name, text in ({"LOOP.md": ""} | files).items():
            empty.write(name, text + declared * (name == "LOOP.md"))
        hits = [finding for finding in found(empty) if finding.rule == rule.name]
        assert {finding.severity for finding in hits} >= expected and bool(hits) == bool(expected)
    assert rule.summary and rule.reason


def test_every_module_is_registered():
    modules = {path.stem for path in (PROJECT / "loopstate/lint/rules").glob("[a-z]*.py")}
    assert modules == {name.replace("-", "_") for name in NAMES}


def test_a_collision_shows_both_sides_and_a_shared_path(repo):
    repo.write("ci-sweeper-state.md", "# S\nacting_on: src/*.ts\n")
    repo.write("pr-babysitter-state.md", "acting_on: **/login.*\n")
    (finding,) = (finding for finding in found(repo) if finding.rule == "collision")
    assert (str(finding.place), str(finding.related[0][0])) == (
        "pr-babysitter-state.md:1",
        "ci-sweeper-state.md:2",
    )
    assert "src/login.ts" in finding.message


def test_the_clock_never_fails_a_commit(empty):
    empty("init")
    empty.log(entry("09:00", tokens=10**7), entry("2027-01-01T00:00:00Z", "stranger"))
    empty.write("pr-babysitter-state.md", "Last run: 2026-06-01\nacting_on: x\n")
    empty("pause")
    names = {finding["rule"] for finding in empty.json("lint", "--strict", code=0)["findings"]}
    assert names == {
        "over-budget",
        "future-log-entry",
        "unknown-spender",
        "stale-claim",
        "unlogged-run",
        "halted",
    }


def test_pruning_and_archiving_are_not_rewriting(repo):
    entries = [entry(f"2026-0{month}-01T00:00:00Z") for month in (1, 4, 6)] + [entry("09:00")]
    repo.log(*entries)
    repo.commit()
    repo.write("loop-run-log.md", "")
    repo.log(*entries[1:])
    repo("log", "--archive", "--before", "3d")
    assert len(repo.entries()) == 1 and "log-rewritten" not in {f.rule for f in found(repo)}
    repo.write("loop-run-log.md", repo.read("loop-run-log.md").replace("1000", "1"))
    assert "log-rewritten" in {finding.rule for finding in found(repo)}

from unittest.mock import Mock

import pytest
from harness import PROJECT, entry

from loopstate.lint import linter
from loopstate.lint.examples import budget, log, workflow
from loopstate.lint.reader_rules import READER_RULES
from loopstate.lint.registry import NAMES, rules
from loopstate.read.policy import files as policy_files
from loopstate.repository import views


def found(repo, now="14:00"):
    opened = repo.open(now)
    return linter.findings(opened, views.files_only(opened))


DECLARED = "\n## Active loops\n\n- CI Sweeper\n- PR Babysitter\n- Dependency Sweeper\n"
WORKFLOW = ".github/workflows/ci-sweeper.yml"
# Where each rule must point in its own BEFORE.
PLACES = {
    "collision": "pr-babysitter-state.md:1",
    "priority-inversion": "dependency-sweeper-state.md:1",
    "stale-claim": "ci-sweeper-state.md:2",
    "report-only-claim": "ci-sweeper-state.md:1",
    "denied-claim": "ci-sweeper-state.md:1",
    "attempts-over-limit": "pr-babysitter-state.md:2",
    "unquoted-hash": "pr-babysitter-state.md:2",
    "ignored-claim": "ci-sweeper-state.md:5",
    "old-mirror": "ci-sweeper-state.md:1",
    "halted": "STATE.md:1",
    "unclear-pause": "STATE.md:1",
    "unclear-ci": "STATE.md:1",
    "no-loop": "LOOP.md:1",
    "unclear-level": "LOOP.md:2",
    "missing-file": "LOOP.md:2",
    "priority-conflict": "LOOP.md:3",
    "unknown-loop": "LOOP.md:1",
    "dependency-cycle": "LOOP.md:3",
    "denylist-mismatch": "gate.yaml:1",
    "dead-pattern": "LOOP.md:1",
    "root-only-pattern": "LOOP.md:1",
    "missing-denylist": "LOOP.md:1",
    "conflicting-values": "LOOP.md:5",
    "land-below-l3": "LOOP.md:3",
    "unclear-path": "LOOP.md:1",
    "misplaced-log": "LOOP.md:1",
    "unknown-key": "LOOP.md:2",
    "bad-value": "LOOP.md:2",
    "no-cap": "LOOP.md:1",
    "unreadable-cap": "loop-budget.md:3",
    "orphan-budget-row": "loop-budget.md:3",
    "cap-above-aggregate": "loop-budget.md:3",
    "cadence-over-cap": "LOOP.md:1",
    "over-budget": "loop-budget.md:3",
    "unknown-spender": "loop-run-log.md:1",
    "large-state-file": "STATE.md:1",
    "unreadable-cadence": "LOOP.md:1",
    "never-fires": "LOOP.md:3",
    "cron-either-day": "LOOP.md:1",
    "undefined-window": "LOOP.md:1",
    "same-minute": "LOOP.md:2",
    "workflow-cadence": f"{WORKFLOW}:3",
    "ungated-workflow": f"{WORKFLOW}:3",
    "ci-local-store": ".github/workflows/loop.yml:1",
    "conflict-marker": "STATE.md:1",
    "bad-yaml": "LOOP.md:2",
    "unreadable-file": "loop-ledger.json:2",
    "unclosed-block": "STATE.md:1",
    "broken-table": "loop-budget.md:3",
    "placeholder": "LOOP.md:1",
    "broken-log-entry": "loop-run-log.md:1",
    "prose-log": "loop-run-log.md:1",
    "future-log-entry": "loop-run-log.md:1",
    "unlogged-run": "ci-sweeper-state.md:1",
    "log-rewritten": "loop-run-log.md:1",
}


def hits(repo, rule, files):
    for name, text in ({"LOOP.md": ""} | files).items():
        is_declaring = name == "LOOP.md" and rule != "no-loop"
        repo.write(name, text + DECLARED if is_declaring else text)
    return [finding for finding in found(repo) if finding.rule == rule]


@pytest.mark.parametrize("rule", rules(), ids=lambda rule: rule.name)
def test_each_rule_finds_its_before_and_accepts_its_after(empty, rule):
    if rule.committed:
        empty.git("init", "-q")
        empty.commit(rule.committed)
    (finding,) = hits(empty, rule.name, rule.before)
    assert (str(finding.place), finding.severity) == (PLACES[rule.name], rule.severity)
    assert hits(empty, rule.name, rule.after) == []
    assert rule.summary and rule.reason


def sweeper(cadence, more=""):
    return {"LOOP.md": f"- CI Sweeper: /loop {cadence}\n{more}"}


GATED = "loopstate run ci-sweeper"


@pytest.mark.parametrize(
    ("rule", "files", "place"),
    [
        ("workflow-cadence", sweeper("1h") | workflow("0 6 * * *", GATED), f"{WORKFLOW}:3"),
        ("workflow-cadence", sweeper("1d 09:00 UTC") | workflow("0 6 * * *", "x"), f"{WORKFLOW}:3"),
        ("workflow-cadence", sweeper("manual") | workflow("0 6 * * *", "x"), f"{WORKFLOW}:3"),
        ("workflow-cadence", sweeper("1d") | workflow("0 * * * *", GATED), None),
        ("workflow-cadence", sweeper("1m") | workflow("*/5 * * * *", GATED), None),
        ("workflow-cadence", sweeper("1d") | workflow("0 6 * * 1-5", "x"), None),
        ("workflow-cadence", sweeper("6h–1d") | workflow("0 6 * * *", "x"), None),
        ("workflow-cadence", sweeper("1d 09:00") | workflow("0 6 * * *", "x"), None),
        ("workflow-cadence", sweeper("1d 09:00 Europe/Oslo") | workflow("0 8 * * *", "x"), None),
        ("ungated-workflow", sweeper("1d", "  - Workflow: `a.yml`") | {".github/workflows/a.yml": "on: push"}, ".github/workflows/a.yml:1"),
        ("ungated-workflow", {".github/workflows/a.yml": "name: CI Sweeper"}, ".github/workflows/a.yml:1"),
        ("ungated-workflow", {".github/workflows/ci.yml": "name: CI"}, None),
        ("ungated-workflow", workflow("0 6 * * *", "sh a.sh") | {"a.sh": GATED}, None),
        ("cron-either-day", workflow("0 6 1 * 1", "x"), f"{WORKFLOW}:3"),
        ("cron-either-day", sweeper("0 16 */2 * 6"), "LOOP.md:1"),
        ("cron-either-day", sweeper("0 9 * * 1#1"), None),
        ("land-below-l3", {"LOOP.md": "---\ndeliver: land\n---\n"}, "LOOP.md:2"),
        ("missing-file", sweeper("1d", "  - State: `a/b-state.md`"), "LOOP.md:2"),
        ("missing-file", sweeper("1d", "  - Command: Run $ci-triage"), "LOOP.md:2"),
        ("missing-file", sweeper("1d", "  - Skill: x") | {".claude/skills/x/SKILL.md": ""}, None),
        ("missing-file", sweeper("1d", "  - Command: write out/report.md"), None),
        ("missing-denylist", {"LOOP.md": "Safety: docs/safety.md"}, None),
        ("no-cap", sweeper("manual"), None),
        ("no-cap", sweeper("1d", "  - Max cost/month: $50"), None),
        ("no-cap", sweeper("1d", "\nTotal: 9M tokens/week"), None),
        ("no-cap", sweeper("1d", "  - Max tokens/run: 50k"), "LOOP.md:1"),
        ("cap-above-aggregate", sweeper("1d", "  - Max cost/month: $50\n\nTotal budget: $40/month"), "LOOP.md:2"),
        ("cap-above-aggregate", sweeper("1d", "  - Max cost/month: $50\n\nTotal budget: $40/week"), None),
        ("cadence-over-cap", sweeper("15m", "  - Max runs/hour: 3"), "LOOP.md:1"),
        ("cadence-over-cap", sweeper("15m", "  - Max runs/hour: 4"), None),
        ("cadence-over-cap", sweeper("15m", "\nMax runs/day (all loops): 50"), "LOOP.md:1"),
        ("conflicting-values", sweeper("1d", "  - Max tokens/week: 5M\n  - Weekly cap: 6M"), "LOOP.md:3"),
        ("unreadable-cap", sweeper("1d", "  - Max tokens/day: 1M\n  - Max tokens/hour: 90k"), "LOOP.md:3"),
        ("no-cap", sweeper("1d") | budget("CI Sweeper | 2 | —"), None),
        ("same-minute", sweeper("1d", "- PR Babysitter: /loop 1d"), None),
        ("placeholder", {"STATE.md": "# State — YOUR_PROJECT"}, None),
        ("root-only-pattern", {"LOOP.md": "Denylist: `secrets/**`"}, None),
        ("root-only-pattern", {"LOOP.md": "Denylist: `docs/**`", "docs/a": "", "b/docs/a": ""}, None),
        ("unknown-loop", {"LOOP.md": "Priority: CI Sweeper → Issue Triage → people"}, None),
        ("unknown-spender", sweeper("1d") | log("09:00", day=1, loop="other"), None),
        ("unknown-spender", sweeper("1d") | log("09:00", loop="ci"), "loop-run-log.md:1"),
        ("unknown-key", {"gate.yaml": "denylist: [a]\nowner: me"}, None),
        ("unknown-key", {"gate.yaml": "denylist: [a]\nmaxFile: 3"}, "gate.yaml:2"),
        ("broken-table", {"STATE.md": "| a | b |\n|-|-|\n| 1 | 2 | 3 |"}, None),
        ("prose-log", {"loop-run-log.md": "## 2026-06-09\n" + log("09:00")["loop-run-log.md"]}, None),
        ("prose-log", {"loop-run-log.md": "# Log\n\n## Run 12\n\nNothing to do."}, "loop-run-log.md:3"),
        ("prose-log", {"loop-run-log.md": "# Log\n\n- **Date:** 2025-01-09\n- Result: fine"}, "loop-run-log.md:3"),
        ("prose-log", {"loop-run-log.md": "# Log\n\nOn June 8 it fixed two links."}, "loop-run-log.md:3"),
        ("prose-log", {"loop-run-log.md": "# 日志\n\n2026年6月8日：无事"}, "loop-run-log.md:3"),
        ("prose-log", {"loop-run-log.md": "```yaml\n- at: 08.06.2026\n```"}, "loop-run-log.md:2"),
        ("prose-log", {"loop-run-log.md": "# Log\n\n1. Swept the tests, 40k tokens"}, "loop-run-log.md:3"),
        ("prose-log", {"loop-run-log.md": "# Log\n\nKeep 30 days.\n\n## Format\n\n- 2026-06-08: what it did"}, None),
        ("prose-log", {"loop-run-log.md": "<!--\n## 2026-06-09\n-->"}, None),
        ("conflict-marker", {"STATE.md": "```\n<<<<<<< a\npaused: true\n=======\n>>>>>>> b\n```"}, "STATE.md:2"),
        ("conflicting-values", {"LOOP.md": "---\nmax_files: 5\n---\n", "gate.yaml": "maxFiles: 10"}, None),
        ("dead-pattern", {"gate.yaml": "denylist: ['!(a)/**']"}, "gate.yaml:1"),
    ],
)  # fmt: skip
def test_other_cases_and_near_misses(empty, rule, files, place):
    assert [str(finding.place) for finding in hits(empty, rule, files)] == (
        [place] if place else []
    )


@pytest.mark.parametrize(
    ("denied", "in_gate", "lacks"),
    [
        ("payments/", "payments/", "payments/**"),
        ("payments/", "payments", "payments/**"),
        ("payments/", "payments/*", "payments/**"),
        ("payments/**", "./payments/**", "payments/**"),
        ("/certs/*.pem", "*.pem", "certs/*.pem"),
        ("payments/", "payments/**", None),
        ("./payments/", "{payments,auth}/**", None),
        ("certs/*.pem", "**/*.pem", None),
        ("*.[ch]", "**/*.[ch]", None),
        ("*.@(pem|key)", "*.@(pem|key)", None),
    ],
)
def test_gate_yaml_is_taken_as_loop_gate_reads_it(empty, denied, in_gate, lacks):
    files = {
        "LOOP.md": f"---\ndenylist: ['{denied}']\n---\n",
        "gate.yaml": f"denylist: ['{in_gate}']",
    }
    messages = [finding.message for finding in hits(empty, "denylist-mismatch", files)]
    assert messages == ([f"the denylist in gate.yaml lacks {lacks}"] if lacks else [])


@pytest.mark.parametrize(
    ("written", "repaired"),
    [("./.env", ".env"), ("./payments/", "payments/**"), ("./@types/a", "./@types/a")],
)
def test_a_repair_of_gate_yaml_suits_loop_gate_and_yaml(repo, written, repaired):
    repo.write("gate.yaml", f"denylist:\n  - {written}\n")
    repo("lint", "--fix")
    assert repo.read("gate.yaml") == f"denylist:\n  - {repaired}\n"


def test_a_timed_pause_halts_only_until_its_end(repo):
    def halted(now):
        return [finding.message for finding in found(repo, now) if finding.rule == "halted"]

    repo("pause", "ci-sweeper", "--for", "1h", now="14:00")
    assert halted("14:30") == [
        "ci-sweeper is paused until 15:00 UTC; `loopstate resume ci-sweeper` ends that"
    ]
    assert halted("15:30") == []
    repo.append("ci-sweeper-state.md", "\npaused: true\n")
    assert halted("15:30") == ["ci-sweeper is paused; `loopstate resume ci-sweeper` ends that"]


def test_the_policy_is_parsed_once_without_a_cache(repo, monkeypatch):
    monkeypatch.setenv("LOOPSTATE_NO_CACHE", "1")
    parser = Mock(wraps=policy_files.read_policy)
    monkeypatch.setattr(policy_files, "read_policy", parser)
    found(repo)
    assert parser.call_count == 1


def test_repeats_are_folded_after_ignored_lines_are_left_out(empty):
    text = "A: YOUR_A <!-- loopstate: ignore -->\n\nB: YOUR_B\n\nC: YOUR_C\n\nD: YOUR_D\n"
    (finding,) = hits(empty, "placeholder", {"STATE.md": text})
    assert finding.place.line == 3 and finding.message.endswith("(and 2 more like it)")
    assert [related.place.line for related in finding.related] == [5, 7]


def test_every_module_is_registered():
    modules = {path.stem for path in (PROJECT / "loopstate/lint/rules").glob("[a-z]*.py")}
    names = [name.replace("_", "-") for name in modules] + [rule.name for rule in READER_RULES]
    assert sorted(names) == sorted(NAMES)


def test_a_collision_shows_both_sides_and_a_shared_path(repo):
    repo.write("ci-sweeper-state.md", "# S\nacting_on: src/*.ts\n")
    repo.write("pr-babysitter-state.md", "acting_on: **/login.*\n")
    (finding,) = (finding for finding in found(repo) if finding.rule == "collision")
    assert (str(finding.place), str(finding.related[0].place)) == (
        "pr-babysitter-state.md:1",
        "ci-sweeper-state.md:2",
    )
    assert "src/login.ts" in finding.message


def test_the_clock_never_fails_a_commit(empty):
    empty("init")
    empty.log(entry("09:00", tokens=10**7), entry("2027-01-01T00:00:00Z", "stranger"))
    empty.write("pr-babysitter-state.md", "Last run: 2026-06-05\nacting_on: x\n")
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

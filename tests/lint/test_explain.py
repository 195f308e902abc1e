import json
import shutil

import pytest
import yaml
from harness import FIXTURES
from pinned import pin, reading

from loopstate.globs.denylist import denies

CASES = yaml.load((FIXTURES / "reading/kinds.yaml").read_text(), yaml.CSafeLoader)
UNSURE = """\
# Loops

| Loop | Cadence | Level |
|---|---|---|
| Weeder | every 6h, settle 30m | high |
| Mower | fairly often | L2 |

- Work hours: 9 to 99
- Daily cap: €2
"""


def test_facts_and_doubts_have_their_lines(empty):
    empty.write("LOOP.md", UNSURE)
    empty.write("STATE.md", "# State\npaused: ture\nMain CI: red\n")
    answer = empty.json("explain", code=0)
    assert {"key": "cadence", "loop": "weeder", "value": "6h", "path": "LOOP.md", "line": 5} in answer["facts"]  # fmt: skip
    assert [(doubt["path"], doubt["line"]) for doubt in answer["doubts"]] == [
        *(("LOOP.md", line) for line in (5, 5, 6, 8, 9)),
        ("STATE.md", 2),
    ]
    assert empty("explain", "STATE.md").stdout == (
        "STATE.md\n"
        "    1 | # State\n"
        "    2 | paused: ture\n"
        "      ? is 'paused' on? In place of 'ture', write `true` or `false`\n"
        "    3 | Main CI: red\n"
        "      = main_ci: red\n"
        "1 fact, 1 doubt.\n"
    )
    assert "only an edit can settle STATE.md:2" in empty("explain", "--pin").stderr


def test_a_doubt_stops_the_gate_only_while_its_line_is_there(repo):
    repo.write("ci-sweeper-state.md", "paused: ture\n")
    answer = repo.check("ci-sweeper")
    assert answer["reason"] == "paused" and "ci-sweeper-state.md:1" in answer["message"]
    assert repo.verdict("pr-babysitter") == "run ok"
    repo.write("ci-sweeper-state.md", "")
    assert repo.verdict("ci-sweeper") == "run ok"


def test_what_cannot_be_explained_is_refused_by_name(repo):
    repo.write("README.md", "")
    for name, words in {"README.md": "not a live", "loop-run-log.md": "run log", "x": "no such"}.items():  # fmt: skip
        assert words in repo("explain", name, code=1).stderr
    repo.write("LOOP.md", "---\ndaily_tokens: lots\x1b[2J\n---\n\x07")
    result = repo("explain", code=1)
    shown = result.stdout + result.stderr
    assert "LOOP.md" in shown and "\x1b" not in shown and "\x07" not in shown
    repo("explain", "--pin", code=1)


def test_pinning_settles_every_doubt_about_a_value(empty):
    empty.write("LOOP.md", UNSURE)
    facts, doubts = reading(empty)
    assert len(doubts) == 5 and pin(empty).count("# Check") == 5
    pinned, (doubt,) = reading(empty)  # which gave no value to pin
    assert (pinned, doubt.front_matter) == (facts, "daily_usd: 2.0")


def test_a_pin_keeps_the_settings_and_outlives_the_prose(empty):
    shutil.copytree(FIXTURES / "five-loops", empty.root, dirs_exist_ok=True)
    empty.settings("title: Ours\nloops:\n  CI Sweeper: {command: [sh, -c, 'a: b'], timeout: 90m}")
    facts, _ = reading(empty)
    front = pin(empty)
    assert "title: Ours" in front and pin(empty) == front
    empty.write("LOOP.md", front)
    (empty / "loop-budget.md").unlink()
    assert reading(empty) == (facts, [])
    assert json.dumps(["command", "ci-sweeper", ["sh", "-c", "a: b"]]) in facts


@pytest.mark.parametrize(
    "case", [case for case in CASES if case["files"].get("LOOP.md")], ids=lambda case: case["name"]
)
def test_pinning_changes_no_fact(empty, case):
    for name, text in case["files"].items():
        empty.write(name, text)
    facts, _ = reading(empty)
    pin(empty)
    pinned, doubts = reading(empty)
    assert pinned == facts and all("If it is a rule" in doubt.message for doubt in doubts)


@pytest.mark.parametrize("entry", ["!docs/**", "!!docs/secret/a"])
def test_a_pin_makes_no_exception_of_gate_yamls_exclamation_mark(empty, entry):
    empty.write("LOOP.md", "---\ndenylist: [docs/secret/**]\n---\n")
    empty.write("gate.yaml", f"denylist: ['{entry}']")
    assert entry not in pin(empty)
    assert denies(empty.open().policy.denylist, "docs/secret/a")


def test_aliases_name_a_loop_in_the_log_the_budget_and_on_the_command_line(empty):
    empty.write("LOOP.md", "---\nloops:\n  weeder: {cadence: 1d, aliases: [Hoe, dig]}\n---\n")
    empty.write("loop-budget.md", "| Loop | Max tokens/day |\n|-|-|\n| Hoe | 9k |")
    empty.write("loop-run-log.md", '{"run_id":"2026-06-09T09:00:00Z","pattern":"dig"}')
    assert empty.verdict("hoe", "--dry-run") == "skip not-due"
    assert empty.open().policy.loops["weeder"].daily_tokens == 9000


def test_caps_of_every_period_are_explained_and_pinned(empty):
    empty.write("LOOP.md", "- CI Sweeper: /loop 1h\n- PR Babysitter: /loop 1h\n")
    caps = "- CI Sweeper: 2 runs/hour, $15/week\n- Total: 2M tokens/month\n- Max runs/day (all loops): 30\n"
    empty.write("loop-budget.md", f"# Budget\n\n{caps}")
    facts, _ = reading(empty)
    wanted = [
        ["max_runs_per_hour", "ci-sweeper", 2], ["weekly_usd", "ci-sweeper", 15.0],
        ["monthly_tokens", None, 2_000_000], ["max_runs_per_day", None, 30],
    ]  # fmt: skip
    assert [fact for fact in wanted if json.dumps(fact) not in facts] == []
    pin(empty)
    (empty / "loop-budget.md").unlink()
    assert reading(empty) == (facts, [])

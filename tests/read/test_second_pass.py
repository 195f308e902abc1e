"""Lines with a rule's shape that give no fact. The right values are model-labelled."""

import runpy
from pathlib import Path

import pytest
from pinned import reading

from loopstate.read.policy import caps
from loopstate.read.policy.files import read_policy

WORDINGS = runpy.run_path(str(Path(__file__).with_name("test_wordings.py")))
PERIODS = runpy.run_path(str(Path(__file__).with_name("test_cap_periods.py")))
ONE, TWO, grouped, stopped = (WORDINGS[name] for name in ("ONE", "TWO", "grouped", "stopped"))


def policy_of(text, loops=ONE, name="loop-budget.md"):
    files = {"LOOP.md": loops.encode()} | {name: f"# Notes\n\n{text}\n".encode()}
    return read_policy(files, lambda path: None)[0]


def doubts(policy):
    return ["?"] if policy.problems else []


@grouped({
    "2M tokens a day": [
        "- Max estimated tokens/day: 2M", "| Loop | Max tokens/day (estimated) |\n|-|-|\n| Weeder | 2M |",
        "- Daily token ceiling (est.): 2,000,000", "- Soft limit: 1M tokens/day\n- Hard limit: 2M tokens/day",
        "- Max tokens/day: 2M\n\nWe keep to 2M tokens a day.", "- Max tokens/day: 2M\n- Alert at 1.6M",
    ],
    "2M tokens a day, ?": [
        "## Daily caps\n- Estimated tokens: 2M", "If daily tokens exceed 2M, stop the loop.",
        "| Loop | Cap | Period |\n|-|-|-|\n| Weeder | 2M tokens | day |", "## Token limits\n- Daily: 2M",
        "- Max tokens/day: two million", "- Max tokens/day: 9M → 2M", "- Token threshold per day: 2M",
        "- Max tokens/day: 2M (about 30M a month)", "At most 2M tokens a day, typically 9M a month.",
        "Halt once tokens go past 2M a day.", "Stay within 2M tokens each day.",
        "1日の上限は200万トークンです。", "## Guardrails\n- Tokens per day ≤ 2M", "- Max tokens/day: 2M\n## Limits\n- Weekend tokens per day: 1M",
        "- Max tokens/day: 2M\n## Overrides\n```json\n{\"maxTokensPerDay\": 20000}\n```",
    ],
    "2M tokens a month, ?": ["## Limits\n- Month: 2M tokens", "# Limits\n- Month: 2M tokens"],
    "$12.00 a day, ?": ["Stop if daily spend exceeds $12.", "## Money limits\n- Spend threshold: $12/day"],
    "?": [
        "We can afford about half a million tokens each day.", "Daily spend should stay below ~$5.",
        "We can afford 2M tokens.", "The daily limit was 40k tokens.", "## Per day\n- Tokens: 40k",
        "- Max failed runs/day: 2", "- Cost: $20/month", "Finance gave us 300 dollars for the quarter.",
        "- Soft cap: 50k tokens/day", "## Limits\n- Sub-agent tokens per day: 50k", "- Max tokens per day/week: 1M / 5M",
        "Ask a person if a fix touches more than 8 files.", "Small diffs only: under 5 files.",
        "- Max wall-clock time per deep run: 45 minutes", "Weeder gets 6 runs per shift.", "Each night gets half a million tokens.",
        "## Budget\n- Estimated daily tokens: 2M", "## Usage\n- Max tokens/day: 100k", "Kill a run after 1 hour.",
        "After 2 failures keep each fix to 3 files or fewer.", "Weeder fires 4x a day.", "- Tokens/day: 96 × 50k",
        "```toml\n[budget]\nburn_limit = 500_000  # tokens\n```", "Presupuesto: 2M tokens por sprint",
        "## Limits\n| Step | Tokens/run |\n|-|-|\n| Fetch | 5k |\n| Plant | 9k |", "Quiet hours: 22:00-06:00",
    ],
    "": [
        "## Estimates\n- Tokens/day: 23k", "A run usually costs about 40k tokens.", "- Typical run: ~$0.04 ($1.20/month)",
        "| Step | Est. tokens | Cost |\n|-|-|-|\n| Scan | 5k | $0.02 |", "Escalate after 3 failed runs.",
        "Sonnet is $3/M tokens.", "- Plan: Claude Max, $200/month", "## 2026-05-01: tuning\nRaised it to 2M tokens.",
        "- Max files opened per run: 8", "Start it with `/loop 1d Run $triage`.", "Last reviewed on 2026-06-01.",
        "The repository has 1,200 files.", "- Max 3 attempts per item", "See issue #4500 for the daily limit.",
        "- Budget: 9M tokens <!-- loopstate: skip -->", "## Old limits <!-- loopstate: skip -->\n- Max tokens/day: 1M\n### More\n$5",
        "| Loop | Max tokens/day |\n|-|-|\n| Weeder | 1M | <!-- loopstate: skip -->", "Write `<!-- loopstate: skip -->` there.",
    ],
})  # fmt: skip
def test_figures(text, wanted):
    policy = policy_of(text)
    assert ", ".join([*map(str, policy.all_caps[:1]), *doubts(policy)]) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "If daily tokens exceed 40k, stop the loop.", "| Loop | Cap | Period |\n|-|-|-|\n| Weeder | 40k tokens | day |",
        "- Max tokens/day: 90k → 40k", "If a day exceeds 40k tokens, stop spawning agents.",
        "Run the tests at most twice a day.", "## Costs\n- Weeder — 40k tokens/day",
        "- Weekly summary: max 3 runs listed", "Stop if daily spend exceeds $2.50.", "## Budget\n- Cost/day: $0.03",
        "The daily cap was $3.", "- Kill switch: over 85% of $2/day",
        "Weeder may use up to 40k tokens a day, and Mower up to 20k.",
        "```yaml\nweeder:\n  max_tokens_per_day: 40000\nmower:\n  max_tokens_per_day: 20000\n```",
        "## Token limits\n- Daily: 1M\n- Monthly: 2M", "- Max tokens:\n  - day: 1M\n  - month: 2M",
        "## Per day\n- Tokens: 1M\n## Per month\n- Tokens: 2M",
        "| Loop | Cap | Period |\n|-|-|-|\n| Weeder | 1M tokens | day |\n| Weeder | 2M tokens | month |",
        "At most 2M tokens a month; 1M a day.", "- Max tokens/day: 1M (about 30M a month)",
        "- Max tokens/day: 1M, ~30M/month", "- Max tokens/day: 1M (we burned 9M a month in May)",
        "At most 1M tokens a day, typically 9M a month.", "Keep it under 1M tokens a day during weekly releases.",
        "- Weekly report budget: 50k tokens", "The weekly report is capped at 50k tokens.",
        "## Weeder (weekly)\n- Max tokens: 50k", "- Tokens this month: 9M", "The limit was 2M tokens a month.",
        "| Month | Tokens |\n|-|-|\n| May | 9M |\n| June | 8M |", "- Monthly budget alert: $40",
        "## Costs\n- Weeder: $3/month",
        "| Loop | Max runs/day |\n|-|-|\n| Weeder | 9 |\n| Mower | 9 |\n| **Total** | 12 |",
        "- Weeder: 9 runs/day\n- Mower: 9 runs/day\n- Total: 12 runs/day",
    ],
)  # fmt: skip
def test_a_form_that_the_manual_does_not_list_is_a_doubt(text):
    assert {doubt.rule for doubt in policy_of(text, TWO).problems} == {"unreadable-cap"}


@grouped({
    "denylist": [
        "`infra/` belongs to the platform team.", "Stay clear of `vendor/`.", "Never go near `infra/`.",
        "Escalate before any `pyproject.toml` change.", "## Human gates\n- Anything in `kernel/`",
        "If the release is frozen, never edit `src/`.", "Don't touch `src/` during a release.",
        "`db/schema.sql` is sacred.", "## Denylist\n- Any commit that changes the tone of, or adds jokes to `docs/`",
        "| Path | Policy |\n|-|-|\n| `infra/` | ask first |",
        "- `lib/`: never edit directly; open a pull request", "Sensitive: `keys/`, `*.pem`",
        "Get my OK before you change anything under `deploy/`.", "The `legacy/` tree is out of scope.",
        "`app.lock` is generated. Do not edit it.", "Human review is required for `src/billing/**`.",
    ],
    "may_edit": [
        "Stay inside `docs/`.", "Work is confined to `docs/` and `site/`.", "## Allowlist\n- `docs/`",
        "Only edit `docs/` when the build is green.", "- Allowed: `docs/`", "Write scope: `docs/**`",
        "Only write to `STATE.md`.", "Never edit outside `.worktrees/`.", "Anything outside `docs/` is read-only.",
        "## Verifier\n- Only edit `reports/`", "The loop makes its changes in `docs/` and nowhere else.",
        "Changes are restricted to `src/ui/` and `tests/`.", "Keep all changes within `site/`.", "Nothing but `docs/` may change.",
    ],
    "": [
        "Never commit without running `scripts/test.sh`.", "Never store API keys in `notes/`.", "See `docs/guide.md`.",
        "Never push to `release/*`.", "L1 must not edit `src/`.", "Reports go to `out/report.md`.",
        "## Auto-merge allowlist\n- `docs/`", "Never delete a line of `STATE.md`.", "Never skip `/loop-verify`.",
        "Denylist: `infra/`\n\nRemember that `infra/main.tf` is not yours.", "Always read `AGENTS.md` first.",
        "Stay clear of `vendor/`. <!-- loopstate: skip -->", "Never edit `a/` (generated from `c/`).",
        "Never edit `a/`; put new code in `c/`.", "Never edit `a/` without approval from `c/OWNERS`.",
    ],
})  # fmt: skip
def test_paths(text, wanted):
    policy = policy_of(text, TWO, "loop-constraints.md")
    assert [doubt.key for doubt in policy.problems] == wanted.split()
    assert not policy.may_edit and (not wanted or not policy.denylist)


@pytest.mark.parametrize(
    "text", ["Never leave `app/`.", "Only the release manager touches `app/`."]
)
def test_a_doubt_about_a_path_offers_both_readings(text):
    (doubt,) = policy_of(text, TWO, "loop-constraints.md").problems
    assert "`denylist" in doubt.message and "`may_edit" in doubt.message


@grouped({
    "*?": [
        "garden-loop-pause: true", "agents_enabled: false", "STOP_AGENTS=1",
        "- Scheduler enabled: no", "---\ngarden_halted: true\n---", "## Controls\n| Key | Value |\n|-|-|\n| hold_all_runs | true |",
    ],
    "weeder?": ["weeder_runs_disabled: true"],
    "": [
        "garden-loop-pause: false", "pause_on_red: true", "auto_merge_disabled: true", "can_pause: true",
        "## Task 4\nrollout_paused: true", "Tests stopped: yes", "stopped_runs: 1", "agents_enabled: true",
        "To stop, set:\n- garden-loop-pause: true", "dark_mode_enabled: false", "deploy_freeze: yes",
        "hard_stop: true", "network_disabled: true", "sub_agents_enabled: false", "parallel_runs_enabled: false",
    ],
})  # fmt: skip
def test_switches(parsed, text, wanted):
    title = "" if text.startswith("---") else "# State\n\n"
    assert stopped(parsed(loop=TWO, state=f"{title}{text}\n")) == wanted


def test_a_state_file_cannot_skip_a_pause(parsed):
    assert stopped(parsed(loop=TWO, state="paused: true <!-- loopstate: skip -->\n")) == "*"


def wordings_of(test):
    return [text for text, _ in test.pytestmark[0].args[1]]


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["_in_fields", "_in_sentences"])
def test_without_a_rule_for_caps_the_lines_that_it_read_are_reported(monkeypatch, rule):
    tests = [WORDINGS[f"test_{name}"] for name in ("caps", "caps_in_dollars", "whom_a_cap_binds")]
    tests += [PERIODS["test_a_cap_for_any_period"], PERIODS["test_whom_a_cap_binds"]]
    texts = [text for test in tests for text in wordings_of(test)]

    def lines(text):
        policy = policy_of(text, TWO)
        read = {cap.place.line for cap in policy.all_caps if cap.place}
        return read, {problem.place.line for problem in policy.problems}

    before = {text: lines(text)[0] for text in texts}
    monkeypatch.setattr(caps, rule, lambda *args: [])
    after = {text: lines(text) for text in texts}
    assert [text for text in texts if before[text] - set().union(*after[text])] == []
    assert sum(bool(before[text] & after[text][1]) for text in texts) > 20


@grouped({
    "docs": [
        "Only edit `docs/`.", "Edit only files under `docs/`.", "The loop may only change `docs/`.",
        "Never touch anything outside of `docs/`.", "Do not modify files other than `docs/`.", "Edit `docs/` only.",
        "Only `docs/` may be changed.", "May edit: `docs/`, `STATE.md`", "## Editable paths\n- `docs/` (the manual)",
        "**Allowed paths:** docs/", "Loops are only allowed to edit `docs/`.", "只允许修改 `docs/`",
        "| Rule | Value |\n|-|-|\n| Allowed paths | `docs/` |", "You may only edit:\n- `docs/`", "No edits outside `docs/`.",
    ],
    "docs **/*.md": ["Only edit `docs/` and `*.md`.", "## Writable files\n- `docs/`\n- `*.md`"],
    "weeder: beds": [
        "Weeder may only edit `beds/`.", "## Weeder\n- Allowed paths: `beds/`",
        "| Loop | May edit |\n|-|-|\n| Weeder | `beds/` |",
    ],
    "": [
        "Only edit `docs/` with approval.", "You may edit `docs/`.", "## Auto-merge\n### Allowed paths\n- `docs/`",
        "Only read `docs/`.", "## Paths that are not allowed\n- `docs/`", "Only a person may edit `docs/`.",
        "| Role | May edit |\n|-|-|\n| Maker | `src/` |\n| Judge | `out/` |", "Only Weeder may edit `beds/`.",
    ],
})  # fmt: skip
def test_the_only_paths(text, wanted):
    policy = policy_of(text, TWO, "loop-constraints.md")
    own = [f"{loop.id}: {path}" for loop in policy.loops.values() for path in loop.may_edit]
    assert " ".join(policy.may_edit + own) == wanted
    assert not (wanted and (policy.problems or policy.denylist))


@grouped({
    "5 -": [
        "Change at most five files in a run.", "- Max files per PR: 5", "Never touch more than 5 files.",
        "| Limit | Value |\n|-|-|\n| Files changed per run | max 5 |", "- max_files: 5", "## Limits\n- Max files: 5",
        "| Loop | Max files/run |\n|-|-|\n| Weeder | 5 |", "Weeder may change no more than 5 files.",
    ],
    "- 1800": [
        "- Timeout: 30m", "Each run may take at most 30 minutes.", "- Max runtime: 30 min", "## Weeder\n- Time limit: 0.5 hours",
        "| Loop | Timeout |\n|-|-|\n| Weeder | 30m |", "## Limits\n- Max run duration: thirty minutes",
        "## Weeder\n- Cadence: 1d, timeout 30m",
    ],
    "- -": [
        "- HTTP timeout: 5m", "## Connectors\n- Timeout: 5m", "- Timeout: 30s", "## Verifier\n- Max runtime: 5m",
        "A run takes 10 minutes.", "- Max file size: 5 MB", "Read at most 5 files.", "## Uploads\n- Max files: 5",
    ],
})  # fmt: skip
def test_files_and_time(text, wanted):
    policy = policy_of(text, ONE, "loop-constraints.md")
    weeder = policy.loops["weeder"]
    timeout = f"{weeder.timeout:.0f}" if "timeout" in weeder.places else "-"
    assert f"{policy.setter_of('max_files', weeder).max_files or '-'} {timeout}" == wanted
    assert wanted == "- -" or not policy.problems


@grouped({
    "timeout: 15m": [
        "Each run gets 15 minutes, tops.", "Each run has 15 minutes (max).", "A run has 15 minutes — no more.", "Weeder gets 15 minutes.",
        "No run longer than 15 minutes.", "Stop after 15 minutes.", "Spend 15 minutes at most.",
    ],
    "timeout: 30m": ["Each run gets half an hour."],
    "timeout: 1h": ["Each run gets an hour, tops."],
    "max_files: 5": ["A fix touches 5 files, tops.", "Each fix gets 5 files."],
    "max_runs_per_day: 4": ["Weeder gets 4 runs, tops."],
    "": [
        "A run takes 10 minutes, most of it in the tests.", "It runs every 15 minutes, at most.", "It runs at most once an hour.",
        "Wait 5 minutes, at most, for CI.", "Give the reviewer 48 hours.", "The run took 10 minutes, over the weekend.",
    ],
})  # fmt: skip
def test_an_allowance_in_passing_is_a_doubt(text, wanted):
    advice = "".join(doubt.front_matter for doubt in policy_of(text).problems)
    assert advice.removeprefix("loops: {weeder: {").rstrip("}") == wanted


def test_a_loops_prose_does_not_outrank_the_tops_front_matter():
    front = "---\nmax_files: 2\nmay_edit: [docs/]\n---\n"
    policy = policy_of("## Weeder\n- Max files: 9\n- Allowed paths: `src/`", front + ONE)
    weeder = policy.loops["weeder"]
    assert policy.setter_of("max_files", weeder) is policy.setter_of("may_edit", weeder) is policy


@pytest.mark.parametrize(
    "text",
    [
        "## Daily caps\n- Estimated tokens: 2M", "We can afford 2M tokens.", "Mower gets 6 runs per shift.",
        "Stay clear of `**/vendor/`.", "Weeder should stay inside `docs/`.", "Small diffs only: under 5 files.",
        "- Max wall-clock time per deep run: 45 minutes", "Quiet hours: 10pm to 6am", "- Annual budget: $900",
        "## Limits\n- Per sortie (one run): 30k tokens", "- Total: about 2M tokens a week, at most",
    ],
)  # fmt: skip
def test_the_front_matter_that_a_doubt_gives_settles_it(empty, text):
    empty.write("LOOP.md", TWO)
    empty.write("loop-budget.md", text)
    (doubt,) = reading(empty)[1]
    empty.settings(doubt.front_matter)
    assert reading(empty)[1] == []


@pytest.mark.parametrize(
    ("front", "cap", "rules"),
    [
        ('---\n{\n  "daily_tokens": "2M"\n}\n---\n', 2_000_000, set()),
        ('{"verify": "make test"}\n\n', None, {"bad-yaml"}),
        ('+++\nverify = "make test"\n+++\n', None, {"bad-yaml"}),
    ],
)
def test_front_matter_that_is_not_plain_yaml(parsed, front, cap, rules):
    project = parsed(loop=front + TWO)
    assert (project.policy.daily_tokens, {each.rule for each in project.problems}) == (cap, rules)


def test_explain_and_the_last_screen_count_what_is_left_to_the_agent(empty):
    empty.write("LOOP.md", ONE)
    rules = "- Never skip a test\n- Only edit `docs/`\n- Stay clear of `docs/old/`\n- Be kind\n"
    empty.write("loop-constraints.md", rules)
    assert empty.json("explain")["unenforced"] == [{"path": "loop-constraints.md", "line": 1}]
    assert "· left to the agent" in empty("explain").stdout
    for command in ("check", "init"):
        screen = empty(command).stdout
        assert "weeder  L2; 1d; " in screen and "edits only docs" in screen
        assert "1 line in doubt, 1 left to the agent." in screen

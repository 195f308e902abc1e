import random
import re
from itertools import product

import pytest

from loopstate.globs.denylist import denies, denies_all
from loopstate.read.policy.deny_rules import pathspec_regexes, usual_regex

TWO = "- CI Sweeper: /loop 15m\n- Docs Drift: /loop 1d\n"


def loops(project):
    return [(n.id, n.cadence and n.cadence.every, n.level) for n in project.policy.loops.values()]


@pytest.mark.parametrize(
    "text",
    [
        "| Pattern | Cadence | Status |\n|---|---|---|\n| Docs Drift | 1d | L1 report-only |",
        "Level | Trigger | Loop ID\n--|--|--\nL1 | daily | `docs_drift`",
        "Loops\n| LOOP | CADENCE | PHASE |\n| **Docs Drift** (new) | 1d | l1 |\n\n| | | |",
        "| Our loops | | |\n|-|-|-|\n| Loop | Cadence | Level |\n| 📝 Docs Drift | 1d | L1 |",
        "| Loop | Cadence | Level | Run |\n|-|-|-|-|\n| [Docs Drift](x.md) | 1d | L1 | `a | b` | x |",
        "| 模式 | 节奏 | 状态 |\n|---|---|---|\n| Docs Drift | 每天 | L1 仅报告 |",
        "| Muster | Takt | Stufe |\n|---|---|---|\n| Docs Drift | 1d | L1 |",
        "| Шаблон | Частота | Уровень |\n|---|---|---|\n| Docs Drift | ежедневно (1d) | L1 |",
        "# T\n## Active Loops\n### Docs Drift (L1 — note)\n- Cadence: 1d\n- State: STATE.md",
        "# T\n## 1. Docs Drift\n\n**Cadence:** daily\n**Level**: L1\n## Budget\n- Cadence: 2h",
        "# T\n- Loop name: `docs-drift`\n- Mode: L1\n\n## Cadence\n\n- Daily at 08:00",
        "# Loop — Docs Drift\n\n节奏：每天\n级别：L1",
        "# T\n## Active loops\n- **Docs Drift** — daily, L1\n- Ask before adding more",
        "| 循环 | 频率 | 级别 |\n|-|-|-|\n| Docs Drift | 每天 9:00 | L1 |",
        "# T\n## Loops\n| # | Name | Schedule | Maturity |\n|-|-|-|-|\n| 1 | Docs Drift | daily | L1 |",
        "# T\n| Field | Value |\n|-|-|\n| Pattern | Docs Drift |\n| Cadence | 1d |\n| Level | L1 |",
        "* Docs Drift: `/loop 1d` (L1)",
        "> | Loop | Cadence | Level |\n> |-|-|-|\n> | Docs Drift | 1d | L1 |",
        "<details>\n<summary>x</summary>\n| Loop | Cadence | Level |\n|-|-|-|\n"
        "| Docs Drift | 1d | L1 |",
        "---\n\n# T\n\n- Docs Drift: /loop 1d (L1)\n\n---\n",
        "```\nnever closed\n\n- Docs Drift: /loop 1d (L1)\n",
        "---\nloops:\n  Docs Drift: {cadence: 1d 22:00, level: 1}\n---\n",
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_form_declares_the_same_loop(parsed, text, saved):
    project = parsed(loop=saved(text))
    assert loops(project) == [("docs-drift", 86400, "L1")]
    project.require_sound()


@pytest.mark.parametrize(
    "text",
    [
        "| Job | Cadence | What |\n|-|-|-|\n| Backup | 1d | x |",
        "## Budget\n| Loop | Cadence | Est. tokens |\n|-|-|-|\n| Other | 1d | 5k |",
        "## Future loops\n| Loop | Cadence |\n|-|-|\n| Other | 1d |",
        "| Level | Description |\n|-|-|\n| L1 | daily reports |",
        "| Loop | Owner |\n|-|-|\n| Other | me |",
        "## Example\n- Other: /loop 5m",
        "<!--\n- Other: /loop 5m\n-->",
        "- Claude Code: /loop 1d Run it",
        "## Rollout\n| Phase | Level | Cadence |\n|-|-|-|\n| Week 1 | L1 | 1d |",
        "## Available patterns\n| Pattern | Cadence |\n|-|-|\n| Issue Triage | 2h |",
        "## Weekly review\n- Cadence: weekly",
    ],
)
def test_no_loop_is_invented(parsed, text):
    assert list(parsed(loop=f"# T\n{TWO}\n{text}").policy.loops) == ["ci-sweeper", "docs-drift"]


@pytest.mark.parametrize(
    ("status", "on"),
    [
        ("OFF", False),
        ("planned", False),
        ("L2 — **OFF**", False),
        ("L1 (paused)", False),
        ("L2 (auto-merge off)", True),
        ("L1, L2 planned", True),
        ("L1 off-peak", True),
    ],
)
def test_switched_off(parsed, status, on):
    text = f"| Loop | Cadence | Status |\n|-|-|-|\n| A1 | 1d | {status} |"
    assert parsed(loop=text).policy.loops["a1"].enabled is on


@pytest.mark.parametrize(
    "text",
    [
        "| Loop | Max runs/day | Max tokens/day |\n|-|-|-|\n| Docs Drift | 2 | 100k |",
        "| Daily token cap | Pattern | Runs per day | Est. tokens/run |\n|-|-|-|-|\n"
        "| 100,000 | docs_drift | 2 | 5k |",
        "## Daily limits\n| Loop | Max runs | Max tokens |\n| Docs Drift loop | 2 | 100 k | ragged |",
        "| 循环 | 每日最大运行次数 | 每日 token 上限 |\n|-|-|-|\n| Docs Drift | 2 | 10万 |",
        "| Schleife | Max runs/day | Max tokens/day |\n|-|-|-|\n| Docs Drift | 2 | 100.000 |",
        "# B\n## Docs Drift\n- Max runs/day: 2\n- **Max tokens/day:** `100k`",
        "- Docs Drift: 100k tokens/day, 2 runs/day",
    ],
)
def test_caps(parsed, text):
    loop = parsed(loop=TWO, budget=text).policy.loops["docs-drift"]
    assert (loop.max_runs_per_day, loop.daily_tokens) == (2, 100_000)


def test_the_aggregate(parsed):
    table = "| Loop | Max tokens/day |\n|-|-|\n| CI Sweeper | 1M |\n"
    assert parsed(loop=TWO, budget=table).policy.aggregate is None
    assert parsed(budget=table + "| Docs Drift | 100k |").policy.aggregate == 1_100_000
    assert parsed(budget=table + "| **Total** | 900k |").policy.aggregate == 900_000
    assert parsed(budget="Aggregate daily token cap: `1500000`.").policy.aggregate == 1_500_000
    assert parsed(budget="- Max tokens/day: 2M").policy.aggregate == 2_000_000


def test_front_matter_outranks_prose_and_otherwise_the_stricter_holds(parsed):
    prose, row = (
        "- CI Sweeper: /loop 15m\n- Max tokens/day: 100k\n",
        "| Loop | Tokens/day |\n|-|-|\n| CI Sweeper | 1M |",
    )
    assert parsed(loop=prose, budget=row).policy.loops["ci-sweeper"].daily_tokens == 100_000
    loop = parsed(loop="---\nloops: {ci-sweeper: {daily_tokens: 3M}}\n---\n" + prose).policy.loops[
        "ci-sweeper"
    ]
    assert (loop.daily_tokens, str(loop.place("daily_tokens")), str(loop.place("cadence"))) == (
        3_000_000,
        "LOOP.md:2",
        "LOOP.md:4",
    )


@pytest.mark.parametrize(
    "text",
    [
        "Priority: Docs Drift → CI Sweeper",
        "- **Priority order**: `docs-drift` -> `ci-sweeper`",
        "## Priority\nDocs Drift > CI Sweeper",
        "Priority when loops conflict:\n\n1. Docs Drift - first\n2. CI Sweeper: next",
        "| Priority | Loop |\n|-|-|\n| 2 | CI Sweeper |\n| 1 | Docs Drift |",
        "优先级：Docs Drift → CI Sweeper",
    ],
)
def test_priority(parsed, text):
    assert parsed(loop=f"{TWO}\n{text}").policy.priority == ["docs-drift", "ci-sweeper"]


def test_high_priority_is_no_order(parsed):
    text = f"{TWO}\n## High Priority\n1. Docs Drift\n2. CI Sweeper"
    assert parsed(loop=text).policy.priority == ["ci-sweeper", "docs-drift"]


@pytest.mark.parametrize(
    "text",
    [
        "Denylist: `.env`, `**/secrets/**`, `__init__.py`",
        "- Never edit .env, **/secrets/**, or __init__.py. Always run `tests/all.sh`.",
        "## Denylist\n- `.env` — see `.env.example`\n- **/secrets/**\n- `__init__.py`\n"
        "### Allowed\n- `src/`",
        "**Denylist:**\n```\n.env  # keys\n**/secrets/**\n__init__.py\n```",
        "- Never touch `.env`,\n  `**/secrets/**`, `__init__.py`",
        "禁止修改：`.env`、`**/secrets/**`、`__init__.py`",
        "## Protected paths\n| Path | Why |\n|-|-|\n| `.env` | a/b |\n"
        "| `**/secrets/**` | |\n| `__init__.py` | |",
        "---\ndenylist:\n  - .env\n  - '**/secrets/**'\n  - __init__.py\n---",
    ],
)
def test_denylists(parsed, text):
    assert [rule.text for rule in parsed(loop=text).policy.denylist] == [
        ".env",
        "**/secrets/**",
        "__init__.py",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "- Never edit infrastructure configs without approval",
        "Denylist: react, next, @co/auth",
        "Denylist packages: `react`",
        "Never edit anything outside `src/`",
        "## Denylisted actions\n- No `git push`",
        "- Humans review denylist paths and `docs/x.py`",
    ],
)
def test_prose_and_packages_are_not_paths(parsed, text):
    assert parsed(loop=text).policy.denylist == []


def test_every_source_adds_to_the_denylist(parsed, empty):
    empty.git("init", "-q")
    files = {
        "docs/safety.md": "## Denylist\n- `a/`",
        "gate.yaml": "version: 1\ndenylist: [b/]",
        "loop-constraints.md": "Never edit c/",
    }
    files |= {"pkg/LOOP.md": "Denylist: `d/e/`", ".gitignore": "build/\n"}
    files |= dict.fromkeys(
        ("templates/LOOP.md", "archive/x/LOOP.md", "build/LOOP.md"), "Denylist: `z/`"
    )
    rules = parsed(loop="Denylist: see [safety](docs/safety.md)", **files).policy.denylist
    assert all(denies(rules, path) for path in ("a/1", "b/1", "c/1", "d/e/1", "pkg/d/e/1"))
    assert not denies(rules, "z/1") and not denies(rules, "docs/safety.md")


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("./a/**", "a/b"),
        ("*.{pem,key}", "x/Y.KEY"),
        ("auth/", "AUTH\\x"),
        (".env", "a/../.env"),
        ("app/[id]/", "app/[id]/x"),
        ("keys\\prod", "keys/prod/1"),
        ("caf\xe9/", "cafe\u0301/x"),
        ("*.pem", "a\nb.pem"),
    ],
)
def test_patterns_that_pathspec_alone_would_miss(parsed, pattern, path):
    assert denies(parsed(loop=f"Denylist: `{pattern}`").policy.denylist, path)


def test_exceptions_wholeness_and_many_stars(parsed):
    rules = parsed(
        loop=f"Denylist: `.env*`, `!.env.example`, `payments/`, `{'*a' * 30}*b`"
    ).policy.denylist
    assert [bool(denies(rules, p)) for p in (".env.prod", ".env.example", "a" * 200)] == [
        True,
        False,
        False,
    ]
    globs = ("payments/**", "payments", "**/.env", "{payments,src}/**", "src/**", "**")
    assert [bool(denies_all(rules, glob)) for glob in globs] == [True] * 3 + [False] * 3


def test_other_programs_files_stop_nothing(parsed):
    other = {
        "gate.yaml": "routes: [&a x, *a",
        "docs/current-state.md": b"<<<<<<< x\nStatus: paused\n\xff",
    }
    project = parsed(loop=TWO, **other)
    assert (project.problems, project.pauses) == ([], [])


def test_hours_bind_the_loops_that_name_them_or_else_all_without_a_time(parsed):
    def bound(text):
        return [
            n.id
            for n in parsed(loop="- Active hours: 8:00-20:00\n" + text).policy.loops.values()
            if n.active_hours
        ]

    assert bound("- A1: /loop 5m (work hours)\n- B1: /loop 6h") == ["a1"]
    assert bound("- A1: /loop 5m\n- B1: /loop 1d 22:00") == ["a1"]


@pytest.mark.parametrize(
    "text",
    [
        "## Daily\n| Loop | Max files/run | Last run | Tokens today |\n|-|-|-|-|\n| CI Sweeper | 3 | 2026-06-09 | 9k |",
        "- Daily cap: 5 PRs",
        "- Daily budget: 80%",
        "- Tokens/day: ~23k",
        "- CI Sweeper: about ~400k tokens/day",
    ],
)
def test_other_figures_are_not_caps(parsed, text):
    project = parsed(loop=TWO, budget=text)
    loop = project.policy.loops["ci-sweeper"]
    assert (loop.daily_tokens, loop.max_runs_per_day, project.policy.aggregate) == (None,) * 3
    project.require_sound()


@pytest.mark.parametrize(
    "yaml",
    ["denylist: [a/, '*.pem']", "paths:\n  deny:\n    - a/\n    - '*.pem'\n  allow: [b/]"],
)
@pytest.mark.parametrize("name", ["safety.yaml", "ops/rules.yml"])
def test_a_linked_yaml_denylist(parsed, name, yaml):
    policy = parsed(loop=f"Denylist: see {name}", **{name: yaml}).policy
    assert [(rule.text, rule.place.path) for rule in policy.denylist] == [
        ("a/", name),
        ("*.pem", name),
    ]
    assert policy.linked_files == [name]
    assert parsed(**{name: "denylist: [a"}).damage[0].place.path == name


def test_the_usual_patterns_match_as_pathspec_has_them():
    rng, names = random.Random(8), ("a", "b", "a.b", "ab")
    paths = ["/".join(parts) for size in (1, 2, 3, 4) for parts in product(names, repeat=size)]
    for _ in range(150):
        pattern = "/".join(rng.choices(("a", "b", "**", "*.b", "a*", "a*b"), k=rng.randint(1, 3)))
        pattern = rng.choice(("", "/")) + pattern
        if "**/**" not in pattern and pattern.strip("/") != "**":
            ours, (theirs,) = usual_regex(pattern), pathspec_regexes(pattern)
            differing = [p for p in paths if bool(re.search(ours, p)) != bool(re.search(theirs, p))]
            assert differing == [], pattern


def test_a_title_opens_a_denylist_only_down_to_the_first_section(parsed):
    page = "# Safety and denylist\n- `a/`\n## Links\n- `b/README.md`"
    policy = parsed(loop=TWO, **{"docs/safety.md": page}).policy
    assert [rule.text for rule in policy.denylist] == ["a/"]


@pytest.mark.parametrize(
    ("cadence", "enabled", "every"),
    [("~~1d~~ retired", False, None), ("~~1d~~", False, None), ("~~1d~~ 6h", True, 6 * 3600)],
)
def test_a_cadence_that_is_struck_out(parsed, cadence, enabled, every):
    table = f"| Loop | Cadence |\n|-|-|\n| Weeder | {cadence} |\n| Mower | 1d |\n"
    loop = parsed(loop=table).policy.loops["weeder"]
    assert loop.enabled == enabled
    assert not enabled or loop.cadence.every == every


@pytest.mark.parametrize(
    ("heading", "id"), [("L-01 Link Rot", "link-rot"), ("GPT-4 Bot", "gpt-4-bot")]
)
def test_a_serial_number_with_no_mark_after_it(parsed, heading, id):
    text = f"# Loops\n\n### {heading}\n- Cadence: 6h\n\n### Mower\n- Cadence: 1d\n"
    assert list(parsed(loop=text).policy.loops) == [id, "mower"]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (
            "# Automation\n## Mower\n- Cadence: 1d\n## Weeder\nSchedule: weekly\n",
            ["mower", "weeder"],
        ),
        ("# Loops\n## Mower\n- Cadence: 1d\n## Safety\n- Max attempts: 3\n", ["mower"]),
        (
            "# Loops\n### QA loop\nCadence: 4h\n### Fix loop\nCadence: after each QA run\n",
            ["qa-loop", "fix-loop"],
        ),
        ("# Loops\n## Active\n- **Mower** (L1): daily\n## Rules\n- **Review**: daily\n", ["mower"]),
        ("# Mower\n## Configuration\n- Cadence: 1d\n- Level: L1\n", ["mower"]),
        ("# Mower\n## Timing\n- Cadence: 1d\n## Review\n- Trigger: on push\n", ["mower"]),
    ],
)
def test_sections_that_give_only_a_cadence(parsed, text, ids):
    assert list(parsed(loop=text).policy.loops) == ids


def test_one_run_a_day(parsed):
    text = "# Loop: Mower\n- cadence: daily\n- budget: 60k tokens/day, 1 run/day\n"
    loop = parsed(loop=text).policy.loops["mower"]
    assert (loop.daily_tokens, loop.max_runs_per_day) == (60_000, 1)

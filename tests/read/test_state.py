import pytest

from loopstate.cli.main import main
from loopstate.model.claims import Link

LOOP = "- CI Sweeper: /loop 15m\n- PR Babysitter: /loop 10m\n"
PAUSES = [
    "# S\n## Resolved\n- x\n\nloop-pause-all",
    "# S\n## Format\ntext\n\npaused: true",
    "loop-pause-all",
    "- `loop-pause-all`",
    "**loop-pause-all**",
    "loop-pause-all: true",
    "loop_pause_all: on",
    "paused: true",
    "kill_switch: active",
    "Loop status: paused",
    "暂停：`true`",
    "STATUS: PAUSED",
    "- **Kill switch:** ON (budget)",
    "```yaml\nloop_pause_all: true\n```",
    "---\npaused: yes\n---",
    "## High Priority\n- [x] loop-pause-all",
    "| Flag | Value |\n|-|-|\n| kill switch | active |",
    "loop-pause-all\n---",
    "<!-- open\n\nloop-pause-all: true",
    "> ⛔ LOOP-PAUSE-ALL",
    "loop-pause-all = true",
]


@pytest.mark.parametrize("text", PAUSES)
def test_the_kill_switch_is_on_until_resume(parsed, empty, text):
    assert [pause.loop for pause in parsed(loop=LOOP, state=text + "\n").pauses] == ["*"]
    assert main(["resume", "--root", str(empty.root)]) == 0
    assert parsed().pauses == []
    parsed().require_sound()


@pytest.mark.parametrize(
    "text",
    [
        "## loop-pause-all",
        "<!-- loop-pause-all -->",
        "x <!--\nloop-pause-all\n-->",
        "loop-pause-all: false",
        "Set `loop-pause-all` to stop.",
        "Kill switch: `loop-pause-all`",
        "kill_switch: inactive",
        "Status: active",
        "- [ ] loop-pause-all",
        "~~loop-pause-all~~",
        "To pause, add:\n```\nloop-pause-all\n```",
        "# S\n## Watch\n- story 4\n  Status: paused",
        "Kill switch: on request",
        "loop-pause-all: not set",
        "# S\n## Resolved\n- paused: true",
        "Kill switch: active when the label is set",
    ],
)
def test_the_kill_switch_is_off(parsed, text):
    project = parsed(loop=LOOP + "- Kill switch: loop-pause-all\n", state=text)
    assert project.pauses == []
    project.require_sound()


def test_one_loop_is_paused(parsed):
    assert [p.loop for p in parsed(loop=LOOP, ci="paused: true").pauses] == ["ci-sweeper"]
    for text in (
        "pr_babysitter_pause: true",
        "# S\n## PR Babysitter\nStatus: paused",
        "- PR Babysitter: paused",
    ):
        assert [p.loop for p in parsed(ci="", state=text).pauses] == ["pr-babysitter"]


@pytest.mark.parametrize(
    ("text", "things"),
    {
        "---\nacting_on: fix/x\n---": "fix/x",
        "---\nacting_on: #318\n---": "#318",
        "---\nacting_on: PR #318 # mine\n---": "#318",
        "---\nacting_on: [#1, fix/x]\n---": "#1 fix/x",
        "---\nacting_on:\n  - #1\n  - main\n---": "#1 main",
        "---\nacting_on: {pr: 7, branch: x}\n---": "#7 x",
        "acting_on: 318": "#318",
        "acting_on: 1": "#1",
        "- acting_on: `main`": "main",
        "**Acting on:** fix/x (since 14:02, CI red)": "fix/x",
        "- **acting_on**: PR #1, PR #2": "#1 #2",
        "acting_on:\n- fix/x\n- src/**": "fix/x src/**",
        "| PR | acting_on |\n|-|-|\n| 1 | fix/x |\n| 2 | — |": "fix/x",
        "# S\n## Acting On\n- fix/x — flaky test\n- [x] fix/done": "fix/x",
        "# S\n### fix/x (PR #318) — acting_on": "#318 fix/x",
        "acting_on: src/a.ts (PR #142)": "#142 src/a.ts",
        "- #5 (fix/y)\n  acting_on: true": "#5 fix/y",
        "- CI Sweeper: acting_on: main": "main",
        "ACTING_ON：**/secrets/**": "**/secrets/**",
        "acting_on: https://example.com/o/r/pull/9": "o/r#9",
        "acting_on: no-cache": "no-cache",
        "acting_on: release/1.2": "release/1.2",
        "# S\n### fix/date-format — acting_on": "fix/date-format",
        "# S\n## Resolved\n## Active\nacting_on: x": "x",
        **dict.fromkeys(
            (
                "acting_on: none",
                "acting_on: null",
                "acting_on: —",
                "acting_on: <branch-or-pr>",
                "acting_on: []",
                "acting_on: none (last: #318)",
                "Write `acting_on: fix/x` before work.",
                "<!-- acting_on: fix/x -->",
                "Example:\n```\nacting_on: fix/x\n```",
                "# S\n## Resolved (last 7d)\n- acting_on: fix/x",
                "- #318 (fix/x)",
                "- ~~acting_on: fix/x~~",
                "# S\n## Acting On\n_(none)_",
                "# S\n## High Priority (loop is acting on these)\n- #4",
                "acting_on: branch-or-pr-id",
            ),
            "",
        ),
    }.items(),
)
def test_claims(parsed, text, things):
    project = parsed(loop=LOOP, ci=text + "\n")
    assert " ".join(thing for claim in project.written for thing in claim.things) == things
    assert {claim.holder for claim in project.written} <= {"ci-sweeper"}


def test_a_shared_file_names_each_holder(parsed):
    text = (
        "# S\n| loop_id | acting_on |\n|-|-|\n| ci-sweeper | main |\n\n## PR Babysitter\n"
        "acting_on: #4"
    )
    claims = parsed(loop=LOOP, state=text).written
    assert [(c.holder, c.place.line) for c in claims] == [("ci-sweeper", 4), ("pr-babysitter", 7)]


@pytest.mark.parametrize(
    "text",
    [
        "- #318 (fix/x)",
        "fix/x (PR #318)",
        "- PR #318\n  - Branch: `fix/x`",
        "| PR | Branch |\n|-|-|\n| 318 | fix/x |",
    ],
)
def test_links(parsed, text):
    assert Link("#318", "fix/x") in parsed(ci=text).notes[0].links


@pytest.mark.parametrize(
    ("text", "state"),
    {
        "main_ci: red": "red",
        "- Main CI: GREEN (was red)": "green",
        "Main branch CI status: passing": "green",
        "**CI on main:** ❌": "red",
        "main_ci: pending": "pending",
        "Main is red since 13:00": "red",
        "# S\n## Active Failures\n- test-auth fails on main @ abc123": "red",
        "# S\n## Active Failures\n### test-auth\n- Branch: main\n- Attempts: 1/3": "red",
        **dict.fromkeys(
            (
                "- #318 CI green",
                "# S\n## Resolved\n- main_ci: red",
                "# S\n## Active Failures\n- none on main",
                "# S\n## Active Failures\n- #318 (fix/x) fails in main.py",
                "# S\n## Active Failures\n- [x] main build",
                "# S\n## Active Failures\n- lint on main\n  Status: resolved",
                "Main goal: no failures",
                "# S\n## Active Failures\n- PR #9 fails after a rebase on main",
            ),
            "unknown",
        ),
    }.items(),
)
def test_main_ci(parsed, text, state):
    assert parsed(ci=text).main_ci.state == state


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("- #3 (fix/x)\n  Attempts: 1/3", (1, 3, ["#3", "fix/x"])),
        ("**Attempt**: 0 / 3", (0, 3, [])),
        ("| PR | Attempts |\n|-|-|\n| #3 | 2 |", (2, None, ["#3"])),
        ("# S\n### S01 login\n- Attempts: 3/3", (3, 3, ["S01"])),
    ],
)
def test_attempts(parsed, text, found):
    assert [(a.count, a.limit, a.targets) for a in parsed(ci=text).notes[0].attempts] == [found]


def test_last_run_is_not_its_duration(parsed):
    notes = parsed(ci="Last run duration: 5m\n- **Last run:** 2026-06-09 14:30 UTC (ok)").notes[0]
    assert (notes.last_run, notes.last_run_place.line) == (1781015400, 2)


def test_a_loop_that_keeps_its_notes_in_state_md_does_not_own_its_switch(parsed):
    front = "---\nloops: {ci-sweeper: {state_file: STATE.md}}\n---\n"
    assert [pause.loop for pause in parsed(loop=front + LOOP, state="paused: true").pauses] == ["*"]


def test_a_note_is_the_same_however_its_accents_are_stored(parsed):
    project = parsed(state="## Human Inbox\n- Ask Zo\u00eb first\n- Ask Zoe\u0308 first\n")
    first, second = [item for notes in project.notes for item in notes.inbox]
    assert first.key == second.key

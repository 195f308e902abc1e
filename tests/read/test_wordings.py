"""Each kind of statement in many wordings, beside its near misses. They are model-labelled."""

import pytest

from loopstate.cli.main import main
from loopstate.model.notes import EVERY_LOOP
from loopstate.read.values import spelling
from loopstate.read.values.schedule import read_schedule
from loopstate.read.values.unclear import Unclear

TWO = "# Garden\n\n| Loop | Cadence | Level |\n|---|---|---|\n| Weeder | 1d | L2 |\n| Mower | 6h | L1 |\n\n"
ONE = "# Garden\n\n| Loop | Cadence | Level |\n|---|---|---|\n| Weeder | 1d | L2 |\n\n"


@pytest.fixture(autouse=True)
def _no_cache(monkeypatch):
    monkeypatch.setenv("LOOPSTATE_NO_CACHE", "1")  # which each text would only fill


def each(wanted_by_text):
    return pytest.mark.parametrize(("text", "wanted"), wanted_by_text.items())


def grouped(texts_by_wanted):
    return each({text: wanted for wanted, texts in texts_by_wanted.items() for text in texts})


def resume(repo):
    assert main(["resume", "--root", str(repo.root)]) == 0


def stopped(project):
    """Whom the files pause, with a question mark after those that a doubt stops."""
    doubts = [f"{each.loop}?" for each in project.doubts if each.key in ("paused", "enabled")]
    return " ".join([*(pause.loop for pause in project.pauses), *doubts])


@grouped({
    EVERY_LOOP: [
        "allLoopsPaused: true", "PAUSE_ALL=1", "halt-all-loops: yes", "emergency_stop: true",
        "**Kill switch**: 🔴 ENGAGED", "- isPaused: true", "global_pause: on", "PAUSE-ALL",
        "## Kill switch\n\n**ON** — budget blown on Monday", "## Kill Switch\n\n- Enabled: true",
        "## Kill switch\nStatus: engaged", "## Status\n\nPaused", "Loop state: stopped",
        "Status: ⏸ paused (owner away)", "Status: PAUSED until Friday", "Mode: paused",
        "loop_enabled: false", "Loops: disabled", "enabled: false", "Automation: paused",
        "---\nkillSwitch:\n  active: true\n---", "---\nloop:\n  paused: true\n---",
        "## Controls\n| Key | Value | Set by |\n|-|-|-|\n| loop-pause-all | true | Ana |",
        "## Kill switch\n\nSet this to true to stop everything:\n\n```yaml\nloop-pause-all: true\n```",
        "### Kill switch\n- paused: true", "`loop-pause-all`: **true** (since 06-01)",
        "Paused:\ntrue", "全局暂停：是", "状态：已暂停", "循环已暂停: true", "pausiert: ja",
        "pausado: sí", "en pause : oui", "一時停止: はい", "일시정지: 예", "frozen: true",
        "- **Kill switch** — active", "Status: currently paused", "Status: temporarily paused",
        "Status: off", "Enabled: no", "disabled: true", "loop\u2011pause\u2011all",
    ],
    "weeder": [
        "Paused: weeder", "pause_weeder: true", "weederPaused: yes", "- Weeder: on hold",
        "## Loops\n| Loop | Status |\n|-|-|\n| Weeder | paused |\n| Mower | active |",
        "## Weeder\n- Paused: true", "paused_loops: [weeder]", "- Weeder: off", "Disabled: Weeder",
        "loop-pause-weeder: true", "| Loop | Enabled |\n|-|-|\n| Weeder | no |",
        "## Summary\n| Loop | Paused |\n|-|-|\n| Weeder | yes |\n| Mower | no |",
    ],
    "*?": [
        "loop-pause-all: yse", "paused: maybe", "paused: since Monday", "paused: 2026-06-01",
        "Status: 🛑", "**Status:** ⏸️", "Kill switch: activ", "All loops are paused until Monday.", "**PAUSED**",
        "## High Priority\n- loop-pause-all — budget exceeded on 06-08", "`loop-pause-all` is active",
        "## Kill switch\nStatus: active", "## ⛔ ALL LOOPS PAUSED", "> **PAUSED** — all loops, by Dana",
        "Pause all loops until Monday", "DO NOT RUN", "The kill switch is on.", "Paused until Monday.",
        "Note: the loops have been paused.", "## Notes\nAll loops are paused.", "- [x] Paused",
        "Paused: release freeze", "paused_until: 2027-02-01", "Paused: ✅", "loop-pause-all until Monday",
    ],
    "weeder?": [
        "## Paused loops\n- Weeder", "Weeder is paused for the release.", "- Weeder (paused)",
        "## Weeder — PAUSED", "Paused:\n- Weeder", "---\npaused: [weeder]\n---", "Please pause Weeder.",
    ],
    "weeder mower": ["Paused: Weeder and Mower"],
    "weeder? mower?": ["Weeder and Mower are paused."],
    "": [
        "| Loop | Paused |\n|-|-|\n| Weeder | no |", "Stopped after three attempts.", "Active: no",
        "Do not run Weeder for forks.", "Stop Weeder if it fails.", "## High Priority\n- Pause Weeder",
        "Kill switch is on standby.", "paused: false\npaused_until: 2026-01-01", "paused_until: null",
        "## Weeder\n### Auto-merge\nEnabled: no", "Paused: none right now", "Disabled: auto-merge",
        "Kill switch: not engaged", "Kill switch: off (set to `on` to stop)", "Kill switch: none",
        "Kill switch: add `loop-pause-all` under High Priority", "Kill switch: label",
        "Kill switch: `loop-pause-all` (not set)", "kill_switch: armed", "Kill-switch: disarmed",
        "Kill switch: 未触发",
        "- `loop-pause-all: true` stops every loop", "`paused: true` — halts the loop",
        "- `loop-pause-all` — stops all loops", "`loop-pause-all` is not active",
        "- `loop-pause-all`: add this line to stop", "paused: true | false", "paused: <true/false>",
        "## Kill switch\n\nAdd `loop-pause-all` here to stop.", "## Kill switch\n\nInactive.",
        "## Kill switch\n\nSet `paused: true` below.\n\npaused: false", "## Kill switch\nStatus: off",
        "## Kill switch\n\nActive when the budget is spent.", "## Kill switch\n\n_(empty)_",
        "## Kill switch\n\nOn budget exceed the owner is paged.", "## Kill switch\n- No activations.",
        "If you need to halt, put this at the top:\n\n```\nloop-pause-all: true\n```",
        "To halt the loop, set:\n- paused: true", "paused: false\npaused_at: 2026-05-01",
        "pause_reason: none", "Paused items: 3", "Automation: off", "Stop condition: all tests pass", "Stop: yes",
        "Stop reason: budget", "## Paused\n- Redesign of the shed", "## Watch List\n- Renovate: paused",
        "## Watch List\n- Paused: renovate", "## Task 4\nStatus: paused", "## Task 4\nStatus: 🛑", "Auto-merge: disabled",
        "The loop is not paused.", "The loop was paused yesterday.", "Loop paused if budget is spent",
        "## Recent Noise\n- Loop stopped", "Status: active (was paused)", "Active loops: 0",
        "## Feature flags\n- dark mode\n  enabled: false", "Status: not paused", "暂停：否",
        "若需暂停，请将 `暂停` 设为 `true`。", "Last pause: 2026-05-01", "Kill switch: N/A",
        "Kill switch: clear ✅", "## Kill switch\n\n`loop-pause-all`: absent", "Kill switch: checked",
        "Kill switch: OK", "kill_switch: never used", "**Kill switch:** inactive", "Paused: —",
        "## Kill switch\n\n| Flag | Effect |\n|-|-|\n| `loop-pause-all` | Stops all loops |",
        "## Feature X\nenabled: false", "## High Priority\n- Pause all marketing mails",
    ],
})  # fmt: skip
def test_pauses_in_the_shared_state_file(parsed, empty, text, wanted):
    title = "" if text.startswith("---") else "# State\n\n"
    assert stopped(parsed(loop=TWO, state=f"{title}{text}\n")) == wanted
    if wanted and "?" not in wanted:
        resume(empty)
        assert stopped(parsed()) == ""


@grouped({
    EVERY_LOOP: [
        "loop-pause-all: true", "## Kill switch\n\nFlip this to stop.\n\n- pause_all: true",
        "## Alerts\n\nloop-pause-all", "**Kill switch:** ON", "Status: paused",
    ],
    "weeder": ["weeder_paused: true"],
    "*?": ["## Kill switch\n```\nloop_pause_all: true\n```", "pause_all: ture", "All loops are paused until Monday."],
    "weeder?": ["Weeder is paused.", "- Weeder: paused", "## Paused loops\n- Weeder", "Do not run Weeder."],
    "": [
        "The loop is stopped until a human resumes it.", "Weeder is paused until main is green.",
        "Do not run Mower until Weeder has finished.", "Loops are paused by the kill switch.",
        "## Kill switch\nAll loops are paused.", "## During a release\n### Paused loops\n- Weeder",
        "## Kill switch\n- `loop-pause-all`", "## Kill switch\n- loop-pause-all",
        "## Kill switch\n\n`loop-pause-all`", "## Kill switch\n\n```\nloop-pause-all\n```",
        "- Kill switch: loop-pause-all", "- Kill switch: enabled", "- Kill switch: yes",
        "- Kill switch: STATE.md", "- Kill switch: on budget exceed", "- Kill switch: Slack",
        "## Kill switch\n\nIn STATE.md:\n\n```yaml\npaused: true\n```",
        "## Kill switch\n\n```yaml\npaused: true\n```\n\nPut that in STATE.md.",
        "## Kill switch\n\nAdd this line to STATE.md:\n\nloop-pause-all: true",
        "## Kill switch\n\nIn `STATE.md`:\n- paused: true", "## Kill switch\n1. STATUS: PAUSED",
        "## Kill switch\n- paused: true in STATE.md stops all", "## Kill switch\n- Status: active",
        "## Kill switch\n- `paused: true`", "- STATE.md: `paused: true`", "- Pause: on 80% of the cap",
        "## Switches\n| Key | Value | Effect |\n|-|-|-|\n| paused | true | all stop |",
        "## Kill switch\n\nThe label is\nloop-pause-all", "## On budget exceed\n- Pause all loops",
        "## Kill switch\n- **Pause all**: set the label", "## Kill switch\n- Pause: manually",
        "## On budget exceed\n- Pause loop: yes", "## Kill switch\n- Emergency stop: Ctrl-C",
        "## Kill switch\n\nSTATE.md flag\n\n    loop-pause-all: true", "- Pause: immediately",
    ],
})  # fmt: skip
def test_pauses_in_the_budget(parsed, empty, text, wanted):
    assert stopped(parsed(loop=TWO, budget=f"# Budget\n\n{text}\n")) == wanted
    if wanted and "?" not in wanted:
        resume(empty)
        assert stopped(parsed()) == ""


@pytest.mark.parametrize(
    ("policy", "name", "content", "wanted"),
    [
        ("- Kill switch: `touch .loop-stop`", ".loop-stop", "", "*"),
        ("If a file named `PAUSE` exists, the loop exits.", "PAUSE", "freeze", "*"),
        ("## Kill switch\nCreate `.loops/STOP`.", ".loops/STOP", "", "*"),
        ("发现根目录 `.loop-paused` 时立即停止。", ".loop-paused", "", "*"),
        ("## Kill switch\n- Create an empty ops/pause.flag", "ops/pause.flag", "", "*"),
        ("## Weeder\nPause it with the marker `.weeder-off`.", ".weeder-off", "", "weeder"),
        ("Kill switch: the file `.halt`", ".halt", "false\n", ""),
        ("Kill switch: run `./stop-all`", "stop-all", "echo", ""),
        ("Kill switch: `scripts/pause.sh` creates the file", "scripts/pause.sh", "", ""),
        ("Kill switch: see the file `docs/kill-switch.md`", "docs/kill-switch.md", "# How", ""),
        ("The kill switch is described in the file `KILL_SWITCH.md`.", "KILL_SWITCH.md", "How", ""),
        ("Stop all loops if the `TODO` file exists.", "TODO", "", ""),
        ("Stop if the file `stop-words.txt` changes.", "stop-words.txt", "a", ""),
        ("Kill switch: at 80%, set `mode: report-only`.", "STATE.md", "mode: report-only", ""),
        ("Kill switch: set `auto_merge: false`.", "STATE.md", "auto_merge: false", ""),
        ("To stop all loops, write `hold: true`.", "STATE.md", "- Task\n  - hold: true", ""),
        ("Kill switch: the file `.halt`", ".halt/x", "", ""),
        ("Kill switch: set `autopilot: off` in STATE.md", "STATE.md", "autopilot: off", "*"),
        ("Kill switch: set `autopilot: off` in STATE.md", "STATE.md", "autopilot: on", ""),
        ("To stop all loops, write `hold: true`.", "STATE.md", "- hold: true", "*"),
        ("To stop all loops, write `hold: true`.", "STATE.md", "- hold: yes", "*"),
        ("## Kill switch\nSet `RUN_MODE=idle`.", "STATE.md", "run_mode: idle", "*"),
        ("## Kill switch\nAdd `garden-pause` to STATE.md.", "STATE.md", "garden-pause", "*"),
        ("## Kill switch\nResume with `autopilot: on`.", "STATE.md", "autopilot: on", ""),
        ("## Kill switch\nThe loop needs `mode: auto` to run.", "STATE.md", "mode: auto", ""),
        ("## Kill switch\nOn a pause, log `result: skipped`.", "STATE.md", "result: skipped", ""),
        ("Kill switch: `paused: true` in `CONTROL.md`", "CONTROL.md", "paused: true", "*"),
        ("Kill switch: `paused: true` in `.loop/STATE.md`", ".loop/STATE.md", "paused: true", "*"),
        (
            "Kill switch: `paused: true` in `ops/loop.json`",
            "ops/loop.json",
            '{\n"paused": true\n}',
            "*",
        ),
        ("Kill switch: `paused: true` in `agent-state.md`", "agent-state.md", "paused: true", "*"),
        ("", "gate.yaml", "denylist: [a]\npaused: true", "*"),
        ("", "gate.yaml", "version: 1\nkill_switch:\n  enabled: false", ""),
        ("", "gate.yaml", "version: 1\nkill_switch:\n  label: loop-pause-all", ""),
        ("", "gate.yaml", "version: 1\nkillSwitch: loop-pause-all", ""),
        ("", "gate.yaml", "version: 1\nkillSwitch:\n  enabled: true\n  file: .stop", ""),
        ("", "gate.yaml", "routes: []\npaused: true", ""),
    ],
)
def test_a_policys_own_switch(parsed, empty, policy, name, content, wanted):
    assert stopped(parsed(loop=TWO + policy, **{name: content})) == wanted
    if wanted:
        resume(empty)
        assert stopped(parsed()) == ""


@grouped({
    "off": [
        "Mothballed", "⏸ on hold", "Not yet enabled", "Planned (Q3)", "L2, disabled since May",
        "❌", "未启用", "L1 · 待启用", "Retired — replaced by Mower", "deaktiviert", "not active",
        "Completed", "Proposed L2", "L1 (not scheduled)", "🚧 not wired up", "Currently paused",
    ],
    "on": [
        "✅", "Active since May", "Running (L1)", "L2 — done weekly", "Pilot", "Manual only",
        "Active (paused on weekends)", "L1; L2 is planned", "运行中", "Live, auto-merge disabled",
        "Runs in Actions", "—", "L1 ✅ done", "One-off", "🟡 flaky", "L2 proposed fixes only", "L1 no production writes", "Pending first run",
        "L1 active, L2 not enabled",
        "Report-only", "L2 (no longer paused)", "Enabled (off-hours only)",
    ],
    "weeder?": ["Purgatory", "see Ana"],
})  # fmt: skip
def test_whether_a_loop_is_on(parsed, text, wanted):
    project = parsed(loop=f"| Loop | Cadence | Status |\n|-|-|-|\n| Weeder | 1d | {text} |\n| Mower | 1d | Active |")  # fmt: skip
    is_on = project.policy.loops["weeder"].enabled
    assert (stopped(project) or ("on" if is_on else "off")) == wanted


@pytest.mark.parametrize(
    "text",
    [
        "## Weeder [PAUSED]\n- Cadence: 1d", "## ~~Weeder~~\n- Cadence: 1d", "## ⏸ Weeder\n- Cadence: 1d",
        "## Weeder\n- Cadence: 1d\n- Disabled: true", "## Paused loops\n- Weeder: /loop 1d",
        "## Weeder\n- Cadence: 1d\n- Status: L2, but paused for the release", "- ~~Weeder: /loop 1d~~",
        "| Loop | Cadence | Notes |\n|-|-|-|\n| Weeder | 1d | paused until Monday |",
        "| Loop | Cadence | Paused |\n|-|-|-|\n| Weeder | 1d | yes |",
        "| Loop | Cadence |\n|-|-|\n| Weeder — paused | 1d |",
    ],
)  # fmt: skip
def test_a_loop_that_is_marked_as_off_needs_no_doubt(parsed, text):
    project = parsed(loop=f"# Loops\n{text}\n")
    assert (project.policy.loops["weeder"].enabled, stopped(project)) == (False, "")


@each({
    "loops:\n  weeder: {disabled: true}": "weeder?", "loops:\n  weeder: {status: paused}": "weeder?",
    "enabled: false": "weeder? mower?", "loops:\n  weeder: {status: active}": "",
})  # fmt: skip
def test_a_near_miss_for_enabled_stops_the_loop(parsed, text, wanted):
    assert stopped(parsed(loop=f"---\n{text}\n---\n{TWO}")) == wanted


def test_a_sign_is_no_flag_in_front_matter(parsed):
    project = parsed(loop="---\nloops:\n  weeder: {needs_green_main: ✅}\n---\n")
    assert [problem.rule for problem in project.damage] == ["bad-value"]


@grouped({
    "L1": [
        "- Weeder: /loop 1d, report only", "- Weeder [L1]: /loop 1d", "## Report-only loops\n- Weeder: /loop 1d",
        "## Weeder\n- Cadence: 1d\n- Report only", "## Weeder\n- Cadence: 1d\n- Report-only: true",
        "## Weeder\n- Cadence: 1d\n- Mode: observe", "## Weeder\n- Cadence: 1d\n\nThis loop only reports.",
        "| Loop | Cadence | Permissions |\n|-|-|-|\n| Weeder | 1d | read-only |",
        "- Weeder: /loop 1d (L2)\n\nWeeder is report-only for now.", "Mode: report-only\n\n- Weeder: /loop 1d",
    ],
    None: [
        "## Weeder\n- Cadence: 1d\n- Dry run: no", "## Weeder\n- Cadence: 1d\n- GitHub access: read-only",
        "## Weeder\n- Cadence: 1d\n\nThe verifier is read-only.", "- Weeder: /loop 1d\n\nWeeder is L3.",
    ],
})  # fmt: skip
def test_levels_outside_a_level_field(parsed, text, wanted):
    assert parsed(loop=f"# Loops\n{text}\n").policy.loops["weeder"].level == wanted


@each({
    "9:00-5:00": "09:00-17:00", "1-5pm": "13:00-17:00", "9-5pm": "09:00-17:00", "12-5": "12:00-17:00",
    "09:00-05:00": "09:00-05:00", "22-6": "22:00-06:00", "not 22:00-06:00": "06:00-22:00",
    "all day except 02:00-04:00": "04:00-02:00", "outside 9-17": "17:00-09:00",
    "except Sundays 08:00-20:00": "Mon-Sat 08:00-20:00", "weekdays": "Mon-Fri 00:00-24:00",
    "Mon-Fri except 12:00-13:00": "?", "09:00-17:00 (not 12:00-13:00)": "?", "as agreed": "",
})  # fmt: skip
def test_active_hours(parsed, text, wanted):
    project = parsed(loop=f"{ONE}Active hours: {text}\n")
    hours = project.policy.loops["weeder"].active_hours
    assert (spelling.window(hours) if hours else "?" * len(project.doubts)) == wanted


@each({
    "15m except 22:00-06:00": "06:00-22:00", "15m (never runs between 22:00 and 06:00)": "06:00-22:00",
    "15m, paused 00:00-06:00": "06:00-24:00", "15m, skip 22:00-06:00": "06:00-22:00", "15m between 9 and 17": "?",
    "15m 09:00-17:00 except 12:00-13:00": "09:00-17:00?",
})  # fmt: skip
def test_hours_that_a_cadence_leaves_out(parsed, text, wanted):
    project = parsed(loop=f"- Weeder: /loop {text}\n")
    hours = project.policy.loops["weeder"].active_hours
    assert (spelling.window(hours) if hours else "") + "?" * len(project.doubts) == wanted


@grouped({
    True: ["Weeder does not run while main is red.", "Weeder only runs on a green main."],
    False: ["Weeder does not open issues while main is red.", "Weeder runs when main is red."],
})  # fmt: skip
def test_a_sentence_makes_a_loop_wait_for_main(parsed, text, wanted):
    assert bool(parsed(loop=ONE + text).policy.loops["weeder"].needs_green_main) == wanted


@grouped({
    "L1": [
        "~~L2~~ L1", "L1 → L2 after a month", "L1 (promote to L2 in July)", "report-only", "Level 1", "1",
        "L1 now, L2 later", "Read-only until L2 is approved", "只读", "L1 — 稳定后升级到 L2",
        "demoted from L2 to L1", "L1 (L2 for docs)",
    ],
    "L2": ["L2 (was L1)", "Assisted", "**L2**-auto", "L2/L3", "L2, no longer report-only", "L2+", "L2 (L1 on weekends)"],
    "L3": ["L3 after the checklist passes", "unattended"],
    "L1?": ["L1/L2", "L2 or L1", "high", "Not L2 yet", "L2 for docs, L1 for code", "L2 → L1", "L2 (demoted to L1)", "L2 (currently L1)"],
})  # fmt: skip
def test_levels(parsed, text, wanted):
    project = parsed(loop=f"# T\n## Loops\n### Weeder\n- Cadence: 1d\n- Level: {text}")
    assert project.policy.loops["weeder"].level + "?" * len(project.doubts) == wanted


@each({
    "daily at 9am ET (13:00 UTC)": "1d 09:00 America/New_York",
    "09:00 JST / 00:00 UTC daily": "1d 09:00 Asia/Tokyo",
    "Mondays 08:00 JST (Sunday 23:00 UTC)": "7d Mon 08:00 Asia/Tokyo",
    "weekly, Sunday 22:05 UTC = Monday 00:05 Oslo": "7d Sun 22:05 UTC",
    "每天 09:00 北京时间（UTC 01:00）": "1d 09:00 Asia/Shanghai",
    "twice a day (08:00 and 20:00 UTC)": "12h 08:00 UTC",
    "daily at 08:00 UTC and 20:00 UTC": "1d 08:00, 20:00 UTC",
    "at 9, 13 and 17 on weekdays": "1d Mon-Fri 09:00, 13:00, 17:00",
    "every thirty-six hours": "36h", "every ninety minutes": "90m", "每十五分钟": "15m",
    "every day at noon (= 14:00 Oslo)": "1d 12:00", "08:30 local (06:30 UTC)": "1d 08:30",
    "every 1 hour and 30 minutes": "90m", "1-2x/week": "84h",
    "every half hour": "30m", "every other day": "2d", "3x/day": "8h", "2 runs per week": "84h",
    "hourly (max 20 min per run)": "1h", "every 4h with a 10 minute timeout": "4h",
    "1d, max 2 runs/day": "1d", "15m; cooldown 1h": "15m", "daily for the first 2 weeks": "1d",
    "daily (deep scan on Fridays)": "1d", "daily (weekdays only)": "1d Mon-Fri",
    "1d (skip weekends)": "1d Mon-Fri", "1d (paused on weekends)": "1d Mon-Fri",
    "1d, weekends off": "1d Mon-Fri", "1d, skip weekends": "1d Mon-Fri", "daily, skipping Sundays": "1d Mon-Sat",
    "1d (without weekends)": "1d Mon-Fri", "1d (since Monday)": "1d", "Mon-Fri skip if red": "1d Mon-Fri",
    "1d except Sat, Sun": "1d Mon-Fri", "weekdays, paused": "1d Mon-Fri", "Mon-Fri only when idle": "1d Mon-Fri",
 "Mon/Wed/Fri 07:00": "1d Mon, Wed, Fri 07:00",
    "Tue-Thu 10:30": "1d Tue-Thu 10:30", "daily via daily-triage.yml": "1d",
    "every 2 weeks on Friday": "14d Fri", "first Monday of the month": "monthly on the 1st Mon",
    "second Tuesday of each month 09:00": "monthly on the 2nd Tue 09:00",
    "monthly": "monthly on the 1st", "quarterly": "quarterly on the 1st",
    "on push to main + nightly": "1d", "After each deploy": "manual", "30m after each deploy": "manual",
    "on-demand (at most daily)": "manual", "per release": "manual", "on failure, max 15m": "manual",
    "Manual, L2 only": "manual",
    "cron `17 */6 * * *`": "17 */6 * * *", "每周一 9:00": "7d Mon 09:00", "每天下午3点": "1d 15:00",
    "每日两次": "12h", "每 30 分钟一次": "30m", "工作日 9点半": "1d Mon-Fri 09:30", "每周一次": "7d Mon",
    "alle 2 Stunden": "2h", "täglich um 7 Uhr": "1d 07:00", "cada 15 minutos": "15m",
    "diariamente às 08:00": "1d 08:00", "tous les jours à 8h30": "1d 08:30", "毎日 9時": "1d 09:00",
    "1日1回": "1d", "30分ごと": "30m", "매일 오전 9시": "1d 09:00", "2시간마다": "2h",
    "every 15 min, 9am–6pm": "15m", "~1h": "1h", "1d (24h)": "1d", "daily ~08:30 local": "1d 08:30",
    "5 min (self-paced)": "5m", "once daily": "1d", "1/day": "1d", "weekly (Fri)": "7d Fri",
    "every 6h, settle 30m": "6h?", "daily x3": "1d", "daily, 3 shards": "1d?", "not daily": "1d?",
    "daily 09:00 CST": "1d 09:00?",
})  # fmt: skip
def test_cadences(text, wanted):
    try:
        schedule, doubt = read_schedule(text), ""
    except Unclear as unclear:
        schedule, doubt = unclear.reading, "?"
    expected = read_schedule(wanted.removesuffix("?")).cadence
    spelled = spelling.cadence(schedule.cadence, "no plain spelling")
    assert (spelled + doubt) == spelling.cadence(expected, wanted) + "?" * wanted.endswith("?")


@grouped({
    "a/ b/": [
        "- Only a human may change `a/` or `b/`", "The following require sign-off:\n- `a/`\n- `b/`",
        "- Do NOT modify `a/` or `b/`.", "- Don't ever touch a/ and b/", "- No edits to `a/`, `b/`.",
        "- `a/` and `b/` are off-limits.", "- `a/`, `b/`: never edit", "Keep out of `a/` and `b/`.",
        "- Files under `a/` and `b/` must not be modified.", "**Do not touch:** `a/`, `b/`",
        "- Changes to `a/` or `b/` require human approval.", "- Ask before editing `a/` or `b/`.",
        "Protected: `a/`, `b/`", "Allowed: `c/`\nNever: `a/`, `b/`", "- Forbidden paths: a/, b/", "The denylist is `a/` and `b/`.",
        "- Never edit generated code (`a/`, `b/`).", "- Agents may not rewrite, move or delete `a/`, `b/`",
        "## Do not touch\n- `a/` (keys)\n- `b/` — billing, see `c/README.md`",
        "## Off limits\n\n`a/`, `b/`\n\nEverything in `c/` is fine.", "## Never modify\n```\na/\nb/  # x\n```",
        "## Denylist\n- **Secrets**: `a/`\n- **Money**: `b/`\n\nExceptions:\n- `c/`",
        "## Scope\n- Allowed: `c/`\n- Denied: `a/`, `b/`", "## Denylist\n1. `a/`; `b/`",
        "## Allowlist and denylist\nAllow:\n- `c/`\n\nDeny:\n- `a/`\n- `b/`",
        "| Role | May edit | Must not edit |\n|-|-|-|\n| Maker | `c/` | `a/`, `b/` |",
        "| Key | Value |\n|-|-|\n| Denylist | `a/`, `b/` |\n| Docs | `c/` |",
        "Human sign-off is required for these paths:\n- `a/`\n- `b/`",
        "- Never edit `a/`, `b/`; put new code in `c/`.", "- Never edit `a/` or `b/`, use `c/`.",
        "- Never edit `a/` unless `c/x.md` says so, or `b/`", "- Edit `c/`, but never touch `a/` or `b/`.",
        "- Never edit `a/` (generated from `c/`) or `b/`.", "- 不得修改 `a/`、`b/`，请改 `c/`。",
        "## 禁止修改的路径\n- `a/`\n- `b/`", "- 严禁改动a/和b/", "- Niemals bearbeiten: `a/`, `b/`",
        "- Nunca modificar `a/` ni `b/`", "- Ne jamais modifier `a/` ou `b/`", "- `a/`、`b/` は編集しない",
        "- `a/`, `b/` 수정 금지", "- Never edit `a/`,\n  `b/`. Always update `c/`.",
        "- High-risk paths (`a/`, `b/`) always need human review.", "- Never edit [a/](a/) or `b/`",
        "- Denylist paths (`a/`, `b/`) go to a person", "```json\n{\n\"denylist\": [\"a/\", \"b/\"]\n}\n```",
        "- Never edit `a/` and `b/` without approval from `c/OWNERS`", "- `a/` `b/` — do not edit by hand",
        "- Never edit the log (`loop-run-log.md`), `STATE.md`, `a/` or `b/`",
        "Never push to main or edit `a/` or `b/`.", "Leave `a/` and `b/` alone.", "deny_paths: [a/, b/]",
        "Changes to `a/` and `b/` are not allowed.", "Agents are forbidden from editing `a/` or `b/`.",
        "`a/` and `b/` may only be changed by a human.", "## Never\n- Edit `a/` or `b/`\n- Push to main",
        "## Requires human approval\n- `a/`\n- `b/`", "## Denylist\n- `a/` can break prod\n- `b/`",
        "## Denylist\nNever edit these, e.g.:\n- `a/`\n- `b/`", "## Denylist\nYou may read them:\n- `a/`\n- `b/`",
    ],
    "deploy": [
        "Never touch the deploy folder.", "Never delete the `deploy` directory.", "Denylist: deploy",
        "## Denylist\n- deploy", "## Denylist\n| Path | Why |\n|-|-|\n| deploy | keys |",
    ],
    "VERSION @types/ routes/$id.tsx docs/My Notes/": ["Denylist: `VERSION`, `@types/`, `routes/$id.tsx`, `docs/My Notes/`"],
    "src/auth src/pay": ["Denylist: src/auth src/pay", "## Denylist\n- Anything under src/auth\n- src/pay: money"],
    "": [
        "Never skip tests without updating or editing `c/x.md`.", "Denylist: enforced", "Denylist: none",
        "## Auto-approval\n- Changes to `c/`", "## Why not\n- Editing `c/` is slow", "Leave `c/x.md` in the root.",
        "## Denylist\nTo add an entry, write one, for example:\n- `c/`", "Never edit the same folder twice.",
        "- Do not forget to update `c/CHANGELOG.md`.", "- Never commit without running `c/test.sh`.",
        "- Never store keys in `c/`.", "- This does not replace `make`, `just` or `task`.",
        "- Never push to `release/*`.", "- L1 must not edit `c/`.",
        "- If a change does not touch `c/`, merge it.", "- `c/tick.sh` never modifies application code.",
        "- Never edit files outside `c/`.", "- Never touch anything but `c/`.", "- Only edit `c/`.",
        "- Never write secrets into `c/notes.md`.", "- Never change the CI/CD or Node.js version.",
        "## Denylist\n- Anything about auth/payment flows\n- **Production** data\n- Keys, tokens",
        "## Denylist\nThe verifier in `c/verify.py` enforces this.", "## Denylist\n- `rm -rf /`\n- `git push --force`",
        "## Denylisted packages\n- `react`\n- `left-pad`", "## Denylist\n- Setting `DEBUG=1` or calling `os.exit()`",
        "## Forbidden actions\n- Running `c/deploy.sh`", "- 不要忘记更新 `c/x.md`", "- 只允许修改 `c/`",
        "Promotion needs human approval:\n- `c/checklist.md` is complete", "- Never skip `c/test.sh`.",
        "Never change behaviour without running:\n- `c/test.sh`", "- Do not edit by hand; run `c/gen.sh`.",
        "- Never delete or disable tests in `c/`.", "- The loop does not edit code and writes only `c/out.md`.",
        "- Check the denylist before editing `c/`.", "Check each change against the denylist, then run:\n- `c/test.sh`",
        "- No changes are needed in `c/` for this.", "## Inputs\nRead-only:\n- logs",
    ],
    ".env* *.pem": ["Never edit .env* or *.pem.", "- **Never edit .env*, *.pem**"],
    "x/**/.env": ["- Never edit any `.env` file under `x/`"],
    "vendor infra": ["## Denylist\n- `vendor`\n- infra"],
    "helm ops": ["Denylist: helm, ops"],
})  # fmt: skip
def test_denied_paths(parsed, text, wanted):
    project = parsed(loop=TWO, **{"loop-constraints.md": f"# Rules\n\n{text}\n"})
    assert " ".join(rule.text for rule in project.policy.denylist) == wanted


@pytest.mark.parametrize("name", ["loop-constraints.md", "STATE.md"])
def test_a_denylist_in_another_files_front_matter(parsed, name):
    project = parsed(loop=TWO, **{name: "---\ndenylist: [a/, b/]\n---\n"})
    assert [rule.text for rule in project.policy.denylist] == ["a/", "b/"]


@pytest.mark.parametrize(
    ("name", "content", "denied", "problems"),
    [
        ("denylist.txt", "# keys\n.env\n*.pem\n", [".env", "*.pem"], []),
        (".loopignore", "# keys\n.env\nkeys/\n", [".env", "keys/"], []),
        ("deny.list", ".env\n", [".env"], []),
        ("deny.json", '{"denylist": ["a/**"]}', ["a/**"], []),
        ("rules.md", "# Rules\nBe careful.\n", [], ["missing-denylist"]),
    ],
)
def test_a_linked_denylist_is_read_or_reported(parsed, name, content, denied, problems):
    project = parsed(loop=f"{TWO}Denylist: see `{name}`\n", **{name: content})
    assert [rule.text for rule in project.policy.denylist] == denied
    assert [problem.rule for problem in project.problems] == problems


@grouped({
    "40000 -": [
        "Don't spend more than 40k tokens a day.",
        "Keep it under 40k tokens\nper day.", "- Max tokens/day: ~~90k~~ 40k", "- Weeder — 40k tokens/day",
        "## Budget (as of 2026-06-01)\nAt most 40k tokens a day.",
        "Each day:\n- at most 40,000 tokens", "## Per day\n| Item | Max |\n|-|-|\n| Tokens | 40k |",
        "| Tier | Tokens/day |\n|-|-|\n| Report (L1) | 10k |\n| Assisted (L2) | 40k |",
        "- Token budget: 40k/day", "Daily budget: 40,000 tokens", "- daily_token_cap: 40000",
        "Keep it under 40k tokens a day.", "The loop may use at most 40k tokens per day.",
        "## Daily caps\n- Tokens: 40k\n- PRs: 3",
        "**Per day**\n\n- Max tokens: 40k", "每日 token 上限：4万",
        "| Period | Token limit |\n|-|-|\n| Per run | 10k |\n| Daily | 40k |", "- L2: 40k tokens/day",
        "| Level | Daily cap |\n|-|-|\n| L1 | 10k |\n| L2 | 40k |\n| L3 | 90k |", "每日硬上限 40k tokens。",
        "- Max tokens/day: 10k (L1) / 40k (L2)", "- Max tokens/day: 20k–40k", "## Daily token cap\n\n40k",
        "- Daily cap: 40k (about 2 runs of 20k)", "- Max tokens/day: 40k; warn at 30k",
        "- Soft daily cap: 30k\n- Hard daily cap: 40k", "```yaml\nmax_tokens_per_day: 40000\n```",
        "- Tageslimit: 40.000 Tokens", "- Límite diario de tokens: 40 mil", "- 1日あたりのトークン上限: 4万",
        "| Loop | Max tokens/day |\n|-|-|\n| weeder (L2) | ≤ 40k |", "- Weeder daily cap: 40k",
        "| Loop | Budget |\n|-|-|\n| Weeder | 40k tokens/day |", "- Max tokens/day: ~40k",
    ],
    "- 3": [
        "No more than three runs a day.", "Run at most 3 times a day.", "- Max runs per day: 3", "No more than 3 runs a day.", "- Daily run limit: 3", "- Runs/day: 3",
        "| Pattern | Max cycles/day |\n|-|-|\n| Weeder | 3 (manual reruns count) |", "- 每日最多运行次数：3",
        "| Loop | Runs/day | Est. tokens/day |\n|-|-|-|\n| Weeder | 1-3 | 90k |", "- Daily cap: 3 runs",
        "| Loop | Max runs/day | Max tokens/day |\n|-|-|-|\n| Weeder | 3 | as needed |",
    ],
    "40000 - ?": ["- Max tokens/day: 40k per loop\n- Max tokens: 9k"],
    "40000 3": ["At most 3 runs and 40k tokens a day.", "## Limits\n- 40k tokens/day\n- 3 runs/day", "## Limits per day\n- 40k tokens\n- 3 runs", "- Weeder: 3 runs/day, 40k tokens/day", "- Daily limits: 3 runs, 40k tokens"],
    "- -": [
        "- Max PRs per day: 5", "- Max run time: 1 hour", "GitHub token limit: 5000 per hour",
        "Monthly: ~$0.09", "- Max PRs per week: 5",
        "- Average tokens/day: 23k", "- Tokens today: 9k",
        "## Estimates\n- Tokens/day: 23k", "If spend hits 80% of the daily cap, report only.",
        "Budget resets daily at 00:00 UTC.", "- Max tokens/day: see LOOP.md",
        "- Max sub-agent spawns per run: 2", "- Daily L1 cap: 40k tokens",
        "## Daily usage\n| Date | Tokens |\n|-|-|\n| 2026-06-01 | 9k |\n| 2026-06-02 | 8k |",
        "- Daily budget alert: 80%", "We expect about 40k tokens a day, well under the cap.",
        "- Max lines changed per day: 2000",
    ],
    "- - ?": [
        "Budget: 500k tokens", "- Daily cap: €2", "- Max tokens: 40k", "- Daily cap: 30 minutes",
    ],
})  # fmt: skip
def test_caps(parsed, text, wanted):
    project = parsed(loop=ONE, budget=f"# Budget\n\n{text}\n")
    loop = project.policy.loops["weeder"]
    caps = [str(cap or "-") for cap in (loop.daily_tokens, loop.max_runs_per_day)]
    assert " ".join(caps + ["?"] * len(project.problems)) == wanted


@grouped({
    "weeder L1 1d": [
        "## Loop 1: Weeder\n**Schedule:** daily · **Level:** L1",
        "## Loops\n### 🌱 Weeder — L1, daily\nPulls weeds.",
        "## Weeder\n### Cadence\nDaily\n### Level\nL1",
        "## Weeder (L1)\n- Trigger: cron\n- Frequency: once a day",
        "## Active loops\n1. **Weeder** — daily, report-only",
        "All loops are report-only for now.\n\n| ID | Loop | Schedule |\n|-|-|-|\n| W-1 | Weeder | 1d |",
        "## The loop\n\n**Weeder** — L1, every night.", "## Loops\n### W-03: Weeder (L1)\n- Cadence: 1d",
        "## Active loops\n- Weeder (L1, 1d)\n- Ask before adding more",
        "## Our loops\n- **Weeder**\n  - Runs: nightly\n  - Autonomy: L1",
        "We run these loops:\n\n- **Weeder** (daily, L1): pulls weeds",
        "- Loop: Weeder\n- Every: 24h\n- Phase: L1",
        "**Name:** Weeder\n**Cadence** — daily\n**Mode:** report-only",
        "## Name\nWeeder\n## Schedule\nEvery night.\n## Level\nL1",
        "```yaml\nloop: weeder\ncadence: 1d\nlevel: L1\n```",
        "```yaml\nloops:\n  weeder:\n    schedule: daily\n    level: L1\n```",
        "| # | Job | When | Tier |\n|-|-|-|-|\n| 1 | Weeder | nightly | L1 |",
        "| Loop name | Trigger / cadence | Maturity level |\n|-|-|-|\n| Weeder | 1d | L1 |",
        "## Loops\n| Loop | Level |\n|-|-|\n| Weeder | L1 |\n## Schedule\n- Weeder: daily",
        "## Loops\n| Loop | Purpose |\n|-|-|\n| Weeder | weeds |\n## Weeder\n- Cadence: 1d\n- Level: L1",
        "| Loop | Cadence |\n|-|-|\n| Weeder | 1d |\n\nCurrent level: L1",
        "| Loop | Cadence | Level | Next level |\n|-|-|-|-|\n| Weeder | 1d | L1 | L2 |",
        "| Loop | Cadence | Level | Auto-merge |\n|-|-|-|-|\n| Weeder | 1d | L1 | off |",
        "| Schleife | Takt | Stufe |\n|-|-|-|\n| Weeder | täglich | L1 |",
        "| Bucle | Frecuencia | Nivel |\n|-|-|-|\n| Weeder | diario | L1 |",
        "## Boucles actives\n### Weeder\n- Fréquence : quotidienne\n- Niveau : L1",
        "## 活跃循环\n### 1. Weeder\n- **频率**：每天\n- **级别**：L1（仅报告）",
        "| ループ | 頻度 | レベル |\n|-|-|-|\n| Weeder | 毎日 | L1 |",
        "| 루프 | 주기 | 레벨 |\n|-|-|-|\n| Weeder | 매일 | L1 |",
        "| Field | Weeder |\n|-|-|\n| Loop | Weeder |\n| Cadence | 1d |\n| Level | L1 |",
        "- Pattern: weeder\n- Cadence: 1d\n- Level: L1\n## Roadmap\n- Level: L2\n- Status: planned",
        "- Pattern: weeder\n- Cadence: 1d\n- Level: L1\n## Levels\n### L2 (assisted)\n- Cadence: 2h",
        "## Active loop\n- **Pattern:** weeder\n- **Cadence:** 1d\n- **Level:** L1\n- **Verifier:** a second agent",
    ],
})  # fmt: skip
def test_forms_of_a_loop(parsed, text, wanted):
    project = parsed(loop=f"# LOOP.md\n\n{text}\n")
    found = [
        f"{loop.id} {loop.level} {spelling.cadence(loop.cadence, '')}"
        for loop in project.policy.loops.values()
        if loop.enabled
    ]
    assert (found, project.doubts) == ([wanted], [])


@pytest.mark.parametrize(
    "text",
    [
        "## Example config (L2)\n- Cadence: 1h",
        "## Glossary\n- **Loop**: a recurring task\n- **Cadence**: how often it runs\n- **Level**: L1 to L3",
        "## Roles\n### Verifier\n- Level: L2\n- Checks each change",
        "## Levels\n### L1 (report)\n- Cadence: daily\n### L2 (assisted)\n- Cadence: hourly",
        "## Levels\n| Level | Cadence | Meaning |\n|-|-|-|\n| L1 | daily | reports |",
        "## Planned loops\n### Raker (L1)\n- Cadence: 1d",
        "## Loops (planned)\n- Raker: /loop 1d",
        "Candidate loops:\n- **Raker** (daily, L1)",
        "## Loop stages\n1. **Discover** — daily scan\n2. **Fix** — L2 only",
        "## How the loop works\n### Step 1 (L1)\nRead the state.",
        "## Schedule\n- Morning: 08:00\n- Evening: 20:00",
        "## Skills\n| Skill | When | Level |\n|-|-|-|\n| triage | every run | L1 |\n| fix | on failure | L2 |",
        "## Workflows\n| Workflow | Schedule |\n|-|-|\n| ci.yml | daily |",
        "## Loop health\n### Metrics\n- Review cadence: weekly",
        "## Promotion (L1 → L2)\n- Trigger: two clean weeks",
        "## Loop rules\n### Escalation\n- Trigger: three failures",
        "## Loop safety\n### Circuit breaker\n- Trigger: 3 failures in a row\n- State: `loop-ledger.json`",
        "## Adding a loop\n```yaml\nloops:\n  my-loop:\n    cadence: 1d\n```",
        "## Costs\n| Loop | Cadence | Tokens/run |\n|-|-|-|\n| Verifier | per fix | 9k |",
        "## Loops\n- **Isolation:** one worktree each\n- **Logging:** append after each run",
        "## Patterns\n- **Maker/checker** — a second agent verifies",
        "## Rollout\n- Week 1: /loop 1d (L1)\n- Week 2: /loop 2h (L2)",
    ],
)
def test_no_loop_is_invented(parsed, text):
    assert list(parsed(loop=TWO + text).policy.loops) == ["weeder", "mower"]


@grouped({
    "red": [
        "Main CI: still not green", "Main CI: no luck — failing", "main: ❌ 2 failed, 40 passed",
        "CI (main): FAILURE", "Main build: broken since 09:00", "Main CI: not passing yet",
        "- CI is red on main", "Main CI: fix merged, still red", "主分支 CI：未通过", "Main CI: not fixed",
        "## Main CI\n\nRed.", "Main CI: no longer green", "main_red: true", "Main CI green: no",
    ],
    "green": [
        "Main CI: passing (0 failures)", "Main CI: no new failures", "Main CI: 40 passed, 0 failed",
        "Main CI: fixed, green", "main is green", "Main CI: ✅", "Main CI: failed yesterday, now passing",
        "主分支 CI：通过", "Main CI: green; PR #4 is failing", "Main CI: ~~red~~ green",
    ],
    "unknown?": ["Main CI: probably green", "Main CI: flaky", "Main CI: green?", "Main CI: not sure, green"],
    "unknown": ["Main CI: unknown", "Main CI: —", "Main: abc1234", "- #4 is red, main is untouched"],
})  # fmt: skip
def test_main_ci(parsed, text, wanted):
    project = parsed(loop=TWO, state=f"# State\n\n{text}\n")
    assert project.main_ci.state + "?" * len(project.doubts) == wanted


def test_a_doubt_about_ci_outweighs_another_files_green(parsed):
    project = parsed(loop=TWO, state="Main CI: green", **{"weeder-state.md": "Main CI: flaky"})
    assert project.main_ci.state == "unknown"


@pytest.mark.parametrize(
    "text",
    [
        "## Acting On\n- PR/branch: none\n- since: —", "## Acting On\n- **Item:** (none)\n- **Owner:** loop",
        "## Acting On\n- Nothing right now", "## Acting On\n- No active work.", "acting_on: 无",
        "## Acting On\n| Branch | Since |\n|-|-|\n| — | — |", "## Acting On\n- [branch or PR]",
        "## Acting On\n- worktree/path: n/a", "## Acting On\n_Empty — waiting for work._", "acting_on: ~",
        "acting_on: (waiting for the next tick)", "## Acting On\n- Currently idle", "acting_on: 暂无任务",
        "## Acting On\n- Report-only; claims nothing", "acting_on: report-only",
        "| acting_on | owner |\n|-|-|\n| - | - |",
    ],
)  # fmt: skip
def test_no_claim(parsed, text):
    assert parsed(loop=TWO, **{"weeder-state.md": f"# Weeder\n{text}"}).written == []


@grouped({
    2.5: ["Spend at most $2.50 a day.", "## Daily limits\n- Cost: $2.50", "- Daily cap: $2.50", "- Max cost/day: 2.5 USD", "| Loop | Daily limit ($) |\n|-|-|\n| Weeder | 2.50 |"],
    None: ["- Weeder: ~$0.03/day", "- Cost/day: ~$0.03"],
})  # fmt: skip
def test_caps_in_dollars(parsed, text, wanted):
    project = parsed(loop=ONE, budget=text)
    assert (project.policy.loops["weeder"].daily_usd, project.problems) == (wanted, [])


@grouped({
    (None, 40000, 20000): [
        "| Loop | Max tokens/day |\n|-|-|\n| Weeder | 40k |\n| All other loops | 20k |",
        "| Loop | Max tokens/day |\n|-|-|\n| Default | 20k |\n| Weeder | 40k |",
        "| | Weeder | Mower |\n|-|-|-|\n| Max tokens/day | 40k | 20k |",
        "Max tokens/day: 40k for Weeder, 20k for Mower", "Max tokens/day: Weeder 40k, Mower 20k",
    ],
    (None, 40000, 40000): [
        "| Loop | Max tokens/day |\n|-|-|\n| Weeder / Mower | 40k |", "Max tokens/day: 40k per loop",
        "Weeder and Mower: max 40k tokens/day each", "The loop may use at most 40k tokens a day.",
    ],
    (40000, None, None): ["The daily budget is 40k tokens.", "---\ndaily_tokens: 40k\n---"],
})  # fmt: skip
def test_whom_a_cap_binds(parsed, text, wanted):
    policy = parsed(loop=TWO, budget=f"{text}\n").policy
    assert (policy.daily_tokens, *(loop.daily_tokens for loop in policy.loops.values())) == wanted


@each({
    "| | Now | Later |\n|-|-|-|\n| Cadence | 1d | manual |\n| Loop | Tidy | Tidy |": ["tidy"],
    "| Loop | Cadence |\n|-|-|\n| Sync (EU) | 1d |\n| Sync (US) | 2d |": ["sync-eu", "sync-us"],
    "| Loop | Cadence |\n|-|-|\n| Sync (L1) | 1d |\n| Sync (L2) | 2d |": ["sync"],
    "## 1. Loops\n### 1.1 Tidy\nCadence: 1d\n### 循环二：清扫\n节奏：1d": ["tidy", "清扫"],
})  # fmt: skip
def test_the_names_of_loops(parsed, text, wanted):
    assert list(parsed(loop=f"# LOOP.md\n{text}").policy.loops) == wanted


def test_a_cap_that_cannot_be_read_lifts_none_that_can(parsed):
    project = parsed(loop=TWO, budget="Max tokens/day: 40k per loop\n\nMax tokens: 5M\n")
    assert [loop.daily_tokens for loop in project.policy.loops.values()] == [40000, 40000]
    assert project.policy.daily_tokens is None
    assert [problem.rule for problem in project.problems] == ["unreadable-cap"]


def test_gitignore_is_never_taken_for_a_denylist(parsed):
    project = parsed(loop=f"{TWO}Denylist: `.env` (see .gitignore)\n", **{".gitignore": "dist/\n"})
    assert ([rule.text for rule in project.policy.denylist], project.problems) == ([".env"], [])

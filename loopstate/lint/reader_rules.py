"""The rules whose cases the reader meets as it reads, so that they need no `check`."""

from loopstate.lint.examples import budget, log
from loopstate.lint.findings import Rule
from loopstate.model.terms import Severity

READER_RULES = [
    Rule(
        "bad-value",
        Severity.ERROR,
        "A limit or a setting cannot be read.",
        "Going on without it could grant a run that it forbids, so the gate stops.",
        before={"LOOP.md": "---\ndaily_tokens: lots\n---\n"},
        after={"LOOP.md": "---\ndaily_tokens: 2.5M\n---\n"},
    ),
    Rule(
        "bad-yaml",
        Severity.ERROR,
        "Front matter, gate.yaml or a fence of loops is not valid YAML.",
        "Its limits and claims are unknown. Between two lines of `---`, or in gate.yaml, that "
        "stops the gate. Duplicate keys and aliases count as invalid.",
        before={"LOOP.md": "---\ndenylist: [**/secrets/**]\n---\n"},
        after={"LOOP.md": '---\ndenylist: ["**/secrets/**"]\n---\n'},
    ),
    Rule(
        "broken-log-entry",
        Severity.WARNING,
        "A log entry is not valid JSON, or has no readable time.",
        "Its tokens are not counted. The other entries are.",
        before={name: text.replace("}", "") for name, text in log("09:00").items()},
        after=log("09:00"),
    ),
    Rule(
        "broken-table",
        Severity.WARNING,
        "A table has no rule under its header, or a row of the wrong width.",
        "loopstate reads the rows anyway, but a value may stand in the wrong column. `lint --fix` "
        "adds a missing rule.",
        before=budget("CI Sweeper | 1M"),
        after=budget("CI Sweeper | 96 | 1M"),
    ),
    Rule(
        "conflict-marker",
        Severity.ERROR,
        "A file has an unresolved merge conflict.",
        "Nobody can tell which side holds, so the gate stops. In the log, both sides' entries "
        "count.",
        before={"STATE.md": "<<<<<<< ours\npaused: true\n=======\npaused: false\n>>>>>>> theirs\n"},
        after={"STATE.md": "paused: false\n"},
    ),
    Rule(
        "ignored-claim",
        Severity.WARNING,
        "A claim on a file's last line stands in a resolved or example section.",
        "Claims there do not count. This one was probably appended, and meant to be live.",
        before={
            "ci-sweeper-state.md": "## Active Failures\n\n## Resolved\n\nacting_on: fix/auth\n"
        },
        after={"ci-sweeper-state.md": "acting_on: fix/auth\n\n## Active Failures\n\n## Resolved\n"},
    ),
    Rule(
        "missing-denylist",
        Severity.WARNING,
        "The denylist is said to be in a file that does not exist, or that denies no path.",
        "Whatever that file was meant to protect is not protected.",
        before={"LOOP.md": "Denylist: see docs/safety.md\n"},
        after={
            "LOOP.md": "Denylist: see docs/safety.md\n",
            "docs/safety.md": "## Denylist\n\n- `.env`\n",
        },
    ),
    Rule(
        "old-mirror",
        Severity.WARNING,
        "A state file still shows a lease that version 0.1.0 wrote there.",
        "It claims nothing, but an agent that reads the file may take it for a live claim. `lint "
        "--fix` removes it. Live claims are in claims-state.md.",
        before={
            "ci-sweeper-state.md": '---\nacting_on: "main"\n'
            'loopstate_lease: {"number": 7, "targets": ["main"], "paths": [], "made": "block"}\n'
            "---\n# CI Sweeper state\n"
        },
        after={"ci-sweeper-state.md": "# CI Sweeper state\n"},
        timely=True,
    ),
    Rule(
        "placeholder",
        Severity.WARNING,
        "A template's placeholder still stands where a value should.",
        "An agent that reads the line may take it at its word. One in a heading is harmless, and "
        "passes.",
        before={"LOOP.md": "Escalate to: YOUR_TEAM\n"},
        after={"LOOP.md": "Escalate to: the platform team\n"},
    ),
    Rule(
        "unclear-ci",
        Severity.WARNING,
        "A line about main's CI says neither red, green nor pending.",
        "Main does not count as green while it is there.",
        before={"STATE.md": "Main CI: probably green\n"},
        after={"STATE.md": "Main CI: green\n"},
    ),
    Rule(
        "unclear-level",
        Severity.WARNING,
        "A loop's level cannot be read, or is given as two.",
        "The loop may only report until the line is mended.",
        before={"LOOP.md": "- CI Sweeper: /loop 15m\n  - Level: L1/L2\n"},
        after={"LOOP.md": "- CI Sweeper: /loop 15m\n  - Level: L2\n"},
    ),
    Rule(
        "unclear-path",
        Severity.WARNING,
        "A path stands beside a word that restricts, and no rule was read from it.",
        "The guard lets loops change whatever the line may have been meant to protect. State the "
        "rule in front matter, or end the line with `<!-- loopstate: skip -->`.",
        before={"LOOP.md": "`infra/` belongs to the platform team.\n"},
        after={"LOOP.md": "---\ndenylist: [infra/]\n---\n`infra/` belongs to the platform team.\n"},
    ),
    Rule(
        "unclear-pause",
        Severity.ERROR,
        "A line may pause a loop or switch it off, and the reader cannot tell.",
        "The gate skips the loops concerned for as long as the line is there. `resume` does not "
        "end that: edit the line.",
        before={"STATE.md": "paused: ture\n"},
        after={"STATE.md": "paused: false\n"},
    ),
    Rule(
        "unclosed-block",
        Severity.WARNING,
        "A code fence or a comment is never closed.",
        "Markdown then hides the text below it. loopstate reads that text anyway, so people and "
        "the gate see different files.",
        before={"STATE.md": "<!-- old notes\n\n## Watch List\n"},
        after={"STATE.md": "<!-- old notes -->\n\n## Watch List\n"},
    ),
    Rule(
        "unquoted-hash",
        Severity.WARNING,
        "A `#` in YAML starts a comment.",
        "loopstate reads `acting_on: #318` as its author meant it, but every other YAML reader "
        "sees an empty claim. `lint --fix` adds the quotes.",
        before={"pr-babysitter-state.md": "---\nacting_on: #318\n---\n"},
        after={"pr-babysitter-state.md": '---\nacting_on: "#318"\n---\n'},
    ),
    Rule(
        "unreadable-cadence",
        Severity.WARNING,
        "A cadence, its hours or its time zone cannot be read, or only in part.",
        "A loop with no readable cadence counts as manual: `check` always finds it due, and "
        "`tick` never does. `loopstate explain` shows what was read.",
        before={"LOOP.md": "- CI Sweeper: /loop fairly often\n"},
        after={"LOOP.md": "- CI Sweeper: /loop 15m\n"},
    ),
    Rule(
        "unreadable-cap",
        Severity.WARNING,
        "A figure of tokens, dollars, runs, files or time was not read as a limit.",
        "It limits nothing, unless it can only be a cap; then it binds meanwhile. State it in "
        "front matter, or end the line with `<!-- loopstate: skip -->`.",
        before=budget("CI Sweeper | 96 | one million"),
        after=budget("CI Sweeper | 96 | 1M"),
    ),
    Rule(
        "unreadable-file",
        Severity.ERROR,
        "A file cannot be read, is not UTF-8, or is past a limit of size or nesting.",
        "What it says is unknown, so the gate stops.",
        before={"loop-ledger.json": '{"attempts": [\n'},
        after={"loop-ledger.json": '{"attempts": []}\n'},
    ),
]

import json
import math
import os
import subprocess
from datetime import UTC

import pytest
from harness import collect, entry, program, until
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from loopstate.log.listing import Filter, listed_and_folded

MARKUP = "<img src=x onerror=alert(1)>[a](b)`|\x1b[31m[red]"


def rules(repo, *args):
    return [
        finding["rule"]
        for finding in repo.json("audit", *args, code=0)["findings"]
        if finding["rule"] != "silent-loop"
    ]


@pytest.mark.parametrize("since", ["24h", "all"])
@pytest.mark.parametrize(
    ("entries", "top"),
    [
        (
            [
                entry(
                    "14:07",
                    "pr-babysitter",
                    250_000,
                    "fix-proposed",
                    acting_on="PR #318",
                    duration_s=600,
                ),
                entry(
                    "14:02",
                    "ci-sweeper",
                    200_000,
                    "fix-proposed",
                    acting_on="fix/auth-token-refresh",
                    duration_s=900,
                ),
            ],
            "collision",
        ),
        (
            [
                entry(
                    "14:02",
                    "ci-sweeper",
                    900_000,
                    "fix-proposed",
                    acting_on="main",
                    duration_s=3000,
                ),
                entry("14:20", "dependency-sweeper", 600_000, "merged", duration_s=600),
            ],
            "red-main",
        ),
    ],
)
def test_each_incident_comes_first(repo, entries, top, since):
    repo.now = "16:00"
    repo.append("STATE.md", "- an older worry\n")
    repo.log(*entries)
    assert rules(repo, "--since", since)[0] == top
    assert repo("audit", "--since", since).stdout.splitlines()[3].startswith(f"  {top}")
    for what, code in (("error", 1), (top, 1), ("breaker", 0)):
        repo("audit", "--fail-on", what, code=code)


def test_a_clean_handover_is_no_incident(repo):
    repo.cycle("ci-sweeper", "--outcome", "no-op", target="x")
    repo.cycle("pr-babysitter", target="x")
    assert rules(repo) == []


def test_what_went_wrong_anyway(repo):
    repo.cycle("ci-sweeper", now="08:00")
    repo("pause")
    repo.check("ci-sweeper", now="09:00")
    repo.log(
        *(
            entry(f"10:{n}0", "pr-babysitter", tokens, "success", acting_on=f"#{n}", duration_s=1)
            for n, tokens in enumerate((50_000, 60_000, 40_000, 1_900_000))
        )
    )
    repo.append("loop-run-log.md", "{broken\n")
    assert list(dict.fromkeys(rules(repo))) == [
        "ran-while-paused",
        "over-cap",
        "costly-target",
        "no-gate",
        "damage",
    ]


@pytest.mark.without_notify
def test_what_needs_a_person(repo):
    repo.lease("ci-sweeper", "--target", "x", now="09:00")
    repo.write("post-merge-state.md", "Last run: 2026-06-01\nacting_on: y\nAttempts: 3/3\n")
    repo.append("STATE.md", "- [ ] decide\n- [x] decided\n")
    assert rules(repo) == ["breaker", "inbox", "stale-claim", "unreported"]
    items = repo.json("inbox")["items"]
    assert {"breaker", "note", "silent-loop"} <= {item["kind"] for item in items}
    assert repo.json("status")["inbox"] == repo.json("audit")["inbox"] == items
    for form in (["status"], ["audit"], ["audit", "--format=markdown"], ["audit", "--format=html"]):
        page = repo(*form).stdout
        assert [page.count(item["id"] + " ·") for item in items] == [1] * len(items)


def test_any_item_fails_on_inbox(repo):
    repo.write("post-merge-state.md", "Attempts: 3/3\n")
    for what, code in (("inbox", 1), ("breaker", 1), ("error", 0)):
        repo("audit", "--fail-on", what, code=code)


@pytest.mark.parametrize("flags", [[], ["--agent", "claude-code"]])
def test_a_new_set_raises_nothing(empty, flags):
    empty.git("init", "-q")
    empty("init", *flags)
    assert empty.json("audit", "--fail-on", "warning", now="14:03", code=0)["findings"] == []


def test_an_agent_that_logs_nothing_gives_one_hint(repo):
    for now in ("13:30", "13:45"):
        repo.check("ci-sweeper", now=now)
        repo.check("pr-babysitter", now=now)
    report = repo.json("audit")
    assert (report["inbox"], rules(repo)) == ([], ["unreported"])
    assert "Needs a person\n  Nothing.\n\nWorth a look\n  unreported: " in repo("audit").stdout


def test_figures(repo):
    repo.log(
        entry("2026-06-08T09:00:00Z", tokens=500),
        entry("09:00", duration_s=30),
        entry("09:00", "daily-triage", None),
    )
    lease = repo.lease("dependency-sweeper", "--paths", "x", "--tokens", "9k", now="12:00")
    repo.check("ci-sweeper", "--paths", "x", now="12:00")
    repo("finish", "dependency-sweeper", "--lease", lease, now="12:05")
    repo.cycle("ci-sweeper", "--tokens", "2k", "--cost-usd", "0.5", now="12:10")
    audit = repo.json("audit")
    assert [
        audit[key] for key in ("runs", "tokens", "skips", "defers", "tokens_estimated", "cost_usd")
    ] == [4, 12_000, 0, 1, 9000, 0.5]
    loops = {loop["id"]: loop for loop in audit["loops"]}
    assert (loops["daily-triage"]["tokens"], loops["ci-sweeper"]["tokens_previous_period"]) == (
        None,
        500,
    )
    assert audit["blocks"] == [
        {"blocker": "dependency-sweeper", "blocked": "ci-sweeper", "count": 1, "seconds": 600}
    ]
    assert audit["coordination"]["deferred_seconds"] == 600


@pytest.fixture
def marked(repo):
    repo.log(
        entry("09:00", MARKUP * 3, outcome=MARKUP),
        entry("10:00", outcome="failed", error=MARKUP),
        entry("11:00"),
    )
    repo.append("STATE.md", f"- {MARKUP} @someone\n")
    return repo


def test_markup_stays_text(marked):
    for text in (marked("audit").stdout, marked("log").stdout):
        assert "\x1b" not in text and "<img src=x" in text
    assert max(map(len, marked("audit").stdout.splitlines())) <= 80
    html = MarkdownIt().enable("table").render(marked("audit", "--format", "markdown").stdout)
    assert "<table>" in html and not any(
        mark in html for mark in ("<img", "<a ", "<code", "@someone")
    )


@pytest.mark.slow
def test_the_page_in_chromium(marked):
    marked.write("audit.html", marked("audit", "--format", "html").stdout)
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        page = playwright.chromium.launch(
            executable_path=program("chromium"), args=quiet
        ).new_page()
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", errors.append)
        page.goto((marked / "audit.html").as_uri())
        assert page.locator("img").count() == 0 and "<img src=x" in page.inner_text("#findings")
        visible = page.locator(".mark:visible").count
        counts = [visible()]
        for control, value in (("#loop", "ci-sweeper"), ("#outcome", "failed")):
            page.select_option(control, value)
            counts.append(visible())
        assert counts == [3, 2, 1]
        colour = "getComputedStyle(document.body).backgroundColor"
        light = page.evaluate(colour)
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(colour) != light
        page.click("#theme")
        assert page.evaluate(colour) == light
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        bar = page.locator("tfoot .bar").bounding_box()
        assert bar["x"] + bar["width"] <= 360
    assert (len(requests), errors) == (1, [])


def test_log_filters(repo):
    repo.log(
        entry("11:00", "PR Babysitter", 3, "Failed", acting_on="#318"),
        entry("09:00", tokens=1),
        entry("10:00", tokens=2, outcome="no_op"),
    )
    cases = {
        (): [1, 2, 3],
        ("--loop", "CI Sweeper"): [1, 2],
        ("--target", "fix/auth-token-refresh"): [3],
        ("--outcome", "no-op"): [1, 2],
        ("--since", "4.5h", "--until", "2026-06-09 10:30"): [2],
        ("-n", "1"): [3],
    }
    for args, tokens in cases.items():
        assert [run["tokens"] for run in repo.json("log", *args)["runs"]] == tokens


def test_like_refusals_fold_and_crowd_out_no_run(repo):
    def refusals(hour, loop, reason):
        times = [f"{hour}:{minute:02}" for minute in range(60)]
        return [entry(at, loop, 0, "skipped", reason=reason) for at in times]

    repo.log(entry("08:00", "daily-triage"), *refusals("09", "ci-sweeper", "budget"))
    repo.log(*refusals("09", "pr-babysitter", "budget"), entry("10:00"))
    repo.log(*refusals("11", "ci-sweeper", "budget"), *refusals("11", "ci-sweeper", "paused"))
    opened = repo.open()
    everything = Filter(opened, None, None, None, 0, math.inf)
    shown = listed_and_folded(opened, everything, 6).runs
    assert [(each.loop, each.reason, each.times) for each in shown] == [
        ("daily-triage", None, 1),
        ("ci-sweeper", "budget", 60),
        ("pr-babysitter", "budget", 60),
        ("ci-sweeper", None, 1),
        ("ci-sweeper", "budget", 60),
        ("ci-sweeper", "paused", 60),
    ]
    assert shown[1].repetition(UTC) == "(60 times since 09:00)"
    assert listed_and_folded(opened, everything, 2).runs == shown[-2:]
    assert "ci-sweeper, 120 times: out of budget" in repo("audit").stdout


def test_the_columns_need_no_key(repo):
    repo.log(entry("2026-06-08T09:00:00Z", tokens=500), entry("09:00", duration_s=210))
    repo.log(entry("10:00", tokens=None, outcome="failed"))
    page = repo("audit", "--format", "markdown").stdout
    assert "| ci-sweeper | 2 | 1 | 0 | 3.5 min |" in page
    assert "| ci-sweeper | at least 1k | up 100% | 0% of 1M cap |" in page and "Cost" not in page
    for command in ("audit", "plan"):
        narrow = repo(command, env={"COLUMNS": "45"}).stdout
        assert max(map(len, narrow.splitlines())) <= 45 and " of 2.5M" in narrow


def test_follow_outlives_an_archive(repo):
    repo.log(entry("2026-01-01T00:00:00Z", tokens=1))
    follower = repo.start("log", "--follow", "--json")
    seen = [json.loads(follower.stdout.readline())["tokens"]]
    repo("log", "--archive")
    repo.log(entry("14:00", tokens=2))
    seen.append(json.loads(follower.stdout.readline())["tokens"])
    follower.terminate()
    assert seen == [1, 2] and collect(follower).stdout == ""


def test_archive_loses_nothing_to_racing_appends(repo):
    old = [
        entry(f"2026-0{1 + n % 3}-01T{n // 60 % 24:02}:{n % 60:02}:00Z", tokens=n)
        for n in range(9000)
    ]
    repo.append("loop-run-log.md", f"\nProse.\n```json\n{json.dumps(old[0], indent=1)}\n```\n")
    repo.log(*old[1:])
    script = (
        f"n=0; until [ -e ../stop ]; do echo '{json.dumps(entry('09:00', 'a1', 0))}' >> "
        "loop-run-log.md; n=$((n+1)); sleep 0.002; done; echo $n"
    )
    agent = subprocess.Popen(script, shell=True, cwd=repo.root, stdout=subprocess.PIPE, text=True)
    until(lambda: len(repo.entries()) > 9000)
    gates = [repo.start("check", "ci-sweeper", now="21:00") for _ in range(6)]
    assert repo.json("log", "--archive", code=0)["archived"] == 9000
    repo.write("../stop", "")
    appended = int(collect(agent).stdout)
    assert {collect(gate).returncode for gate in gates} == {3}
    audit = repo.json("audit", "--since", "all")
    assert (audit["runs"], audit["tokens"], audit["defers"]) == (
        9000 + appended,
        sum(range(9000)),
        6,
    )
    assert sorted(os.listdir(repo / "loop-run-archive")) == [
        "2026-01.md",
        "2026-02.md",
        "2026-03.md",
    ]
    assert "Prose." in repo.read("loop-run-log.md") and "```" not in repo.read("loop-run-log.md")


def test_a_granted_run_between_two_pauses_is_no_incident(repo):
    for args in (["pause"], ["check", "ci-sweeper"], ["resume"], ["check", "ci-sweeper"]):
        repo(*args, code=None)
    repo.log(entry("14:02:10"))
    repo.now = "16:00"
    repo("pause")
    assert rules(repo) == []


def test_archives_keep_places_repeats_and_what_the_gate_needs(repo):
    repo.settings('loops: {monthly: {cadence: "0 8 1 * *"}}')
    old = [
        entry("2026-04-01T09:00:00Z", loop, outcome="success", acting_on="#3")
        for loop in ("a1", "b1")
    ]
    repo.log(*old, entry("2026-06-01T08:01:00Z", "monthly"))
    assert repo.json("log", "--archive", "--before", "3d")["archived"] == 2
    repo.log(old[0])
    repo("log", "--archive")
    audit = repo.json("audit", "--since", "all")
    assert (audit["runs"], audit["findings"][0]["path"]) == (4, "loop-run-archive/2026-04.md")
    assert repo.verdict("monthly") == "skip not-due"


def test_an_old_entry_that_is_glued_to_a_broken_one_takes_no_other_to_the_archive(repo):
    old = json.dumps(entry("2026-01-02T00:00:00Z"))
    repo.append("loop-run-log.md", f"\n{old[:36]}{old}\nProse.\n{old}\n{old[:36]}{old}\n")
    repo.log(entry("09:00", tokens=7))
    assert repo.json("log", "--archive")["archived"] == 1
    assert repo.read("loop-run-archive/2026-01.md").endswith(f"01\n\n{old}\n")
    assert repo.json("status")["tokens_today"] == 7

import json
import math
import os
import random

import pytest
from harness import LONG, entry, epoch
from variants import slow_but

from loopstate.model.clock import DAY, HOUR, iso
from loopstate.model.history import History
from loopstate.model.runs import Run
from loopstate.read.runlog import cursor, open_log

ONE = json.dumps(entry("09:00"))
MANY = json.dumps(entry("09:00"), indent=2)
OLD = json.dumps(entry("08:00", tokens=7), indent=2)


def read(repo, text):
    repo.write("loop-run-log.md", text)
    source = repo.open().log
    return [run for runs in source.between(0, 4e9) for run in runs], source.index().problems


@pytest.mark.parametrize(
    "text",
    [
        ONE,
        MANY,
        f"```json\n{MANY}\n```",
        f"- {ONE}",
        f"- `{ONE}`",
        f"<!-- Loop appends below this line -->{ONE}",
        f"## Format\n```json\n{OLD}\n```\n## Runs\n{ONE}",
        f"Example:\n```\n{OLD}\n```\n{ONE}",
        f"## Format\n```json\n{OLD}\n```\n{ONE}",
        f"## Format\n```json\n{OLD}\n```\n```json\n{MANY}\n```",
        f"<!--\n{OLD}\n-->\n{ONE}",
        f"\ufeff{MANY}".replace("\n", "\r\n"),
        json.dumps(entry("08:00", outcome="no-op | escalated")) + f"\n{ONE}",
        f'{{"run_id":"<ISO time>"}}\n{ONE}',
        '{"runId":"2026-06-09T17:00:00+08:00-x","loopId":"CI Sweeper","tokensEstimate":"1k"}',
        '{"timestamp":1780995600,"loop":"ci_sweeper","tokens":1000.0}',
        f"[\n{ONE},\n]",
        "| Date | Loop | Tokens |\n|-|-|-|\n| 2026-06-09 09:00 | CI Sweeper | ~1K |\n| — | — | — |",
        "## 2026-06-09\n| Time (UTC) | Loop | Tokens Est. |\n|-|-|-|\n| 09:00 | ci-sweeper | 1,000 |",
        ONE[:-1] + ',"note":"a } and \\" and \u2028"}',
        f"{ONE}\r",
        "\x1b[1m| Date | Loop | Tokens |\x1b[0m\n|-|-|-|\n| 2026-06-09 09:00 | CI Sweeper | 1k |",
        f"Append one entry for each run.\n```json\n{OLD}\n```\n## Runs\n{ONE}",
        f"Our runs.\n```json\n{MANY}\n```\n## 2026-06-10",
    ],
)
def test_each_form_is_one_run(repo, text):
    runs, problems = read(repo, text)
    assert [(run.loop, iso(run.at), run.tokens) for run in runs] == [
        ("ci-sweeper", "2026-06-09T09:00:00Z", 1000)
    ]
    assert problems == []


@pytest.mark.parametrize(
    "broken",
    [
        ONE[:40],
        MANY[:60],
        '{"pattern":"x"}',
        "<!-- open",
        '{"a":' * 3000,
        ONE.replace('"', "'"),
        f'{{"pattern":"x","timestamp":{10**400}}}',
    ],
)
def test_a_broken_entry_hides_no_other(repo, broken):
    runs, problems = read(repo, f"{ONE}\n{broken}\n{ONE}\n{MANY}\n")
    assert (len(runs), [problem.place.line for problem in problems]) == (3, [2])


def test_an_entry_cut_short_keeps_the_one_glued_to_it(repo):
    assert len(read(repo, ONE[:50] + ONE)[0]) == 1


def random_entry(rng, now):
    """Mostly one-line entries of the last days, of every sort that the index tells apart."""
    at = now - rng.choice((HOUR, HOUR, HOUR, DAY, 3 * DAY, 50 * DAY, -2 * DAY)) * rng.random()
    stamp = rng.choice(
        [iso(at)] * 30 + [iso(at)[:-1], iso(at)[:-1] + "+09:00", iso(at)[:10], iso(at) + "-x", "?"]
    )
    fields = {
        "run_id": stamp,
        "pattern": rng.choice(["ci-sweeper"] * 6 + ["a", "a", "CI Sweeper (PR)", "sweeper", ""]),
        "tokens_estimate": rng.randint(100, 999),
        "outcome": rng.choice(("no-op", "failed", "success", "skipped", "unreported")),
        "duration_s": rng.choice([0, 30, 5000] * 9 + [None, 2 * DAY, -1, "2m", math.nan]),
    }
    if rng.random() < 0.4:
        lease = rng.choice((None, rng.randint(1, 999), rng.randint(1, 999)))
        fields |= {"id": f"{rng.randint(1, 99):016x}", "reason": "ok", "lease": lease}
        if rng.random() < 0.2:
            fields["replaces"] = f"{rng.randint(1, 99):016x}"
    if rng.random() < 0.1:
        fields[rng.choice(("acting_on", "target", "branch", "pr"))] = rng.choice(("#1", 0, 7, []))
    text = json.dumps(fields, indent=rng.choice([None] * 40 + [1]))
    odd = [text[:50], text + text, f" {text}", "", "## Examples", "## Format", "## Runs", "<!--"]
    return rng.choice([text] * 150 + odd)


def answers(repo, now, folds_first=False):
    source = repo.open().log
    if folds_first:  # which makes the index too
        source.fold("nothing", str(now), list, lambda *_: None)
    return (
        source.history(now),
        source.newest_runs(),
        [run for runs in source.between(now - DAY, now) for run in runs],
        source.index().problems,
    )


@pytest.mark.parametrize(
    "zone", slow_but(["Europe/Berlin"], ["UTC", "Europe/Berlin", "Pacific/Kiritimati"])
)
def test_neither_the_cache_nor_skimming_changes_an_answer(repo, monkeypatch, zone):
    repo.write("LOOP.md", f"---\ntimezone: {zone}\n---\n" + (repo / "LOOP.md").read_text())
    monkeypatch.setattr(cursor, "BLOCK", 900)
    monkeypatch.setattr(open_log, "_WORTH_SKIMMING", 0)
    monkeypatch.setattr("loopstate.read.runlog.entry._WORTH_MSGSPEC", 0)
    monkeypatch.setattr(History, "keep", 2)
    rng, path = random.Random(zone), repo / "loop-run-log.md"
    now = epoch("2026-03-25T14:02:00Z")  # Berlin's clocks change four days later
    for _ in range(150 if LONG else 45):
        now += rng.choice((60, 60, 60, 60, 5 * HOUR, DAY, -HOUR, -DAY, 3 * DAY))
        lines = [random_entry(rng, now) for _ in range(rng.choice((0, 1, 1, 2, 12, 25)))]
        repo.append(path.name, "\n".join(lines) + rng.choice(("\n",) * 9 + ("\r\n", "")))
        if rng.random() < 0.1:  # an edit that keeps the file's size and time
            before = path.stat()
            old = f'estimate": {rng.randint(1, 9)}'.encode()
            path.write_bytes(path.read_bytes().replace(old, b'estimate": 5', 3))
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        cached = answers(repo, now, folds_first=rng.random() < 0.2)
        with monkeypatch.context() as patch:
            patch.setenv("LOOPSTATE_NO_CACHE", "1")
            patch.setattr(cursor, "BLOCK", 1 << 20)
            patch.setattr(open_log, "_WORTH_SKIMMING", 1 << 30)
            patch.setattr("loopstate.read.runlog.entry._WORTH_MSGSPEC", 1 << 30)
            assert cached == answers(repo, now)
    assert cached[0].recent["a"] and repo.open().policy.timezone == zone


@pytest.mark.parametrize("ending", ["Z", "Z-nightly", "", "+01:00"])
def test_a_skimmed_block_is_outlined_as_a_parsed_one(repo, monkeypatch, ending):
    """Over the night on which Berlin's clocks skip an hour, in each form that a run_id takes."""
    repo.write("LOOP.md", "---\ntimezone: Europe/Berlin\n---\n" + (repo / "LOOP.md").read_text())
    monkeypatch.setenv("LOOPSTATE_NO_CACHE", "1")
    monkeypatch.setattr(cursor, "BLOCK", 400)
    start = epoch("2026-03-28T22:00:00Z")
    for number in range(60):
        stamp = iso(start + number * 600).removesuffix("Z") + ending
        fields = entry("09:00", outcome=("no-op", "skipped")[number % 2]) | {"run_id": stamp}
        if number % 3 == 0:
            fields |= {"id": f"{number:016x}", "reason": "ok", "lease": number}
        repo.append("loop-run-log.md", json.dumps(fields) + "\r\n" * (1 + number % 2))
    parsed = repo.open().log.index()
    monkeypatch.setattr(open_log, "_WORTH_SKIMMING", 0)
    assert repo.open().log.index() == parsed
    assert sum(block.is_plain for block in parsed.blocks()) > 8


@pytest.mark.parametrize("text", [ONE, MANY, f"<!--\n{OLD}\n-->\n{ONE}"])
def test_a_call_in_the_middle_of_an_append_leaves_no_trace(repo, text):
    repo.append("loop-run-log.md", f"\n{ONE}\n")
    half = text.find("\n", 30) + 1 or 30
    for part in (text[:half], text[half:] + "\n"):
        repo.append("loop-run-log.md", part)
        history = repo.open().log.history(epoch("14:02"))
    assert history.tokens_today() == 2000


def test_history_is_what_every_entry_in_turn_would_make(repo, monkeypatch):
    """Loops of very different cadences, whose runs each have our line and the agent's."""
    monkeypatch.setattr(cursor, "BLOCK", 2000)
    monkeypatch.setattr(open_log, "_WORTH_SKIMMING", 0)
    rng, now = random.Random(2), epoch("14:02")
    lines = []
    for lease, hours_ago in enumerate(range(40 * 24, 0, -1), 1):
        at = now - hours_ago * HOUR - 150  # so that a run goes on past each midnight
        loop = {0: "rare", 1: "retired" if hours_ago > 36 * 24 else "a"}.get(hours_ago % 100, "a")
        ours = {"id": f"{lease:016x}", "reason": "ok", "lease": lease, "duration_s": 300}
        ours["acting_on"] = rng.choice(([], [], ["#1"]))
        lines.append(entry(iso(at + 200), loop, rng.randint(1, 999), outcome="failed"))
        lines.append(entry(iso(at), loop, None, outcome="unreported", **ours))
    text = "".join(json.dumps(line) + "\n" for line in lines)
    repo.append("loop-run-log.md", "\n" + text)
    source = repo.open().log
    history = source.history(now)
    whole = History(history.day_start, history.day_end, history.attempts_since)
    for run in source.parse((repo / "loop-run-log.md").read_bytes()):
        if run.at >= whole.horizon:
            whole.add(run)
    assert history == whole
    assert (len(history.recent["rare"]), history.runs_today("a")) == (8, 13)
    assert history.attempts["#1"]
    assert source.last_run("retired", now).at < history.horizon and "retired" not in history.recent


@pytest.mark.parametrize("indent", [None, 1])
def test_an_entry_too_large_to_count_stops_the_gate(repo, indent):
    huge = entry("09:00", tokens=5_000_000, notes=["a line of notes"] * 130_000)
    repo.append("loop-run-log.md", "\n" + json.dumps(huge, indent=indent) + "\n")
    assert "loop-run-log.md:6: this entry is over" in repo("check", "ci-sweeper", code=1).stderr


def test_each_run_has_lists_of_its_own(repo):
    (run,), _ = read(repo, ONE)
    assert vars(Run("a", 0)).keys() <= vars(run).keys()


def test_a_log_that_is_rewritten_in_place_during_a_call_misleads_no_later_one(repo, monkeypatch):
    monkeypatch.setattr(cursor, "BLOCK", 400)
    repo.log(*(entry(iso(epoch("09:00") - hours * HOUR)) for hours in range(60)))
    whole, fill = repo.read("loop-run-log.md"), open_log.fill_history

    def fill_from_a_half_written_file(history, log):
        repo.write("loop-run-log.md", whole[:900])
        fill(history, log)

    with monkeypatch.context() as patch:
        patch.setattr(open_log, "fill_history", fill_from_a_half_written_file)
        repo.open().log.history(epoch("14:02"))
    repo.write("loop-run-log.md", whole)
    assert repo.open().log.history(epoch("14:02")).tokens_today() == 10_000

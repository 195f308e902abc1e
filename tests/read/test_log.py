import json
import os
import random

import pytest
from harness import entry, epoch

from loopstate.model.clock import iso
from loopstate.read.runlog import log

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
    [ONE[:40], MANY[:60], '{"pattern":"x"}', "<!-- open", '{"a":' * 3000, ONE.replace('"', "'")],
)
def test_a_broken_entry_hides_no_other(repo, broken):
    runs, problems = read(repo, f"{ONE}\n{broken}\n{ONE}\n{MANY}\n")
    assert (len(runs), [problem.place.line for problem in problems]) == (3, [2])


def test_an_entry_cut_short_keeps_the_one_glued_to_it(repo):
    assert len(read(repo, ONE[:50] + ONE)[0]) == 1


def test_cached_summaries_equal_uncached_ones(repo, monkeypatch):
    monkeypatch.setattr(log, "BLOCK", 600)
    rng, path, now = random.Random(4), repo / "loop-run-log.md", epoch("14:02")

    def summaries():
        source = repo.open().log
        history = source.history(now)
        return (
            history.charges,
            history.recent,
            [run for runs in source.between(now - 9e4, now) for run in runs],
        )

    for _ in range(60):
        for _ in range(rng.randint(0, 9)):
            at = iso(now - rng.choice((3e3, 9e4, 9e6)) * rng.random())
            text = json.dumps(
                entry(at, rng.choice(("a", "ci-sweeper")), rng.randint(100, 999)),
                indent=rng.choice((None,) * 5 + (1,)),
            )
            repo.append(path.name, f"\n{text}")
        if rng.random() < 0.3:  # an edit that keeps the file's size and time
            before = path.stat()
            path.write_text(
                path.read_text().replace(f'estimate": {rng.randint(1, 9)}', 'estimate": 5', 1)
            )
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        cached = summaries()
        with monkeypatch.context() as patch:
            patch.setenv("LOOPSTATE_NO_CACHE", "1")
            patch.setattr(log, "BLOCK", 1 << 20)
            assert cached == summaries()
    assert cached[0]["a"]


@pytest.mark.parametrize("indent", [None, 1])
def test_an_entry_too_large_to_count_stops_the_gate(repo, indent):
    huge = entry("09:00", tokens=5_000_000, notes=["a line of notes"] * 130_000)
    repo.append("loop-run-log.md", "\n" + json.dumps(huge, indent=indent) + "\n")
    assert "loop-run-log.md:6: this entry is over" in repo("check", "ci-sweeper", code=1).stderr

import random
from datetime import UTC

import pytest
import yaml
from harness import FIXTURES, LONG
from markdown_it import MarkdownIt
from variants import slow_but

from loopstate.lint import linter
from loopstate.lint.explanation import explain
from loopstate.read.lexicon.words import lexicon_for
from loopstate.read.syntax import markdown
from loopstate.read.syntax.document import Document
from loopstate.read.syntax.lines import Kind
from loopstate.read.values.schedule import read_schedule
from loopstate.repository import views

ENGLISH = lexicon_for("")
BLOCKS = [
    "# h{}",
    "## h{}",
    "p{}\nmore",
    "- i{}",
    "- i{}\n  - j",
    "1. n{}\n   tail",
    "```\nc{}\n```",
    "> q{}",
    "<!-- x{}\n-->",
    "t{}\n===",
    "***",
]


def test_line_numbers_agree_with_markdown_it():
    rng = random.Random(5)
    for _ in range(200):
        text = "\n\n".join(rng.choice(BLOCKS).format(n) for n in range(12))
        lines, tokens = markdown.parse(text, ENGLISH)[0], MarkdownIt().parse(text)
        for kind, opener in ((Kind.HEADING, "heading_open"), (Kind.ITEM, "list_item_open")):
            assert [n.number for n in lines if n.kind == kind] == [
                t.map[0] + 1 for t in tokens if t.type == opener
            ]
        assert all(line.text in text.split("\n")[line.number - 1] for line in lines)


def test_what_overflows_mistune_is_read():
    assert len(markdown.parse("- a\n> b\n" * 2000 + "# x" + " " * 19000 + "y", ENGLISH)[0]) == 4001


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"x" * (2 << 20), "1 MiB"),
        (b"x" * 30000, "20,000"),
        ("".join("  " * n + "- x\n" for n in range(40)).encode(), "nest"),
        ("x".encode("utf-16"), "UTF-8"),
        (b"---\na: " + b"[" * 9999 + b"\n---", "nests"),
        (b"---\na: &a [x]\nb: *a\n---", "aliases"),
        (b"---\na: 1\na: 2\n---", "twice"),
        (b"---\na: 1\n", "never closed"),
        (b"---\na:1\n---", "space after"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits_and_damage_are_refused_by_name(data, words):
    (problem,) = Document("LOOP.md", data).problems
    assert problem.blocks and words in problem.message


PIECES = [
    *"|`*#-:>\n\n\n ()[]{}\"'/\\,.~\t\r",
    "```",
    "---\n",
    "<!--",
    "-->",
    "acting_on: ",
    "Denylist: ",
    "Priority: ",
    "→",
    "/loop ",
    "15m",
    "0",
    "99999999999",
    "25:61",
    "L1",
    "CI Sweeper",
    "| Loop | Cadence |\n",
    "Max tokens/day: ",
    "* * * * *",
    "每",
    "loops:",
    "²",
    "٣",
    "Attempts: ",
    "paused",
    '{"run_id":',
    "2026-06-09",
    "Active hours: ",
    "UTC+99",
    "\u2028",
    "main",
    "1e99",
    "\n- ",
    "\n## ",
    "cadence: ",
    "Never edit ",
    "kill switch",
    "`.halt`",
    " instead",
    "Main CI: not ",
    "Status: ",
    "Level: ",
    "$",
    "Daily cap: ",
    "@(a|b)",
    "{1..3}",
    " under ",
    "täglich",
    "（",
    "\n### ",
    "\n```yaml\nloops:\n",
]


def mutated(rng, text):
    for _ in range(rng.randint(1, 12)):
        at = rng.randint(0, len(text))
        text = (
            text[:at]
            + "".join(rng.choices(PIECES, k=rng.randint(1, 4)))
            + text[at + rng.choice((0, 0, 3, 20)) :]
        )
    return text


@pytest.mark.parametrize("rounds", slow_but([25], [25, 5000 if LONG else 150]))
def test_fuzzed_files_give_findings_and_never_raise(repo, monkeypatch, rounds):
    monkeypatch.setenv("LOOPSTATE_NO_CACHE", "1")
    rng, rules, others = random.Random(6), set(), {}
    originals = {path.name: path.read_text() for path in (FIXTURES / "five-loops").iterdir()}
    originals["LOOP.md"] = (
        "---\ntimezone: UTC\nloops:\n  x: {cadence: 1d 08:00, after: [y]}\n---\n"
        + originals["LOOP.md"]
    )
    cases = yaml.load((FIXTURES / "reading/kinds.yaml").read_text(), yaml.CSafeLoader)
    for name in ("LOOP.md", "loop-budget.md", "STATE.md", "loop-constraints.md", "gate.yaml"):
        others[name] = [case["files"][name] for case in cases if case["files"].get(name)]
    (repo / ".git").rename(repo.root.parent / "git")
    for _ in range(rounds):
        for name in sorted(originals | others):
            texts = [originals.get(name, ""), rng.choice(others.get(name, [""]))]
            repo.write(name, mutated(rng, rng.choice(texts)))
        opened = repo.open()
        explain(opened)
        rules |= {finding.rule for finding in linter.findings(opened, views.files_only(opened))}
    assert {"bad-yaml", "unreadable-cadence", "broken-table"} <= rules


@pytest.mark.parametrize("rounds", slow_but([600], [600, 30000 if LONG else 3000]))
def test_fuzzed_cadences_are_read_or_refused(rounds):
    rng, read = random.Random(7), 0
    for _ in range(rounds):
        text = mutated(
            rng, rng.choice(("*/5 1-3 * * mon", "1d 08:00 weekdays", "every 2 hours", ""))
        )
        try:
            cadence = read_schedule(text).cadence
        except ValueError:
            continue
        if cadence and (slot := cadence.following(1.78e9, UTC)):
            assert slot > 1.78e9
            read += 1
    assert read > rounds / 30

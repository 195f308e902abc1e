"""Every word of every language, by one rule for each kind of group."""

import re
import subprocess
import sys

import pytest
from harness import PROJECT
from variants import slow_but

from loopstate.read.lexicon import language_files
from loopstate.read.lexicon.words import as_phrase, lexicon_for, lexicon_of
from loopstate.read.values.time_words import translate

LANGUAGES = language_files.codes()
LOOP = "# T\n## Active loops\n### Weeder\n"


def weeder(project):
    return project.policy.loops["weeder"]


# For these groups, a file with the word in its place, and what must then have been read.
IN_A_FILE = {
    "key cadence": ("loop", LOOP + "- {}: 2h", lambda p: weeder(p).cadence.every == 7200),
    "key level": ("loop", LOOP + "- Cadence: 1d\n- {}: 2", lambda p: weeder(p).level == "L2"),
    "reports only": ("loop", LOOP + "- Cadence: 1d\n- Mode: {}", lambda p: weeder(p).level == "L1"),
    "off": ("loop", LOOP + "- Cadence: 1d\n- Status: {}", lambda p: not weeder(p).enabled),
    "on": ("loop", LOOP + "- Cadence: 1d\n- Status: {}", lambda p: weeder(p).enabled and not p.doubts),
    "tokens": ("loop", LOOP + "- Cadence: 1d\n- Max {}/day: 9k", lambda p: weeder(p).daily_tokens == 9000),
    "denylist": ("loop", "{}: `a/`", lambda p: [rule.text for rule in p.policy.denylist] == ["a/"]),
    "pause key": ("state", "{}: true", lambda p: len(p.pauses) == 1),
    "kill switch": ("state", "{}: true", lambda p: len(p.pauses) == 1),
    "true": ("state", "kill_switch: {}", lambda p: len(p.pauses) == 1),
    "false": ("state", "kill_switch: {}", lambda p: not p.pauses and not p.doubts),
    "acting on": ("state", "{}: fix/a", lambda p: p.written[0].targets == ["fix/a"]),
    "red": ("state", "Main CI: {}", lambda p: p.main_ci.state == "red"),
    "green": ("state", "Main CI: {}", lambda p: p.main_ci.state == "green"),
}  # fmt: skip


def phrases_of(code):
    for name, written in language_files.groups(code).items():
        for phrase in language_files.phrases(written):
            yield name, phrase


def is_understood(lexicon, name, phrase):
    family, _, meaning = name.partition(" ")
    if family == "sign":
        return lexicon.has_sign(name, phrase)
    if family == "time":
        return translate(phrase, lexicon) == translate(meaning, lexicon_of(("en",))) or (
            translate(phrase, lexicon) == meaning
        )
    if family == "scale":
        return lexicon.family("scale").meanings[as_phrase(phrase)] == meaning
    words = lexicon.words(f"xx {phrase.upper()} xx")
    return words.without(name).all == ("xx", "xx")


@pytest.mark.parametrize("code", LANGUAGES)
def test_every_word_is_understood(code):
    lexicon = lexicon_of(tuple(dict.fromkeys(("en", code))))
    assert [pair for pair in phrases_of(code) if not is_understood(lexicon, *pair)] == []


@pytest.mark.parametrize("code", slow_but(["ja"], LANGUAGES))
def test_the_keys_and_switches_work_in_a_file(code, parsed, monkeypatch):
    monkeypatch.setenv("LOOPSTATE_NO_CACHE", "1")
    monkeypatch.setattr(language_files, "used_in", lambda _: tuple(dict.fromkeys(("en", code))))
    failed = []
    for name, phrase in phrases_of(code):
        if name in IN_A_FILE:
            file, text, holds = IN_A_FILE[name]
            if not holds(parsed(**{"loop": "", "state": "", file: text.format(phrase)})):
                failed.append((name, phrase))
    assert failed == []


def test_english_has_every_group_and_each_is_used():
    source = "".join(path.read_text() for path in (PROJECT / "loopstate").rglob("*.py"))
    names = {name for code in LANGUAGES for name in language_files.groups(code)}
    plain = {name for name in names if not re.match("time |scale ", name)}
    assert plain == {name for name in language_files.groups("en") if name in plain}
    assert [name for name in plain if f'"{name}"' not in source] == []


def test_a_language_is_used_only_where_it_is_written():
    for page in (PROJECT / "docs").glob("*.md"):
        if page.name != "reading.md":
            assert lexicon_for(page.read_text()).codes == ("en",), page
    assert lexicon_for("on tag, no die, par 3 — a fin → b").codes == ("en",)
    assert lexicon_for("it falls behind").codes == ("en",)
    assert lexicon_for("Kadenz: 1×/Tag").codes == ("en", "de")
    assert lexicon_for("주기: 매일").codes == ("en", "ko")


def test_a_warm_check_loads_no_parser_and_no_lexicon(repo):
    repo.log({"run_id": "2026-06-08T09:00:00Z", "pattern": "ci sweep (L2)", "outcome": "escalated"})
    repo.append("loop-budget.md", "| Stranger | 1 | 1k |\n\nKill switch: the file `.halt`\n")
    repo.cycle("pr-babysitter")
    repo("status")
    arguments = ["check", "ci-sweeper", "--target", "#1", "--tokens", "40k", "--ttl", "2h"]
    script = (
        "import sys; from loopstate.cli.main import main; "
        f"assert main({[*arguments, '--now', '2026-06-09T14:02Z']}) == 0; print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=repo.root, capture_output=True, text=True
    )
    unwanted = r"lexicon|read\.syntax|registry|mistune|yaml|croniter|pathspec|subprocess"
    assert (done.returncode, re.findall(unwanted, done.stdout)) == (0, [])
